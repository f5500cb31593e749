//! The comment and the job summary, built to a byte budget and never cut as a string.

mod budget;
mod changes;
mod failures;
mod findings;
mod inline;
mod interface;
mod losses;
mod modules;
mod providers;
mod stacks;
#[cfg(test)]
mod tests;
mod writer;

use std::collections::BTreeSet;

use self::budget::Cut;
use self::changes::Changes;
use self::failures::Failures;
use self::findings::Findings;
use self::losses::LossSection;
use self::modules::Modules;
use self::stacks::Stacks;
use self::writer::Writer;
use super::Listing;
use super::summary;
use crate::config::FailOn;
use crate::finding::Verdict;
use crate::prose::{self, printable, shortened};
use crate::report::{RedactedReport, Report};
use crate::version::Version;

/// Safe under every reading of GitHub's limit on a comment.
pub const COMMENT_BYTES: usize = 65_535;

/// What surrounds the report.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// Trusted lines that go first and count against the budget: the marker and the state.
    pub preamble: String,
    /// Stands in the heading in place of `tfcheck`.
    pub title: Option<String>,
    /// A link to a file is this, then the file's percent-encoded path relative to the checked folder.
    pub file_url: Option<String>,
    pub run_url: Option<String>,
    /// The team's own Markdown, shown under the heading.
    pub note: Option<String>,
    pub listing: Listing,
    pub budget: usize,
}

/// The first line of a comment.
pub fn marker(name: &str) -> String {
    let name: String = name.chars().map(|c| if c.is_control() || matches!(c, '<' | '>') { '_' } else { c }).collect();
    format!("<!-- tfcheck:{name} -->\n")
}

pub fn render(report: &RedactedReport, page: &Page) -> String {
    let order = summary::riskiest_first(report);
    let (failures, findings, modules) = (Failures::new(report), Findings::new(report, page), Modules::new(report));
    let (losses, stacks) = (LossSection::new(report, &order), Stacks::new(report, &order));
    let changes = Changes::new(report, &order, losses.bytes() > page.budget);
    let icon = match report.verdict {
        Verdict::Pass => "✅",
        Verdict::Warn if report.fail_on != FailOn::Warning => "⚠️",
        Verdict::Warn | Verdict::Fail => "❌",
    };
    let heading = page.heading(icon, &summary::headline(report, report.fail_on));
    let (totals, footer) = (totals(report, &modules), footer(report, page));

    let write = |cut| {
        let mut writer = Writer::new(cut, page.budget);
        writer.block(&heading);
        failures.write(&mut writer);
        writer.block(&totals);
        providers::write_upgrades(report, &mut writer);
        findings.write(&mut writer);
        losses.write(&mut writer);
        writer.section("#### Plans\n\n", "", |writer| {
            stacks.write(writer);
            changes.write(writer);
        });
        interface::write(report, page, &mut writer);
        modules.write(&mut writer);
        providers::write_ranges(report, &mut writer);
        writer.section("#### Verified with real engines\n\n", "\n", |writer| {
            for verification in report.verified.iter().take(100) {
                writer.line(&format!(
                    "- {}: {}",
                    verification.release,
                    inline::text(&shortened(&verification.sentence(), 400))
                ));
            }
        });
        findings.write_out_of_scope(&mut writer);
        findings.write_fixes(&mut writer);
        if let Some(left_out) = writer.left_out() {
            let whole = page
                .run_url
                .as_ref()
                .map_or_else(|| "The JSON report".to_owned(), |url| format!("The JSON report of [the run]({url})"));
            writer.block(&format!("✂️ Left out to fit GitHub's size limit: {left_out}. {whole} has everything."));
        }
        footer.iter().for_each(|footer| writer.line(footer));
        writer
    };
    let pieces: usize =
        report.plans.iter().map(|plan| 1 + plan.resources.len() + plan.drift.len() + plan.diagnostics.len()).sum();
    let ranks = 100 + pieces + report.findings.len() + report.out_of_scope.len() + report.modules.len();
    let fitting = Cut::latest(ranks, |cut| Some(write(cut)).filter(Writer::fits));
    fitting.unwrap_or_else(|| write(Cut::NOTHING_KEPT)).into_text().trim_end().to_owned() + "\n"
}

/// The comment for a run that could not do its job.
pub fn render_error(error: &str, page: &Page) -> String {
    let mut writer = Writer::new(Cut::NOTHING_KEPT, page.budget);
    writer.block(&page.heading("❌", "could not run"));
    writer.fence("text", |writer| {
        error.lines().take(10).for_each(|line| writer.code_line(&printable(&shortened(line, 500))))
    });
    let log = page.run_url.as_ref().map(|url| format!(" See [the run]({url}).")).unwrap_or_default();
    writer.line(&format!("Nothing was checked, so this change may not be safe to merge.{log}"));
    writer.into_text()
}

impl Page {
    fn heading(&self, icon: &str, headline: &str) -> String {
        let title =
            self.title.as_deref().map_or_else(|| "tfcheck".to_owned(), |title| inline::text(&shortened(title, 200)));
        format!("{}### {icon} {title}: {headline}", self.preamble)
    }
}

fn totals(report: &Report, modules: &Modules) -> String {
    let plans = match summary::plans(report) {
        (stressed, rest) if stressed.is_empty() => rest,
        (stressed, rest) => format!("**{stressed}**{rest}"),
    };
    std::iter::once(plans).chain(modules.summary()).collect::<Vec<_>>().join(" · ")
}

fn footer(report: &Report, page: &Page) -> Option<String> {
    let commit = report
        .commit
        .as_ref()
        .map(|commit| commit.chars().filter(char::is_ascii_alphanumeric).take(7).collect::<String>());
    let engines: BTreeSet<String> = (report.plans.iter())
        .filter_map(|plan| {
            let version = plan.version.as_ref().filter(|version| version.len() < 30)?.parse::<Version>().ok()?;
            Some(plan.engine.map_or_else(|| format!("version {version}"), |engine| format!("{engine} {version}")))
        })
        .collect();
    let parts = [
        commit.map(|commit| format!("Commit {commit}")),
        (!engines.is_empty()).then(|| format!("planned with {}", inline::text(&prose::list(&engines, 3)))),
        page.run_url.as_ref().map(|url| format!("[full report]({url})")),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("<sub>{}</sub>", parts.join(" · ")))
}

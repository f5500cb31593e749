//! The comment and the job summary, built to a byte budget and never cut as a string.
//!
//! [`render`] lists the parts from top to bottom, and each part has a file. A part is prepared once, and may then be
//! written several times: every optional piece has a slot in an order of importance (`budget.rs`), and a search finds
//! the latest cut in that order at which the text fits. A `Writer` is one such attempt. Outside text passes through
//! `inline.rs` or stands in a code block, so that it stays text.

mod applies;
mod budget;
mod changes;
mod drift;
mod failures;
mod findings;
mod fixes;
mod inline;
mod interface;
mod losses;
mod modules;
mod providers;
mod stacks;
#[cfg(test)]
mod tests;
mod upgrade;
mod upstream;
mod writer;

use std::collections::BTreeSet;

use self::budget::Cut;
use self::changes::DiffSections;
use self::drift::OtherDrift;
use self::failures::Failures;
use self::findings::Findings;
use self::losses::LossSection;
use self::modules::ModuleTable;
use self::stacks::StackTable;
use self::upstream::UpstreamSection;
use self::writer::{Piece, Writer};
use super::headline::Headline;
use super::{Listing, change_group, summary};
use crate::basics::prose::{self, printable, shortened};
use crate::basics::version::{Engine, Version};
use crate::plans::Plan;
use crate::report::{RedactedReport, Report};

/// Safe under every reading of GitHub's limit on a comment.
pub const COMMENT_BYTES: usize = 65_535;

/// The team's note takes at most one part in so many of the budget.
const NOTE_SHARE: usize = 8;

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
    /// The label that approves destroys and `review` matches, on a pull request.
    pub approve_label: Option<String>,
    /// The page is about a merged pull request or none, so there is no merge to block.
    pub is_after_merge: bool,
    pub listing: Listing,
    pub budget: usize,
}

/// The first line of `--format markdown`, by which a script that posts the comment can find it again.
pub fn marker(name: &str) -> String {
    format!("<!-- tfcheck:{name} -->\n")
}

/// The whole comment, in at most `page.budget` bytes.
pub fn render(report: &RedactedReport, page: &Page) -> String {
    if !report.applies.is_empty() {
        return applies::render(report, page);
    }
    if !report.targets.is_empty() {
        return upgrade::render(report, page);
    }
    let order = summary::riskiest_first(report);
    let (failures, findings, modules) = (Failures::new(report), Findings::new(report, page), ModuleTable::new(report));
    let stacks = StackTable::new(report, &order);
    let (losses, groups) = rayon::join(|| LossSection::new(report, &order), || change_group::groups(&report.plans));
    let changes = DiffSections::new(report, groups, &order, losses.bytes() > page.budget);
    let (drift, upstream) = (OtherDrift::new(&report.plans), UpstreamSection::new(report));
    let headline = Headline::of(report, !page.is_after_merge);
    let heading = page.heading(headline.icon, &headline.text);
    let note = page.closed_note();
    let (totals, footer) = (totals(report, &modules), footer(report, page));

    let write = |cut| {
        let mut writer = Writer::new(cut, page.budget);
        writer.block(&heading);
        if let Some(note) = &note {
            writer.block(note);
        }
        failures.write(&mut writer);
        writer.block(&totals);
        if let Some(since) = summary::since(report, |fresh| format!("**{fresh}**")) {
            writer.block(&since);
        }
        findings.write(&mut writer);
        for removed in summary::removed_stacks(report, !page.is_after_merge) {
            writer.block(&format!("> [!WARNING]\n> {}", inline::text(&removed)));
        }
        providers::write_upgrades(report, &mut writer);
        losses.write(&mut writer);
        upstream.write(&mut writer);
        writer.section("#### Plans\n\n", "", |writer| {
            stacks.write(writer);
            changes.write(writer);
            drift.write(writer);
        });
        findings.write_after_plans(&mut writer);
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
        findings.write_asides(&mut writer);
        findings.write_fixes(&mut writer);
        page.write_left_out(&mut writer);
        if let Some(footer) = &footer {
            writer.line(footer);
        }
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
    let doubt = if page.is_after_merge { "" } else { ", so this change may not be safe to merge" };
    writer.line(&format!("Nothing was checked{doubt}.{log}"));
    writer.into_text()
}

impl Page {
    /// The note, within its share of the budget. A code block or a comment that it leaves open is closed, or it would
    /// swallow the report.
    fn closed_note(&self) -> Option<String> {
        let note = self.note.as_deref()?.trim().replace('\r', "");
        let end = note.floor_char_boundary(self.budget / NOTE_SHARE);
        let mut shown = format!("{}{}", &note[..end], if end < note.len() { "…" } else { "" });
        let mut open_fence: Option<String> = None;
        for line in shown.lines().map(str::trim) {
            let Some(mark) = line.chars().next().filter(|mark| matches!(mark, '`' | '~')) else { continue };
            let (run, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
            match &open_fence {
                None if run.len() >= 3 && !rest.contains('`') => open_fence = Some(run.to_owned()),
                Some(fence) if run.starts_with(fence) && rest.is_empty() => open_fence = None,
                _ => {}
            }
        }
        if let Some(fence) = open_fence {
            shown += &format!("\n{fence}");
        } else if shown.rfind("<!--") > shown.rfind("-->") {
            shown += " -->";
        }
        (!shown.is_empty()).then_some(shown)
    }

    /// Says what did not fit, and where to find it.
    fn write_left_out(&self, writer: &mut Writer) {
        let Some(left_out) = writer.left_out() else { return };
        let of_run = self.run_url.as_ref().map(|url| format!(" of [the run]({url})")).unwrap_or_default();
        let mut text =
            format!("✂️ Left out to fit GitHub's size limit: {left_out}. The JSON report{of_run} has everything.");
        if let Some(label) = &self.approve_label
            && [Piece::Loss, Piece::NeedsReview, Piece::Finding].into_iter().any(|piece| writer.has_left_out(piece))
        {
            let label = prose::code(shortened(label, 100));
            text += &format!(" The label {label} also approves what did not fit here, so read it there first.");
        }
        writer.block(&text);
    }

    fn heading(&self, icon: &str, headline: &str) -> String {
        let title =
            self.title.as_deref().map_or_else(|| "tfcheck".to_owned(), |title| inline::text(&shortened(title, 200)));
        format!("{}### {icon} {title}: {headline}", self.preamble)
    }
}

fn totals(report: &Report, modules: &ModuleTable) -> String {
    let plans = match summary::plans(report) {
        (stressed, rest) if stressed.is_empty() => rest,
        (stressed, rest) => format!("**{stressed}**{rest}"),
    };
    std::iter::once(plans).chain(modules.summary()).collect::<Vec<_>>().join(" · ")
}

fn footer(report: &Report, page: &Page) -> Option<String> {
    let commit = report.commit.as_deref().map(summary::short_commit);
    let version_of = |plan: &Plan| plan.version.as_ref().filter(|it| it.len() < 30)?.parse::<Version>().ok();
    let versions = report.plans.iter().filter_map(|plan| Some((plan.engine, version_of(plan)?.to_string())));
    let versions: BTreeSet<_> = versions.collect();
    // A plan with no provider in it does not name its engine.
    let named: BTreeSet<&String> = versions.iter().filter(|(engine, _)| engine.is_some()).map(|(_, it)| it).collect();
    let describe = |(engine, version): &(Option<Engine>, String)| match engine {
        Some(engine) => Some(format!("{engine} {version}")),
        None => (!named.contains(version)).then(|| format!("version {version}")),
    };
    let engines: Vec<String> = versions.iter().filter_map(describe).collect();
    let parts = [
        commit.map(|commit| format!("Commit {commit}")),
        (!engines.is_empty()).then(|| format!("planned with {}", inline::text(&prose::list(&engines, 3)))),
        page.run_url.as_ref().map(|url| format!("[full report]({url})")),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("<sub>{}</sub>", parts.join(" · ")))
}

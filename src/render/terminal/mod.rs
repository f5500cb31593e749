//! The report for a terminal or a log. Styles are always written; the stream strips them where they do not belong.

mod applies;
mod interface;
mod modules;
mod providers;

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::change_group::{self, ChangeGroup};
use super::finding_group::{self, FindingGroup};
use super::headline::Headline;
use super::{Listing, summary};
use crate::basics::finding::{Severity, Verdict};
use crate::basics::fix::Snippet;
use crate::basics::prose::{count, inert, printable};
use crate::plans::{Edit, Plan};
use crate::report::{RedactedReport, Report};

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

const MAX_DIFF_LINES: usize = 2_000;

/// The stream, with what every part of the report needs to know while it writes.
struct Screen<'a> {
    out: &'a mut dyn Write,
    listing: Listing,
}

/// What matters most comes last, where the reader's eyes are: plans, modules, findings with errors last,
/// and the verdict.
pub fn write(report: &RedactedReport, listing: Listing, out: &mut dyn Write) -> io::Result<()> {
    let mut screen = Screen { out, listing };
    screen.plans(report)?;
    applies::write(report, &mut screen)?;
    modules::write(report, &mut screen)?;
    providers::write_upgrades(report, &mut screen)?;
    interface::write(report, &mut screen)?;
    screen.findings(report)?;
    screen.verdict(report)
}

impl Screen<'_> {
    /// Every line goes through here, so that no text reaches the terminal or a CI runner as a command.
    fn line(&mut self, parts: &[(Style, &str)]) -> io::Result<()> {
        for (style, text) in parts {
            write!(self.out, "{style}{}{style:#}", inert(&printable(text)))?;
        }
        self.blank()
    }

    fn blank(&mut self) -> io::Result<()> {
        writeln!(self.out)
    }

    fn plans(&mut self, report: &Report) -> io::Result<()> {
        let groups = change_group::groups(&report.plans);
        let mut by_stack: Vec<Vec<&ChangeGroup>> = vec![Vec::new(); report.plans.len()];
        let mut shared = Vec::new();
        for group in &groups {
            match group.only_stack() {
                Some(stack) => by_stack[stack].push(group),
                None => shared.push(group),
            }
        }
        for (plan, groups) in report.plans.iter().zip(by_stack) {
            self.plan(plan)?;
            groups.into_iter().try_for_each(|group| self.change(group, report))?;
            self.blank()?;
        }
        if !shared.is_empty() {
            self.line(&[(BOLD, "In several stacks")])?;
            shared.into_iter().try_for_each(|group| self.change(group, report))?;
            self.blank()?;
        }
        let other_drift = report.plans.iter().map(|plan| plan.sorted_drift().other.len()).sum();
        if other_drift > 0 {
            self.line(&[(DIM, &format!("{}; --format json has them.", summary::other_drift(other_drift)))])?;
            self.blank()?;
        }
        Ok(())
    }

    fn plan(&mut self, plan: &Plan) -> io::Result<()> {
        let name = if plan.name == "." { "Plan".to_owned() } else { format!("Plan {}", plan.name) };
        self.line(&[(BOLD, &name), (PLAIN, &format!(": {}", summary::stack(plan)))])?;
        if let Some(upstream) = summary::upstream(plan) {
            self.line(&[(DIM, &format!("  {upstream}"))])?;
        }
        let diagnostics = summary::errors(plan)
            .map(|error| (RED, error))
            .chain(summary::warnings(plan).map(|warning| (YELLOW, warning)));
        for (colour, diagnostic) in diagnostics {
            self.blank()?;
            for (index, line) in summary::diagnostic(diagnostic).enumerate() {
                self.line(&[(if index == 0 { colour } else { PLAIN }, format!("  {line}").trim_end())])?;
            }
        }
        Ok(())
    }

    fn change(&mut self, group: &ChangeGroup, report: &Report) -> io::Result<()> {
        self.blank()?;
        let style = if group.kind.is_loss() || group.marks.is_risky() { RED.bold() } else { BOLD };
        self.line(&[(style, &format!("  # {}", group.heading(&summary::earlier_plan(report))))])?;
        for line in group.member_lines(&report.plans, usize::MAX) {
            self.line(&[(DIM, &format!("  # {line}"))])?;
        }
        let diff = group.diff(MAX_DIFF_LINES);
        for line in &diff.lines {
            let style = match line.edit {
                Edit::Create => GREEN,
                Edit::Update => YELLOW,
                Edit::Delete => RED,
                Edit::NoOp => DIM,
            };
            self.line(&[(style, &format!("  {}   {}", line.marker(), line.text))])?;
        }
        if diff.left_out > 0 {
            self.line(&[(DIM, &format!("      # … {}; --format json has them", count(diff.left_out, "more line")))])?;
        }
        Ok(())
    }

    fn findings(&mut self, report: &Report) -> io::Result<()> {
        let mut groups = finding_group::groups(&report.findings, self.listing);
        groups.sort_by_key(|group| (!group.first().waived, group.first().severity, !group.first().untouched));
        groups.iter().try_for_each(|group| self.finding(group))
    }

    fn finding(&mut self, group: &FindingGroup) -> io::Result<()> {
        let (finding, problem) = (group.first(), &group.problems[0]);
        let (colour, label) = match finding.severity {
            _ if finding.waived => (GREEN, "approved"),
            Severity::Error => (RED, "error"),
            Severity::Warning => (YELLOW, "warning"),
            Severity::Notice => (CYAN, "notice"),
        };
        self.line(&[
            (colour.bold(), &format!("{label}[{}]", finding.rule)),
            (PLAIN, &format!(": {}", problem.message())),
        ])?;
        if let Some(file) = &finding.file {
            self.line(&[(CYAN, "  --> "), (PLAIN, &summary::location(file, finding.line))])?;
        }
        let mut last_description = None;
        for fix in group.fixes() {
            if last_description != Some(&fix.description) {
                self.line(&[(CYAN, "  fix: "), (PLAIN, &fix.description)])?;
            }
            last_description = Some(&fix.description);
            for line in fix.snippet.iter().flat_map(|snippet| snippet.text().lines()) {
                let style = match (&fix.snippet, line.bytes().next()) {
                    (Some(Snippet::Diff(_)), Some(b'+')) => GREEN,
                    (Some(Snippet::Diff(_)), Some(b'-')) => RED,
                    _ => PLAIN,
                };
                self.line(&[(style, &format!("    {line}"))])?;
            }
        }
        if let Some(tally) = group.tally() {
            self.line(&[(CYAN, "  note: "), (PLAIN, &format!("{tally}; --all-findings lists each."))])?;
        }
        self.blank()
    }

    fn verdict(&mut self, report: &Report) -> io::Result<()> {
        if let Some(removed) = summary::removed_stacks(report) {
            self.line(&[(YELLOW, &removed)])?;
        }
        // `compat` never has a plan, and may be about a module that is not in this folder.
        let is_compat = report.modules.iter().any(|module| !module.by_release.is_empty());
        let safe = summary::safe_fixes(report);
        if safe > 0 && !is_compat {
            let fixes = if safe == 1 { "fix" } else { "fixes" };
            self.line(&[(CYAN, &format!("`tfcheck check --fix` applies {safe} {fixes}."))])?;
        }
        if let Some(note) = &report.approval_note {
            self.line(&[(YELLOW, note)])?;
        }
        if !report.out_of_scope.is_empty() {
            self.line(&[(DIM, &format!("{}; --format json lists them.", summary::out_of_scope(report)))])?;
        }
        if report.applies.is_empty() && !is_compat {
            let (stressed, rest) = summary::plans(report);
            self.line(&[(PLAIN, &format!("{stressed}{rest}."))])?;
        }
        if let Some(since) = summary::since(report, |fresh| fresh) {
            self.line(&[(PLAIN, &since)])?;
        }
        let colour = match report.verdict {
            Verdict::Pass => GREEN,
            Verdict::Warn => YELLOW,
            Verdict::Fail => RED,
        };
        self.line(&[(colour.bold(), report.verdict.id()), (BOLD, &format!(": {}", Headline::of(report, false).text))])
    }
}

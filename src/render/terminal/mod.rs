//! The report for a terminal or a log. Styles are always written; the stream strips them where they do not belong.

mod interface;
mod modules;
mod providers;

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::Listing;
use super::change_group::{self, ChangeGroup};
use super::summary;
use crate::config::FailOn;
use crate::finding::{Finding, Severity, Snippet, Verdict};
use crate::plan::{Edit, Plan};
use crate::prose::{count, inert, printable};
use crate::report::{RedactedReport, Report};

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

const MAX_DIFF_LINES: usize = 2_000;

struct Screen<'a>(&'a mut dyn Write);

/// What matters most comes last, where the reader's eyes are: plans, modules, findings, the verdict.
pub fn write(report: &RedactedReport, _listing: Listing, out: &mut dyn Write) -> io::Result<()> {
    let mut screen = Screen(out);
    let entries = change_group::entries(&report.plans);
    let mut by_stack: Vec<Vec<&ChangeGroup>> = vec![Vec::new(); report.plans.len()];
    let mut shared = Vec::new();
    for entry in &entries {
        entry.only_stack().map_or(&mut shared, |stack| &mut by_stack[stack]).push(entry);
    }
    for (plan, entries) in report.plans.iter().zip(by_stack) {
        screen.plan(plan)?;
        entries.into_iter().try_for_each(|entry| screen.entry(entry, &report.plans))?;
        screen.blank()?;
    }
    if !shared.is_empty() {
        screen.line(&[(BOLD, "In several stacks")])?;
        shared.into_iter().try_for_each(|entry| screen.entry(entry, &report.plans))?;
        screen.blank()?;
    }
    modules::write(report, &mut screen)?;
    providers::write_upgrades(report, &mut screen)?;
    interface::write(report, &mut screen)?;
    report.findings.iter().try_for_each(|finding| screen.finding(finding))?;
    screen.verdict(report, report.fail_on)
}

impl Screen<'_> {
    /// Every line goes through here, so that no text reaches the terminal or a CI runner as a command.
    fn line(&mut self, parts: &[(Style, &str)]) -> io::Result<()> {
        for (style, text) in parts {
            write!(self.0, "{style}{}{style:#}", inert(&printable(text)))?;
        }
        self.blank()
    }

    fn blank(&mut self) -> io::Result<()> {
        writeln!(self.0)
    }

    fn plan(&mut self, plan: &Plan) -> io::Result<()> {
        let name = if plan.name == "." { "Plan".to_owned() } else { format!("Plan {}", plan.name) };
        self.line(&[(BOLD, &name), (PLAIN, &format!(": {}", summary::stack(plan)))])?;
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

    fn entry(&mut self, entry: &ChangeGroup, plans: &[Plan]) -> io::Result<()> {
        self.blank()?;
        self.line(&[(if entry.kind.is_loss() { RED.bold() } else { BOLD }, &format!("  # {}", entry.heading()))])?;
        for line in entry.member_lines(plans, usize::MAX) {
            self.line(&[(DIM, &format!("  # {line}"))])?;
        }
        let diff = entry.diff(MAX_DIFF_LINES);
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

    fn finding(&mut self, finding: &Finding) -> io::Result<()> {
        let (colour, label) = match finding.severity {
            _ if finding.waived => (GREEN, "approved"),
            Severity::Error => (RED, "error"),
            Severity::Warning => (YELLOW, "warning"),
            Severity::Notice => (CYAN, "notice"),
        };
        self.line(&[
            (colour.bold(), &format!("{label}[{}]", finding.rule)),
            (PLAIN, &format!(": {}", finding.message)),
        ])?;
        if let Some(file) = &finding.file {
            self.line(&[(CYAN, "  --> "), (PLAIN, &summary::location(file, finding.line))])?;
        }
        for fix in finding.fixes.iter().filter(|_| !finding.waived) {
            self.line(&[(CYAN, "  fix: "), (PLAIN, &fix.description)])?;
            for line in fix.snippet.iter().flat_map(|snippet| snippet.text().lines()) {
                let style = match (&fix.snippet, line.bytes().next()) {
                    (Some(Snippet::Diff(_)), Some(b'+')) => GREEN,
                    (Some(Snippet::Diff(_)), Some(b'-')) => RED,
                    _ => PLAIN,
                };
                self.line(&[(style, &format!("    {line}"))])?;
            }
        }
        self.blank()
    }

    fn verdict(&mut self, report: &Report, fail_on: FailOn) -> io::Result<()> {
        if let Some(note) = &report.approval_note {
            self.line(&[(YELLOW, note)])?;
        }
        if !report.out_of_scope.is_empty() {
            self.line(&[(DIM, &format!("{}; --format json lists them.", summary::out_of_scope(report)))])?;
        }
        // `compat` never has a plan, so there is no need to say so.
        if report.modules.iter().all(|module| module.by_release.is_empty()) {
            let (stressed, rest) = summary::plans(report);
            self.line(&[(PLAIN, &format!("{stressed}{rest}."))])?;
        }
        let colour = match report.verdict {
            Verdict::Pass => GREEN,
            Verdict::Warn => YELLOW,
            Verdict::Fail => RED,
        };
        self.line(&[(colour.bold(), report.verdict.id()), (BOLD, &format!(": {}", summary::headline(report, fail_on)))])
    }
}

//! The report for a terminal or a log. Styles are always written; the stream strips them where they do not belong.

mod applies;
mod excerpt;
mod interface;
mod modules;
mod providers;
mod screen;
mod upgrade;

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use indexmap::IndexSet;

pub use self::screen::Layout;
use self::screen::Screen;
use super::change_group::{self, ChangeGroup};
use super::finding_group::{self, FindingGroup, Places};
use super::headline::Headline;
use super::summary;
use crate::basics::finding::{Severity, Verdict};
use crate::basics::fix::Snippet;
use crate::basics::prose::{code, count};
use crate::plans::{Diagnostic, Edit, Plan};
use crate::report::{RedactedReport, Report};

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

const MAX_DIFF_LINES: usize = 2_000;
/// How many other places a group of findings names.
const MAX_PLACES: usize = 20;
/// An engine has wrapped its printed messages to this width already.
const ENGINE_WIDTH: usize = 80;

/// What matters most comes last, where the reader's eyes are: plans, modules, findings with errors last,
/// and the verdict.
pub fn write(report: &RedactedReport, layout: Layout, out: &mut dyn Write) -> io::Result<()> {
    let mut screen = Screen::new(out, layout);
    if !report.targets.is_empty() {
        return upgrade::write(report, &mut screen);
    }
    screen.plans(report)?;
    applies::write(report, &mut screen)?;
    modules::write(report, &mut screen)?;
    providers::write_upgrades(report, &mut screen)?;
    interface::write(report, &mut screen)?;
    screen.findings(report)?;
    screen.verdict(report)
}

impl Screen<'_> {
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
            self.paragraph(&[(DIM, &format!("{}; --format json has them.", summary::other_drift(other_drift)))], 0)?;
            self.blank()?;
        }
        Ok(())
    }

    fn plan(&mut self, plan: &Plan) -> io::Result<()> {
        let name = if plan.name == "." { "Plan".to_owned() } else { format!("Plan {}", plan.name) };
        self.paragraph(&[(BOLD, &name), (PLAIN, &format!(": {}", summary::stack(plan)))], 4)?;
        if let Some(upstream) = summary::upstream(plan) {
            self.paragraph(&[(DIM, &format!("  {upstream}"))], 4)?;
        }
        let diagnostics = summary::errors(plan)
            .map(|error| (RED, error))
            .chain(summary::warnings(plan).map(|warning| (YELLOW, warning)));
        for (colour, diagnostic) in diagnostics {
            self.diagnostic(colour, diagnostic)?;
        }
        Ok(())
    }

    /// An engine's error or warning. What the engine has indented is code, and what it has wrapped stays so.
    fn diagnostic(&mut self, colour: Style, diagnostic: &Diagnostic) -> io::Result<()> {
        self.blank()?;
        for (index, line) in summary::diagnostic(diagnostic).enumerate() {
            let indented = format!("  {line}");
            if index == 0 {
                self.paragraph(&[(colour, &indented)], 4)?;
            } else if line.starts_with("   ") || line.chars().count() <= ENGINE_WIDTH {
                self.line(&[(PLAIN, indented.trim_end())])?;
            } else {
                self.paragraph(&[(PLAIN, &indented)], 4)?;
            }
        }
        Ok(())
    }

    fn change(&mut self, group: &ChangeGroup, report: &Report) -> io::Result<()> {
        self.blank()?;
        let style = if group.kind.is_loss() || group.marks.is_risky() { RED.bold() } else { BOLD };
        self.paragraph(&[(style, &format!("  # {}", group.heading(&summary::earlier_plan(report))))], 4)?;
        let room = self.layout.width.map(|width| width.saturating_sub("  # ".len()));
        for line in group.member_lines(&report.plans, usize::MAX, room) {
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
        let mut groups = finding_group::groups(&report.findings, self.layout.listing);
        groups.sort_by_key(|group| (!group.first().waived, group.first().severity, !group.first().untouched));
        groups.iter().try_for_each(|group| self.finding(group))
    }

    fn finding(&mut self, group: &FindingGroup) -> io::Result<()> {
        let (finding, problem) = (group.first(), &group.problems[0]);
        let (colour, label) = if finding.waived {
            (GREEN, "approved")
        } else {
            (severity_colour(finding.severity), finding.severity.id())
        };
        self.paragraph(
            &[(colour.bold(), &format!("{label}[{}]", finding.rule)), (PLAIN, &format!(": {}", problem.message()))],
            4,
        )?;
        if let Some(file) = &finding.file {
            let arrow = excerpt::arrow(finding.excerpt.as_ref());
            self.line(&[(CYAN, &arrow), (PLAIN, &summary::location(file, finding.line))])?;
        }
        if let Some(excerpt) = &finding.excerpt {
            excerpt::write(excerpt, colour.bold(), self)?;
        }
        if !finding.repeats.is_empty() {
            let places: IndexSet<String> = finding.repeats.iter().map(code).collect();
            self.paragraph(&[(CYAN, "  also: "), (PLAIN, &Vec::from_iter(places).join(", "))], 8)?;
        }
        let mut last_description = None;
        for fix in group.fixes() {
            if last_description != Some(&fix.description) {
                self.paragraph(&[(CYAN, "  fix: "), (PLAIN, &fix.description)], 7)?;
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
        if let Some(tally) = group.tally(Places::WithLines, MAX_PLACES) {
            self.paragraph(&[(CYAN, "  note: "), (PLAIN, &format!("{tally}; --all-findings lists each."))], 8)?;
        }
        self.blank()
    }

    fn verdict(&mut self, report: &Report) -> io::Result<()> {
        for removed in summary::removed_stacks(report, self.layout.gates_merge) {
            self.paragraph(&[(YELLOW, &removed)], 0)?;
        }
        // `compat` never has a plan, and may be about a module that is not in this folder.
        let is_compat = report.modules.iter().any(|module| !module.by_release.is_empty());
        let safe = summary::safe_fixes(report);
        if safe > 0 && !is_compat {
            let fixes = if safe == 1 { "fix" } else { "fixes" };
            self.line(&[(CYAN, &format!("`tfcheck check --fix` applies {safe} {fixes}."))])?;
        }
        if let Some(note) = &report.approval_note {
            self.paragraph(&[(YELLOW, note)], 0)?;
        }
        if !report.out_of_scope.is_empty() {
            self.paragraph(&[(DIM, &format!("{}; --format json lists them.", summary::out_of_scope(report)))], 0)?;
        }
        if report.applies.is_empty() && !is_compat {
            let (stressed, rest) = summary::plans(report);
            self.paragraph(&[(PLAIN, &format!("{stressed}{rest}."))], 0)?;
        }
        if let Some(since) = summary::since(report, |fresh| fresh) {
            self.paragraph(&[(PLAIN, &since)], 0)?;
        }
        let headline = Headline::of(report, self.layout.gates_merge);
        let colour = verdict_colour(report.verdict);
        self.paragraph(&[(colour.bold(), report.verdict.id()), (BOLD, &format!(": {}", headline.text))], 6)
    }
}

fn severity_colour(severity: Severity) -> Style {
    match severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Notice => CYAN,
    }
}

fn verdict_colour(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => GREEN,
        Verdict::Warn => YELLOW,
        Verdict::Fail => RED,
    }
}

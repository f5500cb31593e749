//! The one line that gives a run's result. It never claims more than was checked.

use super::summary::is_aside;
use crate::basics::finding::{RuleId, Severity, Verdict};
use crate::basics::prose::{self, count};
use crate::config::FailOn;
use crate::plans::apply::wording;
use crate::plans::{Action, Resource, Status};
use crate::report::Report;

/// A result in words, with the icon that the comment puts before them.
pub struct Headline {
    pub icon: &'static str,
    pub text: String,
}

impl Headline {
    /// At a desk, before an apply and in a nightly run, there is no merge to block.
    pub fn of(report: &Report, gates_merge: bool) -> Self {
        if !report.applies.is_empty() {
            let (icon, text) = wording::headline(&report.applies, report.verdict);
            return Self { icon, text };
        }
        let counted = || report.findings.iter().filter(|finding| !finding.waived && !is_aside(finding, report));
        let number = |severity| counted().filter(|finding| finding.severity == severity).count();
        let (errors, warnings) = (number(Severity::Error), number(Severity::Warning));
        let is_compared_with_review =
            report.since.is_some() || counted().any(|finding| finding.rule == RuleId::PlanDiffers);
        let blocking = |number, noun| {
            let verb = if number == 1 { "blocks" } else { "block" };
            let effect = match gates_merge {
                true => format!("{verb} this merge"),
                false if is_compared_with_review => format!("{verb} this apply"),
                false => "found".to_owned(),
            };
            Self { icon: "❌", text: format!("{} {effect}", count(number, noun)) }
        };
        match (report.verdict, report.fail_on) {
            (Verdict::Fail, FailOn::Never) => {
                Self { icon: "❌", text: format!("{} found, not blocking", count(errors, "problem")) }
            }
            (Verdict::Fail, FailOn::Error) => blocking(errors, "problem"),
            (Verdict::Fail, FailOn::Warning) => blocking(errors + warnings, "problem"),
            (Verdict::Warn, FailOn::Warning) => blocking(warnings, "warning"),
            (Verdict::Warn, _) if warnings > 0 => {
                Self { icon: "⚠️", text: format!("{} to review", count(warnings, "warning")) }
            }
            (Verdict::Warn | Verdict::Pass, _) => Self::without_findings(report, gates_merge),
        }
    }

    /// That no rule fired does not make a change right, so a plan with changes gets no tick.
    fn without_findings(report: &Report, gates_merge: bool) -> Self {
        if report.findings.iter().any(|finding| finding.waived) {
            let is_loss = resources(report).any(Resource::is_loss);
            let what = if is_loss && !resources(report).any(Resource::needs_approval) { "destroys" } else { "changes" };
            return Self { icon: "✅", text: format!("{what} approved") };
        }
        let is_as_shown = report.since.as_ref().is_some_and(|it| it.new + it.different + it.uncompared == 0);
        let is_reviewed = is_as_shown && !gates_merge;
        if let Some(text) = to_do(report, if is_reviewed { "to apply" } else { "to review" }) {
            return Self { icon: "🔍", text };
        }
        let modules = report.modules.iter().filter(|module| !module.out_of_scope).count();
        let new = if report.verdict == Verdict::Pass { "" } else { "new " };
        let in_modules = format!("no {new}problems found in {}", count(modules, "module"));
        let text = match (report.plans.is_empty(), modules) {
            (true, 0) if report.modules.is_empty() => "nothing to check".to_owned(),
            (true, 0) => "this change affects no module".to_owned(),
            (true, _) => in_modules,
            (false, 0) => "no changes".to_owned(),
            (false, _) => format!("no changes, and {in_modules}"),
        };
        Self { icon: "✅", text }
    }
}

fn resources(report: &Report) -> impl Iterator<Item = &Resource> {
    report.plans.iter().flat_map(|plan| &plan.resources)
}

/// Such as `5 changes to review, including 1 destroy`. `None` if the plans leave nothing to look at.
fn to_do(report: &Report, task: &str) -> Option<String> {
    let any_plan = |status| report.plans.iter().any(|plan| plan.effective_status() == status);
    let invocations: usize = report.plans.iter().map(|plan| plan.invocations.len()).sum();
    let changes = resources(report).filter(|resource| resource.action != Action::Read).count() + invocations;
    let outputs: usize = report.plans.iter().map(|plan| plan.outputs.len()).sum();
    let drifted: usize = report.plans.iter().map(|plan| plan.sorted_drift().notable.len()).sum();
    let losses = [(Action::Delete, "destroy"), (Action::Replace, "replacement")].map(|(action, noun)| {
        let number = resources(report).filter(|resource| resource.is_loss() && resource.action == action).count();
        (number > 0).then(|| count(number, noun))
    });
    let losses = prose::list(losses.into_iter().flatten(), 2);
    let including = if losses.is_empty() { losses } else { format!(", including {losses}") };

    if any_plan(Status::Failed) || any_plan(Status::Unreadable) {
        Some("a plan is failed or incomplete".to_owned())
    } else if changes > 0 {
        Some(format!("{} {task}{including}", count(changes, "change")))
    } else if outputs > 0 {
        Some(format!("{} {task}", count(outputs, "changed output")))
    } else if drifted > 0 {
        Some(format!("{} to review", count(drifted, "drifted object")))
    } else if any_plan(Status::Changes) {
        Some(format!("changes to the state {task}"))
    } else if !report.removed_stacks.is_empty() {
        let noun = if report.stacks_with_other_state.is_empty() { "removed stack" } else { "abandoned state" };
        Some(format!("{} to review", count(report.removed_stacks.len(), noun)))
    } else {
        None
    }
}

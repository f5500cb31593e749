//! `plan-partial`: a plan does not show everything that an apply of the configuration would do.

use super::PlanFacts;
use crate::finding::{Finding, RuleId, Severity};
use crate::plan::{Partial, Status};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::PlanPartial,
    default: Severity::Warning,
    check: Check::Plan(check),
    page: Page {
        summary: "a plan is targeted, refresh-only or deferred",
        why: "An apply of the whole configuration can do more than the reviewer saw.",
        fix: "Plan without `-target`, `-exclude` or `-refresh-only`.",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    // A failed plan is also marked as not complete, and has its own finding.
    let explained = |partial: &&Partial| **partial == Partial::Incomplete && facts.plan.status == Status::Failed;
    let Some(partial) = facts.plan.partial.iter().find(|partial| !explained(partial)) else { return Vec::new() };
    let (kind, advice) = match partial {
        Partial::Targeted => ("is targeted", "Plan without `-target` or `-exclude`"),
        Partial::RefreshOnly => ("is refresh-only", "Plan without `-refresh-only`"),
        Partial::Deferred => ("defers some changes", "Plan again once their inputs are known"),
        Partial::MockOutputs => ("rests on the mock outputs of a dependency", "Apply the dependency and plan again"),
        Partial::Incomplete => (
            "leaves out some resources, as a targeted, refresh-only or failed plan does",
            "Plan the whole configuration",
        ),
    };
    let message = format!("{} {kind}, so it does not show everything. {advice} to see the rest.", facts.subject());
    vec![Finding::new(RuleId::PlanPartial, message)]
}

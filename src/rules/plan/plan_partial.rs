//! `plan-partial`: a plan does not show everything that an apply of the configuration would do.

use super::Facts;
use crate::finding::{Finding, RuleId};
use crate::plan::{Partial, Status};

pub fn check(facts: &Facts) -> Vec<Finding> {
    // A failed plan is also marked as not complete, and has its own finding.
    let explained = |partial: &&Partial| **partial == Partial::Incomplete && facts.plan.status == Status::Failed;
    let Some(partial) = facts.plan.partial.iter().find(|partial| !explained(partial)) else { return Vec::new() };
    let (kind, advice) = match partial {
        Partial::Targeted => ("is targeted", "Plan without `-target` or `-exclude`"),
        Partial::RefreshOnly => ("is refresh-only", "Plan without `-refresh-only`"),
        Partial::Deferred => ("defers some changes", "Plan again once their inputs are known"),
        Partial::Incomplete => (
            "leaves out some resources, as a targeted, refresh-only or failed plan does",
            "Plan the whole configuration",
        ),
    };
    let message = format!("{} {kind}, so it does not show everything. {advice} to see the rest.", facts.subject());
    vec![Finding::new(RuleId::PlanPartial, message)]
}

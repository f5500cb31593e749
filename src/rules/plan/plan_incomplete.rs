//! `plan-incomplete`: a plan is missing, is not whole, or holds an action that tfcheck does not know.

use super::Facts;
use crate::finding::{Finding, RuleId};
use crate::plan::{Action, Status};
use crate::prose::{self, code};

const NO_REASON: &str = "it is not a whole plan. Make one with `terraform show -json tfplan > plan.json`";

pub fn check(facts: &Facts) -> Vec<Finding> {
    let subject = facts.subject();
    if facts.plan.status == Status::Unreadable {
        let fault = facts.plan.fault.as_deref().unwrap_or(NO_REASON).trim_end_matches('.');
        return vec![Finding::new(RuleId::PlanIncomplete, format!("{subject} cannot be checked, because {fault}."))];
    }
    let unknown: Vec<_> = facts.plan.resources.iter().filter(|resource| resource.action == Action::Unknown).collect();
    let Some(first) = unknown.first() else { return Vec::new() };
    let message = format!(
        "{subject} takes an action that tfcheck does not know on {}. Read the plan itself, and upgrade tfcheck.",
        prose::list(unknown.iter().map(|resource| code(&resource.address)), 3)
    );
    vec![Finding::new(RuleId::PlanIncomplete, message).about(first.address.as_str())]
}

//! `drift`: something changed outside Terraform.

use super::PlanFacts;
use crate::finding::{Finding, RuleId, Severity};
use crate::prose::{self, code};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::Drift,
    default: Severity::Notice,
    check: Check::Plan(check),
    page: Page {
        summary: "something changed outside Terraform",
        why: "The apply may undo it, and the pull request's diff does not show that.",
        fix: "Put the change in the configuration or in `ignore_changes`, or let the apply undo it.",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    let Some(first) = facts.plan.drift.first() else { return Vec::new() };
    let message = format!(
        "{} finds that {} changed outside Terraform. If that was meant, put it in the configuration, or an apply may undo it.",
        facts.subject(),
        prose::list(facts.plan.drift.iter().map(|resource| code(&resource.address)), 3)
    );
    vec![Finding::new(RuleId::Drift, message).about(first.address.as_str())]
}

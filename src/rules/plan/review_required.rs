//! `review-required`: a `review` match changes, and the label has not approved that change.

use super::PlanFacts;
use crate::finding::{Finding, RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::ReviewRequired,
    default: Severity::Error,
    check: Check::Plan(check),
    page: Page {
        summary: "a `review` match changes, and the label has not approved that change",
        why: "",
        fix: "",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(_facts: &PlanFacts) -> Vec<Finding> {
    Vec::new()
}

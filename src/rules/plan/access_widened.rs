//! `access-widened`: the change lets more of the world, or a wider role, in.

use super::PlanFacts;
use crate::finding::{Finding, RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::AccessWidened,
    default: Severity::Warning,
    check: Check::Plan(check),
    page: Page {
        summary: "the change lets more of the world, or a wider role, in",
        why: "",
        fix: "",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(_facts: &PlanFacts) -> Vec<Finding> {
    Vec::new()
}

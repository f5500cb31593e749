//! `plan-differs`: with `reviewed`, a change is new or different, or its stack was never shown.

use super::PlanFacts;
use crate::finding::{Finding, RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::PlanDiffers,
    default: Severity::Error,
    check: Check::Plan(check),
    page: Page {
        summary: "with `reviewed`, a change is new or different, or its stack was never shown",
        why: "",
        fix: "",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(_facts: &PlanFacts) -> Vec<Finding> {
    Vec::new()
}

//! `safeguard-removed`: the change turns off or shortens something that guards data.

use super::PlanFacts;
use crate::finding::{Finding, RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::SafeguardRemoved,
    default: Severity::Warning,
    check: Check::Plan(check),
    page: Page {
        summary: "the change turns off or shortens something that guards data",
        why: "",
        fix: "",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(_facts: &PlanFacts) -> Vec<Finding> {
    Vec::new()
}

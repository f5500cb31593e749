//! `apply-failed`: an apply failed, or its log has no ending.

use crate::apply::Apply;
use crate::finding::{Finding, RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::ApplyFailed,
    default: Severity::Error,
    check: Check::Apply(check),
    page: Page {
        summary: "an apply failed, or its log has no ending",
        why: "",
        fix: "",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(_apply: &Apply) -> Vec<Finding> {
    Vec::new()
}

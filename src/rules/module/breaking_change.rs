//! `breaking-change`: the change breaks callers of a reusable module that nothing local calls.

use super::{ModuleFacts, ModuleFinding};
use crate::finding::{RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::BreakingChange,
    default: Severity::Warning,
    check: Check::Module(check),
    page: Page {
        summary: "the change breaks callers of a reusable module that nothing local calls",
        why: "",
        fix: "",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(_facts: &ModuleFacts) -> Vec<ModuleFinding> {
    Vec::new()
}

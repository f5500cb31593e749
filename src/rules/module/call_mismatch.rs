//! `call-mismatch`: a call passes an input that the child lacks, omits a required one, or reads a missing output.

use super::{ModuleFacts, ModuleFinding};
use crate::finding::{RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::CallMismatch,
    default: Severity::Warning,
    check: Check::Module(check),
    page: Page {
        summary: "a call passes an input that the child lacks, omits a required one, or reads a missing output",
        why: "",
        fix: "",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(_facts: &ModuleFacts) -> Vec<ModuleFinding> {
    Vec::new()
}

//! `provider-conflict`: a tree's constraints admit no release together, or the locked one is refused or rejects the code.

use super::{ModuleFacts, ModuleFinding};
use crate::finding::{RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::ProviderConflict,
    default: Severity::Warning,
    check: Check::Module(check),
    page: Page {
        summary: "a tree's constraints admit no release together, or the locked one is refused or rejects the code",
        why: "",
        fix: "",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(_facts: &ModuleFacts) -> Vec<ModuleFinding> {
    Vec::new()
}

//! `provider-too-loose`: a provider constraint admits recorded releases, older or newer, that reject the code.

use super::{ModuleFacts, ModuleFinding};
use crate::finding::{RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::ProviderTooLoose,
    default: Severity::Warning,
    check: Check::Module(check),
    page: Page {
        summary: "a provider constraint admits recorded releases, older or newer, that reject the code",
        why: "",
        fix: "",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(_facts: &ModuleFacts) -> Vec<ModuleFinding> {
    Vec::new()
}

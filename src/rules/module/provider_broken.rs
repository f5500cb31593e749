//! `provider-broken`: a release in the `providers` matrix rejects the code, or a constraint refuses it.

use super::{ModuleFacts, ModuleFinding};
use crate::finding::{RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::ProviderBroken,
    default: Severity::Error,
    check: Check::Module(check),
    page: Page {
        summary: "a release in the `providers` matrix rejects the code, or a constraint refuses it",
        why: "",
        fix: "",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(_facts: &ModuleFacts) -> Vec<ModuleFinding> {
    Vec::new()
}

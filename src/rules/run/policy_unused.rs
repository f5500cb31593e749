//! `policy-unused`: an override that tightens the gate matches nothing, or a `.tfcheck.yml` higher in the repository was not read.

use super::RunFacts;
use crate::finding::{Finding, RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::PolicyUnused,
    default: Severity::Notice,
    check: Check::Run(check),
    page: Page {
        summary: "an override that tightens the gate matches nothing, or a `.tfcheck.yml` higher in the repository was \
            not read",
        why: "",
        fix: "",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(_facts: &RunFacts) -> Vec<Finding> {
    Vec::new()
}

//! `constraint-invalid`: a `required_version` is malformed.

use super::{ModuleFacts, ModuleFinding, wording};
use crate::compat::{Reason, Trace, Versions};
use crate::finding::{RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::ConstraintInvalid,
    default: Severity::Error,
    check: Check::Module(check),
    page: Page {
        summary: "a `required_version` is malformed",
        why: "Every engine stops at it before doing anything else.",
        fix: "Write a literal string of terms such as `>= 1.5` or `~> 1.9.0`, joined by commas.",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    // Some releases take a prerelease or `null`. That is fine for a matrix of only those.
    let targets: Versions = facts.policy.matrix.targets().into_iter().collect();
    let matters = |trace: &&Trace| {
        matches!(trace.cause.reason, Reason::InvalidConstraint(_)) && !trace.releases.and(&targets).is_empty()
    };
    let finding = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let message = format!(
            "{module} has an invalid constraint{through}: {}. Write terms such as `>= 1.5` or `~> 1.9.0`, joined by commas.",
            wording::cause(facts, trace)
        );
        ModuleFinding::traced(facts, RuleId::ConstraintInvalid, trace, message)
    };
    facts.all_faults().iter().filter(matters).map(finding).collect()
}

//! `version-suspect`: code loads on a version of the matrix, but probably fails when it is planned there.

use super::{ModuleFacts, ModuleFinding, remedy, wording};
use crate::compat::{Trace, Versions};
use crate::finding::{RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::VersionSuspect,
    default: Severity::Warning,
    check: Check::Module(check),
    page: Page {
        summary: "code loads, but probably fails at plan time",
        why: "`validate` passes, and the plan fails for the first caller who leaves the value out.",
        fix: "Use a conditional: `var.disk == null ? true : var.disk.size > 10`.",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let supported: Versions = facts.candidates().into_iter().filter(|it| facts.compatibility.supports(*it)).collect();
    let finding = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let (releases, cause) = (wording::releases(&trace.releases), wording::cause(facts, trace));
        let message = format!("{module} loads on {releases}, but may fail or go wrong in a plan{through}: {cause}.");
        ModuleFinding::traced(facts, RuleId::VersionSuspect, trace, message).with_fixes(remedy::older_way(facts, trace))
    };
    facts
        .code_faults(&supported.and(&facts.compatibility.suspect), |compatibility| &compatibility.suspect)
        .iter()
        .map(finding)
        .collect()
}

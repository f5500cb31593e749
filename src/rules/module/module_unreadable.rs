//! `module-unreadable`: a file does not parse or cannot be read, or a local call leads nowhere or back to its caller.

use super::{ModuleFacts, ModuleFinding, wording};
use crate::compat::Reason;
use crate::finding::{RuleId, Severity};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::ModuleUnreadable,
    default: Severity::Error,
    check: Check::Module(check),
    page: Page {
        summary: "a file does not parse, or a local child is missing",
        why: "Code that was not read may use any feature, so the module cannot count as supported.",
        fix: "Correct the line that the finding names. Put a folder that is not meant to be a module under \
            `exclude`.",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let faults = facts.all_faults();
    let claims = faults.iter().filter(|trace| matches!(trace.cause.reason, Reason::Unreadable(_))).map(|trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let message = format!("{module} cannot be checked{through}: {}.", wording::cause(facts, trace));
        ModuleFinding::traced(facts, RuleId::ModuleUnreadable, trace, message)
    });
    claims.collect()
}

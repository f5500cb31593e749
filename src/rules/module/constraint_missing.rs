//! `constraint-missing`: a module that no local module calls declares no `required_version`.

use super::{ModuleFacts, ModuleFinding, remedy, wording};
use crate::compat::Reason;
use crate::finding::{RuleId, Severity};
use crate::prose;
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::ConstraintMissing,
    default: Severity::Warning,
    check: Check::Module(check),
    page: Page {
        summary: "a module that nothing local calls declares no constraint",
        why: "Nothing tells its users which versions to run it with.",
        fix: "Paste the suggested block, which holds the inferred constraint.",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let Some(head) = &facts.node().analysis.head else { return Vec::new() };
    // The constraint may be in a file that could not be read.
    let is_unread = facts.node().analysis.causes.iter().any(|cause| matches!(cause.reason, Reason::Unreadable(_)));
    if facts.is_called || is_unread || facts.constraints().next().is_some() {
        return Vec::new();
    }
    let fitting = facts.engines().find_map(|engine| Some((engine, remedy::fitting(facts, engine)?)));
    let advice = fitting.as_ref().map(|(engine, it)| format!(" It works with {engine} {}.", prose::code(it)));
    let advice = advice.unwrap_or_default();
    let message = format!("{} declares no `required_version`.{advice}", wording::subject(facts));
    let fix = fitting.map(|(_, constraint)| remedy::declare(facts, &constraint));
    vec![ModuleFinding::at(facts, RuleId::ConstraintMissing, head, message).with_fixes(fix)]
}

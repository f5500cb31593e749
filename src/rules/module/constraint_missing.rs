//! A module that no local module calls declares no `required_version`.

use super::{Claim, Facts, remedy, wording};
use crate::compat::Reason;
use crate::finding::RuleId;
use crate::prose;

pub fn check(facts: &Facts) -> Vec<Claim> {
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
    vec![Claim::at(facts, RuleId::ConstraintMissing, head, message).with_fixes(fix)]
}

//! A file does not parse or cannot be read, or a local call leads nowhere or back to its caller.

use super::{Claim, Facts, wording};
use crate::compat::Reason;
use crate::finding::RuleId;

pub fn check(facts: &Facts) -> Vec<Claim> {
    let faults = facts.all_faults();
    let claims = faults.iter().filter(|trace| matches!(trace.cause.reason, Reason::Unreadable(_))).map(|trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let message = format!("{module} cannot be checked{through}: {}.", wording::cause(facts, trace));
        Claim::traced(facts, RuleId::ModuleUnreadable, trace, message)
    });
    claims.collect()
}

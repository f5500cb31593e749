//! A `required_version` is malformed.

use super::{Claim, Facts, wording};
use crate::compat::{Reason, Trace, Versions};
use crate::finding::RuleId;

pub fn check(facts: &Facts) -> Vec<Claim> {
    // Some releases take a prerelease or `null`. That is fine for a matrix of only those.
    let targets: Versions = facts.policy.matrix.targets().into_iter().collect();
    let matters = |trace: &&Trace| {
        matches!(trace.cause.reason, Reason::InvalidConstraint(_)) && !trace.releases.and(&targets).is_empty()
    };
    let claim = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let message = format!(
            "{module} has an invalid constraint{through}: {}. Write terms such as `>= 1.5` or `~> 1.9.0`, joined by commas.",
            wording::cause(facts, trace)
        );
        Claim::traced(facts, RuleId::ConstraintInvalid, trace, message)
    };
    facts.all_faults().iter().filter(matters).map(claim).collect()
}

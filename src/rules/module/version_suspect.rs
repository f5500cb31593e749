//! Code loads on a version of the matrix, but probably fails when it is planned there.

use super::{Claim, Facts, remedy, wording};
use crate::compat::{Trace, Versions};
use crate::finding::RuleId;

pub fn check(facts: &Facts) -> Vec<Claim> {
    let supported: Versions = facts.candidates().into_iter().filter(|it| facts.standing.supports(*it)).collect();
    let claim = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let (releases, cause) = (wording::releases(&trace.releases), wording::cause(facts, trace));
        let message = format!("{module} loads on {releases}, but may fail or go wrong in a plan{through}: {cause}.");
        Claim::traced(facts, RuleId::VersionSuspect, trace, message).with_fixes(remedy::older_way(facts, trace))
    };
    facts.code_faults(&supported.and(&facts.standing.suspect), |standing| &standing.suspect).iter().map(claim).collect()
}

//! The change drops versions that the base supported.

use super::{Claim, Facts, remedy, wording};
use crate::compat::{Reason, Trace, Versions};
use crate::finding::RuleId;

pub fn check(facts: &Facts) -> Vec<Claim> {
    let Some(before) = &facts.before else { return Vec::new() };
    let mut lost = before.supported().without(&facts.standing.supported()).and(&facts.checked());
    let mut traces = facts.trace(&lost, |standing| standing.refused.or(&standing.failing));
    let mut claims = Vec::new();
    // The cause that loses most comes first, and a constraint before the code that it was raised for.
    while let Some(index) = (0..traces.len()).rev().max_by_key(|index| weight(&traces[*index], &lost)) {
        let mut trace = traces.remove(index);
        trace.releases = trace.releases.and(&lost);
        if trace.releases.listed().next().is_none() {
            break;
        }
        lost = lost.without(&trace.releases);
        if !matches!(trace.cause.reason, Reason::Unreadable(_) | Reason::InvalidConstraint(_)) {
            claims.push(claim(facts, &trace));
        }
    }
    claims
}

fn weight(trace: &Trace, lost: &Versions) -> (usize, bool) {
    (trace.releases.and(lost).listed().count(), matches!(trace.cause.reason, Reason::Constraint(..)))
}

fn claim(facts: &Facts, trace: &Trace) -> Claim {
    let (module, through) = (wording::subject(facts), wording::through(facts, trace));
    let (releases, cause) = (wording::releases(&trace.releases), wording::cause(facts, trace));
    let message =
        format!("{module} loses {releases} with this change{through}: {cause}. Make sure that nobody needs them.");
    Claim::traced(facts, RuleId::FloorRaised, trace, message).with_fixes(remedy::for_code(facts, trace))
}

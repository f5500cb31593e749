//! The matrix is not met because of a constraint.

use super::{Claim, Facts, constraint_conflict, remedy, wording};
use crate::compat::{Trace, Versions};
use crate::config::Require;
use crate::finding::{RuleId, Severity};

pub fn check(facts: &Facts) -> Vec<Claim> {
    let refused = facts.shortfall().refused;
    if refused.is_empty() || constraint_conflict::is_reported(facts) {
        return Vec::new();
    }
    let chosen = facts.policy.matrix.entries.iter().filter(|entry| !entry.is_latest);
    let chosen: Versions = chosen.flat_map(|entry| entry.releases.iter().copied()).collect();
    let claim = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let (releases, cause) = (wording::releases(&trace.releases), wording::cause(facts, trace));
        let runnable = trace.releases.without(&facts.standing.failing);
        let advice = match facts.require() {
            _ if runnable.is_empty() => "The code cannot run there either, so change the matrix",
            Require::All => "Widen the constraint, or change the matrix",
            Require::Any if !trace.releases.without(&facts.standing.refused).is_empty() => {
                "That OpenTofu ignores the constraint does not count for a root, so change it or the matrix"
            }
            Require::Any => "It must admit one version of the matrix, so change one or the other",
        };
        let message = format!("{module} refuses {releases}{through}: {cause}. {advice}.");
        let fix = remedy::widen(facts, trace.cause, &runnable);
        let claim = Claim::traced(facts, RuleId::VersionRefused, trace, message).with_fixes(fix);
        // `latest` moves without anyone asking, so a new release alone blocks no merge.
        if trace.releases.and(&chosen).is_empty() { claim.softened(Severity::Warning) } else { claim }
    };
    // These count as refused although they ignore the constraint.
    let ignoring = facts.standing.ignored.without(&facts.standing.refused);
    let traces = facts.trace(&refused, |standing| standing.refused.or(&standing.ignored.and(&ignoring)));
    traces.iter().map(claim).collect()
}

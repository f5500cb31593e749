//! The matrix is not met because of the code.

use super::{Claim, Facts, remedy, wording};
use crate::compat::{Trace, Versions};
use crate::finding::{RuleId, Severity};
use crate::prose;

pub fn check(facts: &Facts) -> Vec<Claim> {
    if facts.policy.matrix.is_empty() {
        return runs_nowhere(facts);
    }
    let claim = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let (certain, cause) = (trace.releases.and(&trace.cause.standing.broken), wording::cause(facts, trace));
        let message = if certain.is_empty() {
            let releases = wording::releases(&trace.releases);
            format!("{module} may fail on {releases}, newer than this tfcheck knows{through}: {cause}. Update tfcheck.")
        } else {
            format!("{module} fails on {}{through}: {cause}.", wording::releases(&certain))
        };
        let mut fixes = remedy::for_code(facts, trace);
        if let Some(fix) = fixes.first_mut().filter(|fix| fix.snippet.is_some()) {
            let (releases, rest) = (wording::releases(&trace.releases), prose::continued(&fix.description));
            fix.description = format!("Take {releases} out of the matrix, and {rest}");
        }
        Claim::traced(facts, RuleId::VersionBroken, trace, message).with_fixes(fixes)
    };
    facts.code_faults(&facts.shortfall().failing, |standing| &standing.failing).iter().map(claim).collect()
}

/// Code that no release runs would meet no matrix. It only warns, since a release newer than the list may run it.
fn runs_nowhere(facts: &Facts) -> Vec<Claim> {
    if !facts.standing.unfit.complement().is_empty() {
        return Vec::new();
    }
    let mut traces = facts.code_faults(&Versions::all(), |standing| &standing.unfit);
    traces.retain(|trace| {
        trace.releases == Versions::all() || trace.cause.feature().is_some_and(|feature| feature.present.is_empty())
    });
    let claim = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let message = format!("{module} fails on every known release{through}: {}.", wording::cause(facts, trace));
        let claim = Claim::traced(facts, RuleId::VersionBroken, trace, message);
        claim.with_fixes(remedy::older_way(facts, trace)).softened(Severity::Warning)
    };
    traces.iter().map(claim).collect()
}

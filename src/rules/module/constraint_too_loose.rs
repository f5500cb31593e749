//! The constraint admits releases, older or newer, that cannot run the code.

use super::{Claim, Facts, remedy, wording};
use crate::compat::{Reason, Trace, Versions};
use crate::finding::RuleId;
use crate::prose;
use crate::version::{Engine, Release};

pub fn check(facts: &Facts) -> Vec<Claim> {
    let declared = facts.constraints().filter_map(|cause| match &cause.reason {
        Reason::Constraint(_, constraint) => Some(prose::code(constraint)),
        _ => None,
    });
    let declared = prose::list(declared, 3);
    let standing = &facts.standing;
    let misled = standing.admitted().and(&standing.unfit).and(&standing.broken).and(&facts.checked());
    if declared.is_empty() || misled.listed().next().is_none() || standing.unfit.complement().is_empty() {
        return Vec::new();
    }
    let edges: Vec<Release> = Engine::ALL.into_iter().filter_map(|engine| edge(facts, &misled, engine)).collect();
    let traces = facts.code_faults(&misled, |standing| &standing.unfit);
    let mut decisive: Vec<&Trace> =
        edges.iter().filter_map(|edge| traces.iter().find(|trace| trace.releases.contains(*edge))).collect();
    decisive.dedup_by_key(|trace| std::ptr::from_ref(trace.cause));
    let claim = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let (releases, cause) = (wording::releases(&trace.releases), wording::cause(facts, trace));
        let message = format!("{module} declares {declared}, but fails on {releases}{through}: {cause}.");
        Claim::traced(facts, RuleId::ConstraintTooLoose, trace, message).with_fixes(remedy::for_code(facts, trace))
    };
    decisive.into_iter().map(claim).collect()
}

/// The misled release next to those that work. Its cause decides the bound, and so speaks for the others.
fn edge(facts: &Facts, misled: &Versions, engine: Engine) -> Option<Release> {
    let misled = misled.and(&Versions::of(engine));
    let working = facts.standing.unfit.complement().ranges(engine).next_back().map(|range| range.start);
    let older = misled.listed().rfind(|release| working.is_none_or(|working| *release < working));
    older.or_else(|| misled.listed().next())
}

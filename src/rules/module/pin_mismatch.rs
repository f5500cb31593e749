//! A version file or a workflow names a version that the module does not support.

use super::{Claim, Facts, remedy, wording};
use crate::compat::{Reason, Versions};
use crate::finding::RuleId;
use crate::module::Pin;
use crate::prose;

pub fn check(facts: &Facts) -> Vec<Claim> {
    facts.pins.iter().filter_map(|pin| claim(facts, pin)).collect()
}

fn claim(facts: &Facts, pin: &Pin) -> Option<Claim> {
    let newest = *pin.releases.last()?;
    if pin.releases.iter().any(|release| facts.standing.supports(*release)) {
        return None;
    }
    let traces = facts.trace(&Versions::from_iter([newest]), |standing| standing.refused.or(&standing.broken));
    let is_about_versions = |reason: &Reason| !matches!(reason, Reason::Unreadable(_) | Reason::InvalidConstraint(_));
    let trace = traces.iter().find(|trace| is_about_versions(&trace.cause.reason))?;
    let (module, through) = (wording::subject(facts), wording::through(facts, trace));
    let (place, pinned) = (wording::place(facts, &pin.place), prose::code(&pin.text));
    let (engine, cause) = (newest.engine, wording::cause(facts, trace));
    let message = format!("{module} does not support {engine} {pinned}, which {place} pins{through}: {cause}.");
    let supported = facts.standing.supported().and(&Versions::of(engine));
    let nearest = supported.listed().find(|release| *release > newest).or(supported.listed().next_back());
    let choice = nearest.and_then(|nearest| supported.listed().rfind(|release| release.same_minor(nearest)));
    let fix = choice.map(|it| remedy::advice(format!("Pin a release that it supports, such as {it}, in {place}.")));
    let mut claim = Claim::at(facts, RuleId::PinMismatch, &pin.place, message).with_fixes(fix);
    claim.in_scope |= facts.base.is_some_and(|base| base.files.contains_key(&pin.place.source.path));
    Some(claim)
}

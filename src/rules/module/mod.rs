//! The rules for modules. Each makes claims about one module; the claims with one cause become one finding.

mod claim;
mod constraint_conflict;
mod constraint_invalid;
mod constraint_missing;
mod constraint_too_loose;
mod constraint_too_tight;
mod facts;
mod floor_raised;
mod module_unreadable;
mod pin_mismatch;
mod remedy;
mod version_broken;
mod version_refused;
mod version_suspect;
mod wording;

use rayon::prelude::*;

pub use claim::Judgement;
pub use facts::Facts;

use claim::Claim;

const RULES: [fn(&Facts) -> Vec<Claim>; 11] = [
    module_unreadable::check,
    constraint_invalid::check,
    constraint_conflict::check,
    version_refused::check,
    version_broken::check,
    version_suspect::check,
    floor_raised::check,
    constraint_too_loose::check,
    constraint_missing::check,
    constraint_too_tight::check,
    pin_mismatch::check,
];

pub fn judge(modules: &[Facts]) -> Judgement {
    let claims = modules.par_iter().flat_map_iter(|facts| {
        RULES.iter().flat_map(|rule| rule(facts)).filter_map(|claim| claim.graded(&facts.policy))
    });
    claim::merge(claims.collect())
}

//! The rules about one module. Findings in several modules that have one cause become one.

mod crowd;
mod edit;
mod facts;
mod merge;
mod module_finding;
mod provider_facts;
mod remedy;
mod touched;
mod wording;

pub mod breaking_change;
pub mod call_mismatch;
pub mod constraint_conflict;
pub mod constraint_invalid;
pub mod constraint_missing;
pub mod constraint_too_loose;
pub mod constraint_too_tight;
pub mod floor_raised;
pub mod module_unreadable;
pub mod pin_mismatch;
pub mod provider_broken;
pub mod provider_conflict;
pub mod provider_too_loose;
pub mod upgrade;
pub mod version_broken;
pub mod version_refused;
pub mod version_suspect;

use foldhash::HashSet;
use rayon::prelude::*;

pub use facts::ModuleFacts;
pub use merge::Judgement;
pub use module_finding::ModuleFinding;

use super::{Check, RULES};
use crate::basics::finding::Severity;
use crate::modules::module::ModuleId;

/// The findings of every rule about modules, at their configured severity.
pub fn judge(modules: &mut [ModuleFacts]) -> Judgement {
    let crowds = crowd::Crowds::form(modules);
    let findings: Vec<ModuleFinding> = modules.par_iter().flat_map_iter(judge_one).collect();
    let errors = findings.iter().filter(|it| it.finding.severity == Severity::Error);
    // A module that leaves a child's findings to other callers has the child's errors all the same.
    let erring: HashSet<ModuleId> = errors.flat_map(|it| std::iter::once(it.module).chain(it.child)).collect();
    for facts in modules {
        facts.has_error = std::iter::once(&facts.id).chain(&facts.skipped_children).any(|id| erring.contains(id));
    }
    merge::merge(findings, &crowds)
}

fn judge_one(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let mut findings = Vec::new();
    for rule in RULES {
        if let (Check::Module(check), Some(severity)) = (rule.check, rule.severity(&facts.policy)) {
            findings.extend(check(facts).into_iter().map(|finding| finding.softened(severity)));
        }
    }
    findings
}

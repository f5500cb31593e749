//! The rules about one plan.

pub mod access_widened;
pub mod check_failed;
pub mod drift;
pub mod likely_rename;
pub mod max_destroy;
pub mod plan_differs;
pub mod plan_failed;
pub mod plan_incomplete;
pub mod plan_partial;
pub mod protected_resource;
pub mod review_required;
pub mod safeguard_removed;
pub mod stateful_destroy;

use rayon::prelude::*;

use super::{Check, RULES, Rule};
use crate::basics::finding::Finding;
use crate::basics::prose::code;
use crate::config::Policy;
use crate::plans::Plan;
use crate::review::record::Objection;

/// What a rule knows about one plan.
pub struct PlanFacts<'a> {
    pub plan: &'a Plan,
    pub policy: &'a Policy,
    /// Why the plan must not be applied, under `reviewed`.
    pub objections: &'a [Objection],
    /// `reviewed: warn`.
    pub only_warns: bool,
    /// The checked folder, for a rule that looks at the stack's code.
    pub checkout: &'a crate::config::Settings,
    /// The folder with that code, from the checked one. Where none is known, it is the plan's name.
    pub folder: &'a str,
}

/// The findings of every rule about plans, at their configured severity.
pub fn judge(facts: &PlanFacts) -> Vec<Finding> {
    let findings_of = |rule: &&Rule| match (rule.check, rule.severity(facts.policy)) {
        (Check::Plan(check), Some(severity)) => {
            check(facts).into_iter().map(|finding| finding.softened(severity).in_plan(&facts.plan.name)).collect()
        }
        _ => Vec::new(),
    };
    let mut findings = RULES.par_iter().flat_map_iter(findings_of).collect();
    stateful_destroy::drop_repeats(&mut findings);
    findings
}

impl PlanFacts<'_> {
    /// The plan as the subject of a sentence.
    fn subject(&self) -> String {
        if self.plan.name == "." { "The plan".to_owned() } else { code(&self.plan.name) }
    }
}

/// The text of a plan with nothing to do, for the examples on the rules' pages.
const NO_CHANGES: &str = "No changes. Your infrastructure matches the configuration.";

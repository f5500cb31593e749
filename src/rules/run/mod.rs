//! The rules that run once, because they are about the configuration.

pub mod policy_changed;
pub mod policy_unused;

use super::{Check, RULES};
use crate::basics::finding::Finding;
use crate::config::Policies;

/// What a rule knows about the whole run.
pub struct RunFacts<'a> {
    pub policies: &'a Policies<'a>,
    /// The names of the run's plans.
    pub plans: Vec<&'a str>,
    /// The paths of the run's modules.
    pub modules: Vec<&'a str>,
}

/// The findings of every rule that runs once, at their configured severity.
pub fn judge(facts: &RunFacts) -> Vec<Finding> {
    let policy = facts.policies.default_policy();
    let mut findings = Vec::new();
    for rule in RULES {
        if let Check::Run(check) | Check::Change(check) = rule.check {
            findings.extend(check(facts).into_iter().filter_map(|finding| rule.grade(finding, &policy)));
        }
    }
    findings
}

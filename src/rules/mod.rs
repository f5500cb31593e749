//! The rules: facts in, findings out.
//!
//! A rule is one file that holds a [`Rule`]: its id, its default severity, its page and its logic. The file stands in
//! the folder for what the rule looks at, whose `mod.rs` has the facts that it is given: `plan/`, `module/`, `apply/`,
//! `downstream/`, or `run/` for the run as a whole. `ARCHITECTURE.md` has the steps for adding one.

pub mod apply;
pub mod downstream;
pub mod module;
mod page;
pub mod plan;
pub mod removed_stack;
pub mod run;

pub use page::{Example, RulePage};

use self::downstream::ReaderFacts;
use self::module::{ModuleFacts, ModuleFinding};
use self::plan::PlanFacts;
use self::run::RunFacts;
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::config::Policy;
use crate::plans::apply::Apply;

/// One rule: all that the pipeline, `tfcheck explain`, SARIF and `docs/rules.md` know about it.
pub struct Rule {
    pub id: RuleId,
    /// The severity that is right for a team with no configuration.
    pub default: Severity,
    pub check: Check,
    pub page: RulePage,
}

/// A rule's logic, by what it looks at.
#[derive(Clone, Copy)]
pub enum Check {
    /// Runs for each plan, and again for each plan in a report.
    Plan(fn(&PlanFacts) -> Vec<Finding>),
    /// Runs for each module.
    Module(fn(&ModuleFacts) -> Vec<ModuleFinding>),
    /// Runs for each apply.
    Apply(fn(&Apply) -> Vec<Finding>),
    /// Runs for each stack that reads an output which the change alters or removes.
    Reader(fn(&ReaderFacts) -> Vec<Finding>),
    /// Runs once, on the change. A job that reads a report keeps what the report says, as it may lack the checkout.
    Change(fn(&RunFacts) -> Vec<Finding>),
    /// Runs once, on the configuration and the plans of this run.
    Run(fn(&RunFacts) -> Vec<Finding>),
}

impl Rule {
    /// The severity that `policy` gives this rule, or `None` if the rule is off.
    pub fn severity(&self, policy: &Policy) -> Option<Severity> {
        let configured = policy.severity(self.id, self.default);
        // An apply learns from this rule's findings that it is late, so the rule cannot be turned off wholly.
        if self.id == RuleId::PlanDiffers { configured.or(Some(Severity::Notice)) } else { configured }
    }

    /// The finding at its configured severity, or lower if it is a mild case. `None` if the rule is off.
    pub fn grade(&self, finding: Finding, policy: &Policy) -> Option<Finding> {
        Some(finding.softened(self.severity(policy)?))
    }
}

/// Every rule.
pub static RULES: &[&Rule] = &[
    &plan::plan_failed::RULE,
    &plan::plan_incomplete::RULE,
    &plan::plan_differs::RULE,
    &apply::apply_failed::RULE,
    &plan::plan_partial::RULE,
    &downstream::output_missing::RULE,
    &downstream::upstream_changed::RULE,
    &plan::check_failed::RULE,
    &plan::protected_resource::RULE,
    &plan::max_destroy::RULE,
    &plan::review_required::RULE,
    &run::policy_changed::RULE,
    &run::policy_unused::RULE,
    &plan::access_widened::RULE,
    &plan::safeguard_removed::RULE,
    &plan::stateful_destroy::RULE,
    &plan::likely_rename::RULE,
    &plan::drift::RULE,
    &module::module_unreadable::RULE,
    &module::constraint_invalid::RULE,
    &module::constraint_conflict::RULE,
    &module::version_refused::RULE,
    &module::version_broken::RULE,
    &module::version_suspect::RULE,
    &module::provider_broken::RULE,
    &module::provider_conflict::RULE,
    &module::call_mismatch::RULE,
    &module::floor_raised::RULE,
    &module::breaking_change::RULE,
    &module::constraint_too_loose::RULE,
    &module::provider_too_loose::RULE,
    &module::constraint_missing::RULE,
    &module::constraint_too_tight::RULE,
    &module::pin_mismatch::RULE,
];

/// The rule with this id.
pub fn get(id: RuleId) -> &'static Rule {
    RULES.iter().find(|rule| rule.id == id).expect("a test shows that every id has its rule")
}

/// Each rule's id with the example on its page, for the test that runs them.
pub fn examples() -> impl Iterator<Item = (&'static str, &'static Example)> {
    RULES.iter().map(|rule| (rule.id.id(), &rule.page.example))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_id_has_exactly_one_rule() {
        let mut listed: Vec<RuleId> = RULES.iter().map(|rule| rule.id).collect();
        listed.sort();
        assert_eq!(listed, RuleId::ALL);
    }
}

//! The rules: facts in, findings out.
//!
//! A rule is one file that holds a [`Rule`]: its id, its default severity, its page and its logic. The file stands in
//! the folder for what the rule looks at, whose `mod.rs` has the facts that it is given: `plan/`, `module/`, `apply/`,
//! or `run/` for the run as a whole. `ARCHITECTURE.md` has the steps for adding one.

mod rule;

pub use rule::{Check, Example, Rule, RulePage};

use crate::basics::finding::RuleId;

pub mod apply;
pub mod module;
pub mod plan;
pub mod run;

/// Every rule.
pub static RULES: &[&Rule] = &[
    &plan::plan_failed::RULE,
    &plan::plan_incomplete::RULE,
    &plan::plan_differs::RULE,
    &apply::apply_failed::RULE,
    &plan::plan_partial::RULE,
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

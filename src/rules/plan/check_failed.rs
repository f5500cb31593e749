//! `check-failed`: an assertion of a `check` block does not hold.

use super::Facts;
use crate::config::Values;
use crate::finding::{Finding, RuleId};
use crate::plan::FailedCheck;
use crate::prose::code;

pub fn check(facts: &Facts) -> Vec<Finding> {
    let finding = |check: &FailedCheck| {
        let name = check.address.as_ref().map_or_else(|| "a `check` block".to_owned(), code);
        // An error message can interpolate values.
        let said = check.message.as_ref().filter(|_| facts.policy.values == Values::Show);
        let said = said.map(|message| format!(": {}", code(message.trim()))).unwrap_or_default();
        let message = format!(
            "{} fails an assertion in {name}{said}. An apply would go ahead, so make sure that it should.",
            facts.subject()
        );
        let finding = Finding::new(RuleId::CheckFailed, message);
        Finding { address: check.address.clone(), file: check.file.clone(), line: check.line, ..finding }
    };
    facts.plan.failed_checks.iter().map(finding).collect()
}

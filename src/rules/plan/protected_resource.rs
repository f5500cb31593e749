//! `protected-resource`: a `protect` match is destroyed, replaced or forgotten.

use super::Facts;
use crate::finding::{Finding, RuleId, Severity};
use crate::plan::{Action, Resource};
use crate::prose::code;

pub fn check(facts: &Facts) -> Vec<Finding> {
    let is_lost = |resource: &&Resource| resource.action.destroys() || resource.action == Action::Forget;
    let is_protected = |resource: &&Resource| {
        let mut addresses = std::iter::once(&resource.address).chain(&resource.previous_address);
        addresses.any(|address| facts.policy.protect.iter().any(|pattern| pattern.matches(address)))
    };
    facts.plan.resources.iter().filter(is_lost).filter(is_protected).map(|resource| finding(facts, resource)).collect()
}

fn finding(facts: &Facts, resource: &Resource) -> Finding {
    let (subject, verb, address) = (facts.subject(), resource.action.verb(), code(&resource.address));
    let moved =
        resource.previous_address.as_ref().map(|from| format!(" (moved from {})", code(from))).unwrap_or_default();
    let finding = match &resource.deposed {
        Some(key) => {
            let statement =
                format!("{subject} {verb} the deposed object {} of the protected {address}{moved}.", code(key));
            facts.waivable(RuleId::ProtectedResource, statement).softened(Severity::Warning)
        }
        None => {
            let statement = format!("{subject} {verb} the protected {address}{moved}{}.", resource.cause());
            facts.waivable(RuleId::ProtectedResource, statement)
        }
    };
    finding.about(resource.address.as_str())
}

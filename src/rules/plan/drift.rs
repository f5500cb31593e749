//! `drift`: something changed outside Terraform.

use super::Facts;
use crate::finding::{Finding, RuleId};
use crate::prose::{self, code};

pub fn check(facts: &Facts) -> Vec<Finding> {
    let Some(first) = facts.plan.drift.first() else { return Vec::new() };
    let message = format!(
        "{} finds that {} changed outside Terraform. If that was meant, put it in the configuration, or an apply may undo it.",
        facts.subject(),
        prose::list(facts.plan.drift.iter().map(|resource| code(&resource.address)), 3)
    );
    vec![Finding::new(RuleId::Drift, message).about(first.address.as_str())]
}

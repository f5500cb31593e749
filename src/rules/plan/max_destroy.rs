//! `max-destroy`: a stack destroys more than the limit.

use super::Facts;
use crate::finding::{Finding, RuleId};
use crate::prose::count;

pub fn check(facts: &Facts) -> Vec<Finding> {
    let totals = facts.plan.totals();
    let Some(limit) = facts.policy.max_destroy.filter(|limit| totals.destroy > *limit) else { return Vec::new() };
    let replaced = if totals.replace > 0 { format!(" ({} replaced)", totals.replace) } else { String::new() };
    let destroyed = count(totals.destroy, "resource");
    let statement = format!("{} destroys {destroyed}{replaced}, and `max-destroy` is {limit}.", facts.subject());
    vec![facts.waivable(RuleId::MaxDestroy, statement)]
}

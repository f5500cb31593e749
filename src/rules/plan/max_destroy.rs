//! `max-destroy`: a stack destroys more than the limit.

use super::PlanFacts;
use crate::finding::{Finding, RuleId, Severity};
use crate::prose::count;
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::MaxDestroy,
    default: Severity::Error,
    check: Check::Plan(check),
    page: Page {
        summary: "a stack destroys more than the limit",
        why: "A mass destroy is more often a slip than a plan.",
        fix: "Add `moved` blocks, split the change, or approve it as above.",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    let totals = facts.plan.totals();
    let Some(limit) = facts.policy.max_destroy.filter(|limit| totals.destroy > *limit) else { return Vec::new() };
    let replaced = if totals.replace > 0 { format!(" ({} replaced)", totals.replace) } else { String::new() };
    let destroyed = count(totals.destroy, "resource");
    let statement = format!("{} destroys {destroyed}{replaced}, and `max-destroy` is {limit}.", facts.subject());
    vec![facts.waivable(RuleId::MaxDestroy, statement)]
}

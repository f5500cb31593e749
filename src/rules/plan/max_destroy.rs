//! `max-destroy`: a stack destroys more than the limit.

use super::{NO_CHANGES, PlanFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::count;
use crate::plans::Totals;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::MaxDestroy,
    default: Severity::Error,
    check: Check::Plan(check),
    page: RulePage {
        summary: "a stack destroys more than the limit",
        why: "A mass destroy is more often a slip than a plan. Replacements count, unless `routine` matches them.",
        fix: "Add `moved` blocks, split the change, or approve it with the label `tfcheck:allow-destroy` or \
              `--allow-destroy`.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan plan.txt",
    before: &[
        (".tfcheck.yml", "max-destroy: 1"),
        (
            "main.tf",
            r#"
resource "aws_instance" "worker" {
  count = 0
}
"#,
        ),
        (
            "plan.txt",
            r#"
Terraform will perform the following actions:

  # aws_instance.worker[0] will be destroyed
  - resource "aws_instance" "worker" {
      - id = "i-0" -> null
    }

  # aws_instance.worker[1] will be destroyed
  - resource "aws_instance" "worker" {
      - id = "i-1" -> null
    }

Plan: 0 to add, 0 to change, 2 to destroy.
"#,
        ),
    ],
    output: r#"
error[max-destroy]: The plan destroys 2 resources, and `max-destroy` is 1. To allow it, pass `--allow-destroy`.
"#,
    after: &[
        (
            "main.tf",
            r#"
resource "aws_instance" "worker" {
  count = 2
}
"#,
        ),
        ("plan.txt", NO_CHANGES),
    ],
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    let totals: Totals = facts.plan.resources.iter().filter(|resource| resource.is_loss()).sum();
    let Some(limit) = facts.policy.max_destroy.filter(|limit| totals.destroy > *limit) else { return Vec::new() };
    let replaced = if totals.replace > 0 { format!(" ({} replaced)", totals.replace) } else { String::new() };
    let destroyed = count(totals.destroy, "resource");
    let statement = format!("{} destroys {destroyed}{replaced}, and `max-destroy` is {limit}.", facts.subject());
    vec![Finding::new(RuleId::MaxDestroy, statement).of_kind("over the limit")]
}

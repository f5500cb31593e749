//! `drift`: something changed outside Terraform.

use super::{NO_CHANGES, PlanFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::{self, code};
use crate::plans::Resource;
use crate::plans::risk::RiskKind;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::Drift,
    default: Severity::Notice,
    check: Check::Plan(check),
    page: RulePage {
        summary: "something that bears on the plan changed outside Terraform",
        why: "The apply may undo it, and the pull request's diff does not show that. Drift counts where the plan \
              changes it back or refers to it, where the object is gone, where it widens access, and in a \
              refresh-only plan. Other drift is one folded line. With the rule off, only the JSON report has drift.",
        fix: "Put the change in the configuration or in `ignore_changes`, or let the apply undo it.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan plan.txt",
    before: &[
        (
            "main.tf",
            r#"
resource "aws_sqs_queue" "jobs" {
  delay_seconds = 30
}
"#,
        ),
        (
            "plan.txt",
            r#"
Note: Objects have changed outside of Terraform

Terraform detected the following changes made outside of Terraform since the
last "terraform apply" which may have affected this plan:

  # aws_sqs_queue.jobs has changed
  ~ resource "aws_sqs_queue" "jobs" {
      ~ delay_seconds = 30 -> 90
    }

Terraform will perform the following actions:

  # aws_sqs_queue.jobs will be updated in-place
  ~ resource "aws_sqs_queue" "jobs" {
      ~ delay_seconds = 90 -> 30
    }

Plan: 0 to add, 1 to change, 0 to destroy.
"#,
        ),
    ],
    output: r#"
notice[drift]: The plan finds that `aws_sqs_queue.jobs` changed outside Terraform. If that was meant, put it in the configuration, or an apply may undo it.
  --> main.tf:1
   |
 1 | resource "aws_sqs_queue" "jobs" {
   | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
"#,
    after: &[
        (
            "main.tf",
            r#"
resource "aws_sqs_queue" "jobs" {
  delay_seconds = 90
}
"#,
        ),
        ("plan.txt", NO_CHANGES),
    ],
};

/// How many drifted resources are looked up among the changes, which takes a pass over those for each.
const MAX_SEARCHED: usize = 100;

fn check(facts: &PlanFacts) -> Vec<Finding> {
    let widens_access = |drift: &Resource| drift.risks.iter().any(|risk| risk.kind == RiskKind::AccessWidened);
    let mut drift = facts.plan.sorted_drift().notable;
    drift.sort_by_key(|drift| !widens_access(drift));
    let Some(first) = drift.first() else { return Vec::new() };
    let addresses = prose::list(drift.iter().map(|resource| code(&resource.address)), 3);
    let effect = if widens_access(first) { ", which widened access" } else { "" };
    let statement = format!("{addresses} changed outside Terraform{effect}");
    let is_changed_back = |drift: &Resource| facts.plan.resources.iter().any(|it| it.address == drift.address);
    let advice = match drift.iter().take(MAX_SEARCHED).find(|drift| widens_access(drift) && !is_changed_back(drift)) {
        Some(open) => format!("The plan does not change {} back, so it stays that open", code(&open.address)),
        None => "If that was meant, put it in the configuration, or an apply may undo it".to_owned(),
    };
    let message = format!("{} finds that {statement}. {advice}.", facts.subject());
    let finding = Finding::new(RuleId::Drift, message).of_kind("drift").about(first.address.as_str());
    vec![Finding { statement: Some(statement), ..finding }]
}

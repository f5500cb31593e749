//! `review-required`: a `review` match changes, and the label has not approved that change.

use super::{NO_CHANGES, PlanFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::code;
use crate::plans::{Action, Resource};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::ReviewRequired,
    default: Severity::Error,
    check: Check::Plan(check),
    page: RulePage {
        summary: "a `review` match changes, and the label has not approved that change",
        why: "The team has said that any change to this object needs a decision: a create, an update, a move or an \
              import as much as a destroy. An approval covers the change as it was shown, so a push that changes it \
              in another way needs a new one.",
        fix: "Read the change, and approve it: add the label `tfcheck:allow-destroy`, or pass `--allow-destroy`.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan plan.txt",
    before: &[
        (".tfcheck.yml", r#"review: ["aws_iam_*"]"#),
        (
            "main.tf",
            r#"
resource "aws_iam_role" "deploy" {
  max_session_duration = 43200
}
"#,
        ),
        (
            "plan.txt",
            r#"
Terraform will perform the following actions:

  # aws_iam_role.deploy will be updated in-place
  ~ resource "aws_iam_role" "deploy" {
      ~ max_session_duration = 3600 -> 43200
    }

Plan: 0 to add, 1 to change, 0 to destroy.
"#,
        ),
    ],
    output: r#"
error[review-required]: The plan updates `aws_iam_role.deploy`, which needs a review. To allow it, pass `--allow-destroy`.
  --> main.tf:1
   |
 1 | resource "aws_iam_role" "deploy" {
   | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
"#,
    after: &[
        (
            "main.tf",
            r#"
resource "aws_iam_role" "deploy" {
  max_session_duration = 3600
}
"#,
        ),
        ("plan.txt", NO_CHANGES),
    ],
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    let reviewed = facts.plan.resources.iter().filter(|resource| resource.needs_review);
    reviewed.map(|resource| finding(facts, resource)).collect()
}

fn finding(facts: &PlanFacts, resource: &Resource) -> Finding {
    let verb = match resource.action {
        Action::NoOp if resource.importing => "imports",
        Action::NoOp => "moves",
        action => action.verb(),
    };
    let deposed = if resource.deposed.is_some() { "a deposed object of " } else { "" };
    let sentence = format!("{} {verb} {deposed}{}, which needs a review.", facts.subject(), code(&resource.address));
    Finding::new(RuleId::ReviewRequired, sentence).of_kind(verb).about(resource.address.as_str())
}

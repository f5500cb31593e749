//! `plan-differs`: what is about to be applied is not what was reviewed.

use super::PlanFacts;
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::fix::Fix;
use crate::review::record::{Difference, Likeness, Mismatch, Objection};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::PlanDiffers,
    default: Severity::Error,
    check: Check::Plan(check),
    page: RulePage {
        summary: "under `reviewed`, a change was not shown as it is now, or could undo a later merge",
        why: "The plan that is applied after a merge is a new one, and other merges, drift or a new provider can make \
              it do what nobody saw. What the review showed as unknown may become anything, and fewer changes are fine. \
              Of a secret, only the fact that it changes is compared. `docs/apply.md` says what counts as the same change.",
        fix: "Read the changes that the finding names. If they are right, have them shown on a new pull request, or run \
              the apply once with `reviewed: warn`. For a value that differs in every plan, use `volatile`.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan prod=plan.txt --reviewed reviewed.json",
    before: &[
        ("main.tf", "# Merged after the review:\nresource \"aws_iam_user\" \"extra\" {\n  name = \"extra\"\n}"),
        (
            "reviewed.json",
            r#"{"schema_version": 1, "verdict": "pass", "plans": [{"name": "prod", "status": "no_changes", "resources": []}]}"#,
        ),
        (
            "plan.txt",
            r#"
Terraform will perform the following actions:

  # aws_iam_user.extra will be created
  + resource "aws_iam_user" "extra" {
      + name = "extra"
    }

Plan: 1 to add, 0 to change, 0 to destroy.
"#,
        ),
    ],
    output: r#"
error[plan-differs]: `prod` creates `aws_iam_user.extra`, which was not reviewed.
  --> main.tf:2
   |
 2 | resource "aws_iam_user" "extra" {
   | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  fix: If an earlier merge is not applied yet, apply that first. Otherwise, have this shown on a new pull request that touches the stack
"#,
    after: &[("plan.txt", super::NO_CHANGES)],
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    let subject = facts.subject();
    let (mut findings, mut given) = (Vec::new(), Vec::new());
    for objection in facts.objections {
        let mut finding = Finding::new(RuleId::PlanDiffers, objection.sentence(&subject)).of_kind(kind(objection));
        if let Some(address) = objection.address() {
            finding = finding.about(address);
        }
        // Nobody means to undo a later merge, so `reviewed: warn` does not allow that.
        if facts.only_warns && !matches!(objection, Objection::Undoes(..) | Objection::LaterUnknown(_)) {
            findings.push(finding.softened(Severity::Warning));
            continue;
        }
        // Findings share their way out, so only the first names it.
        let advice = advice(objection);
        if !given.contains(&advice) {
            given.push(advice);
            finding.fixes.push(Fix::advice(advice.to_owned()));
        }
        findings.push(finding);
    }
    findings
}

fn kind(objection: &Objection) -> &'static str {
    match objection {
        Objection::NoReview(_) => "no review",
        Objection::Undoes(..) | Objection::MayBeLate(_) | Objection::LaterUnknown(_) => "late",
        Objection::Differs(Difference { likeness: Likeness::Different(_), .. }) => "different",
        Objection::Differs(Difference { likeness: Likeness::Uncompared(_), .. }) => "uncompared",
        Objection::Differs(_) => "new",
    }
}

fn advice(objection: &Objection) -> &'static str {
    match objection {
        Objection::Undoes(..) => {
            "Run the apply of the newest commit. If anything is left then, have it shown on a new pull request that \
             touches the stack"
        }
        Objection::NoReview(_)
        | Objection::MayBeLate(_)
        | Objection::LaterUnknown(_)
        | Objection::Differs(Difference { likeness: Likeness::Uncompared(_), .. }) => {
            "Run the job again. If that does not help, have this shown on a new pull request that touches the stack"
        }
        Objection::Differs(Difference { likeness: Likeness::Different(Mismatch::Value(_)), .. }) => {
            "To apply this, have it shown on a new pull request that touches the stack. If a value differs in every \
             plan, list its attribute under `volatile` there"
        }
        _ => {
            "If an earlier merge is not applied yet, apply that first. Otherwise, have this shown on a new pull request \
              that touches the stack"
        }
    }
}

//! `plan-differs`: what is about to be applied is not what was reviewed.

use super::PlanFacts;
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::fix::Fix;
use crate::basics::prose::{code, count};
use crate::plans::{Novelty, Resource};
use crate::review::changes::Comparison;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::PlanDiffers,
    default: Severity::Error,
    check: Check::Plan(check),
    page: RulePage {
        summary: "a change is new or different under `reviewed`, or its stack was never shown",
        why: "The plan that is applied after a merge is a new one, and other merges, drift or a new provider can make \
              it do what nobody saw. Fewer changes than were reviewed are fine. Secret, masked and hidden values are \
              not compared, and neither are outputs. `docs/review.md` says what counts as the same change.",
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
  fix: To apply this, have it shown on a new pull request that touches the stack
"#,
    after: &[("plan.txt", super::NO_CHANGES)],
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    let Some((reviewed, comparison)) = facts.reviewed else { return Vec::new() };
    let mut findings = match comparison {
        Ok(comparison) => differences(facts, comparison),
        Err(reason) => {
            let message = format!("{} has changes that cannot be matched with a review: {reason}.", facts.subject());
            vec![Finding::new(RuleId::PlanDiffers, message).of_kind("no review")]
        }
    };
    let severity = if reviewed.only_warns { Severity::Warning } else { Severity::Error };
    // Every finding has the same way out, so only the first names it.
    if let Some(first) = findings.first_mut().filter(|_| !reviewed.only_warns) {
        let advice = "To apply this, have it shown on a new pull request that touches the stack";
        first.fixes.push(Fix::advice(advice.to_owned()));
    }
    findings.into_iter().map(|finding| finding.softened(severity)).collect()
}

fn differences(facts: &PlanFacts, comparison: &Comparison) -> Vec<Finding> {
    let subject = facts.subject();
    let mut findings: Vec<Finding> = facts.plan.resources.iter().filter_map(|it| of_resource(&subject, it)).collect();
    for address in &comparison.new_invocations {
        let message = format!("{subject} invokes {}, which was not reviewed.", code(address));
        findings.push(Finding::new(RuleId::PlanDiffers, message).of_kind("new").about(address));
    }
    if comparison.uncompared > 0 {
        let message = format!(
            "{subject} makes {}, which are not exactly the reviewed ones. The reviewed plan was too large for its \
             comment to record change by change, so tfcheck cannot say which differ.",
            count(comparison.uncompared, "change")
        );
        findings.push(Finding::new(RuleId::PlanDiffers, message).of_kind("too large"));
    }
    findings
}

fn of_resource(subject: &str, resource: &Resource) -> Option<Finding> {
    let (kind, ending) = match resource.since? {
        Novelty::New => ("new", ", which was not reviewed"),
        Novelty::Different => ("different", " in another way than was reviewed"),
        Novelty::Same => return None,
    };
    let message = format!("{subject} {} {}{ending}.", resource.action.verb(), code(&resource.address));
    Some(Finding::new(RuleId::PlanDiffers, message).of_kind(kind).about(resource.address.as_str()))
}

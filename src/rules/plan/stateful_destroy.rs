//! `stateful-destroy`: an object whose contents cannot be created again is destroyed or replaced.

use std::collections::HashMap;

use super::PlanFacts;
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::code;
use crate::plans::{Resource, stateful};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::StatefulDestroy,
    default: Severity::Error,
    check: Check::Plan(check),
    page: RulePage {
        summary: "a database, bucket, volume, key or the like is destroyed, or its stack is deleted",
        why: "Terraform can create the object again, but not what it held. `data/stateful.tsv` lists the types for \
              AWS, Azure, Google Cloud and Kubernetes, and the commonest of some other providers. Where `protected-resource` reports the same destroy as \
              strongly, this rule is silent.",
        fix: "Keep the object with a `moved` or `removed` block. Or check the backup and approve it: add the label \
              `tfcheck:allow-destroy`, or pass `--allow-destroy`. List what every deploy replaces under `routine`.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan plan.txt",
    before: &[
        ("main.tf", "# The block of aws_s3_bucket.logs was deleted."),
        (
            "plan.txt",
            r#"
Terraform will perform the following actions:

  # aws_s3_bucket.logs will be destroyed
  - resource "aws_s3_bucket" "logs" {
      - bucket = "logs" -> null
    }

Plan: 0 to add, 0 to change, 1 to destroy.
"#,
        ),
    ],
    output: r#"
error[stateful-destroy]: The plan destroys the bucket `aws_s3_bucket.logs`. What it holds is lost, so make sure that it is backed up or not needed. To allow it, pass `--allow-destroy`.
"#,
    after: &[
        (
            "main.tf",
            r#"
removed {
  from = aws_s3_bucket.logs
  lifecycle {
    destroy = false
  }
}
"#,
        ),
        (
            "plan.txt",
            r#"
Terraform will perform the following actions:

 # aws_s3_bucket.logs will no longer be managed by Terraform, but will not be destroyed
 # (destroy = false is set in the configuration)
 . resource "aws_s3_bucket" "logs" {
        id = "logs"
    }

Plan: 0 to add, 0 to change, 0 to destroy.
"#,
        ),
    ],
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    let finding = |resource: &Resource| {
        let kind = stateful::kind_of(&resource.type_name)?;
        let deposed = if resource.deposed.is_some() { "a deposed object of " } else { "" };
        let loss =
            format!("{} {deposed}the {kind} {}{}", resource.action.verb(), code(&resource.address), resource.cause());
        let advice = "What it holds is lost, so make sure that it is backed up or not needed.";
        let finding = Finding::new(RuleId::StatefulDestroy, format!("{} {loss}. {advice}", facts.subject()));
        let statement = Some(format!("This change {loss}, and what it holds is lost"));
        Some(Finding { statement, ..finding }.of_kind(kind).about(resource.address.as_str()))
    };
    facts
        .plan
        .resources
        .iter()
        .filter(|resource| resource.destroys() && resource.is_loss())
        .filter_map(finding)
        .collect()
}

/// Leaves out this rule's finding where `protected-resource` reports the same destroy at least as strongly.
pub fn drop_repeats(findings: &mut Vec<Finding>) {
    let mut protected: HashMap<Option<String>, Severity> = HashMap::new();
    for finding in findings.iter().filter(|finding| finding.rule == RuleId::ProtectedResource) {
        let strongest = protected.entry(finding.address.clone()).or_insert(finding.severity);
        *strongest = finding.severity.max(*strongest);
    }
    findings.retain(|finding| {
        finding.rule != RuleId::StatefulDestroy
            || protected.get(&finding.address).is_none_or(|other| *other < finding.severity)
    });
}

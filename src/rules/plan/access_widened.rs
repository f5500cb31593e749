//! `access-widened`: the change lets more of the world, or a wider role, in.

use super::{NO_CHANGES, PlanFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::{self, code};
use crate::config::Values;
use crate::plans::Action;
use crate::plans::risk::{Risk, RiskKind};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::AccessWidened,
    default: Severity::Warning,
    check: Check::Plan(check),
    page: RulePage {
        summary: "the change lets more of the world, or a wider role, in",
        why: "One line of a long plan can open a port to the internet, trust every account, grant an administrator \
              role, remove a Deny or make storage public. The rule compares before and after, so it is silent about \
              what was already open, and about values that are unknown or sensitive. It is no security scanner: \
              `docs/risks.md` lists what it looks at.",
        fix: "Narrow the source, the principal or the actions. If the access is meant, merge: the rule only warns, \
              and says nothing on later changes. Where you make it an error, the approve label waives it.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan plan.txt",
    before: &[
        (
            "main.tf",
            r#"
resource "aws_vpc_security_group_ingress_rule" "db" {
  cidr_ipv4   = "0.0.0.0/0"
  ip_protocol = "tcp"
  from_port   = 5432
  to_port     = 5432
}
"#,
        ),
        (
            "plan.txt",
            r#"
Terraform will perform the following actions:

  # aws_vpc_security_group_ingress_rule.db will be created
  + resource "aws_vpc_security_group_ingress_rule" "db" {
      + cidr_ipv4   = "0.0.0.0/0"
      + from_port   = 5432
      + ip_protocol = "tcp"
      + to_port     = 5432
    }

Plan: 1 to add, 0 to change, 0 to destroy.
"#,
        ),
    ],
    output: r#"
warning[access-widened]: `aws_vpc_security_group_ingress_rule.db` opens port `5432` to the internet.
  --> main.tf:1
   |
 1 | resource "aws_vpc_security_group_ingress_rule" "db" {
   | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
"#,
    after: &[
        (
            "main.tf",
            r#"
resource "aws_vpc_security_group_ingress_rule" "db" {
  cidr_ipv4   = "10.0.0.0/16"
  ip_protocol = "tcp"
  from_port   = 5432
  to_port     = 5432
}
"#,
        ),
        ("plan.txt", NO_CHANGES),
    ],
};

/// A message names this many risks of one resource, and counts the rest.
const MAX_PHRASES: usize = 5;

fn check(facts: &PlanFacts) -> Vec<Finding> {
    risk_findings(facts, RuleId::AccessWidened, RiskKind::AccessWidened)
}

/// One finding for each resource that has risks of this kind. Drift is not the change's doing, so it raises none.
pub fn risk_findings(facts: &PlanFacts, rule: RuleId, kind: RiskKind) -> Vec<Finding> {
    let phrase = |risk: &Risk| {
        let mut risk = risk.clone();
        if facts.policy.values == Values::Hide {
            risk.hide_values();
        }
        risk.phrase()
    };
    let mut findings = Vec::new();
    for resource in facts.plan.resources.iter().filter(|resource| resource.risks.iter().any(|risk| risk.kind == kind)) {
        let phrases: indexmap::IndexSet<String> =
            resource.risks.iter().filter(|risk| risk.kind == kind).map(phrase).collect();
        let predicate = prose::list(phrases, MAX_PHRASES);
        let statement = match resource.action {
            Action::Delete => format!("Destroying {} {predicate}", code(&resource.address)),
            _ => format!("{} {predicate}", code(&resource.address)),
        };
        let message = match facts.plan.name.as_str() {
            "." => format!("{statement}."),
            stack => format!("{statement}, in {}.", code(stack)),
        };
        let finding = Finding { statement: Some(statement), ..Finding::new(rule, message) };
        findings.push(finding.of_kind(predicate).about(resource.address.as_str()));
    }
    findings
}

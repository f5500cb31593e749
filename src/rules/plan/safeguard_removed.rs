//! `safeguard-removed`: the change turns off or shortens something that guards data.

use super::access_widened::risk_findings;
use super::{NO_CHANGES, PlanFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::plans::risk::RiskKind;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::SafeguardRemoved,
    default: Severity::Warning,
    check: Check::Plan(check),
    page: RulePage {
        summary: "the change turns off or shortens something that guards data",
        why: "Turning off deletion protection, backups, versioning or encryption is an update in place, and looks as \
              harmless as a new tag. The loss comes later. The rule never fires on a create, or on a value that is \
              unknown or sensitive. `docs/risks.md` lists what it looks at.",
        fix: "Put the setting back. If it is meant, as before a planned destroy, merge: the rule only warns. \
              Where you make it an error, the approve label waives it.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan plan.txt",
    before: &[
        (
            "main.tf",
            r#"
resource "aws_db_instance" "main" {
  backup_retention_period = 1
}
"#,
        ),
        (
            "plan.txt",
            r#"
Terraform will perform the following actions:

  # aws_db_instance.main will be updated in-place
  ~ resource "aws_db_instance" "main" {
      ~ backup_retention_period = 14 -> 1
    }

Plan: 0 to add, 1 to change, 0 to destroy.
"#,
        ),
    ],
    output: r#"
warning[safeguard-removed]: `aws_db_instance.main` shortens the retention of backups from `14` to `1` day.
  --> main.tf:1
   |
 1 | resource "aws_db_instance" "main" {
   | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
"#,
    after: &[
        (
            "main.tf",
            r#"
resource "aws_db_instance" "main" {
  backup_retention_period = 14
}
"#,
        ),
        ("plan.txt", NO_CHANGES),
    ],
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    risk_findings(facts, RuleId::SafeguardRemoved, RiskKind::SafeguardRemoved)
}

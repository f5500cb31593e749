//! `check-failed`: an assertion of a `check` block does not hold.

use super::{NO_CHANGES, PlanFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::code;
use crate::config::Values;
use crate::plans::FailedCheck;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::CheckFailed,
    default: Severity::Warning,
    check: Check::Plan(check),
    page: RulePage {
        summary: "a `check` block's assertion failed",
        why: "The engine only warns, and the warning is easy to miss in a log.",
        fix: "Mend what the assertion is about, or the assertion.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan plan.txt",
    before: &[
        (
            "main.tf",
            r#"
check "replicas" {
  assert {
    condition     = var.replicas >= 2
    error_message = "One replica is not enough."
  }
}

variable "replicas" {
  default = 1
}
"#,
        ),
        (
            "plan.txt",
            r#"
No changes. Your infrastructure matches the configuration.

Warning: Check block assertion failed

  on main.tf line 3, in check "replicas":
   3:     condition     = var.replicas >= 2

One replica is not enough.
"#,
        ),
    ],
    output: r#"
warning[check-failed]: The plan fails an assertion in `check.replicas`: `One replica is not enough.`. An apply would go ahead, so make sure that it should.
  --> main.tf:3
"#,
    after: &[
        (
            "main.tf",
            r#"
check "replicas" {
  assert {
    condition     = var.replicas >= 2
    error_message = "One replica is not enough."
  }
}

variable "replicas" {
  default = 2
}
"#,
        ),
        ("plan.txt", NO_CHANGES),
    ],
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    let finding = |check: &FailedCheck| {
        let name = check.address.as_ref().map_or_else(|| "a `check` block".to_owned(), code);
        // An error message can interpolate values.
        let said = check.message.as_ref().filter(|_| facts.policy.values == Values::Show);
        let said = said.map(|message| format!(": {}", code(message.trim()))).unwrap_or_default();
        let message = format!(
            "{} fails an assertion in {name}{said}. An apply would go ahead, so make sure that it should.",
            facts.subject()
        );
        let finding = Finding::new(RuleId::CheckFailed, message).of_kind(name);
        Finding { address: check.address.clone(), file: check.file.clone(), line: check.line, ..finding }
    };
    facts.plan.failed_checks.iter().map(finding).collect()
}

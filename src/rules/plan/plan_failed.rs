//! `plan-failed`: the engine reported an error.

use super::{NO_CHANGES, PlanFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::{code, count};
use crate::config::Values;
use crate::plans::Status;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::PlanFailed,
    default: Severity::Error,
    check: Check::Plan(check),
    page: RulePage {
        summary: "the engine reported an error",
        why: "A plan that failed can still list changes and end with its totals, so it looks whole and is not. The rule \
              also fires where only Terragrunt's summary counts a failed unit, and for any event at the level `error` \
              in the output of `plan -json`.",
        fix: "Fix the engine's error, which comes first in the comment, and plan again.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan plan.txt",
    before: &[
        (
            "main.tf",
            r#"
output "bucket" {
  value = var.bukcet
}
"#,
        ),
        (
            "plan.txt",
            r#"
Error: Reference to undeclared input variable

  on main.tf line 2, in output "bucket":
   2:   value = var.bukcet

An input variable with the name "bukcet" has not been declared.
"#,
        ),
    ],
    output: r#"
error[plan-failed]: The plan failed with `Reference to undeclared input variable`. Fix it and plan again.
  --> main.tf:2
"#,
    after: &[
        (
            "main.tf",
            r#"
output "bucket" {
  value = var.bucket
}
"#,
        ),
        ("plan.txt", NO_CHANGES),
    ],
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    if facts.plan.status != Status::Failed {
        return Vec::new();
    }
    let subject = facts.subject();
    let mut errors = facts.plan.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let Some(first) = errors.next() else {
        let message = format!(
            "{subject} failed, and the file does not hold the engine's error. Read the log of the plan step, or save \
             its whole output with `terraform plan -no-color > plan.txt 2>&1`."
        );
        return vec![Finding::new(RuleId::PlanFailed, message)];
    };
    // The report's last pass hides values in the plan, and cannot find them in a message.
    let mut first = first.clone();
    if facts.policy.values == Values::Hide {
        first.hide_values();
    }
    let advice = match errors.count() {
        0 => ". Fix it and plan again.".to_owned(),
        others => format!(" and {}. Fix them and plan again.", count(others, "other error")),
    };
    let finding = Finding::new(RuleId::PlanFailed, format!("{subject} failed with {}{advice}", code(&first.summary)));
    // A variable from the environment stands in the made-up file `<value for var.x>`.
    if first.file.as_ref().is_some_and(|file| file.starts_with('<')) {
        return vec![finding];
    }
    vec![Finding { file: first.file.clone(), line: first.line, ..finding }]
}

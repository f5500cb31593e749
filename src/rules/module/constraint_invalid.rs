//! `constraint-invalid`: a `required_version` is malformed.

use super::{ModuleFacts, ModuleFinding, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::modules::compat::{CauseKind, Trace, Versions};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::ConstraintInvalid,
    default: Severity::Error,
    check: Check::Module(check),
    page: RulePage {
        summary: "a `required_version` is malformed",
        why: "Every engine stops at it before doing anything else. `^1.5`, `>= 1.0 < 2.0` and `var.version` are \
              all invalid.",
        fix: "Write a literal string of terms such as `>= 1.5` or `~> 1.9.0`, joined by commas.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check --terraform 1.9",
    before: &[(
        "main.tf",
        r#"
terraform {
  required_version = "^1.5"
}
"#,
    )],
    output: r#"
error[constraint-invalid]: The top-level module has an invalid constraint: `main.tf:2` sets `required_version` to `^1.5`, which is not a constraint. Write terms such as `>= 1.5` or `~> 1.9.0`, joined by commas.
  --> main.tf:2
   |
 2 |   required_version = "^1.5"
   |   ^^^^^^^^^^^^^^^^^^^^^^^^^
"#,
    after: &[(
        "main.tf",
        r#"
terraform {
  required_version = "~> 1.5"
}
"#,
    )],
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    // Some releases take a prerelease or `null`. That is fine for a matrix of only those.
    let targets: Versions = facts.policy.matrix.targets().into_iter().collect();
    let matters = |trace: &&Trace| {
        matches!(trace.cause.reason, CauseKind::InvalidConstraint(_)) && !trace.releases.and(&targets).is_empty()
    };
    let finding = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let message = format!(
            "{module} has an invalid constraint{through}: {}. Write terms such as `>= 1.5` or `~> 1.9.0`, joined by commas.",
            wording::cause(facts, trace)
        );
        ModuleFinding::traced(facts, RuleId::ConstraintInvalid, trace, message)
    };
    facts.malformed().iter().filter(matters).map(finding).collect()
}

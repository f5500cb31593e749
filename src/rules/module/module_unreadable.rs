//! `module-unreadable`: a file does not parse or cannot be read, or a local call leads nowhere or back to its caller.

use super::{ModuleFacts, ModuleFinding, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::modules::compat::CauseKind;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::ModuleUnreadable,
    default: Severity::Error,
    check: Check::Module(check),
    page: RulePage {
        summary: "a file does not parse, or a local child is missing",
        why: "Code that was not read may use any feature, so the module cannot count as supported. The rule fires \
              when a file lacks a closing brace or is saved as UTF-16, a local `source` names no folder, or two \
              modules call each other.",
        fix: "Correct the line that the finding names. Put a folder that is not meant to be a module under \
              `exclude`.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check",
    before: &[
        (
            "main.tf",
            r#"
module "network" {
  source = "./vpc"
}
"#,
        ),
        (
            "network/main.tf",
            r#"
variable "cidr" {
  default = "10.0.0.0/16"
}
"#,
        ),
    ],
    output: r#"
error[module-unreadable]: The top-level module cannot be checked: `main.tf:2` calls `./vpc`, but there is no such folder; correct the `source`.
  --> main.tf:2
   |
 2 |   source = "./vpc"
   |   ^^^^^^^^^^^^^^^^
"#,
    after: &[(
        "main.tf",
        r#"
module "network" {
  source = "./network"
}
"#,
    )],
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let faults = facts.malformed();
    let findings = faults.iter().filter(|trace| matches!(trace.cause.reason, CauseKind::Unreadable(_))).map(|trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let message = format!("{module} cannot be checked{through}: {}.", wording::cause(facts, trace));
        ModuleFinding::traced(facts, RuleId::ModuleUnreadable, trace, message)
    });
    findings.collect()
}

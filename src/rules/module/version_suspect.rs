//! `version-suspect`: code loads on a version of the matrix, but probably fails when it is planned there.

use super::{ModuleFacts, ModuleFinding, remedy, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::modules::compat::{Trace, Versions};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::VersionSuspect,
    default: Severity::Warning,
    check: Check::Module(check),
    page: RulePage {
        summary: "code loads, but probably fails at plan time",
        why: "`validate` passes, and the plan fails for the first caller who leaves the value out. Before 1.12, \
              Terraform works out both sides of `||` and `&&`. `docs/compatibility.md` lists the cases.",
        fix: "Use a conditional, which works out only the side that it takes.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check --terraform 1.9.8",
    before: &[(
        "main.tf",
        r#"
variable "disk" {
  type    = object({ size = number })
  default = null
}

output "fits" {
  value = var.disk == null || var.disk.size > 10
}
"#,
    )],
    output: r#"
warning[version-suspect]: The top-level module loads on Terraform 1.9.8, but may fail or go wrong in a plan: `main.tf:7` counts on `||` or `&&` to skip an operand that would fail, which needs Terraform 1.12.
  --> main.tf:7
   |
 7 |   value = var.disk == null || var.disk.size > 10
   |           ^^^^^^^^^^^^^^^^
  fix: In `main.tf:7`, use a conditional, as in `X == null ? true : CHECK`.
"#,
    after: &[(
        "main.tf",
        r#"
variable "disk" {
  type    = object({ size = number })
  default = null
}

output "fits" {
  value = var.disk == null ? true : var.disk.size > 10
}
"#,
    )],
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let supported: Versions = facts.candidates().into_iter().filter(|it| facts.compatibility.supports(*it)).collect();
    let finding = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let (releases, cause) = (wording::releases(&trace.releases), wording::cause(facts, trace));
        let message = format!("{module} loads on {releases}, but may fail or go wrong in a plan{through}: {cause}.");
        ModuleFinding::traced(facts, RuleId::VersionSuspect, trace, message).with_fixes(remedy::older_way(facts, trace))
    };
    facts
        .code_faults(&supported.and(&facts.compatibility.suspect), |compatibility| &compatibility.suspect)
        .iter()
        .map(finding)
        .collect()
}

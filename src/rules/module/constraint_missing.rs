//! `constraint-missing`: a module that no local module calls declares no `required_version`.

use super::{ModuleFacts, ModuleFinding, remedy, touched, wording};
use crate::compat::Reason;
use crate::finding::{RuleId, Severity};
use crate::prose;
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::ConstraintMissing,
    default: Severity::Warning,
    check: Check::Module(check),
    page: Page {
        summary: "a module that nothing local calls declares no constraint",
        why: "Nothing tells its users which versions to run it with.",
        fix: "Add the suggested block, which holds the inferred constraint. `tfcheck check --fix` adds it.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check",
    before: &[(
        "main.tf",
        r#"
output "is_eu" {
  value = strcontains("eu-west-1", "eu-")
}
"#,
    )],
    output: r#"
warning[constraint-missing]: The top-level module declares no `required_version`. It works with Terraform `>= 1.5`.
  --> main.tf:1
  fix: Declare the releases that can run the code, in the top-level module:
    terraform {
      required_version = ">= 1.5"
    }
"#,
    after: &[(
        "versions.tf",
        r#"
terraform {
  required_version = ">= 1.5"
}
"#,
    )],
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let Some(head) = &facts.node().outline.head else { return Vec::new() };
    // The constraint may be in a file that could not be read.
    let is_unread =
        facts.node().analysis.engines.causes.iter().any(|cause| matches!(cause.reason, Reason::Unreadable(_)));
    if facts.is_called || is_unread || facts.constraints().next().is_some() {
        return Vec::new();
    }
    let fitting = facts.engines().find_map(|engine| Some((engine, remedy::fitting(facts, engine)?)));
    let advice = fitting.as_ref().map(|(engine, it)| format!(" It works with {engine} {}.", prose::code(it)));
    let advice = advice.unwrap_or_default();
    let message = format!("{} declares no `required_version`.{advice}", wording::subject(facts));
    let fix = fitting.map(|(_, constraint)| remedy::declare(facts, &constraint));
    let finding = ModuleFinding::at(facts, RuleId::ConstraintMissing, head, message).without_mention();
    vec![finding.of_kind("no constraint").untouched(touched::constraints_are_as_before(facts)).with_fixes(fix)]
}

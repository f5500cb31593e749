//! `constraint-missing`: a module that no local module calls declares no `required_version`.

use super::{ModuleFacts, ModuleFinding, remedy, touched, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::basics::fix::Fix;
use crate::basics::prose;
use crate::basics::version::Engine;
use crate::modules::compat::{CauseKind, Versions};
use crate::modules::module::FileName;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::ConstraintMissing,
    default: Severity::Warning,
    check: Check::Module(check),
    page: RulePage {
        summary: "a module that nothing local calls declares no constraint",
        why: "Nothing tells its users which versions to run it with. An example needs none, since the module that it \
              shows has its own.",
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
        facts.node().analysis.engines.causes.iter().any(|cause| matches!(cause.reason, CauseKind::Unreadable(_)));
    // A unit's constraint may be in its source, or in a file that only Terragrunt's run decides.
    let outline = &facts.node().outline;
    let is_elsewhere = !outline.doubts.is_empty() || outline.has_source();
    if facts.is_called || facts.is_example || is_unread || is_elsewhere || facts.constraints().next().is_some() {
        return Vec::new();
    }
    let (advice, fix) = advice(facts);
    let message = format!("{} declares no `required_version`.{advice}", wording::subject(facts));
    let finding = ModuleFinding::at(facts, RuleId::ConstraintMissing, head, message).without_mention();
    vec![finding.of_kind("no constraint").untouched(touched::constraints_are_as_before(facts)).with_fixes(fix)]
}

/// The rest of the message, and the fix.
fn advice(facts: &ModuleFacts) -> (String, Option<Fix>) {
    if let Some(slip) = remedy::slip(facts) {
        return (
            format!(" {} {}.", wording::place(facts, &slip.cause.place), slip.cause.description()),
            remedy::older_way(facts, &slip),
        );
    }
    let Some((engine, constraint)) = facts.engines().find_map(|engine| Some((engine, remedy::fitting(facts, engine)?)))
    else {
        return (String::new(), None);
    };
    let sentence = if facts.is_partly_checked() {
        format!(
            " It needs at least {engine} {}, and the calls that were not checked may need more.",
            prose::code(&constraint)
        )
    } else if has_suspects(facts, engine, &constraint) {
        format!(" It loads on {engine} {}, though a plan may fail on the older of those.", prose::code(&constraint))
    } else {
        format!(" It works with {engine} {}.", prose::code(&constraint))
    };
    // The engines number their releases apart, so OpenTofu's floor is no safe constraint in a file that both read.
    let is_shared = facts
        .node()
        .outline
        .head
        .as_ref()
        .is_some_and(|it| FileName::of(&it.source.path).is_some_and(|name| !name.is_tofu));
    let is_for_terraform = engine == Engine::Terraform || !facts.engines().any(|other| other == Engine::Terraform);
    let fix = remedy::declare(facts, engine, &constraint);
    (sentence, fix.map(|fix| Fix { safe: fix.safe && (is_for_terraform || !is_shared), ..fix }))
}

fn has_suspects(facts: &ModuleFacts, engine: Engine, constraint: &str) -> bool {
    let excluded = constraint.parse().map(|constraint| Versions::excluded_by(&constraint)).unwrap_or_default();
    facts.compatibility.suspect.without(&excluded).oldest(engine).is_some()
}

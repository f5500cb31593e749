//! `protected-resource`: a `protect` match is destroyed, replaced or forgotten.

use super::{NO_CHANGES, PlanFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::code;
use crate::plans::{Action, Resource};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::ProtectedResource,
    default: Severity::Error,
    check: Check::Plan(check),
    page: RulePage {
        summary: "a `protect` match is destroyed, replaced or forgotten",
        why: "The team has said that this object must not go without a decision. For a deposed object the rule \
              only warns, as the current one stays.",
        fix: "Undo what forces it, or approve it: add the label `tfcheck:allow-destroy`, or pass \
              `--allow-destroy`.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan plan.txt",
    before: &[
        (".tfcheck.yml", r#"protect: ["aws_db_instance.*"]"#),
        (
            "main.tf",
            r#"
resource "aws_db_instance" "main" {
  identifier = "orders-v2"
}
"#,
        ),
        (
            "plan.txt",
            r#"
Terraform will perform the following actions:

  # aws_db_instance.main must be replaced
-/+ resource "aws_db_instance" "main" {
      ~ identifier = "orders" -> "orders-v2" # forces replacement
    }

Plan: 1 to add, 0 to change, 1 to destroy.
"#,
        ),
    ],
    output: r#"
error[protected-resource]: The plan replaces the protected `aws_db_instance.main`, because `identifier` changes. To allow it, pass `--allow-destroy`.
  --> main.tf:1
"#,
    after: &[
        (
            "main.tf",
            r#"
resource "aws_db_instance" "main" {
  identifier = "orders"
}
"#,
        ),
        ("plan.txt", NO_CHANGES),
    ],
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    // `plan-incomplete` reports an action that tfcheck does not know.
    let lost = facts.plan.resources.iter().filter(|resource| resource.is_loss() && resource.action != Action::Unknown);
    lost.filter(|resource| facts.policy.protect.may_match(resource)).map(|resource| finding(facts, resource)).collect()
}

fn finding(facts: &PlanFacts, resource: &Resource) -> Finding {
    let (subject, verb, address) = (facts.subject(), resource.action.verb(), code(&resource.address));
    let moved =
        resource.previous_address.as_ref().map(|from| format!(" (moved from {})", code(from))).unwrap_or_default();
    let finding = match &resource.deposed {
        Some(key) => {
            let statement =
                format!("{subject} {verb} the deposed object {} of the protected {address}{moved}.", code(key));
            facts.waivable(RuleId::ProtectedResource, statement).softened(Severity::Warning)
        }
        None => {
            let statement = format!("{subject} {verb} the protected {address}{moved}{}.", resource.cause());
            facts.waivable(RuleId::ProtectedResource, statement)
        }
    };
    let statement = format!("The plan {verb} the protected {address}{moved}{}", resource.cause());
    Finding { statement: resource.deposed.is_none().then_some(statement), ..finding }
        .of_kind(verb)
        .about(resource.address.as_str())
}

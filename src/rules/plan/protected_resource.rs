//! `protected-resource`: a `protect` match is destroyed, replaced, forgotten or moved out of `protect`.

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
        summary: "a `protect` match is destroyed, replaced, forgotten or moved out of `protect`, or its stack is deleted",
        why: "The team has said that this object must not go without a decision. A move to an address that no \
              pattern matches would let the next change destroy it unasked. For a deposed object the rule only warns, \
              as the current one stays.",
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
   |
 1 | resource "aws_db_instance" "main" {
   | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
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
    let protect = &facts.policy.protect;
    let judge = |resource: &Resource| match resource.action {
        // `plan-incomplete` reports an action that tfcheck does not know.
        Action::Unknown => None,
        _ if resource.is_loss() => protect.may_match(resource).then(|| lost(facts, resource)),
        _ if protect.lose_by_move(resource) => moved_out(facts, resource),
        _ => None,
    };
    facts.plan.resources.iter().filter_map(judge).collect()
}

fn moved_out(facts: &PlanFacts, resource: &Resource) -> Option<Finding> {
    let (from, to) = (code(resource.previous_address.as_ref()?), code(&resource.address));
    let predicate = format!("moves the protected {from} to {to}, which `protect` does not match");
    let message = format!("{} {predicate}. To keep it protected, add the new address to `protect`.", facts.subject());
    let finding = Finding::new(RuleId::ProtectedResource, message).of_kind("moves").about(resource.address.as_str());
    Some(Finding { statement: Some(format!("The plan {predicate}")), ..finding })
}

fn lost(facts: &PlanFacts, resource: &Resource) -> Finding {
    let (subject, verb, address) = (facts.subject(), resource.action.verb(), code(&resource.address));
    let moved =
        resource.previous_address.as_ref().map(|from| format!(" (moved from {})", code(from))).unwrap_or_default();
    let finding = match &resource.deposed {
        Some(key) => {
            let statement =
                format!("{subject} {verb} the deposed object {} of the protected {address}{moved}.", code(key));
            Finding::new(RuleId::ProtectedResource, statement).softened(Severity::Warning)
        }
        None => {
            let statement = format!("{subject} {verb} the protected {address}{moved}{}.", resource.cause());
            Finding::new(RuleId::ProtectedResource, statement)
        }
    };
    let statement = format!("The plan {verb} the protected {address}{moved}{}", resource.cause());
    Finding { statement: resource.deposed.is_none().then_some(statement), ..finding }
        .of_kind(verb)
        .about(resource.address.as_str())
}

//! `plan-incomplete`: a plan is missing, is not whole, or holds an action that tfcheck does not know.

use super::{NO_CHANGES, PlanFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::{self, code};
use crate::plans::{Action, Status};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::PlanIncomplete,
    default: Severity::Error,
    check: Check::Plan(check),
    page: RulePage {
        summary: "a plan is missing, cut short or not a plan",
        why: "What cannot be read must not pass as \"no changes\". The rule fires when a stack's job never ran, a \
              file was cut short, a state file was passed, a plan disagrees with its own totals or holds an action \
              that tfcheck does not know, or a report is from another commit. So does JSON from Terraform 1.4 or \
              1.5 that lacks a part of its configuration.",
        fix: "Run `terraform plan -out=tfplan`, then `terraform show -json tfplan > plan.json`. For a stack that \
              is gone, take its name out of `expect`.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check",
    before: &[
        (
            ".tfcheck.yml",
            r#"
plans: ["envs/*/plan.txt"]
expect: [envs/dev, envs/prod]
"#,
        ),
        ("envs/dev/plan.txt", NO_CHANGES),
    ],
    output: r#"
error[plan-incomplete]: `envs/prod` cannot be checked, because the plan is missing, though `expect` names it. See whether its job ran and saved a plan or report under this name.
"#,
    after: &[("envs/prod/plan.txt", NO_CHANGES)],
};

const NO_REASON: &str = "it is not a whole plan. Make one with `terraform show -json tfplan > plan.json`";

fn check(facts: &PlanFacts) -> Vec<Finding> {
    let subject = facts.subject();
    if facts.plan.status == Status::Unreadable {
        let fault = facts.plan.fault.as_deref().unwrap_or(NO_REASON).trim_end_matches('.');
        return vec![Finding::new(RuleId::PlanIncomplete, format!("{subject} cannot be checked, because {fault}."))];
    }
    let unknown: Vec<_> = facts.plan.resources.iter().filter(|resource| resource.action == Action::Unknown).collect();
    let Some(first) = unknown.first() else { return Vec::new() };
    let message = format!(
        "{subject} takes an action that tfcheck does not know on {}. Read the plan itself, and upgrade tfcheck.",
        prose::list(unknown.iter().map(|resource| code(&resource.address)), 3)
    );
    vec![Finding::new(RuleId::PlanIncomplete, message).about(first.address.as_str())]
}

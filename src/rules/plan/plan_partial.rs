//! `plan-partial`: a plan does not show everything that an apply of the configuration would do.

use super::{NO_CHANGES, PlanFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::plans::{Partial, Status};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::PlanPartial,
    default: Severity::Warning,
    check: Check::Plan(check),
    page: RulePage {
        summary: "a plan is targeted, refresh-only or deferred, or rests on Terragrunt's mock outputs",
        why: "An apply of the whole configuration can do more than the reviewer saw. With mock outputs, the values in \
              the plan are not those that will be applied.",
        fix: "Plan without `-target`, `-exclude` or `-refresh-only`. For mock outputs, apply the dependency first.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan plan.txt",
    before: &[
        ("plan.sh", "terraform plan -target=aws_s3_bucket.logs > plan.txt 2>&1"),
        (
            "plan.txt",
            r#"
No changes. Your infrastructure matches the configuration.

Warning: Resource targeting is in effect
"#,
        ),
    ],
    output: r#"
warning[plan-partial]: The plan is targeted, so it does not show everything. Plan without `-target` or `-exclude` to see the rest.
"#,
    after: &[("plan.sh", "terraform plan > plan.txt 2>&1"), ("plan.txt", NO_CHANGES)],
};

fn check(facts: &PlanFacts) -> Vec<Finding> {
    let partial = &facts.plan.partial;
    // A failed plan is also marked as not complete, and has its own finding.
    let is_explained = |it: &&Partial| **it == Partial::Incomplete && facts.plan.status == Status::Failed;
    let by_engine = partial.iter().find(|it| **it != Partial::MockOutputs && !is_explained(it));
    let by_terragrunt = partial.iter().find(|it| **it == Partial::MockOutputs);
    by_engine.into_iter().chain(by_terragrunt).map(|partial| finding(facts, *partial)).collect()
}

fn finding(facts: &PlanFacts, partial: Partial) -> Finding {
    let (what, advice) = match partial {
        Partial::Targeted => ("is targeted", "Plan without `-target` or `-exclude`"),
        Partial::RefreshOnly => ("is refresh-only", "Plan without `-refresh-only`"),
        Partial::Deferred => ("defers some changes", "Plan again once their inputs are known"),
        Partial::MockOutputs => ("rests on the mock outputs of a dependency", "Apply the dependency and plan again"),
        Partial::Incomplete => (
            "leaves out some resources, as a targeted, refresh-only or failed plan does",
            "Plan the whole configuration",
        ),
    };
    let message = format!("{} {what}, so it does not show everything. {advice} to see the rest.", facts.subject());
    let statement = Some(format!("The plan {what}"));
    Finding { statement, ..Finding::new(RuleId::PlanPartial, message) }
}

//! `plan-failed`: the engine reported an error.

use super::PlanFacts;
use crate::finding::{Finding, RuleId, Severity};
use crate::plan::Status;
use crate::prose::{code, count};
use crate::rules::{Check, Example, Page, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::PlanFailed,
    default: Severity::Error,
    check: Check::Plan(check),
    page: Page {
        summary: "the engine reported an error",
        why: "The part looks like a whole plan, and can even end normally.",
        fix: "Fix the engine's error, which comes first in the comment, and plan again.",
        example: Example { command: "", before: &[], output: "", after: &[] },
    },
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
    let advice = match errors.count() {
        0 => ". Fix it and plan again.".to_owned(),
        others => format!(" and {}. Fix them and plan again.", count(others, "other error")),
    };
    let finding = Finding::new(RuleId::PlanFailed, format!("{subject} failed with {}{advice}", code(&first.summary)));
    vec![Finding { file: first.file.clone(), line: first.line, ..finding }]
}

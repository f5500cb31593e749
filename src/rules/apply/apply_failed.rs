//! `apply-failed`: an apply failed, or its log has no ending.

use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::{self, code, count, shortened};
use crate::plans::apply::{Apply, ApplyStatus, ResourceResult};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::ApplyFailed,
    default: Severity::Error,
    check: Check::Apply(check),
    page: RulePage {
        summary: "an apply failed, its log has no ending, or planned changes never started",
        why: "The engine undoes nothing, so the infrastructure is between the old code and the new. An object that was \
              to be replaced can be gone. The rule runs only under `tfcheck applied` and the input `applied`.",
        fix: "Fix the engine's error, then plan and apply again. After an apply that was stopped, first see whether \
              the state is still locked. `docs/apply.md` tells how to save the log.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "applied apply.txt",
    before: &[(
        "apply.txt",
        r#"
aws_db_instance.main: Destroying... [id=orders]
aws_db_instance.main: Destruction complete after 4m2s
aws_db_instance.main: Creating...

Error: creating RDS DB Instance (orders-v2): InstanceQuotaExceeded

  with aws_db_instance.main,
"#,
    )],
    output: r#"
error[apply-failed]: The apply failed with `creating RDS DB Instance (orders-v2): InstanceQuotaExceeded`. Fix it, then plan and apply again. `aws_db_instance.main` was destroyed and not made again.
"#,
    after: &[(
        "apply.txt",
        r#"
aws_db_instance.main: Creating...
aws_db_instance.main: Creation complete after 9m41s [id=orders-v2]

Apply complete! Resources: 1 added, 0 changed, 0 destroyed.
"#,
    )],
};

/// A provider can put its API's whole answer into a summary.
const MAX_SUMMARY_CHARS: usize = 200;

fn check(apply: &Apply) -> Vec<Finding> {
    let subject =
        if apply.name == "." { "The apply".to_owned() } else { format!("The apply of {}", code(&apply.name)) };
    let mut errors = apply.errors();
    let first = errors.next();
    let mut message = match (apply.status, first) {
        (ApplyStatus::Applied, _) => return Vec::new(),
        (ApplyStatus::Incomplete, _) => format!("{subject} is incomplete, because {}.", apply.cause()),
        (ApplyStatus::NotApplied, _) => format!("{subject} was not started, because {}.", apply.cause()),
        (ApplyStatus::Failed, None) => format!("{subject} failed. Read its log, then plan and apply again."),
        (ApplyStatus::Failed, Some(first)) => {
            let advice = match errors.count() {
                0 => ". Fix it".to_owned(),
                others => format!(" and {}. Fix them", count(others, "other error")),
            };
            let summary = code(shortened(&first.summary, MAX_SUMMARY_CHARS));
            format!("{subject} failed with {summary}{advice}, then plan and apply again.")
        }
    };
    let destroyed: Vec<String> = apply.left_destroyed().map(|resource| code(&resource.address)).collect();
    if !destroyed.is_empty() {
        let verb = if destroyed.len() == 1 { "was" } else { "were" };
        message += &format!(" {} {verb} destroyed and not made again.", prose::list(&destroyed, 3));
    }
    let failed_actions =
        apply.resources.iter().filter(|it| it.result == ResourceResult::Failed && it.address.is_action());
    let failed_actions: Vec<String> = failed_actions.map(|action| code(&action.address)).collect();
    if !failed_actions.is_empty() {
        message += &format!(" {} failed.", prose::list(&failed_actions, 3));
    }
    let (file, line) = first.map_or((None, None), |error| (error.file.clone(), error.line));
    vec![Finding { file, line, ..Finding::new(RuleId::ApplyFailed, message) }]
}

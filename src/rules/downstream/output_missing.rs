//! `output-missing`: the change removes an output that another stack reads.

use super::{MissingOutput, READER, ReaderFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::code;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::OutputMissing,
    default: Severity::Error,
    check: Check::Reader(check),
    page: RulePage {
        summary: "the change removes an output that another stack reads with no fallback",
        why: "The reader's plans pass until the change is applied, and then fail for whoever touches it next. The rule \
              needs the base or a plan, but not both. It is silent for a read under `try`, `can` or `lookup`, one with \
              `defaults`, and one that may never be evaluated.",
        fix: "Change the reader in the same pull request, or keep the old output beside the new one.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check head --base base",
    before: &[
        ("base/network/main.tf", r#"output "subnet_group" { value = "main" }"#),
        ("head/network/main.tf", r#"output "db_subnets" { value = "main" }"#),
        READER,
    ],
    output: r#"
error[output-missing]: `database` reads the output `subnet_group`, which this change removes from `network`. Its plans will fail, so change it too, or keep the output.
  --> database/main.tf:7
   |
 7 |   db_subnet_group_name = data.terraform_remote_state.network.outputs.subnet_group
   |                          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
"#,
    after: &[("head/network/old.tf", r#"output "subnet_group" { value = "main" }"#)],
};

fn check(facts: &ReaderFacts) -> Vec<Finding> {
    let finding = |MissingOutput { stack, output, file, span }: &MissingOutput| {
        let message = format!(
            "{} reads the output {}, which this change removes from {}. Its plans will fail, so change it too, or keep \
             the output.",
            code(facts.name),
            code(output),
            code(stack)
        );
        Finding::new(RuleId::OutputMissing, message).in_module(facts.name).spanning(file, *span).of_kind(output)
    };
    facts.missing_outputs.iter().map(finding).collect()
}

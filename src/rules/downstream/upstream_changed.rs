//! `upstream-changed`: a stack reads an output that the change alters, and was not planned against the new value.

use super::{READER, ReaderFacts};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::{self, code};
use crate::plans::{Address, StaleRead, stateful};
use crate::rules::{Check, Example, Rule, RulePage};

const MAX_NAMED: usize = 10;

pub static RULE: Rule = Rule {
    id: RuleId::UpstreamChanged,
    default: Severity::Warning,
    check: Check::Reader(check),
    page: RulePage {
        summary: "a stack reads an output that the change alters, and was not planned against the new value",
        why: "What the new value does to the reader is in no plan, and lands on whoever applies that stack next. The \
              finding names the resources that the value reaches in the code, which need not all change.",
        fix: "Use `tfcheck run plan`, which previews the reader. Where that cannot either, as for a `count` over a value \
              that is not known yet, apply the upstream stack, and then plan and review the reader.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check head --plan network=plan.txt",
    before: &[
        ("head/network/main.tf", r#"output "subnet_group" { value = "private" }"#),
        READER,
        (
            "head/plan.txt",
            r#"
Changes to Outputs:
  ~ subnet_group = "main" -> "private"

You can apply this plan to save these new output values to the Terraform
state, without changing any real infrastructure.
"#,
        ),
    ],
    output: r#"
warning[upstream-changed]: `database` was not planned, though `network` changes `subnet_group`, which it reads. That reaches the database `aws_db_instance.main` (holds data). Plan it once `network` is applied.
  --> database/main.tf:7
"#,
    after: &[
        ("head/network/main.tf", r#"output "subnet_group" { value = "main" }"#),
        ("head/plan.txt", "No changes. Your infrastructure matches the configuration."),
    ],
};

fn check(facts: &ReaderFacts) -> Vec<Finding> {
    facts.stale_reads.iter().map(|read| finding(facts, read)).collect()
}

fn finding(facts: &ReaderFacts, read: &StaleRead) -> Finding {
    let (name, upstream) = (code(facts.name), code(&read.stack));
    let outputs = prose::list(read.outputs.iter().map(code), MAX_NAMED);
    let (what, advice) = match &read.obstacle {
        Some(obstacle) => (
            format!("{name} reads {outputs}, which {upstream} may change, and cannot be previewed: {obstacle}"),
            format!("It is not applied with this change, so plan and review it once {upstream} is applied"),
        ),
        None if read.file.is_none() => (
            format!("{name} was planned against the old outputs of {upstream}, which changes {outputs}"),
            format!("If it reads any of those, plan it again once {upstream} is applied"),
        ),
        None if facts.has_plan => (
            format!("{name} was planned against the old {outputs}, which {upstream} changes"),
            format!("Plan it again once {upstream} is applied"),
        ),
        None => (
            format!("{name} was not planned, though {upstream} changes {outputs}, which it reads"),
            format!("Plan it once {upstream} is applied"),
        ),
    };
    let reach = match reached(facts, read) {
        resources if resources.is_empty() => resources,
        resources => format!(" That reaches {resources}."),
    };
    let finding = Finding::new(RuleId::UpstreamChanged, format!("{what}.{reach} {advice}."));
    let finding = if facts.has_plan { finding.in_plan(facts.name) } else { finding.in_module(facts.name) };
    Finding { file: read.file.clone(), line: read.line, ..finding }
}

/// The resources as a list, with those first that are protected or hold data.
fn reached(facts: &ReaderFacts, read: &StaleRead) -> String {
    let describe = |address: &String| {
        let address = Address::new(address);
        let (name, is_protected) = (code(address.block()), facts.policy.protect.may_match_address(&address));
        match (is_protected, stateful::kind_of(address.mode_and_type().1)) {
            (true, Some(kind)) => (0, format!("the {kind} {name} (protected, holds data)")),
            (true, None) => (1, format!("{name} (protected)")),
            (false, Some(kind)) => (2, format!("the {kind} {name} (holds data)")),
            (false, None) => (3, name),
        }
    };
    let mut all: Vec<_> = read.resources.iter().map(describe).collect();
    all.sort();
    prose::list(all.into_iter().map(|(_, text)| text), MAX_NAMED)
}

//! The rules about a stack that reads the outputs of another.

pub mod output_missing;
pub mod upstream_changed;

use super::{Check, RULES};
use crate::basics::finding::{Finding, Span};
use crate::config::Policy;
use crate::plans::StaleRead;

/// What a rule knows about one stack that reads others.
pub struct ReaderFacts<'a> {
    /// The name of its plan, or else its own.
    pub name: &'a str,
    pub has_plan: bool,
    pub policy: &'a Policy,
    pub stale_reads: &'a [StaleRead],
    pub missing_outputs: &'a [MissingOutput],
}

/// An output that the change removes, at a place where the reader cannot do without it.
pub struct MissingOutput {
    /// The stack that had the output.
    pub stack: String,
    pub output: String,
    /// From the checked folder.
    pub file: String,
    pub span: Span,
}

/// The findings of every rule about readers, at their configured severity.
pub fn judge(facts: &ReaderFacts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in RULES {
        if let Check::Reader(check) = rule.check {
            findings.extend(check(facts).into_iter().filter_map(|finding| rule.grade(finding, facts.policy)));
        }
    }
    findings
}

/// A stack that reads an output of `network`, for the examples on the rules' pages.
const READER: (&str, &str) = (
    "head/database/main.tf",
    r#"
data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "../network/terraform.tfstate" }
}

resource "aws_db_instance" "main" {
  db_subnet_group_name = data.terraform_remote_state.network.outputs.subnet_group
}
"#,
);

//! `call-mismatch`: a call passes an input that the child lacks, omits a required one, or reads a missing output.

use foldhash::HashSet;

use super::{ModuleFacts, ModuleFinding, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::basics::fix::Fix;
use crate::basics::prose::{self, code};
use crate::modules::compat::{AnalysedModule, Link};
use crate::modules::interface::{CallFault, CallMismatch};
use crate::modules::module::{FileName, FilePurpose, FileSet};
use crate::rules::{Check, Example, Rule, RulePage};

const MAX_NAMED_INPUTS: usize = 10;

pub static RULE: Rule = Rule {
    id: RuleId::CallMismatch,
    default: Severity::Warning,
    check: Check::Module(check),
    page: RulePage {
        summary: "a call passes an input that the child lacks, omits a required one, or reads a missing output",
        why: "`validate` or `plan` fails in the caller, which may be a stack that this pull request does not plan. The \
              rule needs no base. It is silent about an output inside `try` or `can`, and about a child that was not \
              read.",
        fix: "Change the call, or keep the old name in the child.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check",
    before: &[
        (
            "net/variables.tf",
            r#"
variable "cidr_block" {
  type = string
}
"#,
        ),
        (
            "app/main.tf",
            r#"
module "net" {
  source = "../net"
  cidr   = "10.0.0.0/8"
}
"#,
        ),
    ],
    output: r#"
warning[call-mismatch]: `app` passes `cidr` to `module.net` in `main.tf:3`, but `net` has no such input. It has `cidr_block`.
  --> app/main.tf:3
   |
 3 |   cidr   = "…"
   |   ^^^^^^^^^^^^
  fix: Write `cidr_block` in place of `cidr`, if that is what the call means.
"#,
    after: &[(
        "app/main.tf",
        r#"
module "net" {
  source     = "../net"
  cidr_block = "10.0.0.0/8"
}
"#,
    )],
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let mut findings = Vec::new();
    let mut checked = HashSet::default();
    for link in facts.module().children().filter(|link| is_seen_alike(*link)) {
        let site = facts.module().interface().calls.get(&link.call.name);
        if let Some(site) = site.filter(|_| checked.insert(&link.call.name)) {
            let mismatches = site.mismatches(link.child.interface());
            findings.extend(mismatches.iter().map(|mismatch| finding(facts, link, mismatch)));
        }
    }
    findings
}

/// Whether one engine reads both interfaces, and the child declares the same names for the other. What only one
/// engine misses is a matter of versions, which `version-broken` reports.
fn is_seen_alike(link: Link) -> bool {
    let has_files = |module: AnalysedModule, is_tofu: bool| {
        let mut names = module.node().outline.files.iter().filter_map(|path| FileName::of(path));
        names.any(|name| name.is_tofu == is_tofu && name.purpose != FilePurpose::Test)
    };
    let mut undeclared = link.child.node().analysis.engines.undeclared.keys();
    let is_offered = |address: &String| address.starts_with("var.") || address.starts_with("output.");
    match (has_files(link.child, false), has_files(link.child, true)) {
        (true, true) if !has_files(link.caller, false) || undeclared.any(is_offered) => false,
        _ => link.call.seen_in != Some(FileSet::Tofu) || !has_files(link.caller, false),
    }
}

fn finding(facts: &ModuleFacts, link: Link, mismatch: &CallMismatch) -> ModuleFinding {
    let (caller, place) = (wording::subject(facts), wording::place(facts, mismatch.place));
    let (call, child) = (code(format!("module.{}", link.call.name)), child_name(facts, link));
    let (problem, kind, misnamed) = match &mismatch.fault {
        CallFault::UnknownInput { name, meant } => (
            format!("passes {} to {call} in {place}, but {child} has no such input", code(name)),
            format!("{child} has no input {}", code(name)),
            meant.map(|meant| (name, meant)),
        ),
        CallFault::UnknownOutput { name, meant } => (
            format!("reads {} from {call} in {place}, but {child} has no such output", code(name)),
            format!("{child} has no output {}", code(name)),
            meant.map(|meant| (name, meant)),
        ),
        CallFault::MissingInputs(names) => {
            let names = prose::list(names.iter().map(code), MAX_NAMED_INPUTS);
            let problem = format!("calls {call} in {place} without {names}, which {child} requires");
            (problem, format!("{child} requires {names}"), None)
        }
    };
    let hint = misnamed.map(|(_, meant)| format!(" It has {}.", code(meant))).unwrap_or_default();
    let fix = misnamed.map(|(name, meant)| {
        Fix::advice(format!("Write {} in place of {}, if that is what the call means.", code(meant), code(name)))
    });
    ModuleFinding::at(facts, RuleId::CallMismatch, mismatch.place, format!("{caller} {problem}.{hint}"))
        .with_problem(&kind)
        .of_kind(kind)
        .with_fixes(fix)
}

fn child_name(facts: &ModuleFacts, link: Link) -> String {
    match facts.relative(&link.child.node().dir) {
        _ if link.is_remote => code(link.call.shown_source()),
        path if path == "." => "the top-level module".to_owned(),
        path => code(path),
    }
}

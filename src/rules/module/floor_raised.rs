//! `floor-raised`: the change drops versions that the base supported.

use super::{ModuleFacts, ModuleFinding, remedy, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::modules::compat::{CauseKind, Compatibility, Trace, Versions};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::FloorRaised,
    default: Severity::Warning,
    check: Check::Module(check),
    page: RulePage {
        summary: "the change drops versions that the base supported",
        why: "Callers on the lost versions break, even if none of them is in the matrix. The finding names the \
              versions lost, the line, and the callers that inherit it. The rule needs a base, which a pull \
              request or `--base` gives.",
        fix: "Write it in the older way, or raise the constraint and tell the module's users.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check head --base base --terraform 1.9.8",
    before: &[
        (
            "base/main.tf",
            r#"
terraform {
  required_version = ">= 1.4"
}
"#,
        ),
        (
            "head/main.tf",
            r#"
terraform {
  required_version = ">= 1.4"
}

output "is_eu" {
  value = strcontains("eu-west-1", "eu-")
}
"#,
        ),
    ],
    output: r#"
warning[floor-raised]: The top-level module loses Terraform 1.4.0 to 1.4.7 with this change: `main.tf:6` calls `strcontains()`, which needs Terraform 1.5. Make sure that nobody needs them.
  --> main.tf:6
   |
 6 |   value = strcontains("…", "…")
   |           ^^^^^^^^^^^^^^^^^^^^^
  fix: Declare the releases that can run the code, in `main.tf`:
    -  required_version = ">= 1.4"
    +  required_version = ">= 1.5"
  fix: Or keep those releases: in `main.tf:6`, write `length(split(PART, TEXT)) > 1`.
"#,
    after: &[(
        "head/main.tf",
        r#"
terraform {
  required_version = ">= 1.4"
}

output "is_eu" {
  value = length(regexall("eu-", "eu-west-1")) > 0
}
"#,
    )],
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let Some(before) = &facts.before else { return Vec::new() };
    let mut lost = before.supported().without(&facts.compatibility.supported()).and(&facts.checked());
    let mut traces = facts.trace(&lost, Compatibility::unsupported);
    let mut findings = Vec::new();
    // The cause that loses most comes first, and a constraint before the code that it was raised for.
    while let Some(index) = (0..traces.len()).rev().max_by_key(|index| weight(&traces[*index], &lost)) {
        let mut trace = traces.remove(index);
        trace.releases = trace.releases.and(&lost);
        if trace.releases.listed().next().is_none() {
            break;
        }
        lost = lost.without(&trace.releases);
        if !trace.cause.is_malformed() {
            findings.push(finding(facts, &trace));
        }
    }
    findings
}

fn weight(trace: &Trace, lost: &Versions) -> (usize, bool) {
    (trace.releases.and(lost).listed().count(), matches!(trace.cause.reason, CauseKind::Constraint(..)))
}

fn finding(facts: &ModuleFacts, trace: &Trace) -> ModuleFinding {
    let (module, through) = (wording::subject(facts), wording::through(facts, trace));
    let (releases, cause) = (wording::releases(&trace.releases), wording::cause(facts, trace));
    let message =
        format!("{module} loses {releases} with this change{through}: {cause}. Make sure that nobody needs them.");
    ModuleFinding::traced(facts, RuleId::FloorRaised, trace, message).with_fixes(remedy::for_code(facts, trace))
}

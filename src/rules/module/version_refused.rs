//! `version-refused`: the matrix is not met because of a constraint.

use super::{ModuleFacts, ModuleFinding, constraint_conflict, remedy, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::config::Require;
use crate::modules::compat::Trace;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::VersionRefused,
    default: Severity::Error,
    check: Check::Module(check),
    page: RulePage {
        summary: "the matrix is not met because of a constraint",
        why: "`init` fails for everyone on that version. The rule only warns if nothing but `latest` is refused, \
              since that entry moves by itself.",
        fix: "Widen the constraint as suggested, or take the version out of the matrix.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check --terraform 1.5.7",
    before: &[(
        "main.tf",
        r#"
terraform {
  required_version = ">= 1.6"
}
"#,
    )],
    output: r#"
error[version-refused]: The top-level module refuses Terraform 1.5.7: `main.tf:2` requires `>= 1.6`. Widen the constraint, or change the matrix.
  --> main.tf:2
   |
 2 |   required_version = ">= 1.6"
   |   ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  fix: Nothing in the code needs so narrow a constraint, so widen it, in `main.tf`:
    -  required_version = ">= 1.6"
    +  required_version = ">= 1.5"
"#,
    after: &[(
        "main.tf",
        r#"
terraform {
  required_version = ">= 1.5"
}
"#,
    )],
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let refused = facts.shortfall().refused;
    if refused.is_empty() || constraint_conflict::is_reported(facts) {
        return Vec::new();
    }
    let chosen = facts.policy.matrix.entries.iter().filter(|entry| !entry.is_latest);
    let chosen = chosen.flat_map(|entry| entry.releases.iter());
    let finding = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let (releases, cause) = (wording::releases(&trace.releases), wording::cause(facts, trace));
        let runnable = trace.releases.without(&facts.compatibility.failing);
        let cleared = trace.releases.and(&facts.cleared());
        let advice = match facts.require() {
            _ if runnable.is_empty() => "The code cannot run there either, so change the matrix",
            Require::All if cleared.is_empty() && facts.is_partly_checked() => {
                "Calls that were not checked may need the constraint, so check them or change the matrix"
            }
            Require::All if cleared.is_empty() => "A plan may fail there, so try one or change the matrix",
            Require::All => "Widen the constraint, or change the matrix",
            Require::Any if !trace.releases.without(&facts.compatibility.refused).is_empty() => {
                "That OpenTofu ignores the constraint does not count for a root, so change it or the matrix"
            }
            Require::Any => "It must admit one version of the matrix, so change one or the other",
        };
        let message = format!("{module} refuses {releases}{through}: {cause}. {advice}.");
        let fix = remedy::widen(facts, trace.cause, &cleared);
        let finding = ModuleFinding::traced(facts, RuleId::VersionRefused, trace, message).with_fixes(fix);
        // `latest` moves without anyone asking, so a new release alone blocks no merge.
        let is_chosen = chosen.clone().any(|release| trace.releases.contains(*release));
        if is_chosen { finding } else { finding.softened(Severity::Warning) }
    };
    // These count as refused although they ignore the constraint.
    let ignoring = facts.compatibility.ignored.without(&facts.compatibility.refused);
    let traces = facts.trace(&refused, |compatibility| compatibility.refused.or(&compatibility.ignored.and(&ignoring)));
    traces.iter().map(finding).collect()
}

//! `constraint-too-loose`: the constraint admits releases, older or newer, that cannot run the code.

use super::{ModuleFacts, ModuleFinding, remedy, touched, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::basics::prose;
use crate::basics::version::{Engine, Release};
use crate::modules::compat::{CauseKind, Trace, Versions};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::ConstraintTooLoose,
    default: Severity::Warning,
    check: Check::Module(check),
    page: RulePage {
        summary: "the constraint admits releases that cannot run the code",
        why: "Users on those versions get an error about the code in place of one about their version. Newer \
              releases count too: `list()` went in 0.15.",
        fix: "Take the suggested constraint, which `tfcheck check --fix` writes. Where OpenTofu needs another, put \
              that one in `versions.tofu`.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check",
    before: &[(
        "main.tf",
        r#"
terraform {
  required_version = ">= 1.3"
}

output "is_eu" {
  value = strcontains("eu-west-1", "eu-")
}
"#,
    )],
    output: r#"
warning[constraint-too-loose]: The top-level module declares `>= 1.3`, but fails on Terraform 1.3.0 to 1.4.7: `main.tf:6` calls `strcontains()`, which needs Terraform 1.5.
  --> main.tf:6
   |
 6 |   value = strcontains("…", "…")
   |           ^^^^^^^^^^^^^^^^^^^^^
  fix: Declare the releases that can run the code, in `main.tf`:
    -  required_version = ">= 1.3"
    +  required_version = ">= 1.5"
  fix: Or keep those releases: in `main.tf:6`, write `length(split(PART, TEXT)) > 1`.
"#,
    after: &[(
        "main.tf",
        r#"
terraform {
  required_version = ">= 1.5"
}

output "is_eu" {
  value = strcontains("eu-west-1", "eu-")
}
"#,
    )],
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let declared = facts.constraints().filter_map(|cause| match &cause.reason {
        CauseKind::Constraint(_, constraint) => Some(prose::code(constraint)),
        _ => None,
    });
    let declared = prose::list(declared, 3);
    let compatibility = &facts.compatibility;
    // No constraint can speak to a release that reads none of the module's files.
    let misled = compatibility.misled().and(&facts.checked()).without(&facts.node().analysis.engines.blind);
    if declared.is_empty() || misled.listed().next().is_none() || compatibility.runnable().is_empty() {
        return Vec::new();
    }
    let cause_at = |edge: Release| {
        let decides = |trace: &Trace| trace.releases.contains(edge) && !trace.cause.is_malformed();
        facts.first_trace(&misled, |compatibility| compatibility.unfit.clone(), decides)
    };
    let mut decisive: Vec<Trace> =
        Engine::ALL.into_iter().filter_map(|engine| edge(facts, &misled, engine)).filter_map(cause_at).collect();
    decisive.dedup_by_key(|trace| std::ptr::from_ref(trace.cause));
    let finding = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let (releases, cause) = (wording::releases(&trace.releases), wording::cause(facts, trace));
        let message = format!("{module} declares {declared}, but fails on {releases}{through}: {cause}.");
        ModuleFinding::traced(facts, RuleId::ConstraintTooLoose, trace, message)
            .untouched(touched::releases_are_as_before(facts))
            .with_fixes(remedy::for_code(facts, trace))
    };
    decisive.iter().map(finding).collect()
}

/// The misled release next to those that work. Its cause decides the bound, and so speaks for the others.
fn edge(facts: &ModuleFacts, misled: &Versions, engine: Engine) -> Option<Release> {
    let misled = misled.and(&Versions::of(engine));
    let working = facts.compatibility.runnable().ranges(engine).next_back().map(|range| range.start);
    let older = misled.listed().rfind(|release| working.is_none_or(|working| *release < working));
    older.or_else(|| misled.listed().next())
}

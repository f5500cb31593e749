//! `version-broken`: the matrix is not met because of the code.

use super::{ModuleFacts, ModuleFinding, remedy, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::basics::prose;
use crate::modules::compat::{Trace, Versions};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::VersionBroken,
    default: Severity::Error,
    check: Check::Module(check),
    page: RulePage {
        summary: "the matrix is not met because of the code",
        why: "The constraint lets the version in, and then the engine fails on the code. A version whose status is \
              `unknown` fails in the same way. With no matrix, the rule warns of code that no known release runs.",
        fix: "Write the construct in the older way that the finding gives, or raise the constraint and the matrix.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check --terraform 1.4.7",
    before: &[(
        "main.tf",
        r#"
terraform {
  required_version = ">= 1.4"
}

output "is_eu" {
  value = strcontains("eu-west-1", "eu-")
}
"#,
    )],
    output: r#"
error[version-broken]: The top-level module fails on Terraform 1.4.7: `main.tf:6` calls `strcontains()`, which needs Terraform 1.5.
  --> main.tf:6
   |
 6 |   value = strcontains("…", "…")
   |           ^^^^^^^^^^^^^^^^^^^^^
  fix: Take Terraform 1.4.7 out of the matrix, and declare the releases that can run the code, in `main.tf`:
    -  required_version = ">= 1.4"
    +  required_version = ">= 1.5"
  fix: Or keep those releases: in `main.tf:6`, write `length(split(PART, TEXT)) > 1`.
"#,
    after: &[(
        "main.tf",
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
    if facts.policy.matrix.is_empty() {
        return runs_nowhere(facts);
    }
    let finding = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let (certain, cause) = (trace.releases.and(&trace.cause.compatibility.broken), wording::cause(facts, trace));
        let message = if certain.is_empty() {
            let releases = wording::releases(&trace.releases);
            format!("{module} may fail on {releases}, newer than this tfcheck knows{through}: {cause}. Update tfcheck.")
        } else {
            format!("{module} fails on {}{through}: {cause}.", wording::releases(&certain))
        };
        let mut fixes = remedy::for_code(facts, trace);
        if let Some(fix) = fixes.first_mut().filter(|fix| fix.snippet.is_some()) {
            let (releases, rest) = (wording::releases(&trace.releases), prose::continued(&fix.description));
            fix.description = format!("Take {releases} out of the matrix, and {rest}");
        }
        ModuleFinding::traced(facts, RuleId::VersionBroken, trace, message).with_fixes(fixes)
    };
    facts.code_faults(&facts.shortfall().failing, |compatibility| &compatibility.failing).iter().map(finding).collect()
}

/// Code that no release runs would meet no matrix. It only warns, since a release newer than the list may run it.
fn runs_nowhere(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    if !facts.compatibility.runnable().is_empty() {
        return Vec::new();
    }
    let mut traces = facts.trace_all(&Versions::all(), |compatibility| compatibility.unfit.clone());
    traces.retain(|trace| !trace.cause.is_malformed());
    let is_enough = |trace: &Trace| {
        trace.releases == Versions::all() || trace.cause.feature().is_some_and(|feature| feature.present.is_empty())
    };
    if !traces.iter().any(is_enough) {
        return Vec::from_iter(at_odds(facts, &traces));
    }
    traces.retain(is_enough);
    let finding = |trace: &Trace| {
        let (module, through) = (wording::subject(facts), wording::through(facts, trace));
        let message = format!("{module} fails on every known release{through}: {}.", wording::cause(facts, trace));
        let finding = ModuleFinding::traced(facts, RuleId::VersionBroken, trace, message);
        finding.with_fixes(remedy::older_way(facts, trace)).softened(Severity::Warning)
    };
    traces.iter().map(finding).collect()
}

/// Each cause leaves some releases, but no release is left by all. The one that leaves fewest comes first.
fn at_odds(facts: &ModuleFacts, traces: &[Trace]) -> Option<ModuleFinding> {
    let mut left = Versions::all();
    let mut causes = Vec::new();
    while left.listed().next().is_some() {
        let losses = |trace: &&Trace| trace.releases.and(&left).listed().count();
        let worst = traces.iter().max_by_key(losses).filter(|trace| losses(trace) > 0)?;
        left = left.without(&worst.releases);
        causes.push(worst);
    }
    let first = causes.first()?;
    let words: Vec<String> = causes.iter().map(|trace| wording::cause(facts, trace)).collect();
    let message = format!("{} fails on every known release: {}.", wording::subject(facts), words.join("; and "));
    let finding = ModuleFinding::traced(facts, RuleId::VersionBroken, first, message).softened(Severity::Warning);
    Some(finding.with_fixes(causes.iter().filter_map(|trace| remedy::older_way(facts, trace))))
}

//! `breaking-change`: the change breaks callers of a reusable module that nothing local calls.

use super::{ModuleFacts, ModuleFinding, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::basics::fix::{Fix, Snippet};
use crate::modules::interface::{Bump, BumpReason, ChangeKind, Remedy};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::BreakingChange,
    default: Severity::Warning,
    check: Check::Module(check),
    page: RulePage {
        summary: "the change breaks callers of a reusable module that nothing local calls",
        why: "The callers are in other repositories, and learn of the break when they upgrade. Examples, tests and \
              wrappers do not count as local callers. The rule needs a base. `docs/interface.md` lists what is a break.",
        fix: "Keep what callers use, with a default, `optional()` or a `moved` block. Or release the module as a new \
              major version.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check head --base base",
    before: &[
        (
            "base/variables.tf",
            r#"
variable "cidr" {
  type = string
}
"#,
        ),
        (
            "head/variables.tf",
            r#"
variable "cidr" {
  type = string
}

variable "zone" {
  type = string
}
"#,
        ),
    ],
    output: r#"
warning[breaking-change]: The top-level module breaks its callers: it adds the required input `zone` (`variables.tf:5`).
  --> variables.tf:5
   |
 5 | variable "zone" {
   | ^^^^^^^^^^^^^^^^^
  fix: Give `zone` a `default`.
"#,
    after: &[(
        "head/variables.tf",
        r#"
variable "cidr" {
  type = string
}

variable "zone" {
  type    = string
  default = "a"
}
"#,
    )],
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let Some(all) = facts.change.as_ref().filter(|all| all.has_outside_callers) else { return Vec::new() };
    all.changes
        .iter()
        .filter(|change| change.bump == Bump::Major && !change.is_followed_by_units)
        .map(|change| finding(facts, change))
        .collect()
}

fn finding(facts: &ModuleFacts, change: &BumpReason) -> ModuleFinding {
    let (module, place) = (wording::subject(facts), wording::place(facts, &change.place));
    let was = if change.is_in_base { "was at " } else { "" };
    let message = format!("{module} breaks its callers: it {} ({was}{place}).", change.description);
    let fix = |Remedy { advice, block }: &Remedy| Fix {
        snippet: block.clone().map(Snippet::Hcl),
        ..Fix::advice(advice.clone())
    };
    let mut finding = ModuleFinding::at(facts, RuleId::BreakingChange, &change.place, message)
        .with_problem(&change.description)
        .of_kind(kind(change.kind))
        .with_fixes(change.remedy.as_ref().map(fix));
    if !matches!(change.kind, ChangeKind::EngineFloorRaised | ChangeKind::ProviderFloorRaised) {
        finding = finding.about(&change.name);
    }
    if change.is_in_base { finding.without_span() } else { finding }
}

/// Breaks are grouped by what callers would have to do about them.
fn kind(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::InputRemoved => "removes an input",
        ChangeKind::InputRequired => "requires an input",
        ChangeKind::InputNarrowed => "narrows an input",
        ChangeKind::OutputRemoved => "removes an output",
        ChangeKind::OutputRestricted => "restricts an output",
        ChangeKind::ObjectRekeyed | ChangeKind::ObjectDestroyed => "destroys an object",
        ChangeKind::MoveDropped => "drops a move",
        ChangeKind::EngineFloorRaised | ChangeKind::ProviderFloorRaised => "raises a floor",
        _ => "breaks its callers",
    }
}

//! `constraint-too-tight`: a reusable module shuts out releases, or OpenTofu, for no reason that its code shows.

use super::{ModuleFacts, ModuleFinding, constraint_conflict, remedy, touched, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::basics::version::{Engine, Release};
use crate::modules::compat::{Feature, Trace, Versions};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::ConstraintTooTight,
    default: Severity::Notice,
    check: Check::Module(check),
    page: RulePage {
        summary: "a reusable module shuts out releases for no visible reason",
        why: "Every caller inherits the constraint, and cannot upgrade past it or move to OpenTofu. The rule \
              needs a matrix, or a level of its own under `rules`. Releases before the oldest in the matrix, or before \
              1.0 without one, are not counted, nor are single patches left out with `!=`.",
        fix: "Widen it as suggested. If it guards against something that code does not show, turn the rule off for \
              the module.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check --terraform 1.9.8",
    before: &[(
        "main.tf",
        r#"
terraform {
  required_version = "~> 1.9.0"
}
"#,
    )],
    output: r#"
notice[constraint-too-tight]: The top-level module shuts out Terraform 1.10.0 to 1.17.1 for no reason that its code shows: `main.tf:2` requires `~> 1.9.0`.
  --> main.tf:2
   |
 2 |   required_version = "~> 1.9.0"
   |   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  fix: Nothing in the code needs so narrow a constraint, so widen it, in `main.tf`:
    -  required_version = "~> 1.9.0"
    +  required_version = ">= 1.9"
"#,
    after: &[(
        "main.tf",
        r#"
terraform {
  required_version = ">= 1.9"
}
"#,
    )],
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    // Only a matrix says which releases anyone wants, so without one the team has to ask for the rule by name.
    let is_asked = !facts.policy.matrix.is_empty() || facts.policy.names(RuleId::ConstraintTooTight);
    if !is_asked || facts.is_root || constraint_conflict::is_reported(facts) {
        return Vec::new();
    }
    let compatibility = &facts.compatibility;
    let needless = wanted(facts)
        .and(&facts.cleared())
        .without(&facts.graph.refused_by_children(facts.id))
        .without(&below_reasoned_floor(facts));
    let finding = |trace: &Trace| {
        let mut shut_out = whole_minors(&trace.releases);
        // The engines number their releases apart, so a shared constraint always misses a few of OpenTofu's.
        let enforcing = Feature::releases("required-version-in-tf-file").and(&Versions::of(Engine::OpenTofu));
        if !remedy::is_tofu(trace.cause) && enforcing.without(&compatibility.refused).listed().next().is_some() {
            shut_out = shut_out.and(&Versions::of(Engine::Terraform));
        }
        let (releases, cause) = (wording::releases(&shut_out), wording::cause(facts, trace));
        let message =
            format!("{} shuts out {releases} for no reason that its code shows: {cause}.", wording::subject(facts));
        let fixes = Engine::ALL.map(|engine| remedy::widen(facts, trace.cause, &shut_out.and(&Versions::of(engine))));
        let finding = ModuleFinding::traced(facts, RuleId::ConstraintTooTight, trace, message)
            .untouched(touched::constraints_are_as_before(facts));
        (!shut_out.is_empty()).then(|| finding.with_fixes(fixes.into_iter().flatten()))
    };
    let traces = facts.constraints().map(|cause| Trace {
        cause,
        chain: Vec::new(),
        distance: 0,
        releases: cause.compatibility.refused.and(&needless),
    });
    traces.filter(|trace| !trace.releases.is_empty()).filter_map(|trace| finding(&trace)).collect()
}

/// The releases of OpenTofu before the module's floor, where that floor may well have a reason: the code has a guard
/// that older releases of Terraform stumble over, or it is only for OpenTofu and no matrix asks for older releases.
fn below_reasoned_floor(facts: &ModuleFacts) -> Versions {
    let compatibility = &facts.compatibility;
    let in_doubt = compatibility.suspect.or(&compatibility.unjudged);
    let is_guarded = !in_doubt.and(&compatibility.refused).and(&wanted(facts)).is_empty();
    let is_for_opentofu = !facts.node().analysis.engines.blind.is_empty() && facts.policy.matrix.is_empty();
    if !is_guarded && !is_for_opentofu {
        return Versions::default();
    }
    Versions::between(Engine::OpenTofu, None, compatibility.supported().oldest(Engine::OpenTofu))
}

/// Releases before the team's oldest, or before 1.0 without a matrix, need no reason to be shut out.
fn wanted(facts: &ModuleFacts) -> Versions {
    let from = |engine: Engine| {
        let oldest = facts.policy.matrix.releases().filter(|release| release.engine == engine).min();
        Versions::between(engine, oldest.or(Some(Release { engine, major: 1, minor: 0, patch: 0 })), None)
    };
    facts.engines().map(from).collect()
}

/// A constraint that leaves out only some patches is taken to avoid their bugs.
fn whole_minors(releases: &Versions) -> Versions {
    let minors = Engine::ALL.into_iter().flat_map(|engine| engine.releases().chunk_by(|a, b| a.same_minor(*b)));
    let whole = minors.filter(|minor| minor.iter().all(|release| releases.contains(*release))).filter_map(<[_]>::first);
    whole.map(|first| *first..Release { minor: first.minor + 1, patch: 0, ..*first }).collect()
}

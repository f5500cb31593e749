//! `constraint-conflict`: the constraints of a module and its children admit no version together or, more mildly, none that was released.

use super::{ModuleFacts, ModuleFinding, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::basics::prose;
use crate::basics::version::Engine;
use crate::modules::compat::{CauseKind, Compatibility, Feature, Role, Trace, Versions};
use crate::modules::module::ModuleId;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::ConstraintConflict,
    default: Severity::Error,
    check: Check::Module(check),
    page: RulePage {
        summary: "a module and its children admit no version together",
        why: "An engine must meet the constraints of every module that it loads. The rule only warns where the \
              constraints admit some number but no known release of an engine, as `~> 1.4.50` does. A floor past the \
              newest known release is no conflict.",
        fix: "Widen one of the constraints that the finding names.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check",
    before: &[
        (
            "main.tf",
            r#"
terraform {
  required_version = "< 1.5"
}

module "network" {
  source = "./network"
}
"#,
        ),
        (
            "network/main.tf",
            r#"
terraform {
  required_version = ">= 1.6"
}
"#,
        ),
    ],
    output: r#"
error[constraint-conflict]: The top-level module admits no version at all, through `network`: `main.tf:2` requires `< 1.5` and `network/main.tf:2` requires `>= 1.6`. Widen one of them.
  --> main.tf:2
   |
 2 |   required_version = "< 1.5"
   |   ^^^^^^^^^^^^^^^^^^^^^^^^^^
"#,
    after: &[(
        "main.tf",
        r#"
terraform {
  required_version = ">= 1.6"
}

module "network" {
  source = "./network"
}
"#,
    )],
};

const MAX_NAMED: usize = 4;
const MAX_PAIRED: usize = 50;

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    match conflict(facts) {
        Some(finding) => vec![finding],
        None => facts
            .engines()
            .filter(|engine| may_run(facts, *engine))
            .filter_map(|engine| unreleased(facts, engine))
            .collect(),
    }
}

/// Without a matrix, a module whose pins all name one engine is not run with the other.
fn may_run(facts: &ModuleFacts, engine: Engine) -> bool {
    let mut pinned = facts.pins.iter().flat_map(|pin| pin.releases.first());
    !facts.policy.matrix.is_empty() || facts.pins.is_empty() || pinned.any(|release| release.engine == engine)
}

/// Whether this rule speaks for the module's constraints, so that no other need.
pub fn is_reported(facts: &ModuleFacts) -> bool {
    RULE.severity(&facts.policy).is_some() && conflict(facts).is_some()
}

fn conflict(facts: &ModuleFacts) -> Option<ModuleFinding> {
    // 0.11 reads only a module's last constraint, which is no way out of a conflict.
    let enforcing = Feature::releases("required-version-all-hold");
    let admits_none = |compatibility: &Compatibility| compatibility.admitted().and(&enforcing).is_empty();
    if !admits_none(&facts.compatibility) {
        return None;
    }
    let child = |id: &ModuleId| {
        // A unit may write over the constraints of its source.
        let calls = facts.graph.module(*id).children().filter(|link| link.call.overlay.is_none());
        calls.map(|link| link.child.id).find(|child| admits_none(&facts.graph.compatibility(*child, Role::Child)))
    };
    let (distance, start) = std::iter::successors(Some(facts.id), child).enumerate().last()?;
    let role = if distance == 0 { facts.role } else { Role::Child };
    let traces = facts.graph.trace(start, role, &enforcing, Compatibility::excluded);
    let culprits = culprits(&traces)?;
    let listed = prose::list(culprits.iter().map(|trace| wording::cause(facts, trace)), MAX_NAMED);
    let chain = culprits.iter().rfind(|it| it.distance > 0 && distance == 0).map(|it| wording::through(facts, it));
    let advice = match culprits.len() {
        1 => "Correct its terms, which exclude each other",
        _ if facts.is_partly_checked() => "Change one of them",
        _ => "Widen one of them",
    };
    let message = format!(
        "{} admits no version at all{}: {listed}. {advice}.",
        wording::subject(facts),
        chain.unwrap_or_default()
    );
    Some(ModuleFinding::at(facts, RuleId::ConstraintConflict, &culprits.first()?.cause.place, message).from(distance))
}

/// One or two constraints that exclude every number, if so few do, or else all of them.
fn culprits<'t, 'g>(traces: &'t [Trace<'g>]) -> Option<Vec<&'t Trace<'g>>> {
    let excluded = traces.iter().filter_map(|trace| match &trace.cause.reason {
        CauseKind::Constraint(_, constraint) => Some((trace, Versions::excluded_by(constraint))),
        _ => None,
    });
    let excluded: Vec<_> = excluded.collect();
    let few = || excluded.iter().take(MAX_PAIRED);
    let singles = few().map(|one| vec![one]);
    let pairs = few().enumerate().flat_map(|(index, one)| few().skip(index + 1).map(move |other| vec![one, other]));
    let mut groups = singles.chain(pairs).chain([excluded.iter().collect()]);
    let group =
        groups.find(|group| group.iter().map(|(_, set)| set.clone()).collect::<Versions>() == Versions::all())?;
    Some(group.into_iter().map(|(trace, _)| *trace).collect())
}

fn unreleased(facts: &ModuleFacts, engine: Engine) -> Option<ModuleFinding> {
    let admitted = Versions::of(engine).without(&facts.compatibility.refused);
    // A range that lies past the list counts too, since the list is only as new as this binary.
    if admitted.oldest(engine).is_some() || facts.policy.matrix.releases().any(|release| admitted.contains(release)) {
        return None;
    }
    let traces = facts.trace_all(&Versions::of(engine), |compatibility| compatibility.refused.clone());
    let trace = traces.iter().rev().max_by_key(|trace| trace.releases.listed().count())?;
    let (module, through) = (wording::subject(facts), wording::through(facts, trace));
    let cause = wording::cause(facts, trace);
    let message = format!("{module} admits no known release of {engine}{through}: {cause}. Check the version number.");
    Some(ModuleFinding::traced(facts, RuleId::ConstraintConflict, trace, message).softened(Severity::Warning))
}

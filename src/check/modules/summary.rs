//! A module's entry in the report.

use std::ops::Range;

use crate::basics::version::{Engine, Release};
use crate::modules::compat::{CauseKind, Compatibility, Versions, is_open};
use crate::report::{Floor, Limit, Module, Support};
use crate::rules::module::ModuleFacts;

/// The entry that `check` gives every module.
pub fn of(facts: &ModuleFacts) -> Module {
    let compatibility = &facts.compatibility;
    let declared = facts.constraints().filter_map(|cause| match &cause.reason {
        CauseKind::Constraint("required_version" | "terraform_version_constraint", constraint) => {
            Some(constraint.to_string())
        }
        _ => None,
    });
    let (runs, supported) = (compatibility.runnable(), compatibility.supported());
    let text = |release: Release| release.version().to_string();
    let old_minimum = |engine| {
        let old = facts.before.as_ref()?.runnable().oldest(engine)?;
        (Some(old) != runs.oldest(engine)).then(|| (engine, text(old)))
    };
    let unchecked = facts.graph.unchecked(facts.id);
    Module {
        path: facts.path.clone(),
        root: facts.is_root,
        required_version: declared.collect(),
        minimum: Engine::ALL.map(|engine| (engine, runs.oldest(engine).map(text))).into(),
        supported: Engine::ALL.map(|engine| (engine, supported.ranges(engine).map(as_constraint).collect())).into(),
        engines: facts.policy.matrix.targets().into_iter().map(|it| (it, support(compatibility, it))).collect(),
        unchecked_calls: unchecked.keys().cloned().collect(),
        unchecked_reasons: unchecked.iter().filter_map(|(call, why)| Some((call.clone(), why.clone()?))).collect(),
        meets_matrix: facts.meets_matrix(),
        has_error: facts.has_error,
        base_minimum: Engine::ALL.into_iter().filter_map(old_minimum).collect(),
        out_of_scope: !facts.in_scope,
        providers: facts.provider_ranges(),
        bump: facts.change.as_ref().map(|change| change.bump),
        interface_changes: super::bump::reasons(facts),
        ..Module::default()
    }
}

/// The same entry, with what only `compat` shows.
pub fn in_full(facts: &ModuleFacts) -> Module {
    Module {
        floors: Engine::ALL.into_iter().flat_map(|engine| floors(facts, engine)).collect(),
        by_release: Versions::all().listed().map(|release| (release, support(&facts.compatibility, release))).collect(),
        providers: facts.provider_ranges_in_full(),
        ..of(facts)
    }
}

pub fn support(compatibility: &Compatibility, release: Release) -> Support {
    match release {
        _ if compatibility.refused.contains(release) => Support::Refused,
        _ if compatibility.broken.contains(release) => Support::Broken,
        _ if compatibility.failing.contains(release) => Support::Unknown,
        _ => Support::Supported,
    }
}

fn as_constraint(range: Range<Release>) -> String {
    let first = range.start.version();
    match range.end {
        _ if is_open(&range) => format!(">= {first}"),
        end if end.same_minor(range.start) && end.patch == range.start.patch + 1 => format!("= {first}"),
        end => format!(">= {first}, < {}", end.version()),
    }
}

/// The code at both ends of each range of releases that run the module.
fn floors(facts: &ModuleFacts, engine: Engine) -> Vec<Floor> {
    // One real engine's verdict, which `facts.compatibility` may hold, says nothing of when a feature came or went.
    let runs = facts.graph.compatibility(facts.id, facts.role).failing.complement();
    let listed = engine.releases();
    let mut edges = Vec::new();
    for range in runs.ranges(engine) {
        let previous = listed.iter().rfind(|release| **release < range.start);
        edges.extend(previous.map(|failing| (*failing, Limit::Needs, Some(range.start))));
        edges.extend((!is_open(&range)).then_some((range.end, Limit::Removed, Some(range.end))));
    }
    if runs.oldest(engine).is_none() {
        edges.extend(listed.last().map(|latest| (*latest, Limit::Never, None)));
    }
    let floor = |(failing, limit, version): (Release, Limit, Option<Release>)| {
        let wanted = Versions::from_iter([failing]);
        let cause = facts.first_trace(&wanted, |compatibility| compatibility.failing.clone(), |_| true)?.cause;
        Some(Floor {
            engine,
            limit,
            version: version.map(|release| release.version().to_string()),
            description: cause.description(),
            file: facts.relative(&cause.place.source.path),
            line: cause.place.line(),
            excerpt: facts.excerpt(&cause.place),
        })
    };
    edges.into_iter().filter_map(floor).collect()
}

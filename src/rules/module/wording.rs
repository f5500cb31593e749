//! The phrases that the module rules share.

use std::ops::Range;

use super::ModuleFacts;
use crate::basics::prose;
use crate::basics::version::{Engine, Release};
use crate::modules::compat::{Trace, Versions, is_open};
use crate::modules::module::Location;

/// The module, to start a sentence with.
pub fn subject(facts: &ModuleFacts) -> String {
    if facts.path == "." { "The top-level module".to_owned() } else { prose::code(&facts.path) }
}

/// The file and line, as a code span.
pub fn place(facts: &ModuleFacts, place: &Location) -> String {
    prose::code(place_name(facts, place))
}

/// `main.tf:3`. A file in the module's own folder goes by its name alone.
pub fn place_name(facts: &ModuleFacts, place: &Location) -> String {
    let path = &place.source.path;
    let file = match path.file_name().filter(|_| path.parent() == Some(&facts.node().dir)) {
        Some(name) => name.to_string_lossy().into_owned(),
        None => facts.relative(path),
    };
    format!("{file}:{}", place.line())
}

/// The modules that lead to the cause.
pub fn chain(facts: &ModuleFacts, trace: &Trace) -> String {
    let mut names: Vec<_> =
        trace.chain.iter().map(|id| prose::code(facts.relative(&facts.graph.nodes[*id].dir))).collect();
    if trace.distance > names.len() {
        names.insert(names.len() - 1, "…".to_owned());
    }
    names.join(" → ")
}

/// What goes before the colon when the cause is in a called module.
pub fn through(facts: &ModuleFacts, trace: &Trace) -> String {
    if trace.distance == 0 { String::new() } else { format!(", through {}", chain(facts, trace)) }
}

/// "`main.tf:3` calls `one()`, which needs Terraform 0.15".
pub fn cause(facts: &ModuleFacts, trace: &Trace) -> String {
    let more = match trace.cause.repeats.len() {
        0 => String::new(),
        repeats => format!(" (and {})", prose::count(repeats, "more place")),
    };
    format!("{}{more} {}{}", place(facts, &trace.cause.place), trace.cause.description(), availability(trace))
}

/// Where the feature is to be had, for each engine that misses it.
pub fn availability(trace: &Trace) -> String {
    let Some(feature) = trace.cause.feature() else { return String::new() };
    if feature.present.is_empty() {
        return ", which no known release accepts".to_owned();
    }
    let (mut needed, mut others) = (Vec::new(), Vec::new());
    for engine in Engine::ALL {
        let Some(missing) = trace.releases.ranges(engine).next_back() else { continue };
        match (
            feature.present.ranges(engine).find(|it| it.start > missing.start),
            feature.present.ranges(engine).next_back(),
        ) {
            (Some(next), _) => needed.push(format!("{engine} {}", short(next.start))),
            (None, Some(last)) => others.push(format!("{engine} dropped in {}", short(last.end))),
            (None, None) => others.push(format!("no known release of {engine} accepts")),
        }
    }
    let needed = (!needed.is_empty()).then(|| format!("needs {}", needed.join(" or ")));
    let clauses: Vec<_> = needed.into_iter().chain(others).collect();
    if clauses.is_empty() { String::new() } else { format!(", which {}", clauses.join(", and which ")) }
}

/// `1.9` for 1.9.0.
pub fn short(release: Release) -> String {
    match release.patch {
        0 => format!("{}.{}", release.major, release.minor),
        _ => release.version().to_string(),
    }
}

/// "Terraform 1.3.0 to 1.4.7 and 1.5.7, and OpenTofu 1.9.4".
pub fn releases(set: &Versions) -> String {
    const MAX_RANGES: usize = 6;
    let of_engine = |engine: Engine| {
        // A constraint also speaks of numbers from before the engine's first release.
        let exists = |range: &Range<Release>| engine.releases().first().is_some_and(|first| range.end > *first);
        let ranges = set.spans(engine).filter(exists).map(|range| {
            let part = Versions::from_iter([range.clone()]);
            let first = part.oldest(engine).unwrap_or(range.start);
            match part.listed().next_back().filter(|last| *last > first) {
                _ if is_open(&range) => format!("{} and later", first.version()),
                Some(last) => format!("{} to {}", first.version(), last.version()),
                None => first.version().to_string(),
            }
        });
        Some(prose::list(ranges, MAX_RANGES)).filter(|list| !list.is_empty()).map(|list| format!("{engine} {list}"))
    };
    let parts: Vec<String> = Engine::ALL.into_iter().filter_map(of_engine).collect();
    parts.join(if parts.iter().any(|part| part.contains(" and ")) { ", and " } else { " and " })
}

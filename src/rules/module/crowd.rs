//! Keeps the work linear when many modules call one that has many causes of findings.
//!
//! A thousand stacks on a shared module with a thousand faults would be a million findings, which merge into a thousand
//! that each name a few stacks and count the rest. So of the callers that would all find the same in a large child,
//! only the first few search it. The others are its crowd, and are only counted.

use foldhash::{HashMap, HashSet};

use super::ModuleFacts;
use crate::basics::finding::Severity;
use crate::basics::version::Release;
use crate::modules::compat::{Compatibility, Versions};
use crate::modules::module::{FileSet, ModuleId};
use crate::rules::RULES;

/// A child with fewer causes, constructs and calls than this, its own children's included, is searched by every caller.
const LARGE: usize = 16;
/// How many other modules a merged finding names.
pub const MAX_NAMED: usize = 5;
/// One caller's finding stands, and names so many others.
const SEARCHING: usize = MAX_NAMED + 1;

/// For a caller that searched a child, the callers that did not but would have found the same.
#[derive(Default)]
pub struct Crowds {
    /// The position in `members`, by the caller and the child.
    positions: HashMap<(ModuleId, ModuleId), usize>,
    members: Vec<HashSet<ModuleId>>,
}

/// All that decides what a caller finds in a child.
#[derive(PartialEq, Eq, Hash)]
struct Viewpoint {
    compatibility: Compatibility,
    supported_before: Option<Versions>,
    candidates: Vec<Release>,
    /// The first and last release of each entry of the matrix, and whether it is `latest`.
    matrix: Vec<(Option<Release>, Option<Release>, bool)>,
    providers: super::provider_facts::ProviderViewpoint,
    needs_all: bool,
    severities: Vec<Option<u8>>,
    in_scope: bool,
}

impl Crowds {
    /// Fills `skipped_children` of the modules that join a crowd.
    pub fn form(modules: &mut [ModuleFacts]) -> Self {
        let mut viewpoints: HashMap<Viewpoint, usize> = HashMap::default();
        let mut callers: HashMap<(ModuleId, Option<FileSet>, usize), Vec<ModuleId>> = HashMap::default();
        let mut crowds = Self::default();
        for facts in modules {
            let is_large = |id| facts.graph.tree_size(id) >= LARGE;
            let large = facts.module().children().filter(|link| link.call.overlay.is_none() && is_large(link.child.id));
            let mut large: Vec<_> = large.map(|link| (link.child.id, link.call.seen_in)).collect();
            large.sort_by_key(|(child, _)| *child);
            large.dedup();
            if large.is_empty() {
                continue;
            }
            let next = viewpoints.len();
            let viewpoint = *viewpoints.entry(Viewpoint::of(facts)).or_insert(next);
            for (child, seen_in) in large {
                let searching = callers.entry((child, seen_in, viewpoint)).or_default();
                if searching.len() < SEARCHING {
                    searching.push(facts.id);
                } else {
                    crowds.behind_all(searching, child).insert(facts.id);
                    facts.skipped_children.push(child);
                }
            }
        }
        crowds
    }

    /// The modules that `caller` speaks for in what it found through `child`.
    pub fn behind(&self, caller: ModuleId, child: ModuleId) -> Option<&HashSet<ModuleId>> {
        self.positions.get(&(caller, child)).map(|position| &self.members[*position])
    }

    /// Each of `searching` speaks for the crowd, since some may reach a cause by a shorter way than through `child`.
    fn behind_all(&mut self, searching: &[ModuleId], child: ModuleId) -> &mut HashSet<ModuleId> {
        if !self.positions.contains_key(&(searching[0], child)) {
            self.positions.extend(searching.iter().map(|caller| ((*caller, child), self.members.len())));
            self.members.push(HashSet::default());
        }
        &mut self.members[self.positions[&(searching[0], child)]]
    }
}

impl Viewpoint {
    fn of(facts: &ModuleFacts) -> Self {
        let entries = facts.policy.matrix.entries.iter();
        Self {
            compatibility: facts.compatibility.clone(),
            supported_before: facts.before.as_ref().map(Compatibility::supported),
            candidates: facts.candidates(),
            matrix: entries
                .map(|it| (it.releases.first().copied(), it.releases.last().copied(), it.is_latest))
                .collect(),
            providers: facts.provider_viewpoint(),
            needs_all: facts.require() == crate::config::Require::All,
            severities: RULES.iter().map(|rule| rule.severity(&facts.policy).map(|it: Severity| it as u8)).collect(),
            in_scope: facts.in_scope,
        }
    }
}

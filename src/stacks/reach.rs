//! Follows each stack to what it depends on, until it meets a changed file or a doubt.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::PlanReason;
use super::changes::ChangedFiles;
use super::discover::{Code, Traits, local_sources};
use crate::basics::base::Base;
use crate::basics::file::relative;
use crate::config::Policies;
use crate::modules::module::{Edge, ModuleId, Node, Obstacle, Target};
use crate::modules::terragrunt::{DoubtKind, Unit, UnitSource};

/// The search for the stacks that one change reaches.
pub struct Reach<'a> {
    stacks: &'a Code,
    base: &'a Base,
    policies: &'a Policies<'a>,
    changes: ChangedFiles<'a>,
    /// For each module that was looked at, what reaches the module itself, whoever calls it.
    modules: HashMap<ModuleId, Option<PlanReason>>,
    /// For each `watch` pattern that was tried, the first changed file that it matches.
    watched: HashMap<String, Option<&'a PathBuf>>,
}

impl<'a> Reach<'a> {
    pub fn new(stacks: &'a Code, base: &'a Base, policies: &'a Policies<'a>) -> Self {
        let changes = ChangedFiles::new(base, &policies.settings.boundary, &stacks.dirs);
        Self { stacks, base, policies, changes, modules: HashMap::default(), watched: HashMap::default() }
    }

    /// The folder of each stack and unit that the change reaches.
    pub fn affected(mut self) -> BTreeMap<PathBuf, PlanReason> {
        let mut affected = BTreeMap::new();
        if self.base.files.is_empty() {
            return affected;
        }
        let stacks = self.stacks;
        for dir in stacks.dirs.iter().chain(stacks.units.keys().filter(|dir| !stacks.dirs.contains(*dir))) {
            let reason =
                self.of_code(dir).or_else(|| self.of_unit(stacks.units.get(dir)?)).or_else(|| self.of_watch(dir));
            affected.extend(reason.map(|reason| (dir.clone(), reason)));
        }
        self.add_dependents(&mut affected);
        affected
    }

    /// Looks at the modules that the engine runs for a stack, and at the files that they read.
    fn of_code(&mut self, dir: &Path) -> Option<PlanReason> {
        let graph = &self.stacks.graph;
        let roots = self.stacks.roots_of(dir);
        for id in graph.local_closure(roots.iter().copied(), is_planned) {
            if let Some(reason) = self.of_module(id) {
                return Some(reason);
            }
            // A path without `path.module` starts where the engine runs.
            for path in roots.iter().flat_map(|root| graph.nodes[id].paths_read(&graph.nodes[*root].dir)) {
                if let Some(reason) = self.at(&path) {
                    return Some(reason);
                }
            }
        }
        None
    }

    fn of_module(&mut self, id: ModuleId) -> Option<PlanReason> {
        if let Some(reason) = self.modules.get(&id) {
            return reason.clone();
        }
        let node = &self.stacks.graph.nodes[id];
        let on_the_way = node.outline.calls.iter().filter(|call| !call.from_test).find_map(|call| match &call.target {
            Target::Local(path) => self.changes.on_the_way_to(&node.dir.join(path)),
            _ => None,
        });
        let changed = self.changes.in_module(&node.dir).or(on_the_way).map(|path| PlanReason::Changed(path.to_owned()));
        let reason = changed
            .or_else(|| node.missing_folders().find_map(|folder| self.at(&folder)))
            .or_else(|| doubt_of(node).map(PlanReason::Doubt));
        self.modules.insert(id, reason.clone());
        reason
    }

    fn of_unit(&mut self, unit: &Unit) -> Option<PlanReason> {
        // A folder that is there is followed as a module or a unit. One that is not may be gone with this change.
        for folder in unit.dependencies.iter().map(PathBuf::as_path).chain(local_sources(unit)) {
            let is_followed = folder.canonicalize().is_ok_and(|real| self.stacks.graph.find(&real).is_some());
            let changed = if is_followed { self.changes.on_the_way_to(folder) } else { self.changes.at(folder) };
            if let Some(changed) = changed {
                return Some(PlanReason::Changed(changed.to_owned()));
            }
        }
        if let Some(reason) = unit.reads.iter().find_map(|path| self.at(path)) {
            return Some(reason);
        }
        let source =
            unit.source.iter().filter(|source| source.value == UnitSource::Unknown).map(|source| &source.place);
        let doubts = unit.doubts.iter().filter(|doubt| doubt.kind != DoubtKind::Code).map(|doubt| &doubt.place);
        let place = source.chain(doubts).next()?;
        Some(PlanReason::Doubt(place.file.clone()))
    }

    fn of_watch(&mut self, dir: &Path) -> Option<PlanReason> {
        let top = &self.policies.settings.top;
        for pattern in self.policies.of(&relative(dir, &self.policies.settings.dir)).watch {
            let first_match = || self.base.files.keys().find(|path| pattern.covers(&relative(path, top)));
            if let Some(path) = self.watched.entry(pattern.as_str().to_owned()).or_insert_with(first_match) {
                return Some(PlanReason::Changed((*path).clone()));
            }
        }
        None
    }

    fn at(&mut self, path: &Path) -> Option<PlanReason> {
        self.changes.at(path).map(|changed| PlanReason::Changed(changed.to_owned()))
    }

    /// Adds each unit that depends on an affected one, whose outputs may change.
    fn add_dependents(&self, affected: &mut BTreeMap<PathBuf, PlanReason>) {
        let mut dependents: HashMap<PathBuf, Vec<&PathBuf>> = HashMap::default();
        for (dir, unit) in &self.stacks.units {
            for dependency in unit.dependencies.iter().filter_map(|path| path.canonicalize().ok()) {
                dependents.entry(dependency).or_default().push(dir);
            }
        }
        let mut pending: VecDeque<PathBuf> = affected.keys().cloned().collect();
        while let Some(dir) = pending.pop_front() {
            for dependent in dependents.remove(&dir).unwrap_or_default() {
                affected.entry(dependent.clone()).or_insert_with(|| PlanReason::Dependency(dir.clone()));
                pending.push_back(dependent.clone());
            }
        }
    }
}

/// A module that only a test calls is no part of a plan.
fn is_planned(edge: &Edge) -> bool {
    !edge.from_test
}

/// The file or folder that keeps a module from being followed to the end.
fn doubt_of(node: &Node<Traits>) -> Option<PathBuf> {
    let mut calls = node.outline.calls.iter().filter(|call| !call.from_test);
    let computed = calls.find(|call| matches!(call.target, Target::Computed | Target::Default(_)));
    let is_cut = node.dead_ends.iter().any(|end| match &end.obstacle {
        Obstacle::Folder(error) => error.kind() != std::io::ErrorKind::NotFound,
        Obstacle::Cycle | Obstacle::TooDeep(_) => true,
        Obstacle::Unchecked | Obstacle::NotFetched(_) => false,
    });
    let file = node.analysis.unreadable.clone().or_else(|| computed.map(|call| call.place.source.path.clone()));
    file.or_else(|| (is_cut || node.outline.has_unknown_read).then(|| node.dir.clone()))
}

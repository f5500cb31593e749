//! Follows the code of one folder to all that it depends on, and notes the first changed file and the widest doubt.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::changes::ChangedFiles;
use super::discover::{StackCode, local_sources};
use super::doubt::{self, Uncertainty};
use super::traits::Traits;
use crate::modules::eval::Value;
use crate::modules::module::mentions::ValueSearch;
use crate::modules::module::{ModuleId, Node, Obstacle, PathRead, Target};
use crate::modules::terragrunt::{DoubtKind, Unit, UnitSource};

/// What some code was found to depend on.
#[derive(Clone, Default)]
pub struct Trail<'a> {
    /// A changed file that the code leads to.
    pub changed: Option<&'a Path>,
    /// The widest doubt, with the file or folder that raises it.
    pub doubt: Option<(Uncertainty, PathBuf)>,
}

/// The search through the code of all stacks. It never stops early, so that it comes to each changed file that is named.
pub struct Follower<'a> {
    pub code: &'a StackCode,
    pub changes: ChangedFiles<'a>,
    pub values: ValueSearch,
    /// The top of the repository. A text that names a path outside it is about another machine.
    pub top: &'a Path,
    /// For each folder, the files that are there for some of its environments only.
    pub apart: HashMap<&'a Path, HashSet<&'a Path>>,
    /// For each module that was looked at, what reaches the module itself, whoever calls it.
    pub modules: HashMap<ModuleId, Trail<'a>>,
    /// For each folder that was asked about, the first changed file in it that is not code.
    pub data_under: HashMap<PathBuf, Option<&'a Path>>,
}

impl<'a> Trail<'a> {
    pub fn meet(&mut self, changed: Option<&'a Path>) {
        self.changed = self.changed.or(changed);
    }

    pub fn suspect(&mut self, doubt: Uncertainty, place: &Path) {
        if self.doubt.as_ref().is_none_or(|(widest, _)| *widest < doubt) {
            self.doubt = Some((doubt, place.to_owned()));
        }
    }

    fn join(&mut self, other: &Self) {
        self.meet(other.changed);
        if let Some((doubt, place)) = &other.doubt {
            self.suspect(*doubt, place);
        }
    }
}

impl<'a> Follower<'a> {
    /// Looks at the modules that the engine runs for a folder, at the files that they read, and at its unit.
    pub fn folder(&mut self, dir: &Path) -> Trail<'a> {
        let (graph, mut trail) = (&self.code.graph, Trail::default());
        let roots = self.code.roots_of(dir);
        // A module that only a test calls is no part of a plan.
        for id in graph.local_closure(roots.iter().copied(), |edge| !edge.from_test) {
            let node = &graph.nodes[id];
            if !self.modules.contains_key(&id) {
                let own = self.module(node);
                self.modules.insert(id, own);
            }
            trail.join(&self.modules[&id]);
            // A path without `path.module` starts where the engine runs.
            for root in roots.iter().map(|root| &graph.nodes[*root].dir) {
                for read in &node.outline.reads {
                    trail.meet(self.changes.ending_in(&read.resolve(&node.dir, root), read.ending()));
                }
                trail.meet(self.mentioned(&node.analysis.mentions, &node.dir, root));
            }
        }
        if let Some(unit) = self.code.units.get(dir) {
            self.unit(unit, &mut trail);
            trail.meet(self.passed(&unit.passed, dir));
        }
        trail
    }

    /// A change at one of the paths in the values that the stack in `dir` is given, or gives to a command.
    pub fn passed<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>, dir: &Path) -> Option<&'a Path> {
        let paths = self.values.paths(values);
        if paths.is_empty() {
            return None;
        }
        let code = self.code;
        let roots = code.roots_of(dir).into_iter().map(|root| &code.graph.nodes[root].dir);
        roots.fold(None, |first, root| first.or(self.mentioned(&paths, root, root)))
    }

    fn mentioned(&mut self, paths: &[PathRead], module: &Path, root: &Path) -> Option<&'a Path> {
        let mut first = None;
        for mention in paths.iter().filter(|mention| mention.is_within(self.top)) {
            let path = mention.resolve(module, root);
            let changed = if path == module || path == root {
                None
            } else if root.starts_with(&path) && mention.ending().is_empty() {
                // A folder above the stack is most often the start of a longer path, and not all of it is read.
                let first_data = || self.changes.under(&path).find(|changed| doubt::is_data(changed));
                *self.data_under.entry(path.clone()).or_insert_with(first_data)
            } else {
                self.changes.ending_in(&path, mention.ending())
            };
            first = first.or(changed);
        }
        first
    }

    fn module(&mut self, node: &Node<Traits>) -> Trail<'a> {
        let mut trail = Trail::default();
        let none_apart = HashSet::default();
        trail.meet(self.changes.in_module(&node.dir, self.apart.get(node.dir.as_path()).unwrap_or(&none_apart)));
        for call in node.outline.calls.iter().filter(|call| !call.from_test) {
            match &call.target {
                Target::Local(path) => trail.meet(self.changes.on_the_way_to(&node.dir.join(path))),
                Target::Computed | Target::Default(_) => trail.suspect(Uncertainty::Code, &call.place.source.path),
                Target::Remote { .. } => {}
            }
        }
        for folder in node.missing_folders() {
            trail.meet(self.changes.at(&folder));
        }
        let is_cut = node.dead_ends.iter().any(|end| match &end.obstacle {
            Obstacle::Folder(error) => error.kind() != std::io::ErrorKind::NotFound,
            Obstacle::Cycle | Obstacle::TooDeep(_) => true,
            Obstacle::Unchecked | Obstacle::NotFetched(_) | Obstacle::Submodule(_) => false,
        });
        if let Some(place) = node.analysis.unreadable.as_ref().or(is_cut.then_some(&node.dir)) {
            trail.suspect(Uncertainty::Code, place);
        }
        if node.outline.has_unknown_read {
            trail.suspect(Uncertainty::Path, &node.dir);
        }
        trail
    }

    fn unit(&mut self, unit: &Unit, trail: &mut Trail<'a>) {
        // A folder that is there is followed as a module or a unit. One that is not may be gone with this change.
        for folder in unit.dependencies.iter().map(PathBuf::as_path).chain(local_sources(unit)) {
            let is_followed = folder.canonicalize().is_ok_and(|real| self.code.graph.find(&real).is_some());
            trail.meet(if is_followed { self.changes.on_the_way_to(folder) } else { self.changes.at(folder) });
        }
        for path in &unit.reads {
            trail.meet(self.changes.at(path));
        }
        for (folder, ending) in &unit.partial_reads {
            trail.meet(self.changes.ending_in(folder, ending));
        }
        if let Some(source) = unit.source.as_ref().filter(|source| source.value == UnitSource::Unknown) {
            trail.suspect(Uncertainty::Code, &source.place.file);
        }
        for found in &unit.doubts {
            let doubt = match found.kind {
                DoubtKind::Code => continue,
                DoubtKind::Command => Uncertainty::Command,
                DoubtKind::Reads => Uncertainty::Path,
                DoubtKind::Unreadable(_) | DoubtKind::Include | DoubtKind::OtherUnit => Uncertainty::Code,
            };
            trail.suspect(doubt, &found.place.file);
        }
    }
}

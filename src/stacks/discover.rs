//! Finds the folders that are planned by themselves, and loads the modules and units that they lead to.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use rayon::prelude::*;

use super::declare::Checkout;
use super::stack::Tool;
use super::traits::Traits;
use crate::basics::file::relative;
use crate::modules::eval::Value;
use crate::modules::module::{FileName, FilePurpose, Graph, Loader, ModuleId, Node};
use crate::modules::terragrunt::{self, DoubtKind, STACK_FILE, SharedFiles, Unit};

/// The code of the stacks in a checkout, with all that it calls. Folders are canonical.
pub struct StackCode {
    /// The folders that are planned by themselves.
    pub dirs: BTreeSet<PathBuf>,
    /// The units among the stacks, and those that they depend on.
    pub units: BTreeMap<PathBuf, Unit>,
    pub graph: Graph<Traits>,
    /// By module: whether it reads a stack's outputs, or calls a module that does.
    pub leads_to_read: Vec<bool>,
}

/// The folders under `top` that hold Terraform or Terragrunt code. No symlink to a folder is followed.
pub fn folders(top: &Path) -> BTreeSet<PathBuf> {
    let is_wanted = |entry: &ignore::DirEntry| entry.depth() == 0 || !is_skipped(entry.file_name());
    let entries = WalkBuilder::new(top).standard_filters(false).filter_entry(is_wanted).build().flatten();
    entries.filter(|entry| is_code(entry.path())).filter_map(|file| Some(file.path().parent()?.to_owned())).collect()
}

/// Whether `folders` would look into `dir`.
pub fn is_searched(dir: &Path, top: &Path) -> bool {
    dir.strip_prefix(top).is_ok_and(|below| !below.iter().any(is_skipped))
}

fn is_skipped(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with('.') || name == "node_modules" || name == "testdata" || name.ends_with("fixtures")
}

/// Whether a file of this name makes its folder a module or a unit.
pub fn is_code(path: &Path) -> bool {
    FileName::of(path).is_some_and(|name| name.purpose != FilePurpose::Test)
        || terragrunt::FILE_NAMES.iter().chain([&STACK_FILE]).any(|name| path.ends_with(name))
}

pub fn holds_code(dir: &Path) -> bool {
    dir.read_dir().into_iter().flatten().flatten().any(|entry| is_code(&entry.path()))
}

impl StackCode {
    /// Tells which of `folders` are stacks.
    pub fn load(checkout: Checkout, folders: BTreeSet<PathBuf>) -> Self {
        let Checkout { settings, document, files } = checkout;
        let shared = files.for_units();
        let units = read_units(checkout, &shared, &folders);
        let sources: BTreeSet<PathBuf> =
            units.values().flat_map(local_sources).filter_map(|source| files.folder(source).ok()).collect();
        let all: BTreeSet<&PathBuf> = folders.iter().chain(units.keys()).chain(&sources).collect();
        let all: Vec<PathBuf> = all.into_iter().cloned().collect();
        let graph = Loader { files, remote: None, analyse: &Traits::of, known: &|_| None }.load(&all);

        let included: BTreeSet<&Path> = units.values().flat_map(|unit| &unit.includes).map(PathBuf::as_path).collect();
        let stack_files = graph.nodes.iter().filter(|node| node.analysis.has_stack_file);
        let templates = stack_files.flat_map(|node| terragrunt::templates(&node.dir, &shared));
        let templates: BTreeSet<PathBuf> = templates.filter_map(|dir| files.folder(&dir).ok()).collect();
        let expected: BTreeSet<PathBuf> = settings.expect.iter().map(|name| settings.dir.join(name)).collect();
        let is_stack = |dir: &PathBuf| {
            let Some(node) = graph.find(dir).map(|id| &graph.nodes[id]) else { return false };
            let below = dir.strip_prefix(&settings.dir).unwrap_or(dir);
            let is_under = |names: &[&str]| names.iter().any(|name| below.iter().any(|part| part == *name));
            let is_shared = terragrunt::FILE_NAMES.iter().any(|name| included.contains(dir.join(name).as_path()));
            let folder = relative(dir, &settings.dir);
            let entries = document.stack_entries_for(&[&folder]);
            let is_named = entries
                .iter()
                .filter_map(|it| it.paths.as_deref())
                .flatten()
                .any(|it| document.checked_path(it.as_str()) == folder);
            let gets_inputs = entries.iter().any(|it| {
                it.var_files.is_some() || it.variables.is_some() || it.setup.is_some() || it.environments.is_some()
            });
            match units.get(dir) {
                _ if is_named || expected.contains(dir) => true,
                _ if templates.contains(dir) => false,
                _ if node.analysis.has_stack_file => !is_under(&["examples"]),
                Some(unit) => !is_shared && !is_under(&["examples"]) && has_code(unit, node),
                // A module that Terragrunt runs often has an empty `backend` block for it to fill.
                None if sources.contains(dir) || (!units.is_empty() && is_under(&["modules"])) => false,
                None if node.analysis.keeps_state => true,
                None if !node.callers.is_empty() || is_under(&["examples", "tests"]) => false,
                None if is_under(&["test"]) && !is_environment(dir, &folders) => false,
                None if node.outline.looks_like_root => true,
                // Stacks often share their `variable` blocks through a symlink, with var files beside them.
                None if node.analysis.only_declares && node.outline.files.iter().any(|it| graph.is_link_target(it)) => {
                    false
                }
                None => !is_under(&["modules", "module"]) && (gets_inputs || !node.analysis.needs_inputs),
            }
        };
        let dirs = folders.iter().filter(|dir| is_stack(dir)).cloned().collect();
        let mut leads_to_read = vec![false; graph.nodes.len()];
        for (id, node) in graph.order.iter().map(|id| (*id, &graph.nodes[*id])) {
            leads_to_read[id] = node.analysis.reads_state || node.edges.iter().any(|edge| leads_to_read[edge.to]);
        }
        Self { dirs, units, graph, leads_to_read }
    }

    /// The canonical folders of the units that the unit in `dir` depends on.
    pub fn dependencies_of(&self, dir: &Path) -> impl Iterator<Item = PathBuf> + use<'_> {
        let folders = self.units.get(dir).into_iter().flat_map(|unit| &unit.dependencies);
        folders.filter_map(|folder| folder.canonicalize().ok())
    }

    pub fn tool_of(&self, dir: &Path) -> Tool {
        match self.graph.find(dir).map(|id| &self.graph.nodes[id]) {
            Some(node) if node.analysis.has_stack_file => Tool::TerragruntStack,
            _ if self.units.contains_key(dir) => Tool::Terragrunt,
            _ => Tool::Engine,
        }
    }

    /// The modules that an engine runs in for a stack or unit: its own folder, and a unit's local source.
    pub fn roots_of(&self, dir: &Path) -> Vec<ModuleId> {
        let sources = self.units.get(dir).into_iter().flat_map(local_sources).filter_map(|it| it.canonicalize().ok());
        std::iter::once(dir.to_owned()).chain(sources).filter_map(|dir| self.graph.find(&dir)).collect()
    }
}

/// Whether a folder under one named `test` belongs to an environment, as in `envs/test`, and not to a test suite.
fn is_environment(dir: &Path, folders: &BTreeSet<PathBuf>) -> bool {
    let Some(parent) = dir.ancestors().find(|folder| folder.ends_with("test")).and_then(Path::parent) else {
        return false;
    };
    let has_code_under = |top: PathBuf| folders.range(top.clone()..).next().is_some_and(|next| next.starts_with(&top));
    ["dev", "development", "stage", "staging", "prod", "production"]
        .iter()
        .any(|name| has_code_under(parent.join(name)))
}

/// The units in `folders`, and those that they depend on.
fn read_units(checkout: Checkout, shared: &SharedFiles, folders: &BTreeSet<PathBuf>) -> BTreeMap<PathBuf, Unit> {
    let files = checkout.files;
    let mut units = BTreeMap::new();
    let mut seen = folders.clone();
    let mut pending: Vec<PathBuf> = folders.iter().cloned().collect();
    while !pending.is_empty() {
        let read = |dir: PathBuf| Unit::read(&dir, shared, &environment_of(checkout, &dir)).map(|unit| (dir, unit));
        let wave: Vec<(PathBuf, Unit)> = pending.into_par_iter().filter_map(read).collect();
        let dependencies = wave.iter().flat_map(|(_, unit)| &unit.dependencies);
        pending =
            dependencies.filter_map(|dir| files.folder(dir).ok()).filter(|dir| seen.insert(dir.clone())).collect();
        units.extend(wave);
    }
    units
}

/// The values that the key `variables` gives each environment variable in the stacks of a folder.
fn environment_of(checkout: Checkout, dir: &Path) -> BTreeMap<String, Value> {
    let stacks = checkout.declare(dir, Tool::Terragrunt);
    let all = || stacks.iter().map(|declared| &declared.stack.inputs.variables);
    let value = |name: &String| Value::one_of(all().map(|it| it.get(name).map_or(Value::Unknown, Value::text)));
    all().take(1).flat_map(BTreeMap::keys).map(|name| (name.clone(), value(name))).collect()
}

/// The folders in this checkout that a unit may take its module from.
pub fn local_sources(unit: &Unit) -> impl Iterator<Item = &Path> {
    unit.source.iter().flat_map(|source| source.value.folders())
}

/// Whether a unit may have any code to run. Terragrunt passes over one that has none.
fn has_code(unit: &Unit, node: &Node<Traits>) -> bool {
    let is_in_doubt = |doubt: &terragrunt::UnitDoubt| {
        !matches!(doubt.kind, DoubtKind::Reads | DoubtKind::Command | DoubtKind::OtherUnit)
    };
    unit.source.is_some()
        || node.outline.head.is_some()
        || !unit.includes.is_empty()
        || !unit.generated.is_empty()
        || unit.doubts.iter().any(is_in_doubt)
}

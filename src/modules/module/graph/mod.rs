//! Modules and the calls between them. Each folder is read once, however many modules call it.
//!
//! `load.rs` follows the calls, and `order.rs` sorts the modules and cuts the calls that form a cycle.

mod load;
mod order;

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

pub use load::{Fetched, Loader, Remote};

use super::{Call, Outline, Target};
use crate::basics::file::{Boundary, relative, tidy};

/// The position of a module in `Graph::nodes`.
pub type ModuleId = usize;

/// Every module that some folders lead to. `T` is what the graph's user keeps of each module's syntax trees.
pub struct Graph<T = ()> {
    /// The folders that the graph was loaded from come first, in their order.
    pub nodes: Vec<Node<T>>,
    ids: HashMap<PathBuf, ModuleId>,
    /// The fetched packages, by their folders.
    packages: HashMap<PathBuf, Arc<Package>>,
    /// The files that symlinks in the modules lead to. It is filled when first needed.
    link_targets: OnceLock<HashSet<PathBuf>>,
    /// Each module comes after those that it calls, but for calls from tests.
    pub order: Vec<ModuleId>,
}

/// One module.
pub struct Node<T = ()> {
    /// The module's folder, as a canonical path.
    pub dir: PathBuf,
    pub outline: Arc<Outline>,
    pub analysis: Arc<T>,
    /// The download that holds the module, if it was fetched.
    pub package: Option<Arc<Package>>,
    /// The calls that were followed.
    pub edges: Vec<Edge>,
    /// The calls that could not be followed.
    pub dead_ends: Vec<DeadEnd>,
    /// Each call to this module, but for those from tests, as the caller and the position in its `edges`.
    pub callers: Vec<(ModuleId, usize)>,
}

/// A call that leads to a module in the graph.
pub struct Edge {
    pub to: ModuleId,
    /// The position of the call in the caller's outline.
    pub call: usize,
    pub from_test: bool,
    /// Whether the call names a remote source, which `init` installed or tfcheck fetched.
    pub is_remote: bool,
}

/// A call that leads to no module in the graph.
pub struct DeadEnd {
    /// The position of the call in the caller's outline.
    pub call: usize,
    pub obstacle: Obstacle,
}

/// Why a call was not followed.
pub enum Obstacle {
    /// The module is remote and not at hand, or the code does not tell its source.
    Unchecked,
    /// The download failed or is not allowed, for this reason.
    NotFetched(String),
    /// The local folder is missing or cannot be read.
    Folder(io::Error),
    /// The local folder lies in this git submodule, which is not checked out.
    Submodule(String),
    /// The module leads back to its caller.
    Cycle,
    /// The call starts a chain of more calls than this limit.
    TooDeep(usize),
}

/// A downloaded package, which holds one module or several.
pub struct Package {
    /// The canonical path of the folder that holds it.
    pub dir: PathBuf,
    /// The folder of its main module, which a registry may keep below `dir`.
    main: PathBuf,
    /// The package as a report names it, such as `acme/vpc/aws@1.2.0`.
    pub name: String,
    /// Its modules read nothing from outside it.
    boundary: Boundary,
}

impl Package {
    pub fn new(dir: PathBuf, main: PathBuf, name: String) -> Self {
        Self { boundary: Boundary::Within(vec![dir.clone()]), dir, main, name }
    }

    /// A path inside the package as a report shows it, such as `acme/vpc/aws@1.2.0//main.tf`.
    pub fn shown(&self, path: &Path) -> String {
        if path == self.main { self.name.clone() } else { format!("{}//{}", self.name, relative(path, &self.main)) }
    }
}

impl<T> Graph<T> {
    pub fn find(&self, dir: &Path) -> Option<ModuleId> {
        self.ids.get(dir).copied()
    }

    /// Whether a module's file is a symlink to this one.
    pub fn is_link_target(&self, file: &Path) -> bool {
        let all = || self.nodes.iter().flat_map(|node| &node.outline.link_targets).cloned().collect();
        self.link_targets.get_or_init(all).contains(file)
    }

    /// The fetched package that holds a file or a folder.
    pub fn package_of(&self, path: &Path) -> Option<&Package> {
        if self.packages.is_empty() {
            return None;
        }
        path.ancestors().find_map(|folder| self.packages.get(folder)).map(Arc::as_ref)
    }

    /// The nearest call outside any download by which `start` comes to a module of `package`.
    pub fn call_into(&self, start: ModuleId, package: &Package) -> Option<&Call> {
        let mut reached = BTreeSet::from([start]);
        let mut queue = VecDeque::from([(start, None)]);
        while let Some((id, way_in)) = queue.pop_front() {
            let node = &self.nodes[id];
            if node.package.as_ref().is_some_and(|own| own.dir == package.dir) {
                return way_in;
            }
            for edge in node.edges.iter().filter(|edge| reached.insert(edge.to)) {
                queue.push_back((edge.to, if node.package.is_none() { Some(node.call(edge)) } else { way_in }));
            }
        }
        None
    }

    /// The modules in `start`, and those that the calls which pass `test` lead to, in the order of their ids.
    pub fn closure(&self, start: impl IntoIterator<Item = ModuleId>, test: impl Fn(&Edge) -> bool) -> Vec<ModuleId> {
        let mut reached = BTreeSet::new();
        let mut pending = Vec::from_iter(start);
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.nodes[id].edges.iter().filter(|edge| test(edge)).map(|edge| edge.to));
            }
        }
        reached.into_iter().collect()
    }

    /// The same as `closure`, through local calls alone.
    pub fn local_closure(&self, start: impl IntoIterator<Item = ModuleId>, test: fn(&Edge) -> bool) -> Vec<ModuleId> {
        self.closure(start, |edge| !edge.is_remote && test(edge))
    }
}

impl<T> Node<T> {
    pub fn call(&self, edge: &Edge) -> &Call {
        &self.outline.calls[edge.call]
    }

    /// The folders that the module's local calls name, but that are missing or cannot be read.
    pub fn missing_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.dead_ends.iter().filter_map(|end| match (&end.obstacle, &self.outline.calls[end.call].target) {
            (Obstacle::Folder(_) | Obstacle::Submodule(_), Target::Local(path)) => Some(tidy(&self.dir.join(path))),
            _ => None,
        })
    }

    /// The files and folders that the code reads beside its own files, when an engine runs in `root`.
    pub fn paths_read(&self, root: &Path) -> impl Iterator<Item = PathBuf> {
        self.outline.reads.iter().map(move |read| read.resolve(&self.dir, root))
    }
}

//! Builds the graph in waves: it reads some folders in parallel, then the new ones that their calls lead to.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{DeadEnd, Edge, Graph, Node, Obstacle, Package};
use crate::modules::module::installed::Installed;
use crate::modules::module::{Call, Files, Outline, Parsed, Target, submodule};
use crate::modules::terragrunt::SharedFiles;

/// How many remote calls in a row are fetched.
const MAX_FETCH_DEPTH: usize = 10;

/// A downloaded package, and the canonical path of a module in it.
pub type Fetched = (Arc<Package>, PathBuf);

/// Fetches remote modules. It is given each call's source and `version`, and answers for each, in the same order,
/// with the module or with the reason for a failure.
pub type Remote<'a> = &'a (dyn Fn(&[(&str, Option<&str>)]) -> Vec<Result<Fetched, String>> + Sync);

/// How a graph is read.
pub struct Loader<'a, T> {
    pub files: Files<'a>,
    /// Without it, a remote call is followed only to the copy that `init` left.
    pub remote: Option<Remote<'a>>,
    /// Gives what a node keeps of a folder's syntax trees.
    pub analyse: &'a (dyn Fn(&Parsed) -> T + Sync),
    /// Gives the node of another graph for a folder that need not be read again.
    pub known: &'a (dyn Fn(&Path) -> Option<&'a Node<T>> + Sync),
}

/// A module's folder, with the package that holds it if it was fetched.
struct Destination {
    dir: PathBuf,
    package: Option<Arc<Package>>,
    /// How many fetched calls first led to it.
    depth: usize,
}

/// A node that has no edges yet, with where each of its calls leads.
struct Unlinked<T> {
    node: Node<T>,
    depth: usize,
    destinations: Vec<Result<Destination, Obstacle>>,
}

impl Graph {
    /// The modules in `dirs`, which are canonical, distinct and get the first ids, and all that they call.
    pub fn load(files: Files, dirs: &[PathBuf]) -> Self {
        Loader { files, remote: None, analyse: &|_| (), known: &|_| None }.load(dirs)
    }
}

impl<T: Send + Sync> Loader<'_, T> {
    /// The modules in `dirs`, which are canonical, distinct and get the first ids, and all that they call.
    pub fn load(&self, dirs: &[PathBuf]) -> Graph<T> {
        let installed = Installed::read(self.files, dirs);
        let shared = self.files.for_units();
        let ids = dirs.iter().cloned().zip(0..).collect();
        let mut graph = Graph {
            nodes: Vec::new(),
            ids,
            packages: Default::default(),
            link_targets: Default::default(),
            order: Vec::new(),
        };
        let mut pending: Vec<_> =
            dirs.iter().map(|dir| Destination { dir: dir.clone(), package: None, depth: 0 }).collect();
        while !pending.is_empty() {
            let folders = std::mem::take(&mut pending);
            // Modules differ much in size, so each is a task of its own.
            let mut wave: Vec<_> =
                folders.into_par_iter().with_max_len(1).map(|folder| self.read(folder, &installed, &shared)).collect();
            if let Some(remote) = self.remote {
                fetch(remote, &mut wave);
            }
            for unlinked in wave {
                graph.link(unlinked, &mut pending);
            }
        }
        graph.sort();
        graph
    }

    fn read(
        &self,
        Destination { dir, package, depth }: Destination,
        installed: &Installed,
        shared: &SharedFiles,
    ) -> Unlinked<T> {
        let files = self.files.inside(package.as_ref().map(|package| &package.boundary));
        let (outline, analysis) = match (self.known)(&dir) {
            Some(node) => (Arc::clone(&node.outline), Arc::clone(&node.analysis)),
            None => {
                let of_package = package.as_ref().map(|_| files.for_units());
                let (outline, analysis) =
                    Outline::read(files, of_package.as_ref().unwrap_or(shared), &dir, self.analyse);
                (Arc::new(outline), Arc::new(analysis))
            }
        };
        let follow = |call: &Call| {
            let folder = match &call.target {
                Target::Local(path) => local_folder(files, &dir.join(path))?,
                Target::Default(path) => files.folder(&dir.join(path)).map_err(|_| Obstacle::Unchecked)?,
                Target::Remote { source, version } => {
                    installed.find(&dir, &call.name, source, version.as_deref()).ok_or(Obstacle::Unchecked)?.to_owned()
                }
                Target::Computed => return Err(Obstacle::Unchecked),
            };
            Ok(Destination { dir: folder, package: package.clone(), depth })
        };
        let destinations = outline.calls.iter().map(follow).collect();
        let (edges, dead_ends, callers) = Default::default();
        Unlinked { node: Node { dir, outline, analysis, package, edges, dead_ends, callers }, depth, destinations }
    }
}

/// The canonical path of the folder that a local call names.
fn local_folder(files: Files, path: &Path) -> Result<PathBuf, Obstacle> {
    let folder = files.folder(path);
    let is_absent =
        folder.as_ref().map_or_else(|error| error.kind() == ErrorKind::NotFound, |dir| submodule::is_empty(files, dir));
    match is_absent.then(|| submodule::absent_around(files, path)).flatten() {
        Some(name) => Err(Obstacle::Submodule(name)),
        None => folder.map_err(Obstacle::Folder),
    }
}

/// Fetches, all at once, the remote modules of a wave that `init` has not installed.
fn fetch<T>(remote: Remote, wave: &mut [Unlinked<T>]) {
    let mut sources = Vec::new();
    let mut slots = Vec::new();
    for Unlinked { node, depth, destinations } in wave {
        for (call, destination) in node.outline.calls.iter().zip(destinations) {
            let Target::Remote { source, version } = &call.target else { continue };
            // The tests of a remote module are no concern of its callers.
            if destination.is_ok() || (call.from_test && node.package.is_some()) {
                continue;
            }
            if call.has_unknown_version {
                *destination =
                    Err(Obstacle::NotFetched("its version depends on a value that the code does not hold".into()));
            } else if *depth >= MAX_FETCH_DEPTH {
                let why = format!("it is past the limit of {MAX_FETCH_DEPTH} remote calls in a row");
                *destination = Err(Obstacle::NotFetched(why));
            } else {
                sources.push((source.as_str(), version.as_deref()));
                slots.push((destination, *depth + 1));
            }
        }
    }
    for ((slot, depth), answer) in slots.into_iter().zip(remote(&sources)) {
        *slot = match answer {
            Ok((package, dir)) => Ok(Destination { dir, package: Some(package), depth }),
            Err(why) => Err(Obstacle::NotFetched(why)),
        };
    }
}

impl<T> Graph<T> {
    /// Adds a node with its edges. A folder that is new gets the next id, and joins `pending`.
    fn link(&mut self, Unlinked { mut node, destinations, .. }: Unlinked<T>, pending: &mut Vec<Destination>) {
        for (index, (call, destination)) in node.outline.calls.iter().zip(destinations).enumerate() {
            match destination {
                Ok(destination) => {
                    let next = self.ids.len();
                    let to = *self.ids.entry(destination.dir.clone()).or_insert(next);
                    if to == next {
                        pending.push(destination);
                    }
                    let is_remote = matches!(call.target, Target::Remote { .. });
                    node.edges.push(Edge { to, call: index, from_test: call.from_test, is_remote });
                }
                Err(obstacle) => node.dead_ends.push(DeadEnd { call: index, obstacle }),
            }
        }
        if let Some(package) = &node.package {
            self.packages.insert(package.dir.clone(), Arc::clone(package));
        }
        self.nodes.push(node);
    }
}

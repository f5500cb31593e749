//! Builds the graph in waves: it reads some folders in parallel, then the new ones that their calls lead to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{DeadEnd, Edge, Graph, Node, Obstacle, Package};
use crate::module::installed::Installed;
use crate::module::{Call, Files, Outline, Parsed, Target};

/// Fetches remote modules. It is given each call's source and `version`, and answers for each, in the same order,
/// with the package and the module's canonical folder in it, or with the reason for a failure.
pub type Remote<'a> = &'a (dyn Fn(&[(&str, Option<&str>)]) -> Vec<Result<(Arc<Package>, PathBuf), String>> + Sync);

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
}

/// A node that has no edges yet, with where each of its calls leads.
type Unlinked<T> = (Node<T>, Vec<Result<Destination, Obstacle>>);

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
        let mut graph = Graph { nodes: Vec::new(), ids: dirs.iter().cloned().zip(0..).collect(), order: Vec::new() };
        let mut pending: Vec<_> = dirs.iter().map(|dir| Destination { dir: dir.clone(), package: None }).collect();
        while !pending.is_empty() {
            let folders = std::mem::take(&mut pending);
            let mut wave: Vec<_> = folders.into_par_iter().map(|folder| self.read(folder, &installed)).collect();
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

    fn read(&self, Destination { dir, package }: Destination, installed: &Installed) -> Unlinked<T> {
        let files = self.files.inside(package.as_ref().map(|package| &package.boundary));
        let (outline, analysis) = match (self.known)(&dir) {
            Some(node) => (Arc::clone(&node.outline), Arc::clone(&node.analysis)),
            None => {
                let (outline, analysis) = Outline::read(files, &dir, self.analyse);
                (Arc::new(outline), Arc::new(analysis))
            }
        };
        let follow = |call: &Call| {
            let folder = match &call.target {
                Target::Local(path) => files.folder(&dir.join(path)).map_err(Obstacle::Folder)?,
                Target::Default(path) => files.folder(&dir.join(path)).map_err(|_| Obstacle::Unchecked)?,
                Target::Remote { source, version } => {
                    installed.find(&dir, &call.name, source, version.as_deref()).ok_or(Obstacle::Unchecked)?.to_owned()
                }
                Target::Computed => return Err(Obstacle::Unchecked),
            };
            Ok(Destination { dir: folder, package: package.clone() })
        };
        let destinations = outline.calls.iter().map(follow).collect();
        let (edges, dead_ends, callers) = Default::default();
        (Node { dir, outline, analysis, package, edges, dead_ends, callers }, destinations)
    }
}

/// Fetches, all at once, the remote modules of a wave that `init` has not installed.
fn fetch<T>(remote: Remote, wave: &mut [Unlinked<T>]) {
    let mut sources = Vec::new();
    let mut slots = Vec::new();
    for (node, destinations) in wave {
        for (call, destination) in node.outline.calls.iter().zip(destinations) {
            // The tests of a remote module are no concern of its callers.
            let is_needed = destination.is_err() && !(call.from_test && node.package.is_some());
            if let (Target::Remote { source, version }, true) = (&call.target, is_needed) {
                sources.push((source.as_str(), version.as_deref()));
                slots.push(destination);
            }
        }
    }
    for (slot, answer) in slots.into_iter().zip(remote(&sources)) {
        *slot = answer.map(|(package, dir)| Destination { dir, package: Some(package) }).map_err(Obstacle::NotFetched);
    }
}

impl<T> Graph<T> {
    /// Adds a node with its edges. A folder that is new gets the next id, and joins `pending`.
    fn link(&mut self, (mut node, destinations): Unlinked<T>, pending: &mut Vec<Destination>) {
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
        self.nodes.push(node);
    }
}

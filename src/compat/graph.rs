//! Modules and the calls between them. Each folder is read once, however many modules call it.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::analysis::{Analysis, SeenCall};
use super::cause::Applies;
use super::{Cause, Compatibility, Reason, Role, Versions};
use crate::file::tidy;
use crate::module::{Files, Installed, Location, Target};
use crate::prose;

pub type ModuleId = usize;

/// Each module of a chain is traced to its end, which takes quadratic time.
const MAX_CALL_DEPTH: usize = 100;

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    ids: HashMap<PathBuf, ModuleId>,
    /// Each module comes after those that it calls, but for calls from tests.
    pub order: Vec<ModuleId>,
}

pub struct Node {
    /// Canonical.
    pub dir: PathBuf,
    pub analysis: Arc<Analysis>,
    pub edges: Vec<Edge>,
    /// What is wrong with its calls, and what real engines said of it.
    faults: Vec<Cause>,
    /// The folders that its calls name, but that are not there.
    pub missing: Vec<PathBuf>,
    /// The sources of the calls that could not be followed, its own and those of the modules that it calls.
    pub unchecked: BTreeSet<String>,
    /// What holds however the module is used, with what it inherits.
    always: Compatibility,
    /// That, and what holds for it as a child.
    as_child: Compatibility,
}

pub struct Edge {
    pub to: ModuleId,
    call: usize,
    /// Those that see the call.
    pub releases: Versions,
    pub from_test: bool,
    pub is_remote: bool,
}

impl Graph {
    /// Reads the modules in `dirs`, which get the first ids, and all that they call. `known` saves reading a folder.
    pub fn load(files: Files, dirs: &[PathBuf], known: &(dyn Fn(&Path) -> Option<Arc<Analysis>> + Sync)) -> Self {
        let installed = Installed::read(files, dirs);
        let mut graph = Self::default();
        let mut pending = dirs.to_vec();
        graph.ids.extend(dirs.iter().cloned().zip(0..));
        while !pending.is_empty() {
            let read = |dir: PathBuf| {
                let analysis = known(&dir).unwrap_or_else(|| Arc::new(Analysis::of(files, &dir)));
                Node::new(files, &installed, dir, analysis)
            };
            let wave: Vec<_> = std::mem::take(&mut pending).into_par_iter().map(read).collect();
            for (mut node, targets) in wave {
                for (edge, dir) in node.edges.iter_mut().zip(targets) {
                    let next = graph.ids.len();
                    edge.to = *graph.ids.entry(dir).or_insert_with_key(|dir| {
                        pending.push(dir.clone());
                        next
                    });
                }
                graph.nodes.push(node);
            }
        }
        graph.sort();
        graph.cut_long_chains();
        for id in graph.order.clone() {
            graph.settle(id);
        }
        graph
    }

    pub fn find(&self, dir: &Path) -> Option<ModuleId> {
        self.ids.get(dir).copied()
    }

    /// `start`, and the modules that local calls which pass the test lead to.
    pub fn local_closure(&self, start: impl IntoIterator<Item = ModuleId>, test: fn(&Edge) -> bool) -> Vec<ModuleId> {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(start));
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.nodes[id].edges.iter().filter(|it| !it.is_remote && test(it)).map(|it| it.to));
            }
        }
        reached.into_iter().collect()
    }

    /// The module's compatibility with all that it calls.
    pub fn compatibility(&self, id: ModuleId, role: Role) -> Compatibility {
        let node = &self.nodes[id];
        let by_role = node.causes().filter(|cause| cause.applies != Applies::Always && cause.applies.to(role));
        let tested = node.edges.iter().filter(|edge| edge.from_test);
        let tested = tested
            .map(|edge| Compatibility { unfit: Versions::default(), ..self.inherited(edge).within(&edge.releases) });
        by_role.map(|cause| cause.compatibility.clone()).chain(tested).chain([node.always.clone()]).collect()
    }

    /// What a caller gets from the module at the end of `edge`. A test runs that module as a root.
    pub(super) fn inherited(&self, edge: &Edge) -> &Compatibility {
        let node = &self.nodes[edge.to];
        if edge.from_test { &node.always } else { &node.as_child }
    }

    /// Adds a cause that the module's callers do not inherit.
    pub fn add_in_place(&mut self, id: ModuleId, cause: Cause) {
        self.nodes[id].faults.push(Cause { applies: Applies::InPlace, ..cause });
    }

    /// Fills `order`, and turns each call that closes a cycle into a fault. A loop, since chains can be long.
    fn sort(&mut self) {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            NotYet,
            Open,
            Done,
        }
        let mut visits = vec![Visit::NotYet; self.nodes.len()];
        for start in 0..self.nodes.len() {
            let mut stack = Vec::from_iter((visits[start] == Visit::NotYet).then_some((start, 0)));
            while let Some((id, index)) = stack.pop() {
                visits[id] = Visit::Open;
                let node = &mut self.nodes[id];
                match node.edges.get(index) {
                    None => {
                        visits[id] = Visit::Done;
                        self.order.push(id);
                    }
                    Some(edge) if edge.from_test || visits[edge.to] == Visit::Done => stack.push((id, index + 1)),
                    Some(edge) if visits[edge.to] == Visit::NotYet => stack.extend([(id, index + 1), (edge.to, 0)]),
                    Some(_) => {
                        let edge = node.edges.swap_remove(index);
                        let why = "calls a module that leads back to this one; remove one of the calls".to_owned();
                        let place = node.call_place(&edge);
                        node.faults.push(Cause::certain(Reason::Unreadable(why), place, &edge.releases));
                        stack.push((id, index));
                    }
                }
            }
        }
    }

    /// Turns each call that starts a chain past the limit into a fault.
    fn cut_long_chains(&mut self) {
        let mut depths = vec![0; self.nodes.len()];
        for &id in &self.order {
            let node = &mut self.nodes[id];
            let is_too_long = |edge: &mut Edge| !edge.from_test && depths[edge.to] >= MAX_CALL_DEPTH;
            for edge in node.edges.extract_if(.., is_too_long).collect::<Vec<_>>() {
                let why = format!("starts a chain of calls past the limit of {MAX_CALL_DEPTH} levels");
                node.faults.push(Cause::unseen(why, node.call_place(&edge), &edge.releases));
            }
            let calls = node.edges.iter().filter(|edge| !edge.from_test);
            depths[id] = calls.map(|edge| depths[edge.to] + 1).max().unwrap_or(0);
        }
    }

    /// Works out a module's compatibility once those that it calls have theirs.
    fn settle(&mut self, id: ModuleId) {
        let node = &self.nodes[id];
        let calls = || node.edges.iter().filter(|edge| !edge.from_test);
        let mismatches: Vec<Cause> = calls().filter_map(|edge| node.mismatch(edge, &self.nodes[edge.to])).collect();
        let own = |applies| node.causes().chain(&mismatches).filter(move |it| it.applies == applies);
        let inherited = calls().map(|edge| self.inherited(edge).within(&edge.releases));
        let always: Compatibility =
            own(Applies::Always).map(|cause| cause.compatibility.clone()).chain(inherited).collect();
        let as_child = own(Applies::AsChild).map(|cause| cause.compatibility.clone()).chain([always.clone()]).collect();
        let unchecked: Vec<String> = calls().flat_map(|edge| self.nodes[edge.to].unchecked.iter().cloned()).collect();
        let node = &mut self.nodes[id];
        (node.always, node.as_child) = (always, as_child);
        node.faults.extend(mismatches);
        node.unchecked.extend(unchecked);
    }
}

impl Node {
    /// Comes with the folder that each edge leads to.
    fn new(files: Files, installed: &Installed, dir: PathBuf, analysis: Arc<Analysis>) -> (Self, Vec<PathBuf>) {
        let (mut edges, mut targets, mut faults, mut missing) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut unchecked = BTreeSet::new();
        for (index, SeenCall { call, releases, applies }) in analysis.calls.iter().enumerate() {
            let from_test = *applies == Applies::InPlace;
            let target = match &call.target {
                Target::Local(path) => files.folder(&dir.join(path)).map(Some).map_err(|error| (path, error)),
                Target::Default(path) => Ok(files.folder(&dir.join(path)).ok()),
                Target::Remote { source, version } => {
                    Ok(installed.find(&dir, &call.name, source, version.as_deref()).map(Path::to_owned))
                }
                Target::Computed => Ok(None),
            };
            match target {
                Ok(Some(target)) => {
                    let is_remote = matches!(call.target, Target::Remote { .. });
                    edges.push(Edge { to: 0, call: index, releases: releases.clone(), from_test, is_remote });
                    targets.push(target);
                }
                Ok(None) => drop(unchecked.insert(call.shown_source())),
                Err((path, error)) => {
                    let (source, place) = (prose::code(path), call.place.clone());
                    let fault = if error.kind() == ErrorKind::NotFound {
                        let why = format!("calls {source}, but there is no such folder; correct the `source`");
                        Cause::certain(Reason::Unreadable(why), place, releases)
                    } else {
                        Cause::unseen(format!("calls {source}, which cannot be read: {error}"), place, releases)
                    };
                    faults.push(if from_test { fault.in_tests() } else { fault });
                    missing.push(tidy(&dir.join(path)));
                }
            }
        }
        let (always, as_child) = Default::default();
        (Self { dir, analysis, edges, faults, missing, unchecked, always, as_child }, targets)
    }

    pub fn causes(&self) -> impl Iterator<Item = &Cause> {
        self.analysis.causes.iter().chain(&self.faults)
    }

    fn call_place(&self, edge: &Edge) -> Location {
        self.analysis.calls[edge.call].call.place.clone()
    }

    /// An input or an output that the call needs, but that some of its releases do not see in the child.
    fn mismatch(&self, edge: &Edge, child: &Self) -> Option<Cause> {
        let needs = self.analysis.calls[edge.call].call.needs.iter();
        let mut lacking = needs.filter_map(|it| Some((it, child.analysis.undeclared.get(it)?.and(&edge.releases))));
        let (address, releases) = lacking.find(|(_, releases)| !releases.is_empty())?;
        let why = format!("calls a module for {}, which only another engine's files declare", prose::code(address));
        Some(Cause::certain(Reason::Mistake(why), self.call_place(edge), &releases))
    }
}

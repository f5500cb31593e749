//! The graph of calls with every analysis of each module, and a handle for walking it.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashSet;

use super::inherit::Inherited;
use super::{Analyses, Role, Versions};
use crate::modules::interface::Interface;
use crate::modules::module::{Call, Files, Graph, Loader, ModuleId, Node, Remote};
use crate::modules::provider::ProviderTrees;

/// The graph of calls, with what each module inherits through it. It can be used as a `Graph`.
pub struct AnalysedGraph {
    graph: Graph<Analyses>,
    /// There is one entry for each node.
    pub(super) inherited: Vec<Inherited>,
    pub providers: ProviderTrees,
    /// For each node, what its callers admit. It is filled when first needed.
    admitted_above: OnceLock<Vec<HashSet<Versions>>>,
}

/// One module of an `AnalysedGraph`.
#[derive(Clone, Copy)]
pub struct AnalysedModule<'a> {
    pub graph: &'a AnalysedGraph,
    pub id: ModuleId,
}

/// A call in a module's code, with the modules at both of its ends.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub caller: AnalysedModule<'a>,
    pub call: &'a Call,
    pub child: AnalysedModule<'a>,
    /// Whether the call names a remote source, which `init` installed or tfcheck fetched.
    pub is_remote: bool,
}

impl AnalysedGraph {
    /// Reads the modules in `dirs`, which get the first ids, and all that they call. `known` saves reading a folder.
    pub fn load<'a>(
        files: Files<'a>,
        remote: Option<Remote<'a>>,
        dirs: &[PathBuf],
        known: &'a (dyn Fn(&Path) -> Option<&'a Node<Analyses>> + Sync),
    ) -> Self {
        let graph = Loader { files, remote, analyse: &Analyses::of, known }.load(dirs);
        let providers = ProviderTrees::of(&graph, files, |analyses| &analyses.providers);
        Self { inherited: Inherited::of_all(&graph), providers, graph, admitted_above: OnceLock::new() }
    }

    pub fn module(&self, id: ModuleId) -> AnalysedModule<'_> {
        AnalysedModule { graph: self, id }
    }

    /// Each distinct set of releases that a caller of the module admits, at any distance.
    pub fn admitted_by_callers(&self, id: ModuleId) -> &HashSet<Versions> {
        let hand_down = || {
            let mut all = vec![HashSet::default(); self.nodes.len()];
            for &caller in self.order.iter().rev() {
                let mut sets = all[caller].clone();
                sets.insert(self.compatibility(caller, Role::Either).admitted());
                for edge in self.nodes[caller].edges.iter().filter(|edge| !edge.from_test) {
                    all[edge.to].extend(sets.iter().cloned());
                }
            }
            all
        };
        &self.admitted_above.get_or_init(hand_down)[id]
    }
}

impl Deref for AnalysedGraph {
    type Target = Graph<Analyses>;

    fn deref(&self) -> &Self::Target {
        &self.graph
    }
}

impl<'a> AnalysedModule<'a> {
    pub fn node(self) -> &'a Node<Analyses> {
        &self.graph.nodes[self.id]
    }

    pub fn interface(self) -> &'a Interface {
        &self.node().analysis.interface
    }

    /// Every call in the module's code, whether or not it was followed.
    pub fn calls(self) -> impl Iterator<Item = &'a Call> {
        self.node().outline.calls.iter().filter(|call| !call.from_test)
    }

    /// The calls in the module's code that were followed.
    pub fn children(self) -> impl Iterator<Item = Link<'a>> {
        let edges = self.node().edges.iter().enumerate();
        edges.filter(|(_, edge)| !edge.from_test).map(move |(index, _)| self.link(index))
    }

    /// The calls that lead to the module, but for those from tests.
    pub fn callers(self) -> impl Iterator<Item = Link<'a>> {
        self.node().callers.iter().map(move |&(caller, index)| self.graph.module(caller).link(index))
    }

    fn link(self, index: usize) -> Link<'a> {
        let edge = &self.node().edges[index];
        Link {
            caller: self,
            call: self.node().call(edge),
            child: self.graph.module(edge.to),
            is_remote: edge.is_remote,
        }
    }
}

//! Adds up each module's compatibility with that of the modules that it calls.

use std::collections::BTreeMap;

use super::calls::{self, call_readers};
use super::cause::Applies;
use super::{AnalysedGraph, Analyses, Cause, Compatibility, Role, Versions};
use crate::modules::module::{Call, Edge, Graph, Location, ModuleId, Node, Obstacle, Overlay};

/// The calls that could not be followed, by their sources. A reason is there unless the module is simply not at hand.
pub type Unchecked = BTreeMap<String, Option<String>>;

/// What holds for a module once its calls are followed.
#[derive(Default)]
pub struct Inherited {
    /// What is wrong with its calls, and what real engines said of it.
    faults: Vec<Cause>,
    /// Its own unchecked calls, and those of the modules that it calls.
    unchecked: Unchecked,
    /// What it gets from the modules that it calls.
    from_calls: Compatibility,
    /// What it gets from its source, if it is a Terragrunt unit.
    from_source: Compatibility,
    /// Its compatibility however it is used.
    always: Compatibility,
    /// Its compatibility when another module calls it.
    as_child: Compatibility,
    /// Whether it, or a module that it calls, has a file or a constraint that cannot be read.
    has_malformed: bool,
    /// How many causes and calls a search below it can meet at most.
    tree_size: usize,
}

/// How a module comes to be run, which decides the causes that count.
#[derive(Clone, Copy)]
pub enum Usage<'a> {
    /// An engine runs in the module's own folder.
    InPlace(Role),
    Called,
    /// A test of another module runs it.
    Tested,
    /// It is the source of a Terragrunt unit.
    Source(&'a Overlay),
}

impl<'a> Usage<'a> {
    pub fn of(call: &'a Call) -> Self {
        match &call.overlay {
            Some(overlay) => Self::Source(overlay),
            None if call.from_test => Self::Tested,
            None => Self::Called,
        }
    }

    pub fn counts(self, cause: &Cause) -> bool {
        match self {
            Self::InPlace(role) => cause.applies.to(role),
            Self::Called => matches!(cause.applies, Applies::Always | Applies::AsChild),
            Self::Tested => cause.applies == Applies::Always,
            Self::Source(overlay) => {
                let is_replaced = overlay.replaces(&cause.place.source.path)
                    || (overlay.replaces_constraints && cause.is_constraint());
                matches!(cause.applies, Applies::Always | Applies::AsRoot | Applies::UnlessCalled) && !is_replaced
            }
        }
    }
}

impl Inherited {
    /// One entry for each node of the graph.
    pub(super) fn of_all(graph: &Graph<Analyses>) -> Vec<Self> {
        let mut all: Vec<Self> = graph.nodes.iter().map(|_| Self::default()).collect();
        for &id in &graph.order {
            all[id] = Self::of(graph, &graph.nodes[id], &all);
        }
        all
    }

    /// `settled` already holds the entries of the modules that `node` calls.
    fn of(graph: &Graph<Analyses>, node: &Node<Analyses>, settled: &[Self]) -> Self {
        let mut own = Self::of_dead_ends(node);
        let mut parts = Vec::new();
        for edge in node.edges.iter().filter(|edge| !edge.from_test) {
            let (call, child, child_node) = (node.call(edge), &settled[edge.to], &graph.nodes[edge.to]);
            own.faults.extend(calls::mismatch(node, call, child_node));
            own.faults.extend(calls::features(node, call, Some(child_node)));
            own.unchecked.extend(child.unchecked.clone());
            own.has_malformed |= child.has_malformed;
            own.tree_size = own.tree_size.saturating_add(child.tree_size).saturating_add(1);
            if call.overlay.is_some() {
                own.from_source = child.compatibility(child_node, Usage::of(call));
                parts.push(own.from_source.clone());
            } else {
                parts.push(child.as_child.within(&call_readers(call)));
            }
        }
        own.from_calls = parts.into_iter().collect();
        own.always = own.compatibility(node, Usage::Tested);
        own.as_child = own.compatibility(node, Usage::Called);
        let has_malformed = own.causes(node).any(Cause::is_malformed);
        own.has_malformed |= has_malformed;
        own.tree_size = own.tree_size.saturating_add(own.causes(node).count());
        own
    }

    fn of_dead_ends(node: &Node<Analyses>) -> Self {
        let mut own = Self::default();
        for end in &node.dead_ends {
            let call = &node.outline.calls[end.call];
            own.faults.extend(calls::features(node, call, None));
            match (calls::fault(call, end), &end.obstacle) {
                (Some(fault), _) if call.from_test => own.faults.push(fault.in_tests()),
                (Some(fault), _) => own.faults.push(fault),
                // The tests of a download are never run.
                (None, _) if call.from_test && node.package.is_some() => {}
                (None, Obstacle::NotFetched(why)) => own.unchecked.extend([(call.shown_source(), Some(why.clone()))]),
                (None, _) => own.unchecked.extend([(call.shown_source(), None)]),
            }
        }
        own.unchecked.extend(node.outline.doubts.iter().map(unchecked_setting));
        own
    }

    fn causes<'a>(&'a self, node: &'a Node<Analyses>) -> impl Iterator<Item = &'a Cause> {
        node.analysis.engines.causes.iter().chain(&self.faults)
    }

    fn compatibility(&self, node: &Node<Analyses>, usage: Usage) -> Compatibility {
        let counting = self.causes(node).filter(|cause| usage.counts(cause));
        counting.map(|cause| cause.compatibility.clone()).chain([self.from_calls.clone()]).collect()
    }
}

impl AnalysedGraph {
    /// The causes in the module's own files and calls.
    pub fn causes(&self, id: ModuleId) -> impl Iterator<Item = &Cause> {
        self.inherited[id].causes(&self.nodes[id])
    }

    /// The calls that could not be followed, in the module and in those that it calls.
    pub fn unchecked(&self, id: ModuleId) -> &Unchecked {
        &self.inherited[id].unchecked
    }

    /// Whether the module, or one that it calls or tests, has a file or a constraint that cannot be read.
    pub fn has_malformed(&self, id: ModuleId) -> bool {
        self.inherited[id].has_malformed
            || self.nodes[id].edges.iter().any(|edge| self.inherited[edge.to].has_malformed)
    }

    /// How many causes and calls a search from the module can meet at most.
    pub fn tree_size(&self, id: ModuleId) -> usize {
        self.inherited[id].tree_size
    }

    /// The module's compatibility with all that it calls.
    pub fn compatibility(&self, id: ModuleId, role: Role) -> Compatibility {
        let mut compatibility = self.inherited[id].compatibility(&self.nodes[id], Usage::InPlace(role));
        for edge in self.nodes[id].edges.iter().filter(|edge| edge.from_test) {
            let tested = self.inherited(id, edge).within(&self.readers(id, edge));
            compatibility.add(&Compatibility { unfit: Versions::default(), ..tested });
        }
        compatibility
    }

    /// The module's compatibility however it is used, and so without its tests.
    pub fn for_callers(&self, id: ModuleId) -> &Compatibility {
        &self.inherited[id].always
    }

    /// The releases that the constraints of the modules which this one calls or tests refuse.
    pub fn refused_by_children(&self, id: ModuleId) -> Versions {
        let refused = |edge| self.inherited(id, edge).refused.and(&self.readers(id, edge));
        self.nodes[id].edges.iter().map(refused).collect()
    }

    /// What `caller` gets from the module at the end of `edge`.
    pub(super) fn inherited(&self, caller: ModuleId, edge: &Edge) -> &Compatibility {
        match Usage::of(self.nodes[caller].call(edge)) {
            Usage::Source(_) => &self.inherited[caller].from_source,
            Usage::Tested => &self.inherited[edge.to].always,
            Usage::Called | Usage::InPlace(_) => &self.inherited[edge.to].as_child,
        }
    }

    /// The releases that read the file with the call that `edge` stands for.
    pub(super) fn readers(&self, caller: ModuleId, edge: &Edge) -> Versions {
        call_readers(self.nodes[caller].call(edge))
    }

    /// Adds a cause that the module's callers do not inherit.
    pub fn add_in_place(&mut self, id: ModuleId, cause: Cause) {
        self.inherited[id].faults.push(Cause { applies: Applies::InPlace, ..cause });
    }
}

fn unchecked_setting(place: &Location) -> (String, Option<String>) {
    let file = place.source.path.file_name().unwrap_or_default().to_string_lossy();
    (format!("{file}:{}", place.line()), Some("its value is known only when Terragrunt runs".to_owned()))
}

//! Adds up each module's compatibility with that of the modules that it calls.

use std::collections::BTreeMap;

use super::calls::{self, call_readers};
use super::role::Applies;
use super::{Analyses, Cause, Compatibility, Role};
use crate::modules::module::{Call, Graph, Location, Node, Obstacle, Overlay};

/// The calls that could not be followed, by their sources. A reason is there unless the module is simply not at hand.
pub type Unchecked = BTreeMap<String, Option<String>>;

/// What holds for a module once its calls are followed.
#[derive(Default)]
pub struct Inherited {
    /// What is wrong with its calls, and what real engines said of it.
    pub(super) faults: Vec<Cause>,
    /// Its own unchecked calls, and those of the modules that it calls.
    pub(super) unchecked: Unchecked,
    /// What it gets from the modules that it calls.
    from_calls: Compatibility,
    /// What it gets from its source, if it is a Terragrunt unit.
    pub(super) from_source: Compatibility,
    /// Its compatibility however it is used.
    pub(super) always: Compatibility,
    /// Its compatibility when another module calls it.
    pub(super) as_child: Compatibility,
    /// Whether it, or a module that it calls, has a file or a constraint that cannot be read.
    pub(super) has_malformed: bool,
    /// How many causes and calls a search below it can meet at most.
    pub(super) tree_size: usize,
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
            let [hosts, child_hosts] = [node, child_node].map(|it| &it.analysis.engines.provider_hosts);
            own.faults.extend(hosts.mismatches(call, &call_readers(call), child_hosts));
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
                (None, Obstacle::Submodule(name)) => {
                    let why = format!(".gitmodules lists the submodule {name}, which is not checked out");
                    own.unchecked.extend([(call.shown_source(), Some(why))]);
                }
                (None, _) => own.unchecked.extend([(call.shown_source(), None)]),
            }
        }
        own.unchecked.extend(node.outline.doubts.iter().map(unchecked_setting));
        own
    }

    pub(super) fn causes<'a>(&'a self, node: &'a Node<Analyses>) -> impl Iterator<Item = &'a Cause> {
        node.analysis.engines.causes.iter().chain(&self.faults)
    }

    pub(super) fn compatibility(&self, node: &Node<Analyses>, usage: Usage) -> Compatibility {
        let counting = self.causes(node).filter(|cause| usage.counts(cause));
        counting.map(|cause| cause.compatibility.clone()).chain([self.from_calls.clone()]).collect()
    }
}

fn unchecked_setting(place: &Location) -> (String, Option<String>) {
    let file = place.source.path.file_name().unwrap_or_default().to_string_lossy();
    (format!("{file}:{}", place.line()), Some("its value is known only when Terragrunt runs".to_owned()))
}

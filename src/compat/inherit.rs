//! Adds up each module's compatibility with that of the modules that it calls.

use std::collections::BTreeSet;
use std::io::ErrorKind;

use super::analysis::readers;
use super::cause::Applies;
use super::{AnalysedGraph, Analyses, Cause, Compatibility, Feature, Reason, Role, Versions};
use crate::module::{Call, DeadEnd, Edge, Graph, ModuleId, Node, Obstacle, Target};
use crate::prose;

/// What holds for a module once its calls are followed.
#[derive(Default)]
pub struct Inherited {
    /// What is wrong with its calls, and what real engines said of it.
    faults: Vec<Cause>,
    /// The sources of the calls that could not be followed, its own and those of the modules that it calls.
    unchecked: BTreeSet<String>,
    /// Its compatibility however it is used.
    always: Compatibility,
    /// Its compatibility when another module calls it.
    as_child: Compatibility,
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
        let mut faults = Vec::new();
        let mut unchecked = BTreeSet::new();
        for end in &node.dead_ends {
            let call = &node.outline.calls[end.call];
            match fault(call, end) {
                Some(fault) if call.from_test => faults.push(fault.in_tests()),
                Some(fault) => faults.push(fault),
                None => {
                    unchecked.insert(call.shown_source());
                }
            }
        }
        let mut parts = Vec::new();
        for edge in node.edges.iter().filter(|edge| !edge.from_test) {
            faults.extend(mismatch(node, node.call(edge), &graph.nodes[edge.to]));
            parts.push(settled[edge.to].as_child.within(&call_readers(node.call(edge))));
            unchecked.extend(settled[edge.to].unchecked.iter().cloned());
        }
        let own = |applies| {
            let causes = node.analysis.engines.causes.iter().chain(&faults);
            causes.filter(move |cause| cause.applies == applies).map(|cause| cause.compatibility.clone())
        };
        let always: Compatibility = own(Applies::Always).chain(parts).collect();
        let as_child = own(Applies::AsChild).chain([always.clone()]).collect();
        Self { faults, unchecked, always, as_child }
    }
}

impl AnalysedGraph {
    /// The causes in the module's own files and calls.
    pub fn causes(&self, id: ModuleId) -> impl Iterator<Item = &Cause> {
        self.nodes[id].analysis.engines.causes.iter().chain(&self.inherited[id].faults)
    }

    /// The sources of the calls that could not be followed, in the module and in those that it calls.
    pub fn unchecked(&self, id: ModuleId) -> &BTreeSet<String> {
        &self.inherited[id].unchecked
    }

    /// The module's compatibility with all that it calls.
    pub fn compatibility(&self, id: ModuleId, role: Role) -> Compatibility {
        let by_role = self.causes(id).filter(|cause| cause.applies != Applies::Always && cause.applies.to(role));
        let tested = self.nodes[id].edges.iter().filter(|edge| edge.from_test).map(|edge| Compatibility {
            unfit: Versions::default(),
            ..self.inherited(edge).within(&self.readers(id, edge))
        });
        by_role
            .map(|cause| cause.compatibility.clone())
            .chain(tested)
            .chain([self.inherited[id].always.clone()])
            .collect()
    }

    /// The module's compatibility however it is used, and so without its tests.
    pub fn for_callers(&self, id: ModuleId) -> &Compatibility {
        &self.inherited[id].always
    }

    /// What a caller gets from the module at the end of `edge`. A test runs that module as a root.
    pub(super) fn inherited(&self, edge: &Edge) -> &Compatibility {
        let child = &self.inherited[edge.to];
        if edge.from_test { &child.always } else { &child.as_child }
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

fn call_readers(call: &Call) -> Versions {
    let releases = readers(call.seen_in);
    if call.from_test { releases.and(&Feature::releases("test-file")) } else { releases }
}

/// What is wrong with a call that was not followed. It is `None` if the call is only unchecked.
fn fault(call: &Call, end: &DeadEnd) -> Option<Cause> {
    let (place, releases) = (call.place.clone(), &call_readers(call));
    match (&end.obstacle, &call.target) {
        (Obstacle::Folder(error), Target::Local(path)) if error.kind() == ErrorKind::NotFound => {
            let why = format!("calls {}, but there is no such folder; correct the `source`", prose::code(path));
            Some(Cause::certain(Reason::Unreadable(why), place, releases))
        }
        (Obstacle::Folder(error), Target::Local(path)) => {
            Some(Cause::unseen(format!("calls {}, which cannot be read: {error}", prose::code(path)), place, releases))
        }
        (Obstacle::Cycle, _) => {
            let why = "calls a module that leads back to this one; remove one of the calls".to_owned();
            Some(Cause::certain(Reason::Unreadable(why), place, releases))
        }
        (Obstacle::TooDeep(limit), _) => {
            Some(Cause::unseen(format!("starts a chain of calls past the limit of {limit} levels"), place, releases))
        }
        (Obstacle::Unchecked | Obstacle::NotFetched(_) | Obstacle::Folder(_), _) => None,
    }
}

/// An input or an output that the call needs, but that some of its releases do not see in the child.
fn mismatch(caller: &Node<Analyses>, call: &Call, child: &Node<Analyses>) -> Option<Cause> {
    let undeclared = &child.analysis.engines.undeclared;
    if undeclared.is_empty() {
        return None;
    }
    let readers = call_readers(call);
    let inputs = call.arguments.iter().map(|name| (format!("var.{name}"), readers.clone()));
    let outputs = caller.analysis.engines.outputs_read.get(&call.name).into_iter().flatten().cloned();
    inputs.chain(outputs).find_map(|(address, needing)| {
        let lacking = undeclared.get(&address)?.and(&needing).and(&readers);
        let why = format!("calls a module for {}, which only another engine's files declare", prose::code(address));
        (!lacking.is_empty()).then(|| Cause::certain(Reason::Mistake(why), call.place.clone(), &lacking))
    })
}

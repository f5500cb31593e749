//! Follows a module's calls to the causes that cost it certain releases.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::inherit::Usage;
use super::{AnalysedGraph, Cause, Compatibility, Role, Versions};
use crate::modules::module::{Edge, ModuleId, Overlay};

/// A longer chain keeps its two ends.
const MAX_CHAIN: usize = 8;

/// A cause, with the way from a module to it.
pub struct Trace<'g> {
    pub cause: &'g Cause,
    /// The modules that the calls lead through, without the first and with the one that holds the cause.
    pub chain: Vec<ModuleId>,
    /// How many calls lie between, which is more than `chain` holds if that was cut.
    pub distance: usize,
    /// Those of the wanted releases that this cause costs.
    pub releases: Versions,
}

/// What to look for, and from where.
pub struct Search<'s> {
    pub start: ModuleId,
    pub role: Role,
    /// A cause is found if `pick` gives any of these releases for its compatibility.
    pub wanted: &'s Versions,
    pub pick: &'s dyn Fn(&Compatibility) -> Versions,
    /// The modules that `start` calls but that are not searched.
    pub skipped: &'s [ModuleId],
    /// The edges of `start` that are followed.
    pub edges: &'s [Edge],
}

/// All that decides what a search finds beyond an edge, whichever module the edge starts at.
#[derive(PartialEq, Eq, Hash)]
pub struct Passage<'g> {
    to: ModuleId,
    from_test: bool,
    overlay: Option<&'g Overlay>,
    inherited: &'g Compatibility,
    readers: Versions,
}

/// A module that the search has reached.
struct Stop {
    id: ModuleId,
    wanted: Versions,
    chain: Vec<ModuleId>,
    distance: usize,
}

impl AnalysedGraph {
    /// The causes below `start` for which `pick` gives any of `wanted`, nearest first.
    pub fn trace(
        &self,
        start: ModuleId,
        role: Role,
        wanted: &Versions,
        pick: impl Fn(&Compatibility) -> Versions,
    ) -> Vec<Trace<'_>> {
        self.traces(&Search { start, role, wanted, pick: &pick, skipped: &[], edges: &self.nodes[start].edges })
    }

    pub fn passage(&self, caller: ModuleId, edge: &Edge) -> Passage<'_> {
        Passage {
            to: edge.to,
            from_test: edge.from_test,
            overlay: self.nodes[caller].call(edge).overlay.as_ref(),
            inherited: self.inherited(caller, edge),
            readers: self.readers(caller, edge),
        }
    }

    /// Every cause that the search finds, nearest first.
    pub fn traces(&self, search: &Search) -> Vec<Trace<'_>> {
        // Each engine can reach a cause by a call of its own.
        let mut traces: IndexMap<*const Cause, Trace> = IndexMap::new();
        self.search(search, &mut |trace| {
            let add = |first: &mut Trace| first.releases = first.releases.or(&trace.releases);
            traces.entry(std::ptr::from_ref(trace.cause)).and_modify(add).or_insert(trace);
            ControlFlow::Continue(())
        });
        traces.into_values().collect()
    }

    /// The nearest cause that passes `test`. The search ends there.
    pub fn first_trace(&self, search: &Search, test: impl Fn(&Trace) -> bool) -> Option<Trace<'_>> {
        self.search(search, &mut |trace| {
            if test(&trace) { ControlFlow::Break(trace) } else { ControlFlow::Continue(()) }
        })
    }

    /// Goes breadth first, and only into the calls that cost some of the wanted releases.
    fn search<'g>(
        &'g self,
        search: &Search,
        visit: &mut dyn FnMut(Trace<'g>) -> ControlFlow<Trace<'g>>,
    ) -> Option<Trace<'g>> {
        if search.wanted.is_empty() {
            return None;
        }
        let mut visit_causes = |stop: &Stop, usage: Usage| {
            for cause in self.causes(stop.id).filter(|cause| usage.counts(cause)) {
                let releases = (search.pick)(&cause.compatibility).and(&stop.wanted);
                if !releases.is_empty() {
                    visit(Trace { cause, chain: stop.chain.clone(), distance: stop.distance, releases })?;
                }
            }
            ControlFlow::Continue(())
        };
        let start = Stop { id: search.start, wanted: search.wanted.clone(), chain: Vec::new(), distance: 0 };
        if let ControlFlow::Break(found) = visit_causes(&start, Usage::InPlace(search.role)) {
            return Some(found);
        }
        let mut searched: HashMap<ModuleId, Versions> = HashMap::default();
        let mut queue = VecDeque::from([start]);
        while let Some(caller) = queue.pop_front() {
            let node = &self.nodes[caller.id];
            let edges = if caller.distance == 0 { search.edges } else { &node.edges };
            for edge in edges {
                let is_left_out = if caller.distance == 0 { search.skipped.contains(&edge.to) } else { edge.from_test };
                if is_left_out {
                    continue;
                }
                let costs = (search.pick)(self.inherited(caller.id, edge)).and(&caller.wanted);
                if costs.is_empty() {
                    continue;
                }
                let done = searched.entry(edge.to).or_default();
                let wanted = costs.and(&self.readers(caller.id, edge)).without(done);
                if wanted.is_empty() {
                    continue;
                }
                *done = done.or(&wanted);
                let chain = caller.chain.iter().copied().take(MAX_CHAIN - 1).chain([edge.to]).collect();
                let stop = Stop { id: edge.to, wanted, chain, distance: caller.distance + 1 };
                if let ControlFlow::Break(found) = visit_causes(&stop, Usage::of(node.call(edge))) {
                    return Some(found);
                }
                queue.push_back(stop);
            }
        }
        None
    }
}

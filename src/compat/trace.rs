//! Follows a module's calls to the causes that cost it certain releases.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::cause::Applies;
use super::{AnalysedGraph, Cause, Compatibility, Role, Versions};
use crate::module::ModuleId;

/// A longer chain keeps its two ends.
const MAX_CHAIN: usize = 8;

pub struct Trace<'g> {
    pub cause: &'g Cause,
    /// The modules that the calls lead through, without the first and with the one that holds the cause.
    pub chain: Vec<ModuleId>,
    /// How many calls lie between, which is more than `chain` holds if that was cut.
    pub distance: usize,
    /// Those of the wanted releases that this cause costs.
    pub releases: Versions,
}

impl AnalysedGraph {
    /// The causes whose `pick` has any of `wanted`, nearest first.
    pub fn trace(
        &self,
        id: ModuleId,
        role: Role,
        wanted: &Versions,
        pick: impl Fn(&Compatibility) -> Versions,
    ) -> Vec<Trace<'_>> {
        let mut traces = Vec::new();
        let mut searched: HashMap<ModuleId, Versions> = HashMap::default();
        let mut queue = std::collections::VecDeque::from([(id, wanted.clone(), Vec::new(), 0, false)]);
        while let Some((owner, wanted, chain, distance, is_tested)) = queue.pop_front() {
            let counts = |cause: &&Cause| match cause.applies {
                applies if distance == 0 => applies.to(role),
                applies => applies == Applies::Always || (applies == Applies::AsChild && !is_tested),
            };
            for cause in self.causes(owner).filter(counts) {
                let releases = pick(&cause.compatibility).and(&wanted);
                if !releases.is_empty() {
                    traces.push(Trace { cause, chain: chain.clone(), distance, releases });
                }
            }
            for edge in self.nodes[owner].edges.iter().filter(|edge| distance == 0 || !edge.from_test) {
                let done = searched.entry(edge.to).or_default();
                let fresh = pick(self.inherited(edge)).and(&wanted).and(&self.readers(owner, edge)).without(done);
                if !fresh.is_empty() {
                    *done = done.or(&fresh);
                    let chain = chain.iter().copied().take(MAX_CHAIN - 1).chain([edge.to]).collect();
                    queue.push_back((edge.to, fresh, chain, distance + 1, edge.from_test));
                }
            }
        }
        join_repeats(traces)
    }
}

/// Each engine can reach a cause by a call of its own.
fn join_repeats(traces: Vec<Trace>) -> Vec<Trace> {
    let mut joined: IndexMap<*const Cause, Trace> = IndexMap::new();
    for trace in traces {
        let add = |first: &mut Trace| first.releases = first.releases.or(&trace.releases);
        joined.entry(std::ptr::from_ref(trace.cause)).and_modify(add).or_insert(trace);
    }
    joined.into_values().collect()
}

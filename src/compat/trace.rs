//! Follows a module's calls to the causes that cost it certain releases.

use foldhash::HashMap;

use super::cause::Applies;
use super::{Cause, Compatibility, Graph, ModuleId, Role, Versions};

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

impl Graph {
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
            let node = &self.nodes[owner];
            let counts = |cause: &&Cause| match cause.applies {
                applies if distance == 0 => applies.to(role),
                applies => applies == Applies::Always || (applies == Applies::AsChild && !is_tested),
            };
            for cause in node.causes().filter(counts) {
                let releases = pick(&cause.compatibility).and(&wanted);
                if !releases.is_empty() {
                    traces.push(Trace { cause, chain: chain.clone(), distance, releases });
                }
            }
            for edge in node.edges.iter().filter(|edge| distance == 0 || !edge.from_test) {
                let done = searched.entry(edge.to).or_default();
                let fresh = pick(self.inherited(edge)).and(&wanted).and(&edge.releases).without(done);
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
    let mut joined: Vec<Trace> = Vec::new();
    let mut positions = HashMap::default();
    for trace in traces {
        let position = *positions.entry(std::ptr::from_ref(trace.cause)).or_insert(joined.len());
        match joined.get_mut(position) {
            Some(first) => first.releases = first.releases.or(&trace.releases),
            None => joined.push(trace),
        }
    }
    joined
}

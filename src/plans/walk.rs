//! Goes through the trees of many resources quickly.

use rayon::prelude::*;

use super::{Resource, Shape, ValueChange};

/// The trees of so many resources fit into the processor's cache together.
const BATCH: usize = 32;
/// Few resources have more nodes in their trees.
const USUAL_NODES: usize = 64;

/// Maps each item on several threads. `walk` goes through the trees of the item's `resource`, which are fetched first.
pub fn walk_trees<Item: Sync, Output: Send>(
    items: &[Item],
    resource: impl Fn(&Item) -> Option<&Resource> + Sync,
    walk: impl Fn(&Item) -> Output + Sync,
) -> Vec<Output> {
    let batches = items.par_chunks(BATCH).with_min_len(4).flat_map_iter(|batch| {
        prefetch(batch.iter().filter_map(&resource).flat_map(|it| &it.attributes).map(|(_, tree)| tree));
        batch.iter().map(&walk)
    });
    batches.collect()
}

/// Brings these trees into the processor's cache, for a walk that follows.
///
/// The trees of a large plan have long left the cache, and a walk that goes depth first waits for memory at each node.
/// Level by level, those waits overlap.
fn prefetch<'a>(trees: impl Iterator<Item = &'a ValueChange>) {
    let mut queue: Vec<&ValueChange> = Vec::with_capacity(BATCH * USUAL_NODES);
    queue.extend(trees);
    let mut next = 0;
    while let Some(change) = queue.get(next) {
        // Few walks read the old value of what is known after apply.
        match &change.shape {
            Shape::Scalar { .. } | Shape::Unknown { .. } => {}
            _ => change.children().for_each(|child| queue.push(child)),
        }
        next += 1;
    }
    std::hint::black_box(queue);
}

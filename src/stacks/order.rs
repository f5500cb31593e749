//! The order in which stacks are applied.

use std::collections::{BTreeMap, BTreeSet};

use super::estate::Estate;
use super::stack::Stack;

/// A stack at its place in an order.
#[derive(Clone, Debug)]
pub struct Turn<'a> {
    pub stack: &'a Stack,
    /// The stacks of the same order that it waits for. Each has an earlier turn, so waiting never deadlocks.
    pub waits_for: BTreeSet<&'a str>,
}

impl Estate {
    /// The stacks with these names, each after those that it comes after, also by way of stacks that are not among
    /// them. Of a cycle, one edge is left out, and the same one whichever stacks are asked for.
    pub fn order<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Vec<Turn<'_>> {
        let chosen: BTreeSet<&str> = names.into_iter().collect();
        // For each stack so far, the chosen ones that stand for it: itself, or else the nearest before it.
        let mut nearest: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        let mut turns = Vec::new();
        for stack in self.upstream_first() {
            let upstream = stack.after.iter().filter_map(|name| nearest.get(name.as_str()));
            let mut waits_for: BTreeSet<&str> = upstream.flatten().copied().collect();
            if chosen.contains(stack.name.as_str()) {
                turns.push(Turn { stack, waits_for });
                waits_for = BTreeSet::from([stack.name.as_str()]);
            }
            nearest.insert(&stack.name, waits_for);
        }
        turns
    }

    /// Every stack, in the order in which a depth-first search leaves them. Only an edge that closes a cycle points to
    /// a later one.
    fn upstream_first(&self) -> Vec<&Stack> {
        let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
        for start in self.stacks.values() {
            let mut path = Vec::from_iter(seen.insert(&start.name).then(|| (start, start.after.iter())));
            while let Some((stack, upstream)) = path.last_mut() {
                match upstream.find(|name| seen.insert(name)).map(|name| &self.stacks[name]) {
                    Some(next) => path.push((next, next.after.iter())),
                    None => {
                        order.push(*stack);
                        path.pop();
                    }
                }
            }
        }
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::basics::base::Baseline;
    use crate::basics::file::Boundary;
    use crate::config::{Flags, Settings};

    /// Whether a chain of edges leads from one stack to another.
    fn leads_to(edges: &BTreeMap<&str, BTreeSet<&str>>, from: &str, to: &str) -> bool {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(name) = pending.pop() {
            pending.extend(edges[name].iter().filter(|next| seen.insert(**next)));
        }
        seen.contains(to)
    }

    #[test]
    fn random_estates_are_ordered_by_their_edges() {
        let (mut random, dir) = (fastrand::Rng::with_seed(24), tempfile::tempdir().unwrap());
        std::fs::write(dir.path().join("main.tf"), "").unwrap();
        std::fs::write(dir.path().join(".tfcheck.yml"), "stacks: [{environments: [a, b, c, d, e, f, g]}]").unwrap();
        let settings = Settings::load(dir.path(), &Flags::default(), Boundary::Anywhere).unwrap();
        let mut estate = Estate::load(&settings, &Baseline::None).unwrap();
        let names: Vec<String> = estate.stacks.keys().cloned().collect();
        for _ in 0..300 {
            for stack in estate.stacks.values_mut() {
                stack.after = names.iter().filter(|it| **it != stack.name && random.u8(..7) == 0).cloned().collect();
            }
            let edges = estate.stacks.values().map(|it| (&*it.name, it.after.iter().map(String::as_str).collect()));
            let edges: BTreeMap<&str, BTreeSet<&str>> = edges.collect();
            let has_cycle = names.iter().any(|name| leads_to(&edges, name, name));
            let chosen: Vec<&str> = names.iter().map(String::as_str).filter(|_| random.bool()).collect();
            let mut waits = BTreeMap::new();
            for turn in estate.order(chosen.iter().copied()) {
                assert!(turn.waits_for.iter().all(|name| waits.contains_key(name)));
                assert!(waits.insert(turn.stack.name.as_str(), turn.waits_for).is_none());
            }
            assert_eq!(Vec::from_iter(waits.keys().copied()), chosen);
            for (from, to) in chosen.iter().flat_map(|from| chosen.iter().map(move |to| (from, to))) {
                let (is_awaited, is_upstream) = (leads_to(&waits, from, to), leads_to(&edges, from, to));
                assert!(is_awaited == is_upstream || has_cycle && is_upstream, "{edges:?}");
            }
        }
    }
}

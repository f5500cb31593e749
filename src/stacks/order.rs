//! The order in which stacks are applied, and the groups that their edges join.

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

    /// The same turns in groups, of which none waits for a stack of another.
    pub fn groups<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Vec<Vec<Turn<'_>>> {
        let turns = self.order(names);
        let mut neighbours: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for turn in &turns {
            for upstream in &turn.waits_for {
                neighbours.entry(&turn.stack.name).or_default().push(upstream);
                neighbours.entry(upstream).or_default().push(&turn.stack.name);
            }
        }
        let (mut groups, mut group_of) = (Vec::new(), BTreeMap::new());
        for turn in turns {
            let name = turn.stack.name.as_str();
            if !group_of.contains_key(name) {
                let mut pending = vec![name];
                while let Some(member) = pending.pop() {
                    group_of.insert(member, groups.len());
                    pending.extend(neighbours.remove(member).unwrap_or_default());
                }
                groups.push(Vec::new());
            }
            groups[group_of[name]].push(turn);
        }
        groups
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

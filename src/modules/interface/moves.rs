//! Follows one instance in a caller's state through a module's `moved` and `removed` blocks, as an engine does.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::address::{InstanceKeys, Key, MoveAddress, Part, path_of};
use super::tree::InterfaceNode;
use super::{Interface, Move, Object};
use crate::modules::module::Location;

/// Past so many moves of one instance, the rest are not followed.
const MAX_MOVES: usize = 200;

/// Where the `moved` blocks leave an instance, and what a plan does with it there.
pub struct Journey<'a> {
    pub end: MoveAddress,
    pub has_moved: bool,
    pub outcome: Outcome<'a>,
}

/// What a plan does with an instance once it has been moved.
#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    Kept,
    /// A `removed` block at this place names it.
    Removed(&'a Location),
    /// Its block is at this place, but has keys of another kind.
    Rekeyed(Rekeying, &'a Location),
    /// Its block is there, but has no instance with its key.
    NoSuchKey,
    NoSuchBlock,
    /// It moves too often to follow.
    Untraced,
}

/// A change in the kind of an object's keys.
#[derive(Clone, Copy)]
pub struct Rekeying {
    pub old: InstanceKeys,
    pub new: InstanceKeys,
    /// The engine would move the instance by itself, were it not for a `moved` block.
    pub is_hindered: bool,
}

impl Journey<'_> {
    /// Whether the instance is known to be lost.
    pub fn is_lost(&self) -> bool {
        matches!(self.outcome, Outcome::Rekeyed(..) | Outcome::NoSuchKey | Outcome::NoSuchBlock)
    }
}

/// What becomes of the instance at `start` when `module` is planned.
pub(super) fn follow<'a>(start: &MoveAddress, module: InterfaceNode<'a>) -> Journey<'a> {
    let mut end = start.clone();
    let mut used = Vec::new();
    while let Some((step, next)) = next_move(&end, module, &used) {
        used.push(step);
        end = next;
        if used.len() > MAX_MOVES {
            return Journey { end, has_moved: true, outcome: Outcome::Untraced };
        }
    }
    let outcome = outcome(&end, module, end.path() != start.path());
    Journey { end, has_moved: !used.is_empty(), outcome }
}

/// The modules that hold `address`, outermost first, each with the number of calls that lead to it.
fn holders<'a>(address: &MoveAddress, module: InterfaceNode<'a>) -> Vec<(usize, InterfaceNode<'a>)> {
    let mut holders = vec![(0, module)];
    for (depth, call) in (1..address.0.len()).zip(&address.0) {
        let Some(child) = holders[depth - 1].1.child(&call.name) else { break };
        holders.push((depth, child));
    }
    holders
}

/// A block that moves the instance or a call around it, and the address after that. Each block moves it once at most.
fn next_move<'a>(
    address: &MoveAddress,
    module: InterfaceNode<'a>,
    used: &[&'a Move],
) -> Option<(&'a Move, MoveAddress)> {
    for (depth, holder) in holders(address, module) {
        for end in (depth + 1..=address.0.len()).rev() {
            let (outside, named, inside) = (&address.0[..depth], &address.0[depth..end], &address.0[end..]);
            let steps = holder.interface().moves.get(&path_of(named)).into_iter().flatten();
            for step in steps.filter(|step| !used.iter().any(|other| std::ptr::eq(*other, *step))) {
                if let Some(to) = step.apply(named, !inside.is_empty()) {
                    return Some((step, MoveAddress([outside, &to.0, inside].concat())));
                }
            }
        }
    }
    None
}

/// What lies in a remote module is taken on trust.
fn outcome<'a>(address: &MoveAddress, module: InterfaceNode<'a>, is_renamed: bool) -> Outcome<'a> {
    let holders = holders(address, module);
    for &(depth, holder) in &holders {
        let mut paths = (depth + 1..=address.0.len()).map(|end| path_of(&address.0[depth..end]));
        if let Some(removal) = paths.find_map(|path| holder.interface().removed.get(&path)) {
            return Outcome::Removed(&removal.place);
        }
    }
    // The engine makes no move of its own for an object that any `moved` block names, however old that block is.
    let is_named = |&(depth, holder): &(usize, InterfaceNode)| {
        let (interface, path) = (holder.interface(), path_of(&address.0[depth..]));
        interface.moves.contains_key(&path) || interface.move_targets.contains(&path)
    };
    for (part, (_, holder)) in address.0.iter().zip(&holders) {
        let Some(object) = holder.interface().objects.get(&part.name) else { return Outcome::NoSuchBlock };
        if object.keys != part.key.kind {
            let could_move = moves_by_itself(part, object);
            if !could_move || is_renamed || holders.iter().any(is_named) {
                let rekeying = Rekeying { old: part.key.kind, new: object.keys, is_hindered: could_move };
                return Outcome::Rekeyed(rekeying, &object.place);
            }
        } else if !object.may_have(&part.key) {
            return Outcome::NoSuchKey;
        }
    }
    Outcome::Kept
}

/// Terraform moves a resource to and from `[0]` when `count` comes or goes. It does not do that for a call. Only
/// OpenTofu can run a call with `enabled`, and it moves that too.
fn moves_by_itself(old: &Part, new: &Object) -> bool {
    let is_count_change = match new.keys {
        InstanceKeys::Count => old.key == Key::NONE && new.may_have(&Key::first()),
        InstanceKeys::None => old.key == Key::first(),
        InstanceKeys::ForEach => false,
    };
    is_count_change && (new.has_enabled || !old.name.starts_with("module."))
}

impl Move {
    /// Whether the block has no key at either end, and so takes all instances along as they are.
    pub(super) fn is_for_all_instances(&self) -> bool {
        *self.from.key() == Key::NONE && *self.to.key() == Key::NONE
    }

    /// Where the block takes these parts, which have the path of its `from`. It is `None` if the block is for other
    /// keys. `are_calls` says that the instance lies inside them.
    fn apply(&self, parts: &[Part], are_calls: bool) -> Option<MoveAddress> {
        let (last, calls) = parts.split_last()?;
        if !calls.iter().zip(&self.from.0).all(|(call, named)| call.key.may_be(&named.key)) {
            return None;
        }
        if self.is_for_all_instances() {
            return Some(self.to.with_key(last.key.clone()));
        }
        let is_named = if are_calls { last.key.may_be(self.from.key()) } else { last.key == *self.from.key() };
        is_named.then(|| self.to.clone())
    }
}

impl Object {
    fn may_have(&self, key: &Key) -> bool {
        match (&self.possible_keys, &key.text) {
            (Some(possible), Some(text)) => possible.contains(text),
            _ => true,
        }
    }

    /// A key for each instance that a caller may have, or one that stands for all of them.
    pub(super) fn instances(&self) -> Vec<Key> {
        match &self.possible_keys {
            Some(texts) if !texts.is_empty() => {
                texts.iter().map(|text| Key { kind: self.keys, text: Some(text.clone()) }).collect()
            }
            _ => vec![Key::any(self.keys)],
        }
    }
}

impl Interface {
    /// Whether a `moved` or `removed` block names the object at `path`.
    pub(super) fn refactors(&self, path: &str) -> bool {
        self.moves.contains_key(path) || self.removed.contains_key(path)
    }

    /// Whether a `moved` or `removed` block names something inside the call at `path`.
    pub(super) fn refactors_inside(&self, path: &str) -> bool {
        let prefix = format!("{path}.");
        has_prefix(&self.moves, &prefix) || has_prefix(&self.removed, &prefix)
    }
}

fn has_prefix<T>(by_path: &BTreeMap<String, T>, prefix: &str) -> bool {
    let mut later = by_path.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
    later.next().is_some_and(|(path, _)| path.starts_with(prefix))
}

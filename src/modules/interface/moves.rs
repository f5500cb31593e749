//! Follows a module's `moved` and `removed` blocks to what becomes of an object in a caller's state.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound;

use foldhash::HashSet;

use super::address::{InstanceKeys, MoveAddress};
use super::tree::InterfaceNode;
use super::{Interface, Move};
use crate::modules::module::Location;

/// Past so many moves from one object, the rest are not followed, and the object is taken to be kept.
const MAX_MOVES: usize = 200;

/// What a plan does with an object of the old release.
pub enum Fate<'a> {
    /// It stays where it is.
    Stays,
    /// It moves to these addresses, which have no keys.
    Moves(Vec<String>),
    /// A `removed` block at this place names it.
    Removed(&'a Location),
    /// Its block is there, at this place, but the instances now have keys of another kind.
    Rekeyed(InstanceKeys, &'a Location),
    Destroyed,
}

/// The fate of the object at `path`, which was `old`, in the module `new`.
pub(super) fn fate<'a>(path: &str, old: &super::Object, new: InterfaceNode<'a>) -> Fate<'a> {
    let keys = old.keys;
    let interface = new.interface();
    let in_place = interface.objects.get(path);
    if in_place.is_some_and(|object| object.keys == keys || moves_by_itself(path, old, object)) {
        return Fate::Stays;
    }
    let mut arrivals = Vec::new();
    let mut rekeyed = in_place;
    let mut seen = HashSet::default();
    let mut pending = VecDeque::from([(path.to_owned(), keys)]);
    while let Some((from, keys)) = pending.pop_front() {
        if let Some(place) = interface.removed.get(&from) {
            return Fate::Removed(place);
        }
        for step in interface.moves.get(&from).into_iter().flatten() {
            let Some(keys) = step.keys_after(keys) else { continue };
            let to = step.to.path();
            if !seen.insert((to.clone(), keys)) {
                continue;
            }
            if seen.len() > MAX_MOVES || is_declared(&step.to, keys, new) {
                arrivals.push(to);
            } else {
                rekeyed = rekeyed.or(interface.objects.get(&to));
                pending.push_back((to, keys));
            }
        }
    }
    match rekeyed {
        _ if !arrivals.is_empty() => Fate::Moves(arrivals),
        Some(object) => Fate::Rekeyed(object.keys, &object.place),
        None => Fate::Destroyed,
    }
}

/// Terraform moves a resource to and from `[0]` when `count` comes or goes. It does not do that for a call, and it
/// destroys any further instances. Only OpenTofu can run a call with `enabled`, and it moves that too.
fn moves_by_itself(path: &str, old: &super::Object, new: &super::Object) -> bool {
    let is_count_change = matches!(
        (old.keys, new.keys),
        (InstanceKeys::None, InstanceKeys::Count) | (InstanceKeys::Count, InstanceKeys::None)
    );
    is_count_change && !old.may_count_several && (new.has_enabled || !path.starts_with("module."))
}

/// Whether the module declares an object with these keys at `address`. What lies in a remote module is taken on trust.
fn is_declared(address: &MoveAddress, keys: InstanceKeys, mut module: InterfaceNode) -> bool {
    for (call, call_keys) in &address.calls {
        if module.interface().objects.get(call).is_none_or(|object| object.keys != *call_keys) {
            return false;
        }
        let Some(child) = module.child(call) else { return true };
        module = child;
    }
    let interface = module.interface();
    let is_moved_on_by_child = !address.calls.is_empty() && interface.moves.contains_key(&address.object);
    is_moved_on_by_child || interface.objects.get(&address.object).is_some_and(|object| object.keys == keys)
}

impl Move {
    /// The keys of instances after the move. `None` if it is for instances with other keys, as an older move may be.
    fn keys_after(&self, keys: InstanceKeys) -> Option<InstanceKeys> {
        match (self.from_keys, self.to.keys) {
            // A move without keys takes all instances along as they are.
            (InstanceKeys::None, InstanceKeys::None) => Some(keys),
            (from, to) => (from == keys).then_some(to),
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

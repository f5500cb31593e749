//! What a new release does with the objects in a caller's state: those of the base, and those of older releases.

use indexmap::IndexSet;

use super::address::{InstanceKeys, Key, MoveAddress, Part, path_of};
use super::moves::{Journey, Outcome, Rekeying, follow};
use super::tree::InterfaceNode;
use super::{Move, Object};
use crate::modules::module::Location;

/// Calls multiply the instances of an object. Past so many, they are not followed.
const MAX_INSTANCES: usize = 10_000;

/// What a plan does with an object of the old release.
pub enum Fate<'a> {
    /// It stays where it is.
    Stays,
    /// It moves to these addresses, which have no keys. Each instance that moves is given with where it ends.
    Moves(Vec<String>, Vec<(MoveAddress, MoveAddress)>),
    /// A `removed` block at this place names it.
    Removed(&'a Location),
    /// Its block is there, at this place, but the instances now have keys of another kind.
    Rekeyed(Rekeying, &'a Location),
    /// Its block or a `moved` block is there, but this instance is left with no place.
    Stranded(MoveAddress),
    Destroyed,
    /// It has too many instances or moves to follow, so it may be lost.
    Untraced,
}

/// A block of the base that callers with an older state still need.
pub struct DroppedBlock<'a> {
    /// `moved` or `removed`.
    pub name: &'static str,
    pub from: &'a MoveAddress,
    pub place: &'a Location,
}

impl Fate<'_> {
    pub fn is_loss(&self) -> bool {
        matches!(self, Self::Rekeyed(..) | Self::Stranded(_) | Self::Destroyed | Self::Untraced)
    }
}

/// The object at a path such as `module.net.aws_vpc.main`, with the address of its first instance.
pub(super) fn find<'a>(path: &str, module: InterfaceNode<'a>) -> Option<(MoveAddress, &'a Object)> {
    let words: Vec<&str> = path.split('.').collect();
    let (mut parts, mut holder, mut found) = (Vec::new(), Some(module), None);
    for name in words.chunks(2).map(|pair| pair.join(".")) {
        let object = holder?.interface().objects.get(&name)?;
        holder = holder?.child(&name);
        found = Some(object);
        parts.push(Part { name, key: object.instances().into_iter().next()? });
    }
    Some((MoveAddress(parts), found?))
}

/// Each instance that a caller may have of the object at `first`, in each instance of the calls around it. `None` if
/// they are too many.
fn instances(first: &MoveAddress, old: InterfaceNode, new: InterfaceNode) -> Option<Vec<MoveAddress>> {
    let path = first.path();
    let earlier = old.interface().moves.get(&path).map_or(&[][..], Vec::as_slice);
    let steps = new.interface().moves.get(&path).into_iter().flatten();
    let added: Vec<&Move> = steps.filter(|step| !earlier.iter().any(|other| other.from == step.from)).collect();
    let mut all = vec![first.clone()];
    for (depth, part) in first.0.iter().enumerate() {
        let (_, object) = find(&path_of(&first.0[..=depth]), old)?;
        let mut keys = object.instances();
        // Where the code does not show the keys of a call, the new `moved` blocks name some of them.
        if part.key.is_open() && depth + 1 < first.0.len() {
            for named in added.iter().filter_map(|step| step.from.0.get(depth)) {
                if named.key.kind == part.key.kind && !keys.contains(&named.key) {
                    keys.push(named.key.clone());
                }
            }
        }
        if all.len() * keys.len() > MAX_INSTANCES {
            return None;
        }
        all = all.iter().flat_map(|it| keys.iter().map(move |key| it.with_key_at(depth, key.clone()))).collect();
    }
    Some(all)
}

/// The fate of the object that `old` has at `path`.
pub(super) fn fate<'a>(path: &str, old: InterfaceNode<'a>, new: InterfaceNode<'a>) -> Fate<'a> {
    let Some((first, _)) = find(path, old) else { return Fate::Stays };
    let Some(starts) = instances(&first, old, new) else { return Fate::Untraced };
    let journeys: Vec<_> = starts.into_iter().flat_map(|start| journeys(start, old, new)).collect();
    let is_lost = |(start, journey): &&(MoveAddress, Journey)| journey.is_lost() || is_taken(start, journey, old, new);
    if let Some((start, journey)) = journeys.iter().find(is_lost) {
        let are_all_lost = journeys.iter().all(|it| is_lost(&it));
        return match journey.outcome {
            Outcome::Rekeyed(rekeying, place) if are_all_lost || !journeys.iter().any(|(_, it)| it.has_moved) => {
                Fate::Rekeyed(rekeying, place)
            }
            Outcome::NoSuchBlock if are_all_lost && !journey.has_moved => Fate::Destroyed,
            _ => Fate::Stranded(start.clone()),
        };
    }
    if journeys.iter().any(|(_, it)| matches!(it.outcome, Outcome::Untraced)) {
        return Fate::Untraced;
    }
    let mut arrivals = IndexSet::new();
    for (_, journey) in &journeys {
        match journey.outcome {
            Outcome::Removed(place) => return Fate::Removed(place),
            _ => arrivals.insert(journey.end.path()),
        };
    }
    let moved: Vec<_> =
        journeys.into_iter().filter(|(_, it)| it.has_moved).map(|(start, it)| (start, it.end)).collect();
    if moved.is_empty() { Fate::Stays } else { Fate::Moves(Vec::from_iter(arrivals), moved) }
}

/// The journey from `start`. Where the code does not show an object's keys, the `moved` blocks are trusted to name
/// them, and there is a journey for each.
fn journeys<'a>(start: MoveAddress, old: InterfaceNode, new: InterfaceNode<'a>) -> Vec<(MoveAddress, Journey<'a>)> {
    let rest = follow(&start, new);
    let mut all = Vec::new();
    if rest.end.key().is_open() {
        let path = rest.end.path();
        let earlier = old.interface().moves.get(&path).map_or(&[][..], Vec::as_slice);
        let steps = new.interface().moves.get(&path).into_iter().flatten();
        for step in steps.filter(|step| step.from.key().kind == rest.end.key().kind) {
            let named = start.with_key(step.from.key().clone());
            let journey = follow(&named, new);
            // A block that the base has too has done its work, unless it is all that accounts for the object.
            let is_spent = earlier.iter().any(|other| other.from == step.from);
            if !is_spent || rest.is_lost() && !journey.is_lost() {
                all.push((named, journey));
            }
        }
    }
    if all.is_empty() || !rest.is_lost() {
        all.insert(0, (start, rest));
    }
    all
}

/// Whether the journey ends where another object of the base stays, so that the engine refuses the move. Objects
/// with keys are often alternatives, of which a caller has only one, so they do not count.
fn is_taken(start: &MoveAddress, journey: &Journey, old: InterfaceNode, new: InterfaceNode) -> bool {
    let has_no_keys = |address: &MoveAddress| address.0.iter().all(|part| part.key == Key::NONE);
    journey.end != *start
        && has_no_keys(start)
        && has_no_keys(&journey.end)
        && find(&journey.end.path(), old).is_some_and(|(there, _)| there == journey.end && !is_call(&there))
        && !follow(&journey.end, new).has_moved
}

fn is_call(address: &MoveAddress) -> bool {
    address.0.last().is_some_and(|part| part.name.starts_with("module."))
}

/// The blocks by which `old` saves an object of an earlier release, and for which `new` has nothing in their place.
pub(super) fn dropped_blocks<'a>(old: InterfaceNode<'a>, new: InterfaceNode<'a>) -> Vec<DroppedBlock<'a>> {
    let is_no_longer_saved = |start: &MoveAddress| {
        let before = follow(start, old);
        // Where the base's own object is lost too, that is the break to tell of.
        !before.is_lost() && follow(start, new).is_lost() && !follow(&before.end, new).is_lost()
    };
    let is_needed = |step: &&Move| {
        let any_keys = [Key::NONE, Key::first(), Key::any(InstanceKeys::Count), Key::any(InstanceKeys::ForEach)];
        let keys = if step.is_for_all_instances() { any_keys.to_vec() } else { vec![step.from.key().clone()] };
        keys.into_iter().any(|key| is_no_longer_saved(&step.from.with_key(key)))
    };
    let moves = old.interface().moves.values().flatten().filter(is_needed);
    let removals =
        old.interface().removed.values().filter(|removal| {
            removal.keeps_object && matches!(follow(&removal.from, new).outcome, Outcome::NoSuchBlock)
        });
    let moves = moves.map(|step| DroppedBlock { name: "moved", from: &step.from, place: &step.place });
    moves.chain(removals.map(|it| DroppedBlock { name: "removed", from: &it.from, place: &it.place })).collect()
}

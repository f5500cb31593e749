//! The engine prints a changed element of a set as one whole deletion and one whole creation. This joins the two.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::plans::diff::MAX_PAIRS;
use crate::plans::diff::identity::{self, HeldEntry};
use crate::plans::{Edit, Scalar, Shape, Text, ValueChange};

/// A deleted and a created item of a list that may be one item.
struct Candidate {
    old: usize,
    new: usize,
    /// An unchanged item stands between the two.
    moved: bool,
    has_one_identity: bool,
    shared_entries: usize,
}

/// Turns each deletion and creation that look like one object into one update.
pub fn join_alike(items: &mut Vec<ValueChange>) {
    let objects = |edit| -> Vec<usize> {
        (0..items.len()).filter(|index| items[*index].edit == edit && !items[*index].entries().is_empty()).collect()
    };
    let created = objects(Edit::Create);
    if created.is_empty() {
        return;
    }
    let deleted = objects(Edit::Delete);
    if deleted.len() * created.len() > MAX_PAIRS {
        return;
    }
    let pairs = deleted.iter().flat_map(|old| created.iter().map(move |new| (*old, *new)));
    let mut candidates: Vec<Candidate> = pairs.filter_map(|(old, new)| candidate(items, old, new)).collect();
    // Across an unchanged item the order may be what changes, so only an identity joins the two.
    candidates.retain(|it| it.has_one_identity || (!it.moved && it.old < it.new));
    candidates.sort_by_key(|candidate| Reverse((candidate.has_one_identity, candidate.shared_entries)));
    for Candidate { old, new, moved, .. } in candidates {
        if items[old].edit == Edit::Delete && items[new].edit == Edit::Create {
            let deleted = std::mem::replace(&mut items[old], ValueChange::skipped(0));
            let created = std::mem::replace(&mut items[new], ValueChange::skipped(0));
            items[if moved { new } else { old }] = ValueChange { moved, ..join(deleted, created) };
        }
    }
    items.retain(|item| item.shape != Shape::Skipped(0));
}

/// What an object holds under `key` that could name it, if that entry has this edit.
pub fn held<'a>(entries: &'a [(Text, ValueChange)], key: &str, edit: Edit) -> HeldEntry<'a> {
    match entry(entries, key).filter(|entry| entry.edit == edit).and_then(ValueChange::as_scalar) {
        Some(Scalar::String(text)) => HeldEntry::string(text),
        Some(Scalar::Number(_)) => HeldEntry::Number,
        _ => HeldEntry::Nothing,
    }
}

fn entry<'a>(entries: &'a [(Text, ValueChange)], key: &str) -> Option<&'a ValueChange> {
    entries.iter().find(|(other, _)| other == key).map(|(_, entry)| entry)
}

/// `None` unless the two items look like one object.
fn candidate(items: &[ValueChange], old: usize, new: usize) -> Option<Candidate> {
    let (before, after) = (items[old].entries(), items[new].entries());
    if before.len().saturating_mul(after.len()) > MAX_PAIRS {
        return None;
    }
    // Two that print the same differ in an empty string, which the engine counts but does not print, or have moved.
    let hidden = |change: &ValueChange| if let Shape::Object { unchanged, .. } = change.shape { unchanged } else { 0 };
    if is_same(&items[old], &items[new]) && hidden(&items[old]) == hidden(&items[new]) {
        return None;
    }
    let is_shared = |key: &str| entry(before, key).zip(entry(after, key)).is_some_and(|(old, new)| is_same(old, new));
    let shared_entries = before.iter().filter(|(key, _)| is_shared(key)).count();
    let held_before = |key: &str| held(before, key, Edit::Delete);
    let identity = identity::identifying_keys(held_before);
    let has_one_identity = !identity.is_empty() && identity.iter().all(|key| is_shared(key));
    let is_alike = match identity::name_key(held_before) {
        Some(key) if held(after, key, Edit::Create) != HeldEntry::Nothing => is_shared(key),
        _ => 2 * shared_entries > before.len().max(after.len()),
    };
    let moved = items[old.min(new)..old.max(new)].iter().take(MAX_PAIRS).any(|item| item.edit == Edit::NoOp);
    (has_one_identity || is_alike).then_some(Candidate { old, new, moved, has_one_identity, shared_entries })
}

/// Whether a deleted value and a created one are known to be equal.
fn is_same(old: &ValueChange, new: &ValueChange) -> bool {
    let has_same_parts = || {
        old.children().count() == new.children().count()
            && old.children().zip(new.children()).all(|(a, b)| is_same(a, b))
    };
    match (&old.shape, &new.shape) {
        (Shape::Scalar { before, .. }, Shape::Scalar { after, .. }) => before == after,
        (Shape::Object { entries: a, .. }, Shape::Object { entries: b, .. }) => {
            a.iter().zip(b).all(|(a, b)| a.0 == b.0) && has_same_parts()
        }
        (Shape::List(_), Shape::List(_)) | (Shape::Lines(_), Shape::Lines(_)) | (Shape::Json(_), Shape::Json(_)) => {
            has_same_parts()
        }
        _ => false,
    }
}

fn join(old: ValueChange, new: ValueChange) -> ValueChange {
    let edit = if is_same(&old, &new) { Edit::NoOp } else { Edit::Update };
    let forces_replacement = old.forces() || new.forces();
    let is_own = old.forces_replacement || new.forces_replacement;
    let mut joined = ValueChange::new(edit, Shape::Hidden);
    joined.shape = match (old.shape, new.shape) {
        (Shape::Sensitive, _) | (_, Shape::Sensitive) => Shape::Sensitive,
        (Shape::Scalar { before, .. }, Shape::Scalar { after, .. }) => {
            Shape::Scalar { before: before.filter(|_| edit == Edit::Update), after }
        }
        (Shape::Object { entries: before, .. }, Shape::Object { entries: after, .. }) => {
            Shape::Object { entries: join_entries(before, after), unchanged: 0 }
        }
        (Shape::Json(before), Shape::Json(after)) => Shape::Json(Box::new(join(*before, *after))),
        (Shape::List(before), Shape::List(after)) => Shape::List(join_items(before, after)),
        (before, Shape::Unknown { .. }) => {
            Shape::Unknown { before: Some(ValueChange::new(Edit::Delete, before).into()) }
        }
        (before, after) => {
            Shape::Retyped(Box::new([ValueChange::new(Edit::Delete, before), ValueChange::new(Edit::Create, after)]))
        }
    };
    joined.forces_replacement = is_own || (forces_replacement && !joined.forces());
    joined
}

fn join_entries(before: Vec<(Text, ValueChange)>, after: Vec<(Text, ValueChange)>) -> Vec<(Text, ValueChange)> {
    let mut entries: BTreeMap<Text, ValueChange> = before.into_iter().collect();
    for (key, new) in after {
        let joined = match entries.remove(&key) {
            Some(old) => join(old, new),
            None => new,
        };
        entries.insert(key, joined);
    }
    entries.into_iter().collect()
}

/// Keeps what the two lists start and end with as context.
fn join_items(mut before: Vec<ValueChange>, mut after: Vec<ValueChange>) -> Vec<ValueChange> {
    let start = before.iter().zip(&after).take_while(|(a, b)| is_same(a, b)).count();
    let end = before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(|(a, b)| is_same(a, b)).count();
    let mut changed: Vec<ValueChange> = before.drain(start..before.len() - end).collect();
    changed.extend(after.drain(start..after.len() - end));
    let mut items: Vec<ValueChange> = before.into_iter().zip(after).map(|(old, new)| join(old, new)).collect();
    items.splice(start..start, changed);
    items
}

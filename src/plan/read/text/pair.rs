//! The engine prints a changed element of a set as one whole deletion and one whole creation. This joins the two.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::plan::diff::{MAX_PAIRS, NAMING_KEYS};
use crate::plan::{Attributes, Edit, Shape, Text, ValueChange};

pub fn join_alike(items: &mut Vec<ValueChange>) {
    let objects = |edit| -> Vec<usize> {
        (0..items.len()).filter(|index| items[*index].edit == edit && !entries(&items[*index]).is_empty()).collect()
    };
    let created = objects(Edit::Create);
    let deleted = if created.is_empty() { return } else { objects(Edit::Delete) };
    if deleted.len() * created.len() > MAX_PAIRS {
        return;
    }
    let pairs = deleted.iter().flat_map(|old| created.iter().map(move |new| (*old, *new)));
    // Across an unchanged item the order may be what changes.
    let is_run = |(old, new): &(usize, usize)| {
        old < new && items[*old..*new].iter().take(MAX_PAIRS).all(|it| it.edit != Edit::NoOp)
    };
    let mut alike: Vec<_> =
        pairs.filter(is_run).filter_map(|(old, new)| Some((likeness(&items[old], &items[new])?, old, new))).collect();
    alike.sort_by_key(|(likeness, ..)| Reverse(*likeness));
    for (_, old, new) in alike {
        if items[old].edit == Edit::Delete && items[new].edit == Edit::Create {
            let created = std::mem::replace(&mut items[new], ValueChange::skipped(0));
            items[old] = join(std::mem::replace(&mut items[old], ValueChange::skipped(0)), created);
        }
    }
    items.retain(|item| item.shape != Shape::Skipped(0));
}

fn entries(change: &ValueChange) -> &[(Text, ValueChange)] {
    if let Shape::Object { entries, .. } = &change.shape { entries } else { &[] }
}

/// The number of entries that two objects share, if they look like one object.
fn likeness(old: &ValueChange, new: &ValueChange) -> Option<usize> {
    let (before, after) = (entries(old), entries(new));
    if before.len().saturating_mul(after.len()) > MAX_PAIRS {
        return None;
    }
    let is_shared =
        |(key, old): &(Text, ValueChange)| after.iter().any(|(other, new)| key == other && is_same(old, new));
    let shared = before.iter().filter(|entry| is_shared(entry)).count();
    let name = before.iter().find(|(key, _)| NAMING_KEYS.contains(&&**key));
    // Two that print the same differ in an empty string, which the engine counts but does not print, or have moved.
    let hidden = |change: &ValueChange| if let Shape::Object { unchanged, .. } = change.shape { unchanged } else { 0 };
    let is_move = is_same(old, new) && hidden(old) == hidden(new);
    (!is_move && name.map_or(2 * shared > before.len().max(after.len()), is_shared)).then_some(shared)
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

fn join_entries(before: Attributes, after: Attributes) -> Attributes {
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

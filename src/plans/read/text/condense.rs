//! Cuts a printed tree down to what the JSON form of the same plan gives: the changes, with a little context.

use super::pair;
use crate::plans::change::MAX_DEPTH;
use crate::plans::diff::{self, CONTEXT_ITEMS, identity};
use crate::plans::{Action, Attributes, Edit, Scalar, Shape, ValueChange};

#[derive(Clone, Copy, Default)]
struct TreePosition {
    depth: usize,
    in_json: bool,
    in_list: bool,
}

pub fn attributes(mut attributes: Attributes, action: Action) -> Attributes {
    entries(&mut attributes, Edit::Update, TreePosition::default());
    diff::drop_blanks(&mut attributes, action);
    attributes
}

pub fn output(change: &mut ValueChange) {
    tree(change, TreePosition { depth: 1, ..TreePosition::default() });
}

/// Returns how many unchanged entries it leaves out.
fn entries(entries: &mut Attributes, parent: Edit, place: TreePosition) -> usize {
    let mut unchanged = 0;
    let context = if parent == Edit::Update && place.depth > 0 {
        identity::context_keys(place.in_list, |key| pair::held(entries, key, Edit::NoOp))
    } else {
        Vec::new()
    };
    entries.retain_mut(|(key, entry)| {
        if entry.edit == Edit::NoOp && !context.contains(&&**key) && !entry.forces() {
            unchanged += 1;
            return false;
        }
        if !place.in_json {
            if is_null(entry) && parent != Edit::Update {
                return false;
            }
            take_null_as_absent(entry);
        }
        tree(entry, TreePosition { depth: place.depth + 1, in_list: false, ..place });
        true
    });
    // Blocks are printed after attributes.
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    unchanged
}

fn tree(change: &mut ValueChange, place: TreePosition) {
    let below = TreePosition { depth: place.depth + 1, in_list: false, ..place };
    if place.depth >= MAX_DEPTH && change.children().next().is_some() {
        change.hide(Shape::Hidden);
    }
    match &mut change.shape {
        Shape::Object { entries: printed, unchanged } => {
            let dropped = entries(printed, change.edit, place);
            *unchanged = if matches!(change.edit, Edit::Create | Edit::Delete) { 0 } else { *unchanged + dropped };
        }
        Shape::List(items) => {
            pair::join_alike(items);
            diff::keep_context(items, CONTEXT_ITEMS);
            items.iter_mut().for_each(|item| tree(item, TreePosition { in_list: true, ..below }));
        }
        Shape::Json(inner) => tree(inner, TreePosition { in_json: true, ..below }),
        Shape::Lines(_) | Shape::Yaml(_) => {}
        _ => change.children_mut().for_each(|child| tree(child, below)),
    }
}

fn is_null(change: &ValueChange) -> bool {
    let Shape::Scalar { before, after } = &change.shape else { return false };
    before.iter().chain(after).all(|side| *side == Scalar::Null)
}

/// An update from null is a creation, and one to null a deletion.
fn take_null_as_absent(change: &mut ValueChange) {
    let other = match &change.shape {
        Shape::Scalar { before: Some(Scalar::Null), after: Some(after) } => {
            ValueChange::scalar(Edit::Create, after.clone())
        }
        Shape::Scalar { before: Some(before), after: Some(Scalar::Null) } => {
            ValueChange::scalar(Edit::Delete, before.clone())
        }
        Shape::Retyped(pair) if is_null(&pair[0]) => pair[1].clone(),
        Shape::Retyped(pair) if is_null(&pair[1]) => pair[0].clone(),
        _ => return,
    };
    *change = ValueChange { forces_replacement: change.forces_replacement, ..other };
}

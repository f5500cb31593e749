//! Hashes all that the diff of a shared change prints, so that two changes are merged only if it is true of both.

use std::hash::{Hash, Hasher};

use super::diff::{self, NamedChange};
use crate::plans::{Edit, Scalar, Shape, ValueChange};

/// An unchanged entry counts too, since it says which object changes.
pub fn hash_entries<'a>(entries: impl Iterator<Item = NamedChange<'a>>, hasher: &mut impl Hasher) {
    for (name, change) in entries {
        name.hash(hasher);
        hash_change(change, hasher);
    }
    hasher.write_u8(0);
}

/// Leaves out the unchanged items of a list, and the old value of what is known after apply.
fn hash_change(change: &ValueChange, hasher: &mut impl Hasher) {
    hasher.write_u64(kinds(change));
    match &change.shape {
        Shape::Scalar { before, after } => {
            for side in [before, after] {
                if let Some(Scalar::Number(text) | Scalar::String(text)) = side {
                    text.hash(hasher);
                }
            }
        }
        Shape::Object { entries, .. } => hash_entries(entries.iter().map(|(name, entry)| (&**name, entry)), hasher),
        Shape::List(items) => {
            let shows_positions = diff::position(items).is_some();
            for item in items {
                match (item.edit, &item.shape) {
                    (Edit::NoOp, Shape::Skipped(count)) if shows_positions => count.hash(hasher),
                    (Edit::NoOp, _) if shows_positions => 1_usize.hash(hasher),
                    (Edit::NoOp, _) => {}
                    _ => hash_change(item, hasher),
                }
            }
            hasher.write_u8(0);
        }
        Shape::Lines(_) | Shape::Json(_) | Shape::Yaml(_) | Shape::Base64(_) | Shape::Retyped(_) => {
            hash_entries(change.children().map(|child| ("", child)), hasher);
        }
        Shape::Unknown { .. } | Shape::Sensitive | Shape::Hidden | Shape::Skipped(_) => {}
    }
}

/// All of a node but its texts and its children, as one number, which is quicker to hash than each part.
fn kinds(change: &ValueChange) -> u64 {
    let side = |side: &Option<Scalar>| match side {
        None => 0,
        Some(Scalar::Null) => 1,
        Some(Scalar::Bool(false)) => 2,
        Some(Scalar::Bool(true)) => 3,
        Some(Scalar::Number(_)) => 4,
        Some(Scalar::String(_)) => 5,
    };
    let [shape, first, second] = match &change.shape {
        Shape::Scalar { before, after } => [0, side(before), side(after)],
        // A list whose items are all exchanged is printed as its whole old and new value.
        Shape::List(items) => [1, diff::is_exchanged(items).into(), 0],
        Shape::Object { .. } => [2, 0, 0],
        Shape::Lines(_) => [3, 0, 0],
        Shape::Json(_) => [4, 0, 0],
        Shape::Base64(_) => [5, 0, 0],
        Shape::Retyped(_) => [6, 0, 0],
        Shape::Unknown { .. } => [7, 0, 0],
        Shape::Sensitive => [8, 0, 0],
        Shape::Hidden => [9, 0, 0],
        Shape::Skipped(_) => [10, 0, 0],
        Shape::Yaml(_) => [11, 0, 0],
    };
    let (edit, forces, moved) = (change.edit as u8, change.forces_replacement.into(), change.moved.into());
    u64::from_ne_bytes([edit, forces, moved, shape, first, second, 0, 0])
}

//! Hashes all that the diff of a shared change prints, so that two changes are merged only if it is true of both.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use super::diff::{self, NamedChange};
use crate::plan::{Edit, Scalar, Shape, ValueChange};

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
    (change.edit as u8, change.forces_replacement, change.moved, discriminant(&change.shape)).hash(hasher);
    match &change.shape {
        Shape::Scalar { before, after } => {
            hash_side(before.as_ref(), hasher);
            hash_side(after.as_ref(), hasher);
        }
        Shape::Object { entries, .. } => hash_entries(entries.iter().map(|(name, entry)| (&**name, entry)), hasher),
        Shape::List(items) => {
            let shows_positions = diff::position(items).is_some();
            // A list whose items are all exchanged is printed as its whole old and new value.
            diff::is_exchanged(items).hash(hasher);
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
        Shape::Lines(_) | Shape::Json(_) | Shape::Base64(_) | Shape::Retyped(_) => {
            hash_entries(change.children().map(|child| ("", child)), hasher);
        }
        Shape::Unknown { .. } | Shape::Sensitive | Shape::Hidden | Shape::Skipped(_) => {}
    }
}

/// One byte tells the kind of value, where a derived hash would take sixteen.
#[inline(always)]
fn hash_side(side: Option<&Scalar>, hasher: &mut impl Hasher) {
    match side {
        None => hasher.write_u8(0),
        Some(Scalar::Null) => hasher.write_u8(1),
        Some(Scalar::Bool(value)) => hasher.write_u8(2 + u8::from(*value)),
        Some(Scalar::Number(digits)) => (4_u8, &**digits).hash(hasher),
        Some(Scalar::String(text)) => (5_u8, &**text).hash(hasher),
    }
}

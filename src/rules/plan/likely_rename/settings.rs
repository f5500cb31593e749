//! Compares the settings of an object that is deleted with those of one that is created.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::FixedState;

use crate::plan::{Attributes, Resource, Scalar, Shape, ValueChange};

/// The values of a resource as sorted hashes of path and value.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Leaves {
    pub known: Vec<u64>,
    /// The paths that are known after apply, which match anything.
    open: Vec<u64>,
}

/// Some plan forms hold no values, and then any two objects would look alike.
pub fn are_shown(resource: &Resource) -> bool {
    !resource.attributes.is_empty()
        && !resource.attributes.iter().any(|(_, change)| matches!(change.shape, Shape::Hidden))
}

impl Leaves {
    pub fn of(resource: &Resource) -> Self {
        let mut leaves = Self::default();
        resource.attributes.iter().for_each(|(name, change)| leaves.add(hash(name), change));
        leaves.known.sort_unstable();
        leaves.open.sort_unstable();
        leaves
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.known.iter().all(|leaf| self.known.binary_search(leaf).is_ok())
    }

    fn add(&mut self, path: u64, change: &ValueChange) {
        match &change.shape {
            Shape::Scalar { .. } => {
                self.known.extend(change.as_scalar().filter(|value| !value.is_zero()).map(|value| hash((path, value))))
            }
            Shape::Object { entries, .. } => {
                entries.iter().for_each(|(name, entry)| self.add(hash((path, name)), entry))
            }
            Shape::List(items) | Shape::Lines(items) => {
                items.iter().enumerate().for_each(|(index, item)| self.add(hash((path, index)), item));
            }
            Shape::Json(inner) => self.add(path, inner),
            Shape::Base64(text) => self.add(path, &text.decoded),
            _ => self.open.push(path),
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Whether nothing that is known of the created object differs from the deleted one.
pub fn agree(deleted: &Resource, created: &Resource) -> bool {
    entries_agree(&deleted.attributes, &created.attributes)
}

fn entries_agree(old: &Attributes, new: &Attributes) -> bool {
    let mut old: HashMap<&str, &ValueChange> = old.iter().map(|(name, change)| (&**name, change)).collect();
    new.iter().all(|(name, new)| values_agree(old.remove(&**name), new)) && old.into_values().all(is_unset)
}

fn values_agree(old: Option<&ValueChange>, new: &ValueChange) -> bool {
    // A value that is both sensitive and known after apply is shown as sensitive, and may turn out to be null.
    let Some(old) = old else { return is_unset(new) || is_all_unknown(new) || new.shape == Shape::Sensitive };
    match (&old.shape, &new.shape) {
        // A sensitive value holds no data to compare.
        (Shape::Sensitive, Shape::Sensitive) => true,
        _ if is_all_unknown(new) || (is_unset(old) && is_unset(new)) => true,
        (Shape::Scalar { .. }, Shape::Scalar { .. }) => old.as_scalar() == new.as_scalar(),
        (Shape::Object { entries: old, .. }, Shape::Object { entries: new, .. }) => entries_agree(old, new),
        (Shape::List(old), Shape::List(new)) | (Shape::Lines(old), Shape::Lines(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| values_agree(Some(old), new))
        }
        (Shape::Json(old), Shape::Json(new)) => values_agree(Some(old), new),
        (Shape::Base64(old), Shape::Base64(new)) => values_agree(Some(&old.decoded), &new.decoded),
        _ => false,
    }
}

fn is_unset(change: &ValueChange) -> bool {
    match &change.shape {
        Shape::Scalar { .. } => change.as_scalar().is_none_or(Scalar::is_zero),
        Shape::Object { entries, .. } => entries.iter().all(|(_, entry)| is_unset(entry)),
        Shape::List(items) => items.iter().all(is_unset),
        _ => false,
    }
}

/// Older engines print a block that the provider computes as one with every attribute unknown.
fn is_all_unknown(change: &ValueChange) -> bool {
    match &change.shape {
        Shape::Unknown { .. } => true,
        Shape::Object { entries, .. } => !entries.is_empty() && entries.iter().all(|(_, entry)| is_all_unknown(entry)),
        Shape::List(items) => !items.is_empty() && items.iter().all(is_all_unknown),
        _ => false,
    }
}

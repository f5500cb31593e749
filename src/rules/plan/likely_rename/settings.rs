//! Compares the settings of an object that is deleted with those of one that is created.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::FixedState;

use crate::plans::{Resource, Scalar, Shape, Text, ValueChange};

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
    /// `None` as soon as a known value is not `is_wanted`.
    pub fn of(resource: &Resource, is_wanted: &dyn Fn(u64) -> bool) -> Option<Self> {
        let mut leaves = Self::default();
        for (name, change) in &resource.attributes {
            leaves.add(hash(name), change, is_wanted)?;
        }
        leaves.known.sort_unstable();
        leaves.open.sort_unstable();
        Some(leaves)
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.known.iter().all(|leaf| self.known.binary_search(leaf).is_ok())
    }

    fn add(&mut self, path: u64, change: &ValueChange, is_wanted: &dyn Fn(u64) -> bool) -> Option<()> {
        match &change.shape {
            Shape::Scalar { .. } => {
                if let Some(value) = change.as_scalar().filter(|value| !value.is_zero()) {
                    self.known.push(Some(hash((path, value))).filter(|leaf| is_wanted(*leaf))?);
                }
            }
            Shape::Object { entries, .. } => {
                for (name, entry) in entries {
                    self.add(hash((path, name)), entry, is_wanted)?;
                }
            }
            Shape::List(items) | Shape::Lines(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.add(hash((path, index)), item, is_wanted)?;
                }
            }
            Shape::Json(inner) => self.add(path, inner, is_wanted)?,
            Shape::Base64(text) => self.add(path, &text.decoded, is_wanted)?,
            _ => self.open.push(path),
        }
        Some(())
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Whether nothing that is known of the created object differs from the deleted one.
pub fn agree(deleted: &Resource, created: &Resource) -> bool {
    entries_agree(&deleted.attributes, &created.attributes)
}

fn entries_agree(old: &[(Text, ValueChange)], new: &[(Text, ValueChange)]) -> bool {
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

//! Attributes that a provider fills from another attribute, losing its sensitive marks on the way.

use crate::plans::diff::MarkedValue;
use crate::plans::{Attributes, Shape, ValueChange};

/// The start of the resource types, the original and the copy.
const COPIES: [(&str, &str, &str); 4] = [
    ("terraform_data", "input", "output"),
    ("aws_", "tags", "tags_all"),
    ("google_", "labels", "effective_labels"),
    ("google_", "labels", "terraform_labels"),
];

/// The attributes of a resource type that are copied, each with its copy.
pub fn of(type_name: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    COPIES
        .into_iter()
        .filter(move |(start, ..)| type_name.starts_with(start))
        .map(|(_, original, copy)| (original, copy))
}

/// Gives each copy among a resource's `attributes` the sensitive marks that `marks` has for its original.
pub fn mark(type_name: &str, attributes: &mut MarkedValue, marks: &MarkedValue) {
    for (original, copy) in of(type_name) {
        if let (Some(marks), Some(copy)) = (marks.get(original), attributes.get_mut(copy))
            && *copy != MarkedValue::Unknown
        {
            copy.mark_sensitive(marks);
        }
    }
}

/// Hides the copies of marked values in a printed plan, where the original's value is not there to be searched for.
pub fn hide(type_name: &str, attributes: &mut Attributes) {
    for (original, copy) in of(type_name) {
        let position = |wanted: &str| attributes.iter().position(|(name, _)| **name == *wanted);
        let (original, Some(copy)) = (position(original), position(copy)) else { continue };
        // Such a copy shows nothing yet.
        if attributes[copy].1.shape == (Shape::Unknown { before: None }) {
            continue;
        }
        if let Some(Ok([(_, original), (_, copy)])) = original.map(|it| attributes.get_disjoint_mut([it, copy])) {
            mirror(original, copy);
        }
        // This copy is printed whole even where its original, and so any mark on it, is left out as unchanged.
        if type_name == "terraform_data" && original.is_none_or(|original| is_abridged(&attributes[original].1)) {
            let copy = &mut attributes[copy].1;
            match copy.shape {
                Shape::Sensitive => {}
                Shape::Unknown { .. } => copy.hide(Shape::Unknown { before: None }),
                _ => copy.hide(Shape::Hidden),
            }
        }
    }
}

fn mirror(original: &ValueChange, copy: &mut ValueChange) {
    match (&original.shape, &mut copy.shape) {
        _ if !original.holds_secret() => {}
        (_, Shape::Unknown { before: Some(before) }) => mirror(original, before),
        (_, Shape::Unknown { before: None }) => {}
        (Shape::Object { entries: originals, .. }, Shape::Object { entries, .. }) => {
            let originals: foldhash::HashMap<_, _> = originals.iter().map(|(key, entry)| (key, entry)).collect();
            for (key, entry) in entries {
                if let Some(original) = originals.get(key) {
                    mirror(original, entry);
                }
            }
        }
        _ => copy.hide(Shape::Sensitive),
    }
}

fn is_abridged(change: &ValueChange) -> bool {
    match change.shape {
        Shape::Skipped(_) | Shape::Hidden | Shape::Object { unchanged: 1.., .. } => true,
        // A string is marked as a whole.
        Shape::Lines(_) | Shape::Json(_) => false,
        _ => change.children().any(is_abridged),
    }
}

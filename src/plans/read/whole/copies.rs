//! Attributes that a provider fills from another attribute, losing its sensitive marks on the way.

use super::WholeValues;
use crate::plans::diff::{KeyValue, MarkedValue};
use crate::plans::fingerprint::{HIDDEN_KEY, JSON_KEY, REMOVED_KEY};
use crate::plans::{Action, Attributes, Resource, Shape, ValueChange};

/// The start of the resource types, the original and the copy. These are marked as the values are read, so a stored
/// fingerprint depends on them.
const COPIES: [(&str, &str, &str); 4] = [
    ("terraform_data", "input", "output"),
    ("aws_", "tags", "tags_all"),
    ("google_", "labels", "effective_labels"),
    ("google_", "labels", "terraform_labels"),
];

/// The same for the copies that are hidden afterwards, with dotted paths that blanks set apart. A list marks its copy as a whole.
const FURTHER_COPIES: [(&str, &str, &str); 9] = [
    ("aws_codepipeline", "trigger", "trigger_all"),
    ("aws_elastic_beanstalk_environment", "setting", "all_settings"),
    ("google_", "annotations", "effective_annotations"),
    ("google_", "metadata.annotations", "metadata.effective_annotations"),
    ("google_", "metadata.labels", "metadata.effective_labels metadata.terraform_labels"),
    ("google_", "runtime_config.properties", "runtime_config.effective_properties"),
    ("helm_release", "values set set_list set_sensitive", "manifest metadata.notes metadata.values resources"),
    ("kubernetes_manifest", "manifest", "object"),
    ("kubernetes_manifest", "manifest.data manifest.stringData", "object.data"),
];

/// The originals whose copy is printed even where the original, and so any mark on it, is left out as unchanged.
const PRINTED_WHOLE: [(&str, &str); 3] =
    [("terraform_data", "input"), ("helm_release", "values"), ("kubernetes_manifest", "manifest.data")];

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

/// Hides each copy where its original is marked, in the resource's tree and in its values.
pub fn hide(resource: &mut Resource, values: &mut WholeValues) {
    let Resource { type_name, action, attributes, .. } = resource;
    let rows = COPIES.iter().take(if values.is_printed { COPIES.len() } else { 0 }).chain(&FURTHER_COPIES);
    let pairs = rows.filter(|(start, ..)| type_name.starts_with(start)).flat_map(|(_, originals, copies)| {
        originals.split(' ').flat_map(|original| copies.split(' ').map(move |copy| (original, copy)))
    });
    for (original, copy) in pairs {
        let originals = [&values.before, &values.after].map(|side| at(side, original));
        let mut covers: Vec<_> = originals.iter().flatten().map(|it| (it.marks(), Shape::Sensitive)).collect();
        let is_unseen = values.is_printed
            && matches!(action, Action::Update | Action::Replace)
            && PRINTED_WHOLE.contains(&(type_name.as_str(), original))
            && (originals.iter().all(Option::is_none) || originals.into_iter().flatten().any(is_abridged));
        if is_unseen {
            covers.push((MarkedValue::Bool(true), Shape::Hidden));
        }
        for (marks, shape) in covers.into_iter().filter(|(marks, _)| marks.holds_mark()) {
            let marks = copy.rsplit('.').fold(marks, |marks, key| MarkedValue::Object(vec![(key.into(), marks)]));
            cover_entries(attributes, &marks, &shape);
            cover_value(&mut values.before, &marks);
            cover_value(&mut values.after, &marks);
        }
    }
}

/// The value at a dotted path, which can lead through a single block.
fn at<'v, 'a>(value: &'v MarkedValue<'a>, path: &str) -> Option<&'v MarkedValue<'a>> {
    path.split('.').try_fold(value, |value, key| value.items().first().unwrap_or(value).get(key))
}

fn is_abridged(value: &MarkedValue) -> bool {
    // A string is marked as a whole, also where it is printed as JSON.
    let is_gap = |(key, entry): &KeyValue| key == HIDDEN_KEY || (key != JSON_KEY && is_abridged(entry));
    value.entries().iter().any(is_gap) || value.items().iter().any(is_abridged)
}

fn cover_entries(entries: &mut Attributes, marks: &MarkedValue, shape: &Shape) {
    for (key, entry) in entries {
        if let Some(marks) = marks.get(key).filter(|marks| marks.holds_mark()) {
            cover(entry, marks, shape);
        }
    }
}

fn cover(change: &mut ValueChange, marks: &MarkedValue, shape: &Shape) {
    let is_whole = *marks == MarkedValue::Bool(true);
    match &mut change.shape {
        Shape::Sensitive | Shape::Skipped(_) | Shape::Unknown { before: None } => {}
        Shape::Unknown { .. } if is_whole && *shape == Shape::Hidden => change.hide(Shape::Unknown { before: None }),
        Shape::Unknown { before: Some(before) } => cover(before, marks, shape),
        Shape::Object { entries, .. } if !is_whole => cover_entries(entries, marks, shape),
        Shape::List(items) if !is_whole => items.iter_mut().for_each(|item| cover(item, marks, shape)),
        _ => change.hide(shape.clone()),
    }
}

fn cover_value(value: &mut MarkedValue, marks: &MarkedValue) {
    match (&mut *value, marks) {
        (MarkedValue::Unknown, _) => {}
        (MarkedValue::List(items), MarkedValue::Object(_)) => items.iter_mut().for_each(|it| cover_value(it, marks)),
        (MarkedValue::Object(entries), MarkedValue::Object(_)) => {
            for (key, entry) in entries {
                if let Some(marks) = if key == REMOVED_KEY { Some(marks) } else { marks.get(key) } {
                    cover_value(entry, marks);
                }
            }
        }
        _ => value.mark_sensitive(marks),
    }
}

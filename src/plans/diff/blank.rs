//! Drops what says nothing, and what one form or engine prints and another does not: older providers swap null and
//! the empty string at will, and JSON has an empty list for each block that is absent.

use super::{CONTEXT_ITEMS, keep_context};
use crate::plans::{Action, Attributes, Edit, Scalar, Shape, ValueChange};

/// Also drops the attributes that do not change, unless they force the replacement.
pub fn drop_blanks(attributes: &mut Attributes, action: Action) {
    attributes.retain_mut(|(_, change)| {
        if matches!(&change.shape, Shape::Unknown { before: Some(before) } if is_lost_empty_string(before)) {
            (change.edit, change.shape) = (Edit::Create, Shape::Unknown { before: None });
        }
        // An attribute with no other change keeps these, so that there is something to show.
        if has_substance(change) {
            prune(change);
        }
        let is_noise = is_blank(change) && (action != Action::Update || is_lost_empty_string(change));
        !(is_noise || change.edit == Edit::NoOp) || change.forces()
    });
    attributes.shrink_to_fit();
}

fn is_lost_empty_string(change: &ValueChange) -> bool {
    matches!(&change.shape, Shape::Scalar { before: Some(Scalar::String(text)), after: None } if text.is_empty())
}

fn is_blank(change: &ValueChange) -> bool {
    match &change.shape {
        Shape::List(items) => items.is_empty() && matches!(change.edit, Edit::Create | Edit::Delete),
        Shape::Scalar { before: None, after: Some(Scalar::String(text)) } => text.is_empty(),
        _ => is_lost_empty_string(change),
    }
}

fn has_substance(change: &ValueChange) -> bool {
    match (&change.shape, change.edit) {
        (_, Edit::NoOp) => false,
        (Shape::Object { .. } | Shape::List(_), Edit::Update) => change.children().any(has_substance),
        _ => !is_blank(change),
    }
}

/// Only in the objects of a list, which blocks are: in a map or in JSON, an empty value is meant.
fn prune(change: &mut ValueChange) {
    if let Shape::List(items) = &mut change.shape {
        // Blocks in a plan's text have no known positions, and a count of skipped ones would suggest some.
        let has_positions = items.iter().any(|item| item.edit == Edit::NoOp);
        let mut is_thinned = false;
        let holds_blank = |item: &ValueChange| item.entries().iter().any(|(_, entry)| is_blank(entry));
        for item in items.iter_mut().filter(|item| holds_blank(item) && !item.forces()) {
            if item.edit == Edit::Update && !has_substance(item) {
                (*item, is_thinned) = (ValueChange::skipped(1), true);
            } else if let Shape::Object { entries, .. } = &mut item.shape {
                let stays = |entry: &ValueChange| {
                    !is_blank(entry) || (item.edit == Edit::Update && !is_lost_empty_string(entry))
                };
                entries.retain(|(_, entry)| stays(entry));
            }
        }
        if is_thinned && has_positions {
            keep_context(items, CONTEXT_ITEMS);
        } else if is_thinned && items.iter().any(|item| item.edit != Edit::NoOp) {
            items.retain(|item| !matches!(item.shape, Shape::Skipped(_)));
        }
    }
    if !matches!(change.shape, Shape::Json(_) | Shape::Yaml(_) | Shape::Lines(_) | Shape::Base64(_)) {
        change.children_mut().for_each(prune);
    }
}

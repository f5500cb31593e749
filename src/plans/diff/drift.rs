//! Tells the drift that a reviewer needs to see from the rest.
//!
//! Most drift is harmless: a provider fills in a count or a list after an apply, and the next refresh reports it.

use foldhash::HashMap;

use crate::plans::risk::RiskKind;
use crate::plans::{Action, Address, Edit, Partial, Plan, Resource, Scalar, Shape, Text, ValueChange};

/// A plan's drift, in the order of the plan.
#[derive(Default)]
pub struct SortedDrift<'a> {
    /// The plan changes it back or refers to it, the object is gone, it widens access, or the plan only refreshes.
    pub notable: Vec<&'a Resource>,
    pub other: Vec<&'a Resource>,
}

impl Plan {
    /// Both parts are empty where the rule `drift` is off.
    pub fn sorted_drift(&self) -> SortedDrift<'_> {
        if self.drift.is_empty() || self.hides_drift {
            return SortedDrift::default();
        }
        let rewritten = self.resources.iter().filter(|it| matches!(it.action, Action::Update | Action::Replace));
        let planned: HashMap<&Address, &Resource> = rewritten.map(|resource| (&resource.address, resource)).collect();
        let is_refresh_only = self.partial.contains(&Partial::RefreshOnly);
        let real = self.drift.iter().filter(|drift| is_refresh_only || !only_fills_empties(drift));
        let (notable, other) = real.partition(|drift| {
            is_refresh_only
                || drift.relevant
                || drift.action == Action::Delete
                || drift.risks.iter().any(|risk| risk.kind == RiskKind::AccessWidened)
                || planned.get(&drift.address).is_some_and(|planned| changes_back(planned, drift))
        });
        SortedDrift { notable, other }
    }
}

/// Whether nobody changed the object, and its provider only swapped null and empty values.
pub fn only_fills_empties(drift: &Resource) -> bool {
    drift.action == Action::Update
        && drift.risks.is_empty()
        && !drift.attributes.is_empty()
        && drift.attributes.iter().all(|(_, change)| without_filled_empties(change).is_none())
}

/// The drift of an attribute without the swaps of null and an empty value, at any depth. `None` if it has no other.
pub fn without_filled_empties(attribute: &ValueChange) -> Option<ValueChange> {
    let mut left = attribute.clone();
    keeps_entry(&mut left, true).then_some(left)
}

/// In a block, an empty string stands for null too. In a map, someone has added its key.
fn keeps_entry(entry: &mut ValueChange, in_block: bool) -> bool {
    let is_blank = |side: &Scalar| matches!(side, Scalar::String(text) if text.is_empty()) || *side == Scalar::Null;
    match &entry.shape {
        Shape::Scalar { before, after } => !in_block || !before.iter().chain(after).all(is_blank),
        _ => !entry.swaps_null_and_empty() && keeps_change(entry, false),
    }
}

/// Drops the swaps inside a value, and tells whether it still changes.
fn keeps_change(change: &mut ValueChange, is_block: bool) -> bool {
    match &mut change.shape {
        _ if change.edit != Edit::Update => return true,
        // A plan's text can count a changed entry among those that it leaves out.
        Shape::Object { entries, .. } if entries.iter().all(|(_, entry)| entry.edit == Edit::NoOp) => return true,
        Shape::Object { entries, .. } => {
            entries.retain_mut(|(_, entry)| entry.edit == Edit::NoOp || keeps_entry(entry, is_block));
        }
        Shape::List(items) => {
            for item in items.iter_mut() {
                if !keeps_change(item, true) {
                    *item = ValueChange::skipped(1);
                }
            }
            super::keep_context(items, super::CONTEXT_ITEMS);
        }
        _ => return true,
    }
    change.children().any(|child| child.edit != Edit::NoOp)
}

fn changes_back(planned: &Resource, drift: &Resource) -> bool {
    // Some plan forms name no attributes, and then the plan may well undo the drift.
    drift.attributes.is_empty() || entries_overlap(&planned.attributes, &drift.attributes)
}

fn entries_overlap(planned: &[(Text, ValueChange)], drifted: &[(Text, ValueChange)]) -> bool {
    let planned: HashMap<&str, &ValueChange> = planned.iter().map(|(key, change)| (&**key, change)).collect();
    drifted.iter().any(|(key, drifted)| planned.get(&**key).is_some_and(|planned| overlap(planned, drifted)))
}

/// Whether the plan sets a part of the value that drifted.
fn overlap(planned: &ValueChange, drifted: &ValueChange) -> bool {
    if planned.edit == Edit::NoOp || drifted.edit == Edit::NoOp || without_filled_empties(drifted).is_none() {
        return false;
    }
    match (&planned.shape, &drifted.shape) {
        (Shape::Unknown { .. }, _) => false,
        (Shape::Object { entries: planned, .. }, Shape::Object { entries: drifted, .. }) => {
            entries_overlap(planned, drifted)
        }
        _ => true,
    }
}

//! Tells the drift that a reviewer needs to see from the rest.
//!
//! Most drift is harmless: a provider fills in a count or a list after an apply, and the next refresh reports it.

use foldhash::HashMap;

use crate::plans::risk::RiskKind;
use crate::plans::{Action, Address, Edit, Partial, Plan, Resource, Shape, Text, ValueChange};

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
        let (notable, other) = self.drift.iter().partition(|drift| {
            self.partial.contains(&Partial::RefreshOnly)
                || drift.relevant
                || drift.action == Action::Delete
                || drift.risks.iter().any(|risk| risk.kind == RiskKind::AccessWidened)
                || planned.get(&drift.address).is_some_and(|planned| changes_back(planned, drift))
        });
        SortedDrift { notable, other }
    }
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
    if planned.edit == Edit::NoOp || drifted.edit == Edit::NoOp || drifted.swaps_null_and_empty() {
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

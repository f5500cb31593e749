//! Redacts a plan that comes from a report. An earlier release or a laxer configuration may have left secrets in it.

use std::collections::BTreeMap;

use super::finder::SecretFinder;
use crate::basics::redact::{Mask, Redactor};
use crate::plans::Plan;
use crate::plans::diff::MarkedValue;
use crate::plans::stored::{PlainValue, Side};

/// Detects the secrets that the plan still shows, and takes them out with their copies and the matches of `mask`.
pub fn redact(plan: &mut Plan, mask: &Mask) {
    let redactor = Redactor::new(mask);
    let mut finder = SecretFinder::new(redactor.detector());
    finder.messages(&plan.diagnostics);
    for side in [Side::Before, Side::After] {
        let resources = plan.resources.iter().chain(&plan.drift).map(|resource| -> BTreeMap<&str, _> {
            resource.attributes.iter().map(|(name, change)| (&**name, PlainValue::of(change, side))).collect()
        });
        let outputs = plan.outputs.iter().map(|(name, change)| (&**name, PlainValue::of(change, side))).collect();
        for json in resources.chain([outputs]).filter_map(|object| serde_json::to_string(&object).ok()) {
            if redactor.detector().may_hold_secret(&json) {
                finder.object(&MarkedValue::embedded(&json).unwrap_or_default());
            }
        }
    }
    let informed = redactor.knowing(&finder.secrets);
    if informed.is_none() {
        plan.hide_values();
    }
    plan.redact(&informed.unwrap_or(redactor));
}

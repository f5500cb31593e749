//! Which readers an apply takes on, beyond the stacks that the change reaches itself.

use std::collections::BTreeSet;

use super::engine::RunOptions;
use crate::basics::redact::Redactor;
use crate::config::Policies;
use crate::plans::Plan;
use crate::review::record::{Record, Reviewed};
use crate::stacks::Estate;

/// The stacks that may read the outputs of those with these `names`, and that the review has a plan of.
///
/// The review decides, and not what the apply alters: after an apply that stopped half way, the outputs stay as they are.
pub fn reviewed(
    estate: &Estate,
    policies: &Policies,
    options: &RunOptions,
    names: &BTreeSet<String>,
    reviewed: Option<&Reviewed>,
) -> BTreeSet<String> {
    let mut readers = estate.readers_of(names);
    readers.retain(|name| {
        let plan = options.empty_plan(&estate.stacks[name], policies.settings);
        is_recorded(reviewed, policies, &plan, Record::has_stack)
    });
    readers
}

/// Whether the review showed the plan's stack as one that could not be previewed.
pub(super) fn was_held_back(reviewed: Option<&Reviewed>, policies: &Policies, plan: &Plan) -> bool {
    is_recorded(reviewed, policies, plan, Record::holds_back)
}

fn is_recorded(
    reviewed: Option<&Reviewed>,
    policies: &Policies,
    plan: &Plan,
    test: fn(&Record, &Plan) -> bool,
) -> bool {
    let mut identity = plan.identity().into_owned();
    identity.redact(&Redactor::new(&policies.of(&plan.name).mask));
    let shown = Plan { name: plan.name.clone(), identity: Some(identity), ..Plan::default() };
    let records = reviewed.into_iter().flat_map(|reviewed| &reviewed.records).flatten();
    records.flatten().any(|record| test(record, &shown))
}

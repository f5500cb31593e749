//! Which readers an apply takes on, beyond the stacks that the change reaches itself.

use std::collections::{BTreeMap, BTreeSet};

use super::engine::RunOptions;
use crate::basics::finding::Finding;
use crate::basics::redact::Redactor;
use crate::check;
use crate::config::Policies;
use crate::plans::Plan;
use crate::report::Report;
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

/// By stack: a reader that was previewed against its outputs, also through other stacks, and that needs an approval.
///
/// A report carries no approval, so a finding that it shows as waived counts too.
pub fn blocked(review: &Report) -> BTreeMap<String, String> {
    let blocks =
        |finding: &&Finding| review.fail_on.blocks(finding.severity) && check::is_question(finding, review.fail_on);
    let readers: BTreeSet<&String> = review.findings.iter().filter(blocks).filter_map(|it| it.plan.as_ref()).collect();
    let upstream: BTreeMap<_, _> = review.plans.iter().map(|plan| (&plan.name, &plan.upstream)).collect();
    let mut blocked = BTreeMap::new();
    for reader in readers {
        let mut open = vec![reader];
        while let Some(name) = open.pop() {
            for source in upstream.get(name).copied().into_iter().flatten() {
                if !blocked.contains_key(source) {
                    blocked.insert(source.clone(), reader.clone());
                    open.push(source);
                }
            }
        }
    }
    blocked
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

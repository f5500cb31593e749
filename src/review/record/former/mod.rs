//! The record that release 1.0 kept in a comment, and that its reports amount to. It is compared as far as it goes.
//!
//! It knows a stack by its name, and a change by its address, its action and one short fingerprint of its new values.
//! It holds no old values, outputs, data sources or arguments of actions.

mod approval;
mod stored;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

pub use approval::FormerApproval;

use super::change::{Likeness, Mismatch};
use super::planned::{Effect, PlannedChange};
use crate::basics::digest::Digest;
use crate::plans::{Plan, Resource};

const NO_FINGERPRINT: Digest = Digest([0; 8]);

/// The stacks of such a record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FormerRecord(#[serde(with = "stored")] Vec<FormerStack>);

/// The changes of one stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormerStack {
    name: Digest,
    /// See `Plan::fingerprint_basis`.
    basis: Option<Digest>,
    changes: Listing,
}

/// How much of a stack's changes the record had room for.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Listing {
    Each(Vec<FormerChange>),
    Summary(Summary),
}

/// Digests that stand for all the changes of a stack, and that only an equal plan matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Summary {
    count: usize,
    of_actions: Digest,
    of_fingerprints: Digest,
}

/// One change to one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct FormerChange {
    address: Digest,
    effect: Effect,
    /// All zeros for an action, and where the plan has none.
    fingerprint: Digest,
}

impl FormerRecord {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn insert(&mut self, plan: &Plan) {
        let changes = Listing::Each(sorted(&PlannedChange::all(plan)));
        self.0.push(FormerStack { name: name_digest(plan), basis: plan.fingerprint_basis, changes });
    }

    pub(super) fn fill_from(&mut self, other: &Self) {
        let known: HashSet<Digest> = self.0.iter().map(|stack| stack.name).collect();
        self.0.extend(other.0.iter().filter(|stack| !known.contains(&stack.name)).cloned());
    }

    pub(super) fn stack(&self, plan: &Plan) -> Option<&FormerStack> {
        let name = (!self.is_empty()).then(|| name_digest(plan))?;
        self.0.iter().find(|stack| stack.name == name)
    }

    /// The number of changes in the stacks that none of `plans` is of.
    pub(super) fn count_outside(&self, plans: &[Plan]) -> usize {
        let planned: HashSet<Digest> = plans.iter().filter(|_| !self.is_empty()).map(name_digest).collect();
        self.0.iter().filter(|stack| !planned.contains(&stack.name)).map(FormerStack::count).sum()
    }
}

impl FormerStack {
    pub(super) fn count(&self) -> usize {
        match &self.changes {
            Listing::Each(changes) => changes.len(),
            Listing::Summary(summary) => summary.count,
        }
    }

    /// The likeness of each of `changes`. What such a record never held counts as the same.
    pub(super) fn judge(&self, plan: &Plan, changes: &[PlannedChange], is_retry: bool) -> Vec<Likeness> {
        let recorded = match &self.changes {
            Listing::Each(recorded) => recorded,
            Listing::Summary(summary) => {
                let too_large = Likeness::Uncompared("release 1.0 recorded one digest for the whole of this plan");
                let is_equal = Summary::of(&sorted(changes)) == *summary;
                return vec![if is_equal { Likeness::Same } else { too_large }; changes.len()];
            }
        };
        let mut unpaired: HashMap<Digest, Vec<FormerChange>> = HashMap::default();
        for change in recorded {
            unpaired.entry(change.address).or_default().push(*change);
        }
        let judge = |change: &PlannedChange| {
            let Some(now) = FormerChange::of(change) else { return Likeness::Same };
            let Some(candidates) = unpaired.get_mut(&now.address) else { return Likeness::New };
            if let Some(index) = candidates.iter().position(|then| *then == now) {
                candidates.swap_remove(index);
                return Likeness::Same;
            }
            let is_resumed = |then: &FormerChange| match (then.effect, now.effect) {
                (Effect::Replace, Effect::Create | Effect::DeleteDeposed) => true,
                (Effect::Create | Effect::Replace, Effect::Replace) => change.is(Resource::is_tainted),
                _ => false,
            };
            if is_retry && candidates.iter().any(is_resumed) {
                Likeness::Same
            } else if candidates.iter().all(|then| then.effect != now.effect) {
                Likeness::Different(Mismatch::Action)
            } else if self.basis == plan.fingerprint_basis {
                Likeness::Different(Mismatch::Value(None))
            } else {
                Likeness::Uncompared(
                    "release 1.0 recorded it in another form, or with another `mask`, `values` or `volatile`",
                )
            }
        };
        changes.iter().map(judge).collect()
    }
}

impl FormerChange {
    fn of(change: &PlannedChange) -> Option<Self> {
        let fingerprint = change.resource.and_then(|resource| resource.former_digests().fingerprint);
        (!matches!(change.effect, Effect::Read | Effect::Output)).then(|| Self {
            address: Digest::of([change.address.as_bytes()]),
            effect: change.effect,
            fingerprint: fingerprint.unwrap_or(NO_FINGERPRINT),
        })
    }
}

impl Summary {
    fn of(changes: &[FormerChange]) -> Self {
        let action = |change: &FormerChange| [&change.address.0[..], &[change.effect as u8]].concat();
        let actions: Vec<u8> = changes.iter().flat_map(action).collect();
        let fingerprints: Vec<u8> = changes.iter().flat_map(|change| change.fingerprint.0).collect();
        Self {
            count: changes.len(),
            of_actions: Digest::of([&actions[..]]),
            of_fingerprints: Digest::of([&actions[..], &fingerprints[..]]),
        }
    }
}

fn sorted(changes: &[PlannedChange]) -> Vec<FormerChange> {
    let mut changes: Vec<FormerChange> = changes.iter().filter_map(FormerChange::of).collect();
    changes.sort_unstable();
    changes
}

fn name_digest(plan: &Plan) -> Digest {
    Digest::of([plan.unmasked_name().as_bytes()])
}

//! The record of the changes that a comment showed, and how later plans compare with it.
//!
//! One record serves two questions. After a push: which changes are new, different or the same since the last commit?
//! After the merge: is each change that is about to be applied one that was reviewed?
//!
//! [`ShownChanges`] holds only digests, so it can stand in a public comment. `stored.rs` is its stored form, and
//! `compare.rs` marks each resource of a later plan with its `Novelty`.

mod compare;
mod stored;

use serde::{Deserialize, Serialize};

pub use compare::{Comparison, compare_with_earlier, compare_with_reviewed};

use crate::basics::digest::Digest;
use crate::plans::{Action, Plan, Resource, Status};

/// The changes of some stacks at one commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShownChanges {
    pub commit: String,
    #[serde(with = "stored")]
    stacks: Vec<ShownStack>,
    /// Some stacks did not fit into the record.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_cut: bool,
}

/// What the plans of a run must match before they are applied.
#[derive(Clone, Debug)]
pub struct Reviewed {
    /// The record of each comment or report, or why there is none, as the end of a sentence.
    pub shown: Result<Vec<ShownChanges>, String>,
    /// The stacks for which the pull request records a failed apply of this commit.
    pub failed_applies: Vec<String>,
    /// A difference only warns: `reviewed: warn`.
    pub only_warns: bool,
}

/// The changes of one stack.
#[derive(Clone, Debug, PartialEq, Eq)]
struct ShownStack {
    name: Digest,
    /// See `Plan::fingerprint_basis`.
    basis: Option<Digest>,
    changes: Detail,
}

/// How much of a stack's changes the record had room for.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Detail {
    Each(Vec<ShownChange>),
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
struct ShownChange {
    address: Digest,
    effect: Effect,
    /// All zeros where the plan has none, and then its stack has no basis.
    fingerprint: Digest,
}

/// What a change does to its object. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    /// The object is only moved or imported.
    Keep = 0,
    Create = 1,
    Update = 2,
    Forget = 3,
    Replace = 4,
    Delete = 5,
    /// The old object of an unfinished replacement is destroyed.
    DeleteDeposed = 6,
    /// An action of the provider is run.
    Invoke = 7,
    Unknown = 8,
}

const NO_FINGERPRINT: Digest = Digest([0; 8]);

impl ShownChanges {
    /// The record of the whole plans among `plans`, whose JSON takes at most `max_bytes`.
    ///
    /// To make room, the largest stacks become summaries first. Then stacks are left out, the unchanged ones first.
    pub fn of(commit: &str, plans: &[Plan], max_bytes: usize) -> Self {
        let mut stacks: Vec<ShownStack> = plans.iter().filter(|plan| is_whole(plan)).map(ShownStack::of).collect();
        stacks.sort_by_key(|stack| (std::cmp::Reverse(stack.count()), stack.name));
        let room = stored::room_for_stacks(commit, max_bytes);
        let mut size: usize = stacks.iter().map(stored::size).sum();
        for stack in &mut stacks {
            if size <= room {
                break;
            }
            size -= stored::size(stack);
            stack.summarise();
            size += stored::size(stack);
        }
        let is_cut = size > room;
        while size > room
            && let Some(stack) = stacks.pop()
        {
            size -= stored::size(&stack);
        }
        Self { commit: commit.to_owned(), stacks, is_cut }
    }

    /// Whether the record holds this plan's stack.
    pub fn has_stack(&self, plan: &Plan) -> bool {
        self.stack(plan).is_some()
    }

    fn stack(&self, plan: &Plan) -> Option<&ShownStack> {
        let name = name_digest(plan);
        self.stacks.iter().find(|stack| stack.name == name)
    }
}

impl ShownStack {
    fn of(plan: &Plan) -> Self {
        let resources = || plan.resources.iter().filter(|resource| is_change(resource));
        let invocations = plan.invocations.iter().map(|address| ShownChange::of_invocation(address));
        let mut changes: Vec<ShownChange> = resources().map(ShownChange::of).chain(invocations).collect();
        changes.sort_unstable();
        let basis = plan.fingerprint_basis.filter(|_| resources().all(|resource| resource.fingerprint.is_some()));
        Self { name: name_digest(plan), basis, changes: Detail::Each(changes) }
    }

    fn count(&self) -> usize {
        match &self.changes {
            Detail::Each(changes) => changes.len(),
            Detail::Summary(summary) => summary.count,
        }
    }

    fn summary(&self) -> Summary {
        let changes = match &self.changes {
            Detail::Each(changes) => changes,
            Detail::Summary(summary) => return *summary,
        };
        let action = |change: &ShownChange| [&change.address.0[..], &[change.effect as u8]].concat();
        let actions: Vec<u8> = changes.iter().flat_map(action).collect();
        let fingerprints: Vec<u8> = changes.iter().flat_map(|change| change.fingerprint.0).collect();
        Summary {
            count: changes.len(),
            of_actions: Digest::of([&actions[..]]),
            of_fingerprints: Digest::of([&actions[..], &fingerprints[..]]),
        }
    }

    /// A single change takes no more room than its summary would.
    fn summarise(&mut self) {
        if self.count() > 1 {
            self.changes = Detail::Summary(self.summary());
        }
    }
}

impl ShownChange {
    fn of(resource: &Resource) -> Self {
        let effect = match resource.action {
            Action::NoOp | Action::Read => Effect::Keep,
            Action::Create => Effect::Create,
            Action::Update => Effect::Update,
            Action::Forget => Effect::Forget,
            Action::Replace => Effect::Replace,
            Action::Delete if resource.deposed.is_some() => Effect::DeleteDeposed,
            Action::Delete => Effect::Delete,
            Action::Unknown => Effect::Unknown,
        };
        let address = Digest::of([resource.address.as_str().as_bytes()]);
        Self { address, effect, fingerprint: resource.fingerprint.unwrap_or(NO_FINGERPRINT) }
    }

    fn of_invocation(address: &str) -> Self {
        Self { address: Digest::of([address.as_bytes()]), effect: Effect::Invoke, fingerprint: NO_FINGERPRINT }
    }
}

/// Reading a data source changes nothing, and whether it is put off until the apply varies from plan to plan.
fn is_change(resource: &Resource) -> bool {
    resource.action != Action::Read
}

fn is_whole(plan: &Plan) -> bool {
    matches!(plan.status, Status::Changes | Status::NoChanges)
}

fn name_digest(plan: &Plan) -> Digest {
    Digest::of([plan.unmasked_name().as_bytes()])
}

#[cfg(test)]
mod tests;

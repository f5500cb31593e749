//! The record of the changes that people were shown, and the one comparator of later plans with it.
//!
//! The rule is the engine's own between a plan and its apply: what the review showed as unknown may become anything,
//! all else must be equal, and fewer changes are fine. It answers four questions. Which changes are new since the last
//! push? Does the label cover them? Were they reviewed? Would they undo a later merge?
//!
//! A [`Record`] holds only digests, so it can stand in a public comment. **Its JSON is a stored format.**
//!
//! | File | Its job |
//! |:--|:--|
//! | `planned.rs` | Lists what a plan does, for recording and for comparing |
//! | `change.rs`, `values.rs` | One recorded change with its values, and whether a planned one is within it |
//! | `compare.rs` | Pairs the changes of a plan with the recorded ones |
//! | `reviewed.rs` | Whether a plan may be applied: [`Reviewed::examine`] |
//! | `later.rs` | Whether it would undo a later merge |
//! | `objection.rs` | Why it may not, in words |
//! | `former/` | The record and the approval that release 1.0 wrote |

mod change;
mod compare;
mod former;
mod later;
mod objection;
mod planned;
mod reviewed;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use change::{Likeness, Mismatch};
pub use compare::{Comparison, Difference};
pub use former::{FormerApproval, FormerRecord};
pub use later::{LaterMerge, LaterMerges};
pub use objection::Objection;
pub use reviewed::{PartialApplies, Reviewed};
pub use values::Grain;

use crate::basics::digest::LongDigest;
use crate::plans::{Detail, Plan};
use change::RecordedChange;
use compare::Holding;
use planned::PlannedChange;

/// The changes of some stacks at one commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub commit: String,
    /// By the key of each stack's identity.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    stacks: BTreeMap<LongDigest, RecordedStack>,
    /// The findings that asked for a decision, and that no plan stands for.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    questions: BTreeSet<LongDigest>,
    /// The stacks that release 1.0 recorded, or whose plans come from its reports.
    #[serde(skip_serializing_if = "FormerRecord::is_empty")]
    former: FormerRecord,
}

/// The changes of one stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct RecordedStack {
    detail: Detail,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<RecordedChange>,
    /// A mask has given several stacks this key, so the record speaks for none of them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_ambiguous: bool,
    /// The stack could not be previewed, so its changes are not all that it will do.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_held_back: bool,
}

impl Record {
    /// The record of the whole plans among `plans`.
    pub fn of(commit: &str, plans: &[Plan], grain: Grain) -> Self {
        let mut record = Self { commit: commit.to_owned(), ..Self::default() };
        for plan in plans.iter().filter(|plan| plan.status.is_whole()) {
            if plan.digests.is_none() && plan.fingerprint_basis.is_some() {
                record.former.insert(plan);
            } else {
                let changes = PlannedChange::all(plan);
                record.insert(plan, changes.iter().map(|change| RecordedChange::of(change, grain)).collect());
            }
        }
        record
    }

    /// What a label can approve: each loss, each change that needs an approval with its values, and `questions`.
    pub fn to_approve(plans: &[Plan], questions: &[LongDigest]) -> Self {
        let mut record = Self { questions: questions.iter().copied().collect(), ..Self::default() };
        for plan in plans {
            let changes: Vec<_> = plan.resources.iter().filter_map(RecordedChange::to_approve).collect();
            if !changes.is_empty() {
                record.insert(plan, changes);
            }
        }
        record
    }

    pub fn of_former(commit: String, former: FormerRecord) -> Self {
        Self { commit, former, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.stacks.is_empty() && self.questions.is_empty() && self.former.is_empty()
    }

    pub fn has_stack(&self, plan: &Plan) -> bool {
        self.holding(plan).is_some()
    }

    /// Whether the plan's stack was shown as one that could not be previewed.
    pub fn holds_back(&self, plan: &Plan) -> bool {
        self.stack(plan).is_some_and(|(_, stack)| stack.is_held_back)
    }

    pub fn has_question(&self, question: &LongDigest) -> bool {
        self.questions.contains(question)
    }

    /// Takes in the stacks of `other` that this record lacks, or lacks the values of.
    pub fn fill_from(&mut self, other: &Self) {
        for (key, stack) in &other.stacks {
            let is_poorer = |own: &RecordedStack| stack.detail.holds_values() && !own.detail.holds_values();
            if self.stacks.get(key).is_none_or(is_poorer) {
                self.stacks.insert(*key, stack.clone());
            }
        }
        self.former.fill_from(&other.former);
    }

    /// Takes in every change and question of `other`.
    pub fn add(&mut self, other: &Self) {
        for (key, stack) in &other.stacks {
            let own = self.stacks.entry(*key).or_insert_with(|| RecordedStack { changes: Vec::new(), ..*stack });
            own.changes.extend(stack.changes.iter().cloned());
        }
        self.questions.extend(&other.questions);
    }

    /// Moves the changes and questions that `other` also holds into a record of their own.
    pub fn take_shared(&mut self, other: &Self) -> Self {
        let mut shared = Self::default();
        for (key, stack) in &mut self.stacks {
            let Some(theirs) = other.stacks.get(key).filter(|theirs| theirs.detail == stack.detail) else { continue };
            let mut counts: BTreeMap<&RecordedChange, usize> = BTreeMap::new();
            for change in &theirs.changes {
                *counts.entry(change).or_default() += 1;
            }
            let is_shared = |change: &mut RecordedChange| {
                counts.get_mut(&*change).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
            };
            let changes: Vec<_> = stack.changes.extract_if(.., is_shared).collect();
            if !changes.is_empty() {
                shared.stacks.insert(*key, RecordedStack { changes, ..*stack });
            }
        }
        self.stacks.retain(|_, stack| !stack.changes.is_empty());
        shared.questions = self.questions.extract_if(.., |question| other.questions.contains(question)).collect();
        shared
    }

    /// The number of changes and questions.
    pub fn count(&self) -> usize {
        self.stacks.values().map(|stack| stack.changes.len()).sum::<usize>() + self.questions.len()
    }

    fn insert(&mut self, plan: &Plan, changes: Vec<RecordedChange>) {
        let key = plan.identity().key();
        let is_ambiguous = self.stacks.contains_key(&key);
        self.stacks.insert(
            key,
            RecordedStack { detail: plan.detail(), changes, is_ambiguous, is_held_back: plan.is_held_back() },
        );
    }

    fn stack(&self, plan: &Plan) -> Option<(&LongDigest, &RecordedStack)> {
        let identity = plan.identity();
        let found = [Some(identity.key()), identity.masked_key()].into_iter().flatten();
        found.filter_map(|key| self.stacks.get_key_value(&key)).find(|(_, stack)| !stack.is_ambiguous)
    }

    /// What the record holds of this plan's stack.
    fn holding(&self, plan: &Plan) -> Option<Holding<'_>> {
        let current = self.stack(plan).map(|(_, stack)| Holding::Current(stack));
        current.or_else(|| self.former.stack(plan).map(Holding::Former))
    }
}

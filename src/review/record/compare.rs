//! The comparator: pairs each change of a plan with a recorded one, and says how alike they are.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::change::{Likeness, Mismatch, RecordedChange};
use super::former::FormerStack;
use super::planned::{Effect, PlannedChange};
use super::{Record, RecordedStack};
use crate::basics::digest::LongDigest;
use crate::plans::{Detail, Novelty, Plan, Resource};

/// A mask can give thousands of changes one address. They keep their order, so only the next few are tried.
const MAX_CANDIDATES: usize = 64;

/// One change that is not within a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub address: String,
    /// Such as `updates`.
    pub verb: &'static str,
    pub likeness: Likeness,
}

/// How a plan, or several together, compare with a record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    /// The commit of the record.
    pub commit: String,
    pub same: usize,
    /// The changes of the record that the plans no longer make.
    pub gone: usize,
    pub differences: Vec<Difference>,
    /// The mark of each resource, in the order of the plans. A data source has none.
    pub marks: Vec<Option<Novelty>>,
}

/// What a record holds of one stack.
#[derive(Clone, Copy)]
pub(super) enum Holding<'a> {
    Current(&'a RecordedStack),
    Former(&'a FormerStack),
}

/// The recorded changes that no planned one has been paired with, by a digest of their address.
struct Unpaired<'a>(HashMap<LongDigest, VecDeque<&'a RecordedChange>>);

impl Record {
    /// Compares the plans of a run with this record of an earlier one.
    pub fn compare(&self, plans: &[Plan]) -> Comparison {
        let mut total = Comparison { commit: self.commit.clone(), ..Comparison::default() };
        for plan in plans {
            if plan.status.is_whole() {
                total.add(compare(plan, &Vec::from_iter(self.holding(plan)), false));
            } else {
                total.marks.extend(plan.resources.iter().map(|_| None));
            }
        }
        let planned: HashSet<&LongDigest> = plans.iter().filter_map(|plan| Some(self.stack(plan)?.0)).collect();
        let unplanned = self.stacks.iter().filter(|(key, _)| !planned.contains(key));
        total.gone += unplanned.map(|(_, stack)| Holding::Current(stack).count()).sum::<usize>();
        total.gone += self.former.count_outside(plans);
        total
    }

    /// For each resource of the plan, whether the record holds its change.
    pub fn holds_changes(&self, plan: &Plan, is_retry: bool) -> Vec<bool> {
        let Some(holding) = self.holding(plan) else { return vec![false; plan.resources.len()] };
        let changes: Vec<_> = plan.resources.iter().map(PlannedChange::of_resource).collect();
        holding.judge(plan, &changes, is_retry, &[]).into_iter().map(|likeness| likeness == Likeness::Same).collect()
    }

    /// For each resource of the plan, whether the record holds the loss of its object.
    pub fn holds_losses(&self, plan: &Plan) -> Vec<bool> {
        let recorded = self.stack(plan).map(|(_, stack)| &stack.changes[..]).unwrap_or_default();
        // A `moved` block can give an approved address to another object.
        let mut unpaired = Unpaired::of(recorded, |change| change.origin.unwrap_or(change.key));
        let mut holds = |resource: &Resource| {
            let now = PlannedChange::of_resource(resource);
            unpaired.take(now.origin().unwrap_or(now.key), |then| then.admits_loss(&now)).is_some()
        };
        plan.resources.iter().map(|resource| resource.is_loss() && holds(resource)).collect()
    }

    /// The questions that an approval answers in this plan's stack, each after the digest of its address.
    pub fn questions_of(&self, plan: &Plan) -> HashSet<(LongDigest, LongDigest)> {
        let changes = self.stack(plan).into_iter().flat_map(|(_, stack)| &stack.changes);
        changes.filter_map(|change| Some((change.key, change.question?))).collect()
    }
}

/// Compares a plan with what each of some reviews holds of its stack. A change may be in any of them.
pub(super) fn compare(plan: &Plan, holdings: &[Holding], is_retry: bool) -> Comparison {
    let changes = PlannedChange::all(plan);
    let mut best = vec![Likeness::New; changes.len()];
    let mut comparison = Comparison::default();
    for holding in holdings {
        let likenesses = holding.judge(plan, &changes, is_retry, if holdings.len() > 1 { holdings } else { &[] });
        let is_paired = |(change, likeness): &(&PlannedChange, &Likeness)| {
            change.effect.is_on_object() && **likeness != Likeness::New
        };
        comparison.gone += holding.count().saturating_sub(changes.iter().zip(&likenesses).filter(is_paired).count());
        for (best, likeness) in best.iter_mut().zip(likenesses) {
            if likeness == Likeness::Same || *best == Likeness::New {
                *best = likeness;
            }
        }
    }
    for (change, likeness) in changes.iter().zip(best) {
        let mark = match likeness {
            Likeness::Same => Some(Novelty::Same),
            Likeness::Different(_) => Some(Novelty::Different),
            Likeness::Uncompared(_) => None,
            Likeness::New => Some(Novelty::New),
        };
        if change.resource.is_some() {
            comparison.marks.push(mark.filter(|mark| change.effect != Effect::Read || *mark != Novelty::Same));
        }
        if likeness != Likeness::Same {
            let address = change.address.to_string();
            comparison.differences.push(Difference { address, verb: change.verb(), likeness });
        } else if change.effect.is_on_object() {
            comparison.same += 1;
        }
    }
    comparison
}

impl Comparison {
    /// Whether a change is known to be new or different.
    pub fn has_news(&self) -> bool {
        self.differences.iter().any(|difference| !matches!(difference.likeness, Likeness::Uncompared(_)))
    }

    /// Adds the comparison of a further plan.
    pub fn add(&mut self, other: Self) {
        self.same += other.same;
        self.gone += other.gone;
        self.differences.extend(other.differences);
        self.marks.extend(other.marks);
    }
}

impl Holding<'_> {
    /// The likeness of each of `changes`. `batch` holds the reviews whose updates may add up to a planned one.
    pub fn judge(self, plan: &Plan, changes: &[PlannedChange], is_retry: bool, batch: &[Self]) -> Vec<Likeness> {
        let stack = match self {
            Self::Current(stack) => stack,
            Self::Former(stack) => return stack.judge(plan, changes, is_retry),
        };
        let comparable = batch.iter().filter_map(|holding| match holding {
            Self::Current(other) if other.detail == stack.detail => Some(&other.changes),
            _ => None,
        });
        let mut of_batch = Unpaired::of(comparable.flatten(), |change| change.key);
        let mut unpaired = Unpaired::of(&stack.changes, |change| change.key);
        let mut deposed = Unpaired::of(stack.changes.iter().filter(|it| it.effect == Effect::Replace), |it| it.key);
        let details = [stack.detail, plan.detail()];
        // A data source that is now read at once is no part of the plan, so only what it leads to can be judged.
        let reads: HashSet<_> = changes.iter().filter(|it| it.effect == Effect::Read).map(|it| it.key).collect();
        let lacks_a_read = stack.changes.iter().any(|it| it.effect == Effect::Read && !reads.contains(&it.key));
        let mut admit = |then: &RecordedChange, now: &PlannedChange| match details {
            [shown, planned] if shown.holds_values() != planned.holds_values() => Err(Mismatch::Value(None)),
            [Detail::Actions, _] | [_, Detail::Actions] => then.admit_action(now, is_retry),
            _ if lacks_a_read && !then.is_risky && now.is(|resource| !resource.risks.is_empty()) => Err(Mismatch::Risk),
            _ => then.admit(now, is_retry, of_batch.0.get_mut(&now.key).map_or(&[], |all| all.make_contiguous())),
        };
        let mut likenesses = Vec::new();
        for now in changes {
            // A replacement that failed half way can leave its old object beside a change to the new one.
            let is_leftover = now.effect == Effect::DeleteDeposed;
            let is_same = (is_leftover && deposed.take(now.key, |then| admit(then, now).is_ok()).is_some())
                || unpaired.take(now.key, |then| admit(then, now).is_ok()).is_some();
            likenesses.push(if is_same { Likeness::Same } else { Likeness::New });
        }
        for (now, likeness) in changes.iter().zip(&mut likenesses).filter(|(_, it)| **it == Likeness::New) {
            if let Some(then) = unpaired.take(now.key, |_| true) {
                *likeness = match (admit(then, now), obstacle(details)) {
                    _ if then.effect != now.effect && then.admit_action(now, is_retry).is_err() => {
                        Likeness::Different(Mismatch::Action)
                    }
                    (_, Some(obstacle)) => Likeness::Uncompared(obstacle),
                    (verdict, None) => Likeness::Different(verdict.err().unwrap_or(Mismatch::Value(None))),
                };
            }
        }
        likenesses
    }

    /// The number of changes to objects.
    fn count(self) -> usize {
        match self {
            Self::Current(stack) => stack.changes.iter().filter(|change| change.effect.is_on_object()).count(),
            Self::Former(stack) => stack.count(),
        }
    }
}

/// Why changes may differ only in how they were read. `details` are those of the record and of the plan.
fn obstacle(details: [Detail; 2]) -> Option<&'static str> {
    match details {
        [shown, planned] if shown == planned => None,
        [shown, planned] if shown.holds_values() && planned.holds_values() => {
            Some("one plan was read as text and the other as JSON")
        }
        [shown, _] if shown.holds_values() => Some("the review showed values, and this run hides or lacks them"),
        [_, planned] if planned.holds_values() => Some("the review showed no values, and this plan has them"),
        _ => Some("the two plans are of different forms"),
    }
}

impl<'a> Unpaired<'a> {
    fn of(changes: impl IntoIterator<Item = &'a RecordedChange>, key: fn(&RecordedChange) -> LongDigest) -> Self {
        let mut by_key: HashMap<_, VecDeque<_>> = HashMap::default();
        for change in changes {
            by_key.entry(key(change)).or_default().push_back(change);
        }
        Self(by_key)
    }

    fn take(&mut self, key: LongDigest, mut fits: impl FnMut(&RecordedChange) -> bool) -> Option<&'a RecordedChange> {
        let candidates = self.0.get_mut(&key)?;
        let index = candidates.iter().take(MAX_CANDIDATES).position(|change| fits(change))?;
        candidates.remove(index)
    }
}

//! Compares plans with a record, and marks each of their resources as new, different or the same.

use foldhash::{HashMap, HashSet};

use super::{Detail, Effect, Reviewed, ShownChange, ShownChanges, ShownStack, is_change, is_whole, name_digest};
use crate::basics::digest::Digest;
use crate::basics::prose::code;
use crate::plans::{Novelty, Plan, Resource};

/// How a plan, or several together, compare with a record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    /// The commit of the record.
    pub commit: String,
    pub new: usize,
    pub different: usize,
    pub same: usize,
    /// The changes of the record that the plans no longer make.
    pub gone: usize,
    /// The changes in stacks that differ in some way, but that the record had no room to hold change by change.
    pub uncompared: usize,
    /// Only addresses and actions were compared for some stack.
    pub ignores_values: bool,
    /// The provider actions that would be run, and that the record does not hold.
    pub new_invocations: Vec<String>,
}

/// What it takes for a change to be the same as a recorded one at its address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    Fingerprint,
    Action,
    /// After a failed apply, values have become known and actions are half done.
    NoMoreDestructive,
}

/// Marks the resources of `plans` by what the comment showed for an earlier commit.
pub fn compare_with_earlier(plans: &mut [Plan], earlier: &ShownChanges) -> Comparison {
    let mut total = Comparison { commit: earlier.commit.clone(), ..Comparison::default() };
    for plan in plans.iter_mut().filter(|plan| is_whole(plan)) {
        match earlier.stack(plan) {
            Some(stack) => total.add(&compare(plan, stack, false)),
            None if earlier.is_cut => total.uncompared += changes(plan).count(),
            None => total.new += mark_all(plan, Novelty::New),
        }
    }
    let planned: HashSet<Digest> = plans.iter().map(name_digest).collect();
    total.gone += earlier.stacks.iter().filter(|it| !planned.contains(&it.name)).map(ShownStack::count).sum::<usize>();
    total
}

/// Marks the resources of `plan` by what was reviewed. The error says why there is no review, as a clause.
pub fn compare_with_reviewed(plan: &mut Plan, reviewed: &Reviewed) -> Result<Comparison, String> {
    let records = reviewed.shown.as_ref().map_err(Clone::clone)?;
    let holders: Vec<_> = records.iter().filter_map(|record| Some((record, record.stack(plan)?))).collect();
    let (record, stack) = match holders[..] {
        [only] => only,
        [] if records.iter().any(|record| record.is_cut) => {
            return Err("the comment had no room to record every stack".to_owned());
        }
        [] => {
            mark_all(plan, Novelty::New);
            return Err(format!("no whole plan named {} was shown", code(&plan.name)));
        }
        _ => return Err(format!("{} comments show a stack named {}", holders.len(), code(&plan.name))),
    };
    let follows_failed_apply = reviewed.failed_applies.iter().any(|name| name == plan.unmasked_name());
    Ok(Comparison { commit: record.commit.clone(), ..compare(plan, stack, follows_failed_apply) })
}

impl Comparison {
    /// Adds the counts of another stack.
    pub fn add(&mut self, other: &Self) {
        self.new += other.new;
        self.different += other.different;
        self.same += other.same;
        self.gone += other.gone;
        self.uncompared += other.uncompared;
        self.ignores_values |= other.ignores_values;
    }
}

fn compare(plan: &mut Plan, recorded: &ShownStack, follows_failed_apply: bool) -> Comparison {
    let current = ShownStack::of(plan);
    let likeness = match current.basis {
        _ if follows_failed_apply => Likeness::NoMoreDestructive,
        Some(basis) if recorded.basis == Some(basis) => Likeness::Fingerprint,
        _ => Likeness::Action,
    };
    let mut comparison = match &recorded.changes {
        Detail::Each(changes) => compare_each(plan, changes, likeness),
        Detail::Summary(summary) => {
            let now = current.summary();
            let is_equal = match likeness {
                Likeness::Fingerprint => now.of_fingerprints == summary.of_fingerprints,
                Likeness::Action | Likeness::NoMoreDestructive => now.of_actions == summary.of_actions,
            };
            match now.count {
                0 => Comparison { gone: summary.count, ..Comparison::default() },
                _ if is_equal => Comparison { same: mark_all(plan, Novelty::Same), ..Comparison::default() },
                count => Comparison { uncompared: count, ..Comparison::default() },
            }
        }
    };
    comparison.ignores_values = likeness != Likeness::Fingerprint && comparison.same > 0;
    comparison
}

fn compare_each(plan: &mut Plan, recorded: &[ShownChange], likeness: Likeness) -> Comparison {
    // One address can have several changes: those of its deposed objects, and those that a mask has made alike.
    let mut unmatched: HashMap<Digest, Vec<&ShownChange>> = HashMap::default();
    for change in recorded {
        unmatched.entry(change.address).or_default().push(change);
    }
    let mut take = |now: &ShownChange, is_match: &dyn Fn(&ShownChange) -> bool| {
        let Some(candidates) = unmatched.get_mut(&now.address) else { return false };
        candidates.iter().position(|then| is_match(then)).map(|index| candidates.swap_remove(index)).is_some()
    };
    let mut comparison = Comparison::default();
    for address in &plan.invocations {
        if !take(&ShownChange::of_invocation(address), &|then| then.effect == Effect::Invoke) {
            comparison.new_invocations.push(address.clone());
        }
    }
    let replaced: HashSet<Digest> =
        recorded.iter().filter(|then| then.effect == Effect::Replace).map(|then| then.address).collect();
    let mut others = Vec::new();
    for resource in changes(plan) {
        let now = ShownChange::of(resource);
        // A replacement that failed half way can leave its old object beside a change to the new one.
        let is_leftover = likeness == Likeness::NoMoreDestructive
            && now.effect == Effect::DeleteDeposed
            && replaced.contains(&now.address);
        if is_leftover || take(&now, &|then| likeness.holds(resource, &now, then)) {
            resource.since = Some(Novelty::Same);
            comparison.same += 1;
        } else {
            others.push((resource, now));
        }
    }
    for (resource, now) in others {
        if take(&now, &|_| true) {
            resource.since = Some(Novelty::Different);
            comparison.different += 1;
        } else {
            resource.since = Some(Novelty::New);
            comparison.new += 1;
        }
    }
    comparison.gone = unmatched.values().map(Vec::len).sum();
    comparison
}

impl Likeness {
    fn holds(self, resource: &Resource, now: &ShownChange, then: &ShownChange) -> bool {
        match self {
            Self::Fingerprint => now == then,
            Self::Action => now.effect == then.effect,
            Self::NoMoreDestructive => {
                let remakes_tainted = now.effect == Effect::Replace && resource.is_tainted();
                remakes_tainted || is_no_more_destructive(now.effect, then.effect)
            }
        }
    }
}

fn is_no_more_destructive(now: Effect, then: Effect) -> bool {
    let harm = |effect| match effect {
        Effect::Keep => Some(0),
        Effect::Create | Effect::Update => Some(1),
        Effect::Forget => Some(2),
        Effect::Replace => Some(3),
        Effect::Delete => Some(4),
        Effect::DeleteDeposed | Effect::Invoke | Effect::Unknown => None,
    };
    now == then || matches!((harm(now), harm(then)), (Some(now), Some(then)) if now <= then)
}

fn changes(plan: &mut Plan) -> impl Iterator<Item = &mut Resource> {
    plan.resources.iter_mut().filter(|resource| is_change(resource))
}

/// Gives how many resources it marked.
fn mark_all(plan: &mut Plan, novelty: Novelty) -> usize {
    let mut count = 0;
    for resource in changes(plan) {
        resource.since = Some(novelty);
        count += 1;
    }
    count
}

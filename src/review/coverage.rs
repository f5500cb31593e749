//! Which losses and changes of a run's plans an approval covers.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::record::{PartialApplies, Record};
use super::state::Approvable;
use crate::basics::digest::LongDigest;
use crate::plans::{Plan, Resource};

/// What one comment showed when the label was added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApprovedInComment {
    pub pull: u64,
    pub approved: Approvable,
    /// The comment's record of all changes. The first release kept none.
    pub record: Option<Arc<Record>>,
    /// The comment is this job's, or the older copy of another. Any other speaks for a stack only if no other on its pull request shows that.
    pub is_own: bool,
}

/// How far an approval goes.
#[derive(Default)]
pub struct Covered {
    pub losses: bool,
    /// The changes that need an approval with their values.
    pub changes: bool,
    pub questions: bool,
    /// For each stack, the addresses of those changes that are covered.
    pub addresses: HashMap<String, HashSet<String>>,
}

impl Covered {
    /// `questions` are those that no plan stands for.
    pub fn by(
        comments: &[&ApprovedInComment],
        plans: &[Plan],
        questions: &[LongDigest],
        partial_applies: &PartialApplies,
    ) -> Self {
        let answers = |question| comments.iter().any(|it| it.approved.changes.record().has_question(question));
        let mut covered =
            Self { losses: true, changes: true, questions: questions.iter().all(answers), ..Self::default() };
        let has_all_losses = comments.iter().any(|comment| comment.approved.former.covers_all_losses(plans));
        let has_all_changes = comments.iter().any(|comment| comment.approved.former.covers_all_changes(plans));
        for plan in plans.iter().filter(|plan| plan.resources.iter().any(|it| it.is_loss() || it.needs_approval())) {
            let mut losses = vec![has_all_losses; plan.resources.len()];
            let mut changes = vec![has_all_changes; plan.resources.len()];
            for comment in speaking_for(comments, plan) {
                comment.mark(plan, partial_applies.include(plan), &mut losses, &mut changes);
            }
            covered.losses &= plan.resources.iter().zip(losses).all(|(resource, holds)| holds || !resource.is_loss());
            let (held, open): (Vec<_>, Vec<_>) =
                plan.resources.iter().zip(changes).filter(|(it, _)| it.needs_approval()).partition(|(_, holds)| *holds);
            let mut addresses: HashSet<String> = held.iter().map(|(it, _)| it.address.as_str().to_owned()).collect();
            // A deposed object or a mask can give two changes one address, and then both must be approved.
            for (resource, _) in &open {
                addresses.remove(resource.address.as_str());
            }
            covered.changes &= open.is_empty();
            covered.addresses.insert(plan.name.clone(), addresses);
        }
        covered
    }

    pub fn is_all(&self) -> bool {
        self.losses && self.changes && self.questions
    }
}

impl ApprovedInComment {
    /// Sets the mark of each resource whose loss, or whose change, this comment's approval covers.
    fn mark(&self, plan: &Plan, is_retry: bool, losses: &mut [bool], changes: &mut [bool]) {
        let (approved, former) = (self.approved.changes.record(), &self.approved.former);
        let none = || vec![false; plan.resources.len()];
        let reviewed = self.record.as_ref().filter(|_| is_retry).map_or_else(none, |it| it.holds_changes(plan, true));
        let needs_values = plan.resources.iter().any(Resource::needs_approval);
        let (held_losses, held_changes) =
            (approved.holds_losses(plan), if needs_values { approved.holds_changes(plan, is_retry) } else { none() });
        let answered = approved.questions_of(plan);
        // What a failed apply left half made or half replaced was never shown, and the retry must clear it away.
        let is_leftover = |index: usize, resource: &Resource| {
            reviewed[index] && (resource.is_tainted() || resource.deposed.is_some())
        };
        let is_unrecorded_leftover = |resource: &Resource| is_retry && self.record.is_none() && resource.is_tainted();
        let has_former_losses = former.covers_losses(plan, &|index| {
            is_leftover(index, &plan.resources[index]) || is_unrecorded_leftover(&plan.resources[index])
        });
        let has_former_changes = former.covers_all_changes(std::slice::from_ref(plan));
        for (index, resource) in plan.resources.iter().enumerate() {
            losses[index] |= held_losses[index] || has_former_losses || is_leftover(index, resource);
            if resource.needs_approval() {
                let key = LongDigest::of_text(resource.address.as_str());
                let is_answered = resource.question.is_none_or(|question| answered.contains(&(key, question)));
                changes[index] |= (held_changes[index] && is_answered)
                    || has_former_changes
                    || former.covers_change(plan, resource, reviewed[index]);
            }
        }
    }

    fn shows(&self, plan: &Plan) -> bool {
        self.record.as_ref().is_some_and(|record| record.has_stack(plan))
    }
}

/// The comments whose approval counts for this plan's stack.
fn speaking_for<'a>(comments: &[&'a ApprovedInComment], plan: &Plan) -> Vec<&'a ApprovedInComment> {
    let showing: Vec<_> = comments.iter().filter(|comment| !comment.is_own && comment.shows(plan)).collect();
    let is_alone = |comment: &ApprovedInComment| showing.iter().filter(|it| it.pull == comment.pull).count() == 1;
    let speaks = |it: &&ApprovedInComment| it.is_own || it.record.is_none() || (it.shows(plan) && is_alone(it));
    comments.iter().copied().filter(speaks).collect()
}

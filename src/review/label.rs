//! The approve label in one run: whether it is on, and what the comments showed when it was added.

use super::approval::{Approval, LabelApproval, LabelState};
use super::comment::Comment;
use super::coverage::ApprovedInComment;
use super::forge::{LabelEvent, is_same_name};
use super::job::{self, CommentMode};
use super::pull::{Review, Stage};
use super::record::PartialApplies;
use super::state::ReviewState;
use crate::basics::prose::code;

impl Review<'_> {
    /// Why the approve label, which is on, cannot count in this run.
    pub fn label_fault(&self) -> Option<String> {
        let label = &self.rules.as_ref()?.label;
        let reason = self.reading_fault().filter(|_| self.pull.has_label(label))?;
        Some(format!("The label {} does not count, as {reason}.", code(label)))
    }

    pub(super) fn label_for<'s>(&'s self, state: &'s ReviewState) -> &'s str {
        self.rules.as_ref().map_or(&state.label, |rules| &rules.label)
    }

    fn last_event(&self, label: &str) -> Option<&LabelEvent> {
        self.events.iter().flatten().filter(|event| is_same_name(&event.label, label)).max_by_key(|event| &event.at)
    }

    fn is_on(&self, label: &str) -> bool {
        self.pull.has_label(label) && self.last_event(label).is_none_or(|event| event.is_added)
    }

    /// Where the forge does not say when the label came, the state stays as it is, for a later run to work it out.
    pub(super) fn see_label(&self, state: &mut ReviewState) {
        let label = self.label_for(state).to_owned();
        if !self.is_on(&label) || !is_same_name(&label, &state.label) {
            state.see_no_label();
        }
        if let Some(event) = self.last_event(&label).filter(|_| self.is_on(&label)) {
            state.see_label(event);
        }
        state.label = label;
    }

    fn reading_fault(&self) -> Option<String> {
        match (&self.thread, &self.events) {
            (Err(fault), _) => Some(format!("the comment cannot be read: {fault}")),
            (_, Err(fault)) => Some(format!("it cannot be learnt who added it, and when: {fault}")),
            _ => None,
        }
    }

    pub(super) fn approval(&self, own: Option<&Comment>) -> Approval {
        let Some(rules) = &self.rules else {
            let advice = "No label counts until the base's configuration is known; run the job again.";
            return Approval::Unavailable(advice.to_owned());
        };
        let label = if !self.is_on(&rules.label) {
            LabelState::Off
        } else if let Some(reason) = self.reading_fault() {
            LabelState::Unreadable(reason)
        } else if own.is_none() && self.job.comment == CommentMode::Never && self.stage != Stage::Applying {
            return Approval::Unavailable(format!(
                "The label {} approves only what a comment named {} showed, and this job writes none.",
                code(&rules.label),
                code(&self.job.name)
            ));
        } else {
            let event = self.last_event(&rules.label);
            let actor = event.and_then(|event| event.actor.clone());
            LabelState::On { actor, is_bot: event.is_some_and(|event| event.is_bot), approved: self.approved(own) }
        };
        let label_of =
            |other: &Self| if let Approval::Label(label) = other.approval(None) { Some(label) } else { None };
        Approval::Label(LabelApproval {
            approvers: rules.approvers.clone(),
            author: self.pull.author.clone(),
            label,
            is_merged: self.pull.is_merged && self.stage == Stage::Applying,
            partial_applies: if self.stage == Stage::Applying {
                self.partial_applies()
            } else {
                PartialApplies::default()
            },
            batch: self.batch.iter().filter_map(label_of).collect(),
        })
    }

    /// An apply often runs in a workflow of its own, so it also looks for its stacks in the comments of other jobs.
    fn approved(&self, own: Option<&Comment>) -> Vec<ApprovedInComment> {
        let approved_in = |comment: &Comment, is_own| {
            let mut state = comment.state.clone();
            self.see_label(&mut state);
            ApprovedInComment { pull: self.pull.number, approved: state.approved(), record: state.changes(), is_own }
        };
        let mut approved = Vec::from_iter(own.map(|comment| approved_in(comment, true)));
        if self.stage == Stage::Applying {
            // The first release recorded no changes, but the digests of its approvals name their stacks.
            let is_current = |comment: &&Comment| comment.state.changes().is_none_or(|it| it.commit == self.pull.head);
            let comments: Vec<_> =
                job::newest_first(&self.reviewing_comments()).into_iter().filter(is_current).collect();
            for (index, comment) in comments.iter().enumerate() {
                let is_copy = comments[..index].iter().any(|newer| job::is_copy(newer, comment));
                approved.push(approved_in(comment, is_copy));
            }
        }
        approved
    }
}

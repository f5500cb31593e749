//! The runs that follow a review: the check of what is about to be applied, and the report of the apply.
//!
//! Each has a comment of its own. Neither records changes, so nothing that they show counts as reviewed.

use std::collections::HashSet;

use super::changes::{Reviewed, ShownChanges};
use super::comment::News;
use super::job::CommentMode;
use super::pull::{Published, Review};
use super::state::FailedApply;
use crate::basics::prose::{code, shortened};

/// The room for the names of failed stacks in the comment's state. A stack that does not fit is compared strictly.
const MAX_FAILED_BYTES: usize = 16_000;

/// How the apply of one stack ended.
pub struct AppliedStack<'a> {
    pub name: &'a str,
    /// `None` if its log does not tell whether the apply began.
    pub is_applied: Option<bool>,
}

impl Review<'_> {
    /// What the comments showed for the pull request's last commit.
    pub fn reviewed(&self, only_warns: bool) -> Reviewed {
        Reviewed { shown: self.shown_for_last_commit(), failed_applies: self.failed_applies(), only_warns }
    }

    /// Shows the plans that differ from the review or are refused, and updates that comment once they no longer are.
    pub fn publish_differences(&self, news: &News) -> Published {
        self.write_comment(&format!("{} (before the apply)", self.job.name), news, news.needs_attention, |_| {})
    }

    /// Reports the apply. A stack that this run says nothing of keeps the failure that an earlier attempt recorded.
    pub fn publish_apply(&self, news: &News, stacks: &[AppliedStack]) -> Published {
        let commit = self.job.run.commit.clone().unwrap_or_default();
        let name = format!("{} (apply)", self.job.name);
        // Applying a commit again changes nothing, and saying so would wipe out the account of what it did change.
        let own = self.job.seat(self.comments.as_deref().unwrap_or_default(), &name, news.plans).own;
        if let Some(own) = own.filter(|own| own.state.whole_apply.as_ref() == Some(&commit) && !news.needs_attention) {
            return Published { url: own.post.url.clone(), ..Published::default() };
        }
        let is_wanted = self.job.comment == CommentMode::Always || news.needs_attention;
        self.write_comment(&name, news, is_wanted, |state| {
            let is_whole = !stacks.is_empty() && stacks.iter().all(|stack| stack.is_applied == Some(true));
            state.whole_apply = is_whole.then(|| commit.clone());
            let earlier = state.failed_apply.take().filter(|earlier| earlier.commit == commit);
            let mut failed = earlier.map(|earlier| earlier.stacks).unwrap_or_default();
            let known = stacks.iter().filter(|stack| stack.is_applied.is_some());
            let names: HashSet<&str> = known.clone().map(|stack| stack.name).collect();
            failed.retain(|name| !names.contains(name.as_str()));
            failed.extend(known.filter(|stack| stack.is_applied == Some(false)).map(|stack| stack.name.to_owned()));
            let mut bytes = 0;
            failed.retain(|name| {
                bytes += name.len() + r#""","#.len();
                bytes <= MAX_FAILED_BYTES
            });
            state.failed_apply = (!failed.is_empty()).then_some(FailedApply { commit, stacks: failed });
        })
    }

    fn shown_for_last_commit(&self) -> Result<Vec<ShownChanges>, String> {
        let number = self.pull.number;
        if let Err(fault) = &self.comments {
            return Err(format!("the comments of pull request {number} cannot be read: {fault}"));
        }
        let records = self.reviewing_comments().into_iter().filter_map(|comment| comment.state.changes.as_ref());
        let records: Vec<ShownChanges> = records.filter(|record| record.commit == self.pull.head).cloned().collect();
        if records.is_empty() {
            let commit = code(shortened(&self.pull.head, 40));
            return Err(format!(
                "no comment of this token on pull request {number} showed plans for its last commit, {commit}"
            ));
        }
        Ok(records)
    }
}

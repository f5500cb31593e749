//! The runs that follow a review: the check of what is about to be applied, and the report of the apply.
//!
//! Each has a comment of its own. Neither records changes, so nothing that they show counts as reviewed.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::comment::{Comment, News, Thread};
use super::forge::Forge;
use super::job::{self, CommentMode};
use super::pull::{Published, Review, Stage};
use super::record::{LaterMerge, LaterMerges, PartialApplies, Record};
use super::state::FailedApply;
use crate::basics::base::forge::Answer;
use crate::basics::prose::{code, shortened};
use crate::plans::{StackChoice, StackIdentity};

/// The room for failed stacks in the comment's state. For one that does not fit, nothing is excused.
const MAX_FAILED_STACKS: usize = 2_000;

/// How the apply of one stack ended.
pub struct AppliedStack<'a> {
    pub name: &'a str,
    /// `None` if its log does not show that the apply began.
    pub is_applied: Option<bool>,
}

impl Review<'_> {
    /// Takes in the reviews of the other pull requests that a push from `before` to `after` has merged.
    pub fn read_batch(&mut self, before: &str, after: &str) -> Answer<()> {
        let pulls = self.forge.merges_between(before, after, Some(after))?.pulls;
        for pull in pulls.into_iter().filter(|pull| pull.number != self.pull.number) {
            self.batch.push(Review::read(self.forge, self.job, pull, Stage::Applying, self.rules.clone()));
        }
        Ok(())
    }

    /// What the comments showed for the last commit of each pull request of the push, or why no comment did.
    pub fn records(&self) -> Result<Vec<Vec<Arc<Record>>>, String> {
        let number = self.pull.number;
        if let Some(fault) = self.unread_comments() {
            return Err(fault);
        }
        let reviews = [self].into_iter().chain(&self.batch);
        let all: Vec<_> = reviews.map(|review| records_of(&review.reviewing_comments(), &review.pull.head)).collect();
        if all.iter().all(Vec::is_empty) {
            let commit = code(shortened(&self.pull.head, 40));
            return Err(format!(
                "no comment of this token on pull request {number} holds a whole record of plans for its last commit, {commit}"
            ));
        }
        Ok(all)
    }

    /// Why the comments of some pull request of the push are not known, as a clause.
    pub fn unread_comments(&self) -> Option<String> {
        [self].into_iter().chain(&self.batch).find_map(|review| {
            let fault = review.thread.as_ref().err()?;
            Some(format!("the comments of pull request {} cannot be read: {fault}", review.pull.number))
        })
    }

    /// The stacks for which the pull request records a failed apply of this run's commit.
    pub fn partial_applies(&self) -> PartialApplies {
        let mut partial = PartialApplies::default();
        let comments = self.comments().iter().filter(|comment| self.job.has_arguments_of(comment));
        for failed in comments.filter_map(|comment| comment.state.failed_apply.as_ref()) {
            if Some(&failed.commit) == self.job.run.commit.as_ref() {
                partial.paths.extend(&failed.paths);
                partial.names.extend(failed.stacks.iter().cloned());
            }
        }
        partial
    }

    /// Shows the plans that differ from the review or are refused, and updates that comment once they no longer are.
    pub fn publish_differences(&self, news: &News) -> Published {
        self.write_comment(&format!("{} (before the apply)", self.job.name), news, news.needs_attention, &|_| {})
    }

    /// Reports the apply. A stack that this run says nothing of keeps the failure that an earlier attempt recorded.
    pub fn publish_apply(&self, news: &News, stacks: &[AppliedStack]) -> Published {
        let commit = self.job.run.commit.clone().unwrap_or_default();
        let name = format!("{} (apply)", self.job.name);
        // Applying a commit again changes nothing, and saying so would wipe out the account of what it did change.
        let own = self.job.seat(self.comments(), &name, news.plans).own;
        if let Some(own) = own.filter(|own| own.state.whole_apply.as_ref() == Some(&commit) && !news.needs_attention) {
            return Published { url: own.post.url.clone(), ..Published::default() };
        }
        let is_wanted = self.job.comment == CommentMode::Always || news.needs_attention;
        self.write_comment(&name, news, is_wanted, &|state| {
            let is_whole = !stacks.is_empty() && stacks.iter().all(|stack| stack.is_applied == Some(true));
            state.whole_apply = is_whole.then(|| commit.clone());
            let earlier = state.failed_apply.take().filter(|earlier| earlier.commit == commit);
            let mut failed = earlier.unwrap_or_else(|| FailedApply { commit: commit.clone(), ..Default::default() });
            for stack in stacks {
                let folder = &format!("{}/{}", self.job.directory, stack.name);
                let path =
                    PartialApplies::digest_of(&StackIdentity::of(&StackChoice { folder, ..Default::default() }).path);
                match stack.is_applied {
                    Some(true) => {
                        failed.paths.remove(&path);
                        failed.stacks.remove(stack.name);
                    }
                    Some(false) if failed.paths.len() < MAX_FAILED_STACKS => drop(failed.paths.insert(path)),
                    _ => {}
                }
            }
            state.failed_apply = Some(failed).filter(|failed| !failed.paths.is_empty() || !failed.stacks.is_empty());
        })
    }
}

/// What has been merged into `branch` since `commit`, with the reviews of it.
pub fn later_merges(forge: &dyn Forge, commit: &str, branch: &str) -> Answer<LaterMerges> {
    let unknown = |fault| format!("it cannot be learnt what was merged after this one ({fault})");
    let history = forge.merges_between(commit, branch, None).map_err(unknown)?;
    if let Some(doubt) = history.doubt {
        return Err(unknown(doubt.to_owned()));
    }
    let mut merges = Vec::new();
    for pull in history.pulls {
        let thread = Thread::read(forge, pull.number).map_err(unknown)?;
        let records = records_of(&thread.comments.iter().collect::<Vec<_>>(), &pull.head);
        if !records.is_empty() {
            let test_merges: BTreeSet<&String> =
                thread.comments.iter().filter_map(|it| it.state.test_merge.as_ref()).collect();
            // A test merge that cannot be looked up may have held the commit.
            let builds_on_commit = forge.is_ancestor(commit, &pull.head).map_err(unknown)?
                || test_merges.into_iter().any(|merge| forge.is_ancestor(commit, merge).unwrap_or(true));
            merges.push(LaterMerge { number: pull.number, records, builds_on_commit });
        }
    }
    Ok(LaterMerges { merges, files: history.files, ..LaterMerges::default() })
}

/// The record of each job that has shown `commit`. First runs that raced have left a job two comments.
fn records_of(comments: &[&Comment], commit: &str) -> Vec<Arc<Record>> {
    let mut by_job: Vec<(&Comment, Arc<Record>)> = Vec::new();
    for comment in job::newest_first(comments) {
        let Some(record) = comment.state.changes().filter(|record| record.commit == commit) else { continue };
        match by_job.iter_mut().find(|(newer, _)| job::is_copy(newer, comment)) {
            Some((_, newer)) => Arc::make_mut(newer).fill_from(&record),
            None => by_job.push((comment, record)),
        }
    }
    by_job.into_iter().map(|(_, record)| record).collect()
}

//! The job that is running, and which comment is its own.
//!
//! A comment is found by its name. But two callers of one reusable workflow get the same default name, and the runner
//! tells neither of them so. Each comment therefore carries a mark of its last writer. A job leaves alone the comments
//! that a namesake has written for this commit, and of the rest takes the one that is most like its own.

use super::comment::Comment;
use super::record::Record;
use super::state::WriterMark;
use crate::basics::digest::{Digest, LongDigest};
use crate::basics::finding::Severity;
use crate::plans::{Plan, Resource, Status};

/// What a job is, and what it wants published.
#[derive(Clone, Debug)]
pub struct Job {
    pub name: String,
    /// The workflow gives the name. Jobs that are given one name mean to share a comment.
    pub is_name_given: bool,
    /// A digest of the inputs that say what the job checks.
    pub inputs: Digest,
    /// The checked folder, from the top of the repository.
    pub directory: String,
    /// A digest of the engine's arguments that choose the state and variables of the job's stacks.
    pub arguments: Option<LongDigest>,
    pub run: RunIdentity,
    pub comment: CommentMode,
    /// Set if outcome labels are wanted.
    pub label_prefix: Option<String>,
}

/// The workflow run that a job is part of.
#[derive(Clone, Debug, Default)]
pub struct RunIdentity {
    /// The commit that the run is about.
    pub commit: Option<String>,
    /// The test merge of that commit, if the run checks it out.
    pub test_merge: Option<String>,
    pub id: Option<String>,
    /// This is equal for the jobs of one attempt of one run, and for no others.
    pub attempt: Option<Digest>,
    /// An earlier step of this very job has run tfcheck under this name.
    pub follows_own_step: bool,
    /// The branch that the run is on, and whether that is known not to be the repository's default.
    pub branch: Option<String>,
    pub is_off_default_branch: bool,
}

/// When a job starts a comment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CommentMode {
    #[default]
    Always,
    /// Create the comment only if there is something to review, but always update one that exists.
    Changes,
    Never,
}

/// A job's place among the comments of its name.
pub struct Seat<'a> {
    pub own: Option<&'a Comment>,
    /// Further comments of this job, left by runs that raced to create the first.
    pub copies: Vec<&'a Comment>,
    /// The mark to write into the comment.
    pub mark: Option<WriterMark>,
}

impl Job {
    /// Finds the job's comment among those of `name`. `plans` is `None` where they are not known.
    pub fn seat<'a>(&self, comments: &'a [Comment], name: &str, plans: Option<&[Plan]>) -> Seat<'a> {
        let mut named: Vec<&Comment> =
            comments.iter().filter(|comment| comment.has_name(name) && self.has_arguments_of(comment)).collect();
        // A comment of release 1.0 may be that of a job with other arguments.
        if self.arguments.is_some() && named.iter().any(|comment| !comment.state.is_former) {
            named.retain(|comment| !comment.state.is_former);
        }
        if self.is_name_given {
            return Seat { own: named.first().copied(), copies: named.into_iter().skip(1).collect(), mark: None };
        }
        let mut mark = self.mark(plans);
        let has_nothing_to_say =
            self.comment == CommentMode::Changes && plans.is_some_and(|all| all.iter().all(has_no_changes));
        let is_taken = |comment: &&Comment| {
            comment.state.writer.as_ref().is_some_and(|other| self.is_namesake(&mark, other, has_nothing_to_say))
        };
        let (taken, mut free): (Vec<&Comment>, Vec<&Comment>) = named.into_iter().partition(is_taken);
        if free.len() > 1 {
            let losses = Record::to_approve(plans.unwrap_or_default(), &[]);
            free.sort_by_cached_key(|comment| std::cmp::Reverse(likeness(comment, &mark, &losses)));
        }
        let Some((&own, others)) = free.split_first() else {
            mark.has_namesake = !taken.is_empty();
            return Seat { own: None, copies: Vec::new(), mark: Some(mark) };
        };
        let (copies, namesakes): (Vec<&Comment>, Vec<&Comment>) = others.iter().partition(|other| is_copy(own, other));
        mark.has_namesake = !taken.is_empty() || !namesakes.is_empty();
        Seat { own: Some(own), copies, mark: Some(mark) }
    }

    /// Whether the comment can be that of a job with this one's arguments. Release 1.0 did not record them.
    pub fn has_arguments_of(&self, comment: &Comment) -> bool {
        comment.state.is_former || comment.state.arguments == self.arguments
    }

    pub fn mark(&self, plans: Option<&[Plan]>) -> WriterMark {
        WriterMark {
            inputs: Some(self.inputs),
            stacks: plans.map(stacks_digest),
            changes: plans.map(changes_digest),
            commit: self.run.commit.clone(),
            run: self.run.id.clone(),
            attempt: self.run.attempt,
            has_namesake: false,
            branch: None,
        }
    }

    /// Whether `other` is the mark of another job. Inputs change with a push, so only marks of one commit tell.
    fn is_namesake(&self, own: &WriterMark, other: &WriterMark, has_nothing_to_say: bool) -> bool {
        let differ = |a: Option<Digest>, b: Option<Digest>| a.zip(b).is_some_and(|(a, b)| a != b);
        if own.commit != other.commit {
            return false;
        }
        if own.inputs != other.inputs {
            return (own.run.is_some() && own.run == other.run) || other.has_namesake || has_nothing_to_say;
        }
        let is_same_attempt = own.attempt.is_some() && own.attempt == other.attempt;
        is_same_attempt
            && (differ(own.stacks, other.stacks) || (differ(own.changes, other.changes) && !self.run.follows_own_step))
    }
}

fn has_no_changes(plan: &Plan) -> bool {
    plan.status == Status::NoChanges
}

/// How much a comment looks like this job's. The first field counts most.
fn likeness(comment: &Comment, own: &WriterMark, losses: &Record) -> (bool, bool, bool, usize) {
    let Some(other) = &comment.state.writer else { return Default::default() };
    let shared_losses = comment.state.count_shown(losses);
    (other.inputs == own.inputs, other.stacks == own.stacks, other.changes == own.changes, shared_losses)
}

/// One job writes one comment in a run, so two comments from one run are those of two jobs, unless they say the same.
pub fn is_copy(own: &Comment, other: &Comment) -> bool {
    match (&own.state.writer, &other.state.writer) {
        _ if !own.is_named_like(other) => false,
        (Some(own), Some(other)) => {
            let is_one_job = own.run != other.run || (own.stacks, own.changes) == (other.stacks, other.changes);
            own.inputs == other.inputs && is_one_job && !own.has_namesake && !other.has_namesake
        }
        _ => true,
    }
}

/// The comments by the time of their last edit.
pub fn newest_first<'a>(comments: &[&'a Comment]) -> Vec<&'a Comment> {
    let mut sorted = comments.to_vec();
    sorted.sort_by(|a, b| b.post.edited_at.cmp(&a.post.edited_at));
    sorted
}

fn stacks_digest(plans: &[Plan]) -> Digest {
    let mut names: Vec<&[u8]> = plans.iter().map(|plan| plan.unmasked_name().as_bytes()).collect();
    names.sort_unstable();
    Digest::of(names)
}

/// This is equal for two runs that would change the same things in the same way, or that fail in the same way.
fn changes_digest(plans: &[Plan]) -> Digest {
    digest_of_changes(plans.iter().filter(|plan| !has_no_changes(plan)), |_| true)
}

/// The same without the routine replacements, which can differ every night.
pub fn drift_digest(plans: &[Plan]) -> Digest {
    digest_of_changes(plans.iter().filter(|plan| !plan.is_settled()), |resource| !resource.routine)
}

fn digest_of_changes<'a>(plans: impl Iterator<Item = &'a Plan>, counts: fn(&&Resource) -> bool) -> Digest {
    let mut parts = Vec::new();
    for plan in plans {
        let stack = plan.unmasked_name().as_bytes();
        parts.push(Digest::of([stack, &[u8::from(plan.status == Status::Changes)]]));
        // A refresh-only plan has drift and nothing else.
        let has_own = plan.resources.iter().any(|resource| counts(&resource));
        for resource in if has_own { &plan.resources } else { &plan.drift }.iter().filter(counts) {
            let (address, verb) = (resource.address.as_str().as_bytes(), resource.action.stored_word().as_bytes());
            let (fingerprint, id) = (Digest::bytes_of(&resource.fingerprint), Digest::bytes_of(&resource.id_digest));
            parts.push(Digest::of([stack, address, verb, fingerprint, id]));
        }
        // An error's detail often holds a request's id or a time, so only its summary counts.
        let errors = plan.diagnostics.iter().filter(|it| it.severity == Severity::Error).map(|it| &it.summary);
        // A provider puts the cause after the first colon, and the request's id with it.
        let errors = errors.map(|summary| summary.split(':').next().unwrap_or_default());
        let words = errors.chain(plan.outputs.keys().map(String::as_str));
        parts.extend(words.map(|word| Digest::of([stack, word.as_bytes()])));
    }
    Digest::of_set(&parts)
}

//! What one run of the action is about: its event, its pull request, and where it stands in the review.

use anyhow::Result;
use reqwest::Certificate;

use super::client::{self, Client, Error};
use super::environment::Environment;
use super::event::{Event, PullLookup};
use super::inputs::{Inputs, ReviewedMode};
use super::pull::Pull;
use super::workspace::Workspace;
use crate::basics::https;
use crate::plans::StackChoice;
use crate::review::record::{LaterMerges, PartialApplies, Reviewed};
use crate::review::{self, Approval, Job, LabelRules, Review, RunIdentity, Stage};

/// One run of the action.
pub struct Session<'a> {
    pub environment: &'a Environment,
    pub inputs: Inputs,
    pub workspace: Workspace,
    pub event: Event,
    pub job: Job,
    /// The authorities of the input `ca-file`.
    pub authorities: Vec<Certificate>,
    /// The client, or why there is none, as a clause.
    pub client: Result<Client, String>,
    /// `None` where the event has no pull request.
    pub pull: client::Result<Option<Pull>>,
}

impl<'a> Session<'a> {
    /// Finds the pull request. An outage is no error here: what it means depends on the plans.
    pub fn open(environment: &'a Environment, mut inputs: Inputs) -> Result<Self> {
        let (workspace, mut event) = (Workspace::find(environment)?, Event::read(environment)?);
        if inputs.reviewed.is_some() || !inputs.applied.is_empty() {
            event.look_for_merge(environment.sha.as_deref());
        }
        let mut authorities = Vec::new();
        match inputs.ca_file.as_ref().map(|path| https::authorities(&workspace.resolve(path))) {
            Some(Ok(found)) => authorities = found,
            Some(Err(error)) if inputs.fault.is_none() => {
                inputs.fault = Some(format!("the input `ca-file`: {error:#}"))
            }
            _ => {}
        }
        let client = match &inputs.token {
            Some(token) => Client::new(environment, token, authorities.clone(), inputs.api_timeout)
                .map_err(|error| format!("{error:#}")),
            None => Err("the input `token` is empty".to_owned()),
        };
        let pull = match &client {
            _ if event.target == PullLookup::Nothing => Ok(None),
            Ok(client) => Pull::find(client, &event),
            Err(fault) => Err(Error::Unavailable(fault.clone())),
        };
        let head = pull.iter().flatten().next().map(|pull| pull.head.sha.clone());
        let branch = environment.branch.clone().or_else(|| event.branch.clone());
        let job = Job {
            name: inputs.name.clone(),
            is_name_given: inputs.is_name_given,
            inputs: inputs.digest(),
            directory: workspace.path_from_top(&inputs.directory),
            arguments: StackChoice { arguments: &inputs.arguments, ..StackChoice::default() }.arguments_digest(),
            run: RunIdentity {
                commit: event.commit.clone().or(head),
                test_merge: environment
                    .sha
                    .clone()
                    .filter(|sha| event.checks_out_change && event.commit.as_ref() != Some(sha)),
                id: environment.run_id.clone(),
                attempt: event.attempt,
                follows_own_step: workspace.has_report(&inputs.name),
                is_off_default_branch: branch.as_ref().zip(event.default_branch.as_ref()).is_some_and(|(a, b)| a != b),
                branch,
            },
            comment: inputs.comment,
            label_prefix: inputs.label_prefix.clone(),
        };
        Ok(Self { environment, inputs, workspace, event, job, authorities, client, pull })
    }

    /// Reads the pull request's comments and approve label. `rules` is `None` if the configuration is not known.
    pub fn review(&self, rules: Option<LabelRules>) -> Option<Review<'_>> {
        let (client, pull) = (self.client.as_ref().ok()?, self.known_pull()?);
        let stage = if self.follows_review() || self.is_plain_push() {
            Stage::Applying
        } else if matches!(self.event.target, PullLookup::Queue(_)) {
            Stage::Queued
        } else if self.is_at_head() && self.former_target().is_none() {
            Stage::Head
        } else {
            Stage::Outdated
        };
        (!self.inputs.only_reports()).then(|| Review::read(client, &self.job, pull.for_review(), stage, rules))
    }

    /// Adds the reviews of the other pull requests that this push has merged, as a merge queue's can.
    pub fn read_batch(&self, review: &mut Review) -> Result<(), String> {
        match (&self.event.base, &self.event.commit) {
            (Some(before), Some(after)) if self.is_plain_push() && self.inputs.applied.is_empty() => {
                review.read_batch(before, after)
            }
            _ => Ok(()),
        }
    }

    /// The branch that the run's plans were made for, if the pull request has since been given another.
    pub fn former_target(&self) -> Option<&str> {
        let now = self.known_pull().filter(|_| self.event.is_for_review)?.base.branch.as_deref()?;
        self.event.branch.as_deref().filter(|then| *then != now)
    }

    /// What stands in for the approve label in a run that has no review.
    pub fn approval_without_review(&self) -> Approval {
        let advice = match &self.pull {
            Ok(Some(_)) => "The job that gates the merge decides whether it is approved.",
            Ok(None) => "Only a label on a pull request can allow it, and this run has no pull request.",
            Err(_) => "No label can allow it until the pull request can be read.",
        };
        Approval::Unavailable(advice.to_owned())
    }

    /// What the plans must match, if the input `reviewed` asks for that.
    pub fn reviewed(&self, review: Option<&Review>) -> Option<Reviewed> {
        let only_warns = self.inputs.reviewed.filter(|_| !self.event.is_for_review)? == ReviewedMode::Warn;
        let records = match (&self.pull, review) {
            (Err(error), _) => Err(format!("the pull request cannot be read: {error}")),
            // A command in a comment can apply a pull request before its merge.
            (Ok(Some(pull)), Some(review))
                if pull.is_merged() || (pull.is_open() && self.event.target != PullLookup::Push) =>
            {
                review.records()
            }
            (Ok(Some(pull)), _) => Err(format!("pull request {} is not merged", pull.number)),
            (Ok(None), _) => Err("no pull request was merged as this commit".to_owned()),
        };
        let partial_applies = review.map_or_else(PartialApplies::default, Review::partial_applies);
        Some(Reviewed { records, partial_applies, later: self.later_merges(), only_warns })
    }

    /// Why the reviews of this commit could not be read. It is no fault that there are none.
    pub fn review_fault(&self, review: Option<&Review>) -> Option<String> {
        let unread_pull = self.pull.as_ref().err().map(|error| format!("the pull request cannot be read: {error}"));
        unread_pull.or_else(|| review?.unread_comments())
    }

    /// What has been merged into the branch since the commit that is about to be applied.
    fn later_merges(&self) -> Result<LaterMerges, String> {
        let (commit, branch) = match self.known_pull() {
            Some(pull) if pull.is_merged() => (&pull.merge_commit_sha, pull.base.branch.as_ref()),
            Some(_) => (&None, None),
            None => (&self.event.commit, None),
        };
        match (&self.client, commit, branch.or(self.job.run.branch.as_ref())) {
            (Ok(client), Some(commit), Some(branch)) if self.inputs.applied.is_empty() => {
                review::later_merges(client, commit, branch)
            }
            _ => Ok(LaterMerges::default()),
        }
    }

    /// Whether the run is to write the comment that people review, and its token is not known to be unable to.
    pub fn must_comment(&self, review: Option<&Review>) -> bool {
        let is_due = match &self.pull {
            Ok(_) => review.is_some_and(Review::is_up_for_review),
            Err(error) => {
                let is_queued = matches!(self.event.target, PullLookup::Queue(_));
                self.event.is_for_review && !is_queued && !error.is_lack_of_permission()
            }
        };
        is_due
            && self.inputs.comment != review::CommentMode::Never
            && self.client.as_ref().is_ok_and(Client::may_comment)
    }

    pub fn known_pull(&self) -> Option<&Pull> {
        self.pull.as_ref().ok()?.as_ref()
    }

    /// Whether the run compares with a review or reports an apply, so that nothing it shows is up for review.
    pub fn follows_review(&self) -> bool {
        !self.inputs.applied.is_empty() || (self.inputs.reviewed.is_some() && !self.event.is_for_review)
    }

    /// Whether the run is about a pushed commit that is not the head of an open pull request.
    pub fn is_plain_push(&self) -> bool {
        self.event.target == PullLookup::Push && !self.is_at_head()
    }

    /// Whether the run is about the pull request as it is now: not an older commit, the queue's or the merged one.
    pub fn is_at_head(&self) -> bool {
        self.known_pull().is_some_and(|pull| match self.event.target {
            PullLookup::Queue(_) => false,
            PullLookup::Push if !pull.is_open() => false,
            _ => self.event.commit.as_ref().is_none_or(|commit| *commit == pull.head.sha),
        })
    }

    /// The commit that the report names. It is `None` outside a pull request and its queue.
    pub fn commit(&self) -> Option<String> {
        self.job.run.commit.clone().filter(|_| !self.is_plain_push())
    }
}

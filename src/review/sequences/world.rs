//! The model's forge: a branch, its pull requests, and an account of what people could see on each.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::cloud::{Cloud, Code, ModelStep, Place};
use crate::review::forge::{LabelEvent, Post, PullRequest};

pub const LABEL: &str = "ok";
pub const AUTHOR: &str = "ana";
pub const APPROVER: &str = "ben";

pub type Steps = BTreeSet<ModelStep>;

/// What a person could have seen when they added the label.
pub struct Adding {
    pub is_allowed: bool,
    pub in_view: Steps,
    pub ever_shown: Steps,
}

#[derive(Default)]
pub struct Pull {
    /// The commit of the branch that it started from.
    pub base: usize,
    /// What it sets or removes in the code.
    pub edits: BTreeMap<Place, Option<u8>>,
    pub pushes: u32,
    pub merged_as: Option<usize>,
    pub comments: Vec<(Post, Steps)>,
    pub events: Vec<LabelEvent>,
    /// For each event, what it approved, or `None` for a removal.
    pub addings: Vec<Option<Adding>>,
    pub ever_shown: Steps,
    /// All that a comment has shown for the last commit, before the merge.
    pub reviewed: Steps,
    pub have_runs_overlapped: bool,
}

#[derive(Default)]
pub struct World {
    pub clock: u32,
    pub has_approvers: bool,
    pub cloud: Cloud,
    /// The code of each commit of the branch, and the pull request that was merged as it.
    pub branch: Vec<(Code, usize)>,
    /// The commits that each push to the branch added.
    pub pushes: Vec<Range<usize>>,
    pub pulls: Vec<Pull>,
    /// The newest commit whose apply has changed each object.
    pub written_by: BTreeMap<Place, usize>,
    /// The commits and stacks whose apply has stopped half way.
    pub half_applied: BTreeSet<(usize, u8)>,
    pub runs: u32,
}

impl Pull {
    pub fn is_labelled(&self) -> bool {
        self.events.last().is_some_and(|event| event.is_added)
    }
}

impl World {
    pub fn now(&self) -> String {
        format!("{:06}", self.clock)
    }

    pub fn newest_code(&self) -> &Code {
        &self.branch[self.branch.len() - 1].0
    }

    /// The code of the pull request's test merge.
    pub fn merged_code(&self, number: usize) -> Code {
        let mut code = self.newest_code().clone();
        for (place, value) in &self.pulls[number].edits {
            match value {
                Some(value) => code.insert(*place, *value),
                None => code.remove(place),
            };
        }
        code
    }

    pub fn pull_request(&self, number: usize) -> PullRequest {
        let pull = &self.pulls[number];
        PullRequest {
            number: number as u64,
            head: format!("{number}.{}", pull.pushes),
            author: Some(AUTHOR.to_owned()),
            labels: Vec::from_iter(pull.is_labelled().then(|| LABEL.to_owned())),
            is_merged: pull.merged_as.is_some(),
            updated_at: pull.events.last().map(|event| event.at.clone()),
        }
    }

    pub fn open(&mut self) -> usize {
        self.pulls.push(Pull { base: self.branch.len() - 1, ..Pull::default() });
        self.pulls.len() - 1
    }

    pub fn push(&mut self, number: usize, place: Place, value: Option<u8>) {
        let pull = &mut self.pulls[number];
        pull.edits.insert(place, value);
        pull.pushes += 1;
        pull.reviewed.clear();
    }

    /// Merges the pull requests in one push, as a merge queue does.
    pub fn merge(&mut self, numbers: &[usize]) {
        let first = self.branch.len();
        for &number in numbers {
            self.pulls[number].merged_as = Some(self.branch.len());
            self.branch.push((self.merged_code(number), number));
        }
        self.pushes.push(first..self.branch.len());
    }

    pub fn toggle_label(&mut self, number: usize, actor: &str) {
        let (at, is_allowed) = (self.now(), !self.has_approvers || actor == APPROVER);
        let pull = &mut self.pulls[number];
        let (id, is_added) = (pull.events.len() as u64, !pull.is_labelled());
        pull.events.push(LabelEvent {
            id,
            label: LABEL.into(),
            is_added,
            actor: Some(actor.into()),
            is_bot: false,
            at,
        });
        pull.addings.push(is_added.then(|| Adding {
            is_allowed,
            in_view: pull.comments.iter().flat_map(|(_, steps)| steps).copied().collect(),
            ever_shown: pull.ever_shown.clone(),
        }));
    }

    /// Whether a label that was on at or after the event `first_event` was added by someone who saw this loss.
    pub fn is_approved(&self, number: usize, first_event: usize, step: &ModelStep) -> bool {
        let pull = &self.pulls[number];
        pull.addings[first_event..].iter().flatten().any(|adding| {
            // An overlapping run can put back what another has just taken out of the comment.
            let seen = if pull.have_runs_overlapped { &adding.ever_shown } else { &adding.in_view };
            adding.is_allowed && seen.iter().any(|shown| shown.loss() == step.loss())
        })
    }
}

//! What started the run: which commit it is about, and how to find its pull request.

use anyhow::{Context, Result};
use serde_json::Value;

use super::environment::Environment;
use crate::basics::digest::Digest;

/// What tfcheck needs of an event's payload. A re-run replays an old one, so nothing here says how things stand now.
#[derive(Debug, Default)]
pub struct Event {
    pub target: PullLookup,
    /// The commit under check, where the event names it.
    pub commit: Option<String>,
    /// The commit that the change is merged onto, or that a push replaces, where the event names it.
    pub base: Option<String>,
    /// The branch that the pull request was to be merged into then, or that was pushed to.
    pub branch: Option<String>,
    pub default_branch: Option<String>,
    /// Whether the default checkout holds the change. Some events check out the default branch.
    pub checks_out_change: bool,
    /// The event is one of those that plan a pull request for its review, before it is merged.
    pub is_for_review: bool,
    /// A push that dropped commits.
    pub is_forced: bool,
    /// This is equal for the jobs of one attempt of one run.
    pub attempt: Option<Digest>,
}

/// How the event's pull request is found.
#[derive(Debug, Default, PartialEq, Eq)]
pub enum PullLookup {
    Pull(u64),
    /// A merge queue's commit, with the number of the pull request that it adds.
    Queue(Option<u64>),
    /// A pushed commit, which may be the head of a pull request or the merge of one.
    Push,
    /// The head of a fork's pull request, as `OWNER:BRANCH`.
    Branch(String),
    #[default]
    Nothing,
}

impl Event {
    pub fn read(environment: &Environment) -> Result<Self> {
        let name = environment.event_name.as_deref().unwrap_or_default();
        let Some(path) = &environment.event_path else { return Ok(Self::of(name, &Value::Null)) };
        let fault = || format!("cannot read the event in {path}");
        let bytes = std::fs::read(path).with_context(fault)?;
        let payload: Value = serde_json::from_slice(&bytes).with_context(fault)?;
        let mut event = Self::of(name, &payload);
        let pushed = payload["ref"].as_str().and_then(|name| name.strip_prefix("refs/heads/"));
        event.branch = payload["pull_request"]["base"]["ref"].as_str().or(pushed).map(str::to_owned);
        event.default_branch = payload["repository"]["default_branch"].as_str().map(str::to_owned);
        if let (Some(id), Some(attempt)) = (&environment.run_id, &environment.run_attempt) {
            event.attempt = Some(Digest::of([id.as_bytes(), attempt.as_bytes(), &bytes]));
        }
        Ok(event)
    }

    /// Has an event with no pull request of its own, such as a manual run, look for the one that merged its commit.
    pub fn look_for_merge(&mut self, sha: Option<&str>) {
        if matches!(self.target, PullLookup::Nothing | PullLookup::Branch(_)) && !self.is_for_review {
            self.commit = self.commit.take().or(sha.map(str::to_owned));
            if self.commit.is_some() {
                self.target = PullLookup::Push;
            }
        }
    }

    fn of(name: &str, payload: &Value) -> Self {
        let text = |pointer: &str| payload.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
        let pull = |pointer: &str| payload.pointer(pointer).and_then(Value::as_u64).map(PullLookup::Pull);
        match name {
            "merge_group" => Self {
                target: PullLookup::Queue(text("/merge_group/head_ref").as_deref().and_then(queued_number)),
                commit: text("/merge_group/head_sha"),
                base: text("/merge_group/base_sha"),
                checks_out_change: true,
                is_for_review: true,
                ..Self::default()
            },
            "push" => Self {
                target: PullLookup::Push,
                commit: text("/after"),
                // The first push of a branch names a commit of zeros.
                base: text("/before").filter(|sha| sha.bytes().any(|digit| digit != b'0')),
                checks_out_change: true,
                is_forced: payload["forced"] == true,
                ..Self::default()
            },
            "workflow_run" => Self {
                target: target_of_run(payload).unwrap_or_default(),
                commit: text("/workflow_run/head_sha"),
                is_for_review: text("/workflow_run/event").is_some_and(|name| name.starts_with("pull_request")),
                ..Self::default()
            },
            "issue_comment" if payload["issue"]["pull_request"].is_object() => {
                Self { target: pull("/issue/number").unwrap_or_default(), ..Self::default() }
            }
            _ => Self {
                target: pull("/pull_request/number").or_else(|| pull("/number")).unwrap_or_default(),
                commit: text("/pull_request/head/sha"),
                base: text("/pull_request/base/sha"),
                checks_out_change: name != "pull_request_target",
                is_for_review: matches!(name, "pull_request" | "pull_request_target")
                    && payload["pull_request"]["state"] != "closed",
                ..Self::default()
            },
        }
    }
}

/// A queue's branch is `gh-readonly-queue/BASE/pr-NUMBER-SHA`.
fn queued_number(head_ref: &str) -> Option<u64> {
    head_ref.rsplit('/').next()?.strip_prefix("pr-")?.split('-').next()?.parse().ok()
}

/// `pull_requests` is empty for a fork. It can also list pull requests into other repositories, and those of other
/// branches, each as it is now.
fn target_of_run(payload: &Value) -> Option<PullLookup> {
    let run = &payload["workflow_run"];
    let repository_id = payload.pointer("/repository/id").or(run.pointer("/repository/id"));
    let is_own = |pull: &&Value| {
        let pairs = [
            (pull.pointer("/base/repo/id"), repository_id),
            (pull.pointer("/head/repo/id"), run.pointer("/head_repository/id")),
            (pull.pointer("/head/ref"), run.get("head_branch")),
        ];
        pairs.into_iter().all(|(listed, own)| listed.zip(own).is_none_or(|(listed, own)| listed == own))
    };
    let pulls: Vec<&Value> = run["pull_requests"].as_array().into_iter().flatten().filter(is_own).collect();
    let at_commit = pulls.iter().find(|pull| pull["head"]["sha"] == run["head_sha"]);
    let on_branch = pulls.iter().find(|pull| pull["head"]["ref"].is_string());
    if let Some(pull) = at_commit.or(on_branch) {
        return pull["number"].as_u64().map(PullLookup::Pull);
    }
    let repository = &run["head_repository"];
    let owner = repository["full_name"].as_str().and_then(|name| name.split('/').next());
    let owner = owner.or(repository["owner"]["login"].as_str())?;
    Some(PullLookup::Branch(format!("{owner}:{}", run["head_branch"].as_str()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_queued_pull_request_is_named_by_the_last_part_of_the_branch() {
        assert_eq!(queued_number("refs/heads/gh-readonly-queue/pr-1-fixes/v2/pr-104-929f8209"), Some(104));
        assert_eq!(queued_number("refs/heads/gh-readonly-queue/main"), None);
    }
}

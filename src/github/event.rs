//! What started the run: which commit it is about, and how to find its pull request.

use anyhow::{Context, Result};
use serde_json::Value;

use super::variable;
use crate::review::Addition;

#[derive(Debug, Default)]
pub struct Event {
    pub target: Target,
    /// The commit under check, where the event names it.
    pub commit: Option<String>,
    /// The commit that the change is merged onto, where the event names it.
    pub base: Option<String>,
    /// Whether the default checkout holds the change. Some events check out the default branch.
    pub checks_out_change: bool,
    /// The pull request's clock when the event happened.
    pub at: String,
    added_label: Option<String>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Target {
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
    pub fn read() -> Result<Self> {
        let name = variable("GITHUB_EVENT_NAME").unwrap_or_default();
        let Some(path) = variable("GITHUB_EVENT_PATH") else { return Ok(Self::of(&name, &Value::Null)) };
        let read = || Ok::<Value, anyhow::Error>(serde_json::from_slice(&std::fs::read(&path)?)?);
        let mut event = Self::of(&name, &read().with_context(|| format!("cannot read the event in {path}"))?);
        // A re-run replays the event, and the label was not added again.
        if variable("GITHUB_RUN_ATTEMPT").is_some_and(|attempt| attempt != "1") {
            event.added_label = None;
        }
        Ok(event)
    }

    fn of(name: &str, payload: &Value) -> Self {
        let text = |pointer: &str| payload.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
        let pull = |pointer: &str| payload.pointer(pointer).and_then(Value::as_u64).map(Target::Pull);
        match name {
            "merge_group" => Self {
                target: Target::Queue(text("/merge_group/head_ref").as_deref().and_then(queued_number)),
                commit: text("/merge_group/head_sha"),
                base: text("/merge_group/base_sha"),
                checks_out_change: true,
                ..Self::default()
            },
            "push" => Self { target: Target::Push, commit: text("/after"), checks_out_change: true, ..Self::default() },
            "workflow_run" => Self {
                target: target_of_run(&payload["workflow_run"]).unwrap_or_default(),
                commit: text("/workflow_run/head_sha"),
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
                at: text("/pull_request/updated_at").unwrap_or_default(),
                added_label: text("/label/name").filter(|_| payload["action"] == "labeled"),
            },
        }
    }

    /// Set if adding this label started the run.
    pub fn addition_of(&self, label: &str) -> Option<Addition> {
        self.added_label.as_ref().filter(|added| super::labels::is_same(added, label))?;
        Some(Addition { at: self.at.clone(), commit: self.commit.clone()? })
    }
}

/// A queue's branch is `gh-readonly-queue/BASE/pr-NUMBER-SHA`.
fn queued_number(head_ref: &str) -> Option<u64> {
    head_ref.rsplit('/').next()?.strip_prefix("pr-")?.split('-').next()?.parse().ok()
}

/// `pull_requests` is empty for a fork, and otherwise shows each pull request as it is now.
fn target_of_run(run: &Value) -> Option<Target> {
    let pulls = run["pull_requests"].as_array().map_or(&[][..], Vec::as_slice);
    if let Some(pull) = pulls.iter().find(|pull| pull["head"]["sha"] == run["head_sha"]).or(pulls.first()) {
        return pull["number"].as_u64().map(Target::Pull);
    }
    let repository = &run["head_repository"];
    let owner = repository["full_name"].as_str().and_then(|name| name.split('/').next());
    let owner = owner.or(repository["owner"]["login"].as_str())?;
    Some(Target::Branch(format!("{owner}:{}", run["head_branch"].as_str()?)))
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

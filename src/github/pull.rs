//! Finds the pull request, as it is now. An event's payload is no guide: a re-run replays an old one.

use serde::Deserialize;

use super::client::{Client, Error, Result};
use super::event::{Event, PullLookup};
use super::url;
use crate::review::forge::PullRequest;

/// A pull request as the API gives it.
#[derive(Clone, Deserialize)]
pub struct Pull {
    pub number: u64,
    pub head: Commit,
    /// This can be hours older than the commit that the test merge was made on.
    pub base: Commit,
    user: Option<User>,
    #[serde(default)]
    labels: Vec<Label>,
    state: Option<String>,
    merged: Option<bool>,
    merged_at: Option<String>,
    updated_at: Option<String>,
    /// While the pull request is open, this is the test merge.
    pub merge_commit_sha: Option<String>,
    /// Lists of pull requests leave this out.
    pub changed_files: Option<usize>,
}

/// A reference to a commit.
#[derive(Clone, Deserialize)]
pub struct Commit {
    pub sha: String,
    /// For the two ends of a pull request, the name of the branch.
    #[serde(rename = "ref")]
    pub branch: Option<String>,
}

/// An account. The API gives null in place of a deleted one.
#[derive(Clone, Deserialize)]
pub struct User {
    pub login: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl User {
    /// Most apps have a login that ends in `[bot]`, but not all.
    pub fn is_bot(&self) -> bool {
        self.kind.as_deref() == Some("Bot") || self.login.ends_with("[bot]")
    }
}

/// A label, of which only the name matters.
#[derive(Clone, Deserialize)]
pub struct Label {
    pub name: String,
}

impl Pull {
    pub fn get(client: &Client, number: u64) -> Result<Self> {
        client.get(&format!("pulls/{number}"))
    }

    pub fn find(client: &Client, event: &Event) -> Result<Option<Self>> {
        let commit = event.commit.as_deref().unwrap_or_default();
        let pulls: Vec<Self> = match &event.target {
            PullLookup::Pull(number) | PullLookup::Queue(Some(number)) => return Self::get(client, *number).map(Some),
            PullLookup::Queue(None) | PullLookup::Nothing => return Ok(None),
            PullLookup::Push => client.list(&format!("commits/{}/pulls", url::part(commit)))?,
            PullLookup::Branch(head) => client.list(&format!("pulls?state=open&head={}", url::part(head)))?,
        };
        let is_its_merge = |pull: &&Self| !pull.is_open() && pull.merge_commit_sha.as_deref() == Some(commit);
        match pulls.iter().filter(is_its_merge).collect::<Vec<_>>()[..] {
            [] => Ok(pulls.iter().find(|pull| pull.is_open() && pull.head.sha == commit).cloned()),
            [merged] => Ok(Some(Self { merged: Some(true), ..merged.clone() })),
            [first, second, ..] => Err(Error::Ambiguous(first.number, second.number)),
        }
    }

    pub fn is_open(&self) -> bool {
        self.state.as_deref() != Some("closed")
    }

    pub fn is_merged(&self) -> bool {
        self.merged == Some(true) || self.merged_at.is_some()
    }

    /// The pull request as a review knows it.
    pub fn for_review(&self) -> PullRequest {
        PullRequest {
            number: self.number,
            head: self.head.sha.clone(),
            author: self.user.as_ref().map(|user| user.login.clone()),
            labels: self.labels.iter().map(|label| label.name.clone()).collect(),
            is_merged: self.is_merged(),
            updated_at: self.updated_at.clone(),
        }
    }
}

//! The pull request as it is now. An event's payload is no guide: a re-run replays an old one.

use serde::Deserialize;

use super::client::{Client, Result};
use super::event::{Event, Target};
use super::{labels, url_part};

#[derive(Clone, Deserialize)]
pub struct Pull {
    pub number: u64,
    pub head: Tip,
    pub base: Tip,
    #[serde(default)]
    labels: Vec<Label>,
    state: Option<String>,
    pub updated_at: Option<String>,
    /// While the pull request is open, the test merge.
    pub merge_commit_sha: Option<String>,
    /// Lists of pull requests leave it out.
    pub changed_files: Option<usize>,
}

#[derive(Clone, Deserialize)]
pub struct Tip {
    pub sha: String,
}

#[derive(Clone, Deserialize)]
struct Label {
    name: String,
}

impl Pull {
    pub fn get(client: &Client, number: u64) -> Result<Self> {
        client.get(&format!("pulls/{number}"))
    }

    pub fn find(client: &Client, event: &Event) -> Result<Option<Self>> {
        let commit = event.commit.as_deref().unwrap_or_default();
        let mut pulls: Vec<Self> = match &event.target {
            Target::Pull(number) | Target::Queue(Some(number)) => return Self::get(client, *number).map(Some),
            Target::Queue(None) | Target::Nothing => return Ok(None),
            Target::Push => client.list(&format!("commits/{}/pulls", url_part(commit)))?,
            Target::Branch(head) => client.list(&format!("pulls?state=open&head={}", url_part(head)))?,
        };
        let merged = pulls.iter().position(|pull| !pull.is_open() && pull.merge_commit_sha == event.commit);
        let headed = pulls.iter().position(|pull| pull.is_open() && pull.head.sha == commit);
        Ok(merged.or(headed).map(|index| pulls.swap_remove(index)))
    }

    pub fn is_open(&self) -> bool {
        self.state.as_deref() != Some("closed")
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| labels::is_same(&label.name, name))
    }
}

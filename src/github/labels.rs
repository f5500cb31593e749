//! Keeps one label on the pull request that tells the outcome of its plans.

use http::{Method, StatusCode};
use serde_json::json;

use super::client::{Client, Error, Result};
use super::pull::Pull;
use super::url_part;
use crate::report::Report;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    NoChanges,
    Changes,
    Destroys,
    Failed,
}

impl Outcome {
    const ALL: [Self; 4] = [Self::NoChanges, Self::Changes, Self::Destroys, Self::Failed];

    /// `None` if no plan was checked.
    pub fn of(report: &Report) -> Option<Self> {
        match report.has_changes() {
            None if report.plans.is_empty() => None,
            None => Some(Self::Failed),
            Some(false) => Some(Self::NoChanges),
            Some(true) if report.totals.destroy > 0 => Some(Self::Destroys),
            Some(true) => Some(Self::Changes),
        }
    }

    fn label(self, prefix: &str) -> String {
        let word = match self {
            Self::NoChanges => "no-changes",
            Self::Changes => "changes",
            Self::Destroys => "destroys",
            Self::Failed => "failed",
        };
        format!("{prefix}{word}")
    }
}

/// GitHub ignores case in the names of labels.
pub fn is_same(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

pub fn is_outcome(label: &str, prefix: &str) -> bool {
    Outcome::ALL.iter().any(|outcome| is_same(&outcome.label(prefix), label))
}

pub fn keep_in_step(client: &Client, pull: &Pull, prefix: &str, outcome: Option<Outcome>) -> Result<()> {
    let path = format!("issues/{}/labels", pull.number);
    let others = Outcome::ALL.into_iter().filter(|other| Some(*other) != outcome).map(|other| other.label(prefix));
    for stale in others.filter(|label| pull.has_label(label)) {
        match client.write(&Method::DELETE, &format!("{path}/{}", url_part(&stale)), None) {
            Ok(()) | Err(Error::Refused(StatusCode::NOT_FOUND, _)) => {}
            Err(error) => return Err(error),
        }
    }
    match outcome.map(|outcome| outcome.label(prefix)).filter(|label| !pull.has_label(label)) {
        Some(label) => client.write(&Method::POST, &path, Some(&json!({"labels": [label]}))),
        None => Ok(()),
    }
}

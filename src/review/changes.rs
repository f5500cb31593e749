//! The record of the changes that a comment showed, and how later plans compare with it.

use serde::{Deserialize, Serialize};

use crate::plan::Plan;

/// The changes of some stacks at one commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShownChanges {
    pub commit: String,
}

impl ShownChanges {
    /// The record of `plans`, whose JSON takes at most `max_bytes`.
    pub fn of(commit: &str, _plans: &[Plan], _max_bytes: usize) -> Self {
        Self { commit: commit.to_owned() }
    }

    /// The stacks that the record holds.
    pub fn has_stack(&self, _plan: &Plan) -> bool {
        false
    }
}

/// What the plans of a run must match before they are applied.
#[derive(Clone, Debug)]
pub struct Reviewed {
    /// The record of each comment or report, or why there is none, as the end of a sentence.
    pub shown: Result<Vec<ShownChanges>, String>,
    /// The stacks for which the pull request records a failed apply of this commit.
    pub failed_applies: Vec<String>,
    /// A difference only warns: `reviewed: warn`.
    pub only_warns: bool,
}

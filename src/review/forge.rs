//! What a review asks of the site that hosts the pull request.

use crate::basics::base::forge::Answer;

/// The requests of a review. GitHub implements them, and so does the model that the tests play against.
pub trait Forge {
    fn pull_request(&self, number: u64) -> Answer<PullRequest>;

    /// The comments that start with tfcheck's marker and were written with this run's identity, oldest first. Anyone
    /// can paste a marker, so the author must match too.
    fn own_comments(&self, number: u64) -> Answer<Vec<Post>>;

    /// Each time that a label was added or removed, oldest first.
    fn label_events(&self, number: u64) -> Answer<Vec<LabelEvent>>;

    /// Gives the new comment's URL.
    fn create_comment(&self, number: u64, body: &str) -> Answer<Option<String>>;

    /// Gives `false` if someone has deleted the comment since it was listed.
    fn edit_comment(&self, id: u64, body: &str) -> Answer<bool>;

    fn delete_comment(&self, id: u64) -> Answer<()>;

    fn add_label(&self, number: u64, label: &str) -> Answer<()>;

    fn remove_label(&self, number: u64, label: &str) -> Answer<()>;

    /// What `head`, a commit or a branch, holds and the commit `base` does not. The caller already has the pull request
    /// of the commit `known`.
    fn merges_between(&self, base: &str, head: &str, known: Option<&str>) -> Answer<BranchHistory>;

    fn is_ancestor(&self, commit: &str, head: &str) -> Answer<bool>;
}

/// What has happened on a branch between two commits.
#[derive(Clone, Debug, Default)]
pub struct BranchHistory {
    /// The pull requests that were merged, oldest first.
    pub pulls: Vec<PullRequest>,
    /// The files that changed, from the top of the repository.
    pub files: Vec<String>,
    /// Why more may have happened than these lists show, as a clause.
    pub doubt: Option<&'static str>,
}

/// A pull request as it is now.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PullRequest {
    pub number: u64,
    /// The last commit.
    pub head: String,
    /// The login of whoever opened it.
    pub author: Option<String>,
    pub labels: Vec<String>,
    pub is_merged: bool,
    /// This changes whenever someone comments or labels.
    pub updated_at: Option<String>,
}

/// A comment or an issue.
#[derive(Clone, Debug, Default)]
pub struct Post {
    pub id: u64,
    pub body: String,
    pub url: Option<String>,
    /// When the body was last written. Like every time here, it is RFC 3339 in UTC, which sorts as text, and comes
    /// from the forge's clock.
    pub edited_at: Option<String>,
}

/// One adding or removing of a label.
#[derive(Clone, Debug)]
pub struct LabelEvent {
    pub id: u64,
    pub label: String,
    pub is_added: bool,
    /// The login of whoever did it, or `None` for a deleted account.
    pub actor: Option<String>,
    /// An app did it, and not a person.
    pub is_bot: bool,
    pub at: String,
}

impl PullRequest {
    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| is_same_name(label, name))
    }
}

/// Forges ignore letter case in labels and logins.
pub fn is_same_name(a: &str, b: &str) -> bool {
    a == b || a.to_lowercase() == b.to_lowercase()
}

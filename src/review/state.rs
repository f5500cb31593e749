//! What a comment remembers from run to run. It is a stored format: add fields with defaults, and change none.
//!
//! The state says since when the comment has shown each loss. The forge says when the label was added, so any later
//! run can tell what the label stands for, whichever runs were cancelled or failed in between. The first run that
//! writes after that stores the answer as the [`Grant`], since its comment may show something else.

use serde::{Deserialize, Serialize};

use super::changes::ShownChanges;
use super::digests::Digests;
use super::forge::LabelEvent;
use crate::basics::digest::Digest;
use crate::plans::{Plan, Status};

const START: &str = "<!-- tfcheck-state v2 ";
const FIRST_RELEASE_START: &str = "<!-- tfcheck-approval v1 ";
const END: &str = " -->";
/// The room for each of the two records of changes.
const MAX_RECORD_BYTES: usize = 12_000;
const MAX_SHOWINGS: usize = 8;

/// All that one comment or issue remembers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReviewState {
    /// The approve label's name, for a run that cannot read the configuration.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// What the comment shows that a label can approve, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    shown: Vec<Showing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grant: Option<Grant>,
    /// The changes of the last commit that the comment showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<ShownChanges>,
    /// The changes of the commit that it showed before that one.
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier: Option<ShownChanges>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_apply: Option<FailedApply>,
    /// The commit, if the comment reports that it was applied in every stack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub whole_apply: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writer: Option<WriterMark>,
}

/// The losses and changes that one edit added to the comment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Showing {
    /// The time of that edit. A run cannot know it before it writes, so the next reader fills it in.
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<String>,
    digests: Digests,
}

/// What one adding of the label approved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Grant {
    /// The forge's id of that event. The first release did not store it.
    event: Option<u64>,
    /// The time of the event, or without one, the latest that it can have been.
    at: Option<String>,
    approved: Digests,
}

/// The stacks whose apply of one commit failed or did not end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailedApply {
    pub commit: String,
    pub stacks: Vec<String>,
}

/// Which job wrote a comment last, as far as a job can be told from another of its name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct WriterMark {
    /// A digest of the inputs that say what the job checks.
    pub inputs: Option<Digest>,
    /// Digests of the names of its stacks, and of their changes. Both are `None` after an error.
    pub stacks: Option<Digest>,
    pub changes: Option<Digest>,
    pub commit: Option<String>,
    pub run: Option<String>,
    pub attempt: Option<Digest>,
    /// Another job is known to have the same name.
    pub has_namesake: bool,
}

/// The state as the first release wrote it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct FirstReleaseState {
    label: String,
    shown: Digests,
    grant: Option<FirstReleaseGrant>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FirstReleaseGrant {
    approved: Digests,
}

impl ReviewState {
    /// The state in one line of a comment that was last written at `edited_at`. A line that is damaged or of an unknown
    /// version reads as empty, which approves nothing.
    pub fn read(line: &str, edited_at: Option<&str>) -> Self {
        let json = |start| line.strip_prefix(start)?.strip_suffix(END);
        let mut state = if let Some(json) = json(FIRST_RELEASE_START) {
            let FirstReleaseState { label, shown, grant } = serde_json::from_str(json).unwrap_or_default();
            let at = edited_at.map(str::to_owned);
            let grant = grant.map(|grant| Grant { event: None, at, approved: grant.approved });
            Self { label, shown: vec![Showing { since: None, digests: shown }], grant, ..Self::default() }
        } else {
            json(START).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
        };
        for showing in &mut state.shown {
            showing.since.get_or_insert_with(|| edited_at.unwrap_or_default().to_owned());
        }
        state
    }

    /// The state as one hidden line of Markdown.
    pub fn line(&self) -> String {
        let json = serde_json::to_string(self).unwrap_or_default().replace('<', r"\u003c").replace('>', r"\u003e");
        format!("{START}{json}{END}")
    }

    /// Takes note that the label is not on the pull request.
    pub fn see_no_label(&mut self) {
        self.grant = None;
    }

    /// Takes note of the event that put the label on the pull request.
    pub fn see_label(&mut self, event: &LabelEvent) {
        let approved = match self.grant.take() {
            Some(grant) if grant.is_for(event) => grant.approved,
            _ => self.shown_before(&event.at),
        };
        self.grant = Some(Grant { event: Some(event.id), at: Some(event.at.clone()), approved });
    }

    /// What the label that was last seen approves.
    pub fn approved(&self) -> Digests {
        self.grant.as_ref().map(|grant| grant.approved.clone()).unwrap_or_default()
    }

    /// How many of `digests` the comment shows.
    pub fn count_shown(&self, digests: &Digests) -> usize {
        self.shown.iter().map(|showing| showing.digests.0.intersection(&digests.0).count()).sum()
    }

    /// Takes note that the comment is about to show these plans and further questions. An error comment shows none.
    pub fn show(&mut self, plans: &[Plan], questions: &[Digest]) {
        let mut new = Digests::of(plans).with_questions(questions);
        for showing in &mut self.shown {
            showing.digests.0.retain(|digest| new.0.remove(digest));
        }
        self.shown.push(Showing { since: None, digests: new });
        self.shown.retain(|showing| !showing.digests.0.is_empty());
        if self.shown.len() > MAX_SHOWINGS {
            // A later time can only make a label cover less.
            let oldest = self.shown.remove(0);
            self.shown[0].digests.0.extend(oldest.digests.0);
        }
        if let Some(grant) = &mut self.grant {
            grant.approved.bind_to_ids(plans);
        }
    }

    /// Records the changes of `commit`. A run with no whole plan showed none, and leaves the records alone.
    pub fn record(&mut self, commit: &str, plans: &[Plan]) {
        if plans.iter().any(|plan| matches!(plan.status, Status::Changes | Status::NoChanges)) {
            self.earlier = self.changes_before(commit).cloned();
            self.changes = Some(ShownChanges::of(commit, plans, MAX_RECORD_BYTES));
        }
    }

    /// The changes of the last commit other than `commit` that the comment showed.
    pub fn changes_before(&self, commit: &str) -> Option<&ShownChanges> {
        self.changes.iter().chain(&self.earlier).find(|record| record.commit != commit)
    }

    /// Times count whole seconds, and nobody reads a comment within the second that it was written in.
    fn shown_before(&self, time: &str) -> Digests {
        let earlier = self.shown.iter().filter(|showing| showing.since.as_deref().is_some_and(|since| since < time));
        Digests(earlier.flat_map(|showing| &showing.digests.0).copied().collect())
    }
}

impl Grant {
    fn is_for(&self, event: &LabelEvent) -> bool {
        match self.event {
            Some(id) => id == event.id && self.at.as_ref() == Some(&event.at),
            None => self.at.as_ref().is_none_or(|latest| event.at <= *latest),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_state_stays_one_hidden_line_and_reads_back() {
        let state = ReviewState { label: "ok -->\n<b>".to_owned(), ..ReviewState::default() };
        let line = state.line();
        assert_eq!((line.lines().count(), line.matches("-->").count()), (1, 1));
        assert_eq!(ReviewState::read(&line, None), state);
        assert_eq!(ReviewState::read(&line.replace(" v2 ", " v3 "), None), ReviewState::default());
    }
}

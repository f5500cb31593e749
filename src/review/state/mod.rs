//! What a comment remembers from run to run. It is a stored format: add fields with defaults, and change none.
//!
//! The state says since when the comment has shown each loss. The forge says when the label was added, so any later
//! run can tell what the label stands for, whichever runs were cancelled or failed in between. The first run that
//! writes after that stores the answer as the [`Grant`], since its comment may show something else.

mod former;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::forge::LabelEvent;
use super::record::{FormerApproval, Grain, Record};
use super::stow::{self, Kept, Parts, TooLarge};
use crate::basics::digest::{Digest, LongDigest};
use crate::plans::Plan;

const START: &str = "<!-- tfcheck-state v3 ";
const END: &str = " -->";
/// The room for records in the comment that people read.
const MAX_RECORD_BYTES: usize = 40_000;
/// A record of more changes than this is never small enough to name the attributes of new objects.
const MAX_FINE_CHANGES: usize = 300;
const MAX_SHOWINGS: usize = 8;

/// All that one comment or issue remembers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReviewState {
    /// The approve label's name, for a run that cannot read the configuration.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// A digest of the job's input `arguments`. Jobs that differ in it never share a comment or an issue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<LongDigest>,
    /// What the comment shows that a label can approve, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    shown: Vec<Showing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grant: Option<Grant>,
    /// The changes of the last commit that the comment showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<Kept>,
    /// The test merge that those were planned on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_merge: Option<String>,
    /// What those are marked against: the commit before, or a plan of the same commit that did less.
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier: Option<Kept>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_apply: Option<FailedApply>,
    /// The commit, if the comment reports that it was applied in every stack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub whole_apply: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writer: Option<WriterMark>,
    /// Release 1.0 or an earlier one wrote the state, or nobody did.
    #[serde(skip)]
    pub is_former: bool,
}

/// What a label can stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Approvable {
    pub changes: Kept,
    #[serde(skip_serializing_if = "FormerApproval::is_empty")]
    pub former: FormerApproval,
}

/// The losses and changes that one edit added to the comment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Showing {
    /// The time of that edit. A run cannot know it before it writes, so the next reader fills it in.
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<String>,
    added: Approvable,
}

/// What one adding of the label approved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Grant {
    /// The forge's id of that event. The first release did not store it.
    event: Option<u64>,
    /// The time of the event, or without one, the latest that it can have been.
    at: Option<String>,
    approved: Approvable,
}

/// The stacks whose apply of one commit began, and failed or did not end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailedApply {
    pub commit: String,
    /// See `PartialApplies::digest_of`.
    pub paths: BTreeSet<Digest>,
    /// The names that release 1.0 stored in place of those.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub stacks: BTreeSet<String>,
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
    /// For an issue, the branch whose plans it shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

impl ReviewState {
    /// The state in one line of a comment that was last written at `edited_at`, and the digests of the `parts` that it
    /// refers to. A line that is damaged or of an unknown version reads as empty, which approves nothing.
    pub fn read(line: &str, edited_at: Option<&str>, parts: &Parts) -> (Self, Vec<LongDigest>) {
        let mut state = match line.strip_prefix(START).and_then(|rest| rest.strip_suffix(END)) {
            Some(json) => serde_json::from_str(json).unwrap_or(Self { is_former: true, ..Self::default() }),
            None => former::read(line, edited_at),
        };
        for showing in &mut state.shown {
            showing.since.get_or_insert_with(|| edited_at.unwrap_or_default().to_owned());
        }
        let digests = state.records_mut().filter_map(|kept| kept.open(parts)).collect();
        (state, digests)
    }

    /// The state as one hidden line of Markdown, and the parts of the records that do not fit into it.
    pub fn stored(&self) -> Result<(String, Parts), TooLarge> {
        let (mut state, mut room, mut parts) = (self.clone(), MAX_RECORD_BYTES, Parts::new());
        state.records_mut().try_for_each(|kept| kept.stow(&mut room, &mut parts))?;
        let json = serde_json::to_string(&state).unwrap_or_default().replace('<', r"\u003c").replace('>', r"\u003e");
        Ok((format!("{START}{json}{END}"), parts))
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
    pub fn approved(&self) -> Approvable {
        self.grant.as_ref().map(|grant| grant.approved.clone()).unwrap_or_default()
    }

    /// How many of the changes in `record` the comment shows for approval.
    pub fn count_shown(&self, record: &Record) -> usize {
        self.shown.iter().map(|showing| record.clone().take_shared(&showing.added.changes.record()).count()).sum()
    }

    /// Takes note that the comment is about to show these plans and further questions. An error comment shows none.
    pub fn show(&mut self, plans: &[Plan], questions: &[LongDigest]) {
        let mut new = Record::to_approve(plans, questions);
        let mut shown: Vec<(Option<String>, Record)> =
            self.shown.drain(..).map(|it| (it.since, new.take_shared(&it.added.changes.record()))).collect();
        shown.push((None, new));
        shown.retain(|(_, record)| !record.is_empty());
        if shown.len() > MAX_SHOWINGS {
            // A later time can only make a label cover less.
            let (_, oldest) = shown.remove(0);
            shown[0].1.add(&oldest);
        }
        for (since, record) in shown {
            self.shown.push(Showing { since, added: Approvable { changes: record.into(), ..Approvable::default() } });
        }
        if let Some(grant) = &mut self.grant {
            grant.approved.former.bind_to_ids(plans);
        }
    }

    /// Records the changes of `commit`. A stack whose plan fails now keeps what an earlier run showed for that commit.
    pub fn record(&mut self, commit: &str, plans: &[Plan]) {
        if !plans.iter().any(|plan| plan.status.is_whole()) {
            return;
        }
        let count: usize = plans.iter().map(|plan| plan.resources.len()).sum();
        let fine = (count <= MAX_FINE_CHANGES).then(|| Record::of(commit, plans, Grain::Fine));
        let mut record = fine.filter(stow::is_small).unwrap_or_else(|| Record::of(commit, plans, Grain::Coarse));
        if let Some(last) = self.changes() {
            if last.commit == commit {
                record.fill_from(&last);
            }
            if last.commit != commit || (*last != record && last.compare(plans).has_news()) {
                self.earlier = Some(Kept::Plain(last));
            }
        }
        self.changes = Some(record.into());
    }

    /// Takes out all that says what the comment shows. The grant stays.
    pub fn forget_records(&mut self) {
        (self.shown, self.changes, self.earlier) = (Vec::new(), None, None);
    }

    /// The changes of the last commit that the comment showed.
    pub fn changes(&self) -> Option<Arc<Record>> {
        self.changes.as_ref().map(Kept::record)
    }

    /// The records that plans of `commit` are marked against. One of that very commit counts only if they do more.
    pub fn history(&self, commit: &str) -> Vec<Arc<Record>> {
        let last = self.changes().filter(|last| !last.is_empty());
        let is_rerun = last.as_ref().is_some_and(|last| last.commit == commit);
        last.into_iter().chain(self.earlier.as_ref().filter(|_| is_rerun).map(Kept::record)).collect()
    }

    /// Times count whole seconds, and nobody reads a comment within the second that it was written in.
    fn shown_before(&self, time: &str) -> Approvable {
        let (mut changes, mut former) = (Record::default(), FormerApproval::default());
        for showing in self.shown.iter().filter(|showing| showing.since.as_deref().is_some_and(|since| since < time)) {
            changes.add(&showing.added.changes.record());
            former.add(&showing.added.former);
        }
        Approvable { changes: changes.into(), former }
    }

    /// Those that an apply needs come first, and so get the room in the comment.
    fn records_mut(&mut self) -> impl Iterator<Item = &mut Kept> {
        let approvable = self.grant.iter_mut().map(|grant| &mut grant.approved);
        let approvable = approvable.chain(self.shown.iter_mut().map(|showing| &mut showing.added));
        self.changes.iter_mut().chain(approvable.map(|it| &mut it.changes)).chain(&mut self.earlier)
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
        let (line, parts) = state.stored().unwrap();
        assert_eq!((line.lines().count(), line.matches("-->").count()), (1, 1));
        assert_eq!(ReviewState::read(&line, None, &parts).0, state);
        assert_eq!(ReviewState::read(&line.replace(" v3 ", " v4 "), None, &parts).0.label, "");
    }
}

//! Reads versions 1 and 2 of the state, which stand in comments and issues that earlier releases wrote.

use serde::Deserialize;

use super::{Approvable, END, FailedApply, Grant, ReviewState, Showing, WriterMark};
use crate::review::record::{FormerApproval, FormerRecord, Record};

const START_V1: &str = "<!-- tfcheck-approval v1 ";
const START_V2: &str = "<!-- tfcheck-state v2 ";

#[derive(Default, Deserialize)]
#[serde(default)]
struct StateV1 {
    label: String,
    shown: FormerApproval,
    grant: Option<FormerGrant>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StateV2 {
    label: String,
    shown: Vec<FormerShowing>,
    grant: Option<FormerGrant>,
    changes: Option<FormerChanges>,
    earlier: Option<FormerChanges>,
    failed_apply: Option<FailedApply>,
    whole_apply: Option<String>,
    writer: Option<WriterMark>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FormerShowing {
    since: Option<String>,
    digests: FormerApproval,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FormerGrant {
    event: Option<u64>,
    at: Option<String>,
    approved: FormerApproval,
}

#[derive(Deserialize)]
struct FormerChanges {
    commit: String,
    stacks: FormerRecord,
}

/// The state in one line of a comment that was last written at `edited_at`.
pub(super) fn read(line: &str, edited_at: Option<&str>) -> ReviewState {
    let json = |start| line.strip_prefix(start)?.strip_suffix(END);
    let state = if let Some(json) = json(START_V1) {
        let StateV1 { label, shown, grant } = serde_json::from_str(json).unwrap_or_default();
        let grant = grant.map(|grant| FormerGrant { event: None, at: edited_at.map(str::to_owned), ..grant });
        StateV2 { label, shown: vec![FormerShowing { since: None, digests: shown }], grant, ..StateV2::default() }
    } else {
        json(START_V2).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    };
    let approvable = |former| Approvable { former, ..Approvable::default() };
    let record = |FormerChanges { commit, stacks }| Record::of_former(commit, stacks).into();
    ReviewState {
        test_merge: None,
        label: state.label,
        arguments: None,
        shown: state.shown.into_iter().map(|it| Showing { since: it.since, added: approvable(it.digests) }).collect(),
        grant: state.grant.map(|it| Grant { event: it.event, at: it.at, approved: approvable(it.approved) }),
        changes: state.changes.map(record),
        earlier: state.earlier.map(record),
        failed_apply: state.failed_apply,
        whole_apply: state.whole_apply,
        writer: state.writer,
        is_former: true,
    }
}

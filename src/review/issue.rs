//! The one issue that a scheduled job keeps open while a plan has changes or fails. A `routine` replacement is no
//! such change: it can be in every plan, and the issue would never close.

use super::comment::{Comment, News};
use super::forge::Post;
use super::job::{Job, drift_digest};
use super::state::ReviewState;
use super::stow::Parts;
use crate::plans::Plan;

/// What a run has to do about its issue.
pub enum IssueAction {
    Nothing,
    Open {
        body: String,
    },
    /// An edit tells nobody, so `is_news` asks for a comment too. `body` is `None` if the issue is up to date.
    Update {
        issue: Post,
        body: Option<String>,
        is_news: bool,
    },
    Close {
        issue: Post,
        body: String,
    },
}

/// `open` holds the open issues that tfcheck wrote, oldest first.
pub fn next_step(job: &Job, open: Vec<Post>, news: &News) -> IssueAction {
    // A run that checked no plan has not shown that all is clean.
    if news.plans.is_some_and(<[Plan]>::is_empty) {
        return IssueAction::Nothing;
    }
    let is_settled = news.plans.is_some_and(|all| all.iter().all(Plan::is_settled));
    let mut mark = job.mark(news.plans);
    mark.changes = news.plans.map(drift_digest);
    (mark.commit, mark.run, mark.attempt, mark.branch) = (None, None, None, job.run.branch.clone());
    // Two callers of one reusable workflow have one default name, and the clean one must not close the other's issue.
    let is_own = |issue: &Comment| {
        let is_alike =
            issue.state.writer.as_ref().is_none_or(|other| {
                other.inputs == mark.inputs || (other.stacks.is_some() && other.stacks == mark.stacks)
            });
        // Another branch has other code, so its clean plan says nothing of this one's drift.
        let is_of_branch = match issue.state.writer.as_ref().and_then(|other| other.branch.as_ref()) {
            Some(branch) => job.run.branch.as_ref().is_none_or(|own| own == branch),
            None => !job.run.is_off_default_branch,
        };
        issue.has_name(&job.name) && job.has_arguments_of(issue) && is_of_branch && (job.is_name_given || is_alike)
    };
    let issues = open.into_iter().map(|issue| Comment::read(issue, &Parts::new()));
    let own = issues.filter(is_own).min_by_key(|issue| issue.state.is_former);
    let mut state = ReviewState::default();
    (state.writer, state.arguments) = (Some(mark.clone()), job.arguments);
    let body = || news.body(&job.name, &state.stored().map(|(line, _)| line).unwrap_or_default());
    match (own, is_settled) {
        (None, true) => IssueAction::Nothing,
        (None, false) => IssueAction::Open { body: body() },
        (Some(issue), true) => IssueAction::Close { issue: issue.post, body: body() },
        (Some(issue), false) => IssueAction::Update {
            is_news: issue.state.writer.as_ref().is_none_or(|other| other.changes != mark.changes),
            body: Some(body()).filter(|body| !issue.is_up_to_date(&state, body)),
            issue: issue.post,
        },
    }
}

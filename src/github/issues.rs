//! Opens, edits and closes the issue of a scheduled run, as `review::issue` decides.

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{Client, Result};
use super::pull::User;
use super::{forge, url};
use crate::basics::prose::shortened;
use crate::review::forge::Post;
use crate::review::issue::{self, IssueAction};
use crate::review::{Job, MARKER_START, News};

/// GitHub refuses a title of more than 256 characters.
const MAX_SUBJECT_CHARS: usize = 200;

/// An issue as the API gives it.
#[derive(Deserialize)]
struct Issue {
    number: u64,
    body: Option<String>,
    html_url: Option<String>,
    user: Option<User>,
    /// The list of issues holds pull requests too.
    pull_request: Option<Value>,
}

/// Brings the job's issue up to date, and gives its URL if there is one. `subject` starts the title of a new one.
pub fn keep(client: &Client, job: &Job, news: &News, subject: &str, run_url: Option<&str>) -> Result<Option<String>> {
    let post = |issue: Issue| Post {
        id: issue.number,
        body: issue.body.unwrap_or_default(),
        url: issue.html_url,
        edited_at: None,
    };
    let open = own_open_issues(client)?.into_iter().map(post).collect();
    let edit =
        |issue: &Post, fields: Value| client.write(&Method::PATCH, &format!("issues/{}", issue.id), Some(&fields));
    match issue::next_step(job, open, news) {
        IssueAction::Nothing => Ok(None),
        IssueAction::Open { body } => {
            let title = format!("{}: a plan has changes or fails", shortened(subject, MAX_SUBJECT_CHARS));
            let is_stored = |issue: &Issue| issue.body.as_deref().map(str::trim) == Some(body.trim());
            let find = || Ok(own_open_issues(client)?.into_iter().find(is_stored));
            Ok(client.create("issues", &json!({"title": title, "body": body}), find)?.html_url)
        }
        IssueAction::Update { issue, body, is_news } => {
            // The edit records that people were told, so it comes second.
            if is_news {
                let run = run_url.map(|url| format!(", from [this run]({url})")).unwrap_or_default();
                let text =
                    format!("{MARKER_START}news -->\nThe changes differ now. The description shows the new ones{run}.");
                forge::create_comment(client, issue.id, &text)?;
            }
            if let Some(body) = body {
                edit(&issue, json!({"body": body}))?;
            }
            Ok(issue.url)
        }
        IssueAction::Close { issue, body } => {
            edit(&issue, json!({"body": body, "state": "closed", "state_reason": "completed"}))?;
            Ok(issue.url)
        }
    }
}

/// The open issues that tfcheck wrote under this token, oldest first.
fn own_open_issues(client: &Client) -> Result<Vec<Issue>> {
    let mut own = Vec::new();
    for issue in client.list::<Issue>(&format!("issues?state=open&creator={}", url::part(client.login()?)))? {
        if issue.pull_request.is_none() && forge::is_own(client, issue.body.as_deref(), issue.user.as_ref())? {
            own.push(issue);
        }
    }
    own.sort_by_key(|issue| issue.number);
    Ok(own)
}

//! GitHub as the forge of a review: comments, labels and their events.

use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::client::{Client, Result};
use super::pull::{Label, Pull, User};
use super::{history, url};
use crate::basics::base::forge::Answer;
use crate::review::MARKER_START;
use crate::review::forge::{BranchHistory, Forge, LabelEvent, Post, PullRequest, is_same_name};

const PERMISSION: &str = "pull-requests";

/// A comment as the API gives it.
#[derive(Deserialize)]
pub struct ApiComment {
    id: u64,
    body: Option<String>,
    html_url: Option<String>,
    updated_at: Option<String>,
    user: Option<User>,
}

/// Anything that happened to an issue or a pull request.
#[derive(Deserialize)]
struct IssueEvent {
    id: Option<u64>,
    event: Option<String>,
    label: Option<Label>,
    actor: Option<User>,
    created_at: Option<String>,
}

impl Forge for Client {
    fn pull_request(&self, number: u64) -> Answer<PullRequest> {
        Pull::get(self, number).map(|pull| pull.for_review()).map_err(|error| error.to_string())
    }

    fn own_comments(&self, number: u64) -> Answer<Vec<Post>> {
        let comments = own_comments(self, number).map_err(|error| self.noted(error).to_string())?;
        let post = |ApiComment { id, body, html_url, updated_at, user: _ }| Post {
            id,
            body: body.unwrap_or_default(),
            url: html_url,
            edited_at: updated_at,
        };
        Ok(comments.into_iter().map(post).collect())
    }

    fn label_events(&self, number: u64) -> Answer<Vec<LabelEvent>> {
        let events = self.list(&format!("issues/{number}/events")).map_err(|error| error.to_string())?;
        Ok(events.into_iter().filter_map(label_event).collect())
    }

    fn create_comment(&self, number: u64, body: &str) -> Answer<Option<String>> {
        create_comment(self, number, body).map_err(|error| self.noted(error).of_write(PERMISSION))
    }

    fn edit_comment(&self, id: u64, body: &str) -> Answer<bool> {
        match self.write(&Method::PATCH, &format!("issues/comments/{id}"), Some(&json!({"body": body}))) {
            Ok(()) => Ok(true),
            Err(error) if error.is_not_found() => Ok(false),
            Err(error) => Err(self.noted(error).of_write(PERMISSION)),
        }
    }

    fn delete_comment(&self, id: u64) -> Answer<()> {
        self.write(&Method::DELETE, &format!("issues/comments/{id}"), None).map_err(|error| error.to_string())
    }

    fn add_label(&self, number: u64, label: &str) -> Answer<()> {
        let added = self.write(&Method::POST, &format!("issues/{number}/labels"), Some(&json!({"labels": [label]})));
        added.map_err(|error| error.of_write(PERMISSION))
    }

    fn remove_label(&self, number: u64, label: &str) -> Answer<()> {
        match self.write(&Method::DELETE, &format!("issues/{number}/labels/{}", url::part(label)), None) {
            Err(error) if !error.is_not_found() => Err(error.of_write(PERMISSION)),
            _ => Ok(()),
        }
    }

    fn merges_between(&self, base: &str, head: &str, known: Option<&str>) -> Answer<BranchHistory> {
        history::between(self, base, head, known).map_err(|error| error.to_string())
    }

    fn is_ancestor(&self, commit: &str, head: &str) -> Answer<bool> {
        history::is_ancestor(self, commit, head).map_err(|error| error.to_string())
    }
}

/// Comments on an issue or a pull request, and gives the comment's URL. `body` must start with a marker.
pub fn create_comment(client: &Client, number: u64, body: &str) -> Result<Option<String>> {
    let is_stored = |comment: &ApiComment| comment.body.as_deref().map(str::trim) == Some(body.trim());
    let find = || Ok(own_comments(client, number)?.into_iter().rfind(is_stored));
    Ok(client.create(&format!("issues/{number}/comments"), &json!({"body": body}), find)?.html_url)
}

/// Whether tfcheck wrote this body under the client's token. The login is asked for only if the marker is there.
pub fn is_own(client: &Client, body: Option<&str>, author: Option<&User>) -> Result<bool> {
    match (body, author) {
        (Some(body), Some(author)) if body.starts_with(MARKER_START) => {
            Ok(is_same_name(&author.login, client.login()?))
        }
        _ => Ok(false),
    }
}

fn own_comments(client: &Client, number: u64) -> Result<Vec<ApiComment>> {
    let mut own = Vec::new();
    for comment in client.list::<ApiComment>(&format!("issues/{number}/comments"))? {
        if is_own(client, comment.body.as_deref(), comment.user.as_ref())? {
            own.push(comment);
        }
    }
    Ok(own)
}

fn label_event(event: IssueEvent) -> Option<LabelEvent> {
    let is_added = match event.event.as_deref()? {
        "labeled" => true,
        "unlabeled" => false,
        _ => return None,
    };
    Some(LabelEvent {
        id: event.id.unwrap_or_default(),
        label: event.label?.name,
        is_added,
        is_bot: event.actor.as_ref().is_some_and(User::is_bot),
        actor: event.actor.map(|actor| actor.login),
        at: event.created_at?,
    })
}

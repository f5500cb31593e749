//! The one comment of a `name` on a pull request, and the state that its second line holds.

use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::json;

use super::client::{BACK_OFF, Client, Error, Result};
use crate::render::markdown;
use crate::review::ReviewState;

const WORKFLOW_LOGIN: &str = "github-actions[bot]";
/// A state of another version reads as empty, which approves nothing.
const LEDGER_START: &str = "<!-- tfcheck-approval v1 ";
const LEDGER_END: &str = " -->";

pub struct Thread {
    number: u64,
    marker: String,
    login: Option<String>,
    /// Oldest first. There are several if runs once raced to create the first.
    ours: Vec<Comment>,
}

#[derive(Deserialize)]
struct Comment {
    id: u64,
    body: Option<String>,
    html_url: Option<String>,
    /// Null for a deleted account.
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

impl Thread {
    pub fn read(client: &Client, number: u64, name: &str) -> Result<Self> {
        let marker = markdown::marker(name).trim_end().to_owned();
        let mut thread = Self { number, marker, login: None, ours: Vec::new() };
        thread.refresh(client)?;
        Ok(thread)
    }

    pub fn has_comment(&self) -> bool {
        !self.ours.is_empty()
    }

    pub fn state(&self) -> ReviewState {
        self.ours.first().and_then(|comment| read_ledger(comment.body.as_deref()?)).unwrap_or_default()
    }

    /// Edits the comment or creates it, and gives its URL.
    pub fn publish(&mut self, client: &Client, body: &str) -> Result<Option<String>> {
        let content = json!({"body": body});
        let mut pauses = BACK_OFF.into_iter();
        loop {
            if let Some((comment, extras)) = self.ours.split_first() {
                let path = |comment: &Comment| format!("issues/comments/{}", comment.id);
                let is_current = comment.body.as_deref() == Some(body);
                match if is_current { Ok(()) } else { client.write(&Method::PATCH, &path(comment), Some(&content)) } {
                    Ok(()) => {
                        for error in extras.iter().filter_map(|it| client.write(&Method::DELETE, &path(it), None).err())
                        {
                            tracing::info!("an outdated copy of the comment stays: {error}");
                        }
                        return Ok(comment.html_url.clone());
                    }
                    // Someone has deleted it since it was listed.
                    Err(Error::Refused(StatusCode::NOT_FOUND, _)) => self.ours.clear(),
                    Err(error) => return Err(error),
                }
            }
            match client.create::<Comment>(&format!("issues/{}/comments", self.number), &content) {
                Ok(comment) => return Ok(comment.html_url),
                // GitHub can fail after it has stored the comment, so look before trying again.
                Err(error @ Error::Unavailable(_)) => {
                    std::thread::sleep(pauses.next().ok_or(error)?);
                    self.refresh(client)?;
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Anyone can paste the marker, so the author must match too.
    fn refresh(&mut self, client: &Client) -> Result<()> {
        let mut comments: Vec<Comment> = client.list(&format!("issues/{}/comments", self.number))?;
        comments.retain(|comment| comment.body.as_ref().is_some_and(|body| body.starts_with(&self.marker)));
        if !comments.is_empty() && self.login.is_none() {
            self.login = Some(client.login()?.unwrap_or_else(|| WORKFLOW_LOGIN.to_owned()));
        }
        let login = self.login.as_deref().unwrap_or_default();
        comments.retain(|comment| comment.user.as_ref().is_some_and(|user| user.login.eq_ignore_ascii_case(login)));
        self.ours = comments;
        Ok(())
    }
}

/// The hidden lines that start a comment.
pub fn preamble(name: &str, state: &ReviewState) -> String {
    let json = serde_json::to_string(state).unwrap_or_default().replace('<', r"\u003c").replace('>', r"\u003e");
    format!("{}{LEDGER_START}{json}{LEDGER_END}\n", markdown::marker(name))
}

/// Only the second line counts: text from a plan can stand on any later one.
fn read_ledger(body: &str) -> Option<ReviewState> {
    serde_json::from_str(body.lines().nth(1)?.strip_prefix(LEDGER_START)?.strip_suffix(LEDGER_END)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ledger_stays_one_hidden_line_and_reads_back() {
        let mut state = ReviewState::default();
        state.see_label("ok -->\n<b>", true, None);
        let body = preamble("infra", &state);
        assert_eq!((body.lines().count(), body.matches("-->").count()), (2, 2));
        assert_eq!(read_ledger(&body.replace('\n', "\r\n")), Some(state));
        assert_eq!(read_ledger(&body.replacen('\n', "\n### Heading\n", 1)), None);
    }
}

//! A comment of tfcheck's: a marker with its name, a line of state, and then what people read.

use super::forge::{Forge, Post};
use super::state::ReviewState;
use crate::basics::base::forge::Answer;
use crate::basics::digest::Digest;
use crate::plans::Plan;

/// How every comment and issue of tfcheck's starts.
pub const MARKER_START: &str = "<!-- tfcheck:";

/// One of tfcheck's comments or issues, as it was read.
#[derive(Clone, Debug)]
pub struct Comment {
    pub post: Post,
    pub state: ReviewState,
}

/// What a run has to tell.
#[derive(Clone, Copy)]
pub struct News<'a> {
    /// `None` if the run ended in an error.
    pub plans: Option<&'a [Plan]>,
    /// The questions that no plan stands for.
    pub questions: &'a [Digest],
    /// Whether this is worth a new comment where one is made only when needed.
    pub needs_attention: bool,
    /// Gives the whole body, which must start with the hidden lines that it is given.
    pub render: &'a dyn Fn(String) -> String,
}

impl Comment {
    /// Only the second line holds the state: text from a plan can stand on any later one.
    pub fn read(post: Post) -> Self {
        let state = ReviewState::read(post.body.lines().nth(1).unwrap_or_default(), post.edited_at.as_deref());
        Self { post, state }
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.post.body.starts_with(&marker(name))
    }

    /// Whether writing `body`, which holds `state`, would change nothing but the times that a reader fills in.
    pub fn is_up_to_date(&self, state: &ReviewState, body: &str) -> bool {
        self.state == *state && self.post.body.lines().skip(2).eq(body.lines().skip(2))
    }
}

impl News<'_> {
    pub fn body(&self, name: &str, state: &ReviewState) -> String {
        (self.render)(format!("{}\n{}\n", marker(name), state.line()))
    }
}

/// Edits `existing` or creates the comment, and gives its URL.
pub fn write(
    forge: &dyn Forge,
    number: u64,
    existing: Option<&Comment>,
    state: &ReviewState,
    body: &str,
) -> Answer<Option<String>> {
    if let Some(comment) = existing
        && (comment.is_up_to_date(state, body) || forge.edit_comment(comment.post.id, body)?)
    {
        return Ok(comment.post.url.clone());
    }
    forge.create_comment(number, body)
}

/// Existing comments are found by this line, so its form must never change.
fn marker(name: &str) -> String {
    format!("{MARKER_START}{} -->", name.replace(|c: char| c.is_control() || matches!(c, '<' | '>'), "_"))
}

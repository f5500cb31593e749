//! A comment of tfcheck's: a marker with its name, a line of state, and then what people read.

use super::forge::{Forge, Post};
use super::state::ReviewState;
use super::stow::{self, PartName, Parts};
use crate::basics::base::forge::Answer;
use crate::basics::digest::LongDigest;
use crate::plans::Plan;

/// How every comment and issue of tfcheck's starts.
pub const MARKER_START: &str = "<!-- tfcheck:";

/// One of tfcheck's comments or issues, as it was read.
#[derive(Clone, Debug)]
pub struct Comment {
    pub post: Post,
    pub state: ReviewState,
    /// The digests of its records that run on into further comments.
    continued: Vec<LongDigest>,
}

/// All that tfcheck has posted on one pull request.
#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub comments: Vec<Comment>,
    /// The further comments that records run on into, each with its id.
    parts: Vec<(PartName, u64)>,
}

/// What a run has to tell.
#[derive(Clone, Copy)]
pub struct News<'a> {
    /// `None` if the run ended in an error.
    pub plans: Option<&'a [Plan]>,
    /// The questions that no plan stands for.
    pub questions: &'a [LongDigest],
    /// Whether this is worth a new comment where one is made only when needed.
    pub needs_attention: bool,
    /// Gives the whole body, which must start with the lines that it is given.
    pub render: &'a dyn Fn(String) -> String,
}

/// A comment that is ready to be written.
pub struct Draft<'a> {
    pub state: &'a ReviewState,
    pub body: &'a str,
    pub parts: &'a Parts,
}

impl Comment {
    /// Only the second line holds the state: text from a plan can stand on any later one.
    pub fn read(post: Post, parts: &Parts) -> Self {
        let line = post.body.lines().nth(1).unwrap_or_default();
        let (state, continued) = ReviewState::read(line, post.edited_at.as_deref(), parts);
        Self { post, state, continued }
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.post.body.starts_with(&marker(name))
    }

    /// Whether both comments have one name, and are of jobs with the same `arguments`.
    pub fn is_named_like(&self, other: &Self) -> bool {
        self.post.body.lines().next() == other.post.body.lines().next() && self.state.arguments == other.state.arguments
    }

    /// Whether writing `body`, which holds `state`, would change nothing but the times that a reader fills in.
    pub fn is_up_to_date(&self, state: &ReviewState, body: &str) -> bool {
        self.state == *state && self.post.body.lines().skip(2).eq(body.lines().skip(2))
    }
}

impl Thread {
    pub fn read(forge: &dyn Forge, number: u64) -> Answer<Self> {
        let (mut thread, mut parts, mut posts) = (Self::default(), Parts::new(), Vec::new());
        for post in forge.own_comments(number)? {
            if let Some((name, text)) = stow::read_part(&post) {
                thread.parts.push((name, post.id));
                parts.insert(name, text);
            } else {
                posts.push(post);
            }
        }
        thread.comments = posts.into_iter().map(|post| Comment::read(post, &parts)).collect();
        Ok(thread)
    }

    /// Edits `own` or creates the comment, deletes `copies`, and gives the comment's URL.
    pub fn write(
        &self,
        forge: &dyn Forge,
        number: u64,
        own: Option<&Comment>,
        copies: &[&Comment],
        draft: &Draft,
    ) -> Answer<Option<String>> {
        let write_parts = || {
            let mut missing = draft.parts.iter().filter(|(name, _)| self.parts.iter().all(|(known, _)| known != *name));
            missing.try_for_each(|(name, text)| forge.create_comment(number, &stow::part_body(*name, text)).map(drop))
        };
        // An edit must not name parts that are not there yet. A new comment has nothing to lose, and should come first.
        let edited = match own {
            Some(own) => {
                write_parts()?;
                let is_written = own.is_up_to_date(draft.state, draft.body) && own.continued.is_empty();
                (is_written || forge.edit_comment(own.post.id, draft.body)?).then(|| own.post.url.clone())
            }
            None => None,
        };
        let url = edited.map_or_else(|| forge.create_comment(number, draft.body), Ok)?;
        if own.is_none() {
            write_parts()?;
        }
        let is_replaced = |comment: &&Comment| own.iter().chain(copies).any(|it| it.post.id == comment.post.id);
        let (replaced, others): (Vec<&Comment>, Vec<&Comment>) = self.comments.iter().partition(is_replaced);
        let is_outdated = |name: &PartName| {
            let continues = |comment: &&Comment| comment.continued.contains(&name.0);
            replaced.iter().any(continues) && !others.iter().any(continues) && !draft.parts.contains_key(name)
        };
        let outdated = self.parts.iter().filter(|(name, _)| is_outdated(name)).map(|(_, id)| *id);
        for id in copies.iter().map(|copy| copy.post.id).chain(outdated) {
            if let Err(fault) = forge.delete_comment(id) {
                tracing::info!("an outdated comment stays: {fault}");
            }
        }
        Ok(url)
    }
}

impl News<'_> {
    /// `hidden` is the line of the state, and whatever must stand before the report.
    pub fn body(&self, name: &str, hidden: &str) -> String {
        (self.render)(format!("{}\n{hidden}\n", marker(name)))
    }
}

/// Existing comments are found by this line, so its form must never change.
fn marker(name: &str) -> String {
    format!("{MARKER_START}{} -->", name.replace(|c: char| c.is_control() || matches!(c, '<' | '>'), "_"))
}

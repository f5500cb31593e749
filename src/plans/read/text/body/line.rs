//! The parts of one line of a resource's attributes.

use std::borrow::Cow;

use crate::plans::Edit;
use crate::plans::read::text::quoted;

/// A line that starts an attribute or a block.
pub struct Keyed<'a> {
    pub key: Cow<'a, str>,
    pub is_block: bool,
    /// The attribute's value, or what follows the block's name.
    pub rest: &'a str,
}

/// The edit that a line is marked with, the column where its text starts, and that text.
pub fn split_marker(line: &str) -> (Edit, usize, &str) {
    let bare = line.trim_ascii_start();
    let (edit, text) = match bare.as_bytes() {
        [b'+', b' ', ..] => (Edit::Create, &bare[2..]),
        [b'-', b' ', ..] => (Edit::Delete, &bare[2..]),
        [b'~' | b'?', b' ', ..] => (Edit::Update, &bare[2..]),
        _ => (Edit::NoOp, bare),
    };
    (edit, line.len() - text.len(), text.trim_ascii())
}

pub fn split_key(text: &str) -> Option<Keyed<'_>> {
    let (key, rest) = quoted::split(text).or_else(|| {
        let (key, rest) = text.split_at(text.bytes().position(|byte| byte == b' ')?);
        Some((key.into(), rest))
    })?;
    let rest = rest.trim_ascii_start();
    if let Some(value) = rest.strip_prefix("= ") {
        Some(Keyed { key, is_block: false, rest: value.trim_ascii_start() })
    } else if rest.starts_with(['{', '"', '(']) && !rest.contains(" = ") {
        Some(Keyed { key, is_block: true, rest })
    } else {
        // Before 1.1, the keys of an object are never quoted.
        text.split_once(" = ").map(|(key, rest)| Keyed { key: key.trim_end().into(), is_block: false, rest })
    }
}

/// What follows the bracket, if the line closes a collection. Before 1.1, a key can itself be a bracket.
pub fn after_closing(text: &str) -> Option<&str> {
    let [b'}' | b']' | b')', ..] = text.as_bytes() else { return None };
    Some(&text[1..]).filter(|rest| !rest.trim_ascii_start().starts_with('='))
}

/// The number in a line such as `# (3 unchanged attributes hidden)`.
pub fn unchanged_count(comment: &str) -> Option<u32> {
    let (count, words) = comment.strip_prefix("# (")?.split_once(' ')?;
    words.starts_with("unchanged").then(|| count.parse().ok()).flatten()
}

/// Steps over commas and the engine's comments, and sets `forces` if one says that the value forces a replacement.
pub fn skip_remarks<'a>(mut text: &'a str, forces: &mut bool) -> &'a str {
    loop {
        text = text.trim_ascii_start();
        text = text.strip_prefix(',').map_or(text, str::trim_ascii_start);
        let Some(comment) = text.strip_prefix('#') else { return text };
        text = skip_comment(comment, forces);
    }
}

fn skip_comment<'a>(comment: &'a str, forces: &mut bool) -> &'a str {
    let (comment, rest) = comment.split_at(comment.find(['#', '-', '}', ']']).unwrap_or(comment.len()));
    *forces |= comment.contains("forces replacement") || comment.contains("force replacement");
    rest
}

//! Values and keys as they stand on a line of a diff. What is cut from a long one is counted.

use std::borrow::Cow;

use crate::plans::{Edit, Scalar, Shape, ValueChange};

/// A value up to this long is shown whole.
pub const MAX_VALUE_CHARS: usize = 300;
/// A list of scalars that is no wider takes one line.
const MAX_LIST_BYTES: usize = 72;

/// A key, in quotes unless it is a plain name.
pub fn key(name: &str) -> Cow<'_, str> {
    let is_plain = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    if is_plain { cut(name) } else { Cow::Owned(escaped(&cut(name))) }
}

/// A scalar without quotes, as a line of a text is shown.
pub fn bare(value: &Scalar) -> String {
    match value {
        Scalar::Null => "null".to_owned(),
        Scalar::Bool(value) => value.to_string(),
        Scalar::Number(text) | Scalar::String(text) => cut(text).into_owned(),
    }
}

/// A scalar as the configuration would have it.
pub fn literal(value: &Scalar) -> String {
    if let Scalar::String(text) = value { escaped(&cut(text)) } else { bare(value) }
}

/// `text` in quotes, whole.
pub fn escaped(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// The start of a long text, and the number of characters that follow.
pub fn cut(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(MAX_VALUE_CHARS) {
        Some((end, _)) => Cow::Owned(format!("{}… ({} more characters)", &text[..end], text[end..].chars().count())),
        None => Cow::Borrowed(text),
    }
}

pub fn is_long(text: &str) -> bool {
    text.len() > MAX_VALUE_CHARS && text.chars().nth(MAX_VALUE_CHARS).is_some()
}

/// Whether a list loses all its items and gets others.
pub fn is_exchanged(items: &[ValueChange]) -> bool {
    let any_but = |edit| items.iter().any(|item| item.edit != edit);
    items.iter().all(|item| item.edit != Edit::NoOp) && any_but(Edit::Create) && any_but(Edit::Delete)
}

/// A scalar, or a short list of scalars of which none stays: `["a", "b"]`, or `["a"] -> ["b"]`.
pub fn on_one_line(change: &ValueChange) -> Option<String> {
    let Shape::List(items) = &change.shape else { return change.as_scalar().map(literal) };
    let (mut old, mut new, mut bytes) = (Vec::new(), Vec::new(), 0);
    for item in items {
        let Shape::Scalar { before, after } = &item.shape else { return None };
        if item.edit == Edit::NoOp || item.forces_replacement {
            return None;
        }
        for (list, side) in [(&mut old, before), (&mut new, after)] {
            if let Some(shown) = side.as_ref().map(literal) {
                bytes += shown.len() + ", ".len();
                list.push(shown);
            }
        }
        if bytes > MAX_LIST_BYTES {
            return None;
        }
    }
    let (old, new) = (old.join(", "), new.join(", "));
    match change.edit {
        Edit::Delete => Some(format!("[{old}]")),
        Edit::Create => Some(format!("[{new}]")),
        _ if items.is_empty() => Some("[]".to_owned()),
        Edit::Update if is_exchanged(items) => Some(format!("[{old}] -> [{new}]")),
        Edit::Update | Edit::NoOp => None,
    }
}

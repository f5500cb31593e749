//! One side of a change, as a JSON value with the engine's marks folded in.
//!
//! A value owns nothing. Its texts are slices of the file and its collections lie in an arena, which a reader clears
//! after each resource. That spares a large plan millions of allocations.

mod marks;
mod parse;

use std::borrow::Cow;
use std::mem::discriminant;
use std::slice;

use bumpalo::Bump;

use super::identity::Held;
use super::{key_order, same_text};

/// Among so few entries, trying each is faster than a binary search.
const FEW_ENTRIES: usize = 16;

/// A JSON value, in which parts can also be unknown or sensitive.
#[derive(Clone, Copy, Debug, Eq, Hash)]
#[allow(clippy::derived_hash_with_manual_eq, reason = "`eq` gives the answers of the derived one")]
pub enum MarkedValue<'a> {
    Null,
    /// Two variants, since a `bool` inside would make every copy of a value slower.
    True,
    False,
    /// As written.
    Number(&'a str),
    String(&'a str),
    List(&'a [MarkedValue<'a>]),
    /// Sorted by key.
    Object(&'a [KeyValue<'a>]),
    Unknown,
    /// The content is for comparing only.
    Sensitive(&'a MarkedValue<'a>),
}

/// One entry of an object.
pub type KeyValue<'a> = (&'a str, MarkedValue<'a>);

impl PartialEq for MarkedValue<'_> {
    /// Small enough to be inlined, so that only collections cost a call.
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) | (Self::String(a), Self::String(b)) => same_text(a, b),
            (Self::List(a), Self::List(b)) => same_items(a, b),
            (Self::Object(a), Self::Object(b)) => same_entries(a, b),
            (Self::Sensitive(a), Self::Sensitive(b)) => same_items(slice::from_ref(a), slice::from_ref(b)),
            (Self::Number(_) | Self::String(_) | Self::List(_) | Self::Object(_) | Self::Sensitive(_), _) => false,
            (Self::Null | Self::True | Self::False | Self::Unknown, _) => discriminant(self) == discriminant(other),
        }
    }
}

fn same_items(a: &[MarkedValue], b: &[MarkedValue]) -> bool {
    a == b
}

fn same_entries(a: &[KeyValue], b: &[KeyValue]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_text(a.0, b.0) && a.1 == b.1)
}

impl<'a> MarkedValue<'a> {
    /// The object with these entries. Of a repeated key the last value wins, as in Go.
    pub fn object(entries: &[KeyValue<'a>], arena: &'a Bump) -> Self {
        if entries.is_sorted_by(|a, b| key_order(a.0, b.0).is_lt()) {
            return Self::Object(arena.alloc_slice_copy(entries));
        }
        let mut sorted: Vec<KeyValue> = entries.iter().rev().copied().collect();
        sorted.sort_by_key(|(key, _)| *key);
        sorted.dedup_by_key(|(key, _)| *key);
        Self::Object(arena.alloc_slice_copy(&sorted))
    }

    pub fn entries(&self) -> &'a [KeyValue<'a>] {
        if let Self::Object(entries) = self { entries } else { &[] }
    }

    pub fn items(&self) -> &'a [Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&'a Self> {
        lookup(self.entries(), key)
    }

    /// This object with `change` applied to the value under `key`, if it has one.
    pub fn with_changed_entry(self, key: &str, arena: &'a Bump, change: impl FnOnce(Self) -> Self) -> Self {
        let Some(index) = position(self.entries(), key) else { return self };
        let entries = arena.alloc_slice_copy(self.entries());
        entries[index].1 = change(entries[index].1);
        Self::Object(entries)
    }

    /// The value as plain JSON, without the keys that only a printed plan has. Those start with a zero byte.
    pub fn to_json(self) -> serde_json::Value {
        match self {
            Self::True | Self::False => (self == Self::True).into(),
            Self::Number(digits) => digits.parse().map_or(serde_json::Value::Null, serde_json::Value::Number),
            Self::String(text) => text.into(),
            Self::List(items) => items.iter().map(|item| item.to_json()).collect(),
            Self::Object([(key, inner)]) if key.starts_with('\0') => inner.to_json(),
            Self::Object(entries) => {
                let written = entries.iter().filter(|(key, _)| !key.starts_with('\0'));
                written.map(|(key, entry)| (key.to_string(), entry.to_json())).collect()
            }
            Self::Null | Self::Unknown | Self::Sensitive(_) => serde_json::Value::Null,
        }
    }

    /// What this object holds under `key` that could name it.
    pub(super) fn held(&self, key: &str) -> Held<'a> {
        self.get(key).map_or(Held::Nothing, Self::as_held)
    }

    pub(super) fn as_held(&self) -> Held<'a> {
        match self {
            Self::String(text) => Held::string(text),
            Self::Number(_) => Held::Number,
            _ => Held::Nothing,
        }
    }
}

/// Gives a text that had escapes the lifetime of those that are slices of the file.
#[inline(always)]
pub fn in_arena<'a>(text: Cow<'a, str>, arena: &'a Bump) -> &'a str {
    match text {
        Cow::Borrowed(text) => text,
        Cow::Owned(text) => arena.alloc_str(&text),
    }
}

/// The value under `key` among sorted entries.
#[inline(always)]
pub fn lookup<'e, 'a>(entries: &'e [KeyValue<'a>], key: &str) -> Option<&'e MarkedValue<'a>> {
    position(entries, key).map(|index| &entries[index].1)
}

#[inline(always)]
fn position(entries: &[KeyValue], key: &str) -> Option<usize> {
    if entries.len() > FEW_ENTRIES {
        return position_among_many(entries, key);
    }
    entries.iter().rposition(|(other, _)| same_text(other, key))
}

#[inline(never)]
fn position_among_many(entries: &[KeyValue], key: &str) -> Option<usize> {
    entries.binary_search_by(|(other, _)| key_order(other, key)).ok()
}

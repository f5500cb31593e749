//! One side of a change, as a JSON value with the engine's marks folded in.

mod marks;
mod parse;

use std::borrow::Cow;

pub use parse::{JsonString, MAX_JSON_DEPTH};

use super::identity::HeldEntry;

/// A JSON value, in which parts can also be unknown or sensitive. Its texts are mostly slices of the plan's file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum MarkedValue<'a> {
    #[default]
    Null,
    Bool(bool),
    /// As written.
    Number(Cow<'a, str>),
    String(Cow<'a, str>),
    List(Vec<MarkedValue<'a>>),
    /// Sorted by key.
    Object(Vec<KeyValue<'a>>),
    Unknown,
    /// The content is for comparing only.
    Sensitive(Box<MarkedValue<'a>>),
}

/// One entry of an object.
pub type KeyValue<'a> = (Cow<'a, str>, MarkedValue<'a>);

impl<'a> MarkedValue<'a> {
    /// The object with these entries. A key can stand twice, as where a CI system has starred out a part of two keys.
    pub fn object(mut entries: Vec<KeyValue<'a>>) -> Self {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Self::Object(entries)
    }

    pub fn entries(&self) -> &[KeyValue<'a>] {
        if let Self::Object(entries) = self { entries } else { &[] }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        lookup(self.entries(), key)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Object(entries) = self else { return None };
        position(entries, key).map(|index| &mut entries[index].1)
    }

    /// The value as plain JSON, without the keys that only a printed plan has. Those start with a zero byte.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Bool(value) => (*value).into(),
            Self::Number(digits) => digits.parse().map_or(serde_json::Value::Null, serde_json::Value::Number),
            Self::String(text) => text.as_ref().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Object(entries) if entries.len() == 1 && entries[0].0.starts_with('\0') => entries[0].1.to_json(),
            Self::Object(entries) => {
                let written = entries.iter().filter(|(key, _)| !key.starts_with('\0'));
                written.map(|(key, entry)| (key.to_string(), entry.to_json())).collect()
            }
            Self::Null | Self::Unknown | Self::Sensitive(_) => serde_json::Value::Null,
        }
    }

    /// What this object holds under `key` that could name it.
    pub(super) fn held(&self, key: &str) -> HeldEntry<'_> {
        self.get(key).map_or(HeldEntry::Nothing, Self::as_held)
    }

    pub(super) fn as_held(&self) -> HeldEntry<'_> {
        match self {
            Self::String(text) => HeldEntry::string(text),
            Self::Number(_) => HeldEntry::Number,
            _ => HeldEntry::Nothing,
        }
    }
}

/// The value under `key` among sorted entries.
pub fn lookup<'e, 'a>(entries: &'e [KeyValue<'a>], key: &str) -> Option<&'e MarkedValue<'a>> {
    position(entries, key).map(|index| &entries[index].1)
}

/// Of a repeated key, the last one counts.
fn position(entries: &[KeyValue], key: &str) -> Option<usize> {
    let index = entries.partition_point(|(other, _)| **other <= *key).checked_sub(1)?;
    (entries[index].0 == key).then_some(index)
}

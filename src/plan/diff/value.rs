//! A value of a JSON plan, borrowed from the file, with the engine's marks folded in.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::identity::Held;

/// How serde_json hands a visitor a number that fits no machine integer.
const NUMBER_KEY: &str = "$serde_json::private::Number";
/// Among so few entries, trying each is faster than a binary search.
const FEW_ENTRIES: usize = 16;

/// A JSON value, in which parts can also be unknown or sensitive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Number(Cow<'a, str>),
    String(Cow<'a, str>),
    List(Vec<Value<'a>>),
    /// Sorted by key.
    Object(Vec<KeyValue<'a>>),
    Unknown,
    /// The content is for comparing only.
    Sensitive(Box<Value<'a>>),
}

/// One entry of an object.
pub type KeyValue<'a> = (Cow<'a, str>, Value<'a>);

impl<'a> Value<'a> {
    /// `None` if the text is not JSON, or is nested too deeply.
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// The object or array that a string holds.
    pub fn embedded(text: &'a str) -> Option<Self> {
        let bare = text.trim_ascii();
        (bare.starts_with(['{', '[']) && bare.ends_with(['}', ']'])).then(|| Self::parse(bare)).flatten()
    }

    pub fn entries(&self) -> &[KeyValue<'a>] {
        if let Self::Object(entries) = self { entries } else { &[] }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let entries = self.entries();
        lookup(entries, key)
    }

    /// What this object holds under `key` that could name it.
    pub(super) fn held(&self, key: &str) -> Held<'_> {
        self.get(key).map_or(Held::Nothing, Self::as_held)
    }

    pub(super) fn as_held(&self) -> Held<'_> {
        match self {
            Self::String(text) => Held::string(text),
            Self::Integer(_) | Self::Number(_) => Held::Number,
            _ => Held::Nothing,
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Object(entries) = self else { return None };
        position(entries, key).map(|index| &mut entries[index].1)
    }

    /// Whether these marks, which have the shape of the value that they describe, mark anything.
    pub fn holds_mark(&self) -> bool {
        match self {
            Self::Bool(is_marked) => *is_marked,
            Self::List(items) => items.iter().any(Self::holds_mark),
            Self::Object(entries) => entries.iter().any(|(_, marks)| marks.holds_mark()),
            _ => false,
        }
    }

    /// The engine leaves an unknown value out of `after`, or writes null in its place.
    pub fn mark_unknown(&mut self, marks: &Self) {
        match (&mut *self, marks) {
            (_, Self::Bool(true)) => *self = Self::Unknown,
            (Self::Null, Self::Object(_) | Self::List(_)) if marks.holds_mark() => {
                *self = if let Self::List(_) = marks { Self::List(Vec::new()) } else { Self::Object(Vec::new()) };
                self.mark_unknown(marks);
            }
            (Self::List(items), Self::List(marks)) => {
                items.resize(items.len().max(marks.len()), Self::Null);
                items.iter_mut().zip(marks).for_each(|(item, marks)| item.mark_unknown(marks));
            }
            (Self::Object(entries), Self::Object(marks)) => {
                let known = entries.len();
                for (key, marks) in marks.iter().filter(|(_, marks)| marks.holds_mark()) {
                    let index = position(&entries[..known], key).unwrap_or_else(|| {
                        entries.push((key.clone(), Self::Null));
                        entries.len() - 1
                    });
                    entries[index].1.mark_unknown(marks);
                }
                sort(entries);
            }
            _ => {}
        }
    }

    /// Marks that do not fit the value's shape cover all of it.
    pub fn mark_sensitive(&mut self, marks: &Self) {
        match (&mut *self, marks) {
            (Self::Null | Self::Sensitive(_), _) => {}
            (Self::List(items), Self::List(marks)) if marks.len() == items.len() => {
                items.iter_mut().zip(marks).for_each(|(item, marks)| item.mark_sensitive(marks));
            }
            (Self::Object(_), Self::Object(marks)) => {
                for (key, marks) in marks {
                    if let Some(entry) = self.get_mut(key) {
                        entry.mark_sensitive(marks);
                    }
                }
            }
            _ if marks.holds_mark() => *self = Self::Sensitive(Box::new(std::mem::replace(self, Self::Null))),
            _ => {}
        }
    }

    /// Hands over each string and number under a mark.
    pub fn each_secret(&self, is_marked: bool, found: &mut impl FnMut(&str)) {
        match self {
            Self::String(text) | Self::Number(text) if is_marked => found(text),
            Self::Integer(number) if is_marked => found(&number.to_string()),
            Self::List(items) => items.iter().for_each(|item| item.each_secret(is_marked, found)),
            Self::Object(entries) => entries.iter().for_each(|(_, entry)| entry.each_secret(is_marked, found)),
            Self::Sensitive(inner) => inner.each_secret(true, found),
            _ => {}
        }
    }
}

/// The value under `key` among sorted entries.
pub fn lookup<'e, 'a>(entries: &'e [KeyValue<'a>], key: &str) -> Option<&'e Value<'a>> {
    position(entries, key).map(|index| &entries[index].1)
}

fn position(entries: &[KeyValue], key: &str) -> Option<usize> {
    if entries.len() <= FEW_ENTRIES {
        return entries.iter().rposition(|(other, _)| other == key);
    }
    entries.binary_search_by(|(other, _)| key_order(other, key)).ok()
}

/// The usual order of strings. Most keys differ in their first byte, which is quicker to compare than to call `memcmp`.
pub fn key_order(a: &str, b: &str) -> Ordering {
    a.bytes().next().cmp(&b.bytes().next()).then_with(|| a.cmp(b))
}

/// Of a repeated key the last value wins, as in Go.
fn sort(entries: &mut Vec<KeyValue>) {
    if !entries.is_sorted_by(|a, b| key_order(&a.0, &b.0).is_lt()) {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
    }
}

impl<'de> Deserialize<'de> for Value<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

/// A key that is borrowed unless it has escapes.
#[derive(Clone, serde::Deserialize)]
#[serde(transparent)]
pub struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value<'de>, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value<'de>, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value<'de>, E> {
        Ok(Value::Integer(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value<'de>, E> {
        Ok(i64::try_from(value).map_or_else(|_| Value::Number(value.to_string().into()), Value::Integer))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Value<'de>, E> {
        Ok(Value::String(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value<'de>, E> {
        Ok(Value::String(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value<'de>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element()? {
            items.push(item);
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value<'de>, A::Error> {
        let mut entries = Vec::new();
        while let Some((Key(key), value)) = map.next_entry()? {
            entries.push((key, value));
        }
        if let [(key, Value::String(digits))] = entries.as_slice()
            && key == NUMBER_KEY
            && digits.parse::<serde_json::Number>().is_ok()
        {
            return Ok(Value::Number(digits.clone()));
        }
        sort(&mut entries);
        Ok(Value::Object(entries))
    }
}

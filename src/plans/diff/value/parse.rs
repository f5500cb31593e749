//! Reads a value from JSON.
//!
//! serde_json hands over the parts of each collection as text. That keeps a number as it is written, which a
//! fingerprint depends on.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::MarkedValue;

/// The level of nesting at which serde_json refuses a document. A value has the same limit.
pub const MAX_JSON_DEPTH: usize = 128;

/// A string of a JSON text, which is borrowed unless it has escapes.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(transparent)]
pub struct JsonString<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl<'a> MarkedValue<'a> {
    /// `None` if the value is nested too deeply, or a string in it holds half a surrogate pair.
    pub fn parse(json: &'a RawValue) -> Option<Self> {
        Self::parse_at(json.get(), 1)
    }

    /// The object or array that a string holds.
    pub fn embedded(text: &'a str) -> Option<Self> {
        let text = text.trim_ascii();
        matches!(text.as_bytes(), [b'{' | b'[', .., b'}' | b']']).then(|| Self::parse_at(text, 1))?
    }

    fn parse_at(text: &'a str, depth: usize) -> Option<Self> {
        let inner = |part: &'a RawValue| Self::parse_at(part.get(), depth + 1);
        Some(match text.as_bytes().first()? {
            b'[' | b'{' if depth >= MAX_JSON_DEPTH => return None,
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
                Self::List(items.into_iter().map(inner).collect::<Option<_>>()?)
            }
            b'{' => {
                // Of a repeated key the last value wins, as in Go.
                let entries: BTreeMap<JsonString, &RawValue> = serde_json::from_str(text).ok()?;
                Self::Object(entries.into_iter().map(|(key, part)| Some((key.0, inner(part)?))).collect::<Option<_>>()?)
            }
            b'"' => Self::String(serde_json::from_str::<JsonString>(text).ok()?.0),
            b'n' => Self::Null,
            b't' => Self::Bool(true),
            b'f' => Self::Bool(false),
            _ => Self::Number(text.into()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_stay_as_they_are_written() {
        let numbers = ["-0", "1.50", "1E5", "123456789012345678901234567890"];
        let text = format!("[ {} ]", numbers.join(" , "));
        assert_eq!(MarkedValue::embedded(&text).unwrap().items(), numbers.map(|it| MarkedValue::Number(it.into())));
    }

    #[test]
    fn keys_are_sorted_and_the_last_of_a_repeated_one_wins() {
        let entries = vec![("a".into(), MarkedValue::Null), ("b".into(), MarkedValue::String("é\n".into()))];
        let text = r#"{"b": 1, "a": null, "\u0062": "\u00e9\n"}"#;
        assert_eq!(MarkedValue::embedded(text), Some(MarkedValue::Object(entries)));
    }

    #[test]
    fn depth_is_limited() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(MarkedValue::embedded(&nested(MAX_JSON_DEPTH - 1)).is_some());
        assert_eq!(MarkedValue::embedded(&nested(MAX_JSON_DEPTH)), None);
    }
}

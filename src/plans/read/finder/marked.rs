//! Takes a marked value apart: into its strings, and into the fields of a string that is a document.
//!
//! A provider marks all of a Secret's data, and a team all of a file. Their ordinary settings are no secrets, and a
//! search for `production` would blank out other changes.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use super::{Holder, Place, SecretFinder};
use crate::basics::redact::{is_setting, values};
use crate::plans::diff::MarkedValue;

/// No longer value is an ordinary word or setting, and no shorter one is a secret for its length.
const LONG: usize = 16;
/// Under a key with one of these in it, even a plain word may be a secret.
const HINTS: [&str; 8] = ["key", "auth", "pin", "pass", "secret", "token", "value", "code"];

/// Who chose to mark a collection.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Marker {
    /// It is a variable or an output, so any word in it may be meant.
    Team,
    /// It is an attribute, which its provider may mark whatever it holds.
    Provider,
}

impl SecretFinder<'_> {
    /// Takes the value of a sensitive variable or output.
    pub fn marked_whole(&mut self, value: &MarkedValue) {
        self.marked(value, None, Marker::Team);
    }

    /// Takes the old values at the paths that only the new side marks, which are what a secret was before.
    pub fn formerly_marked(&mut self, before: &MarkedValue, marks: &MarkedValue) {
        match (before, marks) {
            (MarkedValue::String(old) | MarkedValue::Number(old), MarkedValue::Bool(true)) if !values::is_word(old) => {
                self.secrets.add_former(old);
            }
            (MarkedValue::Object(_), MarkedValue::Object(entries)) => {
                for (key, marks) in entries {
                    self.formerly_marked(before.get(key).unwrap_or(&MarkedValue::Null), marks);
                }
            }
            _ => {}
        }
    }

    pub(super) fn marked_attribute(&mut self, value: &MarkedValue, place: Place) {
        let name = place.paired_name.or(Some(place.key).filter(|_| place.holder == Holder::Secret));
        self.marked(value, name, Marker::Provider);
    }

    /// Whether an entry of a Secret is a plain word or a setting.
    pub(super) fn is_ordinary(&self, key: &str, text: &str) -> bool {
        let has_hint = || HINTS.iter().any(|hint| key.to_ascii_lowercase().contains(hint));
        let is_word = text.len() < LONG && values::is_word(text) && !has_hint();
        (is_word || is_plain_setting(key, text)) && self.detector.secrecy(key).is_none()
    }

    /// Takes the text of a secret that is kept in base64.
    pub(super) fn decoded(&mut self, key: &str, encoded: &str) {
        let text = STANDARD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        if let Some(text) = text.filter(|text| !self.is_ordinary(key, text)) {
            self.secrets.add_detected(None, &text);
            self.text(&text);
        }
    }

    /// `key` is the one under which the value stands in a marked collection.
    fn marked(&mut self, value: &MarkedValue, key: Option<&str>, marker: Marker) {
        match value {
            MarkedValue::String(text) | MarkedValue::Number(text) => {
                let is_ordinary = |key| match marker {
                    Marker::Team => is_plain_setting(key, text),
                    Marker::Provider => self.is_ordinary(key, text),
                };
                if key.is_some_and(is_ordinary) {
                    self.secrets.add_ordinary(text);
                } else {
                    self.secrets.add(text);
                    self.fields(key.unwrap_or_default(), text);
                }
            }
            MarkedValue::List(items) => items.iter().for_each(|item| self.marked(item, key, marker)),
            MarkedValue::Object(entries) => {
                for (key, entry) in entries {
                    if key.len() >= LONG && values::looks_generated(key) {
                        self.secrets.add_detected(None, key);
                    }
                    self.marked(entry, Some(key), marker);
                }
            }
            MarkedValue::Sensitive(inner) => self.marked(inner, key, marker),
            MarkedValue::Null | MarkedValue::Bool(_) | MarkedValue::Unknown => {}
        }
    }

    fn fields(&mut self, key: &str, text: &str) {
        self.decoded(key, text);
        let may_be_yaml = text.contains(": ") || text.contains(":\n");
        self.inside(text, Place { holder: Holder::MarkedDocument, ..Place::default() }, may_be_yaml);
        // The lines of a `.env` file.
        for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
            let (name, value) = (name.trim(), value.trim().trim_matches(['"', '\'']));
            if name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_ .".contains(&it)) && is_long_field(name, value) {
                self.secrets.add_detected(None, value);
            }
        }
    }
}

/// Whether a field of a marked document is a secret though its name does not say so. Hosts and paths are not.
pub fn is_long_field(key: &str, text: &str) -> bool {
    let is_long = text.len() >= LONG && !text.contains([' ', '.', ':', '/']);
    (is_long || values::looks_generated(text)) && !is_setting(key) && !values::is_harmless(text)
}

/// Such as `region = "eu-west-1"` or `port = 5432`.
fn is_plain_setting(key: &str, text: &str) -> bool {
    let is_plain =
        |part: &str| values::is_word(part) || (part.len() <= 5 && part.bytes().all(|it| it.is_ascii_digit()));
    text.len() < LONG && is_setting(key) && text.split(['-', '_', '.']).all(is_plain)
}

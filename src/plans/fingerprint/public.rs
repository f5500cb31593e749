//! Redacts a transcript. A fingerprint is public, and a short secret can be guessed from a hash that it went into.
//!
//! A text without a match stays exactly as it is, so that a fingerprint does not depend on what else is secret.

use std::borrow::Cow;
use std::io::Read;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use super::token::{self, TokenKind};
use crate::basics::redact::{PLACEHOLDER, Redactor};
use crate::plans::diff::MarkedValue;

/// A shorter string is too often base64 by chance.
const MIN_BASE64: usize = 8;
const MAX_INFLATED_BYTES: u64 = 1 << 20;
/// How many encodings inside each other are undone, such as JSON in base64 in JSON.
const MAX_ENCODINGS: usize = 4;

pub fn tokens(mut tokens: &[u8], redactor: &Redactor) -> Vec<u8> {
    let names = redactor.patterns_only();
    let mut redacted = Vec::with_capacity(tokens.len());
    let mut key = None;
    while let Some((kind, text)) = token::take(&mut tokens) {
        let public = match kind {
            TokenKind::Attribute => names.redact(text),
            TokenKind::Key => redactor.redact(text),
            TokenKind::String => entry(key, text, redactor),
            TokenKind::Number => number(text, redactor),
            TokenKind::Word => Cow::Borrowed(text),
        };
        token::push(&mut redacted, kind, &public);
        key = matches!(kind, TokenKind::Attribute | TokenKind::Key).then_some(text);
    }
    redacted
}

/// What is public of a string that stands under `key`, or in a list.
pub fn entry<'t>(key: Option<&str>, text: &'t str, redactor: &Redactor) -> Cow<'t, str> {
    string(key, text, redactor, 0)
}

/// Whether nothing is public of a string that stands under `key`, or in a list.
pub fn is_hidden(key: Option<&str>, text: &str, redactor: &Redactor) -> bool {
    !redactor.is_idle() && entry(key, text, redactor) == PLACEHOLDER
}

/// The text of the JSON that a printed plan shows inside `jsonencode`, if a match spans its syntax and so hides it all.
pub fn hidden_printed_json(json: &MarkedValue, redactor: &Redactor) -> Option<String> {
    let text = (!redactor.is_idle()).then(|| json.to_json().to_string());
    text.filter(|text| redactor.crosses_json(text))
}

fn string<'t>(key: Option<&str>, text: &'t str, redactor: &Redactor, encodings: usize) -> Cow<'t, str> {
    let redactor = &*redactor.under(key.unwrap_or_default());
    if key.map_or_else(|| redactor.may_hide_item(text), |key| redactor.hides_entry(key, text)) {
        return Cow::Borrowed(PLACEHOLDER);
    }
    let redacted = redactor.redact(text);
    if encodings >= MAX_ENCODINGS {
        return redacted;
    }
    if let Some(json) = MarkedValue::embedded(text) {
        if redactor.crosses_json(text) {
            return Cow::Borrowed(PLACEHOLDER);
        }
        let mut json = json.to_json();
        if redact_json(None, &mut json, redactor, encodings + 1) {
            return Cow::Owned(json.to_string());
        }
    } else if let Some(decoded) = decode(text) {
        let public = string(None, &decoded, redactor, encodings + 1);
        if public != decoded {
            let is_plain = redactor.without_decoding().find(text).is_empty();
            return if is_plain { Cow::Owned(public.into_owned()) } else { Cow::Borrowed(PLACEHOLDER) };
        }
    }
    redacted
}

fn number<'t>(digits: &'t str, redactor: &Redactor) -> Cow<'t, str> {
    Cow::Borrowed(if redactor.find(digits).is_empty() { digits } else { PLACEHOLDER })
}

/// Returns whether anything matched.
fn redact_json(key: Option<&str>, json: &mut serde_json::Value, redactor: &Redactor, encodings: usize) -> bool {
    let mut matched = false;
    match json {
        serde_json::Value::String(text) => {
            let public = string(key, text, redactor, encodings).into_owned();
            matched = public != *text;
            *text = public;
        }
        serde_json::Value::Number(digits) if !redactor.find(digits.as_str()).is_empty() => {
            matched = true;
            *json = PLACEHOLDER.into();
        }
        serde_json::Value::Array(items) => {
            for item in items {
                matched |= redact_json(None, item, redactor, encodings);
            }
        }
        serde_json::Value::Object(entries) => {
            for (key, mut entry) in std::mem::take(entries) {
                let public_key = redactor.redact(&key);
                matched |= redact_json(Some(&key), &mut entry, redactor, encodings) || public_key != key;
                entries.insert(public_key.into_owned(), entry);
            }
        }
        _ => {}
    }
    matched
}

/// The text that `base64encode` or `base64gzip` was given.
fn decode(text: &str) -> Option<String> {
    if text.len() < MIN_BASE64 {
        return None;
    }
    let bytes = if text.contains('\n') {
        STANDARD.decode(text.split_ascii_whitespace().collect::<String>()).ok()?
    } else {
        STANDARD.decode(text).ok()?
    };
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return String::from_utf8(bytes).ok();
    }
    let mut inflated = String::new();
    flate2::read::GzDecoder::new(bytes.as_slice()).take(MAX_INFLATED_BYTES).read_to_string(&mut inflated).ok()?;
    Some(inflated)
}

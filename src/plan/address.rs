//! The address of a resource instance, such as `module.db["eu"].aws_db_instance.main[0]`.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Address(String);

/// A name between dots, with its instance key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step<'a> {
    pub name: &'a str,
    /// With its brackets; empty if there is none.
    pub key: &'a str,
}

impl Address {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Dots and brackets inside a quoted key do not split it.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        let mut rest = self.as_str();
        std::iter::from_fn(move || {
            if rest.is_empty() {
                return None;
            }
            let (name, tail) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
            let (key, tail) = tail.split_at(key_length(tail));
            rest = tail.strip_prefix('.').unwrap_or(tail);
            Some(Step { name, key })
        })
    }
}

fn key_length(text: &str) -> usize {
    if !text.starts_with('[') {
        return 0;
    }
    let (mut quoted, mut escaped) = (false, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => quoted = !quoted,
            b']' if !quoted => return index + 1,
            _ => {}
        }
    }
    text.len()
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

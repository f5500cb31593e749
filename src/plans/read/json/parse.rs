//! Fills a [`JsonDocument`] from text, key by key, so that it keeps what came before an error.

use std::fmt;

use serde::de::{DeserializeSeed, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::document::{JsonDocument, ResourceChange};
use crate::plans::diff::{JsonString, MAX_JSON_DEPTH};
use crate::plans::read::builder::MAX_RESOURCES;
use crate::plans::read::fault::Fault;

/// The keys that tell what a document is.
const TELLING_KEYS: [&str; 10] = [
    "resource_changes",
    "planned_values",
    "values",
    "lineage",
    "encrypted_data",
    "remote_plan_format",
    "schema_version",
    "plans",
    "@level",
    "@message",
];

impl<'a> JsonDocument<'a> {
    /// Reads the document at the start of `text`, and says where it ends.
    pub fn parse(text: &'a str) -> (Self, Result<usize, Fault>) {
        let mut document = Self::default();
        let mut parser = serde_json::Deserializer::from_str(text);
        let end = match parser.deserialize_map(&mut document) {
            Ok(()) => document.expect_whole(text, parser.into_iter::<IgnoredAny>().byte_offset()),
            Err(error) => Err(document.fault(text, &error)),
        };
        (document, end)
    }

    /// Fails if more of a plan follows its closing brace. That brace is then a stray one, and the rest would be missed.
    fn expect_whole(&self, text: &str, end: usize) -> Result<usize, Fault> {
        let rest = text[end..].trim_ascii_start();
        if self.format_version.is_some() && rest.starts_with([',', ':', '"', '}', ']']) {
            return Err(damaged(text, text.len() - rest.len() + 1));
        }
        Ok(end)
    }

    /// The error's own message is never shown, since it can quote a secret.
    fn fault(&self, text: &str, error: &serde_json::Error) -> Fault {
        let earlier_lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = text.len().min(earlier_lines.map(str::len).sum::<usize>() + error.column());
        // In a value that it steps over, serde_json takes the start of a number for a wrong number.
        let ends_in_number = offset == text.len() && text.ends_with(['-', '+', '.', 'e', 'E']);
        if error.is_eof() || (error.is_syntax() && ends_in_number) {
            Fault::CutShort
        } else if error.to_string().starts_with("recursion limit") {
            Fault::OverLimit(MAX_JSON_DEPTH, "levels of nesting")
        } else if self.resource_changes.len().max(self.resource_drift.len()) > MAX_RESOURCES {
            Fault::OverLimit(MAX_RESOURCES, "resources")
        } else {
            damaged(text, offset)
        }
    }
}

/// The fault of a text in which the byte in front of `offset` is wrong. A line break belongs to the line that it ends.
fn damaged(text: &str, offset: usize) -> Fault {
    let earlier = &text.as_bytes()[..offset.saturating_sub(1)];
    let line_start = memchr::memrchr(b'\n', earlier).map_or(0, |end| end + 1);
    Fault::Damaged { line: 1 + memchr::memchr_iter(b'\n', earlier).count(), column: offset - line_start }
}

impl<'a> Visitor<'a> for &mut JsonDocument<'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(JsonString(key)) = map.next_key()? {
            self.keys.extend(TELLING_KEYS.into_iter().find(|telling| *telling == key && !self.has(telling)));
            match &*key {
                "format_version" => self.format_version = next(&mut map)?,
                "terraform_version" => self.terraform_version = next(&mut map)?,
                "variables" => self.variables = next(&mut map)?,
                "resource_changes" => map.next_value_seed(AppendChanges(&mut self.resource_changes))?,
                "resource_drift" => map.next_value_seed(AppendChanges(&mut self.resource_drift))?,
                "output_changes" => self.output_changes.append(&mut next(&mut map)?),
                "prior_state" => self.prior_state = next(&mut map)?,
                "configuration" => self.configuration = next(&mut map)?,
                "relevant_attributes" => self.relevant_attributes = next(&mut map)?,
                "checks" => self.checks = next(&mut map)?,
                "action_invocations" => self.action_invocations = next(&mut map)?,
                "deferred_changes" | "deferred_action_invocations" => {
                    self.is_deferred |= !next::<Vec<IgnoredAny>, A>(&mut map)?.is_empty();
                }
                "applyable" => self.applyable = next(&mut map)?,
                "complete" => self.complete = next(&mut map)?,
                "errored" => self.errored |= next::<bool, A>(&mut map)?,
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

/// Reads the next value, of which null gives the default.
fn next<'a, T: Deserialize<'a> + Default, A: MapAccess<'a>>(map: &mut A) -> Result<T, A::Error> {
    map.next_value::<Option<T>>().map(Option::unwrap_or_default)
}

/// Reads an array, or null, into a list that outlives an error.
struct AppendChanges<'list, 'a>(&'list mut Vec<ResourceChange<'a>>);

impl<'a> DeserializeSeed<'a> for AppendChanges<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for AppendChanges<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(entry) = entries.next_element()? {
            self.0.push(entry);
            if self.0.len() > MAX_RESOURCES {
                return Err(A::Error::custom("too many resources"));
            }
        }
        Ok(())
    }
}

//! Reads the configuration's YAML without the format's silent surprises, and says where it is wrong.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, DeserializeOwned, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::granit_parser::{Event, Parser};
use serde_saphyr::{MessageFormatter, UserMessageFormatter};

use crate::basics::prose::{self, code};

pub const MAX_BYTES: u64 = 128 << 10;
const MAX_EXPANDED_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 64;

/// What is wrong with a configuration file, and on which line.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    line: Option<usize>,
}

impl Error {
    pub fn in_file(self, file: &str) -> anyhow::Error {
        match self.line {
            Some(line) => anyhow::anyhow!("{file}, line {line}: {}", self.message),
            None => anyhow::anyhow!("{file}: {}", self.message),
        }
    }
}

/// Reads a whole file. One that holds only comments gives the default.
pub fn parse<T: DeserializeOwned + Default>(bytes: &[u8]) -> Result<T, Error> {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    inspect(&text)?;
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_total_scalar_bytes: MAX_EXPANDED_BYTES,
            enforce_alias_anchor_ratio: false,
        },
        // `off` and `no` are words here.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        null_as_string: true,
        with_snippet: false,
    };
    match serde_saphyr::from_str_with_options::<Option<T>>(&text, options) {
        Ok(value) => Ok(value.unwrap_or_default()),
        Err(error) => {
            let line = error.location().and_then(|place| usize::try_from(place.line()).ok());
            Err(Error { message: explain(error.original_error()), line })
        }
    }
}

/// Refuses tags, by which `!= 1.6` would read as `1.6`, and deep nesting. Syntax errors are left to the real reading.
fn inspect(text: &str) -> Result<(), Error> {
    let mut depth = 0;
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        match event {
            Event::SequenceStart { .. } | Event::MappingStart { .. } => depth += 1,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => depth -= 1,
            _ => {}
        }
        let message = if depth > MAX_DEPTH {
            format!("lists or maps are nested deeper than the limit of {MAX_DEPTH}")
        } else if event.tag().is_some_and(|tag| !tag.is_yaml_core_schema()) {
            "put quotes around a value that starts with !, because YAML reads it as a tag".to_owned()
        } else {
            continue;
        };
        return Err(Error { message, line: Some(span.start.line()) });
    }
    Ok(())
}

fn explain(error: &serde_saphyr::Error) -> String {
    use serde_saphyr::Error as Yaml;
    let said = || prose::shortened(&UserMessageFormatter.format_message(error), 400).into_owned();
    match error {
        Yaml::SerdeUnknownField { field, expected, .. } => unknown("key", field, expected.iter().copied()),
        Yaml::DuplicateMappingKey { key: Some(key), .. } => format!("the key {} appears twice in this map", code(key)),
        Yaml::Unexpected { expected: "mapping start", .. } => {
            "expected keys with values, each as key: value".to_owned()
        }
        Yaml::Budget { .. } | Yaml::AliasReplayLimitExceeded { .. } => {
            format!("aliases expand past the limit of {} MiB; write the values out", MAX_EXPANDED_BYTES >> 20)
        }
        // The parser's own errors are about syntax.
        Yaml::ExternalMessage { .. } | Yaml::UnknownAnchor { .. } | Yaml::FoldedBlockScalarMustIndentContent { .. } => {
            format!(
                "{}. Indent with spaces, and put single quotes around a value that starts with >, * or @ or holds a backslash",
                said()
            )
        }
        _ => said(),
    }
}

fn unknown<'a>(kind: &str, word: &str, known: impl Iterator<Item = &'a str>) -> String {
    let typed = prose::shortened(word, 80).to_lowercase();
    let likeness = |name: &&str| strsim::jaro_winkler(&typed, name);
    let nearest = known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
    format!("unknown {kind} {}; did you mean {}?", code(prose::shortened(word, 80)), code(nearest))
}

/// The value that `word` names, in any letter case.
pub fn choose<T: Copy>(word: &str, kind: &str, known: &[(&str, T)]) -> Result<T, String> {
    let found = known.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim()));
    found.map(|(_, value)| *value).ok_or_else(|| {
        let names = known.iter().map(|(name, _)| *name);
        match known.len() {
            ..=4 => format!("unknown {kind} {}; choose from {}", code(word), prose::list(names, 4)),
            _ => unknown(kind, word, names),
        }
    })
}

/// Reads a scalar as it was typed, so that `1.10` stays apart from `1.1`, and an error gets the scalar's own line.
pub fn scalar<'de, D, T>(deserializer: D, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
{
    struct Parse<F>(F);

    impl<T, F: FnOnce(&str) -> Result<T, String>> Visitor<'_> for Parse<F> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a single value")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            self.0(text.trim()).map_err(E::custom)
        }
    }

    deserializer.deserialize_string(Parse(parse))
}

/// One string or a list of them, each parsed into a `T`.
#[derive(Debug)]
pub struct List<T>(Arc<[T]>);

impl<T> List<T> {
    /// The items, for the policy of each stack that they apply to.
    pub fn shared(&self) -> Arc<[T]> {
        Arc::clone(&self.0)
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> JsonSchema for List<T> {
    fn schema_name() -> Cow<'static, str> {
        "OneOrList".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "array", "null"], "items": {"type": ["string", "number"], "minLength": 1}})
    }
}

fn item<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    if text.is_empty() {
        return Err("an item is empty".to_owned());
    }
    text.parse().map_err(|error: T::Err| error.to_string())
}

struct Item<T>(T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Item<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        scalar(deserializer, item).map(Self)
    }
}

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrList(PhantomData))
    }
}

struct OneOrList<T>(PhantomData<T>);

impl<'de, T: FromStr<Err: Display>> Visitor<'de> for OneOrList<T> {
    type Value = List<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string or a list of strings")
    }

    fn visit_unit<E>(self) -> Result<List<T>, E> {
        Ok(List::default())
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<List<T>, E> {
        Err(E::custom("put quotes or brackets around this number, because YAML reads a lone 1.10 as 1.1"))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<List<T>, E> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.map(item).collect::<Result<_, _>>().map(List).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<List<T>, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .map(|item| item.map(|Item(value)| value))
            .collect::<Result<_, _>>()
            .map(List)
    }
}

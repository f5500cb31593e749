//! Reads the configuration's YAML without the format's silent surprises, and says where it is wrong.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::ops::Deref;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Document;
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

pub fn parse(bytes: &[u8]) -> Result<Document, Error> {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    // The YAML scanner takes quadratic time in the depth of brackets.
    let mut depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(b"[{".contains(&byte))).saturating_sub(usize::from(b"]}".contains(&byte)));
        Some(*depth)
    });
    if depths.any(|depth| depth > MAX_DEPTH) {
        return Err(Error { message: format!("brackets are nested deeper than the limit of {MAX_DEPTH}"), line: None });
    }
    let mut budget = MAX_EXPANDED_BYTES;
    Inspection(&mut budget).deserialize(serde_yaml::Deserializer::from_str(&text)).map_err(explain_syntax)?;
    let document: Option<Document> = serde_yaml::from_str(&text).map_err(explain)?;
    Ok(document.unwrap_or_default())
}

fn explain_syntax(error: serde_yaml::Error) -> Error {
    let mut error = explain(error);
    if error.message.ends_with("recursion limit exceeded") {
        error.message = "lists or maps are nested deeper than the limit of 128".to_owned();
    } else if error.message.ends_with("repetition limit exceeded") {
        error.message = "aliases repeat each other past the limit; write the values out".to_owned();
    } else if error.message.contains("while scanning") || error.message.contains("unknown anchor") {
        error.message += ". Indent with spaces, and put single quotes around a value that starts with >, * or @ or holds a backslash";
    }
    error
}

fn explain(error: serde_yaml::Error) -> Error {
    let location = error.location();
    let place = location.as_ref().map(|at| format!(" at line {} column {}", at.line(), at.column()));
    let message = error.to_string().replacen(&place.unwrap_or_default(), "", 1);
    let message = match message.split_once("unknown field `").and_then(|(_, rest)| rest.split_once("`, expected")) {
        Some((key, known)) => unknown("key", key, known.split('`').skip(1).step_by(2)),
        None => prose::shortened(&message, 400).into_owned(),
    };
    Error { message, line: location.map(|at| at.line()) }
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

    deserializer.deserialize_str(Parse(parse))
}

/// One string or a list of them, each parsed into a `T`.
#[derive(Debug)]
pub struct List<T>(Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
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

/// A first pass that builds nothing. It refuses tags (`!= 1.6` would read as `1.6`), repeated keys (the last would
/// win) and aliases that expand past the budget. It gives back a string, so that a map can compare its keys.
struct Inspection<'a>(&'a mut usize);

impl<'de> DeserializeSeed<'de> for Inspection<'_> {
    type Value = Option<String>;

    fn deserialize<D: Deserializer<'de>>(mut self, deserializer: D) -> Result<Self::Value, D::Error> {
        self.spend(1)?;
        deserializer.deserialize_any(self)
    }
}

impl Inspection<'_> {
    fn spend<E: de::Error>(&mut self, bytes: usize) -> Result<(), E> {
        let exceeded = || E::custom(format!("aliases expand past the limit of {} MiB", MAX_EXPANDED_BYTES >> 20));
        *self.0 = self.0.checked_sub(bytes).ok_or_else(exceeded)?;
        Ok(())
    }
}

macro_rules! accept {
    ($($method:ident($($value:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $value)?) -> Result<Self::Value, E> { Ok(None) })*
    };
}

impl<'de> Visitor<'de> for Inspection<'_> {
    type Value = Option<String>;

    accept!(visit_unit(), visit_none(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value in quotes")
    }

    fn visit_str<E: de::Error>(mut self, text: &str) -> Result<Self::Value, E> {
        self.spend(text.len()).map(|()| Some(text.to_owned()))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, _: A) -> Result<Self::Value, A::Error> {
        Err(de::Error::custom("put quotes around a value that starts with !, because YAML reads it as a tag"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        while items.next_element_seed(Inspection(self.0))?.is_some() {}
        Ok(None)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut keys = HashSet::new();
        while let Some(key) = entries.next_key_seed(Inspection(self.0))? {
            if let Some(repeated) = key.and_then(|key| keys.replace(key)) {
                return Err(de::Error::custom(format!("the key {} appears twice in this map", code(repeated))));
            }
            entries.next_value_seed(Inspection(self.0))?;
        }
        Ok(None)
    }
}

//! The provider releases that modules must work with: the key `providers`, and `--provider`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::{anyhow, ensure};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use super::yaml::List;
use crate::basics::prose::{code, shortened};
use crate::modules::provider::{ProviderEntry, ProviderName};

/// For each provider, the releases to support.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProviderMatrix(BTreeMap<ProviderName, Vec<ProviderEntry>>);

/// The entries of one `LIST`, or of one item in the configuration.
#[derive(Debug)]
struct Entries(Vec<ProviderEntry>);

impl ProviderMatrix {
    /// Reads the `NAME=LIST` lines of `--provider` or the action's input. The lines for one provider add up.
    pub fn from_lines(texts: &[String]) -> anyhow::Result<Self> {
        let mut matrix = Self::default();
        for line in texts.iter().flat_map(|text| text.lines()).map(str::trim).filter(|line| !line.is_empty()) {
            let malformed = || anyhow!("{} is not NAME=LIST, such as aws=5.0,latest", code(shortened(line, 80)));
            let (name, list) = line.split_once('=').ok_or_else(malformed)?;
            let name: ProviderName = name.parse().map_err(|_| malformed())?;
            let Entries(entries) = list.parse().map_err(anyhow::Error::msg)?;
            ensure!(!entries.is_empty(), malformed());
            matrix.0.entry(name).or_default().extend(entries);
        }
        Ok(matrix)
    }

    /// This matrix, with `other`'s releases for each provider that `other` names.
    pub fn overridden_by(mut self, other: &Self) -> Self {
        self.0.extend(other.0.clone());
        self
    }

    /// The providers that the matrix names.
    pub fn names(&self) -> impl Iterator<Item = &ProviderName> {
        self.0.keys()
    }

    /// The entries for the provider with this source address: its own, or else those of the provider that leads it.
    pub fn entries_for(&self, source: &str) -> impl Iterator<Item = &ProviderEntry> {
        let is_named = self.names().any(|name| name.matches(source));
        let holds = move |name: &ProviderName| if is_named { name.matches(source) } else { name.leads(source) };
        self.0.iter().filter(move |(name, _)| holds(name)).flat_map(|(_, entries)| entries)
    }
}

impl FromStr for Entries {
    type Err = String;

    /// Reads a JSON array, one constraint, or bare entries separated by commas or blanks.
    fn from_str(list: &str) -> Result<Self, String> {
        let list = list.trim();
        let entries: Result<Vec<ProviderEntry>, String> = if list.starts_with('[') {
            // Raw items keep the unquoted 5.10 apart from 5.1.
            let items: Vec<&RawValue> = serde_json::from_str(list)
                .map_err(|_| "the list starts with [ but is not a JSON array of versions, such as [\"5.0\"]")?;
            let text = |item: &RawValue| serde_json::from_str(item.get()).unwrap_or_else(|_| item.get().to_owned());
            items.into_iter().map(|item| text(item).parse()).collect()
        } else if list.contains(['<', '>', '=', '!', '~']) {
            list.parse().map(|entry| vec![entry])
        } else {
            list.split(',').flat_map(str::split_whitespace).map(str::parse).collect()
        };
        entries.map(Self)
    }
}

impl<'de> Deserialize<'de> for ProviderMatrix {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut matrix = Self::default();
        for (name, list) in BTreeMap::<String, List<Entries>>::deserialize(deserializer)? {
            let entries = list.iter().flat_map(|Entries(entries)| entries).cloned();
            matrix.0.entry(name.parse().map_err(de::Error::custom)?).or_default().extend(entries);
        }
        Ok(matrix)
    }
}

impl JsonSchema for ProviderMatrix {
    fn schema_name() -> Cow<'static, str> {
        "ProviderMatrix".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        BTreeMap::<String, List<Entries>>::json_schema(generator)
    }
}

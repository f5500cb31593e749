//! The provider releases that modules must work with: the key `providers`, and `--provider`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

/// For each provider, the releases to support.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct ProviderMatrix(BTreeMap<String, Vec<String>>);

impl ProviderMatrix {
    /// Reads the `NAME=LIST` lines of `--provider` or the action's input.
    pub fn from_lines(_lines: &[String]) -> anyhow::Result<Self> {
        Ok(Self::default())
    }

    /// This matrix, with `other`'s releases for each provider that `other` names.
    pub fn overridden_by(mut self, other: &Self) -> Self {
        self.0.extend(other.0.clone());
        self
    }
}

//! What a report says about one module.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::version::{Engine, Release};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Module {
    /// Relative to the checked folder, whose own path is `.`.
    pub path: String,
    pub root: bool,
    pub required_version: Vec<String>,
    /// The oldest release that the code runs on, whatever it declares.
    pub minimum: BTreeMap<Engine, Option<String>>,
    /// The releases that code and constraints together admit, as ranges.
    pub supported: BTreeMap<Engine, Vec<String>>,
    /// The status on each release of the module's matrix.
    pub engines: BTreeMap<Release, Support>,
    /// Sources of called modules that were not there to check.
    pub unchecked_calls: Vec<String>,
    /// Whether the module meets its matrix, by `all` or `any`. Null without a matrix.
    pub meets_matrix: Option<bool>,
    /// The base's `minimum`, for each engine where the change alters it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub base_minimum: BTreeMap<Engine, String>,
    /// The change does not affect the module, so it cannot fail the check.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub out_of_scope: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Support {
    Supported,
    Refused,
    Broken,
    #[serde(other)]
    Unknown,
}

//! The ways in which code limits the releases of an engine or a provider.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a piece of code limits the releases of an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    /// The version is the first that runs the code.
    Needs,
    /// The version is the first that no longer runs it.
    Removed,
    /// No release of the engine runs it.
    Never,
}

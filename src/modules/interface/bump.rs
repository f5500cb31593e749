//! The sorts of change to an interface, and the part of a version number that each must raise.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The part of a module's version number that a change must raise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Bump {
    Patch,
    Minor,
    Major,
}

/// The sorts of change to an interface. An object is a resource or a module call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    ModuleAdded,
    InputAdded,
    InputRemoved,
    /// Callers must now pass an input, or a provider configuration.
    InputRequired,
    /// An input takes fewer values.
    InputNarrowed,
    /// An input takes more values, or may be left out.
    InputWidened,
    /// An input takes the values that it took, but the module gets something else from them.
    InputRetyped,
    DefaultChanged,
    OutputAdded,
    OutputRemoved,
    /// An output has become sensitive or ephemeral.
    OutputRestricted,
    ObjectAdded,
    /// A `moved` or `removed` block accounts for an object.
    ObjectMoved,
    /// An object's instances get keys of another kind.
    ObjectRekeyed,
    ObjectDestroyed,
    /// A `moved` or `removed` block goes, which callers who skip the base still need.
    MoveDropped,
    EngineFloorRaised,
    ProviderFloorRaised,
    /// A kind that a newer tfcheck wrote.
    #[serde(other)]
    Other,
}

impl Bump {
    pub fn id(self) -> &'static str {
        match self {
            Self::Patch => "patch",
            Self::Minor => "minor",
            Self::Major => "major",
        }
    }
}

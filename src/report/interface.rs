//! What a report says about a change to a module's interface.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::redact::Redactor;

/// The part of a module's version number that a change must raise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Bump {
    Patch,
    Minor,
    Major,
}

/// One thing that a change does to a module's callers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct InterfaceChange {}

impl Bump {
    pub fn id(self) -> &'static str {
        match self {
            Self::Patch => "patch",
            Self::Minor => "minor",
            Self::Major => "major",
        }
    }
}

impl InterfaceChange {
    /// Redacts every text. A new field does not compile until it is named here.
    pub fn redact(&mut self, _redactor: &Redactor) {
        let Self {} = self;
    }
}

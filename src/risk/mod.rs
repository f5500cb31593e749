//! What a change makes worse.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::redact::Redactor;

/// One thing that the change to a resource makes worse.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Risk {
    pub kind: RiskKind,
}

/// The rule that reports a risk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RiskKind {
    AccessWidened,
    SafeguardRemoved,
}

impl Risk {
    /// Redacts every text. A new field does not compile until it is named here.
    pub fn redact(&mut self, _redactor: &Redactor) {
        let Self { kind: _ } = self;
    }

    /// Takes out what `values: hide` keeps from readers.
    pub fn hide_values(&mut self) {}
}

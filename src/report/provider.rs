//! What a report says about providers, and about the versions that a change moves.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::redact::Redactor;

/// A provider or a remote module whose version the change moves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Upgrade {
    pub module: String,
}

/// The recorded releases of one provider that take a module's code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProviderRange {}

impl Upgrade {
    /// Redacts every text. A new field does not compile until it is named here.
    pub fn redact(&mut self, redactor: &Redactor) {
        let Self { module } = self;
        redactor.rewrite(module);
    }
}

impl ProviderRange {
    /// Redacts every text. A new field does not compile until it is named here.
    pub fn redact(&mut self, _redactor: &Redactor) {
        let Self {} = self;
    }
}

//! What a report says about providers, and about the versions that a change moves.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Limit;
use crate::basics::finding::Excerpt;
use crate::basics::redact::Redactor;

/// A provider or a remote module whose version the change moves.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Upgrade {
    /// The path of the module that locks, constrains or calls it.
    pub module: String,
    pub kind: UpgradeKind,
    /// A provider's source address, or a call such as `module.vpc`.
    pub name: String,
    /// The version, constraint or git ref before the change.
    pub from: String,
    /// The same after the change. It may be the older of the two.
    pub to: String,
    /// The move is to a newer major version.
    #[serde(default)]
    pub major: bool,
}

/// What an upgrade moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UpgradeKind {
    Provider,
    Module,
}

/// The recorded releases of one provider that take the code of a module and of those that it calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProviderRange {
    /// The oldest recorded release that takes the code, whatever the module declares. Null if none does.
    pub minimum: Option<String>,
    /// The first recorded release after `minimum` that rejects the code. Null if none does.
    pub below: Option<String>,
    /// The recorded releases that take the code, as runs such as `5.32.0 to 5.100.0`.
    pub accepting: Vec<String>,
    /// The recorded releases that reject it, in the same form.
    pub rejecting: Vec<String>,
    /// The module's own constraints on the provider.
    pub declared: Vec<String>,
    /// The version in the module's lock file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locked: Option<String>,
    /// The code that sets `minimum` and `below`. Only `compat` fills it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub floors: Vec<ProviderFloor>,
}

/// A place in the code that limits the releases of one provider.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProviderFloor {
    pub limit: Limit,
    /// The recorded releases that fail on this code, as runs.
    pub failing: Vec<String>,
    /// What the code does, such as "sets `aws_eip.vpc`". Written like a finding's message.
    pub description: String,
    /// Relative to the checked folder.
    pub file: String,
    pub line: u32,
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
}

impl Upgrade {
    /// Redacts every text. A new field does not compile until it is named here.
    pub fn redact(&mut self, redactor: &Redactor) {
        let Self { module, kind: _, name, from, to, major: _ } = self;
        redactor.rewrite_all([module, name, from, to]);
    }
}

impl ProviderRange {
    /// Redacts every text. A new field does not compile until it is named here.
    pub fn redact(&mut self, redactor: &Redactor) {
        let Self { minimum, below, accepting, rejecting, declared, locked, floors } = self;
        redactor.rewrite_all([minimum, below, locked].into_iter().flatten());
        redactor.rewrite_all([accepting, rejecting, declared].into_iter().flatten());
        for ProviderFloor { limit: _, failing, description, file, line: _, excerpt: _ } in floors {
            redactor.rewrite_all([description, file].into_iter().chain(failing));
        }
    }
}

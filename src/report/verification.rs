//! What one real engine said of a module under `--verify`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Support;
use crate::basics::prose::code;
use crate::basics::redact::Redactor;
use crate::basics::version::Release;

/// The result of running one release on a copy of the module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Trial")]
pub struct Verification {
    pub release: Release,
    pub outcome: Outcome,
    /// What tfcheck had inferred. Where the engine gave a verdict, that one counts.
    pub inferred: Option<Support>,
    /// The engine's first error, or why it could not be run.
    pub error: Option<String>,
    /// Why an engine that did pass or fail is `inconclusive`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
}

/// Why what an engine said is no evidence about its version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// The engine passed, but `validate` cannot see the fault that tfcheck found.
    BeyondValidate,
    /// The engine failed without naming its version as the cause, and no other version passed.
    PassesNowhere,
}

/// What came of asking one release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Supported,
    Refused,
    Broken,
    /// The run says nothing about the version: there is a `doubt`, or a provider, the network or the machine failed.
    Inconclusive,
    TimedOut,
    NotInstalled,
}

impl Outcome {
    /// The status that the outcome gives the release, if it gives one.
    pub fn support(self) -> Option<Support> {
        match self {
            Self::Supported => Some(Support::Supported),
            Self::Refused => Some(Support::Refused),
            Self::Broken => Some(Support::Broken),
            Self::Inconclusive | Self::TimedOut | Self::NotInstalled => None,
        }
    }
}

impl Verification {
    pub fn new(release: Release, outcome: Outcome, inferred: Option<Support>, error: Option<String>) -> Self {
        Self { release, outcome, inferred, error, doubt: None }
    }

    /// The verification without its verdict, so that the inference stands.
    pub fn doubted(self, doubt: Doubt) -> Self {
        Self { outcome: Outcome::Inconclusive, doubt: Some(doubt), ..self }
    }

    /// Redacts every text. A new field does not compile until it is named here.
    pub(super) fn redact(&mut self, redactor: &Redactor) {
        let Self { release: _, outcome: _, inferred: _, error, doubt: _ } = self;
        redactor.rewrite_all(error);
    }

    /// Of a module that is both refused and broken, engines report either, so only support is compared.
    pub fn disagrees(&self) -> bool {
        let both = self.outcome.support().zip(self.inferred);
        both.is_some_and(|(real, inferred)| (real == Support::Supported) != (inferred == Support::Supported))
    }

    /// Written like a finding's message.
    pub fn sentence(&self) -> String {
        let outcome = match self.outcome {
            Outcome::Supported => "supported",
            Outcome::Refused => "refused",
            Outcome::Broken => "broken",
            Outcome::Inconclusive => match self.doubt {
                Some(Doubt::BeyondValidate) => "passed, but `validate` cannot see the fault, so the inference stands",
                Some(Doubt::PassesNowhere) => "could not tell, as it failed and no other version passed",
                None => "could not tell, as a provider, the network or the machine failed",
            },
            Outcome::TimedOut => "could not tell, as it timed out",
            Outcome::NotInstalled => "not installed, so not tried",
        };
        let error = self.error.as_ref().map(|error| format!(": {}", code(error))).unwrap_or_default();
        let comparison = match (self.outcome.support(), self.inferred) {
            (Some(_), Some(Support::Supported)) if self.disagrees() => {
                " (disagrees with the inference, supported; the engine wins)"
            }
            (Some(_), Some(_)) if self.disagrees() => " (disagrees with the inference, not supported; the engine wins)",
            (Some(_), Some(_)) => " (as inferred)",
            _ => "",
        };
        format!("{outcome}{error}{comparison}")
    }
}

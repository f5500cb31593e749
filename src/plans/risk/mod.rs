//! What a change makes worse: the facts behind `access-widened` and `safeguard-removed`.
//!
//! The knowledge is in the rows of `data/risks/`, which `table.rs` reads. A row names resource types, attribute paths
//! and a shape, and `shape/` has the code that compares an old and a new value for each shape.
//!
//! A plan's reader asks for the [`Assessor`] of a resource's type, and hands it the resource's values as [`Setting`]s
//! while they are still whole. It gets an [`Assessment`]. Once all resources are read, [`drop_harmless`] takes out what
//! another change of the same plan makes up for. The [`Risk`]s that remain travel with the resource, also in a report,
//! and the two rules only put them into words.

mod assessment;
mod glob;
mod matching;
mod renames;
mod setting;
mod shape;
mod table;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use assessment::{Assessment, Assessor};
pub use renames::drop_harmless;
pub use setting::Setting;
pub use shape::ResourceEvent;
pub use table::holds_policy;

use crate::basics::prose;
use crate::basics::redact::Redactor;

/// Stands for one of a risk's values in its `detail`.
const SLOT: &str = "{}";
/// A report may come from a fork, so its texts are cut to this length.
const MAX_TEXT_CHARS: usize = 300;

/// One thing that the change to a resource makes worse.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Risk {
    pub kind: RiskKind,
    /// What the resource does, without any value of the plan: `opens a port to the internet`.
    pub summary: String,
    /// The same with `{}` for each of `values`: `opens port {} to the internet`. Absent under `values: hide`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

/// The rule that reports a risk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RiskKind {
    AccessWidened,
    SafeguardRemoved,
}

impl Risk {
    fn new(kind: RiskKind, summary: impl Into<String>) -> Self {
        Self { kind, summary: summary.into(), detail: None, values: Vec::new() }
    }

    fn detailed(self, detail: impl Into<String>, values: Vec<String>) -> Self {
        Self { detail: Some(detail.into()), values, ..self }
    }

    /// What the resource does, as the part of a message that follows its address.
    pub fn phrase(&self) -> String {
        let text = prose::shortened(self.detail.as_ref().unwrap_or(&self.summary), MAX_TEXT_CHARS);
        let text = prose::printable(&text);
        let mut values = self.values.iter();
        let mut phrase = String::new();
        for part in text.split(SLOT) {
            phrase.push_str(part);
            phrase.extend(values.next().map(prose::code));
        }
        phrase
    }

    /// Redacts every text. A new field does not compile until it is named here.
    pub fn redact(&mut self, redactor: &Redactor) {
        let Self { kind: _, summary, detail, values } = self;
        // The sentences are tfcheck's own, so they hold no copy of a secret.
        redactor.patterns_only().rewrite_all(detail.iter_mut().chain([summary]));
        redactor.rewrite_all(values);
    }

    /// Takes out what `values: hide` keeps from readers.
    pub fn hide_values(&mut self) {
        self.detail = None;
        self.values.clear();
    }
}

#[cfg(test)]
mod tests;

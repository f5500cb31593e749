//! Remedies for a finding: words for a reader, and edits for a program.
//!
//! A rule makes a [`Fix`]. For `--fix`, a safe one becomes a [`Change`]. `rounds.rs` applies changes until none is left,
//! and `write.rs` replaces the files.

mod rounds;
mod write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use rounds::{Change, apply_all};

/// One remedy for a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fix {
    /// Written like a finding's message.
    pub description: String,
    pub snippet: Option<Snippet>,
    /// `--fix` applies it. Under `check`, such a fix only narrows a constraint to what the code needs, or adds a missing one.
    #[serde(default)]
    pub safe: bool,
    /// The changes to files that make up the fix. Advice has none, and `upgrade` gives none, since they hold your code.
    #[serde(default)]
    pub edits: Vec<TextEdit>,
    /// The sentence of the description that says what the fix leaves in doubt. `--fix` repeats it.
    #[serde(skip)]
    pub caveat: Option<String>,
}

/// Code to show with a fix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Snippet {
    /// Lines that start with `-` or `+`.
    Diff(String),
    /// Configuration to paste.
    Hcl(String),
}

/// Puts `text` in place of a range of bytes in a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct TextEdit {
    /// Relative to the checked folder. A file that does not exist counts as empty.
    pub file: String,
    /// The offset of the first byte to replace.
    pub start: usize,
    /// The offset after the last byte to replace. It equals `start` for an insertion.
    pub end: usize,
    pub text: String,
}

impl Fix {
    /// A fix that is only words.
    pub fn advice(description: String) -> Self {
        Self { description, snippet: None, safe: false, edits: Vec::new(), caveat: None }
    }

    /// Makes the fix one that `--fix` applies, if it has edits.
    pub fn marked_safe(self) -> Self {
        Self { safe: !self.edits.is_empty(), ..self }
    }

    /// Says why `--fix` does not apply a fix that only narrows.
    pub fn held_back_for_callers(self) -> Self {
        let reason = "This can make `init` fail for a caller, so `--fix` leaves it to you.";
        Self { description: format!("{reason} {}", self.description), safe: false, ..self }
    }
}

impl Snippet {
    pub fn text(&self) -> &str {
        let (Self::Diff(text) | Self::Hcl(text)) = self;
        text
    }
}

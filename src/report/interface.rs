//! What a report says about a change to a module's interface.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::basics::redact::Redactor;
use crate::modules::interface::{Bump, ChangeKind};

/// One thing that a change does to a module's callers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct InterfaceChange {
    pub kind: ChangeKind,
    /// What this alone needs. A major one is a break.
    pub bump: Bump,
    /// What changes: `var.size`, `output.id`, the address of a resource or call, an engine or a provider.
    pub name: String,
    /// What the module does, such as "removes the input `size`". Written like a finding's message.
    pub description: String,
    /// Relative to the checked folder.
    pub file: String,
    pub line: u32,
    /// The code is gone, so `file` and `line` say where it stood in the base.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_base: bool,
}

impl InterfaceChange {
    /// Redacts every text. A new field does not compile until it is named here.
    pub fn redact(&mut self, redactor: &Redactor) {
        let Self { kind: _, bump: _, name, description, file, line: _, in_base: _ } = self;
        redactor.rewrite_all([name, description, file]);
    }
}

//! What a report says about a change to a module's interface.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Module, Report};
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

impl InterfaceChange {
    /// Redacts every text. A new field does not compile until it is named here.
    pub fn redact(&mut self, redactor: &Redactor) {
        let Self { kind: _, bump: _, name, description, file, line: _, in_base: _ } = self;
        redactor.rewrite_all([name, description, file]);
    }
}

impl Report {
    /// The modules whose bump is worth a reader's time, highest first: the one that `compat` was asked about, or else
    /// each reusable module with more than a patch. A root has no callers.
    pub fn modules_to_release(&self) -> Vec<&Module> {
        let subject = self.modules.iter().find(|module| !module.by_release.is_empty());
        if let Some(subject) = subject {
            return Vec::from_iter(subject.bump.map(|_| subject));
        }
        let mut modules: Vec<&Module> =
            self.modules.iter().filter(|module| !module.root && module.bump > Some(Bump::Patch)).collect();
        modules.sort_by_key(|module| Reverse(module.bump));
        modules
    }
}

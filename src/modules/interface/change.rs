//! What a change does to a module's callers.

use crate::modules::interface::{Bump, ChangeKind};
use crate::modules::module::Location;

/// All that a change does to one module.
#[derive(Clone, Debug)]
pub struct ModuleChange {
    /// The highest that any of `changes` needs.
    pub bump: Bump,
    /// Those that need the highest bump come first.
    pub changes: Vec<BumpReason>,
    /// The module is there for callers that tfcheck cannot see, so nothing else tells them of a break.
    pub has_outside_callers: bool,
}

/// One difference between a module and its base.
#[derive(Clone, Debug)]
pub struct BumpReason {
    pub kind: ChangeKind,
    pub bump: Bump,
    /// What changes, as callers know it: `var.size`, `output.id`, an address, an engine or a provider.
    pub name: String,
    /// A clause whose subject is the module, such as "removes the input `size`".
    pub description: String,
    pub place: Location,
    /// The code is gone, so `place` is where it stood in the base.
    pub is_in_base: bool,
    /// The module's callers are Terragrunt units, and each already gives the inputs that this asks for.
    pub is_followed_by_units: bool,
    /// How to make the change without breaking callers.
    pub remedy: Option<Remedy>,
}

/// A way to keep callers working.
#[derive(Clone, Debug)]
pub struct Remedy {
    /// A whole sentence.
    pub advice: String,
    /// A block to add to the module.
    pub block: Option<String>,
}

impl BumpReason {
    pub fn new(bump: Bump, kind: ChangeKind, name: &str, place: &Location, description: String) -> Self {
        Self {
            kind,
            bump,
            name: name.to_owned(),
            description,
            place: place.clone(),
            is_in_base: false,
            is_followed_by_units: false,
            remedy: None,
        }
    }

    pub(super) fn in_base(self) -> Self {
        Self { is_in_base: true, ..self }
    }

    pub(super) fn advising(self, advice: String) -> Self {
        Self { remedy: Some(Remedy { advice, block: None }), ..self }
    }
}

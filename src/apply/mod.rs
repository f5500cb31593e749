//! What an apply did.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::redact::Redactor;

/// The apply of one stack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Apply {
    pub name: String,
}

impl Apply {
    /// Redacts every text. A new field does not compile until it is named here.
    pub fn redact(&mut self, redactor: &Redactor) {
        let Self { name } = self;
        redactor.rewrite(name);
    }
}

//! What a plan has to do with the outputs that other plans alter.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::basics::prose::{self, code};
use crate::basics::redact::Redactor;

/// The names of some outputs, by the name of their stack.
pub type OutputNames = BTreeMap<String, Vec<String>>;

/// Outputs of one stack that the change alters, and whose new values a reader was not planned against.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StaleRead {
    /// The stack that has the outputs.
    pub stack: String,
    pub outputs: Vec<String>,
    /// The reader's resources that the values reach, and its modules whose code is not at hand.
    pub resources: Vec<String>,
    /// Why `tfcheck run` could not preview the reader, which it then does not apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
    /// Where the reader uses the first of the outputs, from the checked folder.
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl StaleRead {
    pub(super) fn redact(&mut self, names: &Redactor) {
        let Self { stack, outputs, resources, obstacle, file, line: _ } = self;
        names.rewrite_all(outputs.iter_mut().chain(resources).chain(obstacle).chain(file).chain([stack]));
    }
}

pub(super) fn redact_names(outputs: &mut OutputNames, names: &Redactor) {
    for (mut stack, mut own) in std::mem::take(outputs) {
        names.rewrite_all(own.iter_mut().chain([&mut stack]));
        outputs.insert(stack, own);
    }
}

/// Such as `` `network` changes `subnet_ids` ``.
pub fn changed_outputs(outputs: &OutputNames) -> String {
    let clause = |(stack, names): (&String, &Vec<String>)| {
        format!("{} changes {}", code(stack), prose::list(names.iter().map(code), 5))
    };
    prose::list(outputs.iter().map(clause), 5)
}

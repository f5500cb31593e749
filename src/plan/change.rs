//! The tree of what changes inside a resource or an output. Readers build it; renderers only print it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The changed top-level attributes and blocks of a resource, in the order to show them.
pub type Attributes = Vec<(Box<str>, Change)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub edit: Edit,
    pub forces_replacement: bool,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Edit {
    Create,
    Update,
    Delete,
    /// Unchanged, and kept as context.
    NoOp,
}

/// A value that fits on one line.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Scalar {
    Null,
    Bool(bool),
    /// As written, since plans hold numbers that fit no machine type.
    Number(Box<str>),
    String(Box<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Shape {
    /// A create has only `after`, a delete only `before`, a no-op only `after`.
    Scalar { before: Option<Scalar>, after: Option<Scalar> },
    /// Known after apply. `before` is the old value as a deletion.
    Unknown { before: Option<Box<Change>> },
    /// Holds no data, so that no later code can leak it.
    Sensitive,
    /// The value is withheld: `values: hide`, or a plan form without sensitive marks.
    Hidden,
    /// A map, an object or a block. `unchanged` counts the entries left out.
    Object { entries: Attributes, unchanged: usize },
    /// A list, a set or repeated blocks.
    List(Vec<Change>),
    /// A multi-line string: each item is a string scalar that is created, deleted or context, or a `Skipped`.
    Lines(Vec<Change>),
    /// A string that holds JSON, compared as structure. With a no-op inside, only its white space changes.
    Json(Box<Change>),
    /// A value that turns into another kind, such as a string into a list: a deletion and a creation.
    Retyped(Box<[Change; 2]>),
    /// A run of unchanged items of a list, or lines of a string, that is left out.
    Skipped(usize),
}

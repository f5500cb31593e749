//! One row of a provider's schema, from the table or from a release that was fetched.

use super::ReleaseSet;
use super::shape::TypeShape;

/// A path has at most so many names.
pub const MAX_DEPTH: usize = 6;

/// What some releases say about one path inside a type. A path has a row for each state that it has been in.
pub struct SchemaRow {
    /// The names that lead to it, joined by dots. It is empty for the type itself.
    pub path: Box<str>,
    pub form: PathUse,
    /// It is `None` where any type is allowed, or the source did not show it.
    pub shape: Option<TypeShape>,
    pub is_required: bool,
    pub is_deprecated: bool,
    pub releases: ReleaseSet,
}

/// How code may use a path.
#[derive(Clone, Copy)]
pub enum PathUse {
    Argument,
    Block,
    ReadOnly,
}

impl SchemaRow {
    /// `state` and `shape` are spelled as in the table.
    pub fn new(path: &str, state: &str, shape: &str, releases: ReleaseSet) -> Self {
        let usage = state.strip_suffix(",deprecated").unwrap_or(state);
        let form = match usage {
            "required" | "optional" => PathUse::Argument,
            "required-block" | "block" => PathUse::Block,
            _ => PathUse::ReadOnly,
        };
        let is_required = matches!(usage, "required" | "required-block");
        Self {
            path: path.into(),
            form,
            shape: TypeShape::named(shape),
            is_required,
            is_deprecated: usage != state,
            releases,
        }
    }

    pub fn deprecated_if(self, is_deprecated: bool) -> Self {
        Self { is_deprecated, ..self }
    }
}

//! The tree of what changes inside a resource or an output. Readers build it; renderers only print it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// No tree is deeper, so that a report stays within the nesting that JSON parsers take.
pub const MAX_DEPTH: usize = 48;

/// Shared, since a large plan repeats a few keys and values many times. It takes half the room of an `Arc<str>`.
pub type Text = arcstr::ArcStr;

/// The changed top-level attributes and blocks of a resource, in the order to show them.
pub type Attributes = Vec<(Text, ValueChange)>;

/// What happens to one value. For a collection, its shape holds what happens to the parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueChange {
    pub edit: Edit,
    pub forces_replacement: bool,
    /// An item of a list that changes, and also passes other items.
    pub moved: bool,
    pub shape: Shape,
}

/// Whether a value comes, changes, goes or stays.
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
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Null,
    Bool(bool),
    /// As written, since plans hold numbers that fit no machine type.
    Number(Text),
    String(Text),
}

/// What kind of value changes, with the data that may be shown of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A create has only `after`, a delete only `before`, a no-op only `after`.
    Scalar { before: Option<Scalar>, after: Option<Scalar> },
    /// Known after apply. `before` is the old value as a deletion.
    Unknown { before: Option<Box<ValueChange>> },
    /// Holds no data, so that no later code can leak it.
    Sensitive,
    /// The value is hidden: `values: hide`, or a plan form without sensitive marks.
    Hidden,
    /// A map, an object or a block. `unchanged` counts the entries left out. Unchanged entries that are kept
    /// say which object it is.
    Object { entries: Vec<(Text, ValueChange)>, unchanged: usize },
    /// A list, a set or repeated blocks.
    List(Vec<ValueChange>),
    /// A multi-line string: each item is a string scalar that is created, deleted or context, or a `Skipped`.
    Lines(Vec<ValueChange>),
    /// A string that holds JSON, compared as structure. With a no-op inside, only its white space changes.
    Json(Box<ValueChange>),
    /// A changed string that holds YAML, compared as structure. If its comments change too, their lines follow.
    Yaml(Vec<ValueChange>),
    /// A string that holds text in base64. Only JSON plans give this shape.
    Base64(Box<Base64Change>),
    /// A value that turns into another kind, such as a string into a list: a deletion and a creation.
    Retyped(Box<[ValueChange; 2]>),
    /// A run of unchanged items of a list, or lines of a string, that is left out.
    Skipped(usize),
}

/// The change to a string that is text in base64.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Base64Change {
    /// The old string as the plan has it, for the report.
    pub before: Option<Scalar>,
    /// The new string as the plan has it, for the report.
    pub after: Option<Scalar>,
    /// The change to the text, for people.
    pub decoded: ValueChange,
}

impl Scalar {
    /// Whether this is what providers store for an argument that the configuration leaves out.
    pub fn is_zero(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Bool(value) => !value,
            Self::Number(number) => &**number == "0",
            Self::String(text) => text.is_empty(),
        }
    }
}

impl Shape {
    /// The old and the new side, if the plan has the value on one line.
    pub fn scalars(&self) -> Option<(&Option<Scalar>, &Option<Scalar>)> {
        match self {
            Self::Scalar { before, after } => Some((before, after)),
            Self::Base64(text) => Some((&text.before, &text.after)),
            _ => None,
        }
    }
}

impl ValueChange {
    pub fn new(edit: Edit, shape: Shape) -> Self {
        Self { edit, forces_replacement: false, moved: false, shape }
    }

    /// A value that is created, deleted or unchanged.
    pub fn scalar(edit: Edit, value: Scalar) -> Self {
        let (before, after) = if edit == Edit::Delete { (Some(value), None) } else { (None, Some(value)) };
        Self::new(edit, Shape::Scalar { before, after })
    }

    pub fn skipped(count: usize) -> Self {
        Self::new(Edit::NoOp, Shape::Skipped(count))
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let (entries, items): (&[(Text, Self)], &[Self]) = match &self.shape {
            Shape::Object { entries, .. } => (entries, &[]),
            Shape::List(items) | Shape::Lines(items) | Shape::Yaml(items) => (&[], items),
            Shape::Json(inner) | Shape::Unknown { before: Some(inner) } => (&[], std::slice::from_ref(inner)),
            Shape::Base64(text) => (&[], std::slice::from_ref(&text.decoded)),
            Shape::Retyped(pair) => (&[], pair.as_slice()),
            _ => (&[], &[]),
        };
        entries.iter().map(|(_, change)| change).chain(items)
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let (entries, items): (&mut [(Text, Self)], &mut [Self]) = match &mut self.shape {
            Shape::Object { entries, .. } => (entries, &mut []),
            Shape::List(items) | Shape::Lines(items) | Shape::Yaml(items) => (&mut [], items),
            Shape::Json(inner) | Shape::Unknown { before: Some(inner) } => (&mut [], std::slice::from_mut(inner)),
            Shape::Base64(text) => (&mut [], std::slice::from_mut(&mut text.decoded)),
            Shape::Retyped(pair) => (&mut [], pair.as_mut_slice()),
            _ => (&mut [], &mut []),
        };
        entries.iter_mut().map(|(_, change)| change).chain(items)
    }

    /// Whether this node, or one inside it, forces the replacement.
    pub fn forces(&self) -> bool {
        self.forces_replacement || self.children().any(Self::forces)
    }

    /// Whether an empty collection takes the place of null, or the reverse. Providers do that at will.
    pub fn swaps_null_and_empty(&self) -> bool {
        matches!(self.edit, Edit::Create | Edit::Delete)
            && matches!(self.shape, Shape::Object { .. } | Shape::List(_))
            && self.children().next().is_none()
    }

    /// The value of a scalar: the new one, or the old one if it goes.
    pub fn as_scalar(&self) -> Option<&Scalar> {
        match &self.shape {
            Shape::Scalar { before, after } => after.as_ref().or(before.as_ref()),
            _ => None,
        }
    }

    /// The entries of an object. Any other shape has none.
    pub fn entries(&self) -> &[(Text, Self)] {
        if let Shape::Object { entries, .. } = &self.shape { entries } else { &[] }
    }

    /// Whether this node, or one inside it, is sensitive.
    pub fn holds_secret(&self) -> bool {
        matches!(self.shape, Shape::Sensitive) || self.children().any(Self::holds_secret)
    }

    /// The old side alone.
    pub(super) fn into_deletion(mut self) -> Self {
        self.delete();
        self
    }

    fn delete(&mut self) {
        match &mut self.shape {
            Shape::Skipped(_) => return,
            Shape::Scalar { before, after } => *before = before.take().or(after.take()),
            Shape::Object { entries, .. } => entries.retain(|(_, entry)| entry.edit != Edit::Create),
            Shape::List(items) | Shape::Lines(items) => items.retain(|item| item.edit != Edit::Create),
            _ => {}
        }
        self.edit = Edit::Delete;
        self.children_mut().for_each(Self::delete);
    }

    /// Puts a shape without data in place of the value.
    pub fn hide(&mut self, shape: Shape) {
        self.forces_replacement = self.forces();
        self.shape = shape;
    }
}

//! The body of a printed resource: the lines of its attributes, parsed once and kept as they were printed.
//!
//! `line.rs` splits one line, and `parser.rs` nests the lines. Two files beside this folder give the result a meaning:
//! `tree.rs` as the diff that people read, and `values.rs` as the values for the fingerprint and the risks. The diff is
//! free to improve from release to release, while a fingerprint is a stored format.

mod line;
mod parser;

use std::borrow::Cow;

pub use parser::parse;

use crate::plans::Edit;

/// The lines of a resource's attributes, which are parsed once all resources are known.
#[derive(Clone, Copy)]
pub enum BodyLines<'a> {
    Nested(&'a [&'a str]),
    Flat(&'a [&'a str]),
}

/// The attributes of a resource, or the outputs of a plan.
pub struct PrintedBody<'a> {
    pub contents: Contents<'a>,
    /// The last line made sense, and nothing is left open.
    pub is_whole: bool,
}

/// What stands between an opening and a closing bracket.
#[derive(Default)]
pub struct Contents<'a> {
    pub items: Vec<BodyItem<'a>>,
    /// How many unchanged entries of an object the engine left out.
    pub unchanged: u32,
    /// The engine left out all of a block, because a part of it is sensitive.
    pub is_sensitive: bool,
}

/// An attribute, a block or an element of a list.
pub struct BodyItem<'a> {
    /// Empty for an element.
    pub key: Cow<'a, str>,
    pub is_block: bool,
    /// The line's marker, unless all that is around it comes or goes.
    pub edit: Edit,
    pub forces_replacement: bool,
    pub term: Term<'a>,
    /// What follows an arrow. It is printed as if it were created.
    pub new_term: Option<Term<'a>>,
}

/// A printed value.
pub enum Term<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    String(Cow<'a, str>),
    /// A multi-line string, before and after.
    Heredoc([String; 2]),
    Unknown,
    Sensitive,
    /// Any other remark in parentheses that stands in place of a value.
    Withheld,
    /// Text that is not understood, or is nested too deeply.
    Unread(Cow<'a, str>),
    /// A run of unchanged elements that the engine left out.
    Skipped(usize),
    Object(Contents<'a>),
    List(Contents<'a>),
    /// What stands inside `jsonencode`.
    Json(Contents<'a>),
    /// A block with a label, which is the item's key.
    Labelled(Box<BodyItem<'a>>),
}

impl<'a> Contents<'a> {
    /// Each attribute alone, and the blocks of one name together.
    pub fn runs(&self) -> impl Iterator<Item = &[BodyItem<'a>]> {
        self.items.chunk_by(|a, b| a.is_block && b.is_block && a.key == b.key)
    }
}

impl<'a> BodyItem<'a> {
    fn new(edit: Edit, term: Term<'a>) -> Self {
        Self { key: "".into(), is_block: false, edit, forces_replacement: false, term, new_term: None }
    }
}

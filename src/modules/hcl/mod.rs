//! HCL, native and JSON, into one tree with spans. It knows nothing of Terraform.
//!
//! `parse` turns a file into a `Body` of attributes and blocks, whose values are each an `Expr`. The tree borrows from
//! the file's bytes. A file is read in one `Dialect`, and a caller that wants to know which engines can read it tries both.
//! `json` builds the same tree from JSON, given a schema that says which properties are blocks.
//!
//! The parsers are methods of one `Cursor`: `body.rs` and `legacy.rs` read structure, `expression.rs` and `template.rs` values.

mod align;
mod body;
mod cursor;
mod expression;
pub mod json;
mod legacy;
mod template;
#[cfg(test)]
mod tests;
mod tree;

pub use align::aligned;
pub use tree::{
    Attribute, Block, Body, ByteRange, Expr, ExpressionKind, For, FunctionCall, Operator, Step, TemplatePart,
};

use cursor::Cursor;

/// How deep blocks, brackets, conditionals and templates may nest, all together.
pub const MAX_DEPTH: usize = 256;

/// The two generations of HCL. Terraform 0.11 reads the legacy one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// HCL 2.
    Modern,
    /// HCL 1, with the interpolation language inside its strings.
    Legacy,
}

/// Where a file stops parsing, and why. Its message never quotes the source, which can hold secrets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    pub offset: usize,
    pub fault: SyntaxFault,
}

/// Why a file does not parse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SyntaxFault {
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("{0} is not closed")]
    Unclosed(&'static str),
    #[error("the argument is set twice")]
    Repeated,
    #[error("the text is not UTF-8; save the file as UTF-8")]
    Encoding,
    #[error("the file is UTF-16; save it as UTF-8")]
    Utf16,
    #[error("JSON must not start with a byte order mark; save the file as UTF-8 without one")]
    ByteOrderMark,
    #[error("it has {0}")]
    Lookalike(&'static str),
    #[error("it nests deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
}

type Result<T> = std::result::Result<T, Error>;

/// A file in native syntax.
pub fn parse(source: &[u8], dialect: Dialect) -> Result<Body<'_>> {
    refuse_utf16(source)?;
    let mut cursor = Cursor::new(source, 0, dialect);
    match dialect {
        Dialect::Modern => cursor.file().map_err(|error| name_lookalike(error, source)),
        Dialect::Legacy => cursor.legacy_file(),
    }
}

/// A file that is all one template.
pub fn parse_template(source: &[u8]) -> Result<Expr<'_>> {
    Cursor::new(source, 0, Dialect::Modern).bare_template()
}

/// Names a character that an editor shows as the one that was expected.
fn name_lookalike(error: Error, source: &[u8]) -> Error {
    let found = source.get(error.offset..).and_then(cursor::first_char);
    let what = match (error.fault, found) {
        (SyntaxFault::Expected(_), Some('\r')) if source.get(error.offset + 1) != Some(&b'\n') => {
            "a line that ends in CR alone; save the file with LF or CRLF"
        }
        (SyntaxFault::Expected(_), Some('“' | '”' | '‘' | '’')) => "a curly quote; type a straight one",
        (SyntaxFault::Expected(_), Some(c)) if c == '\u{200b}' || (c.is_whitespace() && !c.is_ascii()) => {
            "a no-break or other special space; type a plain one"
        }
        _ => return error,
    };
    Error { fault: SyntaxFault::Lookalike(what), ..error }
}

fn refuse_utf16(source: &[u8]) -> Result<()> {
    match source {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err(Error { offset: 0, fault: SyntaxFault::Utf16 }),
        _ => Ok(()),
    }
}

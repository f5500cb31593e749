//! Reads the JSON of a plan, which can be hundreds of megabytes. Reports, events and the like go through serde_json.
//!
//! Most of a plan is only stepped over, and the rest is needed as slices of the file. Made for those two things, this
//! reader takes less than half of serde_json's time. It accepts the same texts, which property tests check.
//!
//! A [`Scanner`] goes from token to token, and `compact.rs` steps over whole collections for it. The scanner is also a
//! serde `Deserializer`, so structs can derive their readers, and a field of the type [`RawJson`] keeps its value as
//! text.

mod compact;
mod deserializer;
mod quoted;
mod scanner;

use serde::Deserialize;

pub use deserializer::RawJson;
pub use quoted::Quoted;
pub use scanner::{Collection, Scanner, Token};

/// The most collections inside each other that are read. One that is only stepped over can be any depth.
pub const MAX_DEPTH: usize = 128;

/// Why a text cannot be read. It quotes nothing, since the text can hold secrets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
// As wide as a word, since a result with a narrower error is slower to copy.
#[repr(usize)]
pub enum Error {
    #[error("the text ends inside a value")]
    CutShort,
    #[error("the value is nested too deeply")]
    TooDeep,
    #[error("the text is not JSON, or not of the expected shape")]
    Unexpected,
}

/// What was read, or why it cannot be.
pub type Result<T> = std::result::Result<T, Error>;

/// Reads a text that is one value and nothing else.
pub fn from_str<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    let mut scanner = Scanner::new(text);
    let value = T::deserialize(&mut scanner)?;
    scanner.expect_end()?;
    Ok(value)
}

#[cfg(test)]
mod tests;

//! What to do about one place in the code.

use std::ops::Range;
use std::sync::Arc;

use crate::basics::version::Version;
use crate::modules::module::{Location, SourceFile};

/// What a row of the table says about one place.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub place: Location,
    /// The type and the path inside it, spelt as a `Construct` spells them.
    pub name: String,
    /// What the code does, to follow its place in a message: "sets `aws_eip.vpc`".
    pub description: String,
    pub weight: Weight,
    /// Whether it is about something that the code leaves out.
    pub is_omission: bool,
    /// What to write, in whole sentences. They quote nothing from the code, which may hold secrets.
    pub instead: String,
    /// The rewrite, whose edits belong together. There are none if people must decide.
    pub edits: Vec<SourceEdit>,
    /// The path that takes the place of the old one.
    pub written: Option<&'static str>,
    /// The offset of the block that holds the place, and the name of what the instruction gives that block. That the block
    /// omits this is no further problem.
    pub supplies: Option<(usize, String)>,
    /// The oldest release of the provider that takes the rewritten code.
    pub needs: Option<Version>,
}

/// Why a place needs a look, from the least to the most pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Deprecated,
    /// The code runs, but does something else than before.
    Changed,
    /// The same, because the code leans on a default.
    NewDefault,
    /// The release has no such thing, or no such value. Whether it minds depends on the code around the place.
    Doubtful,
    /// The release rejects the value, or its absence, although no schema shows that.
    Refused,
}

/// Puts `text` in place of a range of bytes in a file of a module.
#[derive(Clone, Debug)]
pub struct SourceEdit {
    pub source: Arc<SourceFile>,
    pub range: Range<usize>,
    pub text: String,
}

impl Instruction {
    /// Leaves the rewrite to people, and tells them why.
    pub fn hold_back(&mut self, reason: &str) {
        if !self.edits.is_empty() {
            self.edits.clear();
            self.needs = None;
            self.instead = format!("{} {reason}", self.instead);
        }
    }
}

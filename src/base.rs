//! The files that a change touches, as they were before it.

use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Base {
    /// Every changed file by its absolute path, with no `..` and no symlink in the part that leads to the repository.
    /// A renamed file stands under both names.
    pub files: BTreeMap<PathBuf, Before>,
    /// `files` may lack some, so every module counts as affected and none is compared with its past.
    pub truncated: bool,
    /// The change edits a matrix that is given outside the configuration.
    pub has_new_matrix: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Before {
    /// The change adds the file.
    Absent,
    Content(Vec<u8>),
    /// The file changed, but no check needs its old content.
    Unread,
}

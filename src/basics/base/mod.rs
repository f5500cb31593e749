//! What a change started from: the files that it touches, as they were before it.
//!
//! A [`Base`] has two sources. `local.rs` compares the checkout with a folder or a git ref, and `forge.rs` asks the site
//! that hosts the pull request.

pub mod forge;
pub mod local;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Tells whether a check reads the old content of a changed file.
pub type IsNeeded<'a> = &'a (dyn Fn(&Path) -> bool + Sync);

/// What a run knows about the state before its change.
#[derive(Clone, Debug, Default)]
pub enum Baseline {
    /// There is no change to speak of, as at a desk without `--base`. Every module can fail the check.
    #[default]
    None,
    /// There is a change, but the base's configuration could not be learnt. It holds the reason, as a clause.
    Unknown(String),
    Known(Base),
}

/// The difference between the checkout and the commit that it is merged onto.
#[derive(Clone, Debug, Default)]
pub struct Base {
    /// Every changed file by its absolute path, with no `..` and no symlink in the part that leads to the repository.
    /// A renamed file stands under both names.
    pub files: BTreeMap<PathBuf, Before>,
    /// For each renamed file, its former path by its new one.
    pub renames: BTreeMap<PathBuf, PathBuf>,
    /// The list of changed files is cut short, so `files` and `renames` may lack some.
    pub is_list_cut: bool,
    /// Some changes or old contents are not known, so every module counts as affected and none is compared.
    pub truncated: bool,
    /// Every module can fail the check: the change edits a matrix that the workflow gives, or is a plain push.
    pub puts_all_in_scope: bool,
}

/// What a changed file held before the change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Before {
    /// The change adds the file.
    Absent,
    Content(Vec<u8>),
    /// The file changed, but no check needs its old content.
    Unread,
}

impl Baseline {
    pub fn known(&self) -> Option<&Base> {
        match self {
            Self::Known(base) => Some(base),
            Self::None | Self::Unknown(_) => None,
        }
    }
}

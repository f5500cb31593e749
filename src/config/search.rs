//! Where the configuration may stand: in the checked folder, or in one above it, up to the top of the repository.

use std::path::{Path, PathBuf};

use crate::basics::file::{self, Boundary};

pub const FILE_NAMES: [&str; 2] = [".tfcheck.yml", ".tfcheck.yaml"];

/// The paths to try for the canonical folder `dir`, nearest first.
///
/// Outside a repository only `dir` is tried, since a file above it may be anybody's. The action's workspace counts as
/// a repository even where it was checked out without git.
pub fn candidates(dir: &Path, boundary: &Boundary) -> Vec<PathBuf> {
    let top = match (file::repository_root(dir), boundary) {
        (None, Boundary::Anywhere) => Some(dir),
        (root, _) => root,
    };
    let is_inside = |folder: &&Path| top.is_none_or(|top| folder.starts_with(top)) && boundary.check(folder).is_ok();
    dir.ancestors().take_while(is_inside).flat_map(|folder| FILE_NAMES.map(|name| folder.join(name))).collect()
}

//! Tells a git submodule that is not checked out from a folder that is missing.

use std::path::{Path, PathBuf};

use super::Files;
use crate::basics::file::tidy;

/// The submodule that holds `folder`, as `.gitmodules` names it, if the checkout has none of its files.
pub(super) fn absent_around(files: Files, folder: &Path) -> Option<String> {
    let folder = tidy(folder);
    for repository in folder.ancestors().skip(1) {
        if let Ok(list) = files.read(&repository.join(".gitmodules")) {
            let is_absent = |dir: PathBuf| folder.starts_with(&dir) && is_empty(files, &dir);
            let text = String::from_utf8_lossy(&list.bytes);
            return text.lines().filter_map(path_in).find(|path| is_absent(repository.join(path))).map(str::to_owned);
        }
        if files.exists(&repository.join(".git")) {
            break;
        }
    }
    None
}

/// Whether nothing is in the folder. Git leaves such a folder for a submodule, and an archive may leave none.
pub(super) fn is_empty(files: Files, dir: &Path) -> bool {
    files.names(dir).is_empty()
}

/// The value in a line such as `path = shared`.
fn path_in(line: &str) -> Option<&str> {
    let (key, value) = line.split_once('=')?;
    let value = value.trim();
    let path = match value.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next()?,
        None => value.split(['#', ';']).next()?.trim_end(),
    };
    key.trim().eq_ignore_ascii_case("path").then_some(path)
}

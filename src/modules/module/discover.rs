//! Walks a tree for the folders that hold a module.

use std::path::{Path, PathBuf};

use super::{FileName, FilePurpose};
use crate::modules::terragrunt;

/// The folders with code or a Terragrunt file, sorted. It follows no symlink to a folder, so it stays inside `top` and cannot loop.
pub fn discover(top: &Path, is_excluded: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![top.to_owned()]);
    while let Some(dir) = pending.pop() {
        // A folder that cannot be listed may hold a module, so it is reported as an unreadable one.
        let entries = dir.read_dir();
        let mut is_module = entries.is_err();
        for entry in entries.into_iter().flatten().flatten() {
            let name = entry.file_name();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                is_module |= FileName::of(name.as_ref()).is_some_and(|name| name.purpose != FilePurpose::Test)
                    || terragrunt::FILE_NAMES.iter().any(|unit_file| name == *unit_file);
            } else if !is_skipped(&name.to_string_lossy()) || (name == "test" && holds_environments(&dir)) {
                pending.push(entry.path());
            }
        }
        if is_module && !is_excluded(&dir) {
            found.push(dir);
        }
    }
    found.sort();
    found
}

/// Whether a folder with this name holds code that only shows how a module is called.
pub fn holds_examples(name: &str) -> bool {
    matches!(name.trim_start_matches('_'), "example" | "examples" | "sample" | "samples")
}

fn holds_environments(dir: &Path) -> bool {
    ["prod", "production", "staging"].iter().any(|name| dir.join(name).is_dir())
}

/// A module in such a folder is checked only if another calls it, or it has a plan.
fn is_skipped(name: &str) -> bool {
    let words: Vec<&str> = name.split(['-', '_']).filter(|word| !word.is_empty()).collect();
    name.starts_with('.')
        || matches!(
            words[..],
            ["node", "modules"] | ["test" | "tests" | "testdata"] | ["test", "data"] | [.., "fixture" | "fixtures"]
        )
}

//! Narrows each doubt about what a stack reads to the changed files that it could be about.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::discover;
use super::variables::{self, stem_of_var_file};
use crate::basics::base::Base;
use crate::config::Settings;
use crate::modules::module::{self, Config, FileName, Files, Folder};

/// What a stack may depend on, though its code does not name it. Each takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uncertainty {
    /// A command may read a file that nothing explains, or one in a folder above its own.
    Command,
    /// A path that only a run can tell may be that of any file that is not code.
    Path,
    /// Code that cannot be followed may lead to any other.
    Code,
}

/// The first changed file that each doubt could be about.
#[derive(Default)]
pub struct Suspects<'a> {
    code: Option<&'a Path>,
    data: Option<&'a Path>,
    /// A file that no stack names or watches, and that is not in the folder of a module.
    unexplained: Option<&'a Path>,
    /// A file that is not code, by the folder that holds it.
    by_folder: HashMap<&'a Path, &'a Path>,
    /// A var file or backend file that is in no stack's folder and that none names. A workflow may pass it to any.
    pub stray_settings: Option<&'a Path>,
}

impl<'a> Suspects<'a> {
    /// `explained` are the changed files that some stack names, and `stacks` the folders of the stacks.
    pub fn new(base: &'a Base, settings: &Settings, explained: &HashSet<&Path>, stacks: &BTreeSet<PathBuf>) -> Self {
        let above_stacks: HashSet<&Path> = stacks.iter().flat_map(|dir| dir.ancestors().skip(1)).collect();
        // A folder that the change empties has held code too.
        let with_code = base.files.keys().filter(|path| discover::is_code(path)).filter_map(|path| path.parent());
        let mut is_module: HashMap<&Path, bool> = with_code.map(|dir| (dir, true)).collect();
        let mut suspects = Self::default();
        for path in base.files.keys().filter(|path| !is_aside(path) && !settings.config_paths.contains(path)) {
            let is_explained = explained.contains(path.as_path());
            if is_code(path, is_explained) {
                suspects.code.get_or_insert(path);
                continue;
            }
            suspects.data.get_or_insert(path);
            let is_settings = holds_settings(path);
            if !(is_explained && is_settings) {
                suspects.by_folder.entry(path.parent().unwrap_or(path)).or_insert(path);
            }
            if is_explained {
                continue;
            }
            let mut folders = path.ancestors().skip(1).take_while(|folder| !above_stacks.contains(folder));
            let module = folders.find(|dir| *is_module.entry(dir).or_insert_with(|| discover::holds_code(dir)));
            if module.is_none() {
                suspects.unexplained.get_or_insert(path);
            }
            let is_in_stack = || path.ancestors().any(|folder| stacks.contains(folder));
            if is_settings
                && suspects.stray_settings.is_none()
                && !is_in_stack()
                && !module.is_some_and(|dir| is_for_module(path, dir, settings))
            {
                suspects.stray_settings = Some(path);
            }
        }
        suspects
    }

    /// A changed file that may reach the stack in `dir` by way of this doubt.
    pub fn of(&self, doubt: Uncertainty, dir: &Path) -> Option<&'a Path> {
        match doubt {
            Uncertainty::Command => {
                self.unexplained.or_else(|| dir.ancestors().find_map(|it| self.by_folder.get(it).copied()))
            }
            Uncertainty::Path => self.data,
            Uncertainty::Code => self.code.or(self.data),
        }
    }
}

/// Whether a var file or backend file is for the module in whose folder it lies, though that is no stack here. A
/// folder of shared var files often holds their `variable` blocks too.
fn is_for_module(path: &Path, dir: &Path, settings: &Settings) -> bool {
    let is_for_tests = |name: &OsStr| matches!(name.to_str(), Some("example" | "examples" | "tests" | "fixtures"));
    let is_root =
        |folder: Folder| folder.terragrunt_file.is_some() || folder.with_files(|it| Config::new(it.iter()).is_root());
    variables::is_automatic(path)
        || path.strip_prefix(&settings.top).is_ok_and(|below| below.iter().any(is_for_tests))
        || !discover::holds_code(dir)
        || Folder::read(Files::head(&settings.boundary), dir).is_ok_and(is_root)
}

/// Whether a file is one that a provider or a command may read: neither code, nor there for people and the forge.
pub fn is_data(path: &Path) -> bool {
    !is_aside(path) && !is_code(path, false)
}

/// An `.hcl` file that some unit reads is Terragrunt's code. One that none does may be any tool's.
fn is_code(path: &Path, is_explained: bool) -> bool {
    FileName::of(path).is_some()
        || discover::is_code(path)
        || path.ends_with(module::LOCK_FILE)
        || is_explained && path.extension().is_some_and(|ending| ending == "hcl")
}

/// Whether a file is documentation, or the housekeeping of a repository.
fn is_aside(path: &Path) -> bool {
    const NAMES: [&str; 7] = ["readme", "license", "licence", "changelog", "contributing", "codeowners", "notice"];
    const SETTINGS: [&str; 4] = [".gitignore", ".gitattributes", ".editorconfig", ".pre-commit-config.yaml"];
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_of_github = path.iter().any(|part| part == ".github");
    match name.rsplit_once('.') {
        Some((_, "md" | "markdown" | "rst" | "adoc")) => true,
        Some((_, "yml" | "yaml")) if is_of_github => true,
        _ => NAMES.contains(&name.trim_end_matches(".txt")) || SETTINGS.contains(&&*name) || module::is_pin_file(path),
    }
}

/// Whether a file is named as those are that `-var-file` or `-backend-config` is given.
fn holds_settings(path: &Path) -> bool {
    stem_of_var_file(path).is_some() || module::is_backend_file(path)
}

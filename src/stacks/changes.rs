//! Tells whether a change touches a file or folder, also through symlinks.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::basics::base::Base;
use crate::basics::file::Boundary;

/// As many symlinks as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// The folders that tools fill, and that no change is made in.
const DOWNLOADS: [&str; 4] = [".git", ".terraform", ".terragrunt-cache", "node_modules"];

/// The changed files of one change. Each answer is the first changed file that was found.
pub struct ChangedFiles<'a> {
    base: &'a Base,
    boundary: &'a Boundary,
    /// The folders of the stacks.
    stacks: &'a BTreeSet<PathBuf>,
    answers: HashMap<(PathBuf, String), Option<&'a Path>>,
    /// Each changed file that some path or symlink has led to.
    pub explained: HashSet<&'a Path>,
}

impl<'a> ChangedFiles<'a> {
    pub fn new(base: &'a Base, boundary: &'a Boundary, stacks: &'a BTreeSet<PathBuf>) -> Self {
        Self { base, boundary, stacks, answers: HashMap::default(), explained: HashSet::default() }
    }

    /// A change in a module's canonical folder, but for the files in `apart`. A stack below the folder keeps its
    /// files to itself.
    pub fn in_module(&mut self, dir: &Path, apart: &HashSet<&Path>) -> Option<&'a Path> {
        let is_own = |path: &Path| {
            !apart.contains(path) && !path.ancestors().take_while(|up| *up != dir).any(|up| self.stacks.contains(up))
        };
        let own = self.under(dir).find(|path| is_own(path)).or_else(|| self.on_the_way_to(dir));
        let mut links = self.links_under(dir, true);
        links.retain(|link| !apart.contains(link.as_path()));
        own.or(self.through(links, ""))
    }

    /// A change to a file, to anything in a folder, or to a symlink that leads there.
    pub fn at(&mut self, path: &Path) -> Option<&'a Path> {
        self.ending_in(path, "")
    }

    /// The same for what a folder holds at or below a name with this ending.
    pub fn ending_in(&mut self, path: &Path, ending: &str) -> Option<&'a Path> {
        let key = (path.to_owned(), ending.to_owned());
        if let Some(answer) = self.answers.get(&key) {
            return *answer;
        }
        let answer = self.through(vec![path.to_owned()], ending);
        self.answers.insert(key, answer);
        answer
    }

    /// A change to a symlink in `path`, or to a submodule that holds it. Git lists either as one file.
    pub fn on_the_way_to(&self, path: &Path) -> Option<&'a Path> {
        self.follow(path).err()
    }

    pub fn under(&self, dir: &Path) -> impl Iterator<Item = &'a Path> {
        let from_dir = self.base.files.range(dir.to_owned()..).map(|(path, _)| path.as_path());
        from_dir.take_while(move |path| path.starts_with(dir))
    }

    fn through(&mut self, paths: Vec<PathBuf>, ending: &str) -> Option<&'a Path> {
        let has_ending = |path: &Path, ending: &str| path.iter().any(|name| name.to_string_lossy().ends_with(ending));
        let mut pending: Vec<(PathBuf, &str)> = paths.into_iter().map(|path| (path, ending)).collect();
        let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
        while let Some((path, ending)) = pending.pop() {
            let real = match self.follow(&path) {
                Ok(real) => real,
                Err(changed) => {
                    found.push(changed);
                    continue;
                }
            };
            // A folder that is compared with another lists a file under the name of the link.
            let inside = self.under(&real).chain(self.under(&path));
            // Git lists a submodule, or a symlink to a folder, as one file.
            found.extend(inside.filter(|changed| has_ending(changed, ending) || changed.is_dir()));
            if real.is_dir() && seen.insert((real.clone(), ending)) {
                for link in self.links_under(&real, false) {
                    if has_ending(&link, ending) {
                        pending.push((link, ""));
                    } else if link.is_dir() {
                        pending.push((link, ending));
                    }
                }
            }
        }
        self.explained.extend(&found);
        found.first().copied()
    }

    /// Resolves `path` step by step, whether or not it exists. The error is a step that is itself a changed file.
    fn follow(&self, path: &Path) -> Result<PathBuf, &'a Path> {
        let steps =
            |path: &Path| -> Vec<PathBuf> { path.components().rev().map(|step| PathBuf::from(&step)).collect() };
        let (mut real, mut pending, mut links) = (PathBuf::new(), steps(path), 0);
        while let Some(step) = pending.pop() {
            match step.components().next() {
                Some(Component::CurDir) => continue,
                Some(Component::ParentDir) => {
                    real.pop();
                    continue;
                }
                _ => real.push(step),
            }
            if let Some((changed, _)) = self.base.files.get_key_value(&real) {
                return Err(changed);
            }
            if links < MAX_LINKS
                && let Ok(target) = real.read_link()
            {
                links += 1;
                real.pop();
                pending.extend(steps(&target));
            }
        }
        Ok(real)
    }

    /// The symlinks in a folder and below it, but for those in what tools download.
    fn links_under(&self, dir: &Path, skips_stacks: bool) -> Vec<PathBuf> {
        let is_inside = self.boundary.check(dir).is_ok();
        let (mut links, mut pending) = (Vec::new(), Vec::from_iter(is_inside.then(|| dir.to_owned())));
        while let Some(folder) = pending.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
                let is_download = DOWNLOADS.iter().any(|name| entry.file_name() == *name);
                if kind.is_symlink() {
                    links.push(path);
                } else if kind.is_dir() && !is_download && !(skips_stacks && self.stacks.contains(&path)) {
                    pending.push(path);
                }
            }
        }
        links
    }
}

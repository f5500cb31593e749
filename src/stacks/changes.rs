//! Tells whether a change touches a file or folder, also through symlinks.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;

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
    stacks: &'a BTreeSet<PathBuf>,
    answers: HashMap<PathBuf, Option<&'a Path>>,
}

impl<'a> ChangedFiles<'a> {
    pub fn new(base: &'a Base, boundary: &'a Boundary, stacks: &'a BTreeSet<PathBuf>) -> Self {
        Self { base, boundary, stacks, answers: HashMap::default() }
    }

    /// A change in a module's canonical folder. A stack below the folder keeps its files to itself.
    pub fn in_module(&self, dir: &Path) -> Option<&'a Path> {
        let is_own = |path: &Path| !path.ancestors().take_while(|up| *up != dir).any(|up| self.stacks.contains(up));
        let own = self.under(dir).find(|path| is_own(path)).or_else(|| self.on_the_way_to(dir));
        own.or_else(|| self.through(self.links_under(dir, true)))
    }

    /// A change to a file, to anything in a folder, or to a symlink that leads there.
    pub fn at(&mut self, path: &Path) -> Option<&'a Path> {
        if let Some(answer) = self.answers.get(path) {
            return *answer;
        }
        let answer = self.through(vec![path.to_owned()]);
        self.answers.insert(path.to_owned(), answer);
        answer
    }

    /// A change to a symlink in `path`, or to a submodule that holds it. Git lists either as one file.
    pub fn on_the_way_to(&self, path: &Path) -> Option<&'a Path> {
        self.follow(path).err()
    }

    fn through(&self, mut pending: Vec<PathBuf>) -> Option<&'a Path> {
        let mut seen = BTreeSet::new();
        while let Some(path) = pending.pop() {
            let real = match self.follow(&path) {
                Ok(real) => real,
                Err(changed) => return Some(changed),
            };
            // A folder that is compared with another lists a file under the name of the link.
            if let Some(changed) = self.under(&real).chain(self.under(&path)).next() {
                return Some(changed);
            }
            if real.is_dir() && seen.insert(real.clone()) {
                pending.extend(self.links_under(&real, false));
            }
        }
        None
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

    fn under(&self, dir: &Path) -> impl Iterator<Item = &'a Path> {
        let from_dir = self.base.files.range(dir.to_owned()..).map(|(path, _)| path.as_path());
        from_dir.take_while(move |path| path.starts_with(dir))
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

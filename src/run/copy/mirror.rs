//! A private likeness of the file system, in which a few files differ and all else is a symlink to the real thing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::outputs::quoted;

/// The likeness of `/a/b` is `TOP/a/b`, so each relative path means in it what it means in the checkout.
pub struct Mirror {
    top: PathBuf,
    /// The files that differ, by their real paths.
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Mirror {
    /// `private` is the folder to make it in.
    pub fn new(private: &Path) -> io::Result<Self> {
        Ok(Self { top: private.canonicalize()?.join("mirror"), files: BTreeMap::new() })
    }

    pub fn put(&mut self, real: PathBuf, content: impl Into<Vec<u8>>) {
        self.files.insert(real, content.into());
    }

    /// What to put before and after an HCL expression that gives a path in the mirror, so that it gives the real one.
    pub fn to_real(&self) -> (&'static str, String) {
        ("trimprefix(", format!(", {})", quoted(&self.top.to_string_lossy())))
    }

    /// Makes the likeness, and gives the place of `dir` in it. It lacks the entries named `left_out` of that folder.
    pub fn build(self, dir: &Path, left_out: &[&str]) -> io::Result<PathBuf> {
        let parents = self.files.keys().filter_map(|file| file.parent()).chain([dir]);
        let folders: BTreeSet<&Path> = parents.flat_map(Path::ancestors).collect();
        // Files are written before any symlink is made, so none can be written through one.
        for folder in &folders {
            fs::create_dir_all(self.place_of(folder))?;
        }
        for (real, content) in &self.files {
            fs::write(self.place_of(real), content)?;
        }
        for real in folders.iter().flat_map(|folder| folder.read_dir()).flatten().flatten().map(|entry| entry.path()) {
            let is_left_out = left_out.iter().any(|name| real == dir.join(name));
            if !is_left_out && !folders.contains(real.as_path()) && !self.files.contains_key(&real) {
                link(&real, &self.place_of(&real))?;
            }
        }
        Ok(self.place_of(dir))
    }

    fn place_of(&self, real: &Path) -> PathBuf {
        self.top.join(real.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
    }
}

#[cfg(unix)]
fn link(real: &Path, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(real, place)
}

#[cfg(not(unix))]
fn link(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::Error::other("a preview needs Linux or macOS"))
}

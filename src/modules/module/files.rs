//! The files that modules are read from: as they are now, or as they were before the change.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::SourceFile;
use crate::basics::base::{Base, Before};
use crate::basics::file::{Boundary, tidy};
use crate::modules::terragrunt::SharedFiles;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// The way to a module's files, in the checkout or in its base. It reads nothing from outside its boundary.
#[derive(Clone, Copy)]
pub struct Files<'a> {
    boundary: &'a Boundary,
    base: Option<&'a Base>,
}

impl<'a> Files<'a> {
    pub fn head(boundary: &'a Boundary) -> Self {
        Self { boundary, base: None }
    }

    pub fn before(boundary: &'a Boundary, base: &'a Base) -> Self {
        Self { boundary, base: Some(base) }
    }

    /// The files inside another boundary, such as a downloaded package, which no change touches.
    pub(super) fn inside<'b>(self, boundary: Option<&'b Boundary>) -> Files<'b>
    where
        'a: 'b,
    {
        boundary.map_or(self, Files::head)
    }

    /// The canonical path of a folder.
    pub fn folder(&self, path: &Path) -> io::Result<PathBuf> {
        match self.boundary.check(path).and_then(|()| path.canonicalize()) {
            Ok(real) if real.is_dir() => Ok(real),
            Ok(_) => Err(ErrorKind::NotFound.into()),
            Err(error) => {
                let deleted = tidy(path);
                if self.changed_under(&deleted).next().is_some() { Ok(deleted) } else { Err(error) }
            }
        }
    }

    /// The paths of all but the folders in `dir`, sorted.
    pub fn list(&self, dir: &Path) -> io::Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        match self.boundary.check(dir).and_then(|()| dir.read_dir()) {
            Ok(entries) => {
                for entry in entries {
                    let entry = entry?;
                    let (kind, path) = (entry.file_type()?, entry.path());
                    if !(kind.is_dir() || kind.is_symlink() && path.is_dir()) {
                        paths.push(path);
                    }
                }
            }
            Err(error) if self.changed_under(dir).next().is_none() => return Err(error),
            Err(_) => {}
        }
        paths.extend(self.changed_under(dir).filter(|path| path.parent() == Some(dir)).cloned());
        paths.retain(|path| self.old(path) != Some(&Before::Absent));
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// The names of the files and folders that may be in `dir`. In the base, `exists` tells which of them are.
    pub fn names(&self, dir: &Path) -> BTreeSet<String> {
        let entries = self.boundary.check(dir).and_then(|()| dir.read_dir()).into_iter().flatten().flatten();
        let changed = self.changed_under(dir).filter_map(|path| path.strip_prefix(dir).ok()?.iter().next());
        let names = entries.map(|entry| entry.file_name()).chain(changed.map(ToOwned::to_owned));
        names.filter_map(|name| name.into_string().ok()).collect()
    }

    /// Whether a file or a folder is there.
    pub fn exists(&self, path: &Path) -> bool {
        match self.old(path) {
            Some(before) => *before != Before::Absent,
            None => self.boundary.check(path).is_ok() && path.exists() || self.changed_under(path).next().is_some(),
        }
    }

    pub fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        let mut metadata = path.symlink_metadata();
        let target = metadata.as_ref().is_ok_and(Metadata::is_symlink).then(|| path.canonicalize()).transpose()?;
        if target.is_some() {
            metadata = path.metadata();
        }
        // A file whose old content is not known counts as unchanged, so it is never blamed for a difference.
        let bytes = match self.old(target.as_deref().unwrap_or(path)) {
            Some(Before::Absent) => return Err(ErrorKind::NotFound.into()),
            Some(Before::Content(bytes)) => bytes.clone(),
            // Opening a pipe or a device could wait for ever.
            _ if !metadata?.is_file() => return Err(io::Error::other("it is not a regular file")),
            Some(Before::Unread) | None => self.boundary.read(path, MAX_FILE_BYTES)?,
        };
        Ok(SourceFile::new(path.to_owned(), target, bytes))
    }

    /// The same files, for Terragrunt units to read.
    pub fn for_units(self) -> SharedFiles<'a> {
        SharedFiles::new(move |path| self.read(path).map(|source| source.bytes.clone()))
    }

    fn old(&self, path: &Path) -> Option<&'a Before> {
        self.base?.files.get(path)
    }

    fn changed_under(&self, dir: &Path) -> impl Iterator<Item = &'a PathBuf> {
        let from_dir = self.base.into_iter().flat_map(|base| base.files.range(dir.to_owned()..));
        from_dir.map(|(path, _)| path).take_while(move |path| path.starts_with(dir))
    }
}

//! Writes the edits of safe fixes into the files, for `tfcheck check --fix`. Every other byte stays as it is.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Fix, TextEdit};
use crate::basics::file;

/// Applies the safe ones of `fixes` to the files in `dir`, and gives those that it applied.
///
/// Of fixes that touch the same bytes, only the first is applied. The caller checks again to see what is left.
pub fn apply<'a>(dir: &Path, fixes: &'a [Fix]) -> Result<Vec<&'a Fix>> {
    let mut applied = Vec::new();
    let mut by_file: BTreeMap<&str, Vec<&TextEdit>> = BTreeMap::new();
    for fix in fixes.iter().filter(|fix| fix.safe) {
        let collides = |edit: &TextEdit| {
            let others = by_file.get(edit.file.as_str()).map_or(&[][..], Vec::as_slice);
            others.iter().any(|other| edit.start <= other.end && other.start <= edit.end)
        };
        if !fix.edits.iter().any(collides) {
            applied.push(fix);
            for edit in &fix.edits {
                by_file.entry(&edit.file).or_default().push(edit);
            }
        }
    }
    for (name, edits) in &mut by_file {
        let path = file::tidy(&dir.join(name));
        ensure!(path.starts_with(dir), "a fix leads outside the checked folder");
        edits.sort();
        edit_file(&path, edits).context("cannot write a fix")?;
    }
    applied.sort_by_key(|fix| &fix.edits);
    Ok(applied)
}

/// `edits` are in order and apart. The new file takes the place of the old in one step, so no crash leaves half of it.
fn edit_file(path: &Path, edits: &[&TextEdit]) -> io::Result<()> {
    let (mut bytes, permissions) = match fs::read(path) {
        Ok(bytes) => (bytes, Some(fs::metadata(path)?.permissions())),
        Err(error) if error.kind() == ErrorKind::NotFound => (Vec::new(), None),
        Err(error) => return Err(error),
    };
    for edit in edits.iter().rev() {
        if bytes.get(edit.start..edit.end).is_none() {
            return Err(io::Error::other("the file has changed since it was checked"));
        }
        bytes.splice(edit.start..edit.end, edit.text.bytes());
    }
    // Opened as any file is, so that a new one gets the user's usual permissions.
    let create = |path: &Path| fs::File::create_new(path);
    let mut temporary = tempfile::Builder::new().prefix(".tfcheck").make_in(path.parent().unwrap_or(path), create)?;
    temporary.write_all(&bytes)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(path)?;
    Ok(())
}

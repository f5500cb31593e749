//! Replaces a file with its edited version, for `--fix`. It keeps its owner and its permissions, and no failure or
//! interrupt leaves half of it, or a temporary file.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use super::TextEdit;
use crate::basics::file;

/// The exit code of a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// It is locked while temporary files exist.
static WRITING: Mutex<()> = Mutex::new(());

/// Is given a file's path, its old bytes and its edited bytes. It gives what is to be written, or refuses the edit.
pub type Finish = fn(&Path, &[u8], Vec<u8>) -> io::Result<Vec<u8>>;

/// An edited file that waits beside the original. It is deleted if it is dropped.
pub struct Staged {
    temporary: TempPath,
    path: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("it is read-only")]
struct ReadOnly;

impl Staged {
    /// `name` is relative to `dir`, and the edits are apart.
    pub fn new(dir: &Path, name: &str, edits: &BTreeSet<&TextEdit>, finish: Finish) -> io::Result<Self> {
        let path = file::tidy(&dir.join(name));
        if !path.starts_with(dir) {
            return Err(io::Error::other("it is outside the checked folder"));
        }
        let (old, metadata) = match fs::read(&path) {
            Ok(bytes) => (bytes, Some(fs::metadata(&path)?)),
            Err(error) if error.kind() == ErrorKind::NotFound => (Vec::new(), None),
            Err(error) => return Err(error),
        };
        // Replacing a file asks only for the right to write its folder, so nothing else would stop this.
        if metadata.as_ref().is_some_and(|metadata| metadata.permissions().readonly()) {
            return Err(io::Error::other(ReadOnly));
        }
        let mut bytes = old.clone();
        for edit in edits.iter().rev() {
            if bytes.get(edit.start..edit.end).is_none() {
                return Err(io::Error::other("it has changed since it was checked"));
            }
            bytes.splice(edit.start..edit.end, edit.text.bytes());
        }
        let bytes = finish(&path, &old, bytes)?;

        // Opened as any file is, so that a new one gets the user's usual permissions.
        let create = |path: &Path| File::create_new(path);
        let temporary = tempfile::Builder::new().prefix(".tfcheck").make_in(path.parent().unwrap_or(dir), create)?;
        let (mut written, temporary) = temporary.into_parts();
        if let Some(metadata) = metadata {
            keep_owner(&written, &metadata)?;
            written.set_permissions(metadata.permissions())?;
        }
        written.write_all(&bytes)?;
        written.sync_all()?;
        Ok(Self { temporary, path })
    }

    /// The new file takes the place of the old in one step.
    pub fn put_in_place(self) -> io::Result<()> {
        Ok(self.temporary.persist(self.path)?)
    }
}

/// Whether a file was left alone because its permissions ask for that.
pub fn is_read_only(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<ReadOnly>())
}

/// From now on, a signal ends the process only while no `hold_signals` lasts.
pub fn finish_before_exit() {
    // This fails only if there is a handler already, and then no signal ends the process by itself.
    let _ = ctrlc::set_handler(|| {
        let _idle = hold_signals();
        std::process::exit(INTERRUPTED)
    });
    // With this signal blocked, a write past `ulimit -f` is an error like any other.
    #[cfg(unix)]
    let _ = nix::sys::signal::SigSet::from(nix::sys::signal::Signal::SIGXFSZ).thread_block();
}

pub fn hold_signals() -> MutexGuard<'static, ()> {
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn keep_owner(new: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let own = new.metadata()?;
    if (own.uid(), own.gid()) == (old.uid(), old.gid()) {
        return Ok(());
    }
    fchown(new, Some(old.uid()), Some(old.gid()))
        .map_err(|error| io::Error::other(format!("it would lose its owner: {error}")))
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) -> io::Result<()> {
    Ok(())
}

//! Where downloads are kept: in the user's cache folder if they cannot change, or else in a temporary one.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

/// The folder of an entry that holds the package.
const FILES: &str = "files";
/// The file of an entry that holds the path from `FILES` to the package's main module.
const MAIN: &str = "main";

/// The downloads of one run.
pub struct Store {
    cache: Option<PathBuf>,
    /// The entries that go when the run ends.
    temporary: Mutex<Vec<TempDir>>,
}

/// A package on disk. Both paths are canonical.
pub struct Stored {
    pub files: PathBuf,
    /// The folder that the `//folder` of a source starts from.
    pub main: PathBuf,
}

impl Store {
    pub fn temporary() -> Self {
        Self { cache: None, temporary: Mutex::default() }
    }

    /// A user without a cache folder gets a temporary store.
    pub fn cached() -> Self {
        Self { cache: user_cache().map(|cache| cache.join("tfcheck").join("modules")), ..Self::temporary() }
    }

    /// The package that an earlier run cached under `key`.
    pub fn find(&self, key: &str) -> Option<Stored> {
        open(&self.cache.as_ref()?.join(digest(key))).ok()
    }

    /// Adds a package. `download` fills an empty folder and gives the main module's folder in it. Only a package with
    /// a `key` is cached, and its entry appears whole or not at all, so runs can share the cache.
    pub fn add(&self, key: Option<&str>, download: impl FnOnce(&Path) -> Result<PathBuf>) -> Result<Stored> {
        let cached = self.cache.as_ref().zip(key).and_then(|(cache, key)| {
            fs::create_dir_all(cache).ok()?;
            Some((tempfile::tempdir_in(cache).ok()?, cache.join(digest(key))))
        });
        let (draft, entry) = match cached {
            Some((draft, entry)) => (draft, Some(entry)),
            None => (temporary_folder().context("cannot make a temporary folder")?, None),
        };
        let files = draft.path().canonicalize()?.join(FILES);
        fs::create_dir(&files)?;
        let main = download(&files)?;
        fs::write(draft.path().join(MAIN), main.strip_prefix(&files)?.to_string_lossy().as_bytes())?;
        if let Some(entry) = entry {
            if entry.exists() && open(&entry).is_err() {
                fs::remove_dir_all(&entry).context("cannot remove a damaged entry of the cache")?;
            }
            // The move fails if another run has just cached the same package.
            if fs::rename(draft.path(), &entry).is_ok() {
                return open(&entry);
            }
        }
        let stored = open(draft.path());
        self.temporary.lock().unwrap_or_else(PoisonError::into_inner).push(draft);
        stored
    }
}

/// Where the user's cache keeps what `key` names, among the things of one `kind`. A user may have no cache folder.
pub fn cache_entry(kind: &str, key: &str) -> Option<PathBuf> {
    Some(user_cache()?.join("tfcheck").join(kind).join(digest(key)))
}

fn open(entry: &Path) -> Result<Stored> {
    let files = entry.join(FILES).canonicalize()?;
    let main = files.join(fs::read_to_string(entry.join(MAIN))?).canonicalize()?;
    Ok(Stored { files, main })
}

/// The action's image has no folder for temporary files until one is made.
fn temporary_folder() -> std::io::Result<TempDir> {
    fs::create_dir_all(std::env::temp_dir())?;
    tempfile::tempdir()
}

/// A key can hold a password, so only its digest is written.
fn digest(key: &str) -> String {
    Sha256::digest(key).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

fn user_cache() -> Option<PathBuf> {
    let folder = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    folder("XDG_CACHE_HOME").or_else(|| match std::env::consts::OS {
        "windows" => folder("LOCALAPPDATA"),
        "macos" => Some(folder("HOME")?.join("Library/Caches")),
        _ => Some(folder("HOME")?.join(".cache")),
    })
}

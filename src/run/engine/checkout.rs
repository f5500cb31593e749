//! Puts back what the engine changes in the checkout, and keeps apart the stacks that cannot share a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::modules::module::LOCK_FILE;

/// The folder in which the local backend keeps a state for each workspace.
const WORKSPACES: &str = "terraform.tfstate.d";

/// The folders that engines have run in. Each is put back when this is dropped.
#[derive(Default)]
pub struct Traces(Mutex<BTreeMap<PathBuf, Untouched>>);

/// What a folder held before the run.
struct Untouched {
    lock_file: Option<Vec<u8>>,
    /// `None` if there was no folder for them.
    workspaces: Option<BTreeSet<PathBuf>>,
}

impl Traces {
    /// Notes what `dir` holds, unless an engine has been there already.
    pub fn enter(&self, dir: &Path) {
        let mut folders = lock(&self.0);
        let lock_file = match fs::read(dir.join(LOCK_FILE)) {
            Ok(bytes) => Some(bytes),
            Err(error) if error.kind() == ErrorKind::NotFound && !dir.join(LOCK_FILE).is_symlink() => None,
            // What cannot be read cannot be put back, and must not be removed.
            Err(_) => return,
        };
        folders.entry(dir.to_owned()).or_insert_with(|| Untouched { lock_file, workspaces: workspaces(dir) });
    }
}

impl Drop for Traces {
    fn drop(&mut self) {
        for (dir, before) in lock(&self.0).iter() {
            let path = dir.join(LOCK_FILE);
            let restored = match &before.lock_file {
                unchanged if *unchanged == fs::read(&path).ok() => Ok(()),
                Some(bytes) => fs::write(&path, bytes),
                None => fs::remove_file(&path),
            };
            if let Err(error) = restored {
                tracing::warn!("the engine changed {}, which cannot be put back: {error}", path.display());
            }
            // A plan makes a folder for a new workspace. One that holds a state is not empty, and so stays.
            let is_new = |folder: &PathBuf| !before.workspaces.as_ref().is_some_and(|old| old.contains(folder));
            let new = workspaces(dir).into_iter().flatten().filter(is_new);
            for folder in new.chain(before.workspaces.is_none().then(|| dir.join(WORKSPACES))) {
                let _ = fs::remove_dir(folder);
            }
        }
    }
}

fn workspaces(dir: &Path) -> Option<BTreeSet<PathBuf>> {
    Some(dir.join(WORKSPACES).read_dir().ok()?.flatten().map(|entry| entry.path()).collect())
}

/// Names that only one stack at a time may hold, such as a folder that its set-up command writes to.
#[derive(Default)]
pub struct Claims {
    held: Mutex<BTreeSet<String>>,
    released: Condvar,
}

/// Some names, held until this is dropped.
pub struct Claim<'a> {
    claims: &'a Claims,
    names: BTreeSet<String>,
}

impl Claims {
    /// Waits until no other stack holds any of the names that `wanted` gives, and takes them all at once.
    pub fn take(&self, wanted: impl Fn() -> BTreeSet<String>) -> Claim<'_> {
        let mut names = BTreeSet::new();
        let is_taken = |held: &mut BTreeSet<String>| {
            names = wanted();
            !names.is_disjoint(held)
        };
        let mut held = self.released.wait_while(lock(&self.held), is_taken).unwrap_or_else(PoisonError::into_inner);
        held.extend(names.iter().cloned());
        Claim { claims: self, names }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        lock(&self.claims.held).retain(|name| !self.names.contains(name));
        self.claims.released.notify_all();
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

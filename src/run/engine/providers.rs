//! Lets the stacks of a run share each download of a provider.
//!
//! The engine's own cache is not safe to share: `init` writes over a package that its lock file does not vouch for,
//! even while another stack runs it. So each stack gets a cache of its own, with links to those shared packages that
//! `init` will take as they are. What it downloads is then moved to the shared cache, where it is never written again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{fs, io};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::checkout::{Claims, lock};
use super::locks::{LockedChecksums, checksum, locked, wants};
use crate::run::private;

/// A package is at `HOST/NAMESPACE/TYPE/VERSION/PLATFORM`.
const PACKAGE_DEPTH: usize = 5;

/// The providers that the stacks of a run share.
pub struct ProviderCache {
    /// The user's folder, or else a folder that lasts for the run.
    shared: PathBuf,
    _of_run: Option<TempDir>,
    /// What some `init` has fetched, by the names that `wants` gives.
    fetched: Mutex<BTreeSet<String>>,
    fetching: Claims,
    checksums: Mutex<BTreeMap<PathBuf, Option<String>>>,
}

/// One stack's cache.
pub struct OwnCache {
    folder: TempDir,
    /// No lock file vouches for any package, so the engine must be told to take them all the same.
    is_unlocked: bool,
}

impl ProviderCache {
    pub fn open(lasting: Option<&Path>) -> Result<Self> {
        let (shared, of_run) = match lasting {
            Some(folder) => (std::path::absolute(folder)?, None),
            None => private::folder().map(|folder| (folder.path().to_owned(), Some(folder)))?,
        };
        fs::create_dir_all(&shared).with_context(|| format!("cannot make the provider cache {}", shared.display()))?;
        Ok(Self {
            shared,
            _of_run: of_run,
            fetched: Mutex::default(),
            fetching: Claims::default(),
            checksums: Mutex::default(),
        })
    }

    /// Runs `init`, which says whether it succeeded, once no other is downloading what this one wants. `dirs` are the
    /// folders that it initialises: the stack's own, and under Terragrunt those of its dependencies.
    pub fn install(&self, dirs: &[&Path], init: impl FnOnce(&OwnCache) -> io::Result<bool>) -> io::Result<OwnCache> {
        let wanted: BTreeSet<String> = dirs.iter().flat_map(|dir| wants(dir)).collect();
        let _claim = self.fetching.take(|| &wanted - &lock(&self.fetched));
        let locks: Vec<LockedChecksums> = dirs.iter().filter_map(|dir| locked(dir)).collect();
        // It lies inside the shared one, so that a package can be moved there in one step.
        let folder = tempfile::Builder::new().prefix(".tfcheck-").tempdir_in(&self.shared)?;
        let own = OwnCache { folder, is_unlocked: locks.is_empty() };
        for package in packages(&self.shared).into_iter().filter(|package| self.is_vouched_for(package, &locks)) {
            // Without the link, as on Windows, the engine downloads the package itself.
            let _ = link(&self.shared.join(&package), &own.folder.path().join(&package));
        }
        if init(&own)? {
            self.share(own.folder.path())?;
            lock(&self.fetched).extend(wanted);
        }
        Ok(own)
    }

    fn is_vouched_for(&self, package: &Path, locks: &[LockedChecksums]) -> bool {
        let listed: Vec<_> = locks.iter().filter_map(|locked| locked.get(package.parent()?)).collect();
        if listed.is_empty() {
            return locks.is_empty();
        }
        let mut checksums = lock(&self.checksums);
        let known = checksums.entry(package.to_owned()).or_insert_with(|| checksum(&self.shared.join(package)).ok());
        known.as_ref().is_some_and(|checksum| listed.iter().all(|hashes| hashes.contains(checksum)))
    }

    /// Moves each package that the shared cache lacks there, and leaves a link in its place.
    fn share(&self, own: &Path) -> io::Result<()> {
        for package in packages(own).into_iter().filter(|_| cfg!(unix)) {
            let (from, to) = (own.join(&package), self.shared.join(&package));
            fs::create_dir_all(to.parent().unwrap_or(&self.shared))?;
            if !to.exists() && fs::rename(&from, &to).is_ok() {
                link(&to, &from)?;
            }
        }
        Ok(())
    }
}

impl OwnCache {
    pub fn give_to(&self, command: &mut Command) {
        const TAKES_ANY: &str = "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE";
        command.env("TF_PLUGIN_CACHE_DIR", self.folder.path());
        if self.is_unlocked {
            command.env(TAKES_ANY, "true");
        }
    }
}

/// The packages in a cache, by their paths from it.
fn packages(cache: &Path) -> Vec<PathBuf> {
    let children = |path: PathBuf| {
        let names = cache.join(&path).read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        names.filter(|name| !name.to_string_lossy().starts_with('.')).map(move |name| path.join(name))
    };
    let paths =
        (0..PACKAGE_DEPTH).fold(vec![PathBuf::new()], |paths, _| paths.into_iter().flat_map(children).collect());
    paths.into_iter().filter(|path| cache.join(path).is_dir()).collect()
}

fn link(target: &Path, at: &Path) -> io::Result<()> {
    fs::create_dir_all(at.parent().unwrap_or(at))?;
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, at);
    #[cfg(not(unix))]
    return std::os::windows::fs::symlink_dir(target, at);
}

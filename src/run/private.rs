//! Makes the folders that hold plans, logs and tokens.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use tempfile::TempDir;

/// A new folder outside the checkout that only this user can read. It is removed when it is dropped.
pub fn folder() -> Result<TempDir> {
    // A runner empties its own temporary folder after the job, even if tfcheck was killed.
    let of_runner = env::var_os("RUNNER_TEMP").map(PathBuf::from).filter(|folder| folder.is_dir());
    let parent = of_runner.unwrap_or_else(env::temp_dir);
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let made = builder.prefix("tfcheck-").tempdir_in(&parent);
    made.with_context(|| format!("cannot make a private folder in {}", parent.display()))
}

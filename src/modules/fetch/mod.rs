//! What tfcheck gets from elsewhere: remote modules, and the base of a change.
//!
//! An `Address` is a module's source, taken apart. A `Fetcher` turns addresses into folders: it asks a registry for the
//! version and its location (`registry.rs`), downloads with git or over HTTP (`git.rs`, `web.rs`, `archive.rs`), and
//! keeps the result in a `Store`. The command line's fetcher may go wherever its user can, with the user's tokens
//! (`cli_config.rs`). The action's fetcher follows addresses that a pull request chose, so `github.rs` confines it.

mod address;
mod archive;
mod cli_config;
mod fetcher;
mod git;
mod github;
mod once;
mod registry;
mod request;
mod store;
mod web;

use std::path::PathBuf;

use anyhow::{Context, Result};

pub use fetcher::Fetcher;
pub use github::GitHubAccess;
pub use store::cache_entry;

use crate::basics::module_source::without_credentials;

/// A package in a temporary folder, which goes when this does.
pub struct Download {
    _keep: Fetcher,
    /// The canonical path of the package.
    pub package: PathBuf,
    /// The canonical path of the module, inside the package.
    pub module: PathBuf,
}

/// Gets the module that a user names on the command line.
pub fn download(source: &str) -> Result<Download> {
    let fetcher = Fetcher::for_one_source()?;
    let (package, module) =
        fetcher.fetch_one(source).with_context(|| format!("cannot get the module {}", without_credentials(source)))?;
    Ok(Download { _keep: fetcher, package: package.dir.clone(), module })
}

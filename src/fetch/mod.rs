//! What the command line gets from elsewhere: a module from git or a registry, and the base of a change.

mod address;
mod archive;
pub mod base;
mod git;
mod registry;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use self::address::{Address, Package, without_credentials};
use self::registry::Web;

/// A package in a temporary folder, which goes when this does.
pub struct Download {
    _keep: TempDir,
    /// Both canonical.
    pub package: PathBuf,
    pub module: PathBuf,
}

pub fn download(source: &str) -> Result<Download> {
    let fetch_all = || {
        let keep = tempfile::tempdir().context("cannot make a temporary folder")?;
        let package = keep.path().canonicalize()?;
        let module = fetch(&Address::parse(source)?, &package)?.canonicalize()?;
        ensure!(module.starts_with(&package), "the folder after // leads outside the package");
        Ok(Download { _keep: keep, package, module })
    };
    fetch_all().with_context(|| format!("cannot get the module {}", without_credentials(source)))
}

/// Gives the module's folder.
fn fetch(address: &Address, into: &Path) -> Result<PathBuf> {
    let package = match &address.package {
        Package::Git { url, reference } => git::check_out(url, reference.as_deref(), into).map(|()| into.to_owned())?,
        Package::Archive { url, format } => {
            archive::unpack(&Web::new()?.get(url.parse()?, None)?.body, *format, into).map(|()| into.to_owned())?
        }
        Package::Registry { host, module, version } => {
            let location = Web::new()?.locate(host, module, version.as_deref())?;
            match Address::parse(&location) {
                Ok(stored) if !matches!(stored.package, Package::Registry { .. }) => fetch(&stored, into)?,
                _ => bail!(
                    "the registry keeps it at {}, which is neither git nor an archive",
                    without_credentials(&location)
                ),
            }
        }
    };
    address.folder.split('/').try_fold(package, |folder, name| {
        // `*` stands for the one folder that an archive wraps its files in.
        let inside = match name {
            "*" => folder.read_dir()?.flatten().map(|entry| entry.path()).find(|path| path.is_dir()),
            name => Some(folder.join(name)).filter(|path| path.is_dir()),
        };
        inside.with_context(|| format!("the package has no folder {}", address.folder))
    })
}

/// Follows remote module calls.
pub struct Fetcher {}

impl Fetcher {
    /// For the command line, which may fetch from anywhere that the user can.
    pub fn for_command_line() -> anyhow::Result<Self> {
        Ok(Self {})
    }
}

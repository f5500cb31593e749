//! The folders that the runner mounts into the container, and what is checked out there.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::variable;
use crate::config::{Flags, PlanLine, Settings};
use crate::file::Boundary;

pub struct Workspace {
    /// Canonical, as is `temp`.
    root: PathBuf,
    temp: Option<PathBuf>,
}

impl Workspace {
    pub fn find() -> Result<Self> {
        let root = variable("GITHUB_WORKSPACE").unwrap_or_else(|| ".".to_owned());
        Ok(Self {
            root: fs::canonicalize(&root).with_context(|| format!("cannot open the workspace {root}"))?,
            temp: variable("RUNNER_TEMP").and_then(|temp| fs::canonicalize(temp).ok()),
        })
    }

    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// Of the temporary folder, which also holds credentials, only what the workflow itself names may be read.
    pub fn settings(&self, directory: &str, flags: &Flags) -> Result<Settings> {
        let plans: Vec<String> = flags.plans.iter().map(|line| self.mounted_line(line)).collect();
        let config = flags.config.as_ref().map(|path| self.resolve(path));
        let fixed_parts = plans.iter().filter_map(|line| Some(fixed_part(&line.parse::<PlanLine>().ok()?.glob)));
        let named =
            fixed_parts.chain(config.clone()).filter(|path| path.is_absolute() && !path.starts_with(&self.root));
        let in_temp = |path: &PathBuf| self.temp.as_ref().is_some_and(|temp| path.starts_with(temp));
        let readable = named.filter_map(|path| path.canonicalize().ok()).filter(in_temp).chain([self.root.clone()]);
        let boundary = Boundary::Within(readable.collect());
        Settings::load(&self.resolve(directory), &Flags { plans, config, ..flags.clone() }, boundary)
    }

    /// The runner rewrites a host path only at the very start of an input, so later lines and named ones keep theirs.
    fn mounted_line(&self, line: &str) -> String {
        let Ok(PlanLine { name, glob }) = line.parse() else { return line.to_owned() };
        let Some(path) = self.mounted(&glob) else { return line.to_owned() };
        format!("{}{}", name.map(|name| name + "=").unwrap_or_default(), path.display())
    }

    /// On the host, the workspace is `WORK/REPOSITORY/REPOSITORY` and the temporary folder is `WORK/_temp`.
    fn mounted(&self, path: &str) -> Option<PathBuf> {
        if !path.starts_with('/') || self.temp.iter().chain([&self.root]).any(|at| Path::new(path).starts_with(at)) {
            return None;
        }
        let repository = variable("GITHUB_REPOSITORY")?;
        let name = repository.rsplit('/').next()?;
        let work = variable("RUNNER_WORKSPACE").and_then(|folder| Some(folder.rsplit_once('/')?.0.to_owned()));
        let path = work.and_then(|work| path.strip_prefix(&work)).unwrap_or(path);
        let below = |host: &str, mount: &Path| path.split_once(host).map(|(_, rest)| mount.join(rest));
        below(&format!("/{name}/{name}/"), &self.root).or_else(|| below("/_temp/", self.temp.as_ref()?))
    }

    /// Where the repository that holds `dir` is checked out: `actions/checkout` can be given a `path`.
    pub fn checkout(&self, dir: &Path) -> PathBuf {
        let inside = dir.ancestors().take_while(|folder| folder.starts_with(&self.root));
        inside.filter(|folder| folder.join(".git").is_dir()).last().unwrap_or(&self.root).to_owned()
    }

    /// Writes the report of `name`, and gives its path from the workspace.
    ///
    /// The container runs as root. So the file goes where the runner's user can delete it, not into a folder of its own.
    pub fn write_report(&self, name: &str, json: &[u8]) -> io::Result<String> {
        let mut file = tempfile::NamedTempFile::new_in(&self.root)?;
        file.write_all(json)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
            file.as_file().set_permissions(fs::Permissions::from_mode(0o644))?;
            let workspace = self.root.metadata()?;
            // Only root may give a file away, and only root needs to.
            let _ = fchown(file.as_file(), Some(workspace.uid()), Some(workspace.gid()));
        }
        // Renaming replaces a link that the change may have put under this name, where writing would follow it.
        let file_name = report_name(name);
        file.persist(self.root.join(&file_name))?;
        Ok(file_name)
    }

    /// So that no later step takes an earlier report for this run's.
    pub fn remove_report(&self, name: &str) {
        let _ = fs::remove_file(self.root.join(report_name(name)));
    }
}

/// The commit that is checked out at `root`.
pub fn checked_out(root: &Path) -> Option<String> {
    let read = |name: &str| Some(fs::read_to_string(root.join(".git").join(name)).ok()?.trim().to_owned());
    let head = read("HEAD")?;
    head.strip_prefix("ref: ").map_or_else(|| Some(head.clone()), read)
}

fn fixed_part(glob: &str) -> PathBuf {
    glob.split_inclusive('/').take_while(|part| !part.contains(PlanLine::WILDCARDS)).collect::<String>().into()
}

/// Not hidden, since `actions/upload-artifact` skips hidden files.
fn report_name(name: &str) -> String {
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let digest: String = Sha256::digest(name).iter().take(4).map(|byte| format!("{byte:02x}")).collect();
    format!("tfcheck-{:.60}-{digest}.json", words.join("-").to_ascii_lowercase())
}

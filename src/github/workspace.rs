//! The folders that the runner mounts into the container, and what is checked out there.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use super::environment::Environment;
use crate::basics::file::{self, Boundary};
use crate::basics::prose::code;
use crate::config::{Flags, PlanLine, Settings};

/// The folders that the action may read and write.
pub struct Workspace {
    /// This path is canonical, as is `temp`.
    root: PathBuf,
    temp: Option<PathBuf>,
    /// The repository's name without its owner, and the host's folder that holds the workspace.
    repository_name: Option<String>,
    host_work: Option<String>,
    report_path: Option<PathBuf>,
}

impl Workspace {
    pub fn find(environment: &Environment) -> Result<Self> {
        let root = environment.workspace.as_deref().unwrap_or(".");
        Ok(Self {
            root: fs::canonicalize(root).with_context(|| format!("cannot open the workspace {root}"))?,
            temp: environment.runner_temp.as_ref().and_then(|temp| fs::canonicalize(temp).ok()),
            repository_name: environment.repository.as_ref().and_then(|name| Some(name.rsplit('/').next()?.to_owned())),
            report_path: environment.report_path.clone(),
            host_work: environment.runner_workspace.as_ref().and_then(|path| Some(path.rsplit_once('/')?.0.to_owned())),
        })
    }

    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// Of the temporary folder, which also holds credentials, only what the workflow itself names may be read.
    pub fn settings(&self, directory: &str, flags: &Flags, logs: &[PlanLine]) -> Result<Settings> {
        let plans: Vec<String> = flags.plans.iter().map(|line| self.mounted_line(line)).collect();
        let config = flags.config.as_ref().map(|path| self.resolve(path));
        let fixed_parts = plans.iter().filter_map(|line| Some(fixed_part(&line.parse::<PlanLine>().ok()?.glob)));
        let fixed_parts = fixed_parts.chain(logs.iter().map(|line| fixed_part(&line.glob)));
        let named =
            fixed_parts.chain(config.clone()).filter(|path| path.is_absolute() && !path.starts_with(&self.root));
        let in_temp = |path: &PathBuf| self.temp.as_ref().is_some_and(|temp| path.starts_with(temp));
        let readable = named.filter_map(|path| path.canonicalize().ok()).filter(in_temp).chain([self.root.clone()]);
        let boundary = Boundary::Within(readable.collect());
        Settings::load(&self.resolve(directory), &Flags { plans, config, ..flags.clone() }, boundary)
    }

    /// The runner rewrites a host path only at the very start of an input, so later lines and named ones keep theirs.
    pub fn mounted_line(&self, line: &str) -> String {
        let Ok(PlanLine { name, glob }) = line.parse() else { return line.to_owned() };
        let Some(path) = self.mounted(&glob) else { return line.to_owned() };
        format!("{}{}", name.map(|name| name + "=").unwrap_or_default(), path.display())
    }

    /// On the host, the workspace is `WORK/REPOSITORY/REPOSITORY` and the temporary folder is `WORK/_temp`.
    fn mounted(&self, path: &str) -> Option<PathBuf> {
        if !path.starts_with('/') || self.temp.iter().chain([&self.root]).any(|at| Path::new(path).starts_with(at)) {
            return None;
        }
        let name = self.repository_name.as_ref()?;
        let path = self.host_work.as_ref().and_then(|work| path.strip_prefix(work)).unwrap_or(path);
        let below = |host: &str, mount: &Path| path.split_once(host).map(|(_, rest)| mount.join(rest));
        below(&format!("/{name}/{name}/"), &self.root).or_else(|| below("/_temp/", self.temp.as_ref()?))
    }

    /// Where the repository that holds `dir` is checked out: `actions/checkout` can be given a `path`.
    pub fn checkout(&self, dir: &Path) -> PathBuf {
        let inside = dir.ancestors().take_while(|folder| folder.starts_with(&self.root));
        inside.filter(|folder| folder.join(".git").is_dir()).last().unwrap_or(&self.root).to_owned()
    }

    /// The folder that the input `directory` names, from the top of its repository.
    pub fn path_from_top(&self, directory: &str) -> String {
        let dir = self.resolve(directory).canonicalize().unwrap_or_else(|_| file::tidy(&self.resolve(directory)));
        file::relative(&dir, &self.checkout(&dir))
    }

    /// Writes the report of `name`, and gives its path from the workspace.
    ///
    /// The container runs as root. So the file goes where the runner's user can delete it, not into a folder of its own.
    pub fn write_report(&self, name: &str, json: &[u8]) -> io::Result<String> {
        let file_name = self.report_path.as_ref().map_or_else(|| report_name(name), |path| path.display().to_string());
        self.replace(&self.root.join(&file_name), json)?;
        Ok(file_name)
    }

    pub fn has_report(&self, name: &str) -> bool {
        self.root.join(report_name(name)).exists()
    }

    /// The place of a file that an input asks for. No link in the change can lead it out of the workspace.
    pub fn place_for(&self, input: &str) -> Result<PathBuf> {
        let path = file::tidy(&self.mounted(input).unwrap_or_else(|| self.resolve(input)));
        let existing = path.ancestors().skip(1).find(|folder| folder.symlink_metadata().is_ok());
        let real = existing.and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
        ensure!(
            self.temp.iter().chain([&self.root]).any(|at| real.starts_with(at)),
            "{} is outside the workspace",
            code(input)
        );
        ensure!(!path.is_dir(), "{} is a folder; name a file, such as `tfcheck.sarif`", code(input));
        Ok(path)
    }

    /// Writes a file that the runner's user can read and delete, with the folders that it needs.
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let missing: Vec<&Path> = path.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
        for folder in missing.into_iter().rev() {
            fs::create_dir(folder)?;
            self.hand_over(folder, 0o755)?;
        }
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&self.root))?;
        file.write_all(bytes)?;
        self.hand_over(file.path(), 0o644)?;
        // Renaming replaces a link that the change may have put under this name, where writing would follow it.
        file.persist(path)?;
        Ok(())
    }

    #[cfg(unix)]
    fn hand_over(&self, path: &Path, mode: u32) -> io::Result<()> {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
        fs::set_permissions(path, fs::Permissions::from_mode(mode))?;
        let workspace = self.root.metadata()?;
        // Only root may give a file away, and only root needs to.
        let _ = chown(path, Some(workspace.uid()), Some(workspace.gid()));
        Ok(())
    }

    #[cfg(not(unix))]
    fn hand_over(&self, _path: &Path, _mode: u32) -> io::Result<()> {
        Ok(())
    }

    /// Removes the report, so that no later step takes an earlier report for this run's.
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

/// The name is not a hidden one, since `actions/upload-artifact` skips hidden files.
fn report_name(name: &str) -> String {
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let digest: String = Sha256::digest(name).iter().take(4).map(|byte| format!("{byte:02x}")).collect();
    format!("tfcheck-{:.60}-{digest}.json", words.join("-").to_ascii_lowercase())
}

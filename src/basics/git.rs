//! Runs the `git` program.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::module_source::without_credentials;

/// The standard output of a command that succeeds.
pub fn run(dir: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let mut git = Command::new("git");
    git.args(args).current_dir(dir).stdin(Stdio::null()).env("GIT_TERMINAL_PROMPT", "0");
    // A server that stops sending must not hold up the run for ever.
    git.env("GIT_HTTP_LOW_SPEED_LIMIT", "1").env("GIT_HTTP_LOW_SPEED_TIME", "60");
    // A hook sets these for its own repository.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let output = git.output().context("cannot run git; is it installed?")?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let reason =
            said.lines().find(|line| line.starts_with("fatal:") || line.starts_with("error:")).unwrap_or(said.trim());
        bail!("git says: {}", without_credentials(reason));
    }
    Ok(output.stdout)
}

/// The one line that a command prints.
pub fn ask(dir: &Path, args: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&run(dir, args)?).trim_end_matches(['\r', '\n']).to_owned())
}

//! Runs the `git` program.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::address::without_credentials;

/// The standard output of a command that succeeds.
pub fn run(dir: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let mut git = Command::new("git");
    git.args(args).current_dir(dir).stdin(Stdio::null()).env("GIT_TERMINAL_PROMPT", "0");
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

/// Checks out `reference`, or the default branch, into the empty folder `into`.
pub fn check_out(url: &str, reference: Option<&str>, into: &Path) -> Result<()> {
    let reference = reference.unwrap_or("HEAD");
    ensure!(!reference.starts_with('-'), "{reference:?} is not a branch, tag or commit");
    run(into, &["init", "--quiet"])?;
    run(into, &["remote", "add", "--", "origin", url])?;
    // A server gives a shallow copy of a branch or tag, but not of a shortened commit id.
    let commit = match run(into, &["fetch", "--quiet", "--depth=1", "origin", reference]) {
        Ok(_) => "FETCH_HEAD",
        Err(error) if !reference.bytes().all(|byte| byte.is_ascii_hexdigit()) => return Err(error),
        Err(_) => run(into, &["fetch", "--quiet", "--tags", "origin"]).map(|_| reference)?,
    };
    run(into, &["checkout", "--quiet", "--detach", commit])?;
    if into.join(".gitmodules").exists()
        && let Err(error) = run(into, &["submodule", "update", "--quiet", "--init", "--recursive"])
    {
        tracing::warn!("the submodules are missing: {error:#}");
    }
    Ok(())
}

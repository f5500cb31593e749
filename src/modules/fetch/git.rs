//! Gets a module from a git repository.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::basics::git::{ask, run};

/// The commit that `reference`, or the default branch, stands for. It is `None` if only a download can tell.
pub fn commit(url: &str, reference: Option<&str>) -> Result<Option<String>> {
    let reference = checked(reference)?;
    if matches!(reference.len(), 40 | 64) && reference.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(Some(reference.to_lowercase()));
    }
    let listed = ask(&std::env::temp_dir(), &["ls-remote", "--", url, reference, &format!("{reference}^{{}}")])?;
    let find = |name: &String| listed.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix('\t'));
    // This is the order in which git tries a name. `^{}` marks the commit of an annotated tag.
    let names = ["", "refs/", "refs/tags/", "refs/heads/"].map(|start| format!("{start}{reference}"));
    Ok(names.iter().find_map(|name| find(&format!("{name}^{{}}")).or_else(|| find(name))).map(str::to_owned))
}

fn checked(reference: Option<&str>) -> Result<&str> {
    let reference = reference.unwrap_or("HEAD");
    ensure!(!reference.starts_with('-'), "{reference:?} is not a branch, tag or commit");
    Ok(reference)
}

/// Checks out `reference`, or the default branch, into the empty folder `into`.
pub fn check_out(url: &str, reference: Option<&str>, into: &Path) -> Result<()> {
    let reference = checked(reference)?;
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
    // Git's own files hold the URL, with any password in it, and must not stay in a cache.
    std::fs::remove_dir_all(into.join(".git")).context("cannot remove git's files from the download")
}

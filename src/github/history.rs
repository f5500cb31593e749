//! What lies between two commits of a branch: the pull requests that were merged, and the files that changed.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::client::{Client, Error, PAGE_SIZE, Result};
use super::files::MAX_COMPARED_FILES;
use super::pull::{Commit, Pull};
use super::url;
use crate::review::forge::BranchHistory;

const MAX_PAGES: usize = 20;
/// Each commit of the branch itself costs a request.
const MAX_COMMITS: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Compared {
    status: String,
    total_commits: usize,
    commits: Vec<ListedCommit>,
    files: Vec<ListedFile>,
}

#[derive(Deserialize)]
struct ListedCommit {
    sha: String,
    #[serde(default)]
    parents: Vec<Commit>,
}

#[derive(Deserialize)]
struct ListedFile {
    filename: String,
}

/// What `head` holds and `base` does not, oldest first. The pull request of the commit `known` is not looked up.
pub fn between(client: &Client, base: &str, head: &str, known: Option<&str>) -> Result<BranchHistory> {
    let page = |number| compare(client, base, head, &format!("per_page={PAGE_SIZE}&page={number}"));
    let Compared { total_commits, mut commits, files, status } = match page(1) {
        Err(error) if error.is_not_found() => {
            return Ok(BranchHistory { doubt: Some("the branch or the commit is gone"), ..BranchHistory::default() });
        }
        first => first?,
    };
    let too_many = || Error::Unavailable(format!("more than {MAX_COMMITS} commits lie between"));
    if total_commits > MAX_PAGES * PAGE_SIZE {
        return Err(too_many());
    }
    for number in 2..=total_commits.div_ceil(PAGE_SIZE) {
        commits.extend(page(number)?.commits);
    }
    let commits = on_branch(&commits);
    if commits.len() > MAX_COMMITS {
        return Err(too_many());
    }
    let (mut pulls, mut seen, mut has_direct_push) = (Vec::new(), HashSet::new(), false);
    for commit in commits.iter().filter(|commit| Some(**commit) != known) {
        let mut merged = client.list::<Pull>(&format!("commits/{}/pulls", url::part(commit)))?;
        merged
            .retain(|pull| !pull.is_open() && pull.merge_commit_sha.as_deref().is_some_and(|it| commits.contains(&it)));
        has_direct_push |= merged.is_empty();
        pulls.extend(merged.iter().filter(|pull| seen.insert(pull.number)).map(Pull::for_review));
    }
    let doubt = if !holds_base(&status) {
        Some("the branch no longer holds the commit")
    } else if has_direct_push && files.len() >= MAX_COMPARED_FILES {
        Some("a commit came without a pull request, and GitHub does not list all the files that changed")
    } else {
        None
    };
    Ok(BranchHistory { pulls, files: files.into_iter().map(|file| file.filename).collect(), doubt })
}

pub fn is_ancestor(client: &Client, commit: &str, head: &str) -> Result<bool> {
    Ok(holds_base(&compare(client, commit, head, "per_page=1")?.status))
}

fn holds_base(status: &str) -> bool {
    matches!(status, "ahead" | "identical")
}

fn compare(client: &Client, base: &str, head: &str, query: &str) -> Result<Compared> {
    client.get(&format!("compare/{}...{}?{query}", url::part(base), url::path(head)))
}

/// The commits that were made on the branch itself, oldest first. The others came with a merge commit.
fn on_branch(commits: &[ListedCommit]) -> Vec<&str> {
    if commits.iter().all(|commit| commit.parents.len() < 2) {
        return commits.iter().map(|commit| commit.sha.as_str()).collect();
    }
    let by_sha: HashMap<&str, &ListedCommit> = commits.iter().map(|commit| (commit.sha.as_str(), commit)).collect();
    let first_parent = |commit: &&ListedCommit| by_sha.get(commit.parents.first()?.sha.as_str()).copied();
    let chain = std::iter::successors(commits.last(), first_parent).take(commits.len());
    let mut shas: Vec<&str> = chain.map(|commit| commit.sha.as_str()).collect();
    shas.reverse();
    shas
}

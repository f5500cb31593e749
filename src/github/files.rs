//! The files that a change touches, and their content before it, as the API gives them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use super::client::{Client, Error, PAGE_SIZE, Result};
use super::pull::{Commit, Pull};
use super::url;
use crate::basics::base::Before;
use crate::basics::base::forge::{ChangedFile, FileList};

/// GitHub ends its lists here, without saying so.
const MAX_PULL_FILES: usize = 3_000;
pub const MAX_COMPARED_FILES: usize = 300;

#[derive(Deserialize)]
struct File {
    filename: String,
    status: String,
    previous_filename: Option<String>,
}

/// The files of a pull request.
pub fn of_pull(client: &Client, pull: &Pull) -> Result<FileList> {
    let too_many = format!("GitHub lists at most {MAX_PULL_FILES} changed files");
    let promised = pull.changed_files.unwrap_or(0);
    if promised > MAX_PULL_FILES {
        return Ok(FileList::unknown(too_many));
    }
    let files = client.list(&format!("pulls/{}/files", pull.number))?;
    let doubt = match files.len() {
        MAX_PULL_FILES.. => Some(too_many),
        listed if listed < promised => Some(format!("GitHub lists {listed} of {promised} changed files")),
        _ => None,
    };
    Ok(list(files, doubt))
}

/// As much of a pull request's files as one request gives.
pub fn of_pull_at_once(client: &Client, pull: &Pull) -> Result<FileList> {
    let doubt = "a job that only makes a report does not list so many changed files".to_owned();
    match pull.changed_files {
        Some(MAX_COMPARED_FILES..) => Ok(FileList::unknown(doubt)),
        Some(promised) if promised > PAGE_SIZE => {
            // An outdated base adds files that the pull request does not touch.
            let compared = between(client, &pull.base.sha, &pull.head.sha)?.0;
            Ok(if compared.files.len() == promised { compared } else { FileList::unknown(doubt) })
        }
        promised => {
            let files: Vec<File> = client.get(&format!("pulls/{}/files?per_page={PAGE_SIZE}", pull.number))?;
            let is_whole = promised.map_or(files.len() < PAGE_SIZE, |promised| files.len() == promised);
            Ok(list(files, (!is_whole).then_some(doubt)))
        }
    }
}

/// What `head` changes since it parted from `base`, and whether it holds every commit of `base`.
pub fn between(client: &Client, base: &str, head: &str) -> Result<(FileList, bool)> {
    #[derive(Deserialize)]
    struct ComparedFiles {
        files: Vec<File>,
        status: Option<String>,
    }
    // Paging is over commits; the first page has all the files.
    let path = format!("compare/{}...{}?per_page=1", url::part(base), url::part(head));
    let ComparedFiles { files, status } = client.get(&path)?;
    let doubt =
        (files.len() >= MAX_COMPARED_FILES).then(|| format!("GitHub compares at most {MAX_COMPARED_FILES} files"));
    Ok((list(files, doubt), !matches!(status.as_deref(), Some("behind" | "diverged"))))
}

/// The commit that `merge` merges `head` onto, or `None` if GitHub knows it as no such merge.
pub fn first_parent(client: &Client, merge: &str, head: &str) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Merge {
        parents: Vec<Commit>,
    }
    match client.get::<Merge>(&format!("git/commits/{}", url::part(merge))) {
        Ok(Merge { parents }) => match &parents[..] {
            [first, second] if second.sha == head => Ok(Some(first.sha.clone())),
            _ => Ok(None),
        },
        Err(error) if error.is_not_found() => Ok(None),
        Err(error) => Err(error),
    }
}

/// A file at `commit`, by its path from the repository's root.
pub fn content(client: &Client, commit: &str, path: &str) -> Result<Before> {
    #[derive(Deserialize)]
    struct Blob {
        sha: Option<String>,
        encoding: Option<String>,
        content: Option<String>,
    }
    let blob = match client.get::<Blob>(&format!("contents/{}?ref={}", url::path(path), url::part(commit))) {
        Err(error) if error.is_not_found() => return Ok(Before::Absent),
        // A file of more than 1 MB comes without its content.
        Ok(Blob { sha: Some(sha), encoding: Some(encoding), .. }) if encoding == "none" => {
            client.get(&format!("git/blobs/{}", url::part(&sha)))?
        }
        blob => blob?,
    };
    let bytes = blob.content.and_then(|text| BASE64_STANDARD.decode(text.replace('\n', "")).ok());
    bytes.map(Before::Content).ok_or_else(|| Error::Unavailable("it is not a plain file".to_owned()))
}

fn list(files: Vec<File>, doubt: Option<String>) -> FileList {
    let changed = |file: File| ChangedFile {
        path: file.filename,
        is_new: matches!(file.status.as_str(), "added" | "copied" | "renamed"),
        renamed_from: file.previous_filename.filter(|_| file.status == "renamed"),
    };
    FileList { files: files.into_iter().map(changed).collect(), doubt }
}

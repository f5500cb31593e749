//! The files that a change touches, and their content before it. Whatever stays in doubt widens the check.

use std::path::{Path, PathBuf};

use anyhow::Context;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::StatusCode;
use rayon::prelude::*;
use serde::Deserialize;

use super::client::{Client, Error, Result};
use super::pull::Pull;
use super::runner::Runner;
use super::{url_part, url_path, variable};
use crate::base::{Base, Before};
use crate::config::{Flags, Settings};
use crate::prose::code;
use crate::{file, module};

/// GitHub ends its lists here, without saying so.
const MAX_PULL_FILES: usize = 3_000;
const MAX_COMPARED_FILES: usize = 300;
/// Half of what a workflow's token may request in an hour.
const MAX_CONTENTS: usize = 500;
/// Of a configuration or a workflow.
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
pub struct ChangedFile {
    filename: String,
    status: String,
    previous_filename: Option<String>,
}

/// The changed files, or why they are not all known.
pub type Listing = std::result::Result<Vec<ChangedFile>, String>;

pub fn of_pull(client: &Client, pull: &Pull) -> Listing {
    let too_many = || format!("GitHub lists at most {MAX_PULL_FILES} changed files");
    let promised = pull.changed_files.unwrap_or(0);
    if promised > MAX_PULL_FILES {
        return Err(too_many());
    }
    let files = client.list(&format!("pulls/{}/files", pull.number)).map_err(unlisted)?;
    match files.len() {
        MAX_PULL_FILES.. => Err(too_many()),
        listed if listed < promised => Err(format!("GitHub lists {listed} of {promised} changed files")),
        _ => Ok(files),
    }
}

pub fn between(client: &Client, base: &str, head: &str) -> Listing {
    #[derive(Deserialize)]
    struct Comparison {
        files: Vec<ChangedFile>,
    }
    // Paging is over commits; the first page has all the files.
    let path = format!("compare/{}...{}?per_page=1", url_part(base), url_part(head));
    let Comparison { files } = client.get(&path).map_err(unlisted)?;
    match files.len() {
        MAX_COMPARED_FILES.. => Err(format!("GitHub compares at most {MAX_COMPARED_FILES} files")),
        _ => Ok(files),
    }
}

fn unlisted(error: Error) -> String {
    format!("the changed files cannot be listed ({error})")
}

/// The repository at the commit that the change is merged onto.
pub struct BaseReader<'a> {
    pub client: &'a Client,
    pub commit: &'a str,
    /// Where the repository is checked out.
    pub root: &'a Path,
}

impl BaseReader<'_> {
    /// Fails only if the change may edit the configuration and the base's cannot be read.
    pub fn base(&self, listing: Listing, settings: &Settings, runner: &Runner) -> anyhow::Result<Base> {
        let mut base = Base::default();
        let mut doubt = listing.as_ref().err().cloned();
        for file in listing.into_iter().flatten() {
            let is_new = matches!(file.status.as_str(), "added" | "copied" | "renamed");
            // A name that one file leaves and another takes did exist before.
            base.files.entry(self.root.join(file.filename)).or_insert(if is_new {
                Before::Absent
            } else {
                Before::Unread
            });
            if let Some(previous) = file.previous_filename.filter(|_| file.status == "renamed") {
                base.files.insert(self.root.join(previous), Before::Unread);
            }
        }
        self.add_configuration(&mut base, doubt.is_some(), settings)?;
        if doubt.is_none() {
            doubt = self.add_contents(&mut base).err();
        }
        if let Some(doubt) = doubt {
            base.truncated = true;
            runner.warn(&format!("Every module counts as changed, because {doubt}."));
        }
        Ok(base)
    }

    /// Whether the running workflow spells out a matrix that its base version does not.
    pub fn lacks_matrix(&self, base: &Base, flags: &Flags, settings: &Settings) -> bool {
        let name = variable("GITHUB_WORKFLOW_REF").unwrap_or_default();
        let file = name.split('@').next().and_then(|name| name.splitn(3, '/').nth(2));
        let Some(path) = file.map(|file| self.root.join(file)).filter(|path| base.files.contains_key(path)) else {
            return false;
        };
        let now = settings.boundary.read(&path, MAX_FILE_BYTES).unwrap_or_default();
        let spells = |bytes: &[u8], line: &str| memchr::memmem::find(bytes, line.as_bytes()).is_some();
        let lines = flags
            .terraform
            .iter()
            .chain(&flags.opentofu)
            .chain(&flags.providers)
            .flat_map(|list| list.lines().map(str::trim));
        let lines: Vec<&str> = lines.filter(|line| spells(&now, line)).collect();
        !lines.is_empty()
            && !matches!(self.content(&path), Ok(Before::Content(old)) if lines.iter().all(|line| spells(&old, line)))
    }

    fn add_configuration(&self, base: &mut Base, is_unlisted: bool, settings: &Settings) -> anyhow::Result<()> {
        for path in settings.config_paths.iter().filter(|path| path.starts_with(self.root)) {
            let is_listed = base.files.get(path) == Some(&Before::Unread);
            // A change edits a linked file under the name of its target, and GitHub follows the link too.
            let is_link_to_edit = path.is_symlink() && path.canonicalize().is_ok_and(|to| base.files.contains_key(&to));
            if !(is_listed || is_link_to_edit || is_unlisted) {
                continue;
            }
            let before = self.content(path).and_then(|before| match before {
                Before::Absent if is_listed => Err(Error::Refused(StatusCode::NOT_FOUND, String::new())),
                before => Ok(before),
            });
            let before = before.with_context(|| {
                let name = code(file::relative(path, self.root));
                format!(
                    "the base's {name} is needed to see that this change does not weaken the gate. \
                     Give the job `contents: read`, or run it again"
                )
            })?;
            let now = settings.boundary.read(path, MAX_FILE_BYTES).map_or(Before::Absent, Before::Content);
            if is_listed || before != now {
                base.files.insert(path.clone(), before);
            }
        }
        Ok(())
    }

    fn add_contents(&self, base: &mut Base) -> std::result::Result<(), String> {
        if let Some(folder) = base.files.keys().find(|path| path.is_dir()) {
            return Err(format!("the submodule or link {} changed", code(file::relative(folder, self.root))));
        }
        let unread = base.files.iter_mut().filter(|(_, before)| **before == Before::Unread);
        let needed: Vec<(&PathBuf, &mut Before)> =
            unread.filter(|(path, _)| module::needs_base_content(path)).collect();
        if needed.len() > MAX_CONTENTS {
            return Err(format!("more than {MAX_CONTENTS} of their files changed"));
        }
        needed.into_par_iter().try_for_each(|(path, before)| {
            let unread =
                |error| format!("the base's {} cannot be read ({error})", code(file::relative(path, self.root)));
            *before = self.content(path).map_err(unread)?;
            Ok(())
        })
    }

    fn content(&self, path: &Path) -> Result<Before> {
        #[derive(Deserialize)]
        struct Blob {
            sha: Option<String>,
            encoding: Option<String>,
            content: Option<String>,
        }
        let path = format!("contents/{}?ref={}", url_path(&file::relative(path, self.root)), url_part(self.commit));
        let blob = match self.client.get::<Blob>(&path) {
            Err(Error::Refused(StatusCode::NOT_FOUND, _)) => return Ok(Before::Absent),
            // A file of more than 1 MB comes without its content.
            Ok(Blob { sha: Some(sha), encoding: Some(encoding), .. }) if encoding == "none" => {
                self.client.get(&format!("git/blobs/{}", url_part(&sha)))?
            }
            blob => blob?,
        };
        let bytes = blob.content.and_then(|text| BASE64_STANDARD.decode(text.replace('\n', "")).ok());
        bytes.map(Before::Content).ok_or_else(|| Error::Unavailable("it is not a plain file".to_owned()))
    }
}

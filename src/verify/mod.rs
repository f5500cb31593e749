//! `--verify`: asks the installed engines about a module, each on its own copy.

mod engine;
mod installed;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use ignore::WalkBuilder;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::file::Boundary;
use crate::report::{Outcome, Verification};
use crate::version::{Matrix, Release};

/// What an engine would download again, be misled by, or should not be handed.
const NOT_COPIED: [&str; 8] = [
    ".git",
    ".terraform",
    ".terragrunt-cache",
    "node_modules",
    ".terraform.lock.hcl",
    ".terraform-version",
    ".opentofu-version",
    "terraform.tfstate",
];

pub struct ModuleTree<'a> {
    /// Canonical, as are the folders of the modules that it calls.
    pub module: &'a Path,
    pub called: Vec<PathBuf>,
    pub boundary: &'a Boundary,
}

/// One verification for each release of the matrix. With no matrix, every installed engine is tried too.
pub fn run(subject: &ModuleTree, matrix: &Matrix, timeout: Duration) -> Result<Vec<Verification>> {
    let installed = installed::find();
    let mut releases: BTreeSet<Release> = matrix.targets().into_iter().collect();
    if matrix.is_empty() {
        releases.retain(|target| !installed.keys().any(|release| release.same_minor(*target)));
        releases.extend(installed.keys());
    }
    let progress = ProgressBar::new(releases.iter().filter(|release| installed.contains_key(release)).count() as u64);
    progress.set_style(ProgressStyle::with_template("Verifying {bar:30} {pos}/{len} {elapsed}")?);
    progress.enable_steady_tick(Duration::from_millis(500));
    let verification = |release: Release| {
        let Some(program) = installed.get(&release) else {
            return Ok(Verification { release, outcome: Outcome::NotInstalled, inferred: None, error: None });
        };
        let scratch = tempfile::tempdir()?;
        let copy = subject.copy(scratch.path()).context("cannot copy the module")?;
        let (outcome, error) = engine::validate(program, release, &copy, timeout);
        progress.inc(1);
        Ok(Verification { release, outcome, inferred: None, error })
    };
    let verifications =
        releases.into_iter().collect::<Vec<_>>().into_par_iter().with_max_len(1).map(verification).collect();
    progress.finish_and_clear();
    verifications
}

impl ModuleTree<'_> {
    /// Copies the module and those that it calls, as they lie to each other, and gives the module's copy.
    fn copy(&self, into: &Path) -> Result<PathBuf> {
        let holds_all = |folder: &&Path| self.called.iter().all(|called| called.starts_with(folder));
        let top = self.module.ancestors().find(holds_all).unwrap_or(self.module);
        let folders: BTreeSet<&Path> = self.called.iter().map(PathBuf::as_path).chain([self.module]).collect();
        for folder in folders.iter().filter(|folder| !folder.ancestors().skip(1).any(|above| folders.contains(above))) {
            let (boundary, scratch) = (self.boundary.clone(), into.to_owned());
            let is_copied = move |entry: &ignore::DirEntry| {
                !NOT_COPIED.iter().any(|name| entry.file_name() == *name)
                    && entry.path() != scratch
                    && boundary.check(entry.path()).is_ok()
            };
            // Links are copied as what they lead to, so that the engine cannot write through one.
            for entry in WalkBuilder::new(folder)
                .standard_filters(false)
                .follow_links(true)
                .filter_entry(is_copied)
                .build()
                .flatten()
            {
                let target = into.join(entry.path().strip_prefix(top)?);
                if entry.path().is_dir() {
                    fs::create_dir_all(target)?;
                } else if entry.path().is_file() {
                    fs::copy(entry.path(), target)?;
                }
            }
        }
        Ok(into.join(self.module.strip_prefix(top)?))
    }
}

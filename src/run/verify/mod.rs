//! `--verify`: asks the installed engines about a module, each on its own copy.
//!
//! `installed.rs` finds the engines, `copy.rs` makes the copies, and `engine.rs` runs `init` and `validate` in one.
//! What an engine says replaces the inference only where it is evidence about the version. This file weighs a
//! failure, which may be the module's on every version. `sight.rs` weighs a pass, which may have missed the fault.

mod copy;
mod engine;
pub(super) mod installed;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

pub use copy::Sources;

use crate::basics::version::{Matrix, Release};
use crate::report::{Doubt, Outcome, Support, Verification};

/// How many engines outside the matrix are tried, to learn whether a failure comes from the version.
const MAX_CONTROLS: usize = 2;

/// One module to verify.
pub struct VerifyJob<'a> {
    pub sources: Sources,
    /// What tfcheck has inferred for a release.
    pub inferred: &'a (dyn Fn(Release) -> Option<Support> + Sync),
    /// How long one engine may take.
    pub timeout: Duration,
}

impl VerifyJob<'_> {
    /// One verification for each release of the matrix. With no matrix, every installed engine is tried too.
    pub fn run(&self, matrix: &Matrix) -> Result<Vec<Verification>> {
        let installed = installed::find();
        let mut releases: BTreeSet<Release> = matrix.targets().into_iter().collect();
        if matrix.is_empty() {
            releases.retain(|target| !installed.keys().any(|release| release.same_minor(*target)));
            releases.extend(installed.keys());
        }
        let to_run = releases.iter().filter(|release| installed.contains_key(release)).count();
        let progress = ProgressBar::new(to_run as u64);
        progress.set_style(ProgressStyle::with_template("Verifying {bar:30} {pos}/{len} {elapsed}")?);
        progress.enable_steady_tick(Duration::from_millis(500));
        let verify = |release: &Release| {
            let Some(program) = installed.get(release) else {
                return Ok(Verification::new(*release, Outcome::NotInstalled, (self.inferred)(*release), None));
            };
            let verification = self.try_on(*release, program);
            progress.inc(1);
            verification
        };
        let in_order: Vec<&Release> = releases.iter().collect();
        let verified: Result<Vec<Verification>> = in_order.into_par_iter().with_max_len(1).map(verify).collect();
        let weighed = verified.and_then(|verified| self.weigh_failures(verified, &installed));
        progress.finish_and_clear();
        weighed
    }

    fn try_on(&self, release: Release, program: &Path) -> Result<Verification> {
        let scratch = tempfile::tempdir()?;
        let copy = self.sources.copy(scratch.path()).context("cannot copy the module")?;
        let (outcome, error) = engine::validate(program, release, &copy, self.timeout);
        Ok(Verification::new(release, outcome, (self.inferred)(release), error))
    }

    /// A failure that tfcheck did not foresee counts only if the engine names a version cause, or if the same copy
    /// passes on another version.
    fn weigh_failures(
        &self,
        verified: Vec<Verification>,
        installed: &BTreeMap<Release, PathBuf>,
    ) -> Result<Vec<Verification>> {
        let needs_control = |it: &Verification| {
            let is_foreseen = matches!(it.inferred, Some(Support::Broken | Support::Refused));
            it.outcome == Outcome::Broken && !is_foreseen && !it.error.as_deref().is_some_and(engine::names_version)
        };
        if !verified.iter().any(needs_control) || self.passes_somewhere(&verified, installed)? {
            return Ok(verified);
        }
        let weigh = |it: Verification| if needs_control(&it) { it.doubted(Doubt::PassesNowhere) } else { it };
        Ok(verified.into_iter().map(weigh).collect())
    }

    /// If no engine of the matrix passed, it tries the newest others that should.
    fn passes_somewhere(&self, verified: &[Verification], installed: &BTreeMap<Release, PathBuf>) -> Result<bool> {
        if verified.iter().any(|it| it.outcome == Outcome::Supported) {
            return Ok(true);
        }
        let is_untried = |release: Release| verified.iter().all(|it| it.release != release);
        let mut controls: Vec<(&Release, &PathBuf)> = installed.iter().collect();
        controls.retain(|(release, _)| is_untried(**release) && (self.inferred)(**release) == Some(Support::Supported));
        controls.sort_by_key(|(release, _)| Reverse(release.version()));
        for (release, program) in controls.into_iter().take(MAX_CONTROLS) {
            if self.try_on(*release, program)?.outcome == Outcome::Supported {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

//! `--reviewed`, which `check` and `plan` share.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};

use crate::basics::file::Boundary;
use crate::check::plans::MAX_PLAN_BYTES;
use crate::report::Report;
use crate::review::record::Reviewed;

/// The flag that names the reviewed plans.
#[derive(clap::Args)]
pub struct ReviewedOption {
    /// A report from --format json: fail on each change that is new or different since then
    #[arg(long, value_name = "REPORT")]
    reviewed: Option<PathBuf>,
}

impl ReviewedOption {
    pub fn of(report: &std::path::Path) -> Self {
        Self { reviewed: Some(report.to_owned()) }
    }

    pub fn read(&self) -> Result<Option<Reviewed>> {
        Ok(self.report()?.as_ref().map(review_in))
    }

    pub fn report(&self) -> Result<Option<Report>> {
        let Some(path) = &self.reviewed else { return Ok(None) };
        let context = || format!("--reviewed {} must be a report that `--format json` printed", path.display());
        let bytes = Boundary::Anywhere.read(path, MAX_PLAN_BYTES).with_context(context)?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        Report::read(&text).map(Some).map_err(|fault| anyhow!(fault)).with_context(context)
    }
}

/// What a report showed, for later plans to be held against.
pub fn review_in(report: &Report) -> Reviewed {
    Reviewed::of_report(report.commit.as_deref(), &report.plans)
}

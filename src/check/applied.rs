//! The pipeline for apply logs.

use anyhow::Result;

use super::Context;
use crate::config::{PlanLine, Settings};
use crate::report::RedactedReport;

/// Reads the apply `logs`, with the plans of `settings` where it has any, and judges them.
pub fn run(_settings: &Settings, _context: &Context, _logs: &[PlanLine]) -> Result<RedactedReport> {
    anyhow::bail!("not built yet")
}

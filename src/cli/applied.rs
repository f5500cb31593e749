//! `tfcheck applied`: what an apply did, from its log.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use super::options::{Format, PolicyOptions};
use crate::basics::file::Boundary;
use crate::check::{self, Context};
use crate::config::{Flags, PlanLine, Settings};
use crate::render::Listing;

/// The arguments of `tfcheck applied`.
#[derive(clap::Args)]
pub struct Args {
    /// Logs of apply or destroy, as text or -json, or tfcheck reports; - is standard input
    #[arg(required = true, value_name = "[NAME=]LOG")]
    logs: Vec<PlanLine>,
    /// The plan that was applied, which shows what never started; may be repeated
    #[arg(long = "plan", value_name = "[NAME=]FILE")]
    plans: Vec<String>,
    #[command(flatten)]
    policy: PolicyOptions,
    /// How to print the report; markdown is the exact comment body
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let flags = Flags { plans: args.plans, ..args.policy.flags() };
    let mut settings = Settings::load(Path::new("."), &flags, Boundary::Anywhere)?;
    // The file's `plans` and `expect` describe the whole repository, not the logs named here.
    settings.expect.clear();
    if flags.plans.is_empty() {
        settings.plans.clear();
    }
    let report = check::applied::run(&settings, &Context::default(), &args.logs)?;
    args.format.finish(report, &settings, Listing::Each)
}

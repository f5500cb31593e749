//! `tfcheck check`: a repository's plans and modules.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::options::{ModuleOptions, Options};
use super::reviewed::ReviewedOption;
use crate::basics::base::Baseline;
use crate::basics::file::Boundary;
use crate::check::{self, Context};
use crate::config::{Flags, Settings};

/// The arguments of `tfcheck check`.
#[derive(clap::Args)]
pub struct Args {
    /// The folder to check
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Plan files, relative to DIR; may be repeated
    #[arg(long = "plan", value_name = "[NAME=]GLOB")]
    plans: Vec<String>,
    /// A name that must have a plan; may be repeated
    #[arg(long, value_name = "NAME")]
    expect: Vec<String>,
    /// What the change started from, as a folder or a git ref: only modules that it affects can fail
    #[arg(long, value_name = "DIR|REF")]
    base: Option<String>,
    /// First narrow each constraint to what the code needs, and add missing ones; then report what is left
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    module_options: ModuleOptions,
    #[command(flatten)]
    reviewed: ReviewedOption,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let fetcher = args.module_options.fetcher()?;
    let providers = args.module_options.providers;
    let flags = Flags { plans: args.plans, expect: args.expect, providers, ..args.options.flags() };
    let settings = Settings::load(&args.dir, &flags, Boundary::Anywhere)?;
    let read_base = || match &args.base {
        Some(base) => settings.read_base(base).map(Baseline::Known),
        None => Ok(Baseline::None),
    };
    let mut context = Context {
        base: read_base()?,
        approval: args.options.approval(),
        fetcher,
        reviewed: args.reviewed.read()?,
        ..Context::default()
    };
    if args.fix {
        check::fix(&settings, &context, &|sentence| tracing::info!("{sentence}"))?;
        // The fixes are now part of the change.
        context.base = read_base()?;
    }
    args.options.finish(check::run(&settings, &context)?, &settings)
}

//! `tfcheck check`: a repository's plans and modules.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::options::Options;
use crate::check::{self, Context};
use crate::config::{Flags, Settings};
use crate::file::Boundary;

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
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let flags = Flags { plans: args.plans, expect: args.expect, ..args.options.flags() };
    let settings = Settings::load(&args.dir, &flags, Boundary::Anywhere)?;
    let context = Context { approval: args.options.approval(), ..Context::default() };
    args.options.finish(&check::run(&settings, &context)?, &settings)
}

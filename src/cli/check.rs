//! `tfcheck check`: a repository's plans and modules.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use super::options::Options;
use crate::check::{self, Context};
use crate::config::{Flags, Settings};
use crate::file::Boundary;
use crate::{module, source};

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
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let flags = Flags { plans: args.plans, expect: args.expect, ..args.options.flags() };
    let mut settings = Settings::load(&args.dir, &flags, Boundary::Anywhere)?;
    let is_needed =
        |path: &Path| module::needs_base_content(path) || settings.config_paths.iter().any(|config| config == path);
    let base = args.base.map(|base| source::base::read(&base, &settings.dir, &is_needed)).transpose()?;
    base.iter().for_each(|base| settings.hold_to(base));
    let context = Context { base, approval: args.options.approval(), ..Context::default() };
    args.options.finish(check::run(&settings, &context)?, &settings)
}

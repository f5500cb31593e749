//! `tfcheck plan`: plans only.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use super::options::Options;
use super::reviewed::ReviewedOption;
use crate::basics::file::Boundary;
use crate::check::{self, Context, ModuleSelection};
use crate::config::{Flags, Settings};

/// The arguments of `tfcheck plan`.
#[derive(clap::Args)]
pub struct Args {
    /// Plans in any form, or tfcheck reports; - is standard input
    #[arg(required = true, value_name = "[NAME=]FILE")]
    files: Vec<String>,
    #[command(flatten)]
    reviewed: ReviewedOption,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let flags = Flags { plans: args.files, ..args.options.flags() };
    let mut settings = Settings::load(Path::new("."), &flags, Boundary::Anywhere)?;
    // The file's `expect` describes the whole repository, not the plans named here.
    settings.expect.clear();
    let context = Context {
        approval: args.options.approval(),
        modules: ModuleSelection::None,
        reviewed: args.reviewed.read()?,
        ..Context::default()
    };
    args.options.finish(check::run(&settings, &context)?, &settings)
}

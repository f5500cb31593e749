//! `tfcheck compat`: one module and its children.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::options::Options;
use crate::check::{self, Context, Subject, Verdicts};
use crate::config::Settings;
use crate::file::Boundary;

#[derive(clap::Args)]
pub struct Args {
    /// The module's folder
    source: PathBuf,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut settings = Settings::load(&args.source, &args.options.flags(), Boundary::Anywhere)?;
    settings.plans.clear();
    settings.expect.clear();
    let context = Context { subject: Subject::Module(Verdicts::new()), ..Context::default() };
    args.options.finish(&check::run(&settings, &context)?, &settings)
}

//! `tfcheck init`: writes `.tfcheck.yml` and the workflows, and prints what is left to do.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::options::print;
use crate::basics::prose::{inert, printable};

/// The arguments of `tfcheck init`.
#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds the stacks. The files are written at the top of its repository
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let lines = crate::init::set_up(&args.dir)?;
    print(|out| lines.iter().try_for_each(|line| writeln!(out, "{}", inert(&printable(line)))))?;
    Ok(ExitCode::SUCCESS)
}

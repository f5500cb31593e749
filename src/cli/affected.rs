//! `tfcheck affected`: the stacks that a change can reach.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use super::options::print;
use crate::basics::base::Baseline;
use crate::basics::file::Boundary;
use crate::basics::prose::{code, inert, printable};
use crate::config::{Flags, Policies, Settings};
use crate::stacks::{self, Estate};

/// The arguments of `tfcheck affected`.
#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds the stacks
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// What the change started from, as a folder or a git ref
    #[arg(long, value_name = "DIR|REF", required_unless_present = "all")]
    base: Option<String>,
    /// List every stack
    #[arg(long, conflicts_with = "base")]
    all: bool,
    /// Give the reason after each stack
    #[arg(long, conflicts_with_all = ["all", "format"])]
    why: bool,
    /// The configuration file [default: the nearest .tfcheck.yml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How to print the stacks: one a line, or as a JSON array
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "text")]
    Terminal,
    Json,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let settings = Settings::load(&args.dir, &Flags { config: args.config, ..Flags::default() }, Boundary::Anywhere)?;
    let baseline = match &args.base {
        Some(base) => read_base(base, &settings)?,
        None => Baseline::None,
    };
    let reasons = Estate::load(&settings, &baseline)?.affected(&settings, &baseline);
    for stack in stacks::gone(&Policies::new(&settings, &baseline), &baseline).iter().filter(|it| it.is_removed()) {
        let fate = if stack.other_state.is_some() { "leaves its state behind" } else { "is gone" };
        tracing::warn!("the stack {} {fate}, and nothing will destroy what it made", code(&stack.name));
    }
    print(|out| {
        if let Format::Json = args.format {
            return writeln!(out, "{}", serde_json::Value::from_iter(reasons.keys().cloned()));
        }
        for (name, reason) in &reasons {
            let line = if args.why { format!("{name}: {}", reason.describe(&settings.dir)) } else { name.clone() };
            writeln!(out, "{}", inert(&printable(&line)))?;
        }
        Ok(())
    })?;
    Ok(ExitCode::SUCCESS)
}

/// A commit can be missing through nobody's fault: after a forced push, in a shallow clone, or as the zeros that stand
/// before a branch's first push. Any other base that cannot be read is a mistake.
pub fn read_base(base: &str, settings: &Settings) -> Result<Baseline> {
    let is_commit = matches!(base.len(), 40 | 64) && base.bytes().all(|byte| byte.is_ascii_hexdigit());
    match settings.read_base(base) {
        Ok(base) => Ok(Baseline::Known(base)),
        Err(_) if is_commit && !Path::new(base).exists() => {
            tracing::warn!("the commit {base} is not in this clone, so every stack is listed");
            Ok(Baseline::None)
        }
        Err(error) => Err(error),
    }
}

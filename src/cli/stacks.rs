//! `tfcheck stacks`: each stack, and those that it comes after.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use foldhash::HashMap;
use serde::Serialize;

use super::options::print;
use crate::basics::base::Baseline;
use crate::basics::file::{Boundary, relative};
use crate::basics::prose::{self, inert, printable};
use crate::config::{Flags, Policies, Settings};
use crate::render::mermaid_text;
use crate::stacks::{Estate, StateRead, Upstream};

/// The arguments of `tfcheck stacks`.
#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds the stacks
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The configuration file [default: the nearest .tfcheck.yml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How to print the stacks: as a list, a JSON array or a Mermaid flowchart
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "text")]
    Terminal,
    Json,
    Mermaid,
}

/// One item of the JSON array.
#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    folder: &'a str,
    environment: Option<&'a str>,
    after: Vec<&'a String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unresolved: Vec<UnresolvedRead>,
}

/// A read of a state that is not known to be one stack's.
#[derive(Serialize)]
struct UnresolvedRead {
    address: String,
    file: String,
    line: u32,
    reason: String,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let settings = Settings::load(&args.dir, &Flags { config: args.config, ..Flags::default() }, Boundary::Anywhere)?;
    let estate = Estate::load(&settings, &Baseline::None)?;
    for pattern in estate.idle_patterns(&Policies::new(&settings, &Baseline::None)) {
        tracing::warn!("{} under `stacks` matches no stack", prose::code(pattern));
    }
    for names in estate.sharing_a_state() {
        tracing::warn!(
            "{} have the same state, so each would destroy what the other makes",
            prose::list(names.into_iter().map(prose::code), 4)
        );
    }
    print(|out| match args.format {
        Format::Terminal => list(&estate, &settings.dir, out),
        Format::Json => json(&estate, &settings.dir, out),
        Format::Mermaid => flowchart(&estate, out),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn list(estate: &Estate, dir: &Path, out: &mut dyn Write) -> io::Result<()> {
    for stack in estate.stacks.values() {
        writeln!(out, "{}", inert(&printable(&stack.name)))?;
        for upstream in &stack.after {
            writeln!(out, "{}", inert(&printable(&format!("  after {upstream}"))))?;
        }
        for read in unresolved(&stack.reads, dir) {
            let line = format!("  unresolved {} ({}:{}): {}", read.address, read.file, read.line, read.reason);
            writeln!(out, "{}", inert(&printable(&line)))?;
        }
    }
    Ok(())
}

fn unresolved(reads: &[StateRead], dir: &Path) -> Vec<UnresolvedRead> {
    let describe = |read: &StateRead| {
        let reason = match &read.upstream {
            Upstream::Stack(_) => return None,
            Upstream::Likely(names) => format!("taken to read {}", prose::list(names, 3)),
            Upstream::Elsewhere => "no stack here is known to have that state".to_owned(),
            Upstream::Unknown => "only a run can tell which state it reads".to_owned(),
        };
        let (file, line) = (relative(&read.place.source.path, dir), read.place.line());
        Some(UnresolvedRead { address: read.address(), file, line, reason })
    };
    reads.iter().filter_map(describe).collect()
}

fn json(estate: &Estate, dir: &Path, out: &mut dyn Write) -> io::Result<()> {
    let listed = estate.stacks.values().map(|stack| Listed {
        name: &stack.name,
        folder: &stack.folder,
        environment: stack.environment.as_deref(),
        after: stack.after.iter().collect(),
        unresolved: unresolved(&stack.reads, dir),
    });
    writeln!(out, "{}", serde_json::to_string(&listed.collect::<Vec<_>>())?)
}

/// An arrow leads from each stack to those that come after it.
fn flowchart(estate: &Estate, out: &mut dyn Write) -> io::Result<()> {
    let numbers: HashMap<&String, usize> = estate.stacks.keys().zip(1..).collect();
    writeln!(out, "flowchart LR")?;
    for name in estate.stacks.keys() {
        writeln!(out, "  s{}[\"{}\"]", numbers[name], mermaid_text(name))?;
    }
    for (name, stack) in &estate.stacks {
        for upstream in &stack.after {
            writeln!(out, "  s{} --> s{}", numbers[upstream], numbers[name])?;
        }
    }
    Ok(())
}

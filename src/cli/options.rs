//! The flags that `check`, `plan` and `compat` share, and how their report is printed.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::basics::file;
use crate::config::{FailOn, Flags, Settings};
use crate::modules::fetch::Fetcher;
use crate::modules::provider::SchemaFetcher;
use crate::render::markdown::{self, Page};
use crate::render::{Listing, json, sarif, terminal};
use crate::report::RedactedReport;
use crate::review::Approval;

/// The flags that `check`, `plan` and `compat` share.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    policy: PolicyOptions,
    /// Waive every finding that asks for a decision, as the approve label does
    #[arg(long)]
    allow_destroy: bool,
    #[command(flatten)]
    matrix: MatrixOptions,
    /// How to print the report; markdown is the exact comment body
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
    /// List each finding, in place of one item for those of a kind
    #[arg(long)]
    all_findings: bool,
}

/// The flags that say what a report is held to.
#[derive(clap::Args)]
pub struct PolicyOptions {
    /// The configuration file [default: the nearest .tfcheck.yml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The least severity that makes the exit code 1: error (the default), warning or never
    #[arg(long, value_name = "LEVEL")]
    fail_on: Option<FailOn>,
}

impl PolicyOptions {
    pub fn flags(&self) -> Flags {
        Flags { config: self.config.clone(), fail_on: self.fail_on, ..Flags::default() }
    }
}

/// The flags that give the engines' matrix.
#[derive(clap::Args)]
pub struct MatrixOptions {
    /// Terraform versions to support, such as "1.5, 1.9.8, latest" or ">= 1.5"
    #[arg(long, value_name = "LIST")]
    pub terraform: Option<String>,
    /// OpenTofu versions to support
    #[arg(long, value_name = "LIST")]
    pub opentofu: Option<String>,
}

/// The flags that `check` and `compat` share.
#[derive(clap::Args)]
pub struct ModuleOptions {
    /// Provider releases to support, such as aws=5.0,latest; may be repeated
    #[arg(long = "provider", value_name = "NAME=LIST")]
    pub providers: Vec<String>,
    /// Also download and check the remote modules that are called, and the provider releases that you ask for and that are not recorded
    #[arg(long)]
    fetch: bool,
}

impl ModuleOptions {
    pub fn fetcher(&self) -> Result<Option<Fetcher>> {
        fetcher(self.fetch)
    }
}

/// What gets remote modules and provider schemas, if `--fetch` is given.
pub fn fetcher(should_fetch: bool) -> Result<Option<Fetcher>> {
    let mut fetcher = should_fetch.then(Fetcher::for_command_line).transpose()?;
    if let Some(fetcher) = &mut fetcher {
        fetcher.schemas = Some(SchemaFetcher::new(crate::run::schemas::fetch));
    }
    Ok(fetcher)
}

/// How a report is printed.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Terminal,
    Markdown,
    Json,
    Sarif,
}

impl Options {
    pub fn flags(&self) -> Flags {
        Flags {
            terraform: self.matrix.terraform.clone(),
            opentofu: self.matrix.opentofu.clone(),
            ..self.policy.flags()
        }
    }

    pub fn approval(&self) -> Approval {
        if self.allow_destroy { Approval::All } else { Approval::None }
    }

    /// Prints the report and gives the exit code.
    pub fn finish(&self, report: RedactedReport, settings: &Settings) -> Result<ExitCode> {
        let listing = if self.all_findings { Listing::Each } else { Listing::Grouped };
        self.format.finish(report, settings, listing)
    }
}

impl Format {
    /// Prints the report and gives the exit code.
    pub fn finish(self, report: RedactedReport, settings: &Settings, listing: Listing) -> Result<ExitCode> {
        print(|out| match self {
            Self::Json => json::write(&report, out),
            Self::Sarif => {
                let root = file::repository_root(&settings.dir).unwrap_or(&settings.dir);
                sarif::write(&report, &|path| file::from_root(&settings.dir.join(path), root), out)
            }
            Self::Markdown => {
                let preamble = markdown::marker("tfcheck");
                let page = Page { preamble, listing, budget: markdown::COMMENT_BYTES, ..Page::default() };
                out.write_all(markdown::render(&report, &page).as_bytes())
            }
            Self::Terminal => {
                let mut styled = BufWriter::new(anstream::stdout().lock());
                let layout = terminal::Layout { listing, width: width(), gates_merge: false };
                terminal::write(&report, layout, &mut styled).and_then(|()| styled.flush())
            }
        })?;
        Ok(ExitCode::from(u8::from(report.fails())))
    }
}

/// The columns to wrap prose to: `COLUMNS`, or else the terminal's. In a pipe, a file or a CI log there are none, so
/// that a script finds each message on one line. `COLUMNS=0` asks for that in a terminal too.
fn width() -> Option<usize> {
    let given = std::env::var("COLUMNS").ok().and_then(|columns| columns.trim().parse().ok());
    // Some CI services run their jobs in a terminal that nobody sees.
    let is_ci = std::env::var_os("CI").is_some_and(|value| !value.is_empty());
    let of_terminal = || terminal_size::terminal_size_of(io::stdout()).filter(|_| !is_ci);
    given.or_else(|| of_terminal().map(|(width, _)| usize::from(width.0))).filter(|width| *width > 0)
}

/// Writes to standard output. A reader that has left, as `head` does, is no error.
pub fn print(write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

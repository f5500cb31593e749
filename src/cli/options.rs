//! The flags that `check`, `plan` and `compat` share, and how their report is printed.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::approval::Approval;
use crate::config::{FailOn, Flags, Settings};
use crate::render::markdown::{self, Page};
use crate::render::{json, terminal};
use crate::report::Report;

#[derive(clap::Args)]
pub struct Options {
    /// The configuration file [default: .tfcheck.yml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The least severity that makes the exit code 1: error (the default), warning or never
    #[arg(long, value_name = "LEVEL")]
    fail_on: Option<FailOn>,
    /// Waive protected-resource and max-destroy
    #[arg(long)]
    allow_destroy: bool,
    #[command(flatten)]
    matrix: MatrixOptions,
    /// How to print the report; markdown is the exact comment body
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

#[derive(clap::Args)]
pub struct MatrixOptions {
    /// Terraform versions to support, such as "1.5, 1.9.8, latest" or ">= 1.5"
    #[arg(long, value_name = "LIST")]
    pub terraform: Option<String>,
    /// OpenTofu versions to support
    #[arg(long, value_name = "LIST")]
    pub opentofu: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Terminal,
    Markdown,
    Json,
}

impl Options {
    pub fn flags(&self) -> Flags {
        Flags {
            config: self.config.clone(),
            terraform: self.matrix.terraform.clone(),
            opentofu: self.matrix.opentofu.clone(),
            fail_on: self.fail_on,
            ..Flags::default()
        }
    }

    pub fn approval(&self) -> Approval {
        if self.allow_destroy { Approval::All } else { Approval::None }
    }

    /// Prints the report and gives the exit code.
    pub fn finish(&self, report: Report, settings: &Settings) -> Result<ExitCode> {
        let fail_on = settings.fail_on();
        print(|out| match self.format {
            Format::Json => json::write(&report, out),
            Format::Markdown => {
                let preamble = markdown::marker("tfcheck");
                let page = Page { preamble, fail_on, budget: markdown::COMMENT_BYTES, ..Page::default() };
                out.write_all(markdown::render(&report, &page).as_bytes())
            }
            Format::Terminal => {
                let mut styled = BufWriter::new(anstream::stdout().lock());
                terminal::write(&report, fail_on, &mut styled).and_then(|()| styled.flush())
            }
        })?;
        let code = ExitCode::from(u8::from(fail_on.fails(report.verdict)));
        // The process ends next, and freeing a large plan piece by piece takes longer than rendering it.
        std::mem::forget(report);
        Ok(code)
    }
}

/// Writes to standard output. A reader that has left, as `head` does, is no error.
pub fn print(write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

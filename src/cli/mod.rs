//! Arguments and exit codes; one file a command.

mod check;
mod compat;
mod options;
mod plan;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing::Level;

/// Checks Terraform and OpenTofu plans and modules.
#[derive(Parser)]
#[command(version, after_help = "Exit codes: 0 passed, 1 failed the check, 2 tfcheck could not do its job.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check a repository's plans and modules
    Check(check::Args),
    /// Check plans only
    Plan(plan::Args),
    /// Tell which versions can run one module and its children
    Compat(compat::Args),
}

pub fn run() -> ExitCode {
    let cli = Cli::parse();
    start_logging();
    let outcome = match cli.command {
        Command::Check(args) => check::run(args),
        Command::Plan(args) => plan::run(args),
        Command::Compat(args) => compat::run(args),
    };
    outcome.unwrap_or_else(|error| {
        tracing::error!("{error:#}");
        ExitCode::from(2)
    })
}

fn start_logging() {
    let debug = std::env::var_os("RUNNER_DEBUG").is_some_and(|value| !value.is_empty());
    let _ = std::io::stderr().is_terminal();
    tracing_subscriber::fmt()
        .with_max_level(if debug { Level::DEBUG } else { Level::INFO })
        .with_writer(std::io::stderr)
        .without_time()
        .with_target(false)
        .init();
}

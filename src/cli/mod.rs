//! Arguments and exit codes; one file a command.

mod action;
mod affected;
mod applied;
mod check;
mod compat;
mod explain;
mod init;
mod log;
mod options;
mod plan;
mod reviewed;
mod run;
mod schema;
mod stacks;
mod upgrade;
mod versions;
mod workflow;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Room to walk the deepest tree that the HCL parser allows. Only the part in use takes memory.
const STACK_BYTES: usize = 32 << 20;

/// Checks Terraform and OpenTofu plans and modules.
#[derive(Parser)]
#[command(version, after_help = "Exit codes: 0 passed, 1 failed the check, 2 tfcheck could not do its job.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write .tfcheck.yml and the workflows, and print what is left to do
    Init(init::Args),
    /// Check a repository's plans and modules
    Check(check::Args),
    /// Check plans only
    Plan(plan::Args),
    /// Tell which versions can run one module and its children
    Compat(compat::Args),
    /// Tell what keeps each module from a newer engine or provider, and rewrite what is mechanical
    Upgrade(upgrade::Args),
    /// Tell what an apply did, from its log
    Applied(applied::Args),
    /// List each stack, and those that it comes after
    Stacks(stacks::Args),
    /// List the stacks that a change can reach, and that so need a plan
    Affected(affected::Args),
    /// Plan or apply stacks with Terraform, OpenTofu or Terragrunt
    #[command(subcommand)]
    Run(run::Command),
    /// Check a pull request and publish the result; reads its inputs from GitHub Actions
    Action,
    /// A step of the reusable workflows
    #[command(hide = true)]
    Workflow(workflow::Args),
    /// Print a rule's page: why it matters, an example, and the fix
    Explain {
        /// A rule's id, such as max-destroy [default: every rule]
        rule: Option<String>,
    },
    /// Sort, match and compare versions, and list the matrix
    #[command(subcommand)]
    Versions(versions::Command),
    /// Print the JSON Schema of the configuration or of the report
    Schema { of: schema::SchemaName },
    /// Print a script that completes tfcheck's commands in a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    log::start();
    if let Err(error) = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global() {
        tracing::error!("cannot start threads: {error}");
        return ExitCode::from(2);
    }
    let result = match cli.command {
        // These wait for engines, and must leave the pool free for the threads that read their plans.
        command @ (Command::Run(_) | Command::Workflow(_)) => on_own_thread(command),
        // On one of the pool's own threads, a command need not wait for another to wake at each parallel step.
        command => rayon::scope(|_| run_command(command)),
    };
    result.unwrap_or_else(|error| {
        tracing::error!("{error:#}");
        ExitCode::from(2)
    })
}

fn on_own_thread(command: Command) -> anyhow::Result<ExitCode> {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| run_command(command))?;
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn run_command(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Init(args) => init::run(args),
        Command::Check(args) => check::run(args),
        Command::Plan(args) => plan::run(args),
        Command::Compat(args) => compat::run(args),
        Command::Upgrade(args) => upgrade::run(args),
        Command::Applied(args) => applied::run(args),
        Command::Stacks(args) => stacks::run(args),
        Command::Affected(args) => affected::run(args),
        Command::Run(command) => run::run(command),
        Command::Explain { rule } => explain::run(rule.as_deref()),
        Command::Action => action::run(),
        Command::Workflow(args) => workflow::run(args),
        Command::Versions(command) => versions::run(command),
        Command::Schema { of } => schema::run(of),
        Command::Completions { shell } => {
            // The generator panics if it cannot write, so it is not given the pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tfcheck", &mut script);
            options::print(|out| out.write_all(&script)).map(|()| ExitCode::SUCCESS)
        }
    }
}

//! `tfcheck upgrade`: what keeps each module from a newer engine or provider.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::options::{self, Format, PolicyOptions};
use crate::basics::file::Boundary;
use crate::check::{self, Context};
use crate::config::{Flags, Settings};
use crate::render::Listing;

/// The arguments of `tfcheck upgrade`.
#[derive(clap::Args)]
#[command(after_help = "With no target, it asks about the newest release of each engine and provider in use.")]
pub struct Args {
    /// The folder to upgrade
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The Terraform to move to, such as 1.15 or latest
    #[arg(long, value_name = "VERSION")]
    terraform: Option<String>,
    /// The OpenTofu to move to
    #[arg(long, value_name = "VERSION")]
    opentofu: Option<String>,
    /// A provider release to move to, such as aws=6.0, helm=3 or google=latest; may be repeated
    #[arg(long = "provider", value_name = "NAME=VERSION")]
    providers: Vec<String>,
    /// First rewrite what is mechanical, and raise constraints and pins; then report what is left
    #[arg(long)]
    fix: bool,
    /// Also download the remote modules that are called, and the provider releases that you name and that are not recorded
    #[arg(long)]
    fetch: bool,
    #[command(flatten)]
    policy: PolicyOptions,
    /// How to print the report
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
    /// Changes nothing, since the work list is always whole. It is here for scripts that give it to every command.
    #[arg(long, hide = true)]
    all_findings: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let Args { dir, terraform, opentofu, providers, fix, fetch, policy, format, all_findings: _ } = args;
    let providers = providers.into_iter().map(major_as_range).collect();
    let flags = Flags { terraform, opentofu, providers, ..policy.flags() };
    let settings = Settings::load(&dir, &flags, Boundary::Anywhere)?;
    let context = Context { fetcher: options::fetcher(fetch)?, ..Context::default() };
    let report = check::upgrade::run(&settings, &context, fix, &|sentence| tracing::info!("{sentence}"))?;
    format.finish(report, &settings, Listing::Grouped)
}

/// People speak of moving to "helm 3", which stands for the newest release of that major.
fn major_as_range(target: String) -> String {
    match target.split_once('=') {
        Some((name, major)) if major.trim().parse::<u64>().is_ok() => format!("{name}=~> {major}"),
        _ => target,
    }
}

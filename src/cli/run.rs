//! `tfcheck run`: plans and applies stacks with a real engine.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::affected::read_base;
use super::options::Options;
use super::reviewed::{ReviewedOption, review_in};
use crate::basics::base::Baseline;
use crate::basics::file::{Boundary, tidy};
use crate::basics::prose::code;
use crate::check::{self, Context, ModuleSelection};
use crate::config::{Flags, Settings};
use crate::review::Approval;
use crate::run::apply::Conditions;
use crate::run::{self, RunOptions, cancel};
use crate::stacks::Estate;

/// The commands under `tfcheck run`.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Plan stacks, and report as check does
    Plan(Args),
    /// Plan each stack again, in order, and apply it if the plan is the reviewed one
    Apply(ApplyArgs),
}

/// The arguments that both commands take.
#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds the stacks
    #[arg(default_value = ".")]
    dir: PathBuf,
    #[command(flatten)]
    which: Which,
    /// The Terraform or OpenTofu to run, also under Terragrunt [default: found on the PATH]
    #[arg(long, value_name = "COMMAND")]
    engine: Option<String>,
    /// How many stacks to run at once [default: 8]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Which {
    /// The stacks that the change since this folder or git ref can reach
    #[arg(long, value_name = "DIR|REF")]
    base: Option<String>,
    /// Every stack
    #[arg(long)]
    all: bool,
    /// One stack, or each stack of one folder, with those that read what it changes; may be repeated
    #[arg(long = "stack", value_name = "NAME")]
    stacks: Vec<String>,
}

/// The arguments of `tfcheck run apply`.
#[derive(clap::Args)]
pub struct ApplyArgs {
    #[command(flatten)]
    args: Args,
    /// What run plan --format json printed: no other change is applied
    #[arg(long, value_name = "REPORT")]
    reviewed: PathBuf,
}

pub fn run(command: Command) -> Result<ExitCode> {
    let (args, apply) = match &command {
        Command::Plan(args) => (args, None),
        Command::Apply(apply) => (&apply.args, Some(apply)),
    };
    let mut settings =
        Settings::load(&args.dir, &Flags { expects_no_plan: true, ..args.options.flags() }, Boundary::Anywhere)?;
    // The key `plans` names the files of a team's own steps.
    settings.plans.clear();
    let base = args.which.base.as_ref().map(|base| read_base(base, &settings)).transpose()?.unwrap_or_default();
    let estate = Estate::load(&settings, &base)?;
    let names = args.which.names(&estate, &settings, &base)?;
    let jobs = args.jobs.map_or(RunOptions::DEFAULT_JOBS, NonZeroUsize::get);
    let options = RunOptions { engine: args.engine.clone(), jobs, ..RunOptions::from_environment()? };
    let mut context = Context { base, approval: args.options.approval(), ..Context::default() };
    let mut blocked_readers = BTreeMap::new();
    if let Some(apply) = apply {
        let report = ReviewedOption::of(&apply.reviewed).report()?;
        if let Some(report) = report.as_ref().filter(|_| context.approval != Approval::All) {
            blocked_readers = run::readers::blocked(report);
        }
        // The review has judged the modules, and an old problem in one must not stop every apply.
        (context.reviewed, context.modules) = (report.as_ref().map(review_in), ModuleSelection::None);
    }

    cancel::listen()?;
    let policies = check::policies(&settings, &context.base);
    let readers = match apply {
        Some(_) => run::readers::reviewed(&estate, &policies, &options, &names, context.reviewed.as_ref()),
        None => estate.readers_of(&names),
    };
    let turns = estate.order(names.iter().chain(&readers).map(String::as_str));
    let made = if apply.is_some() {
        let conditions = Conditions { context: &context, applied_earlier: &BTreeSet::new(), blocked_readers };
        run::apply::run((&estate, &policies), &options, &turns, &conditions)?
    } else {
        run::plan::run((&estate, &policies), &options, &turns, &readers)?
    };
    let code = args.options.finish(check::run_made(&policies, &context, made)?, &settings)?;
    Ok(if cancel::is_cancelled() { ExitCode::from(2) } else { code })
}

impl Which {
    fn names(&self, estate: &Estate, settings: &Settings, base: &Baseline) -> Result<BTreeSet<String>> {
        ensure!(self.base.is_some() || !estate.stacks.is_empty(), "there is no stack in {}", settings.dir.display());
        if self.stacks.is_empty() {
            return Ok(estate.affected(settings, base).into_keys().collect());
        }
        let mut names = BTreeSet::new();
        for given in &self.stacks {
            let path = tidy(&settings.dir.join(given));
            let name = crate::basics::file::relative(&path, &settings.dir);
            let named: Vec<_> = estate.stacks.get(&name).into_iter().chain(estate.stacks_in(&path)).collect();
            if named.is_empty() {
                let nearest = estate.stacks.keys().min_by_key(|other| strsim::levenshtein(other, &name));
                let hint = nearest.map(|nearest| format!("; did you mean {}?", code(nearest))).unwrap_or_default();
                bail!("there is no stack named {}{hint}", code(given));
            }
            names.extend(named.into_iter().map(|stack| stack.name.clone()));
        }
        Ok(names)
    }
}

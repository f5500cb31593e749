//! `tfcheck workflow`: the steps of the reusable workflows. It is hidden, and can change with any release.

use std::collections::BTreeSet;
use std::process::{Command, ExitCode};

use anyhow::{Context as _, Result, anyhow, bail};

use super::action;
use crate::basics::finding::Severity;
use crate::check::{self, Context, Made, ModuleSelection};
use crate::config::Policies;
use crate::github::workflow::{Batch, Exchange, Schedule, Workflow, WorkflowCall, install_terragrunt};
use crate::github::{Inputs, Prepared, Runner, Session};
use crate::plans::apply::{Apply, ApplyStatus};
use crate::review::Review;
use crate::review::record::LaterMerges;
use crate::run::apply::Conditions;
use crate::run::{self, RunOptions, cancel};
use crate::stacks::Estate;

/// The arguments of `tfcheck workflow`.
#[derive(clap::Args)]
pub struct Args {
    workflow: Workflow,
    #[command(subcommand)]
    step: WorkflowStep,
}

#[derive(clap::Subcommand)]
enum WorkflowStep {
    /// Share the stacks out among jobs
    List,
    /// Start `work`, and pass a cancel on to it. The runner kills a cancelled step after ten seconds, but not its child
    Run { batch: usize },
    /// Run the engine in the stacks of one batch
    Work { batch: usize },
    /// Wait until `work` has ended
    Wait,
    /// Tell the pull request or the issue what the batches found
    Report,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let call = WorkflowCall::read(args.workflow)?;
    let exchange = Exchange::open(call.environment())?;
    match args.step {
        WorkflowStep::List => list(&call, &exchange),
        WorkflowStep::Run { batch } => {
            let mut work = Command::new(std::env::current_exe()?);
            work.args(std::env::args_os().skip(1).take(2)).args(["work", &batch.to_string()]);
            Ok(ExitCode::from(run::supervise(&mut work)?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(2)))
        }
        WorkflowStep::Work { batch } => work(&call, &exchange, batch),
        WorkflowStep::Wait => exchange.lock().map(|_| ExitCode::SUCCESS),
        WorkflowStep::Report => report(&call, &exchange),
    }
}

fn list(call: &WorkflowCall, exchange: &Exchange) -> Result<ExitCode> {
    let environment = call.for_list();
    let inputs = Inputs::read(&environment);
    let runner = Runner::new(&environment, inputs.token.as_deref());
    runner.set_outputs(&[("artifacts", call.artifact_prefix())]);
    let schedule = Session::open(&environment, inputs).and_then(|session| {
        let Prepared { settings, context, affected, rules, .. } = Prepared::new(&session, &runner)?;
        let (policies, estate) = (Policies::new(&settings, &context.base), Estate::load(&settings, &context.base)?);
        let mut names = BTreeSet::from_iter(affected);
        let mut readers = BTreeSet::new();
        match call.workflow {
            Workflow::Plan => readers = estate.readers_of(&names),
            Workflow::Apply => {
                let mut review = session.review(rules);
                let batch_fault = review.as_mut().and_then(|review| session.read_batch(review).err());
                if let Some(fault) = batch_fault.or_else(|| session.review_fault(review.as_ref()))
                    && !estate.readers_of(&names).is_empty()
                {
                    bail!("it is not known which readers of these stacks were reviewed: {fault}. Run the job again");
                }
                let (options, reviewed) = (call.run_options(RunOptions::default())?, session.reviewed(review.as_ref()));
                names.extend(run::readers::reviewed(&estate, &policies, &options, &names, reviewed.as_ref()));
            }
            Workflow::Drift => {}
        }
        Schedule::new(call, &policies, &estate, &names, readers)
    });
    // The last job shows the error in the comment.
    let schedule = schedule.map_err(|error| runner.redact(&format!("{error:#}")).into_owned());
    exchange.put_schedule(schedule.as_ref().map_err(Clone::clone))?;
    let schedule = schedule.inspect_err(|error| runner.say(Severity::Error, error)).map_err(|error| anyhow!(error))?;
    for (name, matrix) in schedule.matrices() {
        runner.set_outputs(&[(&name, matrix)]);
    }
    tracing::info!("stacks: {}, jobs: {}", schedule.plan_names.len(), schedule.batches.len());
    Ok(ExitCode::SUCCESS)
}

fn work(call: &WorkflowCall, exchange: &Exchange, id: usize) -> Result<ExitCode> {
    let _running = exchange.lock()?;
    let schedule = exchange.schedule().map_err(|fault| anyhow!(fault))?;
    let batch = schedule.batches.get(id).context("the schedule has no such batch")?;
    let mut is_done = false;
    let mut environment = call.for_batch(id);
    environment.report_path = Some(exchange.report_path(id));
    action::run_with(&environment, None, |prepared, review| {
        if let Some(review) = review {
            prepared.context.approval = review.judge(|history| anyhow::Ok(history.approval), |_| &[])?;
        }
        // The last job checks the modules, once.
        prepared.context.modules = ModuleSelection::None;
        prepared.settings.plans.clear();
        let estate = Estate::load(&prepared.settings, &prepared.context.base)?;
        let options = call.run_options(RunOptions::default())?;
        run::apply::follow_later_commits(&estate, &prepared.settings, &options, &mut prepared.context);
        let policies = check::policies(&prepared.settings, &prepared.context.base);
        let made = run_batch(call, exchange, (&schedule, batch), (&estate, &policies, &prepared.context))?;
        is_done = made.plans.iter().all(|plan| plan.status.is_whole()) && made.applies.iter().all(is_applied);
        let turns = estate.order(batch.stacks.iter().map(String::as_str));
        let applied = turns.iter().zip(&made.applies).filter(|(_, apply)| is_applied(apply));
        exchange.put_applied(id, &applied.map(|(turn, _)| turn.stack.name.as_str()).collect::<Vec<_>>())?;
        check::run_made(&policies, &prepared.context, made)
    })?;
    Ok(ExitCode::from(u8::from(!is_done)))
}

fn is_applied(apply: &Apply) -> bool {
    apply.status == ApplyStatus::Applied
}

/// A fault that keeps every engine from starting becomes each stack's error, so that the comment shows it.
fn run_batch(
    call: &WorkflowCall,
    exchange: &Exchange,
    (schedule, batch): (&Schedule, &Batch),
    (estate, policies, context): (&Estate, &Policies, &Context),
) -> Result<Made> {
    // The stacks of other batches are in the order too, so that each turn knows which of them it waits for.
    let mut turns = estate.order(schedule.batches.iter().flat_map(|batch| &batch.stacks).map(String::as_str));
    let own: foldhash::HashSet<&String> = batch.stacks.iter().collect();
    turns.retain(|turn| own.contains(&turn.stack.name));
    if call.workflow == Workflow::Drift {
        // Drift is what differs from the states as they are, so nothing is previewed.
        turns.iter_mut().for_each(|turn| turn.waits_for.clear());
    }
    let start = || {
        let mut options = call.run_options(RunOptions::from_environment()?)?;
        options.provider_cache.get_or_insert_with(|| exchange.providers());
        if let Some(version) = batch.terragrunt.as_ref().filter(|_| which::which("terragrunt").is_err()) {
            options.terragrunt = Some(install_terragrunt(version, &exchange.programs())?);
        }
        cancel::listen()?;
        if call.workflow == Workflow::Apply {
            run::apply::run(
                (estate, policies),
                &options,
                &turns,
                &Conditions {
                    context,
                    applied_earlier: &exchange.applied(schedule),
                    blocked_readers: Default::default(),
                },
            )
        } else {
            run::plan::run((estate, policies), &options, &turns, &schedule.readers)
        }
    };
    start().or_else(|fault| {
        let options = call.run_options(RunOptions::default())?;
        let (names, fault) = (turns.iter().map(|turn| options.plan_name(turn.stack)), format!("{fault:#}"));
        Ok(if call.workflow == Workflow::Apply {
            Made { applies: names.map(|name| Apply::not_applied(&name, fault.clone())).collect(), ..Made::default() }
        } else {
            Made { plans: names.map(|name| run::plan::not_started(&name, fault.clone())).collect(), ..Made::default() }
        })
    })
}

fn report(call: &WorkflowCall, exchange: &Exchange) -> Result<ExitCode> {
    let (schedule, fault) = match exchange.schedule() {
        Ok(schedule) => (schedule, None),
        Err(fault) => (Schedule::default(), Some(fault)),
    };
    let (reports, names) = (exchange.reports(), serde_json::to_string(&schedule.plan_names)?);
    let fails = if call.workflow != Workflow::Apply {
        action::run_with(&call.for_plans(&reports, &names), fault, action::judge)?
    } else if fault.is_some() {
        action::run_with(&call.for_applies(&reports, &names), fault, action::judge)?
    } else {
        let is_all_applied = exchange.applied(&schedule).len() == schedule.plan_names.len();
        let show_differences = |prepared: &mut Prepared, review: Option<&mut Review>| {
            // What was merged while the applies ran has not held them up.
            if let Some(reviewed) = prepared.context.reviewed.as_mut().filter(|_| is_all_applied) {
                reviewed.later = Ok(LaterMerges::default());
            }
            action::judge(prepared, review)
        };
        // A stack that was never planned has no plan, and the second comment tells of it.
        let differences = action::run_with(&call.for_plans(&reports, "[]"), None, show_differences);
        action::run_with(&call.for_applies(&reports, &names), None, action::judge)? | differences?
    };
    let has_silent_failure = !fails && call.follows_failure();
    if has_silent_failure {
        Runner::new(call.environment(), None).say(Severity::Error, "An earlier job failed. See its log.");
    }
    Ok(ExitCode::from(u8::from(fails || has_silent_failure)))
}

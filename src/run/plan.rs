//! `tfcheck run plan`: plans some stacks at once.

use std::collections::BTreeSet;

use anyhow::Result;

pub use super::engine::not_started;
use super::engine::{Driver, Purpose, RunOptions};
use super::progress::Progress;
use super::schedule;
use crate::check::Made;
use crate::config::Policies;
use crate::render::summary;
use crate::stacks::{Stack, Turn};

/// The plan of each stack, whether it succeeded or not.
pub fn run(policies: &Policies, options: &RunOptions, turns: &[Turn]) -> Result<Made> {
    let stacks: Vec<&Stack> = turns.iter().map(|turn| turn.stack).collect();
    let driver = Driver::new(policies, options, &stacks)?;
    // A plan changes nothing, so none waits for another.
    let at_once: Vec<Turn> = stacks.iter().map(|stack| Turn { stack, waits_for: BTreeSet::new() }).collect();
    let plans = Progress::of(policies, turns.len(), |progress| {
        schedule::run(&at_once, options.jobs, |stack, _| {
            let name = options.plan_name(stack);
            progress.begin(&name, "planning");
            let plan = driver.plan(stack, Purpose::Review).plan;
            progress.finish(&name, &summary::stack(&plan));
            plan
        })
    });
    Ok(Made { plans, applies: Vec::new(), folders: stacks.iter().map(|stack| stack.dir.clone()).collect() })
}

//! `tfcheck run plan`: plans some stacks, and previews those that read what the plans alter.

use std::collections::BTreeSet;

use anyhow::Result;

pub use super::engine::not_started;
use super::engine::{Driver, RunOptions};
use super::preview::{Prospect, Reader};
use super::progress::Progress;
use super::schedule;
use crate::check::Made;
use crate::config::Policies;
use crate::render::summary;
use crate::stacks::{Estate, Stack, Turn};

/// The plan of each stack, whether it succeeded or not. Those among `readers` are planned only if they read an output
/// that another plan alters. A stack is previewed against the stacks that its turn waits for.
pub fn run(
    (estate, policies): (&Estate, &Policies),
    options: &RunOptions,
    turns: &[Turn],
    readers: &BTreeSet<String>,
) -> Result<Made> {
    let stacks: Vec<&Stack> = turns.iter().map(|turn| turn.stack).collect();
    let driver = Driver::new(policies, options, estate, &stacks)?;
    // A plan changes nothing, so it waits only for the outputs that it may read.
    let mut turns = turns.to_vec();
    for turn in &mut turns {
        let sources = estate.sources_of(turn.stack);
        turn.waits_for.retain(|name| sources.contains(name));
    }
    let chosen = stacks.iter().filter(|stack| !readers.contains(&stack.name)).count();
    let prospects = Progress::of(policies, chosen, |progress| {
        schedule::run(&turns, options.jobs, |stack, upstream| {
            let (name, is_chosen) = (options.plan_name(stack), !readers.contains(&stack.name));
            let reader = Reader::new(&driver, stack, is_chosen, upstream);
            if !reader.needs_plan() {
                return Prospect::default();
            }
            if !is_chosen {
                progress.add_one();
            }
            progress.begin(&name, "planning");
            let prospect = reader.plan();
            progress.finish(&name, &prospect.plan.as_ref().map(summary::stack).unwrap_or_default());
            prospect
        })
    });
    let planned = stacks.iter().zip(prospects).filter_map(|(stack, it)| Some((stack.dir.clone(), it.plan?)));
    let (folders, plans) = planned.unzip();
    Ok(Made { plans, applies: Vec::new(), folders })
}

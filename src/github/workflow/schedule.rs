//! Which job runs which stacks, with what engine, and the matrices that say so to GitHub.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::call::{Workflow, WorkflowCall};
use super::sharing::{self, Item, Order};
use crate::basics::digest::Digest;
use crate::basics::prose::{code, printable, shortened};
use crate::basics::redact::Redactor;
use crate::basics::version::Engine;
use crate::config::Policies;
use crate::modules::module::{Files, LOCK_FILE, PinnedTool, pinned_version};
use crate::run::RunOptions;
use crate::stacks::{Estate, Stack, Tool};

/// `apply.yml` has a job for each.
const WAVES: usize = 4;
/// GitHub's limit for one matrix.
const MAX_JOBS: usize = 256;
const DEFAULT_JOBS: usize = 50;
const MAX_TITLE_CHARS: usize = 80;
const LATEST: &str = "latest";

/// All the work of one call.
#[derive(Default, Serialize, Deserialize)]
pub struct Schedule {
    /// A batch's id is its position.
    pub batches: Vec<Batch>,
    /// The name of each plan that there must be.
    pub plan_names: Vec<String>,
    /// The stacks of the batches that are planned only if they read an output which another plan alters.
    pub readers: BTreeSet<String>,
}

/// The work of one job.
#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub stacks: Vec<String>,
    /// The version of Terragrunt, if a stack needs it.
    pub terragrunt: Option<String>,
    wave: usize,
    /// The job's entry in its matrix.
    entry: Value,
}

/// What a stack needs of its job.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Needs {
    environment: String,
    version: String,
    /// The pinned version of Terragrunt, whether or not the stack is a unit.
    terragrunt: String,
}

impl Schedule {
    /// Shares out the stacks with these `names`, and their `readers`.
    pub fn new(
        call: &WorkflowCall,
        policies: &Policies,
        estate: &Estate,
        names: &BTreeSet<String>,
        readers: BTreeSet<String>,
    ) -> Result<Self> {
        let (engine, options) = (call.engine()?, call.run_options(RunOptions::from_environment()?)?);
        let turns = estate.order(names.iter().chain(&readers).map(String::as_str));
        let positions: HashMap<&str, usize> = turns.iter().map(|turn| turn.stack.name.as_str()).zip(0..).collect();
        let items = turns.iter().map(|turn| Item {
            needs: Needs::of(turn.stack, call, engine, policies),
            // In a nightly run, no plan has anything to do with another.
            upstream: turn
                .waits_for
                .iter()
                .map(|name| positions[name])
                .filter(|_| call.workflow != Workflow::Drift)
                .collect(),
        });
        let items: Vec<Item<Needs>> = items.collect();
        let order = if call.workflow == Workflow::Apply { Order::Kept } else { Order::Free };
        let max_jobs =
            call.input("max-jobs").and_then(|it| it.parse::<f64>().ok()).map_or(DEFAULT_JOBS, |it| it as usize);

        let mut batches = Vec::new();
        for (wave, jobs) in sharing::share(&items, order, max_jobs.clamp(1, MAX_JOBS)).into_iter().enumerate() {
            ensure!(
                wave < WAVES,
                "{} comes after stacks in other GitHub environments or with other versions, {WAVES} times in a row, and \
                 the workflow has only {WAVES} waves of jobs. Give some of them the same `github-environment`",
                code(&turns[jobs[0][0]].stack.name)
            );
            ensure!(
                jobs.len() <= MAX_JOBS,
                "the stacks have more than {MAX_JOBS} different GitHub environments and versions, which is GitHub's limit \
                 of jobs. Call the workflow once for each part of the repository, with `directory`"
            );
            for members in jobs {
                let stacks: Vec<&Stack> = members.iter().map(|member| turns[*member].stack).collect();
                let Needs { environment, version, terragrunt } = items[members[0]].needs.clone();
                let entry = json!({
                    "id": batches.len(),
                    "title": title(&options.plan_name(stacks[0]), stacks.len() - 1, policies),
                    "environment": printable(&environment),
                    "engine": engine.id(),
                    "version": version,
                    "cache": cache_key(engine, &stacks),
                });
                let terragrunt = stacks.iter().any(|stack| stack.tool != Tool::Engine).then_some(terragrunt);
                batches.push(Batch {
                    stacks: stacks.iter().map(|it| it.name.clone()).collect(),
                    terragrunt,
                    wave,
                    entry,
                });
            }
        }
        let expected = turns.iter().filter(|turn| names.contains(&turn.stack.name));
        Ok(Self { batches, plan_names: expected.map(|turn| options.plan_name(turn.stack)).collect(), readers })
    }

    /// The outputs `wave-1` and so on, each a JSON array of a matrix's entries.
    pub fn matrices(&self) -> Vec<(String, String)> {
        let matrix =
            |wave| Value::from_iter(self.batches.iter().filter(|it| it.wave == wave).map(|it| it.entry.clone()));
        (0..WAVES).map(|wave| (format!("wave-{}", wave + 1), matrix(wave).to_string())).collect()
    }
}

impl Needs {
    fn of(stack: &Stack, call: &WorkflowCall, engine: Engine, policies: &Policies) -> Self {
        let settings = policies.settings;
        let pinned = |tool| pinned_version(Files::head(&settings.boundary), &stack.dir, tool);
        let own_environment = stack.github_environment.clone().filter(|_| call.workflow == Workflow::Apply);
        Self {
            environment: own_environment.or_else(|| call.input("environment")).unwrap_or_default(),
            version: call
                .input("engine-version")
                .or_else(|| pinned(PinnedTool::Engine(engine)))
                .unwrap_or_else(|| LATEST.to_owned()),
            terragrunt: pinned(PinnedTool::Terragrunt).unwrap_or_else(|| LATEST.to_owned()),
        }
    }
}

fn title(first: &str, others: usize, policies: &Policies) -> String {
    let mask = policies.of(first).mask;
    let first = printable(&shortened(&Redactor::new(&mask).redact(first), MAX_TITLE_CHARS)).into_owned();
    if others == 0 { first } else { format!("{first} and {others} more") }
}

/// Jobs with the same lock files share a cache. Without any, the providers may be other ones each day, so there is none.
fn cache_key(engine: Engine, stacks: &[&Stack]) -> String {
    let mut locks: Vec<Vec<u8>> = stacks.iter().filter_map(|stack| fs::read(stack.dir.join(LOCK_FILE)).ok()).collect();
    locks.sort();
    locks.dedup();
    let digest = String::from(Digest::of(locks.iter().map(Vec::as_slice)));
    if locks.is_empty() { String::new() } else { format!("tfcheck-providers-{}-{digest}", engine.id()) }
}

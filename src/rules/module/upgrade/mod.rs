//! `tfcheck upgrade`: what stands between each module and each target, and the edits that clear it.
//!
//! A [`Target`] is one release of an engine or a provider. `engine.rs` and `provider.rs` give each module its tasks for
//! a target (`task.rs`), and the gravest task decides how ready the module is. A task that several modules share is
//! found (`work.rs`) and listed once. The findings carry the ids of the rules that report the same faults under `check`.

mod backend;
mod editable;
mod engine;
mod provider;
mod target;
mod task;
mod work;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use indexmap::map::Entry;

pub use provider::Origins;
pub use target::{Asked, Target};

use self::task::Task;
use super::ModuleFacts;
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::fix::Change;
use crate::basics::prose::{self, code};
use crate::modules::module::Files;
use crate::report::Readiness;

const MAX_CALLS: usize = 3;

/// The answer for all modules and targets.
#[derive(Default)]
pub struct Survey {
    /// For each module in its order, how ready it is for each target that concerns it.
    pub readiness: Vec<BTreeMap<String, Readiness>>,
    pub findings: Vec<Finding>,
    /// What `--fix` does.
    pub changes: Vec<Change>,
}

/// `origins` is filled by the first survey, so that a later one still knows where the modules came from.
pub fn survey(files: Files, modules: &[ModuleFacts], targets: &[Target], origins: &mut Origins) -> Survey {
    let mut survey = Survey { readiness: vec![BTreeMap::new(); modules.len()], ..Survey::default() };
    let Some(dir) = modules.first().map(|facts| facts.dir) else { return survey };
    let doubts: Vec<Vec<Task>> = modules.iter().map(unseen_code).collect();
    for target in targets {
        let mut work = match target {
            Target::Engine(release) => engine::tasks(files, modules, *release, targets),
            Target::Provider(provider) => provider::tasks(files, modules, provider, targets, origins),
        };
        // A provider's upgrade may be left half done, for people to finish. An engine's pin is shared too widely for that.
        match target {
            Target::Engine(_) => work.hold_back(dir, |task| task.is_bound || task.leaves == Readiness::Code),
            Target::Provider(_) => work.hold_back(dir, |task| task.is_bound),
        }
        let label = target.label();
        for ((row, readiness), doubts) in survey.readiness.iter_mut().zip(work.readiness()).zip(&doubts) {
            let Some(readiness) = readiness else { continue };
            row.insert(label.clone(), doubts.iter().map(|task| task.leaves).fold(readiness, Readiness::max));
        }
        survey.list(modules, work.into_tasks(), Some(&label));
    }
    let is_concerned: Vec<bool> = survey.readiness.iter().map(|row| !row.is_empty()).collect();
    let doubts = doubts
        .into_iter()
        .zip(is_concerned)
        .map(|(doubts, is_concerned)| if is_concerned { doubts } else { Vec::new() });
    survey.list(modules, doubts, None);
    survey
}

impl Survey {
    /// Lists each task once, for the module that is nearest to it. `tasks` has an item for each module.
    fn list(&mut self, modules: &[ModuleFacts], tasks: impl Iterator<Item = Vec<Task>>, target: Option<&str>) {
        let mut distinct: IndexMap<_, (&ModuleFacts, Task)> = IndexMap::new();
        for (facts, task) in
            modules.iter().zip(tasks).flat_map(|(facts, all)| all.into_iter().map(move |it| (facts, it)))
        {
            match distinct.entry((task.site(), task.statement())) {
                Entry::Occupied(mut first) if task.distance < first.get().1.distance => {
                    drop(first.insert((facts, task)))
                }
                Entry::Occupied(_) => {}
                Entry::Vacant(place) => drop(place.insert((facts, task))),
            }
        }
        distinct.sort_keys();
        for (facts, task) in distinct.into_values() {
            let (finding, change) = task.into_finding(facts, target);
            self.findings.push(finding);
            self.changes.extend(change);
        }
    }
}

/// The code that the module runs and that was not seen, which puts every target in doubt.
fn unseen_code(facts: &ModuleFacts) -> Vec<Task> {
    let doubt = |place, statement| {
        Task::new(RuleId::ModuleUnreadable, place, statement).leaving(Readiness::Unknown, Severity::Warning)
    };
    let mut tasks: Vec<Task> = facts
        .malformed()
        .iter()
        .map(|it| doubt(&it.cause.place, it.cause.description()).at_distance(it.distance))
        .collect();
    if let Some(head) = facts.node().outline.head.as_ref().filter(|_| facts.is_partly_checked()) {
        let unchecked = facts.graph.unchecked(facts.id);
        let statement =
            format!("depends on what was not checked: {}", prose::list(unchecked.keys().map(code), MAX_CALLS));
        let advice = match unchecked.values().flatten().next() {
            Some(reason) => format!("The reason: {}.", code(prose::shortened(reason, 300))),
            None => "Add `--fetch`, or run `init` first.".to_owned(),
        };
        tasks.push(doubt(head, statement).advising(advice));
    }
    tasks
}

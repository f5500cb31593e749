//! Turns the units of a log into named plans, and makes sure that none is missing and no error is lost.

use rayon::prelude::*;

use super::builder::PlanBuilder;
use super::fault::Fault;
use super::log::{Log, Unit};
use super::{Naming, json, numbered, text};
use crate::plan::read::Filters;
use crate::plan::{Plan, Status};
use crate::redact::Redactor;

#[derive(Default)]
struct Outcome {
    plans: Vec<Plan>,
    /// How many runs of the engine the plans come from.
    runs: usize,
    /// What to report if the unit holds no plan.
    instead: Option<Plan>,
    /// Without a plan, the unit still shows that one was under way.
    has_started: bool,
}

pub fn read(log: Log, naming: &Naming, filters_for: &(dyn Fn(&str) -> Filters + Sync)) -> Vec<Plan> {
    let base = naming.given.unwrap_or(naming.fallback);
    let masks_name = |unit: &str| naming.given.map_or_else(|| unit.to_owned(), |given| format!("{given}/{unit}"));
    let read = |unit: &Unit| {
        // The plan's final name depends on the other units, so the masks of both candidates apply.
        let filters = match unit.name {
            Some(name) => filters_for(&masks_name(name)).stricter(&filters_for(base)),
            None => filters_for(base),
        };
        read_unit(unit, &filters)
    };
    let outcomes: Vec<Outcome> = log.units.par_iter().map(read).collect();
    let runs: usize = outcomes.iter().map(|outcome| outcome.runs).sum();

    let (mut named, mut unnamed) = (Vec::new(), Outcome::default());
    for (unit, mut outcome) in log.units.iter().zip(outcomes) {
        let Some(name) = unit.name else {
            unnamed = outcome;
            continue;
        };
        // Terragrunt also logs the `init` of a dependency, and other programs put their own names in brackets.
        if outcome.has_started {
            outcome.plans.extend(outcome.instead);
        }
        if !outcome.plans.is_empty() {
            named.push((name, outcome.plans));
        }
    }
    let missing = |name| (name, vec![Plan::unreadable(name, Fault::UnitMissing.message(None))]);
    if unnamed.plans.is_empty() && !named.is_empty() {
        let is_known = |queued: &str| {
            named.iter().any(|(name, _)| std::path::Path::new(queued).ends_with(name.trim_start_matches("./")))
        };
        let absent: Vec<_> =
            log.queue.iter().filter(|queued| !is_known(queued)).map(|queued| missing(queued)).collect();
        named.extend(absent.into_iter().take(log.queue.len().saturating_sub(named.len())));
    }
    named.sort_by_key(|(name, _)| *name);

    let mut plans = unnamed.plans;
    let has_failed =
        plans.iter().chain(named.iter().flat_map(|(_, plans)| plans)).any(|it| it.status == Status::Failed);
    let is_only = plans.is_empty() && named.is_empty();
    // Terragrunt repeats the errors of its units at the end.
    plans.extend(
        unnamed
            .instead
            .filter(|plan| is_only || (unnamed.has_started && !(has_failed && plan.status == Status::Failed))),
    );
    if named.is_empty()
        && runs < log.queue.len()
        && plans.iter().all(|plan| matches!(plan.status, Status::Changes | Status::NoChanges))
    {
        plans.extend(missing(base).1);
    }
    let is_lone = plans.is_empty() && named.len() == 1;
    let mut plans = numbered(base, plans);
    for (unit, of_unit) in named {
        let name = naming.given.filter(|_| is_lone).map_or_else(|| masks_name(unit), str::to_owned);
        plans.extend(numbered(&name, of_unit));
    }
    make_distinct(&mut plans);
    plans
}

fn read_unit(unit: &Unit, filters: &Filters) -> Outcome {
    let redactor = || Redactor::new(&filters.mask);
    let text = text::read(&unit.lines, filters, &redactor());
    let json = json::read(&text.json, filters);
    let mut builders = json.plans;
    let mut runs = json.runs;
    // A job often prints its plan, and then the same plan as JSON.
    let mut repeats: Vec<usize> = (0..builders.len()).collect();
    for builder in text.plans {
        match repeats.iter().position(|index| builder.is_same_plan(&builders[*index].0)) {
            Some(repeat) => builders[repeats.remove(repeat)].0.absorb(builder),
            None => {
                builders.push((builder, redactor()));
                runs += 1;
            }
        }
    }
    let mut surroundings = text.surroundings;
    if !surroundings.failed && !builders.iter().any(|(builder, _)| builder.failed) {
        unit.errors.iter().for_each(|error| surroundings.report(error.clone(), None));
    }
    let has_started = unit.has_output || text.is_cut || surroundings.failed;
    if let Some((last, _)) = builders.last_mut().filter(|_| !text.is_cut) {
        last.absorb(surroundings);
        return Outcome { plans: finish(builders), runs, ..Outcome::default() };
    }
    surroundings.refuse(match json.stray {
        _ if text.is_cut => Fault::CutShort,
        _ if text.shows_state => Fault::State,
        stray => stray.unwrap_or(Fault::NotAPlan),
    });
    Outcome { plans: finish(builders), runs, instead: Some(surroundings.finish(&redactor())), has_started }
}

pub fn finish<'m>(builders: impl IntoIterator<Item = (PlanBuilder, Redactor<'m>)>) -> Vec<Plan> {
    builders.into_iter().map(|(builder, redactor)| builder.finish(&redactor)).collect()
}

/// A unit can have the name that the file gives to output without a unit.
fn make_distinct(plans: &mut [Plan]) {
    let mut taken = foldhash::HashSet::default();
    for (index, plan) in plans.iter_mut().enumerate() {
        while !taken.insert(plan.name.clone()) {
            plan.name = format!("{}#{}", plan.name, index + 1);
        }
    }
}

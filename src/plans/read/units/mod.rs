//! Reads the plans of each unit of a log.

mod consulted;

use rayon::prelude::*;

use super::builder::PlanBuilder;
use super::fault::Fault;
use super::sources::PrintedSources;
use super::text::{Marker, diagnostic};
use super::{Filters, json, runner, text};
use crate::basics::redact::Redactor;
use crate::plans::log::{self, Absence, Log, LoggedStack, LoggedUnit, Naming, UnitStacks};
use crate::plans::{Partial, Plan, Status};

/// The named plans of a log, with an unreadable or failed one for each that it should hold and does not.
pub fn read(log: &Log, naming: &Naming, filters_for: &(dyn Fn(&str) -> Filters + Sync)) -> Vec<Plan> {
    let read = |unit: &LoggedUnit| {
        // The plan's final name depends on the other units, so the masks of both candidates apply.
        let filters = match unit.name {
            Some(name) => filters_for(&naming.of_unit(name)).stricter(&filters_for(naming.base())),
            None => filters_for(naming.base()),
        };
        read_unit(log, unit, &filters)
    };
    let mut units: Vec<UnitStacks<Plan>> = log.units.par_iter().map(read).collect();
    drop_nameless_failures(log, &mut units);
    consulted::mark(log, naming, &mut units);
    log::assemble(log, naming, units)
}

impl LoggedStack for Plan {
    fn absent(absence: Absence) -> Self {
        match absence {
            Absence::Missing => Self::unreadable("", Fault::UnitMissing.message(None)),
            Absence::Skipped => Self::unreadable("", Fault::UnitSkipped.message(None)),
            Absence::Counted(summary) => {
                Self { status: Status::Failed, diagnostics: vec![runner::counted_failure(summary)], ..Self::default() }
            }
        }
    }

    fn name_mut(&mut self) -> &mut String {
        &mut self.name
    }

    fn is_whole(&self) -> bool {
        matches!(self.status, Status::Changes | Status::NoChanges)
    }

    fn has_failed(&self) -> bool {
        self.status == Status::Failed
    }
}

fn read_unit(log: &Log, unit: &LoggedUnit, filters: &Filters) -> UnitStacks<Plan> {
    let is_mixed = log.is_mixed(unit);
    let last_attempt = unit.retries.last().copied().filter(|_| !is_mixed).unwrap_or(0);
    let (given_up, lines) = unit.lines.split_at(last_attempt);
    // Among the output of other units, an attempt that was retried cannot be cut out, but its errors can.
    let without_errors =
        (is_mixed && !unit.retries.is_empty() && log.all_succeeded()).then(|| diagnostic::without_errors(lines));
    let lines = without_errors.as_deref().unwrap_or(lines);
    let mut redactor = Redactor::new(&filters.mask);
    let mut text = text::read(lines, filters, &redactor);
    let json = json::read(&text.json, filters);
    // The secrets of a JSON plan that cannot be read are not known, and the text may show copies of them.
    let mut lacks_secrets = json.plans.iter().any(|(builder, _)| builder.has_fault());
    let is_repeated =
        |(index, printed): (usize, &PlanBuilder)| json.plans.get(index).is_some_and(|it| printed.is_same_plan(&it.0));
    // The JSON may be of other plans of the same stack, whose secrets the text then has copies of.
    if !json.plans.is_empty() && !text.plans.iter().enumerate().all(is_repeated) {
        let secrets = json::secrets_in(&text.json, redactor.detector());
        let informed = secrets.and_then(|secrets| redactor.knowing(&secrets.of_another_plan()));
        lacks_secrets |= informed.is_none();
        redactor = informed.unwrap_or(redactor);
        text = text::read(lines, filters, &redactor);
    }
    let (mut builders, mut runs) = (json.plans, json.runs);
    // A job often prints its plan, and then the same plan as JSON.
    let mut repeats: Vec<usize> = (0..builders.len()).collect();
    for mut builder in text.plans {
        if lacks_secrets {
            builder.plan.hide_values();
        }
        match repeats.iter().position(|index| builder.is_same_plan(&builders[*index].0)) {
            Some(repeat) => {
                let of_json = &mut builders[repeats.remove(repeat)].0;
                of_json.needs_log = false;
                of_json.absorb(builder);
            }
            None => {
                builders.push((builder, redactor.clone()));
                runs += 1;
            }
        }
    }
    let sound = builders.iter().filter(|(builder, _)| builder.is_sound()).count();
    let ends_well = builders.last().is_some_and(|(builder, _)| builder.is_sound());
    let has_each_plan = if is_mixed { sound >= log.expected() } else { ends_well };
    // A log without standard error does not say that an attempt was retried, but the summary shows it.
    if log.all_succeeded() && has_each_plan {
        builders.retain(|(builder, _)| !builder.failed);
    }

    let mut surroundings = text.surroundings;
    if surroundings.plan.module_sources.is_empty() {
        surroundings.plan.module_sources = PrintedSources::of(given_up);
    }
    let all = || builders.iter().map(|(builder, _)| builder).chain([&surroundings]);
    if !all().any(PlanBuilder::has_error) {
        let is_known_to_fail = all().any(|builder| builder.failed);
        for error in runner::errors(unit, is_known_to_fail) {
            surroundings.report(error, None);
        }
    }
    if let Some(start) = unit.mocks_from {
        // Without prefixes, any plan that ends after the warning may be the one that is meant.
        let later = if is_mixed && text.json.is_empty() { count_endings(&unit.lines[start..]) } else { builders.len() };
        for (builder, _) in builders.iter_mut().rev().take(later) {
            builder.mark(Partial::MockOutputs);
        }
    }
    let has_started = unit.has_output || text.is_cut || surroundings.failed;
    if let Some((last, _)) = builders.last_mut().filter(|_| !text.is_cut) {
        last.absorb(surroundings);
        return UnitStacks { found: finish(builders), runs, instead: None, has_started };
    }
    surroundings.refuse(match json.stray {
        _ if text.is_cut => Fault::CutShort,
        _ if text.shows_state => Fault::State,
        stray => stray.unwrap_or(Fault::NotAPlan),
    });
    UnitStacks { found: finish(builders), runs, instead: Some(surroundings.finish(&redactor)), has_started }
}

/// How many printed plans end among `lines`.
fn count_endings(lines: &[&str]) -> usize {
    let markers = lines.iter().filter_map(|line| Marker::parse(line));
    markers.filter(|(marker, _)| matches!(marker, Marker::Totals(_) | Marker::NoChanges | Marker::OnlyOutputs)).count()
}

/// Finishes each plan with the redactor that knows its secrets.
pub fn finish<'m>(builders: impl IntoIterator<Item = (PlanBuilder, Redactor<'m>)>) -> Vec<Plan> {
    builders.into_iter().map(|(builder, redactor)| builder.finish(&redactor)).collect()
}

/// Without prefixes, a unit that fails leaves a plan that says only that it failed, and an error under its name.
/// The two are one failure.
fn drop_nameless_failures(log: &Log, units: &mut [UnitStacks<Plan>]) {
    let Some((unnamed, _)) = units.split_first_mut() else { return };
    let named_failures = log.units.iter().skip(1).filter(|unit| unit.has_failed() && !unit.has_output).count();
    let is_bare =
        |plan: &Plan| plan.status == Status::Failed && plan.diagnostics.is_empty() && plan.resources.is_empty();
    let dropped = unnamed.found.extract_if(.., |plan| is_bare(plan)).take(named_failures).count();
    unnamed.runs = unnamed.runs.saturating_sub(dropped);
}

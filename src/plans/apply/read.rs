//! Reads the applies of each unit of a log.

use rayon::prelude::*;

use super::run::{self, Run};
use super::{Apply, ApplyStatus, resolve};
use crate::basics::redact::Redactor;
use crate::plans::Resource;
use crate::plans::log::{self, Absence, Log, LoggedStack, LoggedUnit, Naming, Refusal, UnitStacks};
use crate::plans::read::parts;

const HOW_TO_LOG: &str = "Save its whole output, as with `terraform apply tfplan > apply.log 2>&1`";

/// One stack's part of a log, before it is compared with a plan from another file.
#[derive(Default)]
pub struct LoggedApply {
    pub name: String,
    /// All but the last were given up and retried.
    attempts: Vec<Run>,
    /// Why the log does not show the apply, if it does not.
    fault: Option<String>,
}

/// Never fails, and never gives none: a file that holds no apply gives an incomplete one that says why.
pub fn read(bytes: &[u8], naming: &Naming) -> Vec<LoggedApply> {
    read_log(bytes, naming).unwrap_or_else(|refusal| {
        let fault = match refusal {
            Refusal::Empty => format!("its log is empty: the apply never ran, or printed elsewhere. {HOW_TO_LOG}"),
            Refusal::Gzip => "its log is compressed with gzip. Unpack it, and pass the result".to_owned(),
            Refusal::Binary => {
                format!("its log is not text in UTF-8, or in UTF-16 with a byte order mark. {HOW_TO_LOG}")
            }
            Refusal::MixedEncodings => format!("its log is partly in UTF-8 and partly in UTF-16. {HOW_TO_LOG}"),
            Refusal::OverLimit(limit, what) => format!("its log is past the limit of {limit} {what}. Split the log"),
        };
        vec![LoggedApply::without_log(naming.base(), fault)]
    })
}

fn read_log(bytes: &[u8], naming: &Naming) -> Result<Vec<LoggedApply>, Refusal> {
    let text = log::decode(bytes)?;
    let text = log::plain(&text);
    let log = Log::read(&text)?;
    let mut units: Vec<UnitStacks<LoggedApply>> = log.units.par_iter().map(|unit| read_unit(&log, unit)).collect();
    join_mixed_failures(&log, &mut units);
    let applies = log::assemble(&log, naming, units);
    if applies.len() > log::MAX_STACKS { Err(Refusal::OverLimit(log::MAX_STACKS, "stacks")) } else { Ok(applies) }
}

fn read_unit(log: &Log, unit: &LoggedUnit) -> UnitStacks<LoggedApply> {
    let is_mixed = log.is_mixed(unit);
    let mut stacks: Vec<Vec<Run>> = Vec::new();
    if is_mixed || unit.retries.is_empty() {
        stacks.extend(run::read(&unit.lines, is_mixed).into_iter().map(|run| vec![run]));
    } else {
        let (mut attempts, mut start) = (Vec::new(), 0);
        for end in unit.retries.iter().copied().chain([unit.lines.len()]) {
            let runs = run::read(&unit.lines[start..end], false);
            attempts.extend(if runs.is_empty() { vec![Run::default()] } else { runs });
            start = end;
        }
        stacks.push(attempts);
    }
    // A log without standard error does not say that an attempt was retried, but the summary shows it.
    if log.all_succeeded()
        && let Some(last) = stacks.last_mut().and_then(|attempts| attempts.last_mut())
    {
        if !is_mixed && last.is_complete() {
            stacks = vec![stacks.into_iter().flatten().collect()];
        } else if is_mixed && last.endings >= log.expected() && (!last.is_complete() || !unit.retries.is_empty()) {
            last.forget_failures();
        }
    }
    if !stacks.iter().filter_map(|attempts| attempts.last()).any(|run| run.has_error) {
        let errors = parts::runner_errors(unit, false);
        if stacks.is_empty() && !errors.is_empty() {
            stacks.push(vec![Run::default()]);
        }
        if let Some(last) = stacks.last_mut().and_then(|attempts| attempts.last_mut()) {
            errors.into_iter().for_each(|error| last.report(error));
        }
    }
    let mut found: Vec<LoggedApply> =
        stacks.into_iter().map(|attempts| LoggedApply { attempts, ..LoggedApply::default() }).collect();
    // An error and nothing else can be Terragrunt's repeat of what a unit has said.
    let is_bare_error =
        |run: &Run| run.has_error && run.objects.is_empty() && run.planned.is_none() && run.endings == 0;
    if matches!(&found[..], [only] if only.attempts.iter().all(is_bare_error)) {
        return UnitStacks { instead: found.pop(), found, runs: 0, has_started: true };
    }
    let runs =
        if is_mixed { found.iter().flat_map(|it| &it.attempts).map(|run| run.endings).sum() } else { found.len() };
    let no_apply = || {
        LoggedApply::without_log(
            "",
            format!("its log holds no apply: the apply never ran, or this is another file. {HOW_TO_LOG}"),
        )
    };
    UnitStacks { instead: found.is_empty().then(no_apply), found, runs, has_started: unit.has_output }
}

/// Without prefixes, a unit's progress is among that of the others, and its errors are under its name. They are
/// joined where an error names an object of that progress.
fn join_mixed_failures(log: &Log, units: &mut [UnitStacks<LoggedApply>]) {
    let Some((unnamed, named)) = units.split_first_mut().filter(|_| log.is_mixed(&log.units[0])) else { return };
    let Some(mixed) = unnamed.found.last_mut().and_then(|stack| stack.attempts.last_mut()) else { return };
    for (unit, _) in named.iter_mut().zip(&log.units[1..]).filter(|(_, unit)| !unit.has_output) {
        let is_about_mixed = |stack: &mut LoggedApply| {
            let diagnostics = stack.attempts.iter().flat_map(|run| &run.diagnostics);
            diagnostics.flat_map(|it| &it.addresses).any(|address| mixed.objects.contains_key(address))
        };
        if let Some(stack) = unit.instead.take_if(is_about_mixed) {
            stack.attempts.into_iter().flat_map(|run| run.diagnostics).for_each(|error| mixed.report(error));
            unnamed.runs += 1;
        }
    }
    // An error that stays under its unit's name can still quote a provisioner of the mixed lines.
    for run in named.iter_mut().flat_map(|unit| &mut unit.instead).flat_map(|stack| &mut stack.attempts) {
        run.suppressed.extend(mixed.suppressed.iter().take(1).cloned());
    }
}

impl LoggedApply {
    /// Stands for an apply whose log is missing or cannot be read.
    pub fn without_log(name: &str, fault: String) -> Self {
        Self { name: name.to_owned(), attempts: Vec::new(), fault: Some(fault) }
    }

    /// Compares the log with the plan that it holds, or else with `given`, and takes out the secrets.
    pub fn finish(self, given: Option<&[Resource]>, redactor: &Redactor) -> Apply {
        let attempts = self.attempts.into_iter().map(|run| resolve::apply(run, given));
        let mut apply = attempts.reduce(resolve::after_retry).unwrap_or_default();
        apply.name = self.name;
        if self.fault.is_some() {
            (apply.status, apply.fault) = (ApplyStatus::Incomplete, self.fault);
        }
        apply.resources.sort_by_key(|resource| (!resource.left_destroyed, resource.result));
        apply.diagnostics = parts::tidy(apply.diagnostics);
        let mut finder = parts::SecretFinder::new(redactor.detector());
        finder.messages(&apply.diagnostics);
        match redactor.knowing(&finder.secrets) {
            Some(informed) => apply.redact_content(&informed),
            None => {
                apply.hide_values();
                apply.redact_content(redactor);
            }
        }
        parts::shorten(apply.diagnostics.iter_mut().flat_map(|it| it.detail.iter_mut().chain([&mut it.summary])));
        apply
    }
}

impl LoggedStack for LoggedApply {
    fn absent(absence: Absence) -> Self {
        match absence {
            Absence::Missing => {
                Self::without_log("", format!("the log tells of a unit whose apply it does not hold. {HOW_TO_LOG}"))
            }
            Absence::Skipped => {
                let fault = "Terragrunt did not run it after another unit failed. Fix that unit and apply again";
                Self { attempts: vec![Run::default()], ..Self::without_log("", fault.to_owned()) }
            }
            Absence::Counted(summary) => {
                let mut run = Run::default();
                run.report(parts::counted_failure(summary));
                Self { attempts: vec![run], ..Self::default() }
            }
        }
    }

    fn name_mut(&mut self) -> &mut String {
        &mut self.name
    }

    fn is_whole(&self) -> bool {
        self.attempts.last().is_some_and(Run::is_complete)
    }

    fn has_failed(&self) -> bool {
        self.attempts.last().is_some_and(|run| run.has_error)
    }
}

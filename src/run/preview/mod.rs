//! Plans one stack against the outputs that the plans before it alter.
//!
//! The stack's code tells which outputs it uses. If any is altered, the engine plans a copy that reads the planned
//! ones, and `cause.rs` tells which changes they bring about. Where that cannot be done, `obstacle.rs` says why. The
//! stack is then held back: its plan tells of the stale reads, and the apply leaves it alone.

mod cause;
mod obstacle;

use std::collections::{BTreeMap, BTreeSet};

use super::copy::PlannedOutputs;
use super::engine::{Driver, Planned, Purpose, Reading};
use crate::basics::finding::Severity;
use crate::basics::prose::code;
use crate::basics::redact::Secrets;
use crate::modules::module::Files;
use crate::plans::{Action, Address, Diagnostic, Partial, Plan, StaleRead, Status};
use crate::stacks::{OutputUse, Stack, StateRead, declared_outputs, stale_read};

/// A stack's plan, with what its readers need of it.
#[derive(Default)]
pub struct Prospect {
    /// `None` if the stack needs no plan.
    pub plan: Option<Plan>,
    /// `None` if there is no whole plan as JSON, or the stack is held back.
    outputs: Option<PlannedOutputs>,
    /// The names of the outputs that will or may change.
    altered: BTreeSet<String>,
    secrets: Secrets,
}

/// One stack, and the plans before it that bear on it.
pub struct Reader<'a> {
    driver: &'a Driver<'a>,
    stack: &'a Stack,
    /// The change reaches the stack itself, and not only through outputs.
    is_chosen: bool,
    uses: Vec<OutputUse>,
    /// The stacks of which it needs the planned outputs, by name.
    sources: BTreeMap<&'a str, &'a Prospect>,
    secrets: Secrets,
}

impl<'a> Reader<'a> {
    pub fn new(
        driver: &'a Driver<'a>,
        stack: &'a Stack,
        is_chosen: bool,
        upstream: &[(&'a Stack, &'a Prospect)],
    ) -> Self {
        let is_new = |it: &Prospect| is_chosen && it.outputs.as_ref().is_some_and(|outputs| outputs.is_new);
        let mut sources: BTreeMap<_, _> = upstream.iter().map(|(stack, it)| (stack.name.as_str(), *it)).collect();
        let secrets = sources.values().fold(Secrets::default(), |all, it| all.merged(it.secrets.clone()));
        sources.retain(|_, it| !it.altered.is_empty() || is_new(it));
        let files = Files::head(&driver.policies.settings.boundary);
        let uses = if sources.is_empty() { Vec::new() } else { driver.estate.uses_of(stack, files) };
        let is_used = |name: &str, it: &Prospect| {
            uses.iter().any(|u| u.upstream == name && u.among(&it.altered).next().is_some())
        };
        // A state that is not there yet cannot be read at all.
        sources.retain(|name, it| is_used(name, it) || is_new(it));
        Self { driver, stack, is_chosen, uses, sources, secrets }
    }

    pub fn needs_plan(&self) -> bool {
        self.is_chosen || !self.sources.is_empty()
    }

    pub fn plan(&self) -> Prospect {
        if self.sources.is_empty() {
            return Prospect::of(self.plan_with(Reading::default()));
        }
        let mut reading = match self.reading() {
            Ok(reading) => reading,
            Err(obstacle) => return self.held_back(&obstacle, self.is_chosen.then(|| self.plain_plan()), Vec::new()),
        };
        let mut planned = self.plan_with(reading.clone());
        // A read that waits for the apply gives no outputs yet, and the plan must show its real arguments.
        let waiting = planned.plan.resources.iter().filter(|resource| resource.action == Action::Read);
        let waiting: BTreeSet<String> = waiting.map(|resource| resource.address.block()).collect();
        let waits = |read: &StateRead| waiting.contains(&Address::new(read.address()).block());
        if reading.reads.extract_if(.., |(read, _)| waits(read)).count() > 0 {
            drop(planned);
            planned = self.plan_with(reading);
        }
        let mut prospect = Prospect::of(planned);
        let Some(plan) = &mut prospect.plan else { return prospect };
        if let Some(obstacle) = obstacle::of_failure(plan, self.reads_unknown(), self.may_rest_on_mock()) {
            let plain = self.plain_plan();
            if !obstacle::fail_alike(plan, &plain) {
                let errors = std::mem::take(&mut plan.diagnostics);
                return self.held_back(obstacle, Some(plain).filter(|_| self.is_chosen), errors);
            }
        }
        plan.upstream = self.sources.keys().map(|name| self.plan_name(name)).collect();
        let altered = self.sources.iter().map(|(name, it)| (*name, (self.plan_name(name), &it.altered))).collect();
        cause::explain(plan, &self.uses, &altered, self.is_chosen);
        prospect
    }

    fn plan_with(&self, reading: Reading) -> Planned<'a> {
        self.driver.plan(self.stack, Purpose::Review, &Reading { secrets: self.secrets.clone(), ..reading })
    }

    /// The plan against the states as they are.
    fn plain_plan(&self) -> Plan {
        self.plan_with(Reading::default()).plan
    }

    fn plan_name(&self, stack: &str) -> String {
        self.driver.options.plan_name(&self.driver.estate.stacks[stack])
    }

    /// What the copy is to read, or why there can be no copy, as a clause.
    fn reading(&self) -> Result<Reading<'a>, String> {
        let mut reading = Reading::default();
        let dependencies = self.driver.estate.dependencies(self.stack);
        for (name, source) in &self.sources {
            let Some(outputs) = &source.outputs else {
                let is_held_back = source.plan.as_ref().is_some_and(Plan::is_held_back);
                let why =
                    if is_held_back { "cannot be previewed either" } else { "is planned remotely, with no saved plan" };
                return Err(format!("{} {why}", code(self.plan_name(name))));
            };
            if source.plan.as_ref().is_some_and(|plan| plan.partial.contains(&Partial::MockOutputs)) {
                return Err(format!("{} rests on a mock output", code(self.plan_name(name))));
            }
            obstacle::refuse(self.stack, name, &self.uses, outputs, &dependencies)?;
            let reads = self.stack.reads.iter().filter(|read| read.upstream.stacks() == [*name]);
            reading.reads.extend(reads.map(|read| (read, outputs)));
            reading.dependencies.extend(dependencies.iter().filter(|it| *it.1 == [*name]).map(|it| (*it.0, outputs)));
        }
        Ok(reading)
    }

    fn reads_unknown(&self) -> bool {
        self.uses.iter().any(|it| {
            let outputs = self.sources.get(it.upstream.as_str()).and_then(|source| source.outputs.as_ref());
            outputs.is_some_and(|outputs| it.among(&outputs.unknown()).next().is_some())
        })
    }

    /// Whether a unit uses an output that will not be there, and has some fallback for it.
    fn may_rest_on_mock(&self) -> bool {
        self.stack.reads.is_empty()
            && self.uses.iter().any(|it| {
                let outputs = self.sources.get(it.upstream.as_str()).and_then(|source| source.outputs.as_ref());
                !it.is_required && outputs.zip(it.output.as_ref()).is_some_and(|(outputs, name)| !outputs.has(name))
            })
    }

    /// `plain` shows what the stack's own change does, and `errors` are those of the preview.
    fn held_back(&self, obstacle: &str, mut plain: Option<Plan>, mut errors: Vec<Diagnostic>) -> Prospect {
        let (estate, settings) = (self.driver.estate, self.driver.policies.settings);
        let mut altered = BTreeSet::new();
        if let Some(failed) = plain.take_if(|plan| obstacle::lacks_outputs(plan))
            && errors.is_empty()
        {
            errors = failed.diagnostics;
        }
        if self.is_chosen && plain.is_none() {
            let declared = declared_outputs(Files::head(&settings.boundary), &estate.root_folders(self.stack));
            altered.extend(declared.unwrap_or_default().into_keys());
        }
        let mut plan = plain.unwrap_or_else(|| Plan {
            status: Status::Changes,
            ..self.driver.options.empty_plan(self.stack, settings)
        });
        altered.extend(plan.outputs.keys().cloned());
        for (name, source) in &self.sources {
            let uses = self.uses.iter().filter(|it| it.upstream == *name && it.among(&source.altered).next().is_some());
            altered.extend(uses.flat_map(|it| it.outputs.iter().cloned()));
            let read = stale_read(&self.uses, name, &source.altered, &settings.dir);
            let (stack, obstacle) = (self.plan_name(name), Some(obstacle.to_owned()));
            plan.stale_reads.extend(read.map(|read| StaleRead { stack, obstacle, ..read }));
        }
        if plan.stale_reads.is_empty() {
            let (outputs, obstacle) = (vec!["outputs".to_owned()], Some(obstacle.to_owned()));
            let read =
                |name: &&str| StaleRead { stack: self.plan_name(name), outputs, obstacle, ..StaleRead::default() };
            plan.stale_reads.extend(self.sources.keys().next().map(read));
        }
        if plan.status == Status::NoChanges {
            plan.status = Status::Changes;
        }
        let errors = errors.into_iter().filter(|it| it.severity == Severity::Error);
        plan.diagnostics.extend(errors.map(|error| Diagnostic { severity: Severity::Warning, ..error }));
        Prospect { plan: Some(plan), outputs: None, altered, secrets: self.secrets.clone() }
    }
}

impl Prospect {
    fn of(planned: Planned) -> Self {
        let is_whole = planned.plan.status.is_whole();
        let outputs = planned.outputs().filter(|_| is_whole);
        let printed = || planned.plan.outputs.keys().filter(|_| is_whole).cloned().collect();
        let altered = outputs.as_ref().map_or_else(printed, |outputs| outputs.altered.clone());
        Self { outputs, altered, secrets: planned.secrets(), plan: Some(planned.plan) }
    }
}

//! Compares what a run did with what it was to do, and so gives each object its result and the apply its status.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::progress::{Counts, State, Verb};
use super::run::{self, Operation, Operations, Run};
use super::{AppliedResource, Apply, ApplyStatus, ResourceResult};
use crate::basics::finding::Severity;
use crate::basics::redact::PLACEHOLDER;
use crate::plans::{Action, Address, Diagnostic, Edit, Resource, Shape, Totals, ValueChange};

const NO_ENDING: &str = "its log has no ending: the apply was stopped or never ran, or the log is cut short. See \
                         whether the state is still locked, then plan again";
const CANCELLED: &str = "it was cancelled when the engine asked for approval. Pass `-auto-approve` or a saved plan";
const LINES_MISSING: &str = "its log disagrees with the engine's last line, so a part of it is missing. Save the whole \
                             output of the apply";
const OTHER_PLAN: &str = "planned changes never started: the engine applied another plan, or the log is another stack's. \
                          Plan again to see what is left";

/// The operations on one address that no planned change has claimed yet.
#[derive(Default)]
struct Unclaimed {
    by_verb: [VecDeque<Operation>; 5],
    /// The deletes of objects that the plan lists as deposed, by key.
    deposed: HashMap<String, State>,
    was_provisioned: bool,
}

/// `given` is the plan from another file. The plan in the log beats it, as that is the one that the engine applied.
pub fn apply(mut run: Run, given: Option<&[Resource]>) -> Apply {
    let own = run.planned.take();
    let planned = own.as_deref().or(given);
    let (done, is_complete) = (run.done(), run.is_complete());
    let running = run.running();
    let has_progress = !run.objects.is_empty();
    suppress_secret_holders(&mut run, planned.unwrap_or_default());
    let mut resources = resources(std::mem::take(&mut run.objects), planned.unwrap_or_default());
    // OpenTofu's `-concise` prints no progress.
    let is_silent = !run.has_begun && planned.is_some_and(|planned| counts(planned) == run.stated);
    let lacks_lines = run.stated.add > done.add || run.stated.change > done.change || run.stated.destroy > done.destroy;
    let certain: HashSet<&str> = planned
        .into_iter()
        .flatten()
        .filter(|it| is_always_logged(it))
        .map(|it| it.address.unmasked().as_str())
        .collect();
    let was_left_out =
        |it: &AppliedResource| it.result == ResourceResult::NotStarted && certain.contains(it.address.as_str());
    let lacks_change = !is_silent && resources.iter().any(was_left_out);
    let fault = if run.has_error {
        None
    } else if run.is_cancelled {
        Some(CANCELLED)
    } else if run.endings == 0 {
        Some(NO_ENDING)
    } else if !is_complete || (!is_silent && lacks_lines) || (lacks_change && own.is_some()) {
        Some(LINES_MISSING)
    } else {
        lacks_change.then_some(OTHER_PLAN)
    };
    let status = match fault {
        Some(_) => ApplyStatus::Incomplete,
        None if run.has_error => ApplyStatus::Failed,
        None => ApplyStatus::Applied,
    };
    mark_failures(&mut resources, &running, &run);
    for resource in &mut resources {
        if status == ApplyStatus::Applied {
            settle_applied(resource, own.is_some() || is_silent);
        } else {
            settle_stopped(resource, &run, planned.is_some());
        }
    }
    for (address, states) in &run.invocations {
        resources.extend(states.iter().map(|state| invocation(address, *state, status)));
    }
    let mut diagnostics = run.diagnostics;
    for diagnostic in &mut diagnostics {
        keep_suppressed(diagnostic, has_progress.then_some(&run.suppressed));
    }
    Apply {
        status,
        resources,
        has_plan: planned.is_some(),
        changes_outputs: run.changes_outputs,
        diagnostics,
        fault: fault.map(str::to_owned),
        ..Apply::default()
    }
}

/// An action changes no object, so it is listed as a no-op, and its address tells what it is.
fn invocation(address: &str, state: State, status: ApplyStatus) -> AppliedResource {
    let result = match state {
        State::Failed => ResourceResult::Failed,
        State::Running if status != ApplyStatus::Applied => ResourceResult::Unfinished,
        State::Running | State::Done => ResourceResult::Done,
    };
    AppliedResource {
        address: Address::new(address),
        action: Action::NoOp,
        result,
        deposed: None,
        importing: false,
        left_destroyed: false,
        tainted: false,
    }
}

/// Adds to a later attempt what an earlier one did. The later one plans only what is left.
pub fn after_retry(earlier: Apply, mut later: Apply) -> Apply {
    let key = |resource: &AppliedResource| (resource.address.clone(), resource.deposed.clone());
    let positions: HashMap<_, usize> = later.resources.iter().map(key).zip(0..).collect();
    for old in earlier.resources {
        match positions.get(&key(&old)).map(|position| &mut later.resources[*position]) {
            Some(new) if new.result == ResourceResult::NotStarted && old.result == ResourceResult::Done => *new = old,
            Some(new) if old.left_destroyed => {
                (new.action, new.left_destroyed) = (Action::Replace, new.result != ResourceResult::Done);
                if new.result == ResourceResult::NotStarted {
                    new.result = ResourceResult::Unfinished;
                }
            }
            Some(_) => {}
            None if later.status != ApplyStatus::Applied => later.resources.push(old),
            None if old.result == ResourceResult::Done => {
                later.resources.push(AppliedResource { left_destroyed: false, ..old })
            }
            None => {}
        }
    }
    later
}

fn counts(planned: &[Resource]) -> Counts {
    let Totals { add, change, destroy, .. } = planned.iter().sum();
    Counts { add: add as u64, change: change as u64, destroy: destroy as u64 }
}

/// The engine prints nothing for a move, or for an update that turns out to change nothing.
fn is_always_logged(change: &Resource) -> bool {
    match change.action {
        Action::Create | Action::Delete | Action::Replace => true,
        Action::Update => change.attributes.iter().any(|(_, attribute)| surely_differs(attribute)),
        Action::Read | Action::Forget | Action::NoOp | Action::Unknown => false,
    }
}

/// Whether the plan shows two different values. What is unknown may stay as it was, and a secret may only gain its mark.
fn surely_differs(change: &ValueChange) -> bool {
    match &change.shape {
        _ if change.edit == Edit::NoOp => false,
        Shape::Scalar { .. } => true,
        _ => !holds_unknown(change) && change.children().any(surely_differs),
    }
}

/// A set with an unknown item is shown as items that go and come, although it may turn out the same.
fn holds_unknown(change: &ValueChange) -> bool {
    matches!(change.shape, Shape::Unknown { .. }) || change.children().any(holds_unknown)
}

fn resources(objects: IndexMap<String, Operations>, planned: &[Resource]) -> Vec<AppliedResource> {
    let mut by_address: IndexMap<String, (Vec<&Resource>, Operations)> = IndexMap::new();
    // A report holds a masked address only in its masked form, which no line of the log would match.
    for change in planned.iter().filter(|change| !change.address.unmasked().as_str().contains(PLACEHOLDER)) {
        by_address.entry(change.address.unmasked().as_str().to_owned()).or_default().0.push(change);
    }
    for (address, operations) in objects {
        by_address.entry(address).or_default().1 = operations;
    }
    let mut resources = Vec::new();
    for (address, (mut changes, operations)) in by_address {
        let address = Address::new(address);
        let mut unclaimed = Unclaimed::new(operations, &changes);
        // A stream does not say which delete is of a deposed object, so a replacement takes its delete first.
        changes.sort_by_key(|change| (change.deposed.is_some(), change.action == Action::Delete));
        let is_replaced = unclaimed.has(Verb::Create) && unclaimed.has(Verb::Delete) && changes.len() == 1;
        let mut found: Vec<AppliedResource> = Vec::new();
        for change in changes {
            let action = if is_replaced && change.deposed.is_none() { Action::Replace } else { change.action };
            let resource = unclaimed.claim(&address, action, change.deposed.clone(), change.keeps_old_object);
            found.push(AppliedResource { importing: resource.importing || change.importing, ..resource });
        }
        while let Some(resource) = unclaimed.claim_unplanned(&address) {
            // The engine did something else to the object than the given plan says.
            found.pop_if(|planned| planned.result == ResourceResult::NotStarted && planned.deposed == resource.deposed);
            found.push(resource);
        }
        resources.append(&mut found);
    }
    resources
}

impl Unclaimed {
    fn new(operations: Operations, changes: &[&Resource]) -> Self {
        let keys: HashSet<&String> = changes.iter().filter_map(|change| change.deposed.as_ref()).collect();
        let (mut by_verb, mut deposed) = (operations.by_verb, HashMap::default());
        let is_listed = |delete: &mut Operation| delete.deposed.as_ref().is_some_and(|key| keys.contains(key));
        for delete in by_verb[Verb::Delete as usize].extract_if(.., is_listed) {
            deposed.insert(delete.deposed.unwrap_or_default(), delete.state);
        }
        Self { by_verb: by_verb.map(VecDeque::from), deposed, was_provisioned: operations.was_provisioned }
    }

    fn has(&self, verb: Verb) -> bool {
        !self.by_verb[verb as usize].is_empty()
    }

    fn take(&mut self, verb: Verb) -> Option<State> {
        self.by_verb[verb as usize].pop_front().map(|operation| operation.state)
    }

    /// Takes the operations that make up one change, and tells how far they got.
    fn claim(
        &mut self,
        address: &Address,
        action: Action,
        deposed: Option<String>,
        keeps_old: bool,
    ) -> AppliedResource {
        let import = self.take(Verb::Import);
        let mut states = match action {
            Action::Replace if !keeps_old => vec![self.take(Verb::Create), self.take(Verb::Delete)],
            Action::Create | Action::Replace => vec![self.take(Verb::Create)],
            Action::Update => vec![self.take(Verb::Update)],
            Action::Delete => {
                vec![deposed.as_ref().and_then(|key| self.deposed.remove(key)).or_else(|| self.take(Verb::Delete))]
            }
            Action::Read => vec![self.take(Verb::Read)],
            Action::Forget | Action::NoOp | Action::Unknown => Vec::new(),
        };
        let left_destroyed = matches!(states[..], [create, Some(State::Done)] if create != Some(State::Done));
        let tainted = self.was_provisioned
            && matches!(action, Action::Create | Action::Replace)
            && matches!(states[0], Some(State::Running | State::Failed));
        states.extend(import.map(Some));
        let result = if states.iter().all(Option::is_none) {
            ResourceResult::NotStarted
        } else if states.contains(&Some(State::Failed)) {
            ResourceResult::Failed
        } else if states.iter().all(|state| *state == Some(State::Done)) {
            ResourceResult::Done
        } else {
            ResourceResult::Unfinished
        };
        let (address, importing) = (address.clone(), import.is_some());
        AppliedResource { address, action, result, deposed, importing, left_destroyed, tainted }
    }

    /// The next change that the operations alone show.
    fn claim_unplanned(&mut self, address: &Address) -> Option<AppliedResource> {
        let actions = [
            (Verb::Create, Action::Create),
            (Verb::Update, Action::Update),
            (Verb::Delete, Action::Delete),
            (Verb::Read, Action::Read),
            (Verb::Import, Action::NoOp),
        ];
        let (_, action) = actions.into_iter().find(|(verb, _)| self.has(*verb))?;
        let action = if action == Action::Create && self.has(Verb::Delete) { Action::Replace } else { action };
        let delete = self.by_verb[Verb::Delete as usize].front().filter(|_| action == Action::Delete);
        let deposed = delete.and_then(|delete| delete.deposed.clone());
        Some(self.claim(address, action, deposed, false))
    }
}

/// Text does not say that an operation failed. An error names the object, or else there is one for each that failed.
fn mark_failures(resources: &mut [AppliedResource], running: &HashSet<String>, run: &Run) {
    let errors = || run.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let named: HashSet<&str> = errors().flat_map(|error| &error.addresses).map(String::as_str).collect();
    let is_open = |resource: &&AppliedResource| resource.result != ResourceResult::Done;
    let open: HashSet<Address> = resources.iter().filter(is_open).map(|resource| resource.address.clone()).collect();
    for resource in resources.iter_mut().filter(|resource| named.contains(resource.address.as_str())) {
        // A postcondition fails after the change is done.
        if resource.result != ResourceResult::Done || !open.contains(&resource.address) {
            resource.result = ResourceResult::Failed;
        }
    }
    let is_stop = |error: &Diagnostic| {
        ["halted", "cancel", "panic: ", " crashed!"].iter().any(|word| error.summary.contains(word))
    };
    let nameless = errors().filter(|error| error.addresses.is_empty()).count();
    let is_running = |resource: &AppliedResource| {
        running.contains(resource.address.as_str()) && resource.result == ResourceResult::Unfinished
    };
    let unexplained = resources.iter().filter(|resource| is_running(resource)).count();
    if unexplained <= nameless && !run.is_interrupted && !errors().any(is_stop) {
        for resource in resources.iter_mut().filter(|resource| is_running(resource)) {
            resource.result = ResourceResult::Failed;
        }
    }
}

/// The engine has finished, so what prints no line is done. A change from another file may not have been its plan.
fn settle_applied(resource: &mut AppliedResource, is_own_plan: bool) {
    let prints_nothing = matches!(resource.action, Action::NoOp | Action::Forget | Action::Read);
    if is_own_plan || prints_nothing {
        (resource.result, resource.left_destroyed) = (ResourceResult::Done, false);
    }
}

fn settle_stopped(resource: &mut AppliedResource, run: &Run, has_plan: bool) {
    resource.tainted &= resource.result == ResourceResult::Failed;
    let is_deleted = resource.action == Action::Delete && resource.result == ResourceResult::Done;
    resource.left_destroyed |= is_deleted && !has_plan && resource.deposed.is_none();
    if resource.result == ResourceResult::NotStarted && run.has_begun {
        resource.result = match resource.action {
            // A move is in the state that the engine saves, even after an error.
            Action::NoOp if run.has_error && !resource.importing => ResourceResult::Done,
            // No line tells whether these happened.
            Action::NoOp | Action::Forget => ResourceResult::Unfinished,
            _ => ResourceResult::NotStarted,
        };
    }
}

/// A secret that the apply makes is in no plan, and a command can reach it through an attribute that has no mark.
fn suppress_secret_holders(run: &mut Run, planned: &[Resource]) {
    let started = planned.iter().filter(|resource| run.objects.contains_key(resource.address.as_str()));
    let holders = started.filter(|resource| resource.holds_secret());
    run.suppressed.extend(holders.map(|resource| resource.address.to_string()));
}

/// The engine keeps a sensitive provisioner's output out of its progress, and then quotes all of it in the error.
/// A log without progress does not tell which were `suppressed`, so any may have been.
fn keep_suppressed(error: &mut Diagnostic, suppressed: Option<&HashSet<String>>) {
    let may_be_suppressed = suppressed.is_none_or(|suppressed| match &error.addresses[..] {
        [] => !suppressed.is_empty(),
        addresses => addresses.iter().any(|address| suppressed.contains(address)),
    });
    if may_be_suppressed && run::is_of_provisioner(&error.summary) {
        if !error.summary.ends_with("provisioner error") {
            "provisioner error".clone_into(&mut error.summary);
        }
        error.detail = Some("The command and its output are left out, as they may hold a secret.".to_owned());
    }
}

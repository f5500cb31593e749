//! A plan while it is being read, and the one place that decides whether it is whole.

use super::conditions::{self, FailedCondition};
use super::fault::Fault;
use super::finder::SecretFinder;
use super::messages::{self, MAX_DIAGNOSTICS};
use super::rotated;
use crate::basics::finding::Severity;
use crate::basics::redact::{Redactor, Secrets};
use crate::plans::{Action, Address, Diagnostic, FailedCheck, Partial, Plan, Resource, Status, Totals};

pub const MAX_RESOURCES: usize = 1_000_000;

pub const FAILED_CHECK: &str = "Check block assertion failed";
const TARGETED: &str = "Resource targeting is in effect";

/// A plan while it is being read. Its status is decided in `finish`.
#[derive(Default)]
pub struct PlanBuilder {
    pub plan: Plan,
    /// The engine reported an error.
    pub failed: bool,
    /// The engine says that there is something to apply, whatever it lists.
    pub applyable: bool,
    /// The plan may have failed without saying so, and counts only once a log shows the same plan whole.
    pub needs_log: bool,
    /// The secrets of a printed plan, which the redactor that finishes it does not know.
    pub secrets: Secrets,
    fault: Option<Fault>,
    failed_conditions: Vec<FailedCondition>,
}

/// What the engine says that it has listed.
#[derive(Clone, Copy, Default)]
pub struct Stated {
    pub add: usize,
    pub change: usize,
    pub destroy: usize,
    /// Not every engine counts imports and forgotten objects.
    pub import: Option<usize>,
    pub forget: Option<usize>,
    pub invoke: usize,
}

impl PlanBuilder {
    pub fn faulty(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }

    /// The first fault is the cause; later ones follow from it.
    pub fn refuse(&mut self, fault: Fault) {
        self.fault.get_or_insert(fault);
    }

    /// Whether the plan holds the text of an error, which a plan that failed can lack.
    pub fn has_error(&self) -> bool {
        !self.failed_conditions.is_empty()
            || self.plan.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Whether the plan is cut short, damaged or otherwise unreadable.
    pub fn has_fault(&self) -> bool {
        self.fault.is_some()
    }

    /// Whether nothing so far speaks against the plan.
    pub fn is_sound(&self) -> bool {
        !self.failed && self.fault.is_none()
    }

    pub fn is_empty(&self) -> bool {
        self.plan.resources.is_empty() && self.plan.outputs.is_empty() && self.plan.invocations.is_empty()
    }

    pub fn add(&mut self, resource: Resource) {
        if self.plan.resources.len() >= MAX_RESOURCES {
            self.refuse(Fault::OverLimit(MAX_RESOURCES, "resources"));
        } else if is_listed(&resource) {
            self.plan.resources.push(resource);
        }
    }

    pub fn mark(&mut self, partial: Partial) {
        if !self.plan.partial.contains(&partial) {
            self.plan.partial.push(partial);
        }
    }

    /// Sorts by address, for the forms that list resources in the order in which they happened to be planned.
    pub fn sort(&mut self) {
        for resources in [&mut self.plan.resources, &mut self.plan.drift] {
            resources.sort_by(|a, b| (&a.address, &a.deposed).cmp(&(&b.address, &b.deposed)));
        }
    }

    /// `block` is the one that the diagnostic is in, as the engine words it: `check "health"`.
    pub fn report(&mut self, diagnostic: Diagnostic, block: Option<&str>) {
        self.failed |= diagnostic.severity == Severity::Error;
        if diagnostic.summary == TARGETED {
            self.mark(Partial::Targeted);
        }
        if diagnostic.summary == FAILED_CHECK && self.plan.failed_checks.len() < MAX_DIAGNOSTICS {
            let Diagnostic { detail: message, file, line, .. } = diagnostic.clone();
            let message = message.as_deref().map(messages::without_values);
            let address =
                block.and_then(|it| it.strip_prefix("check ")).map(|it| format!("check.{}", it.trim_matches('"')));
            self.plan.failed_checks.push(FailedCheck { address, message, file, line });
        }
        self.plan.diagnostics.push(diagnostic);
    }

    pub fn fail_condition(&mut self, condition: FailedCondition) {
        self.failed = true;
        self.failed_conditions.push(condition);
    }

    /// Whether both are whole, and do the same to the same objects.
    pub fn is_same_plan(&self, other: &Self) -> bool {
        fn changes(builder: &PlanBuilder) -> foldhash::HashSet<(&Address, Action)> {
            builder.plan.resources.iter().map(|resource| (&resource.address, resource.action)).collect()
        }
        self.fault.is_none()
            && other.fault.is_none()
            && self.plan.resources.len() == other.plan.resources.len()
            && self.is_empty() == other.is_empty()
            && changes(self) == changes(other)
    }

    /// Takes over what the log around a plan said.
    pub fn absorb(&mut self, surroundings: Self) {
        self.failed |= surroundings.failed;
        self.plan.engine = self.plan.engine.or(surroundings.plan.engine);
        // `init` knows which version it fetched; the configuration only has a constraint.
        if !surroundings.plan.module_sources.is_empty() {
            self.plan.module_sources = surroundings.plan.module_sources;
        }
        let checks = std::mem::take(&mut self.plan.failed_checks);
        for diagnostic in surroundings.plan.diagnostics {
            self.report(diagnostic, None);
        }
        if !checks.is_empty() {
            self.plan.failed_checks = checks;
        }
    }

    /// Refuses a plan that lists other changes than the engine says it has.
    pub fn verify(&mut self, stated: Stated) {
        // Nobody knows how an unknown action counts, and it fails the check by itself.
        if self.plan.resources.iter().any(|resource| resource.action == Action::Unknown) {
            return;
        }
        let Totals { add, change, destroy, import, forget, .. } = self.plan.totals();
        let kept = self.plan.resources.iter().filter(|resource| resource.keeps_old_object).count();
        // OpenTofu's text leaves the old objects of replacements out of this count.
        let forget = if stated.forget == Some(forget - kept) { forget - kept } else { forget };
        let counts = [
            ("add", stated.add, add),
            ("change", stated.change, change),
            ("destroy", stated.destroy, destroy),
            ("import", stated.import.unwrap_or(import), import),
            ("forget", stated.forget.unwrap_or(forget), forget),
            ("invoke", stated.invoke, self.plan.invocations.len().min(stated.invoke)),
        ];
        if let Some((verb, stated, listed)) = counts.into_iter().find(|(_, stated, listed)| stated != listed) {
            self.refuse(Fault::Totals { verb, stated, listed });
        }
    }

    /// Decides the status, and takes out the secrets.
    pub fn finish(self, redactor: &Redactor) -> Plan {
        let is_unchanged = self.is_empty() && !self.applyable;
        let Self { mut plan, failed, applyable: _, needs_log, secrets, fault, failed_conditions } = self;
        let records_drift = plan.partial.contains(&Partial::RefreshOnly)
            && plan.drift.iter().any(|resource| resource.action != Action::NoOp);
        plan.status = match fault.or(needs_log.then_some(Fault::MayHaveFailed)) {
            _ if failed => Status::Failed,
            Some(fault) => {
                plan.fault = Some(fault.message(plan.engine));
                Status::Unreadable
            }
            None if is_unchanged && !records_drift => Status::NoChanges,
            None => Status::Changes,
        };
        plan.diagnostics = messages::tidy(conditions::with_errors(failed_conditions, plan.diagnostics));
        let mut finder = SecretFinder::new(redactor.detector());
        finder.messages(&plan.diagnostics);
        let informed = redactor.knowing(&secrets.merged(finder.secrets));
        if informed.is_none() {
            plan.hide_values();
        }
        let redactor = informed.as_ref().unwrap_or(redactor);
        plan.drift.iter_mut().for_each(|resource| resource.digests = None);
        rotated::redact(&mut plan, redactor);
        plan.redact(redactor);
        messages::shorten(plan.diagnostics.iter_mut().flat_map(|it| it.detail.iter_mut().chain([&mut it.summary])));
        messages::shorten(plan.failed_checks.iter_mut().flat_map(|check| &mut check.message));
        plan
    }
}

/// The engine's own text leaves out plain no-ops, ephemeral resources, and data sources that only leave the state.
pub fn is_listed(resource: &Resource) -> bool {
    match (resource.address.mode_and_type().0, resource.action) {
        (Some("ephemeral"), _) | (Some("data"), Action::Delete) => false,
        (_, Action::NoOp) => resource.importing || resource.previous_address.is_some(),
        _ => true,
    }
}

//! Reads the document that `show -json` prints.

use foldhash::HashSet;
use rayon::prelude::*;

use super::coverage::{hides_failure, partial};
use super::document::{ConfigModule, Document, ResourceChange};
use super::{change, secrets};
use crate::finding::Severity;
use crate::plan::diff::Differ;
use crate::plan::read::Filters;
use crate::plan::read::builder::{self, PlanBuilder};
use crate::plan::read::fault::Fault;
use crate::plan::read::{BATCH, engine_of_provider, predates};
use crate::plan::{Action, Diagnostic, Edit, FailedCheck, ModuleSource, Partial, Resource, Shape, Text, ValueChange};
use crate::redact::Redactor;

/// `fault` says why the document is not whole. `ahead` are the resources that were built while it was parsed.
pub fn read<'m>(
    document: &Document,
    mut ahead: Vec<Resource>,
    fault: Option<Fault>,
    filters: &'m Filters,
) -> (PlanBuilder, Redactor<'m>) {
    let version = document.terraform_version.as_deref();
    let format = document.format_version.as_deref().unwrap_or_default();
    let is_known = format.starts_with("0.") || format.starts_with("1.");
    let fault = fault.or((!is_known).then_some(if format.is_empty() { Fault::OtherJson } else { Fault::NewerFormat }));
    let mut builder = fault.map_or_else(PlanBuilder::default, PlanBuilder::faulty);

    // What a provider calls sensitive is marked from 0.15.2 on. Sensitive variables are named at the document's end.
    let has_marks = fault.is_none() && version.map_or(format != "0.1", |version| !predates(version, [0, 15, 2]));
    let redactor = has_marks.then(|| Redactor::with_secrets(&filters.mask, secrets::gather(document)?)).flatten();
    let shows_values = redactor.is_some();
    let redactor = redactor.unwrap_or_else(|| Redactor::new(&filters.mask));

    let mut providers = document.resource_changes.iter().filter_map(|entry| entry.provider_name.as_ref());
    builder.plan.engine = providers.find_map(|name| engine_of_provider(&name.0));
    builder.plan.version = version.map(str::to_owned);
    builder.failed = document.errored;
    builder.applyable = document.applyable == Some(true);
    if redactor.has_structured_secret() {
        ahead.clear();
    }
    builder.plan.resources = resources(ahead, &document.resource_changes, &redactor);
    // Older releases list every output as created, changed or not.
    if !version.is_some_and(|version| predates(version, [0, 14, 0])) {
        let mut differ = Differ::new(&redactor);
        for (name, sides) in &document.output_changes {
            builder.plan.outputs.extend(change::output(sides, &mut differ).map(|change| (name.clone(), change)));
        }
    }
    builder.plan.invocations = document.action_invocations.iter().map(|action| action.address.clone()).collect();
    add_sources(&document.configuration.root_module, "", &mut builder);
    add_checks(document, &mut builder);
    if builder.is_sound() {
        builder.plan.partial.extend(partial(document));
    }
    builder.plan.drift = drift(document, builder.plan.partial.contains(&Partial::RefreshOnly), &redactor);
    if !shows_values {
        builder.plan.hide_trees();
    }
    (builder, redactor)
}

/// `resources` are those of the first entries.
fn resources(mut resources: Vec<Resource>, entries: &[ResourceChange], redactor: &Redactor) -> Vec<Resource> {
    let rest = entries.par_iter().skip(resources.len()).with_min_len(BATCH);
    resources.par_extend(rest.map_init(|| Differ::new(redactor), |differ, entry| change::resource(entry, differ)));
    resources.retain(builder::is_listed);
    resources
}

/// Leaves out objects in which a provider only swapped null and an empty value, unless the plan depends on them.
fn drift(document: &Document, is_refresh_only: bool, redactor: &Redactor) -> Vec<Resource> {
    let is_before = |version| document.terraform_version.as_ref().is_some_and(|it| predates(it, version));
    let (shows_all, is_coarse) = (is_refresh_only || is_before([1, 2, 0]), is_before([1, 4, 0]));
    let mut relevant = HashSet::default();
    for entry in &document.relevant_attributes {
        let name = entry.attribute.iter().flatten().next().and_then(|step| step.as_str());
        relevant.insert((entry.resource.as_str(), name.filter(|_| !is_coarse)));
    }
    let mut drift = resources(Vec::new(), &document.resource_drift, redactor);
    drift.retain_mut(|resource| {
        if resource.action == Action::Unknown {
            resource.action = Action::Update;
        }
        let address = resource.address.as_str();
        // Before 1.4, a reference to a resource covers all of its instances.
        let block = resource.address.steps().last().and_then(|step| address.strip_suffix(step.key));
        let matters =
            |(name, change): &(Text, ValueChange)| !swaps_empties(change) || relevant.contains(&(address, Some(name)));
        shows_all
            || resource.attributes.is_empty()
            || resource.attributes.iter().any(matters)
            || relevant.contains(&(address, None))
            || block.is_some_and(|block| is_coarse && relevant.contains(&(block, None)))
    });
    drift
}

fn swaps_empties(change: &ValueChange) -> bool {
    change.edit != Edit::Update
        && matches!(change.shape, Shape::Object { .. } | Shape::List(_))
        && change.children().next().is_none()
}

/// A failed condition outside a `check` block is what stopped the plan.
fn add_checks(document: &Document, builder: &mut PlanBuilder) {
    for check in document.checks.iter().filter(|check| check.status == "fail") {
        let instances = check.instances.iter().filter(|instance| instance.status == "fail");
        let mut problems: Vec<_> =
            instances.flat_map(|it| it.problems.iter().map(move |problem| (it, problem.message.clone()))).collect();
        if problems.is_empty() {
            problems.push((check, None));
        }
        for (instance, message) in problems {
            let address = instance.address.to_display.clone();
            if check.address.kind == "check" {
                builder.plan.failed_checks.push(FailedCheck { address, message, file: None, line: None });
            } else if document.errored || hides_failure(document) {
                let summary = format!("A condition of {} failed", address.as_deref().unwrap_or("an object"));
                let severity = Severity::Error;
                builder.report(
                    Diagnostic { severity, summary, detail: message, file: None, line: None, addresses: Vec::new() },
                    None,
                );
            }
        }
    }
}

fn add_sources(module: &ConfigModule, parent: &str, builder: &mut PlanBuilder) {
    for (name, call) in &module.module_calls {
        let name = format!("{parent}{name}");
        if let Some(source) = &call.source {
            builder.plan.module_sources.push(ModuleSource::new(&name, source, call.version_constraint.as_deref()));
        }
        add_sources(&call.module, &format!("{name}."), builder);
    }
}

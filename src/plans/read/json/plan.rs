//! Reads the document that `show -json` prints.

use foldhash::HashMap;
use rayon::prelude::*;

use super::coverage::{hides_failure, may_have_failed, partial};
use super::document::{ConfigModule, JsonDocument, ResourceChange};
use super::references::PlanCode;
use super::{change, secrets};
use crate::basics::module_source::ModuleSource;
use crate::basics::redact::Redactor;
use crate::plans::diff::{self, Differ};
use crate::plans::read::builder::PlanBuilder;
use crate::plans::read::conditions::FailedCondition;
use crate::plans::read::fault::Fault;
use crate::plans::read::filters::{Filters, Form};
use crate::plans::read::{engine_of_provider, predates, whole};
use crate::plans::risk::Risk;
use crate::plans::{Action, Edit, FailedCheck, Partial, Resource, Shape, Text, ValueChange};

/// `fault` says why the document is not whole.
pub fn read<'m>(document: &JsonDocument, fault: Option<Fault>, filters: &'m Filters) -> (PlanBuilder, Redactor<'m>) {
    let version = document.terraform_version.as_deref();
    let format = document.format_version.as_deref().unwrap_or_default();
    let is_known = format.starts_with("0.") || format.starts_with("1.");
    let fault = fault.or((!is_known).then_some(if format.is_empty() { Fault::OtherJson } else { Fault::NewerFormat }));
    let mut builder = fault.map_or_else(PlanBuilder::default, PlanBuilder::faulty);

    // What a provider calls sensitive is marked from 0.15.2 on. Sensitive variables are named at the document's end.
    let has_marks = fault.is_none() && version.map_or(format != "0.1", |version| !predates(version, [0, 15, 2]));
    let detector = filters.mask.detector();
    let redactor =
        has_marks.then(|| Redactor::with_secrets(&filters.mask, secrets::gather(document, detector)?)).flatten();
    let shows_values = redactor.is_some();
    let redactor = redactor.unwrap_or_else(|| Redactor::new(&filters.mask));

    let mut providers = document.resource_changes.iter().filter_map(|entry| Some(&*entry.provider_name.as_ref()?.0));
    builder.plan.engine = providers.find_map(engine_of_provider);
    builder.plan.version = version.map(str::to_owned);
    builder.failed = document.errored;
    builder.applyable = document.applyable == Some(true);
    builder.plan.fingerprint_basis = Some(filters.basis(if shows_values { Form::Json } else { Form::UnmarkedJson }));
    let filters = &Filters { hides_values: filters.hides_values || !shows_values, ..filters.clone() };
    builder.plan.resources = resources(document.resource_changes.par_iter(), document, filters, &redactor);
    // Older releases list every output as created, changed or not.
    if !version.is_some_and(|version| predates(version, [0, 14, 0])) {
        let mut differ = Differ::new(&redactor);
        for (name, sides) in &document.output_changes {
            builder.plan.outputs.extend(change::output(sides, &mut differ).map(|change| (name.clone(), change)));
        }
    }
    builder.plan.invocations = document.action_invocations.iter().map(|action| action.address.clone()).collect();
    let mut differ = Differ::new(&redactor);
    builder.plan.invocation_arguments =
        document.action_invocations.iter().map(|it| change::arguments(it, &mut differ)).collect();
    let hashing = whole::Hashing { filters, redactor: &redactor };
    builder.plan.digests = Some(change::hash_rest(document, &builder.plan, hashing));
    add_sources(&document.configuration.root_module, "", &mut builder);
    add_checks(document, &mut builder);
    if builder.is_sound() {
        builder.plan.partial.extend(partial(document));
        builder.needs_log = may_have_failed(document);
    }
    let is_refresh_only = builder.plan.partial.contains(&Partial::RefreshOnly);
    let drifted = document.resource_drift.iter().filter(|it| is_refresh_only || !it.change.only_changes_marks());
    let drift = resources(drifted.collect::<Vec<_>>().into_par_iter(), document, filters, &redactor);
    builder.plan.drift = relevant_drift(drift, document, is_refresh_only);
    if !shows_values {
        builder.plan.hide_trees();
        for resource in builder.plan.resources.iter_mut().chain(&mut builder.plan.drift) {
            resource.forget_id();
            resource.risks.iter_mut().for_each(Risk::hide_values);
        }
    }
    (builder, redactor)
}

fn resources<'e, 'a: 'e>(
    entries: impl IndexedParallelIterator<Item = &'e ResourceChange<'a>>,
    document: &JsonDocument,
    filters: &Filters,
    redactor: &Redactor,
) -> Vec<Resource> {
    let code = PlanCode::new(&document.configuration.root_module);
    whole::read_all(
        entries,
        filters,
        redactor,
        &|resource, argument| code.data_sources(resource, argument),
        change::resource,
    )
}

/// Marks the drift that the plan refers to. Leaves out objects in which a provider only swapped null and an empty
/// value, unless the plan refers to them.
fn relevant_drift(mut drift: Vec<Resource>, document: &JsonDocument, is_refresh_only: bool) -> Vec<Resource> {
    let is_before = |version| document.terraform_version.as_ref().is_some_and(|it| predates(it, version));
    let (shows_all, is_coarse) = (is_refresh_only || is_before([1, 2, 0]), is_before([1, 4, 0]));
    let mut references: HashMap<&str, Vec<&[serde_json::Value]>> = HashMap::default();
    for entry in &document.relevant_attributes {
        references.entry(&entry.resource).or_default().push(entry.attribute.as_deref().unwrap_or_default());
    }
    drift.retain_mut(|resource| {
        if resource.action == Action::Unknown {
            resource.action = Action::Update;
        }
        let address = resource.address.as_str();
        let paths = references.get(address).map(Vec::as_slice).unwrap_or_default();
        // Before 1.4, a reference to a resource covers all of its instances and attributes.
        let block = resource.address.steps().last().and_then(|step| address.strip_suffix(step.key));
        let is_covered = is_coarse && (!paths.is_empty() || block.is_some_and(|block| references.contains_key(block)));
        resource.relevant = is_covered || paths.iter().any(|path| leads_to_change(path, &resource.attributes));
        shows_all || resource.relevant || !diff::only_fills_empties(resource)
    });
    drift
}

/// Whether a reference to `path` reads one of these changed entries. An empty path reads them all.
fn leads_to_change(path: &[serde_json::Value], entries: &[(Text, ValueChange)]) -> bool {
    let Some((step, rest)) = path.split_first() else { return true };
    let Some((_, change)) = entries.iter().find(|(key, _)| step.as_str() == Some(key)) else { return false };
    match &change.shape {
        Shape::Object { entries, .. } if change.edit == Edit::Update => leads_to_change(rest, entries),
        _ => change.edit != Edit::NoOp,
    }
}

/// A failed condition outside a `check` block is what stopped the plan.
fn add_checks(document: &JsonDocument, builder: &mut PlanBuilder) {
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
                builder.fail_condition(FailedCondition { address, message });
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

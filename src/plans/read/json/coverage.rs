//! Infers what a JSON plan leaves out, where it does not say.

use foldhash::HashSet;

use super::document::{ConfigModule, ConfigResource, JsonDocument, ResourceChange};
use crate::plans::read::predates;
use crate::plans::{Address, Partial};

/// The document does not name its mode, but a normal plan has an entry for each object in the state.
pub fn partial(document: &JsonDocument) -> Option<Partial> {
    let state = document.prior_state.values.root_module.all_resources();
    let managed = state.iter().filter(|it| it.mode.as_ref().is_some_and(|mode| mode.0 == "managed")).count();
    let entries = document.resource_changes.len();
    let is_stored = |entry: &ResourceChange| {
        entry.change.before.is_some() && Address::new(&*entry.address).mode_and_type().0.is_none()
    };
    match document.complete {
        _ if document.is_deferred => Some(Partial::Deferred),
        Some(false) => Some(Partial::Targeted),
        // Only `-invoke` runs an action where no resource changes.
        _ if entries == 0 && !document.action_invocations.is_empty() => None,
        Some(true) if entries == 0 && managed > 0 => Some(Partial::RefreshOnly),
        _ if entries == 0 && document.output_changes.is_empty() && document.applyable == Some(true) => {
            Some(Partial::RefreshOnly)
        }
        None if entries == 0 && managed > 0 && !document.resource_drift.is_empty() => Some(Partial::RefreshOnly),
        None if document.resource_changes.iter().filter(|entry| is_stored(entry)).count() < managed => {
            Some(Partial::Incomplete)
        }
        _ => None,
    }
}

/// Terraform 1.4 and 1.5 save a plan that failed, and its JSON does not say so.
pub fn hides_failure(document: &JsonDocument) -> bool {
    document.terraform_version.as_ref().is_some_and(|it| !predates(it, [1, 4, 0]) && predates(it, [1, 6, 0]))
}

/// Whether the plan may have failed without saying so: it lacks an output, a resource or an object of the state.
///
/// A targeted or refresh-only plan looks the same, and only its log tells them apart.
pub fn may_have_failed(document: &JsonDocument) -> bool {
    if !hides_failure(document) {
        return false;
    }
    if partial(document).is_some() {
        return true;
    }
    // `plan -destroy` has an entry for all that is stored, and none for what was never made.
    let deletes = |entry: &ResourceChange| entry.change.actions.iter().flatten().all(|verb| verb.0 == "delete");
    let is_destroy = !document.resource_changes.is_empty() && document.resource_changes.iter().all(deletes);
    let root = &document.configuration.root_module;
    let lacks_output = root.outputs.keys().any(|name| !document.output_changes.contains_key(name));
    !is_destroy && (lacks_output || lacks_resource(root, "", &addresses(document)))
}

/// The planned addresses without instance keys, since the configuration leaves out a `for_each` that only calls a function.
fn addresses(document: &JsonDocument) -> HashSet<String> {
    document.resource_changes.iter().map(|entry| Address::new(&*entry.address).block()).collect()
}

/// Whether a resource that is sure to have an instance is not among the `planned`.
fn lacks_resource(module: &ConfigModule, prefix: &str, planned: &HashSet<String>) -> bool {
    let resources: Vec<ConfigResource> =
        module.resources.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
    let has_instance = |resource: &&ConfigResource| match &resource.count_expression {
        Some(count) => count["constant_value"].as_u64().is_some_and(|count| count > 0),
        None => resource.for_each_expression.is_none(),
    };
    let mut single = resources.iter().filter(|resource| resource.mode == "managed").filter(has_instance);
    let mut calls =
        module.module_calls.iter().filter(|(_, it)| it.count_expression.or(it.for_each_expression).is_none());
    single.any(|resource| !planned.contains(&format!("{prefix}{}", resource.address)))
        || calls.any(|(name, call)| lacks_resource(&call.module, &format!("{prefix}module.{name}."), planned))
}

//! Gathers every value that a JSON plan marks as sensitive, so that unmarked copies can be found.

use std::collections::BTreeMap;

use super::change::parse;
use super::document::{ConfigModule, Declared, JsonDocument, Raw};
use crate::basics::redact::Secrets;

/// `None` if a marked value cannot be read, so that its copies cannot be told from other values.
pub fn gather(document: &JsonDocument) -> Option<Secrets> {
    let mut secrets = Secrets::default();
    add_marked(document, &mut secrets)?;
    Some(secrets)
}

/// As `gather`, into secrets that may hold those of other plans.
pub fn add_marked(document: &JsonDocument, secrets: &mut Secrets) -> Option<()> {
    let changes = document.resource_changes.iter().chain(&document.resource_drift).map(|resource| &resource.change);
    let sides = changes
        .chain(document.output_changes.values())
        .flat_map(|sides| [(sides.before, sides.before_sensitive), (sides.after, sides.after_sensitive)]);
    // Data sources, and resources that a targeted plan leaves out, are only in the state.
    let state = &document.prior_state.values;
    let stored = state.root_module.all_resources().into_iter().map(|it| (it.values, it.sensitive_values));
    for (value, marks) in sides.chain(stored).filter(|(_, marks)| marks.is_some()) {
        let mut value = parse(value)?;
        value.mark_sensitive(&parse(marks)?);
        value.each_secret(false, &mut |secret| secrets.add(secret));
    }
    for output in state.outputs.values().filter(|output| output.sensitive) {
        add_whole(output.value, secrets)?;
    }
    add_variables(&document.configuration.root_module, document.variables, secrets)
}

fn add_whole(value: Raw, secrets: &mut Secrets) -> Option<()> {
    parse(value).map(|value| value.each_secret(true, &mut |secret| secrets.add(secret)))
}

/// `arguments` holds the values that the module's variables are given.
fn add_variables(module: &ConfigModule, arguments: Raw, secrets: &mut Secrets) -> Option<()> {
    if module.variables.values().any(|variable| variable.sensitive) {
        let arguments: BTreeMap<String, Declared> =
            arguments.map_or(Ok(BTreeMap::new()), |raw| serde_json::from_str(raw.get())).ok()?;
        for (name, variable) in module.variables.iter().filter(|(_, variable)| variable.sensitive) {
            add_whole(variable.value, secrets)?;
            add_whole(arguments.get(name).and_then(|argument| argument.value), secrets)?;
        }
    }
    module.module_calls.values().try_for_each(|call| add_variables(&call.module, call.expressions, secrets))
}

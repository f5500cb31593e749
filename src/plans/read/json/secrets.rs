//! Gathers the secrets of a JSON plan, marked or not, so that their copies can be found.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::change::parse;
use super::document::{ConfigModule, DeclaredValue, JsonDocument, Raw, Sides, StateResource};
use crate::basics::redact::{Detector, Secrets};
use crate::plans::diff::MarkedValue;
use crate::plans::read::finder::SecretFinder;

/// `None` if a marked value cannot be read, so that its copies cannot be told from other values.
pub fn gather(document: &JsonDocument, detector: Detector) -> Option<Secrets> {
    let new = || JsonFinder { finder: SecretFinder::new(detector), detector };
    let state = &document.prior_state.values;
    let changes = document.resource_changes.par_iter().chain(&document.resource_drift);
    let of_changes = changes.try_fold(new, |mut json, entry| json.sides(None, &entry.change).map(|()| json));
    // Data sources, and resources that a targeted plan leaves out, are only in the state.
    let stored = state.root_module.all_resources().into_par_iter();
    let of_state = stored.try_fold(new, |mut json, resource| json.stored(resource).map(|()| json));
    let secrets = of_changes.chain(of_state).map(|json| Some(json?.finder.secrets));
    let secrets = secrets.try_reduce(Secrets::default, |all, more| Some(all.merged(more)))?;

    let mut json = new();
    for (name, sides) in &document.output_changes {
        json.sides(Some(name), sides)?;
    }
    for (name, output) in &state.outputs {
        json.declared(name, output.sensitive, output.value)?;
    }
    for (name, variable) in arguments_of(document.variables).unwrap_or_default() {
        json.declared(&name, false, variable.value)?;
    }
    json.variables(&document.configuration.root_module, document.variables)?;

    let mut of_actions = new();
    for action in &document.action_invocations {
        of_actions.value(None, action.config_values, action.config_sensitive)?;
    }
    // Stored fingerprints keep the copies of an ordinary word that only an action marks.
    Some(secrets.merged(json.finder.secrets).merged(of_actions.finder.secrets.without_ordinary()))
}

/// Parses the parts of a document that may hold a secret, and shows them to the finder.
struct JsonFinder<'a> {
    finder: SecretFinder<'a>,
    detector: Detector<'a>,
}

impl JsonFinder<'_> {
    /// `name` is that of an output. A resource has none.
    fn sides(&mut self, name: Option<&str>, sides: &Sides) -> Option<()> {
        self.value(name, sides.after, sides.after_sensitive)?;
        let text_of = |raw: Raw| raw.map(|raw| raw.get().to_owned());
        let are_marked_alike = text_of(sides.before_sensitive) == text_of(sides.after_sensitive);
        if !are_marked_alike || sides.before.map(|raw| raw.get()) != sides.after.map(|raw| raw.get()) {
            self.value(name, sides.before, sides.before_sensitive)?;
        }
        if !are_marked_alike && sides.after_sensitive.is_some() {
            self.finder.formerly_marked(&parse(sides.before).unwrap_or_default(), &parse(sides.after_sensitive)?);
        }
        Some(())
    }

    fn stored(&mut self, resource: &StateResource) -> Option<()> {
        let is_data = resource.mode.as_ref().is_some_and(|mode| mode.0 == "data");
        if is_data || resource.sensitive_values.is_some() {
            self.value(None, resource.values, resource.sensitive_values)?;
        }
        Some(())
    }

    fn value(&mut self, name: Option<&str>, raw: Raw, marks: Raw) -> Option<()> {
        if marks.is_none() && name.is_none() && !raw.is_some_and(|raw| self.detector.may_hold_secret(raw.get())) {
            return Some(());
        }
        // An unmarked value that cannot be read is not shown either.
        let mut value = parse(raw).or(marks.is_none().then_some(MarkedValue::Null))?;
        value.mark_sensitive(&parse(marks)?);
        match (name, &value) {
            (Some(_), MarkedValue::Sensitive(whole)) => self.finder.marked_whole(whole),
            (Some(name), _) => self.finder.named(name, &value),
            (None, _) => self.finder.object(&value),
        }
        Some(())
    }

    fn declared(&mut self, name: &str, is_sensitive: bool, value: Raw) -> Option<()> {
        if is_sensitive {
            parse(value).map(|it| self.finder.marked_whole(&it))
        } else {
            self.value(Some(name), value, None)
        }
    }

    /// `arguments` holds the values that the module's variables are given.
    fn variables(&mut self, module: &ConfigModule, arguments: Raw) -> Option<()> {
        let is_secret = |(name, it): &(&String, &DeclaredValue)| it.sensitive || self.detector.secrecy(name).is_some();
        let secret: Vec<_> = module.variables.iter().filter(is_secret).collect();
        if !secret.is_empty() {
            let is_any_marked = secret.iter().any(|(_, variable)| variable.sensitive);
            let arguments = arguments_of(arguments).or((!is_any_marked).then(BTreeMap::new))?;
            for (name, variable) in secret {
                self.declared(name, variable.sensitive, variable.value)?;
                self.declared(name, variable.sensitive, arguments.get(name).and_then(|argument| argument.value))?;
            }
        }
        module.module_calls.values().try_for_each(|call| self.variables(&call.module, call.expressions))
    }
}

fn arguments_of(raw: Raw<'_>) -> Option<BTreeMap<String, DeclaredValue<'_>>> {
    raw.map_or(Some(BTreeMap::new()), |raw| serde_json::from_str(raw.get()).ok())
}

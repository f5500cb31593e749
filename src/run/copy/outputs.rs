//! The outputs that a plan would give its stack, in the forms that a reader can be handed.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

/// A value that is truly unknown until the apply, and may be of any type.
const UNKNOWN: &str = "jsondecode(timestamp())";

/// A stack's outputs as they will be after its apply. Sensitive ones are in the clear.
#[derive(Default)]
pub struct PlannedOutputs {
    all: BTreeMap<String, PlannedOutput>,
    /// The names of those that the plan adds, changes or removes.
    pub altered: BTreeSet<String>,
    /// The stack has no state yet.
    pub is_new: bool,
}

struct PlannedOutput {
    value: Value,
    /// The same shape as `value`, with `true` for each part that is not known.
    unknown: Value,
    /// As a state writes it, or null if it is not known.
    type_of: Value,
}

#[derive(Deserialize)]
struct JsonPlan {
    #[serde(default)]
    output_changes: BTreeMap<String, Value>,
    prior_state: Option<IgnoredAny>,
}

impl PlannedOutputs {
    /// Reads a JSON plan. `types` has the type of each output, which that leaves out where a part is unknown.
    pub fn read(json: &[u8], mut types: BTreeMap<String, Value>) -> Option<Self> {
        let plan: JsonPlan = serde_json::from_slice(json).ok()?;
        let is_created = |change: &Value| change["before"].is_null();
        let is_new = plan.prior_state.is_none()
            || !plan.output_changes.is_empty() && plan.output_changes.values().all(is_created);
        let mut outputs = Self { is_new, ..Self::default() };
        for (name, mut change) in plan.output_changes {
            if change["actions"] != json!(["no-op"]) {
                outputs.altered.insert(name.clone());
            }
            let mut take = |key| change.get_mut(key).map(Value::take).unwrap_or_default();
            let (value, unknown) = (take("after"), take("after_unknown"));
            // A state holds no output that is null.
            if !value.is_null() || unknown == true {
                let type_of = types.remove(&name).unwrap_or_default();
                outputs.all.insert(name, PlannedOutput { value, unknown, type_of });
            }
        }
        Some(outputs)
    }

    pub fn has(&self, name: &str) -> bool {
        self.all.contains_key(name)
    }

    /// The names of those that are not wholly known.
    pub fn unknown(&self) -> BTreeSet<String> {
        self.all.iter().filter(|(_, it)| holds_unknown(&it.unknown)).map(|(name, _)| name.clone()).collect()
    }

    /// A state file with each output that a state can hold.
    pub fn state(&self) -> String {
        let stored = self.all.iter().filter(|(_, output)| output.fits_a_state());
        let outputs: BTreeMap<_, _> =
            stored.map(|(name, it)| (name, json!({"value": it.value, "type": it.type_of}))).collect();
        json!({"version": 4, "terraform_version": "0.12.0", "serial": 1, "lineage": "tfcheck", "outputs": outputs})
            .to_string()
    }

    /// An HCL object of the outputs that `state` leaves out, if there are any.
    pub fn beyond_state(&self) -> Option<String> {
        self.all.values().any(|it| !it.fits_a_state()).then(|| self.object(|output| !output.fits_a_state()))
    }

    /// An HCL object of the outputs that are wholly known.
    pub fn known(&self) -> String {
        self.object(|output| !holds_unknown(&output.unknown))
    }

    fn object(&self, is_wanted: impl Fn(&PlannedOutput) -> bool) -> String {
        let wanted = self.all.iter().filter(|(_, output)| is_wanted(output));
        object(wanted.map(|(name, it)| (name, expression(&it.value, &it.unknown, &it.type_of))))
    }
}

impl PlannedOutput {
    fn fits_a_state(&self) -> bool {
        !self.type_of.is_null() && !holds_unknown(&self.unknown)
    }
}

fn holds_unknown(marks: &Value) -> bool {
    match marks {
        Value::Array(items) => items.iter().any(holds_unknown),
        Value::Object(entries) => entries.values().any(holds_unknown),
        _ => *marks == true,
    }
}

/// A value as HCL. A list or map with unknown parts becomes a tuple or an object, whose other parts stay known.
fn expression(value: &Value, unknown: &Value, type_of: &Value) -> String {
    let (kind, is_open) = (type_of[0].as_str().unwrap_or_default(), holds_unknown(unknown));
    // An unknown item of a set may turn out equal to another, so not even the set's size is known.
    if *unknown == true || is_open && kind == "set" {
        return UNKNOWN.to_owned();
    }
    let text = match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => {
            let type_at = |index: usize| if kind == "tuple" { &type_of[1][index] } else { &type_of[1] };
            let items = items.iter().enumerate().map(|(index, item)| expression(item, &unknown[index], type_at(index)));
            format!("[{}]", items.collect::<Vec<_>>().join(", "))
        }
        Value::Object(entries) => {
            let open = unknown.as_object().into_iter().flatten().filter(|(_, marks)| **marks == true);
            let keys: BTreeSet<&String> = entries.keys().chain(open.map(|(key, _)| key)).collect();
            let type_at = |key: &str| if kind == "object" { &type_of[1][key] } else { &type_of[1] };
            object(keys.into_iter().map(|key| (key, expression(&value[key], &unknown[key], type_at(key)))))
        }
        _ => value.to_string(),
    };
    if ["list", "set", "map"].contains(&kind) && !is_open { format!("to{kind}({text})") } else { text }
}

fn object<'k>(entries: impl Iterator<Item = (&'k String, String)>) -> String {
    format!("{{{}}}", entries.map(|(key, value)| format!("{} = {value}", quoted(key))).collect::<Vec<_>>().join(", "))
}

/// A text as an HCL string, in which nothing is interpolated.
pub fn quoted(text: &str) -> String {
    let escaped = |it: char| {
        if it.is_control() || "\"\\$%".contains(it) { format!("\\u{:04x}", u32::from(it)) } else { it.to_string() }
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partly_unknown_output_keeps_its_known_parts_and_their_types() {
        let after = json!({"names": ["a"], "ids": {"x": "${y}"}, "open": ["q", null]});
        let unknown = json!({"id": true, "names": [false], "ids": {"y": true}, "open": [false, true]});
        let set = json!(["set", "string"]);
        let type_of = json!(["object", {"id": "string", "names": set, "ids": ["map", "string"], "open": set}]);
        assert_eq!(
            expression(&after, &unknown, &type_of).replace(UNKNOWN, "?"),
            r#"{"id" = ?, "ids" = {"x" = "\u0024{y}", "y" = ?}, "names" = toset(["a"]), "open" = ?}"#
        );
    }
}

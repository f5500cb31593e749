//! Turns what `providers schema -json` prints for one release into rows like those of the table.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::ReleaseSet;
use super::row::{MAX_DEPTH, SchemaRow};

type Types = BTreeMap<String, Box<RawValue>>;

/// The schema of one release. A type is parsed only when it is asked for, since a large provider prints many megabytes.
#[derive(Debug, Deserialize)]
pub struct PrintedSchema {
    provider: Option<Box<RawValue>>,
    #[serde(default)]
    resource_schemas: Types,
    #[serde(default)]
    data_source_schemas: Types,
    ephemeral_resource_schemas: Option<Types>,
    functions: Option<Types>,
}

#[derive(Deserialize)]
struct Output {
    provider_schemas: BTreeMap<String, PrintedSchema>,
}

impl PrintedSchema {
    /// Reads the output for a module that requires one provider.
    pub fn parse(json: &str) -> Option<Self> {
        serde_json::from_str::<Output>(json).ok()?.provider_schemas.into_values().next()
    }

    /// Whether it says which types of this kind there are. An older engine leaves out the kinds that it lacks.
    pub fn covers(&self, kind: &str) -> bool {
        kind == "provider" || self.types(kind).is_some()
    }

    fn types(&self, kind: &str) -> Option<&Types> {
        match kind {
            "resource" => Some(&self.resource_schemas),
            "data" => Some(&self.data_source_schemas),
            "ephemeral" => self.ephemeral_resource_schemas.as_ref(),
            _ => self.functions.as_ref(),
        }
    }

    /// The rows of one type, in no order. Each holds for `release`.
    pub fn rows(&self, kind: &str, name: &str, release: ReleaseSet) -> Vec<SchemaRow> {
        let printed =
            if kind == "provider" { self.provider.as_ref() } else { self.types(kind).and_then(|it| it.get(name)) };
        let Some(body) = printed.and_then(|it| serde_json::from_str::<Value>(it.get()).ok()) else { return Vec::new() };
        let mut rows =
            vec![SchemaRow::new("", "block", "", release).deprecated_if(body["block"]["deprecated"] == true)];
        add_content(&body["block"], &[], release, &mut rows);
        rows
    }
}

/// Adds the rows of everything inside a block or a nested attribute.
fn add_content(block: &Value, parents: &[&str], release: ReleaseSet, rows: &mut Vec<SchemaRow>) {
    let entries = |key: &str| block[key].as_object().filter(|_| parents.len() < MAX_DEPTH).into_iter().flatten();
    for (name, attribute) in entries("attributes") {
        let path = [parents, &[name.as_str()]].concat();
        let state = ["required", "optional"].into_iter().find(|state| attribute[state] == true).unwrap_or("computed");
        let shapes = [&attribute["type"], &attribute["type"][0], &attribute["nested_type"]["nesting_mode"]];
        let shape = shapes.into_iter().find_map(Value::as_str).unwrap_or_default();
        rows.push(
            SchemaRow::new(&path.join("."), state, shape, release).deprecated_if(attribute["deprecated"] == true),
        );
        add_content(&attribute["nested_type"], &path, release, rows);
    }
    for (name, nested) in entries("block_types") {
        let path = [parents, &[name.as_str()]].concat();
        let state = if nested["min_items"].as_u64() > Some(0) { "required-block" } else { "block" };
        let row = SchemaRow::new(&path.join("."), state, nested["nesting_mode"].as_str().unwrap_or_default(), release);
        rows.push(row.deprecated_if(nested["block"]["deprecated"] == true));
        add_content(&nested["block"], &path, release, rows);
    }
}

//! Tests of reading as a whole, on recorded plans and on variations made by hand.

mod bad_input;
mod damaged_json;
mod large;
mod logs;
mod properties;
mod secrets;
mod trees;

use std::path::Path;

use serde_json::{Value, json};

use super::{Content, Naming};
use crate::basics::redact::Mask;
use crate::plans::Plan;
use crate::plans::read::Filters;

fn recorded(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/plans").join(path)).unwrap()
}

fn recorded_text(path: &str) -> String {
    String::from_utf8(recorded(path)).unwrap()
}

fn mask(patterns: &[&str]) -> Mask {
    Mask::new(patterns.iter().map(|pattern| pattern.parse().unwrap()).collect())
}

fn read_masked(bytes: impl AsRef<[u8]>, mask: &Mask) -> Vec<Plan> {
    match super::read(bytes.as_ref(), &Naming { given: None, fallback: "stack" }, &|_| Filters {
        mask: mask.clone(),
        ..Filters::default()
    }) {
        Content::Plans(plans) => plans,
        Content::Report(_) => panic!("read as a report"),
    }
}

fn read_all(bytes: impl AsRef<[u8]>) -> Vec<Plan> {
    read_masked(bytes, &Mask::default())
}

fn read_one(bytes: impl AsRef<[u8]>) -> Plan {
    let [plan] = read_all(bytes).try_into().unwrap();
    plan
}

/// A JSON plan that updates `a_b.c`, unless `change` has other actions.
fn json_plan(mut change: Value) -> Value {
    change.as_object_mut().unwrap().entry("actions").or_insert(json!(["update"]));
    json!({
        "format_version": "1.2",
        "terraform_version": "1.9.8",
        "resource_changes": [{"address": "a_b.c", "change": change}],
    })
}

/// A printed plan that updates `a_b.c`. The lines of `body` start at the column of the top-level markers.
fn text_plan(body: &str) -> String {
    let body: String = body.lines().map(|line| format!("      {line}\n")).collect();
    format!(
        "Terraform will perform the following actions:\n\n  # a_b.c will be updated in-place\n  \
         ~ resource \"a_b\" \"c\" {{\n{body}    }}\n\nPlan: 0 to add, 1 to change, 0 to destroy.\n"
    )
}

/// The attributes of the first resource, as the report has them.
fn attributes(plan: &Plan) -> Value {
    serde_json::to_value(&plan.resources[0]).unwrap()["attributes"].take()
}

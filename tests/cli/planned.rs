//! Small plans in the form of `terraform show -json`, for tests about what happens after reading.

use serde_json::{Value, json};

pub fn plan(changes: impl IntoIterator<Item = Value>) -> String {
    let changes: Vec<Value> = changes.into_iter().collect();
    json!({"format_version": "1.2", "terraform_version": "1.9.8", "planned_values": {}, "resource_changes": changes, "errored": false})
        .to_string()
}

pub fn change(address: &str, actions: &[&str], before: Value, after: Value) -> Value {
    let steps: Vec<&str> = address.split('[').next().unwrap().split('.').collect();
    let unknown = if actions.contains(&"create") { json!({"id": true}) } else { json!({}) };
    json!({
        "address": address, "mode": "managed", "type": steps[steps.len() - 2], "name": steps[steps.len() - 1],
        "change": {"actions": actions, "before": before, "after": after, "after_unknown": unknown, "before_sensitive": {}, "after_sensitive": {}},
    })
}

pub fn create(address: &str, values: Value) -> Value {
    change(address, &["create"], Value::Null, values)
}

pub fn update(address: &str, before: Value, after: Value) -> Value {
    change(address, &["update"], before, after)
}

pub fn delete(address: &str, mut values: Value) -> Value {
    values["id"] = json!(format!("id-of-{address}"));
    let mut change = change(address, &["delete"], values, Value::Null);
    change["action_reason"] = json!("delete_because_no_resource_config");
    change
}

/// Forced by `engine_version`.
pub fn replace(address: &str) -> Value {
    let mut change = change(
        address,
        &["delete", "create"],
        json!({"id": "1", "engine_version": "16.3"}),
        json!({"engine_version": "15.7"}),
    );
    change["change"]["replace_paths"] = json!([["engine_version"]]);
    change["action_reason"] = json!("replace_because_cannot_update");
    change
}

//! Writes out the policy that a data source will give during the apply, from the arguments that the plan already knows.

use serde_json::{Map, Value, json};

use crate::plans::diff::MarkedValue;

/// Stands for a name or a whole statement that is unknown or sensitive. As a statement it keeps `risk/` from taking the
/// document for complete.
pub const UNKNOWN: &str = "(known after apply)";

/// The types of data source that only turn their arguments into a policy.
pub const AWS_TYPE: &str = "aws_iam_policy_document";
pub const GOOGLE_TYPE: &str = "google_iam_policy";

/// The policy, spelt as its provider spells it.
pub fn of(type_name: &str, arguments: &MarkedValue) -> Value {
    if type_name == GOOGLE_TYPE {
        let binding = |it: &MarkedValue| json!({"role": names(at(it, "role")), "members": texts(at(it, "members"))});
        return json!({"bindings": at(arguments, "binding").iter().map(binding).collect::<Value>()});
    }
    let mut statements: Vec<Value> = merged(arguments, ["source_json", "source_policy_documents"]);
    let own = at(arguments, "statement").iter().map(|block| statement(block).unwrap_or_else(|| UNKNOWN.into()));
    for later in own.chain(merged(arguments, ["override_json", "override_policy_documents"])) {
        let has_same_sid =
            |earlier: &&mut Value| later["Sid"].as_str().is_some_and(|sid| !sid.is_empty() && earlier["Sid"] == sid);
        match statements.iter_mut().take(MAX_OVERRIDDEN).find(has_same_sid) {
            Some(earlier) => *earlier = later,
            None => statements.push(later),
        }
    }
    let version = texts(at(arguments, "version")).pop().unwrap_or_else(|| "2012-10-17".to_owned());
    json!({"Version": version, "Statement": statements})
}

/// Looking for a statement's `Sid` takes quadratic time, and AWS accepts far fewer statements than this.
const MAX_OVERRIDDEN: usize = 500;

/// The statements of a policy, which may be one or a list.
pub fn statements_of(policy: &Value) -> Vec<Value> {
    match &policy["Statement"] {
        Value::Array(statements) => statements.clone(),
        Value::Null => Vec::new(),
        single => vec![single.clone()],
    }
}

/// The policy that a string holds. A printed plan has already taken the string apart.
pub fn parse(value: &MarkedValue) -> Option<Value> {
    match value.to_json() {
        Value::String(text) => serde_json::from_str(&text).ok(),
        parsed => parsed.is_object().then_some(parsed),
    }
}

/// The statements of the other documents that these arguments name.
fn merged(arguments: &MarkedValue, keys: [&str; 2]) -> Vec<Value> {
    let statements = |document| parse(document).map_or_else(|| vec![UNKNOWN.into()], |it| statements_of(&it));
    let documents = keys.into_iter().flat_map(|key| at(arguments, key));
    documents.filter(|document| **document != MarkedValue::String("".into())).flat_map(statements).collect()
}

/// `None` if it is not known what the statement allows or denies.
fn statement(block: &MarkedValue) -> Option<Value> {
    let effect = texts(at(block, "effect")).pop().unwrap_or_else(|| "Allow".to_owned());
    let actions = [texts(at(block, "actions")), texts(at(block, "not_actions"))].concat();
    let is_unknown = |name: &String| name == UNKNOWN;
    // A name that is not known may be the one that a Deny had before.
    let is_unclear = is_unknown(&effect) || actions.iter().all(is_unknown) || (effect == "Deny" && has_unknown(block));
    if is_unclear {
        return None;
    }
    let mut written = Map::from_iter([("Effect".to_owned(), effect.into())]);
    for (argument, key) in [
        ("sid", "Sid"),
        ("actions", "Action"),
        ("not_actions", "NotAction"),
        ("resources", "Resource"),
        ("not_resources", "NotResource"),
    ] {
        written.insert(key.to_owned(), names(at(block, argument)));
    }
    written.insert("Principal".to_owned(), principals(at(block, "principals")));
    written.insert("NotPrincipal".to_owned(), principals(at(block, "not_principals")));
    let mut conditions = Value::Null;
    for condition in at(block, "condition") {
        let [test, variable] = ["test", "variable"].map(|key| texts(at(condition, key)).concat());
        conditions[test][variable] = names(at(condition, "values"));
    }
    written.insert("Condition".to_owned(), conditions);
    written.retain(|_, value| !value.is_null());
    Some(written.into())
}

fn principals(blocks: &[MarkedValue]) -> Value {
    let mut by_kind: std::collections::BTreeMap<String, Vec<MarkedValue>> = Default::default();
    for block in blocks {
        by_kind.entry(texts(at(block, "type")).concat()).or_default().extend(at(block, "identifiers").iter().cloned());
    }
    match by_kind.get("*") {
        Some(everyone) if by_kind.len() == 1 => names(everyone),
        _ if by_kind.is_empty() => Value::Null,
        _ => by_kind.into_iter().map(|(kind, identifiers)| (kind, names(&identifiers))).collect(),
    }
}

/// The AWS provider writes one name as a string, and several in falling order.
fn names(values: &[MarkedValue]) -> Value {
    let mut names = texts(values);
    names.sort_by(|a, b| b.cmp(a));
    if names.len() > 1 { names.into() } else { names.pop().into() }
}

fn texts(values: &[MarkedValue]) -> Vec<String> {
    let text = |value: &MarkedValue| match value {
        // The data source takes `&{` for `${`, which HCL would read itself.
        MarkedValue::String(text) => text.replace("&{", "${"),
        _ => UNKNOWN.to_owned(),
    };
    values.iter().map(text).collect()
}

/// The values or blocks of one argument. All that is inside an unknown block is unknown.
fn at<'v, 'a>(block: &'v MarkedValue<'a>, key: &str) -> &'v [MarkedValue<'a>] {
    match block.get(key) {
        _ if matches!(block, MarkedValue::Unknown | MarkedValue::Sensitive(_)) => std::slice::from_ref(block),
        None | Some(MarkedValue::Null) => &[],
        Some(MarkedValue::List(items)) => items,
        Some(single) => std::slice::from_ref(single),
    }
}

fn has_unknown(value: &MarkedValue) -> bool {
    matches!(value, MarkedValue::Unknown | MarkedValue::Sensitive(_))
        || value.items().iter().chain(value.entries().iter().map(|(_, entry)| entry)).any(has_unknown)
}

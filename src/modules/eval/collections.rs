//! Terraform's common functions on lists, sets and maps.

use std::collections::{BTreeMap, BTreeSet};

use super::value::Value;

/// How many items `flatten` may go through.
const MAX_FLATTENED: usize = 10_000;

/// The result, or `None` if it is not known.
pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    match (name, arguments) {
        ("merge", objects) => merge(objects),
        ("concat", lists) if lists.iter().all(|list| matches!(list, Value::List(_))) => {
            Some(Value::list(lists.iter().flat_map(Value::items).cloned()))
        }
        ("lookup", [Value::Object(entries), key, default @ ..]) => {
            let default = default.first().unwrap_or(&Value::Failed);
            Some(match key.as_text() {
                Some(key) => entries.get(key).unwrap_or(default).clone(),
                None => Value::one_of(entries.values().chain([default]).cloned()),
            })
        }
        ("coalesce", values) => values.iter().find(|it| **it != Value::Null && it.as_text() != Some("")).cloned(),
        ("keys", [Value::Object(entries)]) => Some(Value::list(entries.keys().map(Value::text))),
        ("values", [Value::Object(entries)]) => Some(Value::list(entries.values().cloned())),
        ("length", [Value::Object(entries)]) => Some(Value::number(entries.len() as f64)),
        ("length", [Value::Text(text)]) if text.is_ascii() => Some(Value::number(text.len() as f64)),
        ("tomap", [map]) => Some(map.clone()),
        (_, [Value::List(items) | Value::Set(items), rest @ ..]) => of_items(name, items, rest),
        _ => None,
    }
}

/// The functions whose first argument is a list or a set.
fn of_items(name: &str, items: &[Value], rest: &[Value]) -> Option<Value> {
    let texts = || items.iter().map(Value::as_text).collect::<Option<Vec<&str>>>();
    // Numbers have another order than their digits.
    let only_texts = || texts().filter(|_| items.iter().all(|item| matches!(item, Value::Text(_))));
    Some(match (name, rest) {
        ("length", []) => Value::number(items.len() as f64),
        ("tolist", []) => Value::List(items.into()),
        ("toset", []) => Value::Set(BTreeSet::from_iter(only_texts()?).into_iter().map(Value::text).collect()),
        ("distinct", []) => {
            let mut seen = BTreeSet::new();
            Value::list(only_texts()?.into_iter().filter(|text| seen.insert(*text)).map(Value::text))
        }
        ("sort", []) => {
            let mut texts = texts()?;
            texts.sort_unstable();
            Value::list(texts.into_iter().map(Value::text))
        }
        ("compact", []) if items.iter().all(Value::is_primitive) => {
            Value::list(items.iter().filter_map(Value::as_text).filter(|text| !text.is_empty()).map(Value::text))
        }
        ("reverse", []) => Value::list(items.iter().rev().cloned()),
        ("flatten", []) => flatten(items)?,
        ("element", [index]) => items.get(index.parsed::<usize>()?.checked_rem(items.len())?)?.clone(),
        ("slice", [start, end]) => Value::List(items.get(start.parsed::<usize>()?..end.parsed()?)?.into()),
        ("contains", [Value::Text(sought)]) => Value::Bool(only_texts()?.contains(&&**sought)),
        ("zipmap", [Value::List(values)]) if values.len() == items.len() => {
            Value::object(texts()?.into_iter().map(str::to_owned).zip(values.iter().cloned()))
        }
        _ => return None,
    })
}

fn merge(objects: &[Value]) -> Option<Value> {
    let mut merged = BTreeMap::new();
    for object in objects {
        match object {
            Value::Object(entries) => merged.extend((**entries).clone()),
            Value::Null => {}
            _ => return None,
        }
    }
    Some(Value::object(merged))
}

fn flatten(items: &[Value]) -> Option<Value> {
    let (mut flat, mut pending) = (Vec::new(), vec![items.iter()]);
    for _ in 0..MAX_FLATTENED {
        let Some(innermost) = pending.last_mut() else { return Some(Value::list(flat)) };
        match innermost.next() {
            None => drop(pending.pop()),
            Some(Value::List(inner) | Value::Set(inner)) => pending.push(inner.iter()),
            // Either may be a list.
            Some(Value::Unknown | Value::OneOf(_)) => return None,
            Some(item) => flat.push(item.clone()),
        }
    }
    None
}

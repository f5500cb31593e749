//! Those of Terraform's functions that people build paths and sources with. Any other has an unknown result.

use std::collections::BTreeMap;

use super::Value;

/// The longest text that a function may make or decode.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// The result, or `None` if it is not known.
pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    let texts: Option<Vec<&str>> = arguments.iter().map(Value::as_text).collect();
    if let Some(value) = texts.and_then(|texts| of_texts(name, &texts)) {
        return Some(value);
    }
    match (name, arguments) {
        ("merge", objects) => {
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
        ("concat", lists) => {
            let are_lists = lists.iter().all(|list| matches!(list, Value::List(_)));
            are_lists.then(|| Value::List(lists.iter().flat_map(Value::items).cloned().collect()))
        }
        ("lookup", [Value::Object(entries), key, default @ ..]) => {
            Some(entries.get(key.as_text()?).or(default.first()).cloned().unwrap_or(Value::Failed))
        }
        ("element", [Value::List(items), index]) => {
            items.get(index.as_text()?.parse::<usize>().ok()?.checked_rem(items.len())?).cloned()
        }
        ("coalesce", values) => {
            values.iter().find(|value| **value != Value::Null && value.as_text() != Some("")).cloned()
        }
        ("join", [separator, Value::List(items)]) => {
            let separator = separator.as_text()?;
            let items: Vec<&str> = items.iter().map(Value::as_text).collect::<Option<_>>()?;
            let length: usize = items.iter().map(|item| item.len() + separator.len()).sum();
            (length <= MAX_TEXT_BYTES).then(|| Value::text(items.join(separator)))
        }
        ("format", [Value::Text(format), values @ ..]) => self::format(format, values),
        ("tolist" | "tomap", [value]) => Some(value.clone()),
        _ => None,
    }
}

/// The functions whose arguments are all known texts.
fn of_texts(name: &str, texts: &[&str]) -> Option<Value> {
    let text = match (name, texts) {
        ("dirname", [path]) => match path.rsplit_once('/') {
            Some(("", _)) => "/",
            Some((folder, _)) => folder,
            None => ".",
        },
        ("basename", [path]) => path.trim_end_matches('/').rsplit('/').next()?,
        ("tostring", [text]) => text,
        ("trimspace", [text]) => text.trim(),
        ("chomp", [text]) => text.trim_end_matches(['\r', '\n']),
        ("trimprefix", [text, prefix]) => text.strip_prefix(prefix).unwrap_or(text),
        ("trimsuffix", [text, suffix]) => text.strip_suffix(suffix).unwrap_or(text),
        ("lower", [text]) => &text.to_lowercase(),
        ("upper", [text]) => &text.to_uppercase(),
        ("replace", [text, old, new]) => {
            let is_regex = old.len() > 1 && old.starts_with('/') && old.ends_with('/');
            if is_regex || text.matches(old).count().saturating_mul(new.len()) > MAX_TEXT_BYTES {
                return None;
            }
            &text.replace(old, new)
        }
        ("split", [separator, text]) if !separator.is_empty() => {
            return Some(Value::List(text.split(separator).map(Value::text).collect()));
        }
        // JSON is YAML too. A small file with many aliases can stand for a huge value, so it stays unknown.
        ("yamldecode" | "jsondecode", [text]) if text.len() <= MAX_TEXT_BYTES && !has_many_aliases(text) => {
            let mut data: serde_yaml::Value = serde_yaml::from_str(text).ok()?;
            data.apply_merge().ok()?;
            return Some(data.into());
        }
        _ => return None,
    };
    Some(Value::text(text))
}

fn has_many_aliases(yaml: &str) -> bool {
    yaml.contains('&') && yaml.matches('*').count().saturating_mul(yaml.len()) > 8 * MAX_TEXT_BYTES
}

/// `format` with the verbs that print a value as it is.
fn format(format: &str, values: &[Value]) -> Option<Value> {
    let mut pieces = format.split('%');
    let mut parts = vec![Value::text(pieces.next()?)];
    let mut values = values.iter();
    for piece in pieces {
        let rest = piece.strip_prefix(['s', 'v', 'd'])?;
        parts.extend([values.next()?.clone(), Value::text(rest)]);
    }
    Some(Value::join(&parts))
}

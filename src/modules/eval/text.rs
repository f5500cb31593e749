//! Terraform's common functions on texts.

use serde_json::Value as Json;

use super::value::{MAX_TEXT_BYTES, Value};

/// The result, or `None` if it is not known.
pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    match (name, arguments) {
        ("format", [Value::Text(pattern), values @ ..]) => format(pattern, values),
        ("join", [separator, lists @ ..]) if lists.iter().all(|it| matches!(it, Value::List(_) | Value::Set(_))) => {
            let parts = lists.iter().flat_map(Value::items).flat_map(|item| [separator.clone(), item.clone()]);
            Some(Value::join(&parts.skip(1).collect::<Vec<_>>()))
        }
        ("tostring", [value @ (Value::Null | Value::Partial(_))]) => Some(value.clone()),
        _ => of_texts(name, &arguments.iter().map(Value::as_text).collect::<Option<Vec<_>>>()?),
    }
}

/// The functions whose arguments are all known texts.
fn of_texts(name: &str, texts: &[&str]) -> Option<Value> {
    let text = match (name, texts) {
        ("dirname", [path]) => {
            let folder = path_clean::clean(path.rfind('/').map_or("", |slash| &path[..=slash]));
            &folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
        }
        ("basename", [""]) => ".",
        ("basename", [path]) => path.rsplit('/').find(|name| !name.is_empty()).unwrap_or("/"),
        ("tostring", [text]) => text,
        ("trimspace", [text]) => text.trim(),
        ("chomp", [text]) => text.trim_end_matches(['\r', '\n']),
        ("trim", [text, cut]) if cut.len() < 64 => text.trim_matches(|character| cut.contains(character)),
        ("trimprefix", [text, prefix]) => text.strip_prefix(prefix).unwrap_or(text),
        ("trimsuffix", [text, suffix]) => text.strip_suffix(suffix).unwrap_or(text),
        ("lower", [text]) => &text.to_lowercase(),
        ("upper", [text]) => &text.to_uppercase(),
        ("substr", [text, offset, length]) => substring(text, offset.parse().ok()?, length.parse().ok()?)?,
        ("replace", [text, old, new]) => {
            let is_regex = old.len() > 1 && old.starts_with('/') && old.ends_with('/');
            if is_regex || text.matches(old).count().saturating_mul(new.len()) > MAX_TEXT_BYTES {
                return None;
            }
            &text.replace(old, new)
        }
        ("startswith", [text, start]) => return Some(Value::Bool(text.starts_with(start))),
        ("endswith", [text, end]) => return Some(Value::Bool(text.ends_with(end))),
        ("strcontains", [text, part]) => return Some(Value::Bool(text.contains(part))),
        ("tonumber", [text]) => return text.parse().ok().map(Value::number),
        ("tobool", [text]) => return text.parse().ok().map(Value::Bool),
        ("split", [separator, text]) if !separator.is_empty() => {
            return Some(Value::list(text.split(separator).map(Value::text)));
        }
        ("jsondecode" | "yamldecode", [text]) => return Some(decode(name, text)),
        _ => return None,
    };
    Some(Value::text(text))
}

/// Terraform counts what a reader sees as one character, which is a byte only in ASCII.
fn substring(text: &str, offset: usize, length: isize) -> Option<&str> {
    let rest = text.get(offset..).filter(|_| text.is_ascii())?;
    Some(usize::try_from(length).ok().and_then(|length| rest.get(..length)).unwrap_or(rest))
}

/// `format`, in which a verb that does more than print its value leaves a gap.
fn format(pattern: &str, values: &[Value]) -> Option<Value> {
    let (mut parts, mut values, mut rest) = (Vec::new(), values.iter(), pattern);
    while let Some((before, verb)) = rest.split_once('%') {
        let (verb, after) = verb.split_at(verb.find(|it: char| it.is_ascii_alphabetic() || it == '%')? + 1);
        parts.push(Value::text(before));
        match verb {
            "%" => parts.push(Value::text("%")),
            "s" | "v" | "d" => parts.push(values.next()?.clone()),
            // A verb with an index changes which value each later verb takes.
            _ if verb.contains('[') => {
                parts.push(Value::Unknown);
                return Some(Value::join(&parts));
            }
            _ => parts.push(values.next().map(|_| Value::Unknown)?),
        }
        rest = after;
    }
    parts.push(Value::text(rest));
    Some(Value::join(&parts))
}

/// What the function `jsondecode` or `yamldecode` makes of a text.
pub fn decode(function: &str, text: &str) -> Value {
    let data = if function == "jsondecode" { serde_json::from_str(text).ok() } else { yaml(text) };
    data.map_or(Value::Unknown, decoded)
}

/// A small file with many aliases can stand for a huge value, so the parser has a budget.
fn yaml(text: &str) -> Option<Json> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_total_scalar_bytes: 8 * MAX_TEXT_BYTES, enforce_alias_anchor_ratio: false },
        reject_unsupported_tags: true,
        with_snippet: false,
    };
    (text.len() <= MAX_TEXT_BYTES).then(|| serde_saphyr::from_str_with_options(text, options).ok())?
}

fn decoded(data: Json) -> Value {
    match data {
        Json::Null => Value::Null,
        Json::Bool(value) => Value::Bool(value),
        Json::Number(number) => Value::digits(number.as_str()),
        Json::String(text) => Value::text(text),
        Json::Array(items) => Value::list(items.into_iter().map(decoded)),
        Json::Object(entries) => Value::object(entries.into_iter().map(|(key, value)| (key, decoded(value)))),
    }
}

//! Reads a resource that Terraform 0.11 printed as two values.

use std::borrow::Cow;

use super::sides::{Entries, sorted};
use crate::plan::Shape;
use crate::plan::diff::Value;
use crate::plan::read::text::legacy;
use crate::plan::read::whole::WholeValues;

/// The values of a resource as Terraform 0.11 prints it: `tags.Name: "a" => "b"`.
pub fn flat<'a>(lines: &[&'a str]) -> WholeValues<'a> {
    let value = |side: Result<Cow<'a, str>, Shape>, is_new| match side {
        Ok(text) => Value::String(text),
        Err(Shape::Sensitive) => Value::Sensitive(Box::new(Value::Bool(is_new))),
        Err(_) => Value::Unknown,
    };
    let (mut before, mut after) = (Entries::new(), Entries::new());
    for (path, text) in lines.iter().filter_map(|line| legacy::split_path(line)) {
        let Some((first, rest)) = legacy::side(text) else { continue };
        match rest.strip_prefix(" => ").and_then(legacy::side) {
            Some((second, _)) => {
                push_flat(&mut before, path, value(first, false));
                push_flat(&mut after, path, value(second, true));
            }
            None => push_flat(&mut after, path, value(first, true)),
        }
    }
    let [before, after] = [before, after].map(|mut entries| {
        for (_, entry) in &mut entries {
            if let Value::Object(inner) = entry {
                *entry = sorted(std::mem::take(inner));
            }
        }
        sorted(entries)
    });
    WholeValues { before, after, is_printed: true }
}

/// The engine prints the paths of one attribute in a row.
fn push_flat<'a>(entries: &mut Entries<'a>, path: &'a str, value: Value<'a>) {
    match (path.split_once('.'), entries.last_mut()) {
        (Some((name, key)), Some((last, Value::Object(inner)))) if last == name => inner.push((key.into(), value)),
        (Some((name, key)), _) => entries.push((name.into(), Value::Object(vec![(key.into(), value)]))),
        (None, _) => entries.push((path.into(), value)),
    }
}

//! Reads a resource that Terraform 0.11 printed as two values.

use std::borrow::Cow;

use bumpalo::Bump;

use super::{NEW_SECRET, OLD_SECRET, sorted};
use crate::plans::Shape;
use crate::plans::diff::{KeyValue, MarkedValue, in_arena};
use crate::plans::read::text::legacy;
use crate::plans::read::whole::WholeValues;

/// The values of a resource as Terraform 0.11 prints it: `tags.Name: "a" => "b"`.
pub fn flat<'a>(lines: &[&'a str], arena: &'a Bump) -> WholeValues<'a> {
    let value = |side: Result<Cow<'a, str>, Shape>, secret| match side {
        Ok(text) => MarkedValue::String(in_arena(text, arena)),
        Err(Shape::Sensitive) => secret,
        Err(_) => MarkedValue::Unknown,
    };
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for (path, text) in lines.iter().filter_map(|line| legacy::split_path(line)) {
        let Some((first, rest)) = legacy::side(text) else { continue };
        match rest.strip_prefix(" => ").and_then(legacy::side) {
            Some((second, _)) => {
                before.push((path, value(first, OLD_SECRET)));
                after.push((path, value(second, NEW_SECRET)));
            }
            None => after.push((path, value(first, NEW_SECRET))),
        }
    }
    WholeValues { before: by_attribute(&before, arena), after: by_attribute(&after, arena), is_printed: true }
}

/// Gathers the paths of one attribute, which the engine prints in a row, into one object.
fn by_attribute<'a>(paths: &[KeyValue<'a>], arena: &'a Bump) -> MarkedValue<'a> {
    let attribute = |path: &'a str| path.split_once('.').map(|(name, _)| name);
    let runs = paths.chunk_by(|a, b| attribute(a.0).is_some() && attribute(a.0) == attribute(b.0));
    let entries = runs.map(|run| match attribute(run[0].0) {
        Some(name) => {
            let inside = run.iter().map(|(path, value)| (&path[name.len() + 1..], *value));
            (name, sorted(arena.alloc_slice_fill_iter(inside)))
        }
        None => run[0],
    });
    sorted(arena.alloc_slice_copy(&entries.collect::<Vec<_>>()))
}

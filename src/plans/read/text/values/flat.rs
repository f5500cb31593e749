//! Reads a resource that Terraform 0.11 printed as two values.

use std::borrow::Cow;

use super::secret;
use crate::plans::Shape;
use crate::plans::diff::MarkedValue;
use crate::plans::read::text::legacy;
use crate::plans::read::whole::WholeValues;
use crate::plans::stored::Side;

/// The values of a resource as Terraform 0.11 prints it: `tags.Name: "a" => "b"`.
pub fn flat<'a>(lines: &[&'a str]) -> WholeValues<'a> {
    let value = |printed: Result<Cow<'a, str>, Shape>, side| match printed {
        Ok(text) => MarkedValue::String(text),
        Err(Shape::Sensitive) => secret(side),
        Err(_) => MarkedValue::Unknown,
    };
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for (path, text) in lines.iter().filter_map(|line| legacy::split_path(line)) {
        let Some((first, rest)) = legacy::side(text) else { continue };
        match rest.strip_prefix(" => ").and_then(legacy::side) {
            Some((second, _)) => {
                before.push((path, value(first, Side::Before)));
                after.push((path, value(second, Side::After)));
            }
            None => after.push((path, value(first, Side::After))),
        }
    }
    WholeValues { before: by_attribute(&before), after: by_attribute(&after), is_printed: true }
}

/// Gathers the paths of one attribute, which the engine prints in a row, into one object.
fn by_attribute<'a>(paths: &[(&'a str, MarkedValue<'a>)]) -> MarkedValue<'a> {
    let attribute = |path: &'a str| path.split_once('.').map(|(name, _)| name);
    let runs = paths.chunk_by(|a, b| attribute(a.0).is_some() && attribute(a.0) == attribute(b.0));
    let entries = runs.map(|run| match attribute(run[0].0) {
        Some(name) => {
            let inside = run.iter().map(|(path, value)| (path[name.len() + 1..].into(), value.clone()));
            (name.into(), MarkedValue::object(inside.collect()))
        }
        None => (run[0].0.into(), run[0].1.clone()),
    });
    MarkedValue::object(entries.collect())
}

//! Takes from a resource's whole values what later steps need, before the values are trimmed for display.

use super::{Filters, copies};
use crate::plan::Resource;
use crate::plan::diff::Value;
use crate::plan::fingerprint::{self, Scope, Transcript};
use crate::redact::Redactor;

/// A resource's attributes before and after its change, with the engine's marks folded in.
pub struct WholeValues<'a> {
    pub before: Value<'a>,
    pub after: Value<'a>,
    /// They come from a printed plan, which leaves out most of what does not change.
    pub is_printed: bool,
}

impl WholeValues<'_> {
    /// Returns the transcript that the resource's fingerprint is made from.
    pub fn examine(&self, resource: &mut Resource, filters: &Filters, redactor: &Redactor) -> Transcript {
        let volatile = volatile_paths(resource, filters);
        let volatile: Vec<&str> = volatile.iter().map(String::as_str).collect();
        let scope =
            Scope { volatile: &volatile, hides_values: filters.hides_values, is_printed: self.is_printed, redactor };
        Transcript::of(resource, &self.before, &self.after, &scope)
    }
}

/// What is volatile in `tags` is also volatile in `tags_all`, which the provider fills from it.
fn volatile_paths(resource: &Resource, filters: &Filters) -> Vec<String> {
    let mut paths = Vec::new();
    for volatile in filters.volatile.iter().filter(|volatile| volatile.resources.surely_matches(&resource.address)) {
        let path = fingerprint::dotted(&volatile.path);
        for (original, copy) in copies::of(&resource.type_name) {
            if let Some(rest) = path.strip_prefix(original).filter(|rest| rest.is_empty() || rest.starts_with('.')) {
                paths.push(format!("{copy}{rest}"));
            }
        }
        paths.push(path);
    }
    paths
}

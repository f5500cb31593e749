//! Takes from a resource's whole values what later steps need, before the values are trimmed for display: its
//! fingerprint and its risks. Both also depend on the rest of the plan, so a resource is [`Examined`] first, and
//! [`finish`] completes all of them together.

mod risks;

use rayon::prelude::*;

use super::{BATCH, Filters, copies};
use crate::plan::Resource;
use crate::plan::diff::Value;
use crate::plan::fingerprint::{self, Scope, Transcript};
use crate::redact::Redactor;
use crate::risk::{self, Assessment};

/// A resource's attributes before and after its change, with the engine's marks folded in.
pub struct WholeValues<'a> {
    pub before: Value<'a>,
    pub after: Value<'a>,
    /// They come from a printed plan, which leaves out most of what does not change.
    pub is_printed: bool,
}

/// A resource that waits for the plan's secrets and its other changes to be known.
pub struct Examined {
    pub resource: Resource,
    transcript: Transcript,
    assessment: Option<Box<Assessment>>,
}

impl WholeValues<'_> {
    pub fn examine(&self, resource: Resource, filters: &Filters, redactor: &Redactor) -> Examined {
        let volatile = volatile_paths(&resource, filters);
        let volatile: Vec<&str> = volatile.iter().map(String::as_str).collect();
        let scope =
            Scope { volatile: &volatile, hides_values: filters.hides_values, is_printed: self.is_printed, redactor };
        let transcript = Transcript::of(&resource, &self.before, &self.after, &scope);
        Examined { assessment: risks::assess(&resource, self, redactor), transcript, resource }
    }
}

/// `examined` are all the changes of a plan, or all of its drift. `redactor` knows the plan's secrets.
pub fn finish(mut examined: Vec<Examined>, redactor: &Redactor) -> Vec<Resource> {
    let mut assessments: Vec<_> = examined.iter_mut().filter_map(|it| it.assessment.as_deref_mut()).collect();
    risk::drop_harmless(&mut assessments);
    examined.par_iter_mut().with_min_len(BATCH).for_each(|Examined { resource, transcript, assessment }| {
        std::mem::take(transcript).seal(resource, redactor);
        resource.risks = assessment.take().map(|assessment| assessment.risks).unwrap_or_default();
    });
    let mut resources: Vec<Resource> = examined.into_iter().map(|examined| examined.resource).collect();
    resources.shrink_to_fit();
    resources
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

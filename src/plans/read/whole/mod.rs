//! Reads the resources of a plan on several threads, and takes from each one's whole values what later steps need: its
//! digests and its risks. Only the tree that is trimmed for display is kept.

pub mod copies;
mod deferred;
mod digests;
mod policy_document;
mod risks;

use rayon::prelude::*;

pub use digests::Hashing;

use self::deferred::{ReadResource, References};
use super::Filters;
use crate::basics::redact::Redactor;
use crate::plans::diff::{Differ, MarkedValue};
use crate::plans::risk::{self, Assessment};
use crate::plans::{Action, Resource, Scalar};

/// How many resources a thread takes at a time.
const BATCH: usize = 128;

/// A resource's attributes before and after its change, with the engine's marks folded in.
pub struct WholeValues<'a> {
    pub before: MarkedValue<'a>,
    pub after: MarkedValue<'a>,
    /// They come from a printed plan, which leaves out most of what does not change.
    pub is_printed: bool,
}

/// Reads all the changes of a plan, or all of its drift. `redactor` knows the plan's secrets.
///
/// `read` gives the resource of one entry with its values, or `None` if the entry is not listed.
pub fn read_all<'a, Entry>(
    entries: impl IndexedParallelIterator<Item = Entry>,
    filters: &Filters,
    redactor: &Redactor,
    references: References,
    read: impl Fn(Entry, &mut Differ) -> Option<(Resource, WholeValues<'a>)> + Sync,
) -> Vec<Resource> {
    let hashing = Hashing { filters, redactor };
    let read_one = |differ: &mut Differ, entry| {
        let (mut resource, mut values) = read(entry, differ)?;
        hashing.begin(&mut resource, &values);
        let assessment = risks::assess(&resource, &values, redactor);
        copies::hide(&mut resource, &mut values);
        hashing.seal(&mut resource, &values);
        let values = deferred::is_involved(&resource, &values).then(|| Box::new(values));
        Some(ReadResource { resource, assessment, values })
    };
    // An update takes far longer than a create, so a thread that was given half the list could be left to work alone.
    let batches = entries.with_min_len(BATCH).with_max_len(BATCH);
    let mut all: Vec<ReadResource> = batches.map_init(|| Differ::new(redactor), read_one).flatten_iter().collect();
    deferred::judge(&mut all, references, redactor);
    let (mut resources, mut assessments): (Vec<Resource>, Vec<Option<Assessment>>) =
        all.into_iter().map(|read| (read.resource, read.assessment)).unzip();
    spare_new_targets(&resources, &mut assessments);
    // One change can undo the risk of another.
    risk::drop_harmless(&mut assessments.iter_mut().flatten().collect::<Vec<_>>());
    for (resource, assessment) in resources.iter_mut().zip(assessments) {
        resource.risks = assessment.map(|it| it.risks).unwrap_or_default();
    }
    resources
}

/// An object that the plan creates has no policy yet that another resource could replace.
fn spare_new_targets(resources: &[Resource], assessments: &mut [Option<Assessment>]) {
    if !assessments.iter().flatten().any(Assessment::is_takeover) {
        return;
    }
    let mut created = foldhash::HashSet::default();
    for resource in resources.iter().filter(|resource| matches!(resource.action, Action::Create | Action::Replace)) {
        for (_, attribute) in &resource.attributes {
            if let Some((_, Some(Scalar::String(name)))) = attribute.shape.scalars() {
                created.insert((resource.type_name.as_str(), name.as_str()));
            }
        }
    }
    for (resource, assessment) in resources.iter().zip(assessments) {
        // The type of a policy starts with that of its object, as `google_project_iam_policy` does.
        let starts = || resource.type_name.match_indices('_').map(|(end, _)| &resource.type_name[..end]);
        if let Some(assessment) = assessment {
            assessment.spare_new_target(|name| starts().any(|type_name| created.contains(&(type_name, name))));
        }
    }
}

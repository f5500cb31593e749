//! Reads the resources of a plan on several threads, and takes from each one's whole values what later steps need: its
//! fingerprint and its risks. Only the tree that is trimmed for display is kept.

mod risks;

use bumpalo::Bump;
use rayon::prelude::*;

use super::{Filters, copies};
use crate::basics::redact::Redactor;
use crate::plans::diff::{Differ, MarkedValue};
use crate::plans::fingerprint::{self, Coverage, Transcript};
use crate::plans::{Resource, risk};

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
/// `read` gives the resource of one entry, with its values in the arena, or `None` if the entry is not listed. It
/// may take what the entry owns, which is cheaper to free there than afterwards on one thread.
pub fn read_all<Entry: Send>(
    entries: &mut [Entry],
    filters: &Filters,
    redactor: &Redactor,
    read: impl for<'a> Fn(&'a mut Entry, &mut Differ, &'a Bump) -> Option<(Resource, WholeValues<'a>)> + Sync,
) -> Vec<Resource> {
    // An update takes far longer than a create, so a thread that was given half the list could be left to work alone.
    let batches = entries.par_iter_mut().with_min_len(BATCH).with_max_len(BATCH);
    let (resources, mut assessments): (Vec<Option<Resource>>, Vec<_>) = batches
        .map_init(
            || (Differ::new(redactor), Bump::new()),
            |(differ, arena), entry| {
                arena.reset();
                let Some((mut resource, values)) = read(entry, differ, arena) else { return (None, None) };
                values.fingerprint(&mut resource, filters, redactor);
                let assessment = risks::assess(&resource, &values, redactor, arena);
                (Some(resource), assessment)
            },
        )
        .unzip();
    // One change can undo the risk of another.
    risk::drop_harmless(&mut assessments.iter_mut().filter_map(Option::as_deref_mut).collect::<Vec<_>>());
    let mut risks = assessments.into_iter().map(|assessment| assessment.map(|it| it.risks).unwrap_or_default());
    // Collected in this way, the list keeps its allocation, which is large for a large plan.
    let with_risks = |resource: Option<Resource>| {
        // An entry that is not listed has its place in `risks` too.
        let risks = risks.next()?;
        Some(Resource { risks, ..resource? })
    };
    let mut resources: Vec<Resource> = resources.into_iter().filter_map(with_risks).collect();
    resources.shrink_to_fit();
    resources
}

impl WholeValues<'_> {
    fn fingerprint(&self, resource: &mut Resource, filters: &Filters, redactor: &Redactor) {
        let volatile = volatile_paths(resource, filters);
        let volatile: Vec<&str> = volatile.iter().map(String::as_str).collect();
        let scope =
            Coverage { volatile: &volatile, hides_values: filters.hides_values, is_printed: self.is_printed, redactor };
        Transcript::of(resource, &self.before, &self.after, &scope).seal(resource, redactor);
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

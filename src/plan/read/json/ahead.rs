//! Builds the trees of a large plan on other threads while its document is still being parsed.

use std::sync::mpsc;

use super::change::EntryReader;
use super::document::{Document, ResourceChange};
use crate::plan::read::Filters;
use crate::plan::read::whole::Examined;
use crate::redact::Redactor;

/// A document, and the resources that were built while it was parsed.
pub struct Parsed<'a> {
    pub document: Document<'a>,
    /// Where the document ends.
    pub end: serde_json::Result<usize>,
    pub resources: Ahead,
}

/// One for each of the first entries of `resource_changes`, built before the plan's secrets are known. An entry that is
/// not listed gives `None`.
pub type Ahead = Vec<Option<Examined>>;

pub fn parse<'a>(text: &'a str, filters: &Filters) -> Parsed<'a> {
    let redactor = &Redactor::new(&filters.mask);
    let (sender, receiver) = mpsc::channel();
    let (document, end) = rayon::in_place_scope(|scope| {
        let mut order = 0..;
        Document::parse(text, &mut |batch: &[ResourceChange<'a>]| {
            let (position, batch, sender) = (order.next(), batch.to_vec(), sender.clone());
            scope.spawn(move |_| {
                let mut reader = EntryReader::new(filters, redactor);
                let resources: Vec<_> = batch.iter().map(|entry| reader.read(entry)).collect();
                // The receiver outlives the scope.
                let _ = sender.send((position, resources));
            });
        })
    });
    let mut batches: Vec<(Option<usize>, _)> = receiver.try_iter().collect();
    batches.sort_unstable_by_key(|(position, _)| *position);
    // The list has room for the entries after the last batch too, so that it never grows to twice its size.
    let mut resources = Vec::with_capacity(document.resource_changes.len());
    for (_, batch) in batches {
        resources.extend(batch);
    }
    Parsed { document, end, resources }
}

//! Builds the trees of a large plan on other threads while its document is still being parsed.

use std::sync::mpsc;

use super::change;
use super::document::{Document, ResourceChange};
use crate::plan::Resource;
use crate::plan::diff::Differ;
use crate::plan::read::Filters;
use crate::redact::Redactor;

pub struct Parsed<'a> {
    pub document: Document<'a>,
    /// Where the document ends.
    pub end: serde_json::Result<usize>,
    /// For the first entries of `resource_changes`. They are built before the plan's secrets are known.
    pub resources: Vec<Resource>,
}

pub fn parse<'a>(text: &'a str, filters: &Filters) -> Parsed<'a> {
    let redactor = &Redactor::new(&filters.mask);
    let (sender, receiver) = mpsc::channel();
    let (document, end) = rayon::in_place_scope(|scope| {
        let mut order = 0..;
        Document::parse(text, &mut |batch: &[ResourceChange<'a>]| {
            let (position, batch, sender) = (order.next(), batch.to_vec(), sender.clone());
            scope.spawn(move |_| {
                let mut differ = Differ::new(redactor);
                let resources: Vec<_> = batch.iter().map(|entry| change::resource(entry, &mut differ)).collect();
                // The receiver outlives the scope.
                let _ = sender.send((position, resources));
            });
        })
    });
    let mut batches: Vec<(Option<usize>, _)> = receiver.try_iter().collect();
    batches.sort_unstable_by_key(|(position, _)| *position);
    Parsed { document, end, resources: batches.into_iter().flat_map(|(_, resources)| resources).collect() }
}

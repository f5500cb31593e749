//! Takes out of a diff what says nothing to a reader. The JSON report keeps it.

use std::borrow::Cow;

use foldhash::HashSet;

use super::{NamedChange, View};
use crate::plans::{Edit, Scalar, Shape, Text, ValueChange};

/// Attributes that a provider fills from another one and from its own defaults: each copy with its original.
const COPIES: [(&str, &str); 4] = [
    ("tags_all", "tags"),
    ("effective_labels", "labels"),
    ("terraform_labels", "labels"),
    ("effective_annotations", "annotations"),
];

/// The top-level entries of a change that are worth a line.
#[derive(Default)]
pub struct ShownAttributes<'a> {
    pub entries: Vec<(&'a str, Cow<'a, ValueChange>)>,
    pub trimmed_copies: Vec<TrimmedCopy>,
    /// How many values that were empty, zero or false are left unset by a replacement.
    pub unset_defaults: usize,
}

/// A copy that is shown without the entries that its original shows.
pub struct TrimmedCopy {
    pub copy: &'static str,
    pub original: &'static str,
}

impl<'a> ShownAttributes<'a> {
    pub fn of(entries: Vec<NamedChange<'a>>, view: View) -> Self {
        let mut attributes = Self::default();
        let has_more_than_swaps = entries.iter().any(|(_, change)| !change.swaps_null_and_empty());
        for &(name, change) in &entries {
            let shown = match view {
                View::Outputs => Some(Cow::Borrowed(change)),
                View::Drift if has_more_than_swaps && change.swaps_null_and_empty() => None,
                _ => attributes.without_repeats(name, change, &entries),
            };
            let shown = match shown {
                Some(change) if view == View::Replacement => attributes.without_defaults(change),
                shown => shown,
            };
            attributes.entries.extend(shown.map(|change| (name, change)));
        }
        attributes
    }

    /// `None` if the attribute is a copy that only repeats its original.
    fn without_repeats(
        &mut self,
        name: &str,
        change: &'a ValueChange,
        all: &[NamedChange],
    ) -> Option<Cow<'a, ValueChange>> {
        let whole = Some(Cow::Borrowed(change));
        let Some(&(copy, original)) = COPIES.iter().find(|(copy, _)| *copy == name) else { return whole };
        let Some((_, shown)) = all.iter().find(|(name, _)| *name == original) else { return whole };
        let repeated: HashSet<&(Text, ValueChange)> = shown.entries().iter().collect();
        let own: Vec<_> = change.entries().iter().filter(|entry| !repeated.contains(entry)).cloned().collect();
        if own.len() == change.entries().len() || change.forces() {
            return whole;
        }
        if own.is_empty() {
            return None;
        }
        self.trimmed_copies.push(TrimmedCopy { copy, original });
        Some(Cow::Owned(ValueChange::new(change.edit, Shape::Object { entries: own, unchanged: 0 })))
    }

    /// `None` if all that happens to the attribute is that defaults go.
    fn without_defaults(&mut self, change: Cow<'a, ValueChange>) -> Option<Cow<'a, ValueChange>> {
        if is_unset_default(&change, false) {
            self.unset_defaults += 1;
            return None;
        }
        if change.edit != Edit::Update || change.children().next().is_none() {
            return Some(change);
        }
        let mut pruned = ValueChange::clone(&change);
        let dropped = prune(&mut pruned, false);
        // Where nothing else is left, the defaults are what forces the replacement.
        if dropped == 0 || (pruned.edit == Edit::NoOp && change.forces()) {
            return Some(change);
        }
        self.unset_defaults += dropped;
        (pruned.edit != Edit::NoOp).then_some(Cow::Owned(pruned))
    }
}

/// In JSON that a string holds, `false` and `0` were written by someone, and so are no defaults.
fn is_unset_default(change: &ValueChange, in_json: bool) -> bool {
    let is_zero = !in_json && change.as_scalar().is_some_and(Scalar::is_zero);
    change.edit == Edit::Delete && !change.forces() && (is_zero || change.swaps_null_and_empty())
}

/// Drops unset defaults from the objects in lists, which blocks are, and returns their number. In a map, an empty
/// value is meant. A node in which nothing else changes becomes a no-op.
fn prune(change: &mut ValueChange, in_json: bool) -> usize {
    if change.edit != Edit::Update {
        return 0;
    }
    let in_json = in_json || matches!(change.shape, Shape::Json(_));
    let mut dropped = 0;
    if let Shape::List(items) = &mut change.shape {
        for item in items.iter_mut().filter(|item| item.edit == Edit::Update) {
            let mut in_item = prune(item, in_json);
            if let Shape::Object { entries, .. } = &mut item.shape {
                in_item += entries.extract_if(.., |(_, entry)| is_unset_default(entry, in_json)).count();
            }
            if in_item > 0 && is_spent(item) {
                *item = ValueChange::skipped(1);
            }
            dropped += in_item;
        }
    } else {
        dropped = change.children_mut().map(|child| prune(child, in_json)).sum();
    }
    if dropped > 0 {
        if let Shape::Object { entries, .. } = &mut change.shape {
            let stays = |entry: &ValueChange| entry.edit != Edit::NoOp || entry.children().next().is_none();
            entries.retain(|(_, entry)| stays(entry));
        }
        if is_spent(change) {
            change.edit = Edit::NoOp;
        }
    }
    dropped
}

/// Whether no change is left inside.
fn is_spent(change: &ValueChange) -> bool {
    !change.forces() && !change.moved && change.children().all(|child| child.edit == Edit::NoOp)
}

//! Takes out of a diff what says nothing to a reader. The JSON report keeps it.

use std::borrow::Cow;

use super::copies::{self, Remainder};
use super::{NamedChange, View};
use crate::plans::diff::without_filled_empties;
use crate::plans::{Edit, Scalar, Shape, ValueChange};

/// Up to so many values that are false, zero or empty are listed for an object that goes.
const LISTED_ZEROS: usize = 8;
/// The arguments of a Helm release for which false or zero is a choice. For all others it is the default.
const HELM_CHOICES: [&str; 3] = ["wait", "render_subchart_notes", "timeout"];

/// The top-level entries of a change that are worth a line.
#[derive(Default)]
pub struct ShownAttributes<'a> {
    pub entries: Vec<(&'a str, Cow<'a, ValueChange>)>,
    /// The copies that are shown without what their originals show.
    pub trimmed_copies: Vec<TrimmedCopy<'a>>,
    /// The copies that are left out, though they also hold the server's defaults.
    pub dropped_copies: Vec<TrimmedCopy<'a>>,
    /// How many values that were empty, zero or false are left unset by a replacement.
    pub unset_defaults: usize,
    /// How many such values are left out of an object that comes or goes.
    pub zeros: usize,
}

/// An attribute that repeats another.
pub struct TrimmedCopy<'a> {
    pub copy: &'a str,
    pub original: &'static str,
}

impl<'a> ShownAttributes<'a> {
    pub fn of(type_name: &str, entries: Vec<NamedChange<'a>>, view: View) -> Self {
        let mut attributes = Self::default();
        for &(name, change) in &entries {
            let shown = match view {
                View::Outputs => Some(Cow::Borrowed(change)),
                _ => attributes.without_repeats(type_name, (name, change), &entries),
            };
            let shown = match shown {
                Some(change) if view == View::Replacement => attributes.without_defaults(change),
                shown => shown,
            };
            attributes.entries.extend(shown.map(|change| (name, change)));
        }
        match view {
            View::Drift => attributes.drop_filled_empties(),
            View::Whole => attributes.drop_zeros(type_name),
            View::Replacement | View::Update | View::Preview | View::Outputs => {}
        }
        attributes
    }

    /// `None` if the attribute is a copy that has nothing of its own to show.
    fn without_repeats(
        &mut self,
        type_name: &str,
        (copy, change): NamedChange<'a>,
        all: &[NamedChange],
    ) -> Option<Cow<'a, ValueChange>> {
        match copies::remainder(type_name, (copy, change), all) {
            None => Some(copies::without_nested(type_name, change)),
            Some(Remainder::Nothing) => None,
            Some(Remainder::Defaults(original)) => {
                self.dropped_copies.push(TrimmedCopy { copy, original });
                None
            }
            Some(Remainder::Besides(original, own)) => {
                self.trimmed_copies.push(TrimmedCopy { copy, original });
                Some(Cow::Owned(own))
            }
        }
    }

    /// Drift that has nothing else keeps them, so that there is something to show.
    fn drop_filled_empties(&mut self) {
        let real = self.entries.iter().filter_map(|(name, it)| Some((*name, Cow::Owned(without_filled_empties(it)?))));
        let real: Vec<_> = real.collect();
        if !real.is_empty() {
            self.entries = real;
        }
    }

    /// In a new object `false` can be the very thing to review, so there only Helm's many switches are counted.
    fn drop_zeros(&mut self, type_name: &str) {
        let mut zeros = 0;
        let mut left = self.entries.clone();
        left.retain_mut(|(name, change)| {
            let is_helm_default = type_name == "helm_release" && !HELM_CHOICES.contains(name) && is_zero(change);
            if is_helm_default || is_unset_default(change, false) {
                zeros += 1;
                return false;
            }
            if change.edit == Edit::Delete && matches!(change.shape, Shape::List(_)) {
                zeros += drop_zeros_of_blocks(change.to_mut());
            }
            true
        });
        if zeros > LISTED_ZEROS {
            (self.entries, self.zeros) = (left, zeros);
        }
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

/// In JSON or YAML that a string holds, `false` and `0` were written by someone, and so are no defaults.
fn is_unset_default(change: &ValueChange, in_json: bool) -> bool {
    change.edit == Edit::Delete && !change.forces() && ((!in_json && is_zero(change)) || change.swaps_null_and_empty())
}

fn is_zero(change: &ValueChange) -> bool {
    change.as_scalar().is_some_and(Scalar::is_zero)
}

/// Drops the defaults from a list of blocks that go, and returns their number.
fn drop_zeros_of_blocks(blocks: &mut ValueChange) -> usize {
    let Shape::List(items) = &mut blocks.shape else { return 0 };
    let mut dropped = 0;
    for item in items {
        if let Shape::Object { entries, .. } = &mut item.shape {
            dropped += entries.extract_if(.., |(_, entry)| is_unset_default(entry, false)).count();
        }
        dropped += item.children_mut().map(drop_zeros_of_blocks).sum::<usize>();
    }
    dropped
}

/// Drops unset defaults from the objects in lists, which blocks are, and returns their number. In a map, an empty
/// value is meant. A node in which nothing else changes becomes a no-op.
fn prune(change: &mut ValueChange, in_json: bool) -> usize {
    if change.edit != Edit::Update {
        return 0;
    }
    let in_json = in_json || matches!(change.shape, Shape::Json(_) | Shape::Yaml(_));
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

//! Decides which items of two sequences correspond, and how much of what is unchanged stays as context.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp};

use super::{MarkedValue, identity};
use crate::plans::{Edit, Shape, ValueChange};

/// The most pairs of objects that are compared to find those that are alike.
pub const MAX_PAIRS: usize = 2_500;

/// The index of an item in the old sequence, in the new one, or in both.
#[derive(Clone, Copy)]
pub struct Pair {
    pub old: Option<usize>,
    pub new: Option<usize>,
    /// The item passes others on its way from the old index to the new.
    pub moved: bool,
}

/// A stretch in which two sequences differ.
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The items that differ and still stand for each other.
#[derive(Default)]
struct Partners {
    old_of_new: HashMap<usize, usize>,
    new_of_old: HashMap<usize, usize>,
}

/// The stretches that differ, in order. The search bounds its own work, and uses no clock that would vary its result.
pub fn hunks<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<Hunk> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..old.len() - end], &new[start..new.len() - end]);
    if old.len().saturating_mul(new.len()) <= 1 {
        return vec![Hunk { old: start..start + old.len(), new: start..start + new.len() }];
    }
    let (mut hunks, mut old_at, mut new_at) = (Vec::new(), start, start);
    for op in similar::capture_diff_slices(Algorithm::Myers, old, new) {
        let (old_end, new_end) = (old_at + op.old_range().len(), new_at + op.new_range().len());
        if !matches!(op, DiffOp::Equal { .. }) {
            hunks.push(Hunk { old: old_at..old_end, new: new_at..new_end });
        }
        (old_at, new_at) = (old_end, new_end);
    }
    hunks
}

/// Only equal lines are paired.
pub fn lines(old: &[&str], new: &[&str]) -> Vec<Pair> {
    Partners::default().pairs(&hunks(old, new), old.len())
}

/// Items are also paired where they have one identity, where one takes the other's place, or where they are alike.
pub fn items(old: &[MarkedValue], new: &[MarkedValue]) -> Vec<Pair> {
    let hunks = hunks(old, new);
    // In most lists that change, one item takes the place of another.
    if matches!(&hunks[..], [hunk] if hunk.old.len() == 1 && hunk.new.len() == 1) {
        return (0..old.len()).map(|index| Pair { old: Some(index), new: Some(index), moved: false }).collect();
    }
    let mut partners = Partners::default();
    if old.len() > 1 || new.len() > 1 {
        partners.match_identities(old, new, &hunks);
    }
    for hunk in &hunks {
        let (gone, added) = partners.unpaired(hunk);
        // Where as many come as go, each takes another's place, unless their identities say otherwise.
        if hunk.old.len() == hunk.new.len() && partners.keep_their_places(hunk) {
            for (from, to) in gone.into_iter().zip(added) {
                partners.add(from, to);
            }
        } else if gone.len().saturating_mul(gone.len().max(added.len())) <= MAX_PAIRS {
            partners.match_alike(old, new, &gone, &added);
        }
    }
    partners.pairs(&hunks, old.len())
}

impl Partners {
    fn add(&mut self, old: usize, new: usize) {
        self.old_of_new.insert(new, old);
        self.new_of_old.insert(old, new);
    }

    /// The old and the new indexes of the hunk that have no partner yet.
    fn unpaired(&self, hunk: &Hunk) -> (Vec<usize>, Vec<usize>) {
        let gone = hunk.old.clone().filter(|index| !self.new_of_old.contains_key(index));
        let added = hunk.new.clone().filter(|index| !self.old_of_new.contains_key(index));
        (gone.collect(), added.collect())
    }

    /// Whether each item of the hunk that has a partner stands opposite it.
    fn keep_their_places(&self, hunk: &Hunk) -> bool {
        hunk.old.clone().zip(hunk.new.clone()).all(|(old, new)| {
            self.new_of_old.get(&old).is_none_or(|partner| *partner == new)
                && self.old_of_new.get(&new).is_none_or(|partner| *partner == old)
        })
    }

    /// A plan lists a set in the order of its values, so an element that changes can turn up anywhere.
    fn match_identities(&mut self, old: &[MarkedValue], new: &[MarkedValue], hunks: &[Hunk]) {
        let gone = by_identity(old, hunks.iter().flat_map(|hunk| hunk.old.clone()));
        let added = by_identity(new, hunks.iter().flat_map(|hunk| hunk.new.clone()));
        for (identity, from) in &gone {
            // An item that only moves stays a deletion and a creation, which shows where it goes.
            if let (&[from], Some(&[to])) = (from.as_slice(), added.get(identity).map(Vec::as_slice))
                && old[from] != new[to]
            {
                self.add(from, to);
            }
        }
    }

    /// Pairs each old object with the new one that is most like it, unless a later old one is more so.
    fn match_alike(&mut self, old: &[MarkedValue], new: &[MarkedValue], gone: &[usize], mut added: &[usize]) {
        for (position, &from) in gone.iter().enumerate() {
            let alike = added.iter().enumerate().filter_map(|(at, &to)| Some((likeness(&old[from], &new[to])?, at)));
            let Some((shared, at)) = alike.rev().max_by_key(|(shared, _)| *shared) else { continue };
            let to = added[at];
            let has_rival = gone[position..].iter().any(|&rival| likeness(&old[rival], &new[to]) > Some(shared));
            if !has_rival && old[from] != new[to] {
                self.add(from, to);
                added = &added[at + 1..];
            }
        }
    }

    /// Every item of both sequences, in the order of the new one. Deletions come before the creations beside them.
    fn pairs(&self, hunks: &[Hunk], old_length: usize) -> Vec<Pair> {
        let unchanged = |(old, new)| Pair { old: Some(old), new: Some(new), moved: false };
        let deleted = |range: Range<usize>| {
            let unpaired = range.filter(|old| !self.new_of_old.contains_key(old));
            unpaired.map(|old| Pair { old: Some(old), new: None, moved: false })
        };
        let (mut pairs, mut old_at, mut new_at) = (Vec::with_capacity(old_length + 1), 0, 0);
        for hunk in hunks {
            pairs.extend((old_at..hunk.old.start).zip(new_at..).map(unchanged));
            old_at = hunk.old.start;
            for new in hunk.new.clone() {
                let old = self.old_of_new.get(&new).copied();
                let in_order = old.filter(|old| (old_at..hunk.old.end).contains(old));
                let next_paired = || (old_at..hunk.old.end).find(|old| self.new_of_old.contains_key(old));
                let passed = in_order.map(|old| old + 1).or_else(next_paired).unwrap_or(hunk.old.end);
                pairs.extend(deleted(old_at..passed));
                pairs.push(Pair { old, new: Some(new), moved: old != in_order });
                old_at = passed;
            }
            pairs.extend(deleted(old_at..hunk.old.end));
            (old_at, new_at) = (hunk.old.end, hunk.new.end);
        }
        pairs.extend((old_at..old_length).zip(new_at..).map(unchanged));
        pairs
    }
}

/// The entries that identify an object, each with its key.
type Identity<'a> = Vec<(&'static str, Option<&'a MarkedValue<'a>>)>;

fn by_identity<'a>(
    items: &'a [MarkedValue],
    indexes: impl Iterator<Item = usize>,
) -> HashMap<Identity<'a>, Vec<usize>> {
    let mut groups: HashMap<Identity, Vec<usize>> = HashMap::default();
    for index in indexes {
        let item = &items[index];
        let keys = identity::identifying_keys(|key| item.held(key));
        if !keys.is_empty() {
            groups.entry(keys.into_iter().map(|key| (key, item.get(key))).collect()).or_default().push(index);
        }
    }
    groups
}

/// The number of entries that two objects share, if they look like one object.
fn likeness(old: &MarkedValue, new: &MarkedValue) -> Option<usize> {
    let shared = old.entries().iter().filter(|(key, value)| new.get(key) == Some(value)).count();
    let is_alike = match identity::name_key(|key| old.held(key)) {
        Some(key) if new.held(key) != identity::HeldEntry::Nothing => old.get(key) == new.get(key),
        _ => 2 * shared > old.entries().len().max(new.entries().len()),
    };
    is_alike.then_some(shared)
}

/// Folds unchanged items into `Skipped`, except for scalars within `reach` of a change.
pub fn keep_context(items: &mut Vec<ValueChange>, reach: usize) {
    keep_context_and(items, reach, |_| false);
}

/// The same, and the items whose index `is_kept` stay too.
pub fn keep_context_and(items: &mut Vec<ValueChange>, reach: usize, is_kept: impl Fn(usize) -> bool) {
    let is_change = |item: &ValueChange| item.edit != Edit::NoOp || item.forces();
    for index in 0..items.len() {
        let near = &items[index.saturating_sub(reach)..items.len().min(index + reach + 1)];
        let item = &items[index];
        let stays = match item.shape {
            Shape::Skipped(_) => true,
            Shape::Scalar { .. } => is_kept(index) || near.iter().any(is_change),
            _ => is_change(item),
        };
        if !stays {
            items[index] = ValueChange::skipped(1);
        }
    }
    items.dedup_by(|next, last| match (&mut last.shape, &next.shape) {
        (Shape::Skipped(count), Shape::Skipped(more)) => {
            *count = count.saturating_add(*more);
            true
        }
        _ => false,
    });
    items.shrink_to_fit();
}

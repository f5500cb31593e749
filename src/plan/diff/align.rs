//! Decides which items of two sequences correspond, and how much of what is unchanged stays as context.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffOp};

use super::Value;
use crate::plan::{Edit, Shape, ValueChange};

/// With more differing items than this, all of them count as replaced. A limit on time would make results vary.
const MAX_COMPARED: usize = 20_000;
/// Pairs of objects that are compared to find those that are alike.
pub const MAX_PAIRS: usize = 2_500;

/// The index of an item in the old sequence, in the new one, or in both.
pub type Pair = (Option<usize>, Option<usize>);

/// The stretches that differ, as old and new ranges, in order.
fn hunks<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<(Range<usize>, Range<usize>)> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..old.len() - end], &new[start..new.len() - end]);
    if old.len() + new.len() > MAX_COMPARED || old.len() * new.len() <= 1 {
        return vec![(start..start + old.len(), start..start + new.len())];
    }
    let (mut hunks, mut at) = (Vec::new(), (start, start));
    for op in similar::capture_diff_slices(Algorithm::Myers, old, new) {
        let next = (at.0 + op.old_range().len(), at.1 + op.new_range().len());
        if !matches!(op, DiffOp::Equal { .. }) {
            hunks.push((at.0..next.0, at.1..next.1));
        }
        at = next;
    }
    hunks
}

/// Pairs equal items; `differing` pairs those of each stretch in between.
fn align<T: Eq + Hash>(
    old: &[T],
    new: &[T],
    differing: impl Fn(Range<usize>, Range<usize>, &mut Vec<Pair>),
) -> Vec<Pair> {
    let (mut pairs, mut at) = (Vec::with_capacity(old.len().max(new.len()) + 1), (0, 0));
    for (gone, added) in hunks(old, new) {
        together(at.0..gone.start, at.1..added.start, &mut pairs);
        at = (gone.end, added.end);
        differing(gone, added, &mut pairs);
    }
    together(at.0..old.len(), at.1..new.len(), &mut pairs);
    pairs
}

fn together(old: Range<usize>, new: Range<usize>, pairs: &mut Vec<Pair>) {
    pairs.extend(old.map(Some).zip(new.map(Some)));
}

fn apart(old: Range<usize>, new: Range<usize>, pairs: &mut Vec<Pair>) {
    pairs.extend(old.map(|index| (Some(index), None)).chain(new.map(|index| (None, Some(index)))));
}

/// Only equal lines are paired.
pub fn lines(old: &[&str], new: &[&str]) -> Vec<Pair> {
    align(old, new, apart)
}

/// Items are also paired where one takes the other's place, or two objects are alike.
pub fn items(old: &[Value], new: &[Value]) -> Vec<Pair> {
    align(old, new, |gone, mut added, pairs| {
        if gone.len() == added.len() {
            return together(gone, added, pairs);
        }
        let mut unpaired = gone.start;
        if gone.len() * gone.len().max(added.len()) <= MAX_PAIRS {
            for index in gone.clone() {
                let best = added
                    .clone()
                    .rev()
                    .filter_map(|it| Some((likeness(&old[index], &new[it])?, it)))
                    .max_by_key(|it| it.0);
                let has_no_rival = |(shared, partner): &(usize, usize)| {
                    old[index..gone.end].iter().all(|rival| likeness(rival, &new[*partner]) <= Some(*shared))
                };
                if let Some((_, partner)) = best.filter(has_no_rival) {
                    apart(unpaired..index, added.start..partner, pairs);
                    pairs.push((Some(index), Some(partner)));
                    (unpaired, added.start) = (index + 1, partner + 1);
                }
            }
        }
        apart(unpaired..gone.end, added, pairs);
    })
}

/// The keys that say which item of a list an object is.
pub const NAMING_KEYS: [&str; 2] = ["name", "Sid"];

/// The number of entries that two objects share, if they look like one object.
fn likeness(old: &Value, new: &Value) -> Option<usize> {
    let shared = old.entries().iter().filter(|(key, value)| new.get(key) == Some(value)).count();
    let is_alike = match NAMING_KEYS.iter().find_map(|key| old.get(key).zip(new.get(key))) {
        Some((Value::String(old), Value::String(new))) if !old.is_empty() => old == new,
        _ => 2 * shared > old.entries().len().max(new.entries().len()),
    };
    is_alike.then_some(shared)
}

/// Folds unchanged items into `Skipped`, except for scalars within `reach` of a change.
pub fn keep_context(items: &mut Vec<ValueChange>, reach: usize) {
    let is_change = |item: &ValueChange| item.edit != Edit::NoOp || item.forces();
    for index in 0..items.len() {
        let near = &items[index.saturating_sub(reach)..items.len().min(index + reach + 1)];
        let item = &items[index];
        let stays = match item.shape {
            Shape::Skipped(_) => true,
            Shape::Scalar { .. } => near.iter().any(is_change),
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

//! Shortens containers that only lead to a change into paths, such as `ingress[from_port = 22].cidr_blocks`.
//!
//! An item of a list is named by the unchanged entries that the tree keeps for it. An index is printed only where
//! the tree counts unchanged items before it: a plan's text does not say which of several blocks it prints.

use foldhash::HashSet;

use super::NamedChange;
use super::literal::{key, literal};
use crate::plans::diff::identity;
use crate::plans::{Edit, Shape, Text, ValueChange};

pub const MOVED: &str = "  # also changes position";

/// A value with the path that leads to it.
pub struct PathedValue<'a> {
    pub path: String,
    pub change: &'a ValueChange,
    /// The value is an item of a list, and the path ends with what identifies it.
    pub is_named: bool,
    /// An item on the path changes its position.
    pub moved: bool,
}

/// One row for each entry, or several where an entry is a list in which several named items change.
///
/// The entries are `is_nested` unless they are the attributes of a resource or the outputs.
pub fn rows(entries: Vec<NamedChange<'_>>, is_nested: bool) -> Vec<PathedValue<'_>> {
    let mut rows = Vec::with_capacity(entries.len());
    for (name, change) in entries {
        descend(
            PathedValue { path: key(name).into_owned(), change, is_named: false, moved: false },
            is_nested,
            &mut rows,
        );
    }
    rows
}

fn descend<'a>(row: PathedValue<'a>, is_nested: bool, rows: &mut Vec<PathedValue<'a>>) {
    // Inside a value that comes or goes, an object with one entry is a step too.
    let is_step =
        is_nested && row.change.edit != Edit::NoOp && row.change.entries().len() == 1 && !row.change.forces_replacement;
    if !leads_on(row.change) && !is_step {
        return rows.push(row);
    }
    if let Shape::List(items) = &row.change.shape
        && let Some(steps) = item_steps(items)
    {
        for (step, change) in steps {
            let moved = row.moved || has_moved(change);
            descend(
                PathedValue { path: format!("{}{step}", row.path), change, is_named: true, moved },
                is_nested,
                rows,
            );
        }
        return;
    }
    let mut entries = row.change.entries().iter().filter(|(_, entry)| !(row.is_named && is_identity(entry)));
    match (entries.next(), entries.next()) {
        // Near the top, a map with one changed scalar keeps its braces. So does any to which a key comes or from
        // which one goes, so that this reads as a key.
        (Some((name, change)), None)
            if row.is_named
                || matches!(change.shape, Shape::Object { .. } | Shape::List(_))
                || (change.edit == row.change.edit && (is_nested || row.path.matches('.').count() > 1)) =>
        {
            let path = format!("{}.{}", row.path, key(name));
            descend(PathedValue { path, change, is_named: false, ..row }, is_nested, rows);
        }
        _ => rows.push(row),
    }
}

/// A node that forces a replacement needs a line of its own to say so.
fn leads_on(change: &ValueChange) -> bool {
    change.edit == Edit::Update && !change.forces_replacement
}

fn is_updated_object(item: &ValueChange) -> bool {
    item.edit == Edit::Update && matches!(item.shape, Shape::Object { .. })
}

/// The step to each item that changes. `None` if the list must be printed as a list to tell its items apart.
fn item_steps(items: &[ValueChange]) -> Option<Vec<(String, &ValueChange)>> {
    let changed: Vec<&ValueChange> = items.iter().filter(|item| item.edit != Edit::NoOp || item.forces()).collect();
    if changed.is_empty() || !changed.iter().all(|item| is_updated_object(item) && leads_on(item)) {
        return None;
    }
    let index = match position(items) {
        None => None,
        Some(index) if index > 0 && changed.len() == 1 => Some(index),
        Some(_) => return None,
    };
    let steps: Vec<(String, &ValueChange)> = changed.into_iter().map(|item| (step(item, index), item)).collect();
    let distinct: HashSet<&String> = steps.iter().map(|(step, _)| step).collect();
    (distinct.len() == steps.len()).then_some(steps)
}

/// How many items precede the first one that changes and has no name. `None` if no item needs its position told.
pub fn position(items: &[ValueChange]) -> Option<usize> {
    let is_unnamed = |item: &ValueChange| {
        let names = |(key, entry): &(Text, ValueChange)| is_identity(entry) && !identity::is_effect(key);
        item.edit == Edit::Update && item.children().next().is_some() && !item.entries().iter().any(names)
    };
    let first = items.iter().position(is_unnamed).filter(|_| items.len() > 1)?;
    Some(items[..first].iter().map(length).fold(0, usize::saturating_add))
}

/// How many items of the list this one stands for.
pub fn length(item: &ValueChange) -> usize {
    if let Shape::Skipped(items) = item.shape { items } else { 1 }
}

/// Such as `[name = "web"]` or `[2, Effect = "Allow"]`. It is empty for a list's only item, if that has no name.
fn step(item: &ValueChange, index: Option<usize>) -> String {
    let mut identity: Vec<_> = item.entries().iter().filter(|(_, entry)| is_identity(entry)).collect();
    identity.sort_by_key(|(name, _)| identity::is_effect(name));
    let named = identity.into_iter().map(|(name, entry)| {
        format!("{} = {}", key(name), entry.as_scalar().map_or_else(|| "(sensitive)".to_owned(), literal))
    });
    let parts: Vec<String> = index.map(|index| index.to_string()).into_iter().chain(named).collect();
    if parts.is_empty() { String::new() } else { format!("[{}]", parts.join(", ")) }
}

/// Whether an entry is in the tree only to say which object holds it.
pub fn is_identity(entry: &ValueChange) -> bool {
    entry.edit == Edit::NoOp
        && !entry.forces_replacement
        && matches!(entry.shape, Shape::Scalar { .. } | Shape::Sensitive)
}

/// Rules and listeners, which have a port, are sets or have a priority, so their order means nothing.
pub fn has_moved(item: &ValueChange) -> bool {
    item.moved && !item.entries().iter().any(|(key, _)| identity::is_port(key))
}

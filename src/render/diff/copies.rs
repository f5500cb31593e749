//! Shows each thing once: takes out of an attribute what the provider has only copied from another.

use std::borrow::Cow;

use foldhash::HashMap;

use super::NamedChange;
use crate::plans::{Edit, Shape, Text, ValueChange};

/// An attribute that a provider fills from others.
struct CopiedAttribute {
    name: &'static str,
    originals: &'static [&'static str],
    /// The type in which it is the server's account of the whole object. Otherwise it is a map, in any type.
    account_in: Option<&'static str>,
}

const COPIES: [CopiedAttribute; 6] = [
    CopiedAttribute { name: "tags_all", originals: &["tags"], account_in: None },
    CopiedAttribute { name: "terraform_labels", originals: &["labels"], account_in: None },
    CopiedAttribute { name: "effective_labels", originals: &["labels", "terraform_labels"], account_in: None },
    CopiedAttribute { name: "effective_annotations", originals: &["annotations"], account_in: None },
    CopiedAttribute { name: "object", originals: &["manifest"], account_in: Some("kubernetes_manifest") },
    CopiedAttribute { name: "metadata", originals: &["values", "set", "chart"], account_in: Some("helm_release") },
];

/// What is left of a copy.
pub enum Remainder {
    /// It only repeats.
    Nothing,
    /// It repeats this original, and has the server's defaults besides.
    Defaults(&'static str),
    /// The part that this original does not show.
    Besides(&'static str, ValueChange),
}

/// `None` if the attribute is to be shown whole. `all` has the attributes beside it.
pub fn remainder(type_name: &str, (name, change): NamedChange, all: &[NamedChange]) -> Option<Remainder> {
    let copy = COPIES.iter().find(|copy| copy.name == name && copy.account_in.is_none_or(|it| it == type_name))?;
    let find = |original: &&'static str| Some((*original, all.iter().find(|(name, _)| name == original)?.1));
    let originals: Vec<_> = copy.originals.iter().filter_map(find).collect();
    let (first, _) = *originals.first().filter(|_| !change.forces() && change.children().next().is_some())?;
    let is_account = copy.account_in.is_some();
    if is_account && change.edit == Edit::Delete {
        return Some(Remainder::Defaults(first));
    }
    let mut left = change.clone();
    if is_account {
        drop_entries(&mut left, &|key, entry| match entry.shape {
            Shape::Unknown { before: None } => true,
            _ => key == "values" && first == "values",
        });
    }
    let has_lost_defaults = left != *change;
    for (_, original) in originals {
        subtract(&mut left, original, is_account);
    }
    match left.edit {
        Edit::NoOp if has_lost_defaults => Some(Remainder::Defaults(first)),
        Edit::NoOp => Some(Remainder::Nothing),
        _ => (left != *change).then_some(Remainder::Besides(first, left)),
    }
}

/// Google's blocks have the same copies of their labels as its resources. Those that only repeat are left out.
pub fn without_nested<'a>(type_name: &str, change: &'a ValueChange) -> Cow<'a, ValueChange> {
    let mut change = Cow::Borrowed(change);
    if type_name.starts_with("google_") && matches!(change.shape, Shape::List(_)) {
        drop_nested(change.to_mut());
    }
    change
}

fn drop_nested(change: &mut ValueChange) {
    if let Shape::Object { entries, .. } = &mut change.shape {
        let all: Vec<NamedChange> = entries.iter().map(|(name, entry)| (&**name, entry)).collect();
        let repeats = |entry: &&NamedChange| matches!(remainder("", **entry, &all), Some(Remainder::Nothing));
        let repeating: Vec<Text> = all.iter().filter(repeats).map(|(name, _)| Text::from(*name)).collect();
        entries.retain(|(name, _)| !repeating.contains(name));
    }
    change.children_mut().for_each(drop_nested);
}

/// Takes out of `copy` what `original` shows at the same path. What has no change left becomes a no-op.
fn subtract(copy: &mut ValueChange, original: &ValueChange, is_account: bool) {
    // Of a part that goes, the server's defaults say nothing more.
    let goes_too = is_account && copy.edit == Edit::Delete && copy.children().next().is_some();
    if copy.edit == original.edit && (goes_too || copy.shape == original.shape) {
        copy.edit = Edit::NoOp;
        return;
    }
    let changes = |change: &ValueChange| change.edit != Edit::NoOp;
    match (&mut copy.shape, &original.shape) {
        (Shape::Object { entries, .. }, Shape::Object { entries: shown, .. }) => {
            let shown: HashMap<&Text, &ValueChange> = shown.iter().map(|(key, entry)| (key, entry)).collect();
            entries.retain_mut(|(key, entry)| match shown.get(key) {
                Some(shown) if changes(entry) => {
                    subtract(entry, shown, is_account);
                    changes(entry)
                }
                _ => true,
            });
        }
        (Shape::List(items), Shape::List(shown)) if is_account && items.len() == shown.len() => {
            for (item, shown) in
                items.iter_mut().zip(shown).filter(|(item, shown)| changes(item) && item.edit == shown.edit)
            {
                subtract(item, shown, is_account);
                if !changes(item) {
                    *item = ValueChange::skipped(1);
                }
            }
        }
        _ => return,
    }
    if !copy.children().any(changes) {
        copy.edit = Edit::NoOp;
    }
}

/// Drops the entries that `goes` names at any depth, with the objects that hold nothing else.
fn drop_entries(change: &mut ValueChange, goes: &dyn Fn(&str, &ValueChange) -> bool) {
    let had_changes = change.children().any(|child| child.edit != Edit::NoOp);
    match &mut change.shape {
        Shape::Object { entries, .. } => entries.retain_mut(|(key, entry)| {
            let was_context = entry.edit == Edit::NoOp;
            drop_entries(entry, goes);
            was_context || !(entry.edit == Edit::NoOp || goes(key, entry))
        }),
        Shape::List(items) => items.iter_mut().for_each(|item| drop_entries(item, goes)),
        _ => {}
    }
    if had_changes && change.children().all(|child| child.edit == Edit::NoOp) {
        *change = ValueChange::skipped(1);
    }
}

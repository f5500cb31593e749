//! The resources of Terraform 0.11, whose attributes are flat: `tags.Name: "a" => "b"`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{header, quoted};
use crate::plans::change::MAX_DEPTH;
use crate::plans::diff::{Differ, TreePosition, edit_between};
use crate::plans::read::reason;
use crate::plans::{Action, Address, Attributes, Edit, Resource, Scalar, Shape, ValueChange};

/// An attribute's path from some depth on, and its change.
type Flat<'a> = (&'a str, ValueChange);

/// Reads a line such as `-/+ aws_instance.web (tainted) (new resource required)`.
pub fn resource(line: &str) -> Option<Resource> {
    let (symbol, rest) = line.trim().split_once(' ').filter(|_| !line.starts_with("   "))?;
    if symbol.len() > 3 || !symbol.bytes().all(|byte| byte.is_ascii_punctuation() && !b"#*".contains(&byte)) {
        return None;
    }
    let (address, notes) = header::split_address(rest);
    let address = Address::new(address);
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_-.[]".contains(c));
    let type_name = address.mode_and_type().1;
    let is_address = is_name(address.as_str())
        && type_name.starts_with(char::is_alphabetic)
        && !address.as_str().ends_with('.')
        && address.steps().count() > 1;
    let has_only_notes = notes.is_empty() || (notes.starts_with('(') && notes.ends_with(')'));
    (is_address && has_only_notes).then(|| {
        let action = header::action_of(symbol);
        let is_deposed = action == Action::Delete && notes.contains("(deposed)");
        let tainted = notes.contains("(tainted)").then(|| reason::TAINTED.to_owned());
        Resource { reason: reason::of(action, is_deposed, tainted), ..Resource::new(address, action) }
    })
}

pub fn is_attribute(line: &str) -> bool {
    line.starts_with("    ") && split_path(line).is_some()
}

pub fn split_path(line: &str) -> Option<(&str, &str)> {
    line.match_indices(": ").find_map(|(index, _)| {
        let value = line[index + 1..].trim();
        side(value).map(|_| (line[..index].trim_start(), value))
    })
}

/// A string, or the shape of a value that is not printed; and what follows.
pub fn side(text: &str) -> Option<(Result<Cow<'_, str>, Shape>, &str)> {
    if let Some(rest) = text.strip_prefix("<computed>") {
        Some((Err(Shape::Unknown { before: None }), rest))
    } else if let Some(rest) = text.strip_prefix("<sensitive>") {
        Some((Err(Shape::Sensitive), rest))
    } else {
        quoted::split(text).map(|(string, rest)| (Ok(string), rest))
    }
}

pub fn attributes(lines: &[&str], action: Action, differ: &mut Differ) -> Attributes {
    let flat = lines.iter().filter_map(|line| {
        let (path, value) = split_path(line)?;
        let mut change = change(value, action, differ)?;
        // The id is always marked, though it only follows from the replacement.
        change.forces_replacement &= path != "id";
        Some((path, change))
    });
    entries(flat.collect(), 1, differ)
}

fn change(text: &str, action: Action, differ: &mut Differ) -> Option<ValueChange> {
    let (first, rest) = side(text)?;
    let (before, (after, rest)) = match rest.strip_prefix(" => ") {
        Some(second) => (Some(first), side(second)?),
        None => (None, (first, rest)),
    };
    // An empty string stands for no value.
    let old = before.as_ref().and_then(|before| before.as_deref().ok()).filter(|text| !text.is_empty());
    let place = TreePosition::printed_at(1);
    let known_edit = if before.is_none() && action != Action::Replace { Edit::Create } else { Edit::Update };
    let mut change = match after {
        Err(Shape::Sensitive) => ValueChange::new(known_edit, Shape::Sensitive),
        Err(_) => {
            let before =
                old.map(|old| Box::new(ValueChange::new(Edit::Delete, differ.strings(Some(old), None, place))));
            ValueChange::new(if before.is_some() { Edit::Update } else { Edit::Create }, Shape::Unknown { before })
        }
        Ok(new) => {
            let new = Some(&*new).filter(|new| !new.is_empty());
            old.or(new)?;
            ValueChange::new(edit_between(old, new), differ.strings(old, new, place))
        }
    };
    change.forces_replacement = rest.contains("(forces new resource)");
    Some(change)
}

/// Groups paths by their first step.
fn entries(flat: Vec<Flat>, depth: usize, differ: &mut Differ) -> Attributes {
    let mut groups: BTreeMap<(usize, &str), Vec<Flat>> = BTreeMap::new();
    for (path, change) in flat {
        let (step, rest) = path.split_once('.').unwrap_or((path, ""));
        // Indexes in the order of their numbers.
        groups.entry((if is_index(step) { step.len() } else { 0 }, step)).or_default().push((rest, change));
    }
    groups.into_iter().filter_map(|((_, step), flat)| Some((differ.text(step), nest(flat, depth, differ)?))).collect()
}

fn nest(mut flat: Vec<Flat>, depth: usize, differ: &mut Differ) -> Option<ValueChange> {
    if let [("", _)] = flat.as_slice() {
        return flat.pop().map(|(_, change)| change);
    }
    let is_map = flat.iter().any(|(path, _)| *path == "%");
    let size = flat.iter().position(|(path, _)| matches!(*path, "%" | "#")).map(|index| flat.remove(index).1);
    let forces_replacement = size.as_ref().is_some_and(|size| size.forces_replacement);
    if let Some(size @ ValueChange { shape: Shape::Unknown { .. }, .. }) = &size {
        return Some(ValueChange { shape: Shape::Unknown { before: None }, ..*size });
    }
    let is_list = !is_map && flat.iter().all(|(path, _)| path.split('.').next().is_some_and(is_index));
    let shape = if depth >= MAX_DEPTH {
        Shape::Hidden
    } else if is_list {
        Shape::List(items(entries(flat, depth + 1, differ), size.as_ref()))
    } else if is_map || depth == 1 {
        // A map's keys can hold dots.
        Shape::Object { entries: flat.into_iter().map(|(key, it)| (differ.text(key), it)).collect(), unchanged: 0 }
    } else {
        Shape::Object { entries: entries(flat, depth + 1, differ), unchanged: 0 }
    };
    let mut change = ValueChange { edit: Edit::Update, forces_replacement, moved: false, shape };
    let first = change.children().next()?.edit;
    // Unchanged parts of an update are not printed, so only the size tells whether all of it comes or goes.
    let is_zero = |side: &Option<Scalar>| side.as_ref().is_none_or(|it| *it == Scalar::String("0".into()));
    let is_whole = match size.map(|size| size.shape) {
        Some(Shape::Scalar { before, after }) => is_zero(if first == Edit::Create { &before } else { &after }),
        _ => depth > 1,
    };
    if change.children().all(|child| child.edit == first) && (is_whole || first == Edit::NoOp) {
        change.edit = first;
    }
    Some(change)
}

/// The items of a list by their indexes, with a count of the unchanged ones that are not printed between and after them.
fn items(indexed: Attributes, size: Option<&ValueChange>) -> Vec<ValueChange> {
    let (mut items, mut next_index, mut kept) = (Vec::new(), 0, 0);
    for (index, item) in indexed {
        // The index of a set's element is a hash. One that leaves is printed as a change to zero values.
        let is_hash = index.len() > 5;
        let item = if is_hash && is_zeroed(&item) { item.into_deletion() } else { item };
        if let Some(index) = index.parse::<usize>().ok().filter(|_| !is_hash) {
            if index > next_index {
                items.push(ValueChange::skipped(index - next_index));
            }
            kept += index.saturating_sub(next_index);
            next_index = index + 1;
        }
        kept += usize::from(item.edit != Edit::Delete);
        items.push(item);
    }
    let new_size = match size.filter(|size| size.edit != Edit::Create).and_then(ValueChange::as_scalar) {
        Some(Scalar::String(size)) => size.parse::<u32>().map_or(0, |size| size as usize),
        _ => 0,
    };
    if new_size > kept {
        items.push(ValueChange::skipped(new_size - kept));
    }
    items
}

fn is_zeroed(change: &ValueChange) -> bool {
    match &change.shape {
        Shape::Scalar { after: Some(Scalar::String(text)), .. } => {
            change.edit != Edit::Create && ["0", "false"].contains(&&**text)
        }
        Shape::Unknown { .. } | Shape::Sensitive => false,
        _ => change.children().all(is_zeroed),
    }
}

fn is_index(step: &str) -> bool {
    let digits = step.strip_prefix('~').unwrap_or(step);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

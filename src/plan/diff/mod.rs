//! Compares two values, and builds the tree of what a reviewer needs to see.

mod align;
mod blank;
mod value;

use std::cmp::Ordering;

use foldhash::HashSet;

pub use align::{MAX_PAIRS, NAMING_KEYS, keep_context};
pub use blank::drop_blanks;
pub use value::{Key, Value};

use super::change::MAX_DEPTH;
use super::{Attributes, Edit, Scalar, Shape, Text, ValueChange};
use crate::redact::Redactor;
use value::KeyValue;

/// A collection with more items, or a string with more lines, is not shown.
pub const MAX_ITEMS: usize = 100_000;
pub const CONTEXT_ITEMS: usize = 1;
const CONTEXT_LINES: usize = 2;
/// A longer text seldom repeats.
const MAX_SHARED_TEXT: usize = 64;

/// The steps from a value down to a part that forces a replacement.
pub type Path<'a> = &'a [Value<'a>];

/// Where in a tree a value stands.
#[derive(Clone, Copy, Default)]
pub struct TreePosition<'a> {
    pub depth: usize,
    /// In JSON that a string holds, null is a value; elsewhere it is the absence of one.
    in_json: bool,
    in_list: bool,
    replace_paths: &'a [Path<'a>],
}

impl<'a> TreePosition<'a> {
    pub fn at_depth(depth: usize) -> Self {
        Self { depth, ..Self::default() }
    }

    fn below<'b>(self, in_list: bool, replace_paths: &'b [Path<'b>]) -> TreePosition<'b> {
        TreePosition { depth: self.depth + 1, in_json: self.in_json, in_list, replace_paths }
    }

    fn paths_through(self, is_step: impl Fn(&Value) -> bool) -> Vec<Path<'a>> {
        let paths = self.replace_paths.iter().filter_map(|path| path.split_first());
        paths.filter(|(step, _)| is_step(step)).map(|(_, rest)| rest).collect()
    }
}

/// Builds trees on one thread, sharing the texts that repeat.
pub struct Differ<'a> {
    /// For matches that span lines or JSON syntax, which a tree with parts left out no longer shows.
    redactor: &'a Redactor<'a>,
    texts: HashSet<Text>,
}

impl<'a> Differ<'a> {
    pub fn new(redactor: &'a Redactor<'a>) -> Self {
        Self { redactor, texts: HashSet::default() }
    }

    pub fn text(&mut self, text: &str) -> Text {
        if text.len() > MAX_SHARED_TEXT {
            return text.into();
        }
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let shared = Text::from(text);
            self.texts.insert(shared.clone());
            shared
        })
    }

    /// The top-level attributes of a resource that differ.
    pub fn attributes(&mut self, before: &Value, after: &Value, replace_paths: &[Path]) -> Attributes {
        let place = TreePosition { replace_paths, ..TreePosition::default() };
        let mut attributes = Attributes::new();
        for (name, old, new) in join(before.entries(), after.entries()) {
            let (old, new) = (old.filter(|it| **it != Value::Null), new.filter(|it| **it != Value::Null));
            let paths = place.paths_through(|step| matches!(step, Value::String(step) if step == name));
            if old != new || (new.is_some() && !paths.is_empty()) {
                attributes.push((self.text(name), self.change(old, new, place.below(false, &paths))));
            }
        }
        attributes
    }

    pub fn change(&mut self, before: Option<&Value>, after: Option<&Value>, place: TreePosition) -> ValueChange {
        let edit = edit_between(before, after);
        let mut change = ValueChange::new(edit, self.shape(before, after, edit, place));
        // A path that leads into a set or to an unchanged part ends at the nearest node.
        if !place.replace_paths.is_empty() {
            change.forces_replacement = place.replace_paths.iter().any(|path| path.is_empty()) || !change.forces();
        }
        change
    }

    fn shape(&mut self, before: Option<&Value>, after: Option<&Value>, edit: Edit, place: TreePosition) -> Shape {
        use Value::{List, Object, Sensitive, Unknown};
        let inner = place.below(false, &[]);
        match (before, after) {
            (Some(Sensitive(_)), _) | (_, Some(Sensitive(_))) => Shape::Sensitive,
            _ if place.depth >= MAX_DEPTH || before.into_iter().chain(after).any(is_too_long) => Shape::Hidden,
            (_, Some(Unknown)) => Shape::Unknown { before: before.map(|_| self.change(before, None, inner).into()) },
            (Some(Object(old)), Some(Object(new))) => self.object(old, new, edit, place),
            (Some(Object(old)), None) => self.object(old, &[], edit, place),
            (None, Some(Object(new))) => self.object(&[], new, edit, place),
            (Some(List(old)), Some(List(new))) => self.list(old, new, place),
            (Some(List(old)), None) => self.list(old, &[], place),
            (None, Some(List(new))) => self.list(&[], new, place),
            (Some(Value::String(old)), Some(Value::String(new))) => self.strings(Some(old), Some(new), place),
            (Some(Value::String(old)), None) => self.strings(Some(old), None, place),
            (None, Some(Value::String(new))) => self.strings(None, Some(new), place),
            _ => {
                let (old, new) = (before.map(|it| self.scalar(it)), after.map(|it| self.scalar(it)));
                if matches!(old, Some(None)) || matches!(new, Some(None)) {
                    Shape::Retyped(Box::new([self.change(before, None, inner), self.change(None, after, inner)]))
                } else {
                    Shape::Scalar { before: old.flatten().filter(|_| edit != Edit::NoOp), after: new.flatten() }
                }
            }
        }
    }

    /// `None` if the value does not fit on one line.
    fn scalar(&mut self, value: &Value) -> Option<Scalar> {
        match value {
            Value::Null => Some(Scalar::Null),
            Value::Bool(value) => Some(Scalar::Bool(*value)),
            Value::Integer(number) => Some(Scalar::Number(self.text(&number.to_string()))),
            Value::Number(digits) => Some(Scalar::Number(self.text(digits))),
            Value::String(text) if !text.contains('\n') => Some(Scalar::String(self.text(text))),
            _ => None,
        }
    }

    fn object(&mut self, old: &[KeyValue], new: &[KeyValue], edit: Edit, place: TreePosition) -> Shape {
        let (mut entries, mut unchanged) = (Attributes::with_capacity(old.len().max(new.len())), 0);
        for (key, old, new) in join(old, new) {
            let is_set = |value: &&Value| place.in_json || **value != Value::Null;
            let (old, new) = match (old.filter(is_set), new.filter(is_set)) {
                // A key that comes or goes is a change even if its value is null.
                (None, None) if edit == Edit::Update && old != new => (old, new),
                (None, None) => continue,
                sides => sides,
            };
            if old == new && !(place.in_list && NAMING_KEYS.contains(&key) && matches!(new, Some(Value::String(_)))) {
                unchanged += 1;
                continue;
            }
            let paths = place.paths_through(|step| matches!(step, Value::String(step) if step == key));
            entries.push((self.text(key), self.change(old, new, place.below(false, &paths))));
        }
        entries.shrink_to_fit();
        Shape::Object { entries, unchanged }
    }

    fn list(&mut self, old: &[Value], new: &[Value], place: TreePosition) -> Shape {
        let mut item = |(from, to): align::Pair| {
            let (before, after) = (from.map(|index| &old[index]), to.map(|index| &new[index]));
            if before == after && matches!(after, Some(Value::Object(_) | Value::List(_))) {
                return ValueChange::skipped(1);
            }
            let index = to.or(from).and_then(|index| i64::try_from(index).ok()).map(Value::Integer);
            let paths = place.paths_through(|step| Some(step) == index.as_ref());
            self.change(before, after, place.below(true, &paths))
        };
        Shape::List(match (old, new) {
            ([], _) => (0..new.len()).map(|index| item((None, Some(index)))).collect(),
            (_, []) => (0..old.len()).map(|index| item((Some(index), None))).collect(),
            _ => {
                let mut items = align::items(old, new).into_iter().map(item).collect();
                keep_context(&mut items, CONTEXT_ITEMS);
                items
            }
        })
    }

    /// Two strings as JSON, line by line, or as they are.
    pub fn strings(&mut self, before: Option<&str>, after: Option<&str>, place: TreePosition) -> Shape {
        let sides = || before.into_iter().chain(after);
        let (old, new) = (before.map(Value::embedded), after.map(Value::embedded));
        if !matches!(old, Some(None)) && !matches!(new, Some(None)) && place.depth < MAX_DEPTH {
            if sides().any(|json| self.redactor.crosses_json(json)) {
                return Shape::Sensitive;
            }
            let inner = TreePosition { in_json: true, ..place.below(false, &[]) };
            return Shape::Json(Box::new(self.change(old.flatten().as_ref(), new.flatten().as_ref(), inner)));
        }
        if sides().any(|text| text.contains('\n')) {
            return self.lines(before, after);
        }
        let mut scalar = |text: Option<&str>| text.map(|text| Scalar::String(self.text(text)));
        Shape::Scalar { before: scalar(before.filter(|_| before != after)), after: scalar(after) }
    }

    pub fn lines(&mut self, before: Option<&str>, after: Option<&str>) -> Shape {
        let sides = || before.into_iter().chain(after);
        if sides().any(|text| text.len() > MAX_ITEMS && text.matches('\n').nth(MAX_ITEMS).is_some()) {
            return Shape::Hidden;
        }
        // The last line break is shown only where it is what changes.
        let ending = before
            .zip(after)
            .is_some_and(|(old, new)| old.trim_end_matches('\n') == new.trim_end_matches('\n') && old != new);
        let (old, new) = (split_lines(before, ending), split_lines(after, ending));
        let redacted = [before, after].map(|side| side.map(|text| self.redactor.redact(text)));
        let [old_shown, new_shown] = redacted.each_ref().map(|side| split_lines(side.as_deref(), ending));
        let line = |pair: align::Pair| {
            let (edit, text) = match pair {
                (Some(from), None) => (Edit::Delete, old_shown.get(from)),
                (Some(from), Some(to)) if old.get(from) != old_shown.get(from) && new.get(to) == new_shown.get(to) => {
                    (Edit::NoOp, old_shown.get(from))
                }
                (from, to) => (from.map_or(Edit::Create, |_| Edit::NoOp), to.and_then(|to| new_shown.get(to))),
            };
            ValueChange::scalar(edit, Scalar::String(self.text(text.map_or("", |text| text.trim_end_matches('\r')))))
        };
        let mut lines = align::lines(&old, &new).into_iter().map(line).collect();
        keep_context(&mut lines, CONTEXT_LINES);
        Shape::Lines(lines)
    }
}

pub fn edit_between<T: PartialEq>(before: Option<T>, after: Option<T>) -> Edit {
    match (before, after) {
        (None, _) => Edit::Create,
        (_, None) => Edit::Delete,
        (before, after) if before == after => Edit::NoOp,
        _ => Edit::Update,
    }
}

fn split_lines(text: Option<&str>, keeps_ending: bool) -> Vec<&str> {
    let mut lines: Vec<&str> = text.into_iter().flat_map(|text| text.split('\n')).collect();
    lines.pop_if(|last| last.is_empty() && !keeps_ending);
    lines
}

fn is_too_long(value: &Value) -> bool {
    value.entries().len() > MAX_ITEMS || value.items().len() > MAX_ITEMS
}

/// Each key of either object, in order, with its value on each side.
fn join<'v>(
    mut old: &'v [KeyValue<'v>],
    mut new: &'v [KeyValue<'v>],
) -> impl Iterator<Item = (&'v str, Option<&'v Value<'v>>, Option<&'v Value<'v>>)> {
    std::iter::from_fn(move || {
        let order = match (old.first(), new.first()) {
            (Some(a), Some(b)) => a.0.cmp(&b.0),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let before = order.is_le().then(|| old.split_off_first()).flatten();
        let after = order.is_ge().then(|| new.split_off_first()).flatten();
        Some((&*before.or(after)?.0, before.map(|entry| &entry.1), after.map(|entry| &entry.1)))
    })
}

//! Compares two values, and builds the tree of what a reviewer needs to see.
//!
//! A [`MarkedValue`] is one side of a change in a JSON plan. A [`Differ`] takes the two sides and gives a
//! [`ValueChange`] that holds what differs and a little context. The text reader builds its own trees, and comes here
//! for strings and for trimming, so that both forms of a plan look alike.
//!
//! | File | Decides |
//! |---|---|
//! | `align.rs` | Which items of two lists, or lines of two texts, stand for each other |
//! | `identity.rs` | Which entries name an item of a list, and so stay as context |
//! | `strings.rs`, `yaml/`, `encoded.rs` | Whether a string is compared as JSON, as YAML, as base64 text, by line or whole |
//! | `replace_paths.rs` | Which nodes force a replacement |
//! | `blank.rs` | Which changes say nothing in any form |
//! | `drift.rs` | Which drift is none, and which bears on the plan |

mod align;
mod blank;
mod drift;
mod encoded;
pub mod identity;
mod replace_paths;
mod strings;
mod value;
mod yaml;

use std::cmp::Ordering;

use foldhash::HashSet;

pub use align::{MAX_PAIRS, hunks, keep_context};
pub use blank::drop_blanks;
pub use drift::{only_fills_empties, without_filled_empties};
pub use replace_paths::Path;
pub use value::{JsonString, KeyValue, MAX_JSON_DEPTH, MarkedValue};

use super::change::MAX_DEPTH;
use super::{Attributes, Edit, Scalar, Shape, Text, ValueChange};
use crate::basics::redact::Redactor;
use identity::HeldEntry;
use replace_paths::{PathPart, ReplacePaths};

/// A collection with more items, or a string with more lines, is not shown.
pub const MAX_ITEMS: usize = 100_000;
/// How many unchanged items of a list stay on each side of a change.
pub const CONTEXT_ITEMS: usize = 1;
/// A longer text seldom repeats.
const MAX_SHARED_BYTES: usize = 64;

/// Where in a tree a value stands.
#[derive(Clone, Copy, Default)]
pub struct TreePosition<'a> {
    pub depth: usize,
    origin: Origin,
    in_list: bool,
    replace_paths: ReplacePaths<'a>,
}

/// What a value was read from.
#[derive(Clone, Copy, Default)]
struct Origin {
    /// In JSON or YAML that a string holds, null is a value; elsewhere it is the absence of one.
    in_json: bool,
    /// The value comes from a plan's text. That holds no secrets to search for, so base64 stays encoded.
    is_printed: bool,
    /// How many strings of YAML are around the value.
    yaml_levels: usize,
}

impl TreePosition<'_> {
    /// A position in a JSON plan.
    pub fn at_depth(depth: usize) -> Self {
        Self { depth, ..Self::default() }
    }

    /// A position in a plan's text.
    pub fn printed_at(depth: usize) -> Self {
        Self { depth, origin: Origin { is_printed: true, ..Origin::default() }, ..Self::default() }
    }

    /// The position of an entry or an item.
    fn child(self, step: PathPart) -> Self {
        let in_list = matches!(step, PathPart::Index(_));
        Self { in_list, replace_paths: self.replace_paths.through(step), ..self.inside() }
    }

    /// The position of a part that no path can name, such as what a string holds.
    fn inside(self) -> Self {
        Self { depth: self.depth + 1, in_list: false, replace_paths: ReplacePaths::default(), ..self }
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

    /// `text` as a [`Text`], which is shared with earlier equal ones.
    pub fn text(&mut self, text: &str) -> Text {
        if let Some(shared) = self.texts.get(text) {
            return shared.clone();
        }
        let text = Text::from(text);
        if text.len() <= MAX_SHARED_BYTES {
            self.texts.insert(text.clone());
        }
        text
    }

    /// The top-level attributes of a resource that differ.
    pub fn attributes(&mut self, before: &MarkedValue, after: &MarkedValue, replace_paths: &[Path]) -> Attributes {
        let mut replace_paths = replace_paths.to_vec();
        let position = TreePosition { replace_paths: ReplacePaths::new(&mut replace_paths), ..TreePosition::default() };
        let mut attributes = Attributes::new();
        for (name, old, new) in join(before.entries(), after.entries()) {
            let (old, new) = (old.filter(|it| **it != MarkedValue::Null), new.filter(|it| **it != MarkedValue::Null));
            if old.is_none() && new.is_none() {
                continue;
            }
            let (edit, child) = (edit_between(old, new), position.child(PathPart::Key(name)));
            if edit != Edit::NoOp || !child.replace_paths.is_empty() {
                attributes.push((self.text(name), self.edited(old, new, edit, child)));
            }
        }
        attributes
    }

    /// The tree for one value. A side is `None` where the value comes or goes.
    pub fn change(
        &mut self,
        before: Option<&MarkedValue>,
        after: Option<&MarkedValue>,
        position: TreePosition,
    ) -> ValueChange {
        self.edited(before, after, edit_between(before, after), position)
    }

    /// As [`Self::change`], for a caller that has compared the sides.
    fn edited(
        &mut self,
        before: Option<&MarkedValue>,
        after: Option<&MarkedValue>,
        edit: Edit,
        position: TreePosition,
    ) -> ValueChange {
        let mut change = ValueChange::new(edit, self.shape(before, after, edit, position));
        // A path that leads into a set or to an unchanged part ends at the nearest node.
        if !position.replace_paths.is_empty() {
            change.forces_replacement = position.replace_paths.end_here() || !change.forces();
        }
        change
    }

    fn shape(
        &mut self,
        before: Option<&MarkedValue>,
        after: Option<&MarkedValue>,
        edit: Edit,
        position: TreePosition,
    ) -> Shape {
        use MarkedValue::{List, Object, Sensitive, Unknown};
        let inner = position.inside();
        match (before, after) {
            (Some(Sensitive(_)), _) | (_, Some(Sensitive(_))) => Shape::Sensitive,
            _ if position.depth >= MAX_DEPTH || before.into_iter().chain(after).any(is_too_long) => Shape::Hidden,
            (_, Some(Unknown)) => Shape::Unknown { before: before.map(|_| self.change(before, None, inner).into()) },
            (Some(Object(old)), Some(Object(new))) => self.object(old, new, edit, position),
            (Some(Object(old)), None) => self.object(old, &[], edit, position),
            (None, Some(Object(new))) => self.object(&[], new, edit, position),
            (Some(List(old)), Some(List(new))) => self.list(old, new, position),
            (Some(List(old)), None) => self.list(old, &[], position),
            (None, Some(List(new))) => self.list(&[], new, position),
            (Some(MarkedValue::String(old)), Some(MarkedValue::String(new))) => {
                self.strings(Some(old), Some(new), position)
            }
            (Some(MarkedValue::String(old)), None) => self.strings(Some(old), None, position),
            (None, Some(MarkedValue::String(new))) => self.strings(None, Some(new), position),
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
    fn scalar(&mut self, value: &MarkedValue) -> Option<Scalar> {
        match value {
            MarkedValue::Null => Some(Scalar::Null),
            MarkedValue::Bool(value) => Some(Scalar::Bool(*value)),
            MarkedValue::Number(digits) => Some(Scalar::Number(self.text(digits))),
            MarkedValue::String(text) if !text.contains('\n') => Some(Scalar::String(self.text(text))),
            _ => None,
        }
    }

    fn object(&mut self, old: &[KeyValue], new: &[KeyValue], edit: Edit, position: TreePosition) -> Shape {
        let (mut entries, mut unchanged) = (Vec::new(), 0);
        let context = if edit == Edit::Update { context_keys(old, new, position) } else { Vec::new() };
        for (key, old, new) in join(old, new) {
            let is_set = |value: &&MarkedValue| position.origin.in_json || **value != MarkedValue::Null;
            let (old, new) = match (old.filter(is_set), new.filter(is_set)) {
                // A key that comes or goes is a change even if its value is null.
                (None, None) if edit == Edit::Update && old != new => (old, new),
                (None, None) => continue,
                sides => sides,
            };
            let edit = edit_between(old, new);
            if edit == Edit::NoOp && !context.contains(&key) {
                unchanged += 1;
                continue;
            }
            entries.push((self.text(key), self.edited(old, new, edit, position.child(PathPart::Key(key)))));
        }
        entries.shrink_to_fit();
        Shape::Object { entries, unchanged }
    }

    fn list(&mut self, old: &[MarkedValue], new: &[MarkedValue], position: TreePosition) -> Shape {
        let mut item = |from: Option<usize>, to: Option<usize>| {
            let (before, after) = (from.map(|index| &old[index]), to.map(|index| &new[index]));
            let edit = edit_between(before, after);
            if edit == Edit::NoOp && matches!(after, Some(MarkedValue::Object(_) | MarkedValue::List(_))) {
                return ValueChange::skipped(1);
            }
            self.edited(before, after, edit, position.child(PathPart::Index(to.or(from).unwrap_or_default())))
        };
        Shape::List(match (old, new) {
            ([], _) => (0..new.len()).map(|index| item(None, Some(index))).collect(),
            (_, []) => (0..old.len()).map(|index| item(Some(index), None)).collect(),
            _ => {
                let pairs = align::items(old, new).into_iter();
                let mut items =
                    pairs.map(|pair| ValueChange { moved: pair.moved, ..item(pair.old, pair.new) }).collect();
                keep_context(&mut items, CONTEXT_ITEMS);
                items
            }
        })
    }
}

/// What happens to a value that has these two sides.
pub fn edit_between<T: PartialEq>(before: Option<T>, after: Option<T>) -> Edit {
    match (before, after) {
        (None, _) => Edit::Create,
        (_, None) => Edit::Delete,
        (before, after) if before == after => Edit::NoOp,
        _ => Edit::Update,
    }
}

/// The unchanged entries that stay in the tree, because they say which object it is.
fn context_keys(old: &[KeyValue], new: &[KeyValue], position: TreePosition) -> Vec<&'static str> {
    identity::context_keys(position.in_list, |key| match value::lookup(new, key) {
        Some(value) if value::lookup(old, key) == Some(value) => value.as_held(),
        _ => HeldEntry::Nothing,
    })
}

fn is_too_long(value: &MarkedValue) -> bool {
    value.entries().len() > MAX_ITEMS || value.items().len() > MAX_ITEMS
}

/// Each key of either object, in order, with its value on each side.
fn join<'v>(
    mut old: &'v [KeyValue<'v>],
    mut new: &'v [KeyValue<'v>],
) -> impl Iterator<Item = (&'v str, Option<&'v MarkedValue<'v>>, Option<&'v MarkedValue<'v>>)> {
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

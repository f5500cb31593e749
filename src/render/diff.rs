//! A change tree as the lines of a diff. Markers come from the tree, never from the text of a value.

use std::borrow::Cow;

use crate::plan::{Edit, Scalar, Shape, ValueChange};
use crate::prose::{self, count, printable, shortened};

const MAX_VALUE_CHARS: usize = 300;
const MAX_NAME_WIDTH: usize = 32;
/// How much of two long strings is shown before the place where they first differ.
const LEAD_CHARS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub edit: Edit,
    /// Indented, and printable.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// A new, deleted or replaced object, where what is known after apply is only counted.
    Whole,
    /// An update in place, where what becomes unknown may be the whole change, and is named.
    Update,
    /// Outputs, where every unknown value gets its own line.
    Outputs,
}

/// Prints at most `limit` lines, and counts the others.
pub struct Diff {
    pub lines: Vec<Line>,
    pub left_out: usize,
    limit: usize,
    /// Off for a change that several instances share, since their unchanged parts differ.
    with_context: bool,
}

impl Line {
    pub fn marker(&self) -> char {
        match self.edit {
            Edit::Create => '+',
            Edit::Update => '!',
            Edit::Delete => '-',
            Edit::NoOp => ' ',
        }
    }
}

impl Diff {
    pub fn new(limit: usize, with_context: bool) -> Self {
        Self { lines: Vec::new(), left_out: 0, limit, with_context }
    }

    pub fn print<'a>(mut self, entries: impl Iterator<Item = (&'a str, &'a ValueChange)>, view: View) -> Self {
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|(_, change)| !change.forces());
        self.entries(entries, 0, Some(view));
        self
    }

    fn push(&mut self, edit: Edit, depth: usize, text: impl FnOnce() -> String) {
        if self.lines.len() < self.limit {
            self.lines.push(Line { edit, text: format!("{:1$}{2}", "", depth.min(30) * 2, printable(&text())) });
        } else {
            self.left_out += 1;
        }
    }

    /// `view` is none below the top level.
    fn entries(&mut self, mut entries: Vec<(&str, &ValueChange)>, depth: usize, view: Option<View>) {
        entries.retain(|(_, change)| self.shows(change));
        let is_unknown =
            |change: &ValueChange| matches!(change.shape, Shape::Unknown { .. }) && !change.forces_replacement;
        let unknown: Vec<&str> =
            entries.iter().filter(|(_, change)| is_unknown(change)).map(|(name, _)| *name).collect();
        let folds = view.map_or(unknown.len() > 2, |view| view != View::Outputs && !unknown.is_empty());
        entries.retain(|(_, change)| !(folds && is_unknown(change)));

        let entries: Vec<_> =
            entries.into_iter().map(|(name, change)| self.joined(key(name).into_owned(), change)).collect();
        let width = entries.iter().map(|(name, _)| name.chars().count()).filter(|width| *width <= MAX_NAME_WIDTH).max();
        for (name, change) in entries {
            self.value(&format!("{name:0$} = ", width.unwrap_or(0)), change, depth, "");
        }
        if folds {
            let names = match view {
                Some(View::Update) => format!(": {}", prose::list(unknown.iter().map(|name| key(name)), 5)),
                _ => String::new(),
            };
            self.push(Edit::NoOp, depth, || {
                format!("# {} known after apply{names}", count(unknown.len(), "attribute"))
            });
        }
    }

    fn shows(&self, change: &ValueChange) -> bool {
        self.with_context || change.edit != Edit::NoOp
    }

    /// Joins a chain of containers that each hold only the next into one path, such as `Statement[0].Action`.
    fn joined<'a>(&self, mut path: String, mut change: &'a ValueChange) -> (String, &'a ValueChange) {
        while change.edit == Edit::Update && !change.forces_replacement {
            let is_container = |inner: &ValueChange| matches!(inner.shape, Shape::Object { .. } | Shape::List(_));
            let (step, inner) = match &change.shape {
                Shape::Object { entries, .. } => match &entries[..] {
                    [(name, inner)] if is_container(inner) || path.ends_with(']') => (format!(".{}", key(name)), inner),
                    _ => break,
                },
                Shape::List(items) => match only_item(items) {
                    Some((index, inner)) if is_container(inner) && inner.edit == Edit::Update => {
                        (format!("[{index}]"), inner)
                    }
                    _ => break,
                },
                _ => break,
            };
            path += &step;
            change = inner;
        }
        (path, change)
    }

    fn value(&mut self, label: &str, change: &ValueChange, depth: usize, comma: &str) {
        let note = if change.forces_replacement { "  # forces replacement" } else { "" };
        let mut line =
            |text: &dyn Fn() -> String| self.push(change.edit, depth, || format!("{label}{}{comma}{note}", text()));
        match &change.shape {
            Shape::Scalar { before: Some(before), after: Some(after) } if change.edit == Edit::Update => {
                line(&|| update(before, after))
            }
            Shape::Scalar { before, after } => {
                line(&|| after.as_ref().or(before.as_ref()).map_or_else(|| "null".into(), literal))
            }
            Shape::Unknown { before } => {
                let old = match before.as_deref().filter(|_| self.with_context).map(|before| &before.shape) {
                    Some(Shape::Scalar { before: Some(old), .. }) => format!("{} -> ", literal(old)),
                    _ => String::new(),
                };
                self.push(change.edit, depth, || format!("{label}{old}(known after apply){comma}{note}"));
            }
            Shape::Sensitive => line(&|| "(sensitive)".into()),
            Shape::Base64(text) => {
                self.value(&format!("{label}base64encode("), &text.decoded, depth, &format!("){comma}{note}"))
            }
            Shape::Hidden => line(&|| "(hidden)".into()),
            Shape::Skipped(items) => self.push(Edit::NoOp, depth, || format!("# {items} unchanged")),
            Shape::Retyped(pair) => {
                let [old, new] = &**pair;
                self.value(label, old, depth, comma);
                self.value(label, new, depth, &format!("{comma}{note}"));
            }
            Shape::Json(inner) if inner.edit == Edit::NoOp && change.edit == Edit::Update => {
                line(&|| "jsonencode(…)  # only whitespace changes".into());
            }
            Shape::Lines(lines) if change.edit == Edit::Update && lines.iter().all(|line| line.edit == Edit::NoOp) => {
                line(&|| "<<EOT … EOT  # only whitespace changes".into());
            }
            Shape::Json(inner) => {
                self.container(&format!("{label}jsonencode("), inner, depth, &format!("){comma}"), note)
            }
            Shape::Object { .. } | Shape::List(_) | Shape::Lines(_) => {
                self.container(label, change, depth, comma, note)
            }
        }
    }

    fn container(&mut self, label: &str, change: &ValueChange, depth: usize, end: &str, note: &str) {
        let (open, close, is_empty) = match &change.shape {
            Shape::Object { entries, unchanged } => ("{", "}", entries.is_empty() && *unchanged == 0),
            Shape::List(items) => ("[", "]", items.is_empty()),
            Shape::Lines(_) => ("<<EOT", "EOT", false),
            _ => return self.value(label, change, depth, &format!("{end}{note}")),
        };
        if is_empty {
            return self.push(change.edit, depth, || format!("{label}{open}{close}{end}{note}"));
        }
        self.push(change.edit, depth, || format!("{label}{open}{note}"));
        match &change.shape {
            Shape::Object { entries, .. } => {
                self.entries(entries.iter().map(|(name, entry)| (&**name, entry)).collect(), depth + 1, None);
            }
            Shape::List(items) | Shape::Lines(items) => {
                for item in items {
                    match (&change.shape, &item.shape) {
                        _ if !self.shows(item) => {}
                        (Shape::Lines(_), Shape::Scalar { before, after }) => {
                            self.push(item.edit, depth + 1, || {
                                after.as_ref().or(before.as_ref()).map_or_else(String::new, bare)
                            });
                        }
                        (Shape::Lines(_), _) => self.value("", item, depth + 1, ""),
                        _ => self.value("", item, depth + 1, ","),
                    }
                }
            }
            _ => {}
        }
        let edit = if change.edit == Edit::Update { Edit::NoOp } else { change.edit };
        self.push(edit, depth, || format!("{close}{end}"));
    }
}

/// The one item that is not skipped, with its index.
fn only_item(items: &[ValueChange]) -> Option<(usize, &ValueChange)> {
    let skipped = |item: &ValueChange| if let Shape::Skipped(items) = item.shape { Some(items) } else { None };
    let mut shown = items.iter().filter(|item| skipped(item).is_none());
    let item = shown.next().filter(|_| shown.next().is_none())?;
    Some((items.iter().map_while(skipped).fold(0, usize::saturating_add), item))
}

fn key(name: &str) -> Cow<'_, str> {
    let is_plain = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    if is_plain { shortened(name, MAX_VALUE_CHARS) } else { Cow::Owned(quoted(name)) }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", shortened(text, MAX_VALUE_CHARS).replace('\\', "\\\\").replace('"', "\\\""))
}

fn bare(value: &Scalar) -> String {
    match value {
        Scalar::Null => "null".to_owned(),
        Scalar::Bool(value) => value.to_string(),
        Scalar::Number(text) | Scalar::String(text) => shortened(text, MAX_VALUE_CHARS).into_owned(),
    }
}

fn literal(value: &Scalar) -> String {
    if let Scalar::String(text) = value { quoted(text) } else { bare(value) }
}

/// Long strings start shortly before their first difference, so that shortening cannot hide it.
fn update(before: &Scalar, after: &Scalar) -> String {
    if let (Scalar::String(old), Scalar::String(new)) = (before, after) {
        let shared = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
        if shared > MAX_VALUE_CHARS - LEAD_CHARS {
            let tail = |text: &str| {
                let tail: String = text.chars().skip(shared - LEAD_CHARS).take(MAX_VALUE_CHARS + 1).collect();
                quoted(&format!("…{tail}"))
            };
            return format!("{} -> {}", tail(old), tail(new));
        }
    }
    format!("{} -> {}", literal(before), literal(after))
}

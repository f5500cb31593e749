//! A change tree as the lines of a diff. Markers come from the tree, never from the text of a value.
//!
//! The promise of this folder is that every change in a tree is either printed or counted. [`Diff`] walks the tree.
//! `quiet.rs` and `copies.rs` first take out what says nothing or repeats, `path.rs` shortens nested containers to
//! paths, and `literal.rs` and `excerpt.rs` write the values.

mod copies;
mod excerpt;
mod literal;
mod path;
mod quiet;

use self::literal::{bare, literal};
use crate::basics::prose::{self, count, printable};
use crate::plans::{Edit, Scalar, Shape, ValueChange};

pub use literal::is_exchanged;
pub use path::position;

/// A longer name does not push the `=` of its neighbours to the right.
const MAX_NAME_WIDTH: usize = 32;
/// Below the top level, up to so many values that are known after apply each get a line.
const UNFOLDED_UNKNOWNS: usize = 2;
const MAX_INDENT: usize = 30;
const HIDDEN_CHANGE: &str = "  # the hidden part changes";
const ARROW: &str = "-> ";
const FORCES: &str = "  # forces replacement";

/// An attribute, an output or an entry of an object, with its name.
pub type NamedChange<'a> = (&'a str, &'a ValueChange);

/// One line of a diff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub edit: Edit,
    /// Indented, and printable.
    pub text: String,
}

/// What the top-level entries belong to, which decides how much is said of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// A new or deleted object, where what is known after apply is only counted.
    Whole,
    /// As `Whole`, and the defaults that the new object leaves unset are counted too.
    Replacement,
    /// An update in place, where what becomes unknown may be the whole change, and is named.
    Update,
    /// An update that another stack's outputs bring about. The old values are all that is known of it, so they are shown.
    Preview,
    /// A change outside Terraform.
    Drift,
    /// Outputs and the arguments of an action, where every unknown value gets its own line.
    Outputs,
}

/// The lines of one change, up to a limit, and the number of those past it.
pub struct Diff {
    pub lines: Vec<Line>,
    pub left_out: usize,
    limit: usize,
    /// Off for a change that several instances share, since the unchanged items of their lists differ.
    with_context: bool,
}

/// What stands around a value: `label` before it, `end` after it, and `note` at the end of its first line.
#[derive(Clone, Copy, Default)]
struct Frame<'a> {
    depth: usize,
    label: &'a str,
    end: &'a str,
    note: &'a str,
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

    /// Prints what forces a replacement first. `type_name` is empty unless the entries are a resource's.
    pub fn print(mut self, type_name: &str, entries: Vec<NamedChange>, view: View) -> Self {
        let quiet = quiet::ShownAttributes::of(type_name, entries, view);
        let mut entries: Vec<NamedChange> = quiet.entries.iter().map(|(name, change)| (*name, &**change)).collect();
        entries.sort_by_key(|(_, change)| !change.forces());
        let unknown: Vec<NamedChange> = entries
            .extract_if(.., |(_, change)| !matches!(view, View::Outputs | View::Preview) && is_unknown(change))
            .collect();
        self.rows(path::rows(entries, false), 0, &quiet.trimmed_copies);

        let mut counted = Vec::new();
        if !unknown.is_empty() {
            let names = prose::list(unknown.iter().map(|(name, _)| literal::key(name)), 5);
            let names = if view == View::Update { format!(": {names}") } else { String::new() };
            counted.push(format!("{} known after apply{names}", count(unknown.len(), "attribute")));
        }
        if quiet.unset_defaults > 0 {
            counted.push(format!("{} unset", count(quiet.unset_defaults, "empty default")));
        }
        if quiet.zeros > 0 {
            counted.push(count(quiet.zeros, "false, zero or empty value"));
        }
        counted.extend(quiet.dropped_copies.iter().map(|it| format!("{} repeats {}", it.copy, it.original)));
        if !counted.is_empty() {
            self.push(Edit::NoOp, 0, || format!("# {}", counted.join(", ")));
        }
        self
    }

    fn push(&mut self, edit: Edit, depth: usize, text: impl FnOnce() -> String) {
        if self.lines.len() < self.limit {
            let indent = "  ".repeat(depth.min(MAX_INDENT));
            self.lines.push(Line { edit, text: format!("{indent}{}", printable(&text())) });
        } else {
            self.left_out += 1;
        }
    }

    /// A value that takes one line.
    fn push_framed(&mut self, edit: Edit, frame: Frame, value: impl FnOnce() -> String) {
        self.push(edit, frame.depth, || format!("{}{}{}{}", frame.label, value(), frame.end, frame.note));
    }

    fn rows(&mut self, rows: Vec<path::PathedValue>, depth: usize, trimmed_copies: &[quiet::TrimmedCopy]) {
        let widths = rows.iter().map(|row| row.path.chars().count());
        let width = widths.filter(|width| *width <= MAX_NAME_WIDTH).max().unwrap_or(0);
        for row in rows {
            let label = format!("{:width$} = ", row.path);
            let note = match trimmed_copies.iter().find(|it| row.path.split(['.', '[']).next() == Some(it.copy)) {
                Some(trimmed) => format!("  # besides {}", trimmed.original),
                None if row.moved => path::MOVED.to_owned(),
                None => String::new(),
            };
            let frame = Frame { depth, label: &label, end: "", note: &note };
            if row.is_named {
                self.object(row.change, frame, false);
            } else {
                self.value(row.change, frame);
            }
        }
    }

    fn value(&mut self, change: &ValueChange, frame: Frame) {
        let note = format!("{}{}", if change.forces_replacement { FORCES } else { "" }, frame.note);
        let frame = Frame { note: &note, ..frame };
        let edit = change.edit;
        match &change.shape {
            Shape::Scalar { before: Some(before), after: Some(after) } if edit == Edit::Update => {
                if let Some(pointed) = excerpt::Pointed::of(before, after) {
                    return self.pointed_update(&pointed, frame);
                }
                let note = if before == after { format!("{HIDDEN_CHANGE}{}", frame.note) } else { note.clone() };
                self.push_framed(edit, Frame { note: &note, ..frame }, || excerpt::update(before, after));
            }
            Shape::Scalar { .. } => {
                self.push_framed(edit, frame, || literal(change.as_scalar().unwrap_or(&Scalar::Null)))
            }
            Shape::Unknown { before } => {
                let old = before.as_deref().filter(|_| self.with_context).and_then(literal::on_one_line);
                let old = old.map(|old| format!("{old} -> ")).unwrap_or_default();
                self.push_framed(edit, frame, || format!("{old}(known after apply)"));
            }
            Shape::Sensitive => self.push_framed(edit, frame, || "(sensitive)".into()),
            Shape::Hidden => self.push_framed(edit, frame, || "(hidden)".into()),
            Shape::Skipped(items) => self.push(Edit::NoOp, frame.depth, || format!("# {items} unchanged")),
            Shape::Retyped(pair) => {
                self.value(&pair[0], Frame { note: "", ..frame });
                self.value(&pair[1], frame);
            }
            Shape::Json(inner) if inner.edit == Edit::NoOp && edit == Edit::Update => {
                self.push_framed(edit, frame, || "jsonencode(…)  # only whitespace changes".into());
            }
            Shape::Lines(lines) if edit == Edit::Update && lines.iter().all(|line| line.edit == Edit::NoOp) => {
                self.push_framed(edit, frame, || "<<EOT … EOT  # only whitespace changes".into());
            }
            Shape::Json(inner) => self.call("jsonencode", inner, frame),
            Shape::Yaml(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    if index == 0 {
                        self.call("yamlencode", part, frame);
                    } else {
                        self.value(part, Frame { note: "  # the comments in that YAML", ..frame });
                    }
                }
            }
            Shape::Base64(text) => self.call("base64encode", &text.decoded, frame),
            Shape::Object { .. } if is_unknown(change) => {
                self.push_framed(edit, frame, || "(known after apply)".into())
            }
            Shape::Object { .. } => self.object(change, frame, true),
            Shape::List(items) if edit != Edit::Update && is_lone_block(items) => {
                let (label, end) = (format!("{}[", frame.label), format!("]{}", frame.end));
                self.value(&items[0], Frame { label: &label, end: &end, ..frame });
            }
            Shape::List(items) => match literal::on_one_line(change) {
                Some(list) => self.push_framed(edit, frame, || list),
                None => self.enclose(edit, frame, ("[", "]"), |diff, depth| diff.items(items, depth)),
            },
            Shape::Lines(lines) => self.enclose(edit, frame, ("<<EOT", "EOT"), |diff, depth| diff.text(lines, depth)),
        }
    }

    /// The new value under the old one, and carets under what differs.
    fn pointed_update(&mut self, pointed: &excerpt::Pointed, frame: Frame) {
        let width = textwrap::core::display_width(&printable(frame.label)).max(ARROW.len());
        self.push(Edit::Update, frame.depth, || {
            format!("{:>1$}{2}{3}", frame.label, ARROW.len(), pointed.old, frame.note)
        });
        self.push(Edit::Update, frame.depth, || format!("{ARROW:>width$}{}{}", pointed.new, frame.end));
        self.push(Edit::NoOp, frame.depth, || format!("{:width$}{}", "", pointed.carets));
    }

    /// A string, written as the call that would make it from `argument`.
    fn call(&mut self, function: &str, argument: &ValueChange, frame: Frame) {
        let (label, end) = (format!("{}{function}(", frame.label), format!("){}", frame.end));
        self.value(argument, Frame { label: &label, end: &end, ..frame });
    }

    fn enclose(&mut self, edit: Edit, frame: Frame, (open, close): (&str, &str), body: impl FnOnce(&mut Self, usize)) {
        self.push(edit, frame.depth, || format!("{}{open}{}", frame.label, frame.note));
        body(self, frame.depth + 1);
        self.push(if edit == Edit::Update { Edit::NoOp } else { edit }, frame.depth, || {
            format!("{close}{}", frame.end)
        });
    }

    /// The entries that say which object it is come first, unless its path has them already.
    fn object(&mut self, change: &ValueChange, frame: Frame, with_identity: bool) {
        if matches!(&change.shape, Shape::Object { entries, unchanged: 0 } if entries.is_empty()) {
            return self.push_framed(change.edit, frame, || "{}".into());
        }
        let mut entries: Vec<NamedChange> = change.entries().iter().map(|(name, entry)| (&**name, entry)).collect();
        entries.retain(|(_, entry)| with_identity || !path::is_identity(entry));
        entries.sort_by_key(|(_, entry)| entry.edit != Edit::NoOp);
        let unknown = entries.iter().filter(|(_, entry)| is_unknown(entry)).count();
        if unknown > UNFOLDED_UNKNOWNS {
            entries.retain(|(_, entry)| !is_unknown(entry));
        }
        self.enclose(change.edit, frame, ("{", "}"), |diff, depth| {
            diff.rows(path::rows(entries, true), depth, &[]);
            if unknown > UNFOLDED_UNKNOWNS {
                diff.push(Edit::NoOp, depth, || format!("# {} known after apply", count(unknown, "attribute")));
            }
        });
    }

    fn items(&mut self, items: &[ValueChange], depth: usize) {
        // An item without a name is known by its position, which the unchanged items before it give.
        let shows_unchanged = self.with_context || position(items).is_some();
        let partners = excerpt::partners(items);
        let mut indexed = items.iter().enumerate();
        while let Some((index, item)) = indexed.next() {
            let note = if path::has_moved(item) { path::MOVED } else { "" };
            let frame = Frame { depth, label: "", end: ",", note };
            if let Some(pointed) = items.get(index + 1).and_then(|next| excerpt::Pointed::of_items(item, next)) {
                self.push(Edit::Delete, depth, || format!("{},", pointed.old));
                self.push(Edit::Create, depth, || format!("{},", pointed.new));
                self.push(Edit::NoOp, depth, || pointed.carets);
                indexed.next();
                continue;
            }
            match partners.get(&index) {
                Some(partner) if !item.forces_replacement => {
                    self.push_framed(item.edit, frame, || literal::escaped(&partner.excerpt()));
                }
                _ if item.edit != Edit::NoOp || self.with_context => self.value(item, frame),
                _ if shows_unchanged => self.push(Edit::NoOp, depth, || format!("# {} unchanged", path::length(item))),
                _ => {}
            }
        }
    }

    fn text(&mut self, lines: &[ValueChange], depth: usize) {
        let partners = excerpt::partners(lines);
        for (index, line) in lines.iter().enumerate() {
            match (partners.get(&index), line.as_scalar()) {
                (Some(partner), _) => self.push(line.edit, depth, || partner.excerpt()),
                (None, Some(text)) => self.push(line.edit, depth, || bare(text)),
                (None, None) if line.edit == Edit::NoOp && !self.with_context => {
                    self.push(line.edit, depth, || "…".into())
                }
                (None, None) => self.value(line, Frame { depth, ..Frame::default() }),
            }
        }
    }
}

/// Most lists of blocks have just one, which then shares its lines with the brackets.
fn is_lone_block(items: &[ValueChange]) -> bool {
    matches!(items, [only] if matches!(only.shape, Shape::Object { .. }) && !only.forces_replacement)
}

/// A new object with many unknown values and no other counts as one. What forces a replacement is never folded.
fn is_unknown(change: &ValueChange) -> bool {
    let is_unknown = match change.shape {
        Shape::Unknown { .. } => true,
        _ => change.edit == Edit::Create && unknown_leaves(change).is_some_and(|leaves| leaves > UNFOLDED_UNKNOWNS),
    };
    is_unknown && !change.forces()
}

/// `None` unless the value is unknown, or is an object of such values.
fn unknown_leaves(change: &ValueChange) -> Option<usize> {
    match &change.shape {
        Shape::Unknown { .. } => Some(1),
        Shape::Object { entries, .. } if !entries.is_empty() => change.children().map(unknown_leaves).sum(),
        _ => None,
    }
}

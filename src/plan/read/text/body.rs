//! Parses the attributes of a resource, or the outputs, into a tree of all that is printed.

use std::borrow::Cow;

use super::quoted;
use crate::plan::change::MAX_DEPTH;
use crate::plan::diff::{Differ, MAX_ITEMS, TreePosition};
use crate::plan::{Attributes, Edit, Scalar, Shape, ValueChange};

const UNKNOWN: &str = "(known after apply)";

/// Reads the printed lines of one resource or output into a change tree.
pub struct Parser<'a, 'd, 's> {
    lines: std::slice::Iter<'a, &'a str>,
    differ: &'d mut Differ<'s>,
    /// The last line made sense, and nothing is left open.
    pub is_whole: bool,
}

/// Where a value stands.
#[derive(Clone, Copy)]
struct Spot {
    edit: Edit,
    /// Of the key, or of the value if it has none.
    column: usize,
    depth: usize,
}

/// One side of an arrow. A string waits to be compared with the other side.
enum Term<'a> {
    String(Cow<'a, str>),
    /// A multi-line string with marked lines, before and after.
    Edited(String, String),
    Tree(ValueChange),
}

/// What stands between an opening and a closing bracket.
#[derive(Default)]
struct Inside<'a> {
    entries: Attributes,
    items: Vec<ValueChange>,
    unchanged: usize,
    is_sensitive: bool,
    /// What follows the closing bracket.
    rest: &'a str,
}

impl<'a, 'd, 's> Parser<'a, 'd, 's> {
    pub fn new(lines: &'a [&'a str], differ: &'d mut Differ<'s>) -> Self {
        Self { lines: lines.iter(), differ, is_whole: true }
    }

    /// All the lines, as the entries of an object with this edit.
    pub fn attributes(&mut self, edit: Edit) -> Attributes {
        self.inside(Spot { edit, column: 0, depth: 0 }, true).entries
    }

    fn inside(&mut self, parent: Spot, has_keys: bool) -> Inside<'a> {
        let mut inside = Inside::default();
        let mut last_block = None;
        // A line at the margin is another program's.
        while let Some(line) = self.lines.find(|line| line.starts_with(' ')) {
            let (marker, column, text) = split_marker(line);
            let edit = if matches!(parent.edit, Edit::Create | Edit::Delete) { parent.edit } else { marker };
            let spot = Spot { edit, column, depth: parent.depth + 1 };
            match text.as_bytes().first() {
                None => {}
                Some(b'#') => inside.note(text, has_keys),
                Some(b'}' | b']' | b')') if !text[1..].trim_start().starts_with('=') => {
                    if parent.depth > 0 {
                        inside.rest = &text[1..];
                        return inside;
                    }
                }
                _ if inside.entries.len() + inside.items.len() > MAX_ITEMS => drop(self.value(text, spot)),
                _ if !has_keys => inside.items.push(self.value(text, spot).0),
                _ => match split_key(text) {
                    Some((key, Some(value), _)) => {
                        let change = self.value(value, spot).0;
                        inside.entries.push((self.differ.text(&key), change));
                        last_block = None;
                    }
                    Some((name, None, opening)) => {
                        let is_repeat = last_block.as_ref() == Some(&name);
                        self.block(&name, opening, spot, parent.edit, is_repeat, &mut inside.entries);
                        last_block = Some(name);
                    }
                    None => self.is_whole = false,
                },
            }
        }
        self.is_whole &= parent.depth == 0;
        inside
    }

    /// Blocks of one name form a list, as in the JSON form.
    fn block(
        &mut self,
        name: &str,
        opening: &'a str,
        spot: Spot,
        parent: Edit,
        repeats: bool,
        entries: &mut Attributes,
    ) {
        let (label, opening) =
            quoted::split(opening).map_or((None, opening), |(it, rest)| (Some(it), rest.trim_start()));
        let mut block = self.value(opening, Spot { depth: spot.depth + 1, ..spot }).0;
        if let Some(label) = label {
            block = ValueChange::new(
                block.edit,
                Shape::Object { entries: vec![(self.differ.text(&label), block)], unchanged: 0 },
            );
        }
        // The text does not tell a single block from a list of one. This is the single block that most types have.
        if name == "timeouts" {
            return entries.push((self.differ.text(name), block));
        }
        if !repeats {
            entries.push((self.differ.text(name), ValueChange::new(Edit::NoOp, Shape::List(Vec::new()))));
        }
        let Some((_, blocks)) = entries.last_mut() else { return };
        if block.edit != Edit::NoOp {
            blocks.edit = if parent == Edit::NoOp { Edit::Update } else { parent };
        }
        match &mut blocks.shape {
            // The blocks that go follow the line that says that the new ones are unknown.
            Shape::List(items) if items.is_empty() && matches!(block.shape, Shape::Unknown { .. }) => *blocks = block,
            Shape::List(items) => items.push(block),
            Shape::Unknown { before } => {
                let before =
                    before.get_or_insert_with(|| ValueChange::new(Edit::Delete, Shape::List(Vec::new())).into());
                if let Shape::List(items) = &mut before.shape {
                    items.push(block.into_deletion());
                }
            }
            _ => {}
        }
    }

    /// A term, or two with an arrow between them. Returns what follows.
    fn value(&mut self, text: &'a str, spot: Spot) -> (ValueChange, &'a str) {
        let mut forces = false;
        self.is_whole = true;
        let (first, mut rest) = self.term(text, spot, &mut forces);
        let mut change = match rest.strip_prefix("->") {
            None => self.alone(first, spot),
            Some(second) => {
                let second = self.term(second.trim_start(), Spot { edit: Edit::Create, ..spot }, &mut forces);
                rest = second.1;
                if spot.edit == Edit::Delete { self.alone(first, spot) } else { self.between(first, second.0, spot) }
            }
        };
        change.forces_replacement |= forces;
        (change, rest)
    }

    fn term(&mut self, text: &'a str, spot: Spot, forces: &mut bool) -> (Term<'a>, &'a str) {
        let tree = |shape| Term::Tree(ValueChange::new(spot.edit, shape));
        let (term, rest) = if let Some((string, rest)) = quoted::split(text) {
            (Term::String(string), rest)
        } else if let Some(rest) = text.strip_prefix("<<-EOT").or(text.strip_prefix("<<~EOT")) {
            skip_remarks(rest, forces);
            self.heredoc(spot)
        } else if text.starts_with(['{', '[']) || text.starts_with("jsonencode(") {
            let (shape, rest) = self.collection(text, spot, forces);
            (tree(shape), rest)
        } else if let Some((note, rest)) = text.starts_with('(').then(|| text.split_once(')')).flatten() {
            let is_secret = ["sensitive", "write-only", "ephemeral"].iter().any(|word| note.contains(word));
            match text.starts_with(UNKNOWN) {
                true => (tree(Shape::Unknown { before: None }), rest),
                false => (tree(if is_secret { Shape::Sensitive } else { Shape::Hidden }), rest),
            }
        } else {
            let (word, rest) = text.split_at(text.find([' ', ',', ')']).unwrap_or(text.len()));
            let scalar = match word {
                "null" => Some(Scalar::Null),
                "true" | "false" => Some(Scalar::Bool(word == "true")),
                _ => word.parse::<serde_json::Number>().ok().map(|_| Scalar::Number(self.differ.text(word))),
            };
            self.is_whole &= scalar.is_some();
            scalar
                .map_or((tree(Shape::Hidden), ""), |scalar| (Term::Tree(ValueChange::scalar(spot.edit, scalar)), rest))
        };
        (term, skip_remarks(rest, forces))
    }

    fn collection(&mut self, text: &'a str, spot: Spot, forces: &mut bool) -> (Shape, &'a str) {
        let rest = skip_remarks(text.strip_prefix("jsonencode(").unwrap_or(&text[1..]), forces);
        let is_json = text.starts_with('j');
        if spot.depth >= MAX_DEPTH {
            let is_end =
                |(_, column, text): &(_, usize, &str)| *column <= spot.column && text.starts_with(['}', ']', ')']);
            let end =
                rest.is_empty().then(|| self.lines.by_ref().map(|line| split_marker(line)).find(is_end)).flatten();
            return (Shape::Hidden, end.map_or("", |(_, _, text)| &text[1..]));
        }
        let mut inside = if rest.is_empty() {
            self.inside(spot, text.starts_with('{'))
        } else if is_json {
            let (inner, rest) = self.value(rest, Spot { depth: spot.depth + 1, ..spot });
            Inside { items: vec![inner], rest: rest.strip_prefix(')').unwrap_or(rest), ..Inside::default() }
        } else {
            Inside { rest: rest.strip_prefix(['}', ']']).unwrap_or(rest), ..Inside::default() }
        };
        let shape = if inside.is_sensitive {
            Shape::Sensitive
        } else if inside.entries.len() + inside.items.len() > MAX_ITEMS {
            Shape::Hidden
        } else if is_json {
            inside.items.pop().map_or(Shape::Hidden, |mut inner| {
                *forces |= std::mem::take(&mut inner.forces_replacement);
                Shape::Json(Box::new(inner))
            })
        } else if text.starts_with('{') {
            Shape::Object { entries: inside.entries, unchanged: inside.unchanged }
        } else {
            Shape::List(inside.items)
        };
        (shape, inside.rest)
    }

    /// A line's marker stands two columns right of the key, and its text four. So no text can pass for a marker.
    fn heredoc(&mut self, spot: Spot) -> (Term<'a>, &'a str) {
        let (mut before, mut after) = (String::new(), String::new());
        let mut end = None;
        for line in self.lines.by_ref().filter(|line| line.is_empty() || line.starts_with(' ')) {
            let bare = line.trim_ascii_start();
            let indent = line.len() - bare.len();
            end = bare.strip_prefix("EOT").filter(|_| indent < spot.column + 4);
            if end.is_some() {
                break;
            }
            let marker = bare.bytes().next().filter(|_| indent == spot.column + 2);
            let text = line.get(spot.column + 4..).unwrap_or("");
            for (side, absent) in [(&mut before, b'+'), (&mut after, b'-')] {
                if marker != Some(absent) {
                    side.extend([text, "\n"]);
                }
            }
        }
        self.is_whole &= end.is_some();
        let term = if before == after { Term::String(after.into()) } else { Term::Edited(before, after) };
        (term, end.unwrap_or(""))
    }

    fn alone(&mut self, term: Term, spot: Spot) -> ValueChange {
        let (before, after): (&str, &str) = match &term {
            Term::String(text) => (text, text),
            Term::Edited(before, after) => (before, after),
            Term::Tree(_) => ("", ""),
        };
        let sides = ((spot.edit != Edit::Create).then_some(before), (spot.edit != Edit::Delete).then_some(after));
        match term {
            Term::Tree(change) => change,
            _ => {
                ValueChange::new(spot.edit, self.differ.strings(sides.0, sides.1, TreePosition::printed_at(spot.depth)))
            }
        }
    }

    fn between(&mut self, first: Term, second: Term, spot: Spot) -> ValueChange {
        if let (Term::String(before), Term::String(after)) = (&first, &second) {
            return ValueChange::new(
                spot.edit,
                self.differ.strings(Some(before), Some(after), TreePosition::printed_at(spot.depth)),
            );
        }
        let before = self.alone(first, Spot { edit: Edit::Delete, ..spot }).into_deletion();
        let after = self.alone(second, Spot { edit: Edit::Create, ..spot });
        let shape = match (&before.shape, &after.shape) {
            (Shape::Sensitive, _) | (_, Shape::Sensitive) => Shape::Sensitive,
            (Shape::Scalar { before: Some(Scalar::Null), .. }, Shape::Unknown { .. }) => after.shape,
            (_, Shape::Unknown { .. }) => Shape::Unknown { before: Some(Box::new(before)) },
            (Shape::Scalar { before, .. }, Shape::Scalar { after, .. }) => {
                Shape::Scalar { before: before.clone(), after: after.clone() }
            }
            _ => Shape::Retyped(Box::new([before, after])),
        };
        ValueChange::new(spot.edit, shape)
    }
}

impl Inside<'_> {
    fn note(&mut self, comment: &str, has_keys: bool) {
        self.is_sensitive |= comment.starts_with("# At least one attribute in this block");
        let count = comment
            .strip_prefix("# (")
            .and_then(|rest| rest.split_once(' '))
            .filter(|(_, words)| words.starts_with("unchanged"));
        match count.and_then(|(count, _)| count.parse::<u32>().ok()) {
            Some(count) if has_keys => self.unchanged += count as usize,
            Some(count) => self.items.push(ValueChange::skipped(count as usize)),
            None => {}
        }
    }
}

/// The edit that a line is marked with, the column where its text starts, and that text.
pub fn split_marker(line: &str) -> (Edit, usize, &str) {
    let bare = without_indent(line);
    let (edit, text) = match bare.as_bytes() {
        [b'+', b' ', ..] => (Edit::Create, &bare[2..]),
        [b'-', b' ', ..] => (Edit::Delete, &bare[2..]),
        [b'~' | b'?', b' ', ..] => (Edit::Update, &bare[2..]),
        _ => (Edit::NoOp, bare),
    };
    (edit, line.len() - text.len(), text.trim_ascii())
}

/// More than half of a printed plan is indentation.
fn without_indent(mut line: &str) -> &str {
    while let Some(rest) = line.strip_prefix("    ") {
        line = rest;
    }
    line.trim_ascii_start()
}

/// The key and its value or, for a block, its name and what follows that.
pub fn split_key(text: &str) -> Option<(Cow<'_, str>, Option<&str>, &str)> {
    let (key, rest) = quoted::split(text).or_else(|| {
        let (key, rest) = text.split_at(text.bytes().position(|byte| byte == b' ')?);
        Some((key.into(), rest))
    })?;
    let rest = rest.trim_ascii_start();
    if let Some(value) = rest.strip_prefix("= ") {
        Some((key, Some(value.trim_ascii_start()), ""))
    } else if rest.starts_with(['{', '"', '(']) && !rest.contains(" = ") {
        Some((key, None, rest))
    } else {
        // Before 1.1, the keys of an object are never quoted.
        text.split_once(" = ").map(|(key, value)| (key.trim_end().into(), Some(value), ""))
    }
}

/// Steps over commas and the engine's comments.
pub fn skip_remarks<'a>(mut text: &'a str, forces: &mut bool) -> &'a str {
    loop {
        text = text.trim_ascii_start();
        text = text.strip_prefix(',').map_or(text, str::trim_ascii_start);
        let Some(comment) = text.strip_prefix('#') else { return text };
        let (comment, rest) = comment.split_at(comment.find(['#', '-', '}', ']']).unwrap_or(comment.len()));
        *forces |= comment.contains("forces replacement") || comment.contains("force replacement");
        text = rest;
    }
}

//! Reads a printed resource as two values, before and after, for its fingerprint and its risks.
//!
//! `body.rs` reads the same lines into a tree for display. That tree is free to improve from release to release, while
//! a fingerprint is a stored format, so the two share only the splitting of a line.

mod flat;
mod sides;

use std::borrow::Cow;

pub use flat::flat;
use sides::{Entries, Sides, sorted, under};

use super::body::{skip_remarks, split_key, split_marker};
use super::quoted;
use crate::plan::Edit;
use crate::plan::diff::Value;
use crate::plan::fingerprint::{HIDDEN_KEY, JSON_KEY};
use crate::plan::read::copies;
use crate::plan::read::whole::WholeValues;

/// The lines of a deeper value are read as if they stood at this depth.
const MAX_NESTING: usize = 64;

/// Where a value stands.
#[derive(Clone, Copy)]
struct Spot {
    edit: Edit,
    /// The column of its key, or of the value if it has no key.
    column: usize,
    depth: usize,
}

struct Reader<'a> {
    lines: std::slice::Iter<'a, &'a str>,
}

/// The values of a resource as Terraform 0.12 and later print it. `edit` is what happens to the whole resource.
pub fn nested<'a>(lines: &'a [&'a str], edit: Edit, type_name: &str) -> WholeValues<'a> {
    let (sides, _) = Reader { lines: lines.iter() }.object(Spot { edit, column: 0, depth: 0 });
    let mut values = sides.into_whole();
    for (original, copy) in copies::of(type_name) {
        let marks = [&values.before, &values.after].map(|side| side.get(original).map(sensitive_marks));
        for side in [&mut values.before, &mut values.after] {
            if let Some(copy) = side.get_mut(copy).filter(|copy| **copy != Value::Unknown) {
                marks.iter().flatten().for_each(|marks| copy.mark_sensitive(marks));
            }
        }
    }
    values
}

impl<'a> Reader<'a> {
    /// The next line inside `parent`, with its place. A line at the margin is another program's.
    fn next_line(&mut self, parent: Spot) -> Option<(Spot, &'a str)> {
        let (marker, column, text) = split_marker(self.lines.find(|line| line.starts_with(' '))?);
        let edit = if matches!(parent.edit, Edit::Create | Edit::Delete) { parent.edit } else { marker };
        Some((Spot { edit, column, depth: parent.depth + 1 }, text))
    }

    /// Reads up to the closing brace, and also returns what follows that.
    fn object(&mut self, parent: Spot) -> (Sides<'a>, &'a str) {
        let (mut before, mut after) = (Entries::new(), Entries::new());
        let (mut rest, mut hidden, mut is_sensitive) = ("", 0, false);
        while let Some((spot, text)) = self.next_line(parent) {
            if let Some(tail) = after_closing(text).filter(|_| parent.depth > 0) {
                rest = tail;
                break;
            }
            if text.starts_with('#') {
                is_sensitive |= text.starts_with("# At least one attribute in this block");
                hidden += hidden_count(text);
                continue;
            }
            match split_key(text) {
                Some((key, Some(text), _)) => {
                    let sides = self.value(text, spot).in_object(parent.edit);
                    before.extend(sides.before.map(|value| (key.clone(), value)));
                    after.extend(sides.after.map(|value| (key, value)));
                }
                Some((name, None, opening)) => {
                    let (old, new) = self.block(opening, spot).into_items(parent.edit);
                    push_block(&mut before, name.clone(), old);
                    push_block(&mut after, name, new);
                }
                None => {}
            }
        }
        if is_sensitive {
            return (Sides::sensitive(parent.edit), rest);
        }
        // In an object that comes or goes, the engine hides only empty strings.
        if hidden > 0 && matches!(parent.edit, Edit::Update | Edit::NoOp) {
            before.push((HIDDEN_KEY.into(), Value::Integer(hidden)));
            after.push((HIDDEN_KEY.into(), Value::Integer(hidden)));
        }
        (Sides::of(parent.edit, sorted(before), sorted(after)), rest)
    }

    fn block(&mut self, opening: &'a str, spot: Spot) -> Sides<'a> {
        match quoted::split(opening) {
            Some((label, rest)) => self.value(rest.trim_start(), spot).under(label),
            None => self.value(opening, spot),
        }
    }

    /// Reads up to the closing bracket, and also returns what follows that.
    fn list(&mut self, parent: Spot) -> (Sides<'a>, &'a str) {
        let (mut before, mut after, mut rest) = (Vec::new(), Vec::new(), "");
        while let Some((spot, text)) = self.next_line(parent) {
            if let Some(tail) = after_closing(text) {
                rest = tail;
                break;
            }
            if hidden_count(text) > 0 {
                let gap = under(HIDDEN_KEY.into(), Value::Integer(hidden_count(text)));
                before.push(gap.clone());
                after.push(gap);
            } else if !text.is_empty() && !text.starts_with('#') {
                let (old, new) = self.value(text, spot).into_items(parent.edit);
                before.extend(old);
                after.extend(new);
            }
        }
        (Sides::of(parent.edit, Value::List(before), Value::List(after)), rest)
    }

    /// Reads up to the closing parenthesis of a `jsonencode` that has lines of its own.
    fn json(&mut self, parent: Spot) -> (Sides<'a>, &'a str) {
        let mut sides = Sides { before: None, after: None };
        while let Some((spot, text)) = self.next_line(parent) {
            if let Some(rest) = after_closing(text) {
                return (sides, rest);
            }
            if !text.is_empty() && !text.starts_with('#') {
                let line = self.value(text, spot);
                sides = Sides { before: line.before.or(sides.before), after: line.after.or(sides.after) };
            }
        }
        (sides, "")
    }

    fn value(&mut self, text: &'a str, spot: Spot) -> Sides<'a> {
        self.value_and_rest(text, spot).0
    }

    /// A term, or two with an arrow between them.
    fn value_and_rest(&mut self, text: &'a str, spot: Spot) -> (Sides<'a>, &'a str) {
        let (first, rest) = self.term(text, spot);
        let Some(second) = rest.strip_prefix("->") else { return (first, rest) };
        let (second, rest) = self.term(second.trim_start(), Spot { edit: Edit::Create, ..spot });
        (Sides { before: first.before, after: second.after.filter(|_| spot.edit != Edit::Delete) }, rest)
    }

    fn term(&mut self, text: &'a str, spot: Spot) -> (Sides<'a>, &'a str) {
        let (sides, rest) = if let Some((string, rest)) = quoted::split(text) {
            (Sides::same(spot.edit, Value::String(string)), rest)
        } else if text.starts_with("<<-EOT") || text.starts_with("<<~EOT") {
            self.heredoc(spot)
        } else if spot.depth < MAX_NESTING && (text.starts_with(['{', '[']) || text.starts_with("jsonencode(")) {
            self.collection(text, spot)
        } else if let Some((note, rest)) = text.strip_prefix('(').and_then(|note| note.split_once(')')) {
            let is_unknown = note == "known after apply";
            (if is_unknown { Sides::same(spot.edit, Value::Unknown) } else { Sides::sensitive(spot.edit) }, rest)
        } else {
            let (word, rest) = text.split_at(text.find([' ', ',', ')']).unwrap_or(text.len()));
            let value = match word {
                "null" => Value::Null,
                "true" | "false" => Value::Bool(word == "true"),
                _ => Value::Number(word.into()),
            };
            (Sides::same(spot.edit, value), rest)
        };
        (sides, skip_remarks(rest, &mut false))
    }

    fn collection(&mut self, text: &'a str, spot: Spot) -> (Sides<'a>, &'a str) {
        if let Some(inside) = text.strip_prefix("jsonencode(") {
            let (sides, rest) = match skip_remarks(inside, &mut false) {
                "" => self.json(spot),
                inside => self.value_and_rest(inside, Spot { depth: spot.depth + 1, ..spot }),
            };
            return (sides.under(JSON_KEY.into()), rest.strip_prefix(')').unwrap_or(rest));
        }
        let is_object = text.starts_with('{');
        match skip_remarks(&text[1..], &mut false) {
            "" if is_object => self.object(spot),
            "" => self.list(spot),
            rest => {
                let empty = if is_object { Value::Object(Vec::new()) } else { Value::List(Vec::new()) };
                (Sides::same(spot.edit, empty), rest.strip_prefix(['}', ']']).unwrap_or(rest))
            }
        }
    }

    /// A line's marker stands two columns right of the key, and its text four.
    fn heredoc(&mut self, spot: Spot) -> (Sides<'a>, &'a str) {
        let (mut before, mut after, mut rest) = (String::new(), String::new(), "");
        for line in self.lines.by_ref().filter(|line| line.is_empty() || line.starts_with(' ')) {
            let bare = line.trim_ascii_start();
            let indent = line.len() - bare.len();
            if let Some(tail) = bare.strip_prefix("EOT").filter(|_| indent < spot.column + 4) {
                rest = tail;
                break;
            }
            let marker = bare.bytes().next().filter(|_| indent == spot.column + 2);
            // Logs and editors differ in whether they keep the blanks at the end of a line.
            let text = line.get(spot.column + 4..).unwrap_or("").trim_ascii_end();
            if marker != Some(b'+') && spot.edit != Edit::Create {
                before.extend([text, "\n"]);
            }
            if marker != Some(b'-') && spot.edit != Edit::Delete {
                after.extend([text, "\n"]);
            }
        }
        (Sides::of(spot.edit, Value::String(before.into()), Value::String(after.into())), rest)
    }
}

/// Blocks of one name are printed in a row, and form a list as in the JSON form.
fn push_block<'a>(entries: &mut Entries<'a>, name: Cow<'a, str>, block: Option<Value<'a>>) {
    match entries.last_mut() {
        Some((last, Value::List(blocks))) if *last == name => blocks.extend(block),
        _ => entries.push((name, Value::List(Vec::from_iter(block)))),
    }
}

/// What follows the bracket, if the line closes a collection. Before 1.1, a key can itself be a bracket.
fn after_closing(text: &str) -> Option<&str> {
    text.strip_prefix(['}', ']', ')']).filter(|rest| !rest.trim_start().starts_with('='))
}

/// The number in a line such as `# (3 unchanged attributes hidden)`, or else 0.
fn hidden_count(text: &str) -> i64 {
    let count = text.strip_prefix("# (").and_then(|rest| rest.split_once(" unchanged"));
    count.and_then(|(count, _)| count.parse::<u32>().ok()).map_or(0, i64::from)
}

/// The marks that a JSON plan would give for this value.
fn sensitive_marks(value: &Value) -> Value<'static> {
    match value {
        Value::Sensitive(_) => Value::Bool(true),
        Value::List(items) => Value::Bool(items.iter().any(|item| sensitive_marks(item).holds_mark())),
        Value::Object(entries) => {
            let marks = entries.iter().map(|(key, entry)| (key, sensitive_marks(entry)));
            let marked = marks.filter(|(_, marks)| marks.holds_mark());
            Value::Object(marked.map(|(key, marks)| (key.to_string().into(), marks)).collect())
        }
        _ => Value::Bool(false),
    }
}

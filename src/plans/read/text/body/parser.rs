//! Nests the lines of a resource's attributes by their brackets.

use std::borrow::Cow;

use serde_json::value::RawValue;

use super::line::{Keyed, after_closing, skip_remarks, split_key, split_marker, unchanged_count};
use super::{BodyItem, Contents, PrintedBody, Term};
use crate::plans::Edit;
use crate::plans::read::text::quoted;

/// A deeper collection is kept as text.
const MAX_NESTING: usize = 64;

struct Parser<'a> {
    lines: std::slice::Iter<'a, &'a str>,
    /// What is still to be read of the present line.
    rest: &'a str,
    is_whole: bool,
}

/// Where a value stands.
#[derive(Clone, Copy)]
struct Spot {
    edit: Edit,
    /// The column of its key, or of the value if it has no key.
    column: usize,
    depth: usize,
}

/// Reads all the lines as the entries of an object. `edit` is what happens to that object.
pub fn parse<'a>(lines: &'a [&'a str], edit: Edit) -> PrintedBody<'a> {
    let mut parser = Parser { lines: lines.iter(), rest: "", is_whole: true };
    let contents = parser.contents(Spot { edit, column: 0, depth: 0 }, true);
    PrintedBody { contents, is_whole: parser.is_whole }
}

impl<'a> Parser<'a> {
    /// Reads lines up to a closing bracket.
    fn contents(&mut self, parent: Spot, has_keys: bool) -> Contents<'a> {
        let mut contents = Contents::default();
        loop {
            // A line at the margin is another program's.
            let Some(line) = self.lines.find(|line| line.starts_with(' ')) else {
                self.rest = "";
                self.is_whole &= parent.depth == 0;
                break;
            };
            let (marker, column, text) = split_marker(line);
            let edit = if matches!(parent.edit, Edit::Create | Edit::Delete) { parent.edit } else { marker };
            let spot = Spot { edit, column, depth: parent.depth + 1 };
            if let Some(rest) = after_closing(text) {
                if parent.depth > 0 {
                    self.rest = rest;
                    break;
                }
            } else if text.starts_with('#') {
                contents.is_sensitive |= text.starts_with("# At least one attribute in this block");
                match unchanged_count(text) {
                    Some(count) if has_keys => contents.unchanged = contents.unchanged.saturating_add(count),
                    Some(count) => contents.items.push(BodyItem::new(Edit::NoOp, Term::Skipped(count as usize))),
                    None => {}
                }
            } else if !text.is_empty() {
                contents.items.extend(self.item(text, spot, has_keys));
            }
        }
        contents
    }

    /// Reads the item that starts with `text`.
    fn item(&mut self, text: &'a str, spot: Spot, has_key: bool) -> Option<BodyItem<'a>> {
        let keyed = if has_key { split_key(text) } else { Some(Keyed { key: "".into(), is_block: false, rest: text }) };
        let Some(Keyed { key, is_block, rest }) = keyed else {
            self.is_whole = false;
            return None;
        };
        self.rest = rest;
        if is_block && let Some(label) = self.string() {
            self.rest = self.rest.trim_start();
            let block = Term::Labelled(Box::new(self.value(label, is_block, spot)));
            return Some(BodyItem { key, is_block, ..BodyItem::new(spot.edit, block) });
        }
        Some(self.value(key, is_block, spot))
    }

    /// Reads a term, or two with an arrow between them.
    fn value(&mut self, key: Cow<'a, str>, is_block: bool, spot: Spot) -> BodyItem<'a> {
        self.is_whole = true;
        let mut forces_replacement = false;
        let term = self.term(spot, &mut forces_replacement);
        let new_term = self.rest.strip_prefix("->").map(|rest| {
            self.rest = rest.trim_start();
            self.term(Spot { edit: Edit::Create, ..spot }, &mut forces_replacement)
        });
        BodyItem { key, is_block, edit: spot.edit, forces_replacement, term, new_term }
    }

    fn term(&mut self, spot: Spot, forces: &mut bool) -> Term<'a> {
        let text = self.rest;
        let term = match text.as_bytes().first() {
            Some(b'"') => self.string().map(Term::String),
            Some(b'{') => Some(self.collection(Term::Object, "{", spot, forces)),
            Some(b'[') => Some(self.collection(Term::List, "[", spot, forces)),
            Some(b'j') if text.starts_with("jsonencode(") => {
                Some(self.collection(Term::Json, "jsonencode(", spot, forces))
            }
            Some(b'<') => self.heredoc(spot, forces),
            Some(b'(') => self.remark(),
            _ => self.word(),
        };
        self.rest = skip_remarks(self.rest, forces);
        term.unwrap_or_else(|| {
            (self.rest, self.is_whole) = ("", false);
            Term::Unread(text.into())
        })
    }

    fn string(&mut self) -> Option<Cow<'a, str>> {
        let (string, rest) = quoted::split(self.rest)?;
        self.rest = rest;
        Some(string)
    }

    /// Reads words in parentheses that stand in place of a value.
    fn remark(&mut self) -> Option<Term<'a>> {
        let (remark, rest) = self.rest.split_once(')')?;
        self.rest = rest;
        Some(match remark {
            "(known after apply" => Term::Unknown,
            _ if ["sensitive", "write-only", "ephemeral"].iter().any(|word| remark.contains(word)) => Term::Sensitive,
            _ => Term::Withheld,
        })
    }

    fn word(&mut self) -> Option<Term<'a>> {
        let length = self.rest.bytes().position(|byte| matches!(byte, b' ' | b',' | b')'));
        let (word, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        self.rest = rest;
        match word {
            "null" => Some(Term::Null),
            "true" => Some(Term::Bool(true)),
            "false" => Some(Term::Bool(false)),
            // Any other JSON value would have started with a quote or a bracket.
            _ => serde_json::from_str::<&RawValue>(word)
                .is_ok_and(|json| json.get() == word)
                .then_some(Term::Number(word)),
        }
    }

    /// Reads from `opening` on, and gives what is inside to `kind`.
    fn collection(
        &mut self,
        kind: fn(Contents<'a>) -> Term<'a>,
        opening: &str,
        spot: Spot,
        forces: &mut bool,
    ) -> Term<'a> {
        self.rest = skip_remarks(&self.rest[opening.len()..], forces);
        if spot.depth >= MAX_NESTING {
            return self.unread_collection(spot);
        }
        let contents = match opening {
            _ if self.rest.is_empty() => self.contents(spot, opening == "{"),
            "{" | "[" => {
                self.rest = self.rest.strip_prefix(['}', ']']).unwrap_or(self.rest);
                Contents::default()
            }
            _ => self.inline_argument(spot),
        };
        kind(contents)
    }

    /// Reads the argument of a `jsonencode` that has it on its own first line.
    fn inline_argument(&mut self, spot: Spot) -> Contents<'a> {
        let argument = self.value("".into(), false, Spot { depth: spot.depth + 1, ..spot });
        self.rest = self.rest.strip_prefix(')').unwrap_or(self.rest);
        Contents { items: vec![argument], ..Contents::default() }
    }

    /// Takes the lines up to the bracket that stands in the collection's own column.
    fn unread_collection(&mut self, spot: Spot) -> Term<'a> {
        let mut unread = std::mem::take(&mut self.rest).to_owned();
        if unread.is_empty() {
            for line in self.lines.by_ref() {
                let (_, column, text) = split_marker(line);
                if let Some(rest) = after_closing(text).filter(|_| column <= spot.column) {
                    self.rest = rest;
                    break;
                }
                unread.extend([line.trim_ascii(), "\n"]);
            }
        }
        Term::Unread(unread.into())
    }

    /// A line's marker stands two columns right of the key, and its text four. So no text can pass for a marker.
    fn heredoc(&mut self, spot: Spot, forces: &mut bool) -> Option<Term<'a>> {
        skip_remarks(self.rest.strip_prefix("<<-EOT").or(self.rest.strip_prefix("<<~EOT"))?, forces);
        let mut sides = [String::new(), String::new()];
        let mut end = None;
        for line in self.lines.by_ref().filter(|line| line.is_empty() || line.starts_with(' ')) {
            let bare = line.trim_ascii_start();
            let indent = line.len() - bare.len();
            end = bare.strip_prefix("EOT").filter(|_| indent < spot.column + 4);
            if end.is_some() {
                break;
            }
            let marker = bare.bytes().next().filter(|_| indent == spot.column + 2);
            for (side, absent) in sides.iter_mut().zip([b'+', b'-']) {
                if marker != Some(absent) {
                    side.push_str(line.get(spot.column + 4..).unwrap_or(""));
                    side.push('\n');
                }
            }
        }
        self.is_whole &= end.is_some();
        self.rest = end.unwrap_or("");
        Some(Term::Heredoc(sides))
    }
}

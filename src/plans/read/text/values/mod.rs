//! Reads the body of a printed resource as two values, before and after, for its fingerprint and its risks.

mod flat;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;

pub use flat::flat;

use super::body::{BodyItem, Contents, Term};
use crate::plans::Edit;
use crate::plans::diff::{KeyValue, MarkedValue, key_order};
use crate::plans::fingerprint::{HIDDEN_KEY, JSON_KEY, REMOVED_KEY};
use crate::plans::read::copies;
use crate::plans::read::whole::WholeValues;
use crate::plans::stored::Side;

/// The engine does not print a secret, so these two stand for the old one and for one that differs from it.
const OLD_SECRET: MarkedValue = MarkedValue::Sensitive(&MarkedValue::False);
const NEW_SECRET: MarkedValue = MarkedValue::Sensitive(&MarkedValue::True);

/// Reads one side of a change.
#[derive(Clone, Copy)]
struct SideReader<'a> {
    side: Side,
    arena: &'a Bump,
}

/// The values of a resource as Terraform 0.12 and later print it. `edit` is what happens to the whole resource.
pub fn nested<'a>(contents: &Contents<'a>, edit: Edit, type_name: &str, arena: &'a Bump) -> WholeValues<'a> {
    let mut sides = [Side::Before, Side::After].map(|side| {
        let reader = SideReader { side, arena };
        if reader.has(edit) { reader.object(contents, edit) } else { MarkedValue::Null }
    });
    // A mark on either side of an original covers both sides of its copy.
    for marked in sides {
        let originals = copies::of(type_name).filter_map(|(name, _)| Some((name, marks(marked.get(name)?, arena))));
        let marks = MarkedValue::object(&originals.collect::<Vec<_>>(), arena);
        sides = sides.map(|side| copies::mark(type_name, side, marks, arena));
    }
    let [before, after] = sides;
    WholeValues { before, after, is_printed: true }
}

impl<'a> SideReader<'a> {
    /// Whether a value with this edit exists on the side.
    fn has(self, edit: Edit) -> bool {
        edit != if self.side == Side::Before { Edit::Create } else { Edit::Delete }
    }

    /// `None` if the item does not exist on the side.
    #[inline]
    fn value(self, item: &BodyItem<'a>) -> Option<MarkedValue<'a>> {
        match item.new_term {
            _ if !self.has(item.edit) => None,
            Some(new) if self.side == Side::After => self.term(new, Edit::Create),
            _ => self.term(&item.term, item.edit),
        }
    }

    fn term(self, term: &Term<'a>, edit: Edit) -> Option<MarkedValue<'a>> {
        Some(match *term {
            Term::Null => MarkedValue::Null,
            Term::True => MarkedValue::True,
            Term::False => MarkedValue::False,
            Term::Number(digits) => MarkedValue::Number(digits),
            // The text holds both sides, so only its marker says that they differ.
            Term::Unread(_) if self.side == Side::Before && edit == Edit::Update => MarkedValue::Unknown,
            Term::String(text) | Term::Unread(text) => MarkedValue::String(text),
            Term::Heredoc([before, after]) => self.lines(if self.side == Side::Before { before } else { after }),
            Term::Unknown => MarkedValue::Unknown,
            Term::Sensitive | Term::Withheld => self.secret(edit),
            Term::Skipped(count) => self.under(HIDDEN_KEY, self.number(count)),
            Term::Object(inside) => self.object(inside, edit),
            Term::List(inside) => {
                let mut items = ArenaVec::with_capacity_in(inside.items.len(), self.arena);
                items.extend(inside.items.iter().filter_map(|item| self.element(item, edit)));
                MarkedValue::List(items.into_bump_slice())
            }
            Term::Json(inside) => {
                let arguments = inside.items.iter().filter(|item| !matches!(item.term, Term::Skipped(_)));
                self.under(JSON_KEY, arguments.rev().find_map(|argument| self.value(argument))?)
            }
            Term::Labelled(block) => self.under(block.key, self.value(block)?),
        })
    }

    fn object(self, contents: &Contents<'a>, edit: Edit) -> MarkedValue<'a> {
        if contents.is_sensitive {
            return self.secret(edit);
        }
        let stays = matches!(edit, Edit::Update | Edit::NoOp);
        let mut entries = ArenaVec::with_capacity_in(contents.items.len() + 1, self.arena);
        // In an object that comes or goes, the engine hides only empty strings.
        if stays && contents.unchanged > 0 {
            entries.push((HIDDEN_KEY, self.number(contents.unchanged as usize)));
        }
        for run in contents.runs() {
            let value = match run {
                // Blocks of one name form a list, as in the JSON form.
                [BodyItem { is_block: true, .. }, ..] => {
                    let blocks = run.iter().filter_map(|block| self.element(block, edit));
                    Some(MarkedValue::List(ArenaVec::from_iter_in(blocks, self.arena).into_bump_slice()))
                }
                // In an object that stays, a missing key may be hidden. So an entry that comes or goes is noted.
                _ => self.value(&run[0]).or_else(|| stays.then(|| self.absent_entry())),
            };
            if let Some(value) = value {
                entries.push((run[0].key, value));
            }
        }
        sorted(entries.into_bump_slice_mut())
    }

    fn absent_entry(self) -> MarkedValue<'a> {
        if self.side == Side::Before { MarkedValue::Null } else { self.under(REMOVED_KEY, MarkedValue::True) }
    }

    /// What an item adds to its list. An item that leaves a list that stays is noted on the new side.
    fn element(self, item: &BodyItem<'a>, list_edit: Edit) -> Option<MarkedValue<'a>> {
        self.value(item).or_else(|| {
            let is_noted = self.side == Side::After && list_edit != Edit::Delete;
            let old = is_noted.then(|| Self { side: Side::Before, ..self }.value(item))??;
            Some(self.under(REMOVED_KEY, old))
        })
    }

    /// Logs and editors differ in whether they keep the blanks at the end of a line.
    fn lines(self, text: &str) -> MarkedValue<'a> {
        let mut trimmed = bumpalo::collections::String::with_capacity_in(text.len(), self.arena);
        for line in text.split_terminator(['\n']) {
            trimmed.push_str(line.trim_ascii_end());
            trimmed.push('\n');
        }
        MarkedValue::String(trimmed.into_bump_str())
    }

    /// The two sides of a secret differ unless its line is unmarked.
    fn secret(self, edit: Edit) -> MarkedValue<'a> {
        if self.side == Side::After && edit != Edit::NoOp { NEW_SECRET } else { OLD_SECRET }
    }

    fn number(self, number: usize) -> MarkedValue<'a> {
        MarkedValue::Number(self.arena.alloc_str(&number.to_string()))
    }

    /// An object with one entry.
    fn under(self, key: &'a str, value: MarkedValue<'a>) -> MarkedValue<'a> {
        MarkedValue::Object(self.arena.alloc([(key, value)]))
    }
}

/// The object with these entries. A key can stand twice, as where a CI system has starred out a part of two keys.
fn sorted<'a>(entries: &'a mut [KeyValue<'a>]) -> MarkedValue<'a> {
    entries.sort_by(|a, b| key_order(a.0, b.0));
    MarkedValue::Object(entries)
}

/// The marks that a JSON plan would give for this value.
fn marks<'a>(value: &MarkedValue<'a>, arena: &'a Bump) -> MarkedValue<'a> {
    match value {
        _ if !holds_secret(value) => MarkedValue::False,
        MarkedValue::Object(entries) => MarkedValue::Object(
            arena.alloc_slice_fill_iter(entries.iter().map(|(key, entry)| (*key, marks(entry, arena)))),
        ),
        _ => MarkedValue::True,
    }
}

fn holds_secret(value: &MarkedValue) -> bool {
    match value {
        MarkedValue::Sensitive(_) => true,
        MarkedValue::List(items) => items.iter().any(holds_secret),
        MarkedValue::Object(entries) => entries.iter().any(|(_, entry)| holds_secret(entry)),
        _ => false,
    }
}

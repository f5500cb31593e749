//! Reads the body of a printed resource as two values, before and after, for its fingerprint and its risks.

mod flat;

use std::borrow::Cow;

pub use flat::flat;

use super::body::{BodyItem, Contents, Term};
use crate::plans::Edit;
use crate::plans::diff::MarkedValue;
use crate::plans::fingerprint::{HIDDEN_KEY, JSON_KEY, REMOVED_KEY};
use crate::plans::read::whole::{WholeValues, copies};
use crate::plans::stored::Side;

/// Reads one side of a change.
#[derive(Clone, Copy)]
struct SideReader {
    side: Side,
}

/// The values of a resource as Terraform 0.12 and later print it. `edit` is what happens to the whole resource.
pub fn nested<'a>(contents: &Contents<'a>, edit: Edit, type_name: &str) -> WholeValues<'a> {
    let mut sides = [Side::Before, Side::After].map(|side| {
        let reader = SideReader { side };
        if reader.has(edit) { reader.object(contents, edit) } else { MarkedValue::Null }
    });
    // A mark on either side of an original covers both sides of its copy.
    let marks_of_originals = sides.each_ref().map(|side| {
        let originals = copies::of(type_name).filter_map(|(name, _)| Some((name.into(), side.get(name)?.marks())));
        MarkedValue::object(originals.collect())
    });
    for marks in &marks_of_originals {
        for side in &mut sides {
            copies::mark(type_name, side, marks);
        }
    }
    let [before, after] = sides;
    WholeValues { before, after, is_printed: true }
}

impl SideReader {
    /// Whether a value with this edit exists on the side.
    fn has(self, edit: Edit) -> bool {
        edit != if self.side == Side::Before { Edit::Create } else { Edit::Delete }
    }

    /// `None` if the item does not exist on the side.
    fn value<'a>(self, item: &BodyItem<'a>) -> Option<MarkedValue<'a>> {
        match &item.new_term {
            _ if !self.has(item.edit) => None,
            Some(new) if self.side == Side::After => self.term(new, Edit::Create),
            _ => self.term(&item.term, item.edit),
        }
    }

    fn term<'a>(self, term: &Term<'a>, edit: Edit) -> Option<MarkedValue<'a>> {
        Some(match term {
            Term::Null => MarkedValue::Null,
            Term::Bool(value) => MarkedValue::Bool(*value),
            Term::Number(digits) => MarkedValue::Number(Cow::Borrowed(digits)),
            // The text holds both sides, so only its marker says that they differ.
            Term::Unread(_) if self.side == Side::Before && edit == Edit::Update => MarkedValue::Unknown,
            Term::String(text) | Term::Unread(text) => MarkedValue::String(text.clone()),
            Term::Heredoc([before, after]) => lines(if self.side == Side::Before { before } else { after }),
            Term::Unknown => MarkedValue::Unknown,
            Term::Sensitive | Term::Withheld => self.secret(edit),
            Term::Skipped(count) => under(HIDDEN_KEY, number(*count)),
            Term::Object(inside) => self.object(inside, edit),
            Term::List(inside) => {
                MarkedValue::List(inside.items.iter().filter_map(|item| self.element(item, edit)).collect())
            }
            Term::Json(inside) => {
                let arguments = inside.items.iter().filter(|item| !matches!(item.term, Term::Skipped(_)));
                under(JSON_KEY, arguments.rev().find_map(|argument| self.value(argument))?)
            }
            Term::Labelled(block) => under(block.key.clone(), self.value(block)?),
        })
    }

    fn object<'a>(self, contents: &Contents<'a>, edit: Edit) -> MarkedValue<'a> {
        if contents.is_sensitive {
            return self.secret(edit);
        }
        let stays = matches!(edit, Edit::Update | Edit::NoOp);
        let mut entries = Vec::new();
        // In an object that comes or goes, the engine hides only empty strings.
        if stays && contents.unchanged > 0 {
            entries.push((HIDDEN_KEY.into(), number(contents.unchanged as usize)));
        }
        for run in contents.runs() {
            let value = match run {
                // Blocks of one name form a list, as in the JSON form.
                [BodyItem { is_block: true, .. }, ..] => {
                    let blocks = run.iter().filter_map(|block| self.element(block, edit));
                    Some(MarkedValue::List(blocks.collect()))
                }
                // In an object that stays, a missing key may be hidden. So an entry that comes or goes is noted.
                _ => self.value(&run[0]).or_else(|| stays.then(|| self.absent_entry())),
            };
            if let Some(value) = value {
                entries.push((run[0].key.clone(), value));
            }
        }
        MarkedValue::object(entries)
    }

    fn absent_entry(self) -> MarkedValue<'static> {
        if self.side == Side::Before { MarkedValue::Null } else { under(REMOVED_KEY, MarkedValue::Bool(true)) }
    }

    /// What an item adds to its list. An item that leaves a list that stays is noted on the new side.
    fn element<'a>(self, item: &BodyItem<'a>, list_edit: Edit) -> Option<MarkedValue<'a>> {
        self.value(item).or_else(|| {
            let is_noted = self.side == Side::After && list_edit != Edit::Delete;
            let old = is_noted.then(|| Self { side: Side::Before }.value(item))??;
            Some(under(REMOVED_KEY, old))
        })
    }

    /// The two sides of a secret differ unless its line is unmarked.
    fn secret(self, edit: Edit) -> MarkedValue<'static> {
        secret(if edit == Edit::NoOp { Side::Before } else { self.side })
    }
}

/// The engine does not print a secret, so this stands for the old one or for a new one that differs from it.
fn secret(side: Side) -> MarkedValue<'static> {
    MarkedValue::Sensitive(Box::new(MarkedValue::Bool(side == Side::After)))
}

/// Logs and editors differ in whether they keep the blanks at the end of a line.
fn lines(text: &str) -> MarkedValue<'static> {
    let trimmed: String = text.split_terminator('\n').flat_map(|line| [line.trim_ascii_end(), "\n"]).collect();
    MarkedValue::String(trimmed.into())
}

fn number(number: usize) -> MarkedValue<'static> {
    MarkedValue::Number(number.to_string().into())
}

/// An object with one entry.
fn under<'a>(key: impl Into<Cow<'a, str>>, value: MarkedValue<'a>) -> MarkedValue<'a> {
    MarkedValue::Object(vec![(key.into(), value)])
}

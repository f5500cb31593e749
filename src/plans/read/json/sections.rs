//! Reads the long stretches of a large document beforehand, on several threads.
//!
//! A stretch is found by a search for the text in front of it. That text may also stand inside a resource's values, so
//! a stretch is only a guess: `parse.rs` uses it if it arrives at the very same offset, and otherwise reads for itself.

use rayon::prelude::*;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::document::{ChangeList, PriorState};
use crate::plans::json::{self, Collection, Scanner};
use crate::plans::read::builder::MAX_RESOURCES;

/// How much of `resource_changes` one thread reads at a time. A shorter text is not worth a second thread.
const PIECE_BYTES: usize = 1 << 20;

/// The stretches that are nearly all of a plan, in the order in which the engine writes them.
#[derive(Default)]
pub struct Sections<'a> {
    pub planned_values: Section<IgnoredAny>,
    /// The entries of `resource_changes`, in pieces.
    changes: Vec<Section<ChangeList<'a>>>,
    pub prior_state: Section<PriorState<'a>>,
}

/// What a stretch of the text holds, if it was found and could be read.
#[derive(Default)]
pub struct Section<T> {
    start: usize,
    end: usize,
    value: Option<T>,
}

impl<'a> Sections<'a> {
    /// Searches all of `text`, so it is for the first document of a text alone.
    pub fn of(text: &'a str) -> Self {
        if text.len() < PIECE_BYTES {
            return Self::default();
        }
        // The state is seldom longer than all that comes before it.
        let (first_change, state) = rayon::join(
            || after(text, 0, r#""resource_changes":["#),
            || after(text, text.len() / 2, r#""prior_state":"#),
        );
        let ((planned_values, prior_state), changes) = rayon::join(
            || {
                rayon::join(
                    || Section::read(text, after(text, 0, r#""planned_values":"#), |it| IgnoredAny::deserialize(it)),
                    || Section::read(text, state, |it| PriorState::deserialize(it)),
                )
            },
            || pieces(&text[..state.unwrap_or(text.len())], first_change),
        );
        Self { planned_values, changes, prior_state }
    }

    /// The entries of `resource_changes` in the piece that starts where `scanner` stands, if one does.
    pub fn take_changes(&mut self, scanner: &mut Scanner) -> Option<ChangeList<'a>> {
        let index = self.changes.binary_search_by_key(&scanner.offset(), |piece| piece.start).ok()?;
        self.changes[index].take(scanner)
    }
}

impl<T: Default> Section<T> {
    fn read<'a>(text: &'a str, start: Option<usize>, read: impl FnOnce(&mut Scanner<'a>) -> json::Result<T>) -> Self {
        let Some(start) = start else { return Self::default() };
        let mut scanner = Scanner::at(text, start);
        let value = read(&mut scanner).ok();
        Self { start, end: scanner.offset(), value }
    }

    /// What the stretch holds, if it starts where `scanner` stands. The scanner then goes on after it.
    pub fn take(&mut self, scanner: &mut Scanner) -> Option<T> {
        let value = self.value.take_if(|_| self.start == scanner.offset())?;
        scanner.jump_to(self.end);
        Some(value)
    }
}

/// Where the first `lead` at or after `from` ends.
fn after(text: &str, from: usize, lead: &str) -> Option<usize> {
    memchr::memmem::find(text.as_bytes().get(from..)?, lead.as_bytes()).map(|found| from + found + lead.len())
}

/// Reads the entries from the `first` on in pieces, each of which starts where an entry seems to.
fn pieces(text: &str, first: Option<usize>) -> Vec<Section<ChangeList<'_>>> {
    let next = |start: &usize| Some(after(text, start + PIECE_BYTES, r#"},{"address":"#)? - r#"{"address":"#.len());
    let starts: Vec<usize> = std::iter::successors(first, next).collect();
    // Together the pieces stay within the limit, so that a plan past it is refused before much more is read.
    let most = MAX_RESOURCES / starts.len().max(1);
    let read = |(index, start): (usize, &usize)| {
        let end = starts.get(index + 1).map_or(text.len(), |next| next - ",".len());
        Section::read(&text[..end], Some(*start), |scanner| entries(scanner, end, most))
    };
    starts.par_iter().with_max_len(1).enumerate().map(read).collect()
}

/// Reads one entry of a list and those that follow it: up to the offset `end`, the end of the list, or `most` of them.
fn entries<'a>(scanner: &mut Scanner<'a>, end: usize, most: usize) -> json::Result<ChangeList<'a>> {
    let mut entries = ChangeList::new();
    loop {
        entries.push(Deserialize::deserialize(&mut *scanner)?);
        if scanner.offset() == end || entries.len() >= most || scanner.peek_symbol()? != b',' {
            return Ok(entries);
        }
        scanner.has_more(Collection::List, false)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_with_too_many_entries_ends_after_the_last_one_that_it_takes() {
        let text = r#"{"address":"a"},{"address":"b"},{"address":"c"}]"#;
        let mut scanner = Scanner::new(text);
        assert_eq!(entries(&mut scanner, text.len(), 2).unwrap().len(), 2);
        assert_eq!(&text[scanner.offset()..], r#",{"address":"c"}]"#);
    }
}

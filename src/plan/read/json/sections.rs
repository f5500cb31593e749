//! Reads the long stretches of a large document beforehand, on two threads.
//!
//! A stretch is found by a search for the text in front of it. That text may also stand inside a resource's values, so
//! a stretch is only a guess: `parse.rs` uses it if it arrives at the very same offset, and otherwise reads for itself.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::document::{ResourceChange, State};
use crate::json::{self, Collection, Scanner};
use crate::plan::read::builder::MAX_RESOURCES;

/// A shorter text is not worth a second thread.
const MIN_BYTES: usize = 1 << 20;
/// Few entries of `resource_changes` are shorter.
const SHORT_ENTRY_BYTES: usize = 500;

/// The stretches that are nearly all of a plan, in the order in which the engine writes them.
#[derive(Default)]
pub struct Sections<'a> {
    pub planned_values: Section<IgnoredAny>,
    /// The entries of `resource_changes` up to the middle of the text, and those after it.
    pub changes: [Section<Vec<ResourceChange<'a>>>; 2],
    pub prior_state: Section<State<'a>>,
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
        if text.len() < MIN_BYTES {
            return Self::default();
        }
        let after = |from: usize, lead: &str| {
            memchr::memmem::find(&text.as_bytes()[from..], lead.as_bytes()).map(|found| from + found + lead.len())
        };
        let Some(middle) = after(text.len() / 2, r#"},{"address":"#).map(|end| end - r#"{"address":"#.len()) else {
            return Self::default();
        };
        let ((planned_values, earlier), (later, prior_state)) = rayon::join(
            || {
                let values = Section::read(text, after(0, r#""planned_values":"#), |it| IgnoredAny::deserialize(it));
                let first = after(values.end, r#""resource_changes":["#);
                (values, Section::read(text, first, |scanner| entries(scanner, middle - 1)))
            },
            || {
                let later = Section::read(text, Some(middle), |scanner| entries(scanner, text.len()));
                let state = after(later.end, r#""prior_state":"#);
                (later, Section::read(text, state, |scanner| State::deserialize(scanner)))
            },
        );
        Self { planned_values, changes: [earlier, later], prior_state }
    }
}

impl<T: Default> Section<T> {
    fn read<'a>(text: &'a str, start: Option<usize>, read: impl FnOnce(&mut Scanner<'a>) -> json::Result<T>) -> Self {
        let Some(start) = start else { return Self::default() };
        let mut scanner = Scanner::new(text);
        scanner.jump_to(start);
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

/// Reads one entry of a list and those that follow it, until one ends at `last_end` or later.
fn entries<'a>(scanner: &mut Scanner<'a>, last_end: usize) -> json::Result<Vec<ResourceChange<'a>>> {
    // Room that is not used costs nothing, whereas a list that grows is copied.
    let mut entries = Vec::with_capacity((last_end / SHORT_ENTRY_BYTES).min(MAX_RESOURCES));
    loop {
        entries.push(ResourceChange::deserialize(&mut *scanner)?);
        if scanner.offset() >= last_end || entries.len() > MAX_RESOURCES || scanner.peek_symbol()? != b',' {
            return Ok(entries);
        }
        scanner.has_more(Collection::List, false)?;
    }
}

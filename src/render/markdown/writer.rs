//! One attempt at the document, at one cut.

use std::collections::BTreeMap;

use super::budget::{Cut, Slot};
use crate::basics::prose::{count, list};

/// What can be left out, as the closing note names it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Piece {
    EngineError,
    Finding,
    Loss,
    NeedsReview,
    Stack,
    Module,
    InterfaceChange,
    Change,
    Diff,
    Address,
    Drift,
    Fix,
    EngineWarning,
}

/// The text so far, with the cut that decides what goes into it and a count of what does not.
pub struct Writer {
    text: String,
    cut: Cut,
    budget: usize,
    left_out: BTreeMap<Piece, usize>,
}

impl Writer {
    pub fn new(cut: Cut, budget: usize) -> Self {
        Self { text: String::new(), cut, budget, left_out: BTreeMap::new() }
    }

    /// Whether the piece is worth building. It is not once the writer is too long, as the writer will be thrown away.
    pub fn wants(&self, slot: Slot) -> bool {
        self.cut.keeps(slot) && self.text.len() <= self.budget
    }

    /// As `wants`, but a piece that is not wanted is counted for the closing note.
    pub fn takes(&mut self, slot: Slot, piece: Piece) -> bool {
        let is_wanted = self.wants(slot);
        if !is_wanted {
            self.leave_out(piece, 1);
        }
        is_wanted
    }

    pub fn leave_out(&mut self, piece: Piece, number: usize) {
        if number > 0 {
            *self.left_out.entry(piece).or_default() += number;
        }
    }

    pub fn line(&mut self, line: &str) {
        self.text += line;
        self.text.push('\n');
    }

    /// A block with a blank line after it.
    pub fn block(&mut self, block: &str) {
        self.line(block);
        self.line("");
    }

    /// Puts `open` and `close` around what `body` writes, unless it writes nothing.
    pub fn section(&mut self, open: &str, close: &str, body: impl FnOnce(&mut Self)) {
        let start = self.text.len();
        self.text += open;
        body(self);
        if self.text.len() == start + open.len() {
            self.text.truncate(start);
        } else {
            self.text += close;
        }
    }

    /// A folded section. `summary` is HTML, and what `body` writes must end in a blank line.
    pub fn details(&mut self, summary: &str, is_open: bool, body: impl FnOnce(&mut Self)) {
        let open = format!("<details{}><summary>{summary}</summary>\n\n", if is_open { " open" } else { "" });
        self.section(&open, "</details>\n\n", body);
    }

    /// A code block, whose lines `body` writes with `code_line`.
    pub fn fence(&mut self, language: &str, body: impl FnOnce(&mut Self)) {
        let start = self.text.len();
        body(self);
        if self.text.len() > start {
            let longest_run = self.text[start..].split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat((longest_run + 1).clamp(3, 200));
            self.text.insert_str(start, &format!("{fence}{language}\n"));
            self.block(&fence);
        }
    }

    /// `line` must be printable. Indented by four, no run of backticks can end the block.
    pub fn code_line(&mut self, line: &str) {
        if line.trim_start().starts_with('`') && !line.starts_with("    ") {
            self.text += "    ";
        }
        self.line(&crate::basics::prose::inert(line));
    }

    /// Such as `3 findings and 120 diffs`; none if the writer is whole.
    pub fn left_out(&self) -> Option<String> {
        let phrase = |(piece, number): (&Piece, &usize)| match piece {
            Piece::EngineError => count(*number, "engine error"),
            Piece::Finding => count(*number, "finding"),
            Piece::Loss => format!("**the addresses of {}**", count(*number, "destroyed or replaced resource")),
            Piece::NeedsReview => format!("**{} marked for review**", count(*number, "change")),
            Piece::Stack => count(*number, "stack"),
            Piece::Module => count(*number, "module"),
            Piece::InterfaceChange => count(*number, "interface change"),
            Piece::Change => count(*number, "other change"),
            Piece::Diff => format!("some or all attributes of {}", count(*number, "resource")),
            Piece::Address => format!("the addresses of {} with a change shown here", count(*number, "resource")),
            Piece::Drift => count(*number, "drifted object"),
            Piece::Fix => count(*number, "suggestion"),
            Piece::EngineWarning => count(*number, "engine warning"),
        };
        (!self.left_out.is_empty()).then(|| list(self.left_out.iter().map(phrase), usize::MAX))
    }

    pub fn has_left_out(&self, piece: Piece) -> bool {
        self.left_out.contains_key(&piece)
    }

    pub fn fits(&self) -> bool {
        self.text.len() <= self.budget
    }

    pub fn into_text(self) -> String {
        self.text
    }
}

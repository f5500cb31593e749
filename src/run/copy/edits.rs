//! Edits to the text of one file, and the walk over its expressions that finds where to make them.

use std::ops::Range;

use crate::modules::hcl::{Body, ByteRange, Expr};

/// Ranges of a file, each with the text that takes its place.
pub struct Edits<'a> {
    pub text: &'a [u8],
    all: Vec<(Range<usize>, String)>,
}

impl<'a> Edits<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        Self { text, all: Vec::new() }
    }

    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.all.push((range, text.into()));
    }

    pub fn wrap(&mut self, span: ByteRange, (before, after): (&str, String)) {
        self.replace(span.start..span.start, before);
        self.replace(span.end..span.end, after);
    }

    /// The whole file with its edits, or `None` if it has none.
    pub fn whole(&self) -> Option<Vec<u8>> {
        (!self.all.is_empty()).then(|| self.part(0..self.text.len()))
    }

    /// A part of the file with the edits inside it. An edit inside another gives way to that one.
    pub fn part(&self, part: Range<usize>) -> Vec<u8> {
        let mut inside: Vec<_> =
            self.all.iter().filter(|(it, _)| part.start <= it.start && it.end <= part.end).collect();
        inside.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut edited, mut done) = (Vec::new(), part.start);
        for (range, text) in inside {
            if range.start >= done {
                edited.extend([&self.text[done..range.start], text.as_bytes()].concat());
                done = range.end;
            }
        }
        edited.extend(&self.text[done..part.end]);
        edited
    }
}

/// Visits each expression of a body at any depth, but for those in the arguments and blocks named `skipped`.
pub fn for_each_expression<'a>(body: &'a Body<'a>, skipped: &str, visit: &mut dyn FnMut(&'a Expr<'a>)) {
    let mut pending: Vec<&Expr> = body.attributes.iter().filter(|it| it.name != skipped).map(|it| &it.value).collect();
    while let Some(expr) = pending.pop() {
        visit(expr);
        expr.for_each_child(|child| pending.push(child));
    }
    for block in body.blocks.iter().filter(|block| block.name != skipped) {
        for_each_expression(&block.body, skipped, visit);
    }
}

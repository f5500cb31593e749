//! A file of code without its values, from which single lines are cut for the terminal.
//!
//! The whole file is searched before a line is cut, since a string or a match of a `mask` can start on an earlier line.

use std::ops::Range;
use std::sync::Arc;

use super::{FileName, SourceFile, written_values};
use crate::basics::finding::{Excerpt, Span};
use crate::basics::redact::{Mask, Redactor, merged};
use crate::modules::hcl::{self, Dialect};

/// An excerpt reaches this many bytes before the start of its code, and twice as many after it.
const REACH: usize = 200;
/// Stands for what is hidden, and for what is past the reach.
const ELLIPSIS: char = '…';

/// A file, and the parts of it that must not be shown.
pub struct RedactedSource<'a> {
    source: &'a Arc<SourceFile>,
    /// The file's text, at the offsets of its bytes.
    text: String,
    /// In order, and apart from each other.
    hidden: Vec<Range<usize>>,
}

impl<'a> RedactedSource<'a> {
    /// `None` if no line of the file is safe to show.
    pub fn new(source: &'a Arc<SourceFile>, mask: &Mask) -> Option<Self> {
        // A symlink with the name of code can lead to any file. NUL is in UTF-16 and in what is no text at all.
        let path = source.real_path();
        let is_code = FileName::of(path).is_some() || path.extension().is_some_and(|ending| ending == "hcl");
        if !is_code || source.bytes.contains(&0) {
            return None;
        }
        let mut text = String::with_capacity(source.bytes.len());
        for chunk in source.bytes.utf8_chunks() {
            text += chunk.valid();
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        let parse = |dialect| hcl::parse(&source.bytes, dialect);
        // In JSON or broken code, nothing says where a value ends.
        let body = parse(Dialect::Modern).or_else(|_| parse(Dialect::Legacy)).ok()?;
        let mut hidden = written_values::find(&text, &body);
        hidden.extend(Redactor::new(mask).find(&text));
        Some(Self { source, text, hidden: merged(hidden) })
    }

    /// The line on which `span` starts. `None` if it has no code, or if the span is not one of this file.
    pub fn excerpt(&self, span: Span) -> Option<Excerpt> {
        let (start, place) = (span.start.byte, self.source.at(span.start.byte));
        if !self.text.is_char_boundary(start) || place.span().start != span.start {
            return None;
        }
        let line = place.line_start()..place.line_end();
        let first = self.text.ceil_char_boundary(start.saturating_sub(REACH)).max(line.start);
        let last = self.text.floor_char_boundary(start + 2 * REACH).min(line.end);
        let end = self.text.floor_char_boundary(span.end.byte).clamp(start, last);
        // The caret takes in the whole of a hidden part that it touches.
        let start = self.hidden_around(start).map_or(start, |range| range.start.max(first));
        let end = self.hidden_around(end).map_or(end, |range| range.end.min(last));

        let [mut before, mut marked, mut after] = [first..start, start..end, end..last].map(|part| self.shown(part));
        before = before.trim_start_matches('\u{feff}').to_owned();
        marked = marked.trim_start_matches('\u{feff}').to_owned();
        after.truncate(after.trim_end().len());
        if after.is_empty() {
            marked.truncate(marked.trim_end().len());
        }
        if first > line.start {
            before.insert(0, ELLIPSIS);
        }
        if last < line.end {
            after.push(ELLIPSIS);
        }
        let is_blank =
            [&before, &marked, &after].iter().all(|part| part.chars().all(|it| it.is_whitespace() || it == ELLIPSIS));
        (!is_blank).then_some(Excerpt { line: span.start.line, before, marked, after })
    }

    /// The hidden parts that end after `offset`.
    fn hidden_from(&self, offset: usize) -> &[Range<usize>] {
        &self.hidden[self.hidden.partition_point(|range| range.end <= offset)..]
    }

    fn hidden_around(&self, offset: usize) -> Option<&Range<usize>> {
        self.hidden_from(offset).first().filter(|range| range.start < offset)
    }

    /// The text of `part`, with an ellipsis for each hidden stretch.
    fn shown(&self, part: Range<usize>) -> String {
        let (mut shown, mut position) = (String::new(), part.start);
        for range in self.hidden_from(part.start).iter().take_while(|range| range.start.max(part.start) < part.end) {
            shown += self.text.get(position..range.start).unwrap_or_default();
            shown.push(ELLIPSIS);
            position = range.end;
        }
        shown + self.text.get(position..part.end).unwrap_or_default()
    }
}

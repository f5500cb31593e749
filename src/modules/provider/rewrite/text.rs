//! Edits of a file's text that keep its comments, its indentation and its line endings.

use std::ops::Range;

use super::instruction::SourceEdit;
use crate::basics::file::newline_of;
use crate::modules::hcl::{self, Block, Body, ByteRange, Dialect, Expr};
use crate::modules::module::{File, Syntax};

/// One level of indentation, as `terraform fmt` writes it.
pub const INDENT: &str = "  ";

/// A file that can be rewritten.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    file: &'a File<'a>,
    all: &'a str,
}

impl<'a> Text<'a> {
    /// It is `None` for JSON, which programs write, and for the syntax of Terraform 0.11.
    pub fn of(file: &'a File<'a>) -> Option<Self> {
        let is_native = !file.name.is_json && matches!(file.syntax, Syntax::EitherDialect | Syntax::Modern(_));
        Some(Self { file, all: std::str::from_utf8(&file.source.bytes).ok().filter(|_| is_native)? })
    }

    pub fn at(self, span: ByteRange) -> &'a str {
        self.all.get(span.start..span.end).unwrap_or_default()
    }

    pub fn from(self, offset: usize) -> &'a str {
        self.all.get(offset..).unwrap_or_default()
    }

    pub fn replace(self, span: ByteRange, text: impl Into<String>) -> SourceEdit {
        SourceEdit { source: self.file.source.clone(), range: span.start..span.end, text: text.into() }
    }

    pub fn insert(self, offset: usize, text: String) -> SourceEdit {
        self.replace(ByteRange { start: offset, end: offset }, text)
    }

    /// Replaces a name that the parser took from this file.
    pub fn rename(self, name: &str, new: &str) -> Option<SourceEdit> {
        let range = range_in(self.all, name)?;
        Some(self.replace(ByteRange { start: range.start, end: range.end }, new))
    }

    pub fn newline(self) -> &'static str {
        newline_of(self.all.as_bytes())
    }

    /// The blanks before the code at `offset`. It is `None` if other code comes first on the line.
    pub fn indent(self, offset: usize) -> Option<&'a str> {
        let before = self.all.get(self.line_start(offset)..offset)?.trim_start_matches('\u{feff}');
        before.trim().is_empty().then_some(before)
    }

    /// The offset after the line break that follows `offset`.
    pub fn next_line(self, offset: usize) -> usize {
        offset + self.from(offset).split_inclusive('\n').next().unwrap_or_default().len()
    }

    /// The comment after the code that ends at `offset`, with the blanks before it.
    pub fn comment_after(self, offset: usize) -> &'a str {
        self.at(ByteRange { start: offset, end: self.next_line(offset) }).trim_end()
    }

    /// The start of the lines of comment that stand right above the code at `offset`, or else of its own line.
    pub fn start_with_comments(self, offset: usize) -> usize {
        let mut start = self.line_start(offset);
        while let Some(above) = start.checked_sub(1).map(|end| self.line_start(end))
            && ["#", "//"].iter().any(|mark| self.from(above).trim_start_matches([' ', '\t']).starts_with(mark))
        {
            start = above;
        }
        start
    }

    /// Removes an item with its lines, and with a blank line that would be left over.
    pub fn remove(self, span: ByteRange) -> SourceEdit {
        let rest = self.comment_after(span.end).trim_start();
        let is_last_on_line = rest.is_empty() || rest.starts_with('#') || rest.starts_with("//");
        if self.indent(span.start).is_none() || !is_last_on_line {
            // A block on one line is left as `{}`.
            let is_padded =
                self.all[..span.start].ends_with("{ ") && rest.starts_with('}') && self.from(span.end).starts_with(' ');
            let padding = usize::from(is_padded);
            return self.replace(ByteRange { start: span.start - padding, end: span.end + padding }, "");
        }
        let (mut start, mut end) = (self.line_start(span.start), self.next_line(span.end));
        let above_start = self.line_start(start.saturating_sub(1));
        let (above, below) =
            (self.at(ByteRange { start: above_start, end: start }).trim(), self.comment_after(end).trim());
        if above.is_empty() && (below.is_empty() || below.starts_with(['}', ']'])) {
            start = above_start;
        } else if above.ends_with('{') && below.is_empty() {
            end = self.next_line(end);
        }
        self.replace(ByteRange { start, end }, "")
    }

    /// Removes items that are in order. Those on neighbouring lines go together, so that no blank line is left over.
    pub fn remove_all(self, spans: &[ByteRange]) -> Vec<SourceEdit> {
        let runs = spans.chunk_by(|a, b| self.next_line(a.end) == self.line_start(b.start));
        runs.filter_map(|run| Some(self.remove(ByteRange { start: run.first()?.start, end: run.last()?.end })))
            .collect()
    }

    /// The code in `span`, with those edits made that lie inside it.
    pub fn edited<'e>(self, span: ByteRange, edits: impl Iterator<Item = &'e SourceEdit>) -> String {
        let inside = edits.filter(|edit| span.start <= edit.range.start && edit.range.end <= span.end);
        spliced(self.at(span), inside.map(|it| (it.range.start - span.start..it.range.end - span.start, &*it.text)))
    }

    fn line_start(self, offset: usize) -> usize {
        self.all.as_bytes().get(..offset).and_then(|before| memchr::memrchr(b'\n', before)).map_or(0, |index| index + 1)
    }
}

pub fn leading_blanks(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Where `part`, which is a slice of `text`, stands in it.
pub fn range_in(text: &str, part: &str) -> Option<Range<usize>> {
    let start = part.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
    (start + part.len() <= text.len()).then(|| start..start + part.len())
}

/// `text` with each range replaced. Two removals may share a blank line, and an edit may come twice.
pub fn spliced<'e>(text: &str, edits: impl Iterator<Item = (Range<usize>, &'e str)>) -> String {
    let mut edits = Vec::from_iter(edits);
    edits.sort_by_key(|(range, new)| (range.start, range.end, *new));
    edits.dedup();
    let (mut result, mut done) = (String::new(), 0);
    for (range, new) in edits {
        result += text.get(done..range.start).unwrap_or_default();
        result += new;
        done = done.max(range.end);
    }
    result + text.get(done..).unwrap_or_default()
}

/// Parses the text of one block, and gives it to `read`.
pub fn with_block<T>(text: &str, read: impl FnOnce(&Block) -> Option<T>) -> Option<T> {
    read(hcl::parse(text.as_bytes(), Dialect::Modern).ok()?.blocks.first()?)
}

/// Visits the value of each argument in `body`, at any depth.
pub fn each_value<'e, 'a>(body: &'e Body<'a>, visit: &mut dyn FnMut(&'e Expr<'a>)) {
    body.attributes.iter().for_each(|attribute| visit(&attribute.value));
    body.blocks.iter().for_each(|block| each_value(&block.body, visit));
}

/// The text of a block, with each line after the first moved in or out by a level. The lines of a heredoc stay.
pub fn shifted(block: &str, inwards: bool) -> Option<String> {
    fn find_heredocs(text: &str, expr: &Expr, found: &mut Vec<ByteRange>) {
        if text.get(expr.span.start..).is_some_and(|rest| rest.starts_with("<<")) {
            found.push(expr.span);
        }
        expr.for_each_child(|child| find_heredocs(text, child, found));
    }
    let mut heredocs = Vec::new();
    with_block(block, |parsed| {
        each_value(&parsed.body, &mut |value| find_heredocs(block, value, &mut heredocs));
        Some(())
    })?;
    let starts = block.match_indices('\n').map(|(index, _)| index + 1);
    let code_lines = starts.filter(|start| !heredocs.iter().any(|it| (it.start..it.end).contains(start)));
    let shift = |start: usize| match &block[start..] {
        line if line.starts_with(['\r', '\n']) => None,
        line if inwards => Some(start + leading_blanks(line).len()).map(|end| (end..end, INDENT)),
        line => {
            let blanks = leading_blanks(line);
            let kept = blanks.strip_suffix(INDENT).or(blanks.strip_suffix('\t'))?;
            Some((start + kept.len()..start + blanks.len(), ""))
        }
    };
    Some(spliced(block, code_lines.filter_map(shift)))
}

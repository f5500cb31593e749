//! The stream that a report is written to. It styles lines, wraps prose, and keeps every line from being a command.

use std::io::{self, Write};
use std::ops::Range;

use anstyle::Style;
use textwrap::core::{Word, display_width};
use textwrap::wrap_algorithms::wrap_first_fit;

use crate::basics::prose::{self, MessagePart, inert, printable};
use crate::render::Listing;

/// Prose in a narrower column is harder to read than a line that the terminal breaks.
const MIN_WIDTH: usize = 40;

/// How a report is laid out, and for whom.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub listing: Listing,
    /// The number of columns to wrap prose to. Without it, each message stays on one line.
    pub width: Option<usize>,
    /// The run decides whether a pull request may be merged, so the report may speak of the merge.
    pub gates_merge: bool,
}

/// The stream, with what every part of the report needs to know while it writes.
pub struct Screen<'a> {
    out: &'a mut dyn Write,
    pub layout: Layout,
}

impl<'a> Screen<'a> {
    pub fn new(out: &'a mut dyn Write, layout: Layout) -> Self {
        Self { out, layout: Layout { width: layout.width.map(|width| width.max(MIN_WIDTH)), ..layout } }
    }

    /// Writes one line, however long: code, a diff, or a row of a table. Every line goes through here, so that no
    /// text reaches the terminal or a CI runner as a command.
    pub fn line(&mut self, parts: &[(Style, &str)]) -> io::Result<()> {
        for (style, text) in parts {
            write!(self.out, "{style}{}{style:#}", inert(&printable(text)))?;
        }
        self.blank()
    }

    /// Writes prose, wrapped to the width. The parts bring the first line's indent, and the other lines get `indent`
    /// blanks. A word or a code span is never broken, so that it can be copied and searched for.
    pub fn paragraph(&mut self, parts: &[(Style, &str)], indent: usize) -> io::Result<()> {
        let Some(width) = self.layout.width else { return self.line(parts) };
        let (mut text, mut styles) = (String::new(), Vec::new());
        for (style, part) in parts {
            let start = text.len();
            text += &printable(part);
            styles.push((*style, start..text.len()));
        }
        let blanks = " ".repeat(indent);
        for (number, line) in lines(&text, [width, width.saturating_sub(indent)]).into_iter().enumerate() {
            let mut pieces = if number == 0 { Vec::new() } else { vec![(Style::new(), blanks.as_str())] };
            for (style, part) in &styles {
                let shared = part.start.max(line.start)..part.end.min(line.end);
                pieces.extend((!shared.is_empty()).then(|| (*style, &text[shared])));
            }
            self.line(&pieces)?;
        }
        Ok(())
    }

    pub fn blank(&mut self) -> io::Result<()> {
        writeln!(self.out)
    }

    /// Whether a line with this text stays within the width.
    pub fn fits(&self, text: &str) -> bool {
        self.layout.width.is_none_or(|width| display_width(text) <= width)
    }
}

/// The stretch of `text` on each line. `widths` has the room of the first line, and of every other.
fn lines(text: &str, widths: [usize; 2]) -> Vec<Range<usize>> {
    let bounds: Vec<usize> = std::iter::once(0).chain(word_starts(text)).chain([text.len()]).collect();
    let words: Vec<Word> = bounds.windows(2).map(|pair| Word::from(&text[pair[0]..pair[1]])).collect();
    let (mut lines, mut first) = (Vec::new(), 0);
    for line in wrap_first_fit(&words, &widths.map(|width| width as f64)) {
        let (start, end) = (bounds[first], bounds[first + line.len()]);
        lines.push(start..start + text[start..end].trim_end().len());
        first += line.len();
    }
    lines
}

/// Where a line may start: at each word but the first, unless it is inside a code span.
fn word_starts(text: &str) -> impl Iterator<Item = usize> {
    let indent = text.len() - text.trim_start().len();
    let outside_code = prose::spans(text).into_iter().filter_map(|part| match part {
        MessagePart::Text(words) => Some(words),
        MessagePart::Code(_) => None,
    });
    let after_blanks = outside_code.flat_map(move |words| {
        let start = words.as_ptr().addr() - text.as_ptr().addr();
        words.match_indices(' ').map(move |(offset, _)| start + offset + 1)
    });
    after_blanks.filter(move |start| *start > indent && text[*start..].starts_with(|next| next != ' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(parts: &[&str], width: usize) -> String {
        let mut out = Vec::new();
        let parts: Vec<_> = parts.iter().map(|part| (Style::new(), *part)).collect();
        Screen::new(&mut out, Layout { width: Some(width), ..Layout::default() }).paragraph(&parts, 4).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn prose_hangs_from_its_first_line_and_code_stays_whole() {
        let text =
            wrapped(&["  fix: ", "In the module's file, write `length(split(PART, TEXT)) > 1`, and try again."], 40);
        assert_eq!(
            text,
            "  fix: In the module's file, write\n    `length(split(PART, TEXT)) > 1`, and\n    try again.\n"
        );
    }

    #[test]
    fn wide_characters_take_two_columns() {
        assert_eq!(wrapped(&[&"設定設定 ".repeat(5)], 40), "設定設定 設定設定 設定設定 設定設定\n    設定設定\n");
    }

    #[test]
    fn wrapping_loses_no_word_and_starts_no_line_with_a_command() {
        let words = ["::error::x", "##[error]", "word", "`a b`", "`", "é", "設定", "\u{a0}::x::", "\n", "", "##", "["];
        let mut random = fastrand::Rng::with_seed(27);
        for _ in 0..2_000 {
            let chosen: Vec<&str> = (0..random.usize(0..40)).filter_map(|_| random.choice(words)).collect();
            let text = chosen.join(" ");
            let shown = wrapped(&[&text], random.usize(0..80));
            let letters = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '\\', "");
            assert_eq!(letters(&shown), letters(&printable(&text)));
            assert!(shown.lines().all(|line| !line.trim_start().starts_with("::") && !line.contains("##[")), "{shown}");
        }
    }
}

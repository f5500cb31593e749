//! A line of source with a caret under the code that is meant, as rustc shows it.

use std::io;

use annotate_snippets::renderer::DEFAULT_TERM_WIDTH;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::Style;
use textwrap::core::display_width;

use super::{CYAN, PLAIN, Screen};
use crate::basics::finding::Excerpt;
use crate::basics::prose::printable;

/// The columns of a line that the caret leaves to the line number, to the code around it and to the marks of a cut.
const MARGINS: usize = 24;

/// Writes the line and its caret, which is in `colour`. A line that is too long is cut around the caret.
pub fn write(excerpt: &Excerpt, colour: Style, screen: &mut Screen) -> io::Result<()> {
    let width = screen.layout.width.unwrap_or(DEFAULT_TERM_WIDTH);
    // Escapes take columns, so they are made before the caret is placed.
    let [before, marked, after] =
        [&excerpt.before, &excerpt.marked, &excerpt.after].map(|part| printable(part).replace('\t', "    "));
    let caret = before.len()..before.len() + fitting(&marked, width - MARGINS).len();
    let snippet = Snippet::source([before, marked, after].concat())
        .line_start(excerpt.line as usize)
        .annotation(AnnotationKind::Primary.span(caret));
    let indent = if excerpt.line < 10 { " " } else { "" };
    let renderer = Renderer::plain().term_width(width - indent.len());
    let drawn = renderer.render(&[Group::with_level(Level::ERROR).element(snippet)]);
    for line in drawn.lines() {
        let Some((number, rest)) = line.split_once('|') else { continue };
        let style = if number.trim().is_empty() { colour } else { PLAIN };
        screen.line(&[(CYAN, &format!("{indent}{number}|")), (style, rest)])?;
    }
    Ok(())
}

/// The arrow before a place, which points at the bar that follows the excerpt's line number.
pub fn arrow(excerpt: Option<&Excerpt>) -> String {
    let digits = excerpt.map_or(0, |excerpt| excerpt.line.to_string().len());
    format!("{}--> ", " ".repeat(digits.max(2)))
}

/// The start of `text` that takes at most so many columns.
fn fitting(text: &str, columns: usize) -> &str {
    let mut used = 0;
    let first_past = text.char_indices().find(|(_, character)| {
        used += display_width(character.encode_utf8(&mut [0; 4]));
        used > columns
    });
    first_past.map_or(text, |(end, _)| &text[..end])
}

//! Tells from single lines where the parts of a printed plan start and end.

use super::header::{self, Opener};
use super::{Marker, diagnostic};
use crate::plans::Action;

/// The lines of a resource's attributes, and their number with the closing brace. Values are indented further.
pub fn split_body<'a>(lines: &'a [&'a str]) -> (&'a [&'a str], usize) {
    // OpenTofu prints a forgotten resource as it prints state, four columns to the left.
    let is_shifted =
        lines.first().is_some_and(|line| line.strip_prefix("    ").is_some_and(|it| !it.starts_with([' ', '}'])));
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.starts_with("     ")) {
        match line.trim_end() {
            "}" => return (&lines[..index], index + 1),
            "    }" if !is_shifted => return (&lines[..index], index + 1),
            line if is_shifted && line.starts_with("    ") => {}
            line if interrupts(line) => return (&lines[..index], index),
            _ => {}
        }
    }
    (lines, lines.len())
}

fn interrupts(line: &str) -> bool {
    Marker::parse(line).is_some_and(|(marker, _)| !matches!(marker, Marker::Init | Marker::Refresh))
        || diagnostic::severity(line).is_some()
        || Opener::parse(line).is_some()
        || header::comment(line).and_then(header::resource).is_some()
}

/// A line between a header's first comment and the opening line.
pub fn is_remark(line: &str) -> bool {
    let is_comment =
        header::comment(line).is_some_and(|it| header::resource(it).is_none_or(|it| it.action == Action::Unknown));
    is_comment || line.starts_with(" (because") || is_blank(line)
}

pub fn is_blank(line: &str) -> bool {
    line.trim_ascii_start().is_empty()
}

/// Whether the last line of a text is the start of something that would change the result.
pub fn is_start_of_more(line: &str) -> bool {
    ["Changes to Outputs:", "Error:", "│ Error:", "╷"].iter().any(|whole| whole.starts_with(line.trim_end()))
}

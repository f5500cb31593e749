//! Takes one error or warning apart: its title, its place, its addresses and its detail. The source lines are dropped.

use crate::basics::finding::Severity;
use crate::plans::Diagnostic;

/// Before 0.12 some errors have no colon: `Error refreshing state: …`, `Error loading modules: …`.
const OLDER_ERRORS: [&str; 4] = ["Error refreshing state", "Error loading ", "Error running ", "Error locking state"];
/// The first sentence of the notice that an engine prints when it panics.
const CRASHES: [&str; 2] = ["Terraform crashed!", "OpenTofu crashed!"];
/// The engine wraps its prose at 78 columns, less the box.
pub const WRAP: usize = 74;
/// A bare message has no end mark, so this bounds what is taken from the log after it.
const MAX_DETAIL_LINES: usize = 200;

/// The severity and the summary, if the line is the first of a message.
pub fn title(line: &str) -> Option<(Severity, &str)> {
    let error = line.strip_prefix("Error:").map(|summary| (Severity::Error, summary.trim()));
    let is_untitled = line.starts_with("panic: ") || is_older_error(line);
    error
        .or(line.strip_prefix("Warning:").map(|summary| (Severity::Warning, summary.trim())))
        .or(is_untitled.then(|| (Severity::Error, line.trim())))
        .or_else(|| CRASHES.into_iter().find(|crash| line.starts_with(crash)).map(|crash| (Severity::Error, crash)))
}

pub fn is_older_error(line: &str) -> bool {
    OLDER_ERRORS.iter().any(|start| line.starts_with(start))
}

/// An error or a warning, with the block that it is in, as the engine words it: `check "health"`.
pub struct Message {
    pub diagnostic: Diagnostic,
    pub block: Option<String>,
}

impl Message {
    /// Reads the message that takes all of `lines`, which start with its title and have no box.
    pub fn parse(lines: &[&str]) -> Option<Self> {
        let (severity, mut summary) = title(lines.first()?)?;
        let mut lines = &lines[1..lines.len().min(1 + MAX_DETAIL_LINES)];
        // A stack trace follows, and a message that can quote any value.
        if CRASHES.contains(&summary) {
            lines = &[];
        }
        // Windows PowerShell can break a line right after `Error:`.
        if let ("", [wrapped, rest @ ..]) = (summary, lines) {
            (summary, lines) = (wrapped.trim(), rest);
        }
        let place = lines.iter().enumerate().find_map(|(index, line)| Some((index, location(line)?)));
        // Where blank lines are kept, one ends the source, however its lines have been broken.
        let keeps_blanks = lines.first().is_some_and(|line| line.trim().is_empty());
        let (mut detail, mut addresses, mut is_in_source) = (Detail::default(), Vec::new(), false);
        for (index, line) in lines.iter().enumerate() {
            let address = line.strip_prefix("  with ");
            if let Some(address) = address.and_then(|it| it.trim_end().strip_suffix(',')).filter(|_| detail.is_empty())
            {
                addresses.push(address.to_owned());
            }
            let goes_on = line.starts_with(' ') || (keeps_blanks && detail.is_empty() && !line.is_empty());
            let is_place = address.is_some() || place.is_some_and(|(at, _)| at == index);
            is_in_source = is_place || is_snippet(line) || (is_in_source && goes_on);
            if !is_in_source {
                detail.push(line.trim_end());
            }
        }
        if addresses.is_empty()
            && let Some((at, (.., block))) = place
        {
            addresses.extend(action_of(summary, block, lines.get(at + 1).copied().unwrap_or_default()));
        }
        let place = place.map(|(_, place)| place);
        let diagnostic = Diagnostic {
            severity,
            summary: summary.to_owned(),
            detail: Some(detail.text.trim().to_owned()).filter(|detail| !detail.is_empty()),
            file: place.map(|(file, ..)| file.to_owned()),
            line: place.map(|(_, line, _)| line),
            addresses,
        };
        Some(Self { diagnostic, block: place.and_then(|(.., block)| block).map(str::to_owned) })
    }
}

/// The action that a message is about, as its module names it. The engine gives no address for one, only the `block`
/// of the action or the `source` of its trigger. `None` where that names several.
pub fn action_of(summary: &str, block: Option<&str>, source: &str) -> Option<String> {
    if let Some(labels) = block.and_then(|block| block.strip_prefix("action ")) {
        return Some(format!("action.{}", labels.replace('"', "").replace(' ', ".")));
    }
    let words = source.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c));
    let mut actions = words.filter(|word| word.starts_with("action.") && word.matches('.').count() == 2);
    actions.next().filter(|_| summary.ends_with(" action") && actions.next().is_none()).map(str::to_owned)
}

/// The file, line and block of `  on main.tf line 7, in check "health":`.
pub fn location(line: &str) -> Option<(&str, u32, Option<&str>)> {
    let (file, rest) = line.strip_prefix("  on ")?.split_once(" line ")?;
    let (number, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    Some((file, number.parse().ok()?, rest.strip_prefix(", in ").map(|block| block.trim_end().trim_end_matches(':'))))
}

/// Whether the line shows source code, or the values of its expressions.
pub fn is_snippet(line: &str) -> bool {
    let bare = line.trim_start();
    let after_number = bare.trim_start_matches(|c: char| c.is_ascii_digit());
    (after_number.len() < bare.len() && (after_number == ":" || after_number.starts_with(": ")))
        || (line.starts_with("    ") && bare.starts_with(['│', '├', '|']))
}

/// The explanation of a message, while its lines are read.
#[derive(Default)]
struct Detail<'a> {
    text: String,
    last: &'a str,
}

impl<'a> Detail<'a> {
    fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Joins what the engine wrapped, so that a mask finds its match and the text reads as in the other forms.
    fn push(&mut self, line: &'a str) {
        if line.is_empty() && self.last.is_empty() {
            return;
        }
        let is_prose = |line: &str| line.starts_with(|c: char| !c.is_whitespace());
        let first_word = line.split(' ').next().unwrap_or(line);
        let was_wrapped = is_prose(self.last) && is_prose(line) && self.last.len() + 1 + first_word.len() > WRAP;
        self.text.extend([if was_wrapped { " " } else { "\n" }, line]);
        self.last = line;
    }
}

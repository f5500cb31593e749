//! Errors and warnings as the engine prints them: in a box, bare, or as the list of `-compact-warnings`.

use super::marker::Marker;
use crate::finding::Severity;
use crate::plan::Diagnostic;
use crate::plan::read::builder::{FAILED_CHECK, PlanBuilder};
use crate::plan::read::log::BREAK;

/// The left side of a box, also as Windows PowerShell garbles it under code pages 437 and 1252.
const SIDES: [&str; 3] = ["│", "Γöé", "â”‚"];
/// The engine wraps its prose at 78 columns, less the box.
const WRAP: usize = 74;
/// A bare message has no end mark, so this bounds what is taken from the log after it.
const MAX_DETAIL_LINES: usize = 200;

/// What the lines around a bare message allow to conclude about its end.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The log has lost its blank lines.
    pub is_dense: bool,
    pub is_after_plan: bool,
}

/// Reads the messages at the start of `lines`, if there are any, and returns how many lines they take.
pub fn read(lines: &[&str], setting: Setting, builder: &mut PlanBuilder) -> Option<usize> {
    let first = *lines.first()?;
    if unboxed(first).and_then(title).is_some() {
        let inside: Vec<&str> = lines.iter().map_while(|line| unboxed(line)).collect();
        report(&inside, builder);
        Some(inside.len())
    } else if first.trim_end() == "Warnings:" {
        Some(compact(lines, builder))
    } else {
        let length = bare_length(lines, setting)?;
        report(&lines[..length], builder);
        Some(length)
    }
}

fn unboxed(line: &str) -> Option<&str> {
    SIDES.iter().find_map(|side| line.strip_prefix(side)).map(|rest| rest.strip_prefix(' ').unwrap_or(rest))
}

/// Of the message that starts at this line.
pub fn severity(line: &str) -> Option<Severity> {
    title(unboxed(line).unwrap_or(line)).map(|(severity, _)| severity)
}

fn title(line: &str) -> Option<(Severity, &str)> {
    let error = line.strip_prefix("Error:").map(|summary| (Severity::Error, summary.trim()));
    // Before 0.12 some errors have no colon: `Error refreshing state: …`, `Error loading modules: …`.
    let older = ["Error refreshing state", "Error loading ", "Error running ", "Error locking state", "panic: "];
    error
        .or(line.strip_prefix("Warning:").map(|summary| (Severity::Warning, summary.trim())))
        .or_else(|| older.iter().any(|start| line.starts_with(start)).then(|| (Severity::Error, line.trim())))
}

/// A message can quote anything, a plan included. It ends only at a line that the engine would print next.
fn bare_length(lines: &[&str], setting: Setting) -> Option<usize> {
    let (severity, summary) = title(lines.first()?)?;
    let is_authored = severity == Severity::Error || summary == FAILED_CHECK;
    let mut has_detail = false;
    for (index, pair) in lines.windows(2).enumerate() {
        let (line, is_set_apart) = (pair[1], setting.is_dense || pair[0].trim().is_empty());
        let ends = match Marker::parse(line).map(|(marker, _)| marker) {
            Some(Marker::Init | Marker::Refresh | Marker::Footer) if !is_authored => true,
            Some(
                Marker::Init
                | Marker::Refresh
                | Marker::Rule
                | Marker::Footer
                | Marker::Legend
                | Marker::OlderLegend
                | Marker::Drift,
            ) => is_set_apart,
            Some(Marker::Totals(_)) => false,
            Some(Marker::Actions | Marker::ActionsThenError | Marker::Failed) => is_set_apart && !setting.is_after_plan,
            Some(_) => !is_authored || (is_set_apart && severity != Severity::Error && !setting.is_after_plan),
            None if title(line).is_some() => {
                !is_authored || (is_set_apart && (has_detail || severity == Severity::Error))
            }
            None => line == BREAK || super::starts_json(line) || line.starts_with(['╷', '❯']),
        };
        if ends {
            return Some(index + 1);
        }
        has_detail |= !line.is_empty() && !line.starts_with(' ') && !is_snippet(line);
    }
    Some(lines.len())
}

/// `lines` start with the title.
fn report(lines: &[&str], builder: &mut PlanBuilder) {
    let Some((severity, summary)) = lines.first().and_then(|line| title(line)) else { return };
    let place =
        lines.iter().take(MAX_DETAIL_LINES).enumerate().find_map(|(index, line)| Some((index, location(line)?)));
    let mut detail = Detail::default();
    let mut is_in_snippet = false;
    for (index, line) in lines.iter().enumerate().skip(1).take(MAX_DETAIL_LINES) {
        let is_context = line.starts_with("  with ") || place.is_some_and(|(at, _)| at == index);
        is_in_snippet = is_context || is_snippet(line) || (is_in_snippet && line.starts_with(' '));
        if !is_in_snippet {
            detail.push(line.trim_end());
        }
    }
    let place = place.map(|(_, place)| place);
    let diagnostic = Diagnostic {
        severity,
        summary: summary.to_owned(),
        detail: Some(detail.text.trim().to_owned()).filter(|detail| !detail.is_empty()),
        file: place.map(|(file, ..)| file.to_owned()),
        line: place.map(|(_, line, _)| line),
        addresses: Vec::new(),
    };
    builder.report(diagnostic, place.and_then(|(.., block)| block));
}

/// The file, line and block of `  on main.tf line 7, in check "health":`.
fn location(line: &str) -> Option<(&str, u32, Option<&str>)> {
    let (file, rest) = line.strip_prefix("  on ")?.split_once(" line ")?;
    let (number, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    Some((file, number.parse().ok()?, rest.strip_prefix(", in ").map(|block| block.trim_end().trim_end_matches(':'))))
}

/// A line of source code, or of the values of its expressions.
fn is_snippet(line: &str) -> bool {
    let bare = line.trim_start();
    let after_number = bare.trim_start_matches(|c: char| c.is_ascii_digit());
    (after_number.len() < bare.len() && (after_number == ":" || after_number.starts_with(": ")))
        || (line.starts_with("    ") && bare.starts_with(['│', '├', '|']))
}

#[derive(Default)]
struct Detail<'a> {
    text: String,
    last: &'a str,
}

impl<'a> Detail<'a> {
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

fn compact(lines: &[&str], builder: &mut PlanBuilder) -> usize {
    let is_listed = |line: &&&str| line.trim().is_empty() || line.starts_with("- ") || line.starts_with("  ");
    let length = 1 + lines.iter().skip(1).take_while(is_listed).count();
    for (index, line) in lines[..length].iter().enumerate() {
        let Some(summary) = line.strip_prefix("- ") else { continue };
        let place = lines.get(index + 1).and_then(|line| location(line));
        let (file, line) = place.map(|(file, line, _)| (file.to_owned(), line)).unzip();
        let summary = summary.trim().to_owned();
        builder.report(
            Diagnostic { severity: Severity::Warning, summary, detail: None, file, line, addresses: Vec::new() },
            None,
        );
    }
    length
}

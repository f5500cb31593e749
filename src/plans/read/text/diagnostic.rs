//! Finds where each error and warning starts and ends: in a box, bare, or as the list of `-compact-warnings`.

use std::ops::Range;

use super::marker::{Marker, starts_json};
use super::message::{Message, WRAP, is_older_error, location, title};
pub use super::message::{action_of, is_snippet};
use crate::basics::finding::Severity;
use crate::plans::Diagnostic;
use crate::plans::log::BREAK;
use crate::plans::read::builder::{FAILED_CHECK, PlanBuilder};

/// The left side of a box, also as Windows PowerShell garbles it under code pages 437 and 1252.
const SIDES: [&str; 3] = ["│", "Γöé", "â”‚"];
/// The last line of a box, in the same three spellings.
const BOTTOMS: [&str; 3] = ["╵", "Γò╡", "â•µ"];
/// Windows PowerShell breaks a line of a box into no more pieces than this.
const MAX_PIECES: usize = 50;

/// What the lines around a bare message allow to conclude about its end.
#[derive(Clone, Copy)]
pub struct Surroundings {
    /// The log has lost its blank lines.
    pub is_dense: bool,
    pub is_after_plan: bool,
}

/// Reads the messages at the start of `lines`, if there are any, and returns how many lines they take.
pub fn read(lines: &[&str], setting: Surroundings, builder: &mut PlanBuilder) -> Option<usize> {
    if lines.first()?.trim_end() == "Warnings:" {
        return Some(compact(lines, builder));
    }
    let (message, length) = message_at(lines, setting)?;
    builder.report(message.diagnostic, message.block.as_deref());
    Some(length)
}

/// The message in a box at the start of `lines`, and how many lines it takes.
pub fn boxed(lines: &[&str]) -> Option<(Diagnostic, usize)> {
    boxed_message(lines).map(|(message, length)| (message.diagnostic, length))
}

/// The bare message that takes all of `lines`.
pub fn parse(lines: &[&str]) -> Option<Diagnostic> {
    Message::parse(lines).map(|message| message.diagnostic)
}

/// Every error among `lines`.
pub fn errors_in(lines: &[&str]) -> Vec<Diagnostic> {
    errors(lines).into_iter().map(|(_, error)| error).collect()
}

/// `lines` with a break in place of each line of an error.
pub fn without_errors<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let mut kept = lines.to_vec();
    for (range, _) in errors(lines) {
        kept[range].fill(BREAK);
    }
    kept
}

fn errors(lines: &[&str]) -> Vec<(Range<usize>, Diagnostic)> {
    let (mut errors, mut start) = (Vec::new(), 0);
    while start < lines.len() {
        let found = message_at(&lines[start..], Surroundings { is_dense: false, is_after_plan: false });
        let end = start + found.as_ref().map_or(1, |(_, length)| *length);
        if let Some((message, _)) = found.filter(|(message, _)| message.diagnostic.severity == Severity::Error) {
            errors.push((start..end, message.diagnostic));
        }
        start = end;
    }
    errors
}

fn message_at(lines: &[&str], setting: Surroundings) -> Option<(Message, usize)> {
    boxed_message(lines).or_else(|| {
        let length = bare_length(lines, setting)?;
        Some((Message::parse(&lines[..length])?, length))
    })
}

fn boxed_message(lines: &[&str]) -> Option<(Message, usize)> {
    unboxed(lines.first()?).and_then(title)?;
    let (mut inside, mut length) = (Vec::new(), 0);
    while let Some(start) = lines.get(length).and_then(|line| unboxed(line)) {
        let pieces = wrapped_pieces(start, &lines[length + 1..]);
        inside.push([start].iter().chain(pieces).copied().collect::<String>());
        length += 1 + pieces.len();
    }
    let inside: Vec<&str> = inside.iter().map(String::as_str).collect();
    Some((Message::parse(&inside)?, length))
}

/// The rest of a box's line that Windows PowerShell has broken, after a blank or at the width of its window.
fn wrapped_pieces<'a>(start: &str, below: &'a [&'a str]) -> &'a [&'a str] {
    let is_in_box = |line: &&str| SIDES.iter().chain(&BOTTOMS).any(|side| line.starts_with(side));
    let pieces = &below[..below.iter().take(MAX_PIECES).position(is_in_box).unwrap_or(0)];
    let is_broken = start.ends_with(' ') || start.len() > WRAP;
    // Standard output can also get in between the lines of a box.
    let is_output = |line: &&str| line.starts_with("  ") || *line == BREAK || Marker::parse(line).is_some();
    if is_broken && !pieces.iter().any(is_output) { pieces } else { &[] }
}

fn unboxed(line: &str) -> Option<&str> {
    SIDES.iter().find_map(|side| line.strip_prefix(side)).map(|rest| rest.strip_prefix(' ').unwrap_or(rest))
}

/// The severity of the message that starts at this line, if one does.
pub fn severity(line: &str) -> Option<Severity> {
    title(unboxed(line).unwrap_or(line)).map(|(severity, _)| severity)
}

/// Whether the line at `index`, which reads like a title, is part of the detail of the bare message that `lines` start
/// with. The author of a condition can start its message with any words.
pub fn is_detail(lines: &[&str], index: usize) -> bool {
    let is_in_error = severity(lines[0]) == Some(Severity::Error);
    let has_own_place = lines[index + 1..].iter().take(3).any(|line| location(line).is_some());
    // One blank line stands between the source and the detail, and two between the source and the next message.
    let follows_source = index > 2 && lines[index - 1].trim().is_empty() && is_snippet(lines[index - 2]);
    !has_own_place && (follows_source || (is_in_error && is_older_error(lines[index])))
}

/// A message can quote anything, a plan included. It ends only at a line that the engine would print next.
fn bare_length(lines: &[&str], setting: Surroundings) -> Option<usize> {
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
            None if title(line).is_some() && is_detail(lines, index + 1) => false,
            None if title(line).is_some() => {
                !is_authored || (is_set_apart && (has_detail || severity == Severity::Error))
            }
            // Windows PowerShell can break a source line in front of its brace.
            None if line == "{" && pair[0].ends_with("\" ") => false,
            None => line == BREAK || starts_json(line) || line.starts_with(['╷', '❯']),
        };
        if ends {
            return Some(index + 1);
        }
        has_detail |= !line.is_empty() && !line.starts_with(' ') && !is_snippet(line);
    }
    Some(lines.len())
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

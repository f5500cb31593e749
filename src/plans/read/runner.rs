//! Makes errors like the engine's out of what Terragrunt says, without its source lines, values and commands.

use indexmap::IndexSet;

use super::text::diagnostic;
use crate::basics::finding::Severity;
use crate::basics::prose::count;
use crate::plans::Diagnostic;
use crate::plans::log::{LoggedUnit, RunSummary};

/// Terragrunt reports this cause only after the errors that follow from it, such as "Unknown variable".
const NO_OUTPUTS: &str = "but detected no outputs";
/// How a message starts to quote a command, and what follows the command.
const COMMANDS: [(&str, &str); 2] = [("Failed to execute \"", "\" in "), ("(command: ", ") exited ")];
const MAX_LINES: usize = 200;

/// The errors of a unit whose own lines hold none. A mere notice is left out if the failure is already known.
pub fn errors(unit: &LoggedUnit, is_known_to_fail: bool) -> Vec<Diagnostic> {
    let (mut of_engine, mut in_configuration, mut causes) = (Vec::new(), Vec::new(), IndexSet::new());
    for lines in &unit.errors {
        match lines.first() {
            Some(title) if title.starts_with("Error: ") => {
                in_configuration.extend(diagnostic::parse(&without_values(lines)));
            }
            Some(first) if first.starts_with("Failed to execute ") => {
                of_engine.extend(diagnostic::errors_in(&lines[1..]));
                causes.insert(cause(lines));
            }
            // What follows the first paragraph is general advice.
            _ => causes.extend(lines.split(|line| line.trim().is_empty()).next().map(cause)),
        }
    }
    if !of_engine.is_empty() {
        return of_engine;
    }
    let mut causes: Vec<String> = causes.into_iter().filter(|cause| !cause.is_empty()).collect();
    causes.sort_by_key(|cause| !cause.contains(NO_OUTPUTS));
    match (in_configuration.first_mut(), causes.first()) {
        (None, None) => {
            let notice = unit.failure_notice.filter(|_| !is_known_to_fail);
            notice.map(|notice| from_text(&without_arguments(notice))).into_iter().collect()
        }
        (Some(first), cause) if !cause.is_some_and(|cause| cause.contains(NO_OUTPUTS)) => {
            first.detail = paragraphs(first.detail.take().into_iter().chain(causes));
            in_configuration
        }
        (first, _) => {
            let (file, line) = first.map_or((None, None), |first| (first.file.clone(), first.line));
            let effects =
                in_configuration.iter().map(|it| format!("{}: {}", it.summary, it.detail.as_deref().unwrap_or("")));
            let text = paragraphs(causes.into_iter().chain(effects)).unwrap_or_default();
            vec![Diagnostic { file, line, ..from_text(&text) }]
        }
    }
}

/// The error of a log in which only Terragrunt's summary tells of a failure.
pub fn counted_failure(summary: RunSummary) -> Diagnostic {
    let skipped =
        if summary.skipped > 0 { format!(" and {} that did not run", summary.skipped) } else { String::new() };
    from_text(&format!(
        "Terragrunt counts {}{skipped}\nThe log does not say which or why. Save Terragrunt's errors too, with 2>&1.",
        count(summary.failed, "failed unit")
    ))
}

/// An error whose summary is the first sentence of `text`.
fn from_text(text: &str) -> Diagnostic {
    let end = [". ", "\n"].iter().filter_map(|end| text.find(end)).min().unwrap_or(text.len());
    let (summary, rest) = text.split_at(end);
    Diagnostic {
        severity: Severity::Error,
        summary: summary.trim().trim_end_matches(':').to_owned(),
        detail: paragraphs([rest.trim_start_matches('.').trim().to_owned()]),
        file: None,
        line: None,
        addresses: Vec::new(),
    }
}

fn paragraphs(texts: impl IntoIterator<Item = String>) -> Option<String> {
    let texts: Vec<String> = texts.into_iter().filter(|text| !text.is_empty()).collect();
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}

fn cause(lines: &[&str]) -> String {
    let kept = without_values(lines).into_iter().filter(|line| !diagnostic::is_snippet(line)).take(MAX_LINES);
    let text = without_arguments(kept.map(str::trim_end).collect::<Vec<_>>().join("\n").trim());
    // The folders in Terragrunt's cache have long names that tell nothing.
    match text.split_once("/.terragrunt-cache/") {
        Some((start, rest)) => format!("{start}{}", rest.trim_start_matches(|c: char| !c.is_whitespace())),
        None => text,
    }
}

/// Below a source line, Terragrunt prints `with local.password as "…".`, on one line or as one line for each part.
fn without_values<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let (mut kept, mut rest) = (Vec::new(), lines.iter());
    while let Some(line) = rest.next() {
        if line.trim() == "with" {
            rest.find(|line| line.trim() == ".");
        } else if !line.starts_with("with ") {
            kept.push(*line);
        } else if !line.trim_end().ends_with('.') {
            rest.find(|line| line.trim_end().ends_with('.'));
        }
    }
    kept
}

/// A command's arguments can hold a secret, as `-var` and a hook's script do, so only the program's name stays.
fn without_arguments(text: &str) -> String {
    let mut text = text.to_owned();
    for (before, after) in COMMANDS {
        let Some((start, rest)) = text.split_once(before) else { continue };
        let program = rest.split([' ', '"', ')', '\n']).next().unwrap_or_default();
        let end = rest.rfind(after).map_or("", |end| &rest[end..]);
        text = format!("{start}{before}{program} …{end}");
    }
    text
}

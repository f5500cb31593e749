//! Gives each of Terragrunt's errors to the unit that it is about, once.
//!
//! Terragrunt reports a failure as it happens, with the unit's prefix, and then twice more in lists without any.

use foldhash::HashSet;

use super::places::{Places, UNNAMED};
use super::{BREAK, LoggedUnit};

/// Of each unit.
const MAX_ERRORS: usize = 100;
/// The words of the messages that only say that a unit failed.
const NOTICES: [&str; 5] = [
    " invocation failed in ",
    " has finished with an error",
    "Unable to determine underlying exit code",
    "] exit status ",
    "Run failed",
];
/// The words of the messages that say that a unit was not run.
const SKIPS: [&str; 4] =
    ["' did not run due to ", " just finished with an error", "Cannot process module ", "Cannot process unit "];

/// An item in a list of errors.
pub struct ListedError<'a> {
    /// The position of the unit in whose name the list was printed.
    pub unit: usize,
    pub lines: Vec<&'a str>,
}

/// Whether a message is the heading of a list of errors.
pub fn opens_list(message: &str) -> bool {
    message.trim_end().ends_with("error occurred:") || message.trim_end().ends_with("errors occurred:")
}

impl<'a> LoggedUnit<'a> {
    /// Takes a message at the level `error`.
    pub(super) fn fail(&mut self, lines: Vec<&'a str>) {
        let Some(&first) = lines.first() else { return };
        if self.name.is_some() && SKIPS.iter().any(|words| first.contains(words)) {
            self.is_skipped = true;
        } else if opens_list(first) || NOTICES.iter().chain(&SKIPS).any(|words| first.contains(words)) {
            self.failure_notice.get_or_insert(first);
        } else if self.errors.len() < MAX_ERRORS {
            self.errors.push(lines);
        }
    }
}

/// Gives each distinct item to its unit.
pub fn distribute<'a>(items: Vec<ListedError<'a>>, places: &mut Places<'a>) {
    let titles = places.units.iter().flat_map(|unit| &unit.errors).filter_map(|lines| lines.first().copied());
    let summaries: HashSet<&str> = titles.filter_map(|title| title.strip_prefix("Error: ")).map(str::trim).collect();
    let mut seen = HashSet::default();
    for ListedError { unit, mut lines } in items {
        while lines.pop_if(|line| line.trim().is_empty()).is_some() {}
        let Some(&first) = lines.first() else { continue };
        // An error in a configuration comes again as `file:2,16-26: Summary; Detail`.
        let summary = first.split_once("; ").and_then(|(start, _)| start.rsplit_once(": ")).map(|(_, it)| it);
        if summary.is_some_and(|summary| summaries.contains(summary)) || !seen.insert(lines.clone()) {
            continue;
        }
        let position = if unit == UNNAMED { unit_of(&lines, places).unwrap_or(UNNAMED) } else { unit };
        places.units[position].fail(lines);
    }
    if let [unnamed, named @ ..] = &mut places.units[..] {
        if named.iter().any(|unit| unit.has_failed()) {
            unnamed.failure_notice = None;
        }
        remove_quoted_errors(unnamed, named);
    }
}

/// The first path in an item that belongs to a unit names the unit that failed, unless it is named as a dependency.
fn unit_of<'a>(lines: &[&'a str], places: &mut Places<'a>) -> Option<usize> {
    let first = *lines.first()?;
    if first.starts_with("Failed to execute ") {
        let (_, folder) = lines.iter().find_map(|line| line.rsplit_once("\" in ")).or(first.rsplit_once(" in "))?;
        return places.find(folder.trim());
    }
    let text = first.split_once(" is a dependency of ").map_or(first, |(_, rest)| rest);
    let quoted = text.strip_prefix("Unit '").and_then(|rest| rest.split_once("' ")).map(|(path, _)| path);
    let words = text.split(' ').map(|word| word.trim_matches(['\'', '"', '[', ']', ',', ':']));
    quoted.into_iter().chain(words.filter(|word| word.contains(['/', '\\']))).find_map(|path| places.find(path))
}

/// Without prefixes, an engine's error stands among the output of all units, where it would fail the wrong one. The
/// list quotes it under its own unit.
fn remove_quoted_errors(unnamed: &mut LoggedUnit, named: &[LoggedUnit]) {
    let quoted: HashSet<&str> = named.iter().flat_map(|unit| &unit.errors).flatten().map(|line| line.trim()).collect();
    if quoted.is_empty() {
        return;
    }
    let mut is_in_quote = false;
    for line in &mut unnamed.lines {
        let is_title = line.starts_with("Error:") || line.starts_with("│ Error:");
        is_in_quote = (is_in_quote || is_title) && (line.trim().is_empty() || quoted.contains(line.trim()));
        if is_in_quote {
            *line = BREAK;
        }
    }
}

//! Takes a saved log apart, so that the readers of plans and applies see only what the engine printed.
//!
//! A **runner** is a program that runs the engine in several folders: Terragrunt or Terramate. A [`LoggedUnit`] is one of
//! those folders, with the engine's lines and what the runner said about it. A [`Log`] is all the units of one file.
//!
//! A file goes through three steps. [`decode`] makes it text. [`plain`] takes out colour and rewrites Terragrunt's
//! JSON format as its default one. [`Log::read`] takes off each line's prefixes and sorts the lines by unit. Once a
//! reader has made plans or applies of each unit, [`assemble`] names them and adds those that the log lacks.

mod failures;
mod json;
mod places;
mod prefix;
mod record;
mod sorter;
mod stacks;
mod summary;
mod terramate;

use std::borrow::Cow;

pub use json::has_json_records;
pub use stacks::{Absence, LoggedStack, Naming, UnitStacks, assemble, number};
pub use summary::RunSummary;

/// The most stacks that one file may hold.
pub const MAX_STACKS: usize = 10_000;
const MAX_LINES: usize = 20_000_000;
/// Words by which an engine's output is known.
const ENGINE_WORDS: [&str; 6] = ["\"format_version\"", "\"@level\"", "Plan: ", "No changes", " complete!", "Error: "];

/// Stands where another program spoke, so that what follows is not taken for more of the engine's message.
pub const BREAK: &str = "\u{c}";

/// Why a file cannot be read as a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Empty,
    Gzip,
    Binary,
    /// A part is in UTF-8 and a part in UTF-16, as where two programs wrote to one file.
    MixedEncodings,
    /// The limit, and what it counts.
    OverLimit(usize, &'static str),
}

/// The lines of one file, by unit.
pub struct Log<'a> {
    /// The first has no name, and takes the lines that name no unit.
    pub units: Vec<LoggedUnit<'a>>,
    /// How many units the runner said that it would run.
    pub announced: usize,
    /// What Terragrunt counted at the end of its run.
    pub summary: Option<RunSummary>,
}

/// What a log holds about one folder in which the engine ran.
#[derive(Default)]
pub struct LoggedUnit<'a> {
    pub name: Option<&'a str>,
    /// What the engine printed.
    pub lines: Vec<&'a str>,
    /// The positions in `lines` at which the runner gave up an attempt and started another.
    pub retries: Vec<usize>,
    /// The runner's messages that say what went wrong, each as its lines. They can quote source code and commands.
    pub errors: Vec<Vec<&'a str>>,
    /// The first message that says that the unit failed, and not why.
    pub failure_notice: Option<&'a str>,
    /// The runner has shown that the command itself ran here, and not only `init`.
    pub has_output: bool,
    /// The runner said that it would run the unit.
    pub is_announced: bool,
    /// The runner did not run the unit, because another one failed.
    pub is_skipped: bool,
    /// Terragrunt put mock values in place of the outputs of a dependency. The number is how many lines without a
    /// prefix came before it said so.
    pub mocks_from: Option<usize>,
    /// The level of the unit's last line in Terragrunt's log.
    level: &'a str,
}

/// A file in UTF-8, or in UTF-16 with a byte order mark, as text.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Refusal> {
    if bytes.starts_with(&[0x1f, 0x8b]) {
        return Err(Refusal::Gzip);
    }
    let (text, encoding, _) = encoding_rs::UTF_8.decode(bytes);
    if text.trim_start().is_empty() {
        return Err(Refusal::Empty);
    }
    // A printed value can hold a few zero bytes.
    if text.bytes().take(8_192).filter(|byte| *byte == 0).count() > 16 {
        return Err(Refusal::Binary);
    }
    // The part in the other encoding would pass for noise, and any error, plan or secret in it would be missed.
    let is_mixed = if encoding == encoding_rs::UTF_8 { has_utf16_line(bytes) } else { has_utf8_output(bytes) };
    if is_mixed { Err(Refusal::MixedEncodings) } else { Ok(text) }
}

/// No line that an engine prints starts with a zero byte.
fn has_utf16_line(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, b"\0\n\0").is_some()
}

fn has_utf8_output(bytes: &[u8]) -> bool {
    ENGINE_WORDS.iter().any(|words| memchr::memmem::find(bytes, words.as_bytes()).is_some())
}

/// The text in the form that [`Log::read`] takes.
pub fn plain(text: &str) -> Cow<'_, str> {
    if has_json_records(text) {
        return Cow::Owned(prefix::without_colour(&json::in_default_format(text)).into_owned());
    }
    prefix::without_colour(text)
}

impl<'a> Log<'a> {
    /// Sorts the lines of a text that [`plain`] has given.
    pub fn read(text: &'a str) -> Result<Self, Refusal> {
        let mut sorter = sorter::Sorter::run(text, terramate::StackHeadings::Apart)?;
        if sorter.terramate.ran_in_parallel() {
            sorter = sorter::Sorter::run(text, terramate::StackHeadings::Mixed)?;
        }
        Ok(sorter.finish())
    }

    /// How many units the log should account for.
    pub fn expected(&self) -> usize {
        match self.summary {
            // Some releases announce the units that they then exclude.
            Some(summary) => summary.due().max(self.announced.saturating_sub(summary.excluded)),
            None => self.announced,
        }
    }

    /// Whether the lines of `unit` may come from several units, as they do where the runner prints no prefixes.
    pub fn is_mixed(&self, unit: &LoggedUnit) -> bool {
        unit.name.is_none() && self.expected() > 1
    }

    /// Whether Terragrunt says that every unit succeeded in the end, so that any failure in the log was retried.
    pub fn all_succeeded(&self) -> bool {
        self.summary.is_some_and(|summary| summary.succeeded > 0 && summary.succeeded == summary.due())
    }
}

impl LoggedUnit<'_> {
    /// Whether the runner says that the unit failed.
    pub fn has_failed(&self) -> bool {
        !self.errors.is_empty() || self.failure_notice.is_some()
    }

    /// Undoes the indentation of a text that was quoted as a whole.
    fn dedent(&mut self) {
        let mut margin = usize::MAX;
        for line in self.lines.iter().filter(|line| !line.trim_ascii().is_empty()) {
            margin = margin.min(line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count());
            if margin == 0 {
                return;
            }
        }
        for line in self.lines.iter_mut().filter(|line| **line != BREAK) {
            *line = line.get(margin..).unwrap_or("");
        }
    }
}

#[cfg(test)]
mod tests;

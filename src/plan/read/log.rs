//! Takes off what CI systems, `TF_LOG` and Terragrunt put around the engine's output, and sorts it by unit.

use std::borrow::Cow;

use foldhash::HashMap;

use super::MAX_PLANS;
use super::fault::Fault;
use crate::finding::Severity;
use crate::plan::Diagnostic;

const MAX_LINES: usize = 20_000_000;
const MAX_ERRORS: usize = 100;
const LEVELS: [&str; 5] = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR"];

/// Stands where another program spoke, so that what follows is not taken for more of the engine's message.
pub const BREAK: &str = "\u{c}";

#[derive(Default)]
pub struct Log<'a> {
    /// The first has no name, and takes the lines that name no unit.
    pub units: Vec<Unit<'a>>,
    /// The units that Terragrunt says it will run.
    pub queue: Vec<&'a str>,
    positions: HashMap<&'a str, usize>,
    is_in_queue: bool,
    is_in_step_header: bool,
    /// With `-detailed-exitcode`, some releases of Terragrunt report changes as an error.
    saw_exit_for_changes: bool,
    saw_exit_for_error: bool,
}

#[derive(Default)]
pub struct Unit<'a> {
    pub name: Option<&'a str>,
    pub lines: Vec<&'a str>,
    /// What Terragrunt or a wrapper script said went wrong.
    pub errors: Vec<Diagnostic>,
    /// Terragrunt labelled some of the lines as the command's own output, as opposed to that of `init`.
    pub has_output: bool,
    level: &'a str,
}

/// A line of Terragrunt's log.
struct Record<'a> {
    level: &'a str,
    unit: Option<&'a str>,
    /// The engine printed the text.
    is_forwarded: bool,
    text: &'a str,
}

/// Takes out colour and cursor sequences. Any other escape stays, since it must not swallow the text after it.
pub fn without_colour(text: &str) -> Cow<'_, str> {
    if memchr::memchr(0x1b, text.as_bytes()).is_none() {
        return Cow::Borrowed(text);
    }
    let mut pieces = text.split('\u{1b}');
    let mut plain = String::with_capacity(text.len());
    plain.extend(pieces.next());
    for piece in pieces {
        let parameters =
            piece.strip_prefix('[').map(|it| it.trim_start_matches(|c| matches!(c, '0'..='9' | ';' | '?')));
        match parameters.and_then(|rest| rest.strip_prefix(|c: char| c.is_ascii_alphabetic())) {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\u{1b}", piece]),
        }
    }
    Cow::Owned(plain)
}

impl<'a> Log<'a> {
    pub fn read(text: &'a str) -> Result<Self, Fault> {
        let ending = if text.contains('\n') { b'\n' } else { b'\r' };
        let count = memchr::memchr_iter(ending, text.as_bytes()).count();
        if count > MAX_LINES {
            return Err(Fault::OverLimit(MAX_LINES, "lines"));
        }
        let mut log =
            Self { units: vec![Unit { lines: Vec::with_capacity(count + 1), ..Unit::default() }], ..Self::default() };
        let mut start = 0;
        for end in memchr::memchr_iter(ending, text.as_bytes()).chain([text.len()]) {
            log.take(text[start..end].trim_end_matches('\r'));
            start = end + 1;
            if log.units.len() > MAX_PLANS || log.queue.len() > MAX_PLANS {
                return Err(Fault::OverLimit(MAX_PLANS, "plans"));
            }
        }
        for unit in &mut log.units {
            unit.dedent();
            if log.saw_exit_for_changes && !log.saw_exit_for_error {
                unit.errors.clear();
            }
        }
        Ok(log)
    }

    fn take(&mut self, line: &'a str) {
        // Values are always indented, so nothing in one can pass for a prefix.
        if line.starts_with("   ") && !self.is_in_step_header {
            return self.units[0].lines.push(line);
        }
        let line = without_timestamps(line);
        if self.is_in_step_header || line.starts_with("##[group]Run ") {
            // The runner echoes the step's script and environment.
            self.is_in_step_header = !line.starts_with("##[endgroup]");
            return self.units[0].lines.push(BREAK);
        }
        if self.is_in_queue && self.take_queued(line) {
            return;
        }
        if let Some(record) = Record::parse(line) {
            return self.take_record(record);
        }
        self.note_exit(line);
        if let Some(message) = line.strip_prefix("::error::").or(line.strip_prefix("##[error]"))
            && ["Terraform", "OpenTofu"].iter().any(|name| message.strip_prefix(name) == Some(" exited with code 1."))
        {
            self.saw_exit_for_error = true;
            self.units[0].fail(message);
        }
        self.units[0].lines.push(if is_chatter(line) { BREAK } else { line });
    }

    fn take_record(&mut self, record: Record<'a>) {
        let is = |level: &str| record.level.eq_ignore_ascii_case(level);
        if !record.is_forwarded {
            self.note_exit(record.text);
            let announces =
                ["will be processed in the following order", "queue will be processed", "units will be run"];
            self.is_in_queue = announces.iter().any(|words| record.text.contains(words))
                || (record.text.starts_with("- Unit ") && self.take_queued(record.text));
        }
        let position = record.unit.map_or(0, |name| {
            *self.positions.entry(name).or_insert_with(|| {
                self.units.push(Unit { name: Some(name), ..Unit::default() });
                self.units.len() - 1
            })
        });
        let unit = &mut self.units[position];
        // Terragrunt drops the blank lines that set the engine's messages apart.
        if std::mem::replace(&mut unit.level, record.level) != record.level || !record.is_forwarded {
            unit.lines.push(BREAK);
        }
        unit.has_output |= is("stdout");
        if record.is_forwarded || record.text.starts_with("Downloading Terraform configurations") {
            unit.lines.push(if is_chatter(without_timestamps(record.text)) { BREAK } else { record.text });
        } else if is("error") {
            unit.fail(record.text);
        }
    }

    /// Returns whether the line is part of the list of units.
    fn take_queued(&mut self, line: &'a str) -> bool {
        let entry = line.strip_prefix("- Unit ").or(line.strip_prefix("- Module "));
        self.queue.extend(entry.map(str::trim).filter(|name| !self.queue.contains(name)));
        self.is_in_queue = entry.is_some() || line.trim().is_empty() || line.starts_with("Group ");
        entry.is_some()
    }

    fn note_exit(&mut self, line: &str) {
        self.saw_exit_for_changes |= line.trim_end().ends_with("exit status 2");
        self.saw_exit_for_error |= line.trim_end().ends_with("exit status 1");
    }
}

impl Unit<'_> {
    fn fail(&mut self, message: &str) {
        if self.errors.len() < MAX_ERRORS {
            let summary = message.trim().trim_end_matches(':').to_owned();
            self.errors.push(Diagnostic {
                severity: Severity::Error,
                summary,
                detail: None,
                file: None,
                line: None,
                addresses: Vec::new(),
            });
        }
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
        self.lines.iter_mut().filter(|line| **line != BREAK).for_each(|line| *line = line.get(margin..).unwrap_or(""));
    }
}

impl<'a> Record<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        match line.as_bytes().first()? {
            b'0'..=b'9' => Self::pretty(line),
            b't' => Self::key_value(line),
            b'[' => Self::bracketed(line),
            _ => None,
        }
    }

    /// `15:44:24.024 STDOUT [unit] terraform: text`
    fn pretty(line: &'a str) -> Option<Self> {
        let (level, rest) = word(after_pattern(line, "00:00:00.000 ")?);
        if !LEVELS.contains(&level) && level != "STDOUT" && level != "STDERR" {
            return None;
        }
        let rest = rest.trim_start();
        let (unit, rest) = bracket(rest).map_or((None, rest), |(unit, rest)| (Some(unit), rest));
        let (program, text) = word(rest);
        let is_engine = level.starts_with("STD") || program.contains("terraform") || program.contains("tofu");
        let is_forwarded = is_engine && program.ends_with(':');
        let text = if is_forwarded { text } else { rest };
        Some(Self { level, unit, is_forwarded: is_forwarded || level.starts_with("STD"), text })
    }

    /// `time=… level=stdout prefix=unit tf-path=terraform msg=text`. Older releases put the prefix last.
    fn key_value(line: &'a str) -> Option<Self> {
        let (fields, text) = line.strip_prefix("time=")?.split_once(" msg=")?;
        let field = |key: &str| fields.split(' ').find_map(|field| field.strip_prefix(key));
        let is_forwarded = field("tf-path=").or(field("binary=")).is_some();
        Some(Self { level: field("level=")?, unit: field("prefix=").filter(|it| *it != "."), is_forwarded, text })
    }

    /// `[terragrunt] [folder] 2019/12/30 16:52:07 text`, or `[unit] text` for the engine's output.
    fn bracketed(line: &'a str) -> Option<Self> {
        let (name, text) = bracket(line).filter(|(name, _)| !LEVELS.contains(name) && !name.contains('"'))?;
        if name == "terragrunt" {
            let text = bracket(text).map_or(text, |(_, text)| text);
            let text = after_pattern(text, "0000/00/00 00:00:00 ").unwrap_or(text);
            return Some(Self { level: "", unit: None, is_forwarded: false, text });
        }
        // act puts the job's name and a bar in front of a step's output.
        let (unit, text) = text
            .trim_start()
            .strip_prefix('|')
            .map_or((Some(name), text), |it| (None, it.strip_prefix(' ').unwrap_or(it)));
        Some(Self { level: "", unit, is_forwarded: true, text })
    }
}

/// Workflow commands, the runner's own lines and `TF_LOG`.
fn is_chatter(line: &str) -> bool {
    ["##[", "[command]", "::debug::", "::set-output ", "::group::", "::endgroup::"]
        .iter()
        .any(|it| line.starts_with(it))
        || bracket(line).is_some_and(|(level, _)| LEVELS.contains(&level))
}

fn without_timestamps(line: &str) -> &str {
    // `gh run view --log` starts with the job and the step.
    let mut rest = match line.splitn(3, '\t').nth(2) {
        Some(rest) if after_timestamp(rest).is_some() => rest,
        _ => line,
    };
    while let Some(after) = after_timestamp(rest) {
        rest = after;
    }
    rest.trim_start_matches('\u{feff}')
}

fn after_timestamp(line: &str) -> Option<&str> {
    let line = line.trim_start_matches('\u{feff}');
    let bare = line.strip_prefix('[').unwrap_or(line);
    if after_pattern(bare, "0000-00-00T00:00:00").is_some() {
        let rest = word(line).1;
        // GitLab adds the number and kind of the stream.
        return ["00O ", "00E ", "00O+", "00E+"].iter().find_map(|it| after_pattern(rest, it)).or(Some(rest));
    }
    ["0000/00/00 00:00:00 ", "[00:00:00] ", "00:00:00  "].iter().find_map(|pattern| after_pattern(line, pattern))
}

/// In `pattern`, a zero stands for any digit.
fn after_pattern<'a>(text: &'a str, pattern: &str) -> Option<&'a str> {
    let fits = |(byte, wanted): (u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    text.bytes().zip(pattern.bytes()).all(fits).then(|| text.get(pattern.len()..)).flatten()
}

fn word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

/// Splits `[inside] rest`.
fn bracket(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('[')?;
    text.split_once("] ").or(text.strip_suffix(']').map(|inside| (inside, ""))).filter(|(inside, _)| !inside.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn units(text: &str) -> Vec<(Option<&str>, Vec<&str>)> {
        let lines = |unit: Unit<'static>| unit.lines.into_iter().filter(|line| *line != BREAK).collect::<Vec<_>>();
        let log = Log::read(text.to_owned().leak()).unwrap();
        log.units.into_iter().map(|unit| (unit.name, lines(unit))).filter(|(_, lines)| !lines.is_empty()).collect()
    }

    #[test]
    fn each_kind_of_prefix_comes_off() {
        for (prefix, unit) in [
            ("2025-03-04T10:15:30.1234567Z ", None),
            ("plan (dev)\tRun plan\t\u{feff}2025-03-04T10:15:30.1234567Z ", None),
            ("[2025-03-04T10:15:30.123Z] ", None),
            ("2025-03-04T10:15:30.123456Z 01O ", None),
            ("10:15:30  ", None),
            ("[CI/plan]   | ", None),
            ("    ", None),
            ("10:15:30.123 STDOUT tofu: ", None),
            ("2025-03-04T10:15:30.1234567Z 10:15:30.123 STDOUT [my app] terraform: ", Some("my app")),
            ("time=2025-03-04T10:15:30Z level=stdout prefix=app tf-path=tofu msg=", Some("app")),
            ("[/work/app] ", Some("/work/app")),
        ] {
            assert_eq!(units(&format!("{prefix}Plan:\r\n{prefix}  + a")), [(unit, vec!["Plan:", "  + a"])], "{prefix}");
        }
    }

    #[test]
    fn what_the_runner_echoes_is_dropped() {
        let log = "##[group]Run echo\nenv:\n  PLAN: x\nNo changes.\n##[endgroup]\n2026/01/02 03:04:05 [TRACE] x\nreal";
        assert_eq!(units(log), [(None, vec!["real"])]);
    }

    #[test]
    fn an_escape_that_is_no_colour_swallows_nothing() {
        assert_eq!(without_colour("\u{1b}[1;31ma\u{1b}]0;b\nc\u{1b}[0m"), "a\u{1b}]0;b\nc");
    }
}

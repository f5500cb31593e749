//! One line of Terragrunt's log, in each of the formats that are text.

use super::prefix::{LEVELS, after_pattern, bracket, word};

/// The levels as the bare format shortens them.
const BARE_LEVELS: [(&str, &str); 8] = [
    ("TRAC", "trace"),
    ("DEBU", "debug"),
    ("INFO", "info"),
    ("WARN", "warn"),
    ("ERRO", "error"),
    ("FATA", "error"),
    ("STDO", "stdout"),
    ("STDE", "stderr"),
];
/// The default format pads a level to this width.
const LEVEL_WIDTH: usize = "STDOUT".len();

/// A line that Terragrunt has put its prefix on.
pub struct PrefixedLine<'a> {
    pub level: &'a str,
    pub unit: Option<&'a str>,
    /// The engine printed the text, and Terragrunt passed it on.
    pub is_forwarded: bool,
    pub text: &'a str,
}

impl<'a> PrefixedLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        match line.as_bytes().first()? {
            b'0'..=b'9' => Self::pretty(line),
            b't' => Self::key_value(line),
            b'[' => Self::bracketed(line),
            b'A'..=b'Z' => Self::bare(line),
            _ => None,
        }
    }

    pub fn has_level(&self, level: &str) -> bool {
        self.level.eq_ignore_ascii_case(level)
    }

    /// `15:44:24.024 STDOUT [unit] terraform: text`
    fn pretty(line: &'a str) -> Option<Self> {
        let (level, padded) = word(after_pattern(line, "00:00:00.000 ")?);
        if !LEVELS.contains(&level) && level != "STDOUT" && level != "STDERR" {
            return None;
        }
        let (unit, rest) = match bracket(padded.trim_start()) {
            Some((unit, rest)) => (Some(unit), rest),
            None => (None, padded.strip_prefix(&"      "[level.len()..LEVEL_WIDTH]).unwrap_or(padded.trim_start())),
        };
        let (program, after_program) = word(rest);
        let is_output = level.starts_with("STD");
        let names_engine =
            program.ends_with(':') && (is_output || program.contains("terraform") || program.contains("tofu"));
        let text = if names_engine { after_program } else { rest };
        Some(Self { level, unit, is_forwarded: names_engine || is_output, text })
    }

    /// `time=… level=stdout prefix=unit tf-path=terraform msg=text`. Older releases put the prefix last.
    fn key_value(line: &'a str) -> Option<Self> {
        let (fields, text) = line.strip_prefix("time=")?.split_once(" msg=")?;
        let field = |key: &str| fields.split(' ').find_map(|field| field.strip_prefix(key));
        let is_forwarded = field("tf-path=").or(field("binary=")).is_some();
        Some(Self { level: field("level=")?, unit: field("prefix=").filter(|it| *it != "."), is_forwarded, text })
    }

    /// `ERRO[0001] text prefix=[unit]`. In this format the engine's output has no prefix.
    fn bare(line: &'a str) -> Option<Self> {
        let rest = after_pattern(line.get(4..)?, "[0000] ")?;
        let (_, level) = BARE_LEVELS.into_iter().find(|(short, _)| line.starts_with(short))?;
        let named = rest.trim_end().strip_suffix(']').and_then(|rest| rest.rsplit_once(" prefix=["));
        let (text, unit) = named.map_or((rest, None), |(text, unit)| (text.trim_end_matches('\t'), Some(unit)));
        Some(Self { level, unit, is_forwarded: level.starts_with("std"), text })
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
        let (unit, text) = match text.trim_start().strip_prefix('|') {
            Some(output) => (None, output.strip_prefix(' ').unwrap_or(output)),
            None => (Some(name), text),
        };
        Some(Self { level: "", unit, is_forwarded: true, text })
    }
}

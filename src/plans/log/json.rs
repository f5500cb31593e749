//! Rewrites Terragrunt's JSON log format as its default one, so that one reader serves both.
//!
//! A record holds whatever piece of the engine's output Terragrunt had just read, which can end within a line.

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::prefix::without_timestamps;

/// Terragrunt ends each piece with this sequence, even in the middle of another.
const RESET: &str = "\u{1b}[0m";
const FIRST_KEYS: [&str; 3] = ["{\"time\":", "{\"level\":", "{\"executedCommandArgs\":"];

#[derive(Deserialize)]
struct JsonRecord {
    level: String,
    msg: String,
    #[serde(rename = "working-dir")]
    folder: Option<String>,
    /// Older releases name the unit here.
    prefix: Option<String>,
    /// Set where the engine printed the message.
    #[serde(rename = "tf-command-args")]
    arguments: Option<IgnoredAny>,
    /// Set where the engine printed the message, in the releases that write one record for each line.
    #[serde(rename = "executedCommandArgs")]
    older_arguments: Option<Vec<String>>,
}

/// Whether any line of the text is a record in Terragrunt's JSON format.
pub fn has_json_records(text: &str) -> bool {
    let key = memchr::memmem::Finder::new("\"msg\":");
    let mut rest = text;
    while let Some(found) = key.find(rest.as_bytes()) {
        let start = rest[..found].rfind('\n').map_or(0, |end| end + 1);
        let end = rest[found..].find('\n').map_or(rest.len(), |length| found + length);
        if parse(&rest[start..end]).is_some() {
            return true;
        }
        rest = &rest[end..];
    }
    false
}

/// The text with each JSON record as lines of the default format. Other lines stay as they are.
pub fn in_default_format(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    // For each prefix, the start of a line whose end is still to come.
    let mut unfinished: IndexMap<String, String> = IndexMap::new();
    for line in text.lines() {
        let Some(record) = parse(line) else {
            out.extend([line, "\n"]);
            continue;
        };
        let (prefix, message) = (record.prefix_in_default_format(), record.msg.strip_suffix(RESET));
        let message = message.unwrap_or(&record.msg);
        if record.level.starts_with("std") {
            let pending = unfinished.entry(prefix.clone()).or_default();
            for piece in message.split_inclusive('\n') {
                pending.push_str(piece);
                if piece.ends_with('\n') {
                    out.extend([&prefix, &std::mem::take(pending)].map(String::as_str));
                }
            }
        } else if record.is_forwarded() {
            for line in message.strip_suffix('\n').unwrap_or(message).split('\n') {
                out.extend([&prefix, line, "\n"]);
            }
        } else {
            out.extend([&prefix, message, "\n"]);
        }
    }
    for (prefix, pending) in unfinished.iter().filter(|(_, pending)| !pending.is_empty()) {
        out.extend([prefix, pending, "\n"]);
    }
    out
}

fn parse(line: &str) -> Option<JsonRecord> {
    let line = without_timestamps(line);
    if FIRST_KEYS.iter().any(|key| line.starts_with(key)) { serde_json::from_str(line).ok() } else { None }
}

impl JsonRecord {
    fn is_forwarded(&self) -> bool {
        self.arguments.is_some() || self.older_arguments.is_some() || self.level.starts_with("std")
    }

    fn prefix_in_default_format(&self) -> String {
        let level = match (self.older_arguments.as_deref(), self.level.as_str()) {
            // Those releases log all of the engine's output at the level `error`.
            (Some([command, ..]), _) if command == "init" => "INFO",
            (Some(_), _) | (None, "stdout") => "STDOUT",
            (None, "stderr") => "STDERR",
            (None, "error" | "fatal" | "panic") => "ERROR",
            (None, "warn" | "warning") => "WARN",
            (None, _) => "INFO",
        };
        let unit = self.prefix.as_ref().or(self.folder.as_ref()).filter(|unit| !matches!(unit.as_str(), "" | "."));
        let unit = unit.map(|unit| format!("[{}] ", unit.replace(['\n', '\r'], " "))).unwrap_or_default();
        format!("00:00:00.000 {level:6} {unit}{}", if self.is_forwarded() { "terraform: " } else { "" })
    }
}

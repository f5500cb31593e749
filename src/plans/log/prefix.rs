//! What terminals and CI systems add to each line: colour, timestamps and lines of their own.

use std::borrow::Cow;

/// The levels of `TF_LOG` and of Terragrunt's own messages.
pub const LEVELS: [&str; 5] = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR"];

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

/// Whether the line is a workflow command, one of the Actions runner's own, or from `TF_LOG`.
pub fn is_chatter(line: &str) -> bool {
    let starts = ["##[", "[command]", "::debug::", "::set-output ", "::group::", "::endgroup::"];
    starts.iter().any(|start| line.starts_with(start)) || bracket(line).is_some_and(|(it, _)| LEVELS.contains(&it))
}

/// Takes off the timestamps of GitHub Actions, GitLab and Jenkins.
pub fn without_timestamps(line: &str) -> &str {
    // `gh run view --log` starts with the job and the step.
    let mut rest = match memchr::memchr_iter(b'\t', line.as_bytes()).nth(1).map(|tab| &line[tab + 1..]) {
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

/// The rest of a text that starts with `pattern`, in which a zero stands for any digit.
pub fn after_pattern<'a>(text: &'a str, pattern: &str) -> Option<&'a str> {
    let fits = |(byte, wanted): (u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    if text.bytes().zip(pattern.bytes()).all(fits) { text.get(pattern.len()..) } else { None }
}

/// Splits at the first blank.
pub fn word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

/// Splits `[inside] rest`.
pub fn bracket(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('[')?;
    text.split_once("] ").or(text.strip_suffix(']').map(|inside| (inside, ""))).filter(|(inside, _)| !inside.is_empty())
}

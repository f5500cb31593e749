//! The pieces that messages are made of: code spans for outside text, counts and lists.

use std::borrow::Cow;
use std::fmt::Display;

/// cmark-gfm ignores a longer delimiter.
const MAX_DELIMITER: usize = 80;
const MAX_CODE_CHARS: usize = 1_000;

/// Part of a message.
#[derive(Debug, PartialEq, Eq)]
pub enum MessagePart<'a> {
    Text(&'a str),
    Code(&'a str),
}

/// `text` as a one-line Markdown code span, whatever it holds. Everything from a plan or a module goes through here.
pub fn code(text: impl Display) -> String {
    let text = text.to_string();
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'`' | b'#');
    if (1..=MAX_CODE_CHARS).contains(&text.len()) && text.bytes().all(is_plain) {
        return ["`", &text, "`"].concat();
    }
    let mut text = printable(&shortened(&text, MAX_CODE_CHARS)).into_owned();
    if text.is_empty() {
        text.push(' ');
    }
    let runs: Vec<usize> = text.split(|c| c != '`').map(str::len).filter(|run| *run > 0).collect();
    // Ruling out every length takes more backticks than a span may hold.
    let delimiter = "`".repeat((1..MAX_DELIMITER).find(|length| !runs.contains(length)).unwrap_or(MAX_DELIMITER));
    let padding = if text.starts_with('`') || text.ends_with('`') || is_padded(&text) { " " } else { "" };
    format!("{delimiter}{padding}{text}{padding}{delimiter}")
}

fn is_padded(text: &str) -> bool {
    text.starts_with(' ') && text.ends_with(' ') && text.bytes().any(|byte| byte != b' ')
}

/// Splits a message at its code spans. A backtick run that nothing closes is text.
pub fn spans(message: &str) -> Vec<MessagePart<'_>> {
    let run_at = |start: usize| message[start..].bytes().take_while(|byte| *byte == b'`').count();
    let next_run = |from: usize| message[from..].find('`').map(|offset| (from + offset, run_at(from + offset)));
    let (mut spans, mut text_start) = (Vec::new(), 0);
    while let Some((open, length)) = next_run(text_start) {
        let mut runs = std::iter::successors(next_run(open + length), |(start, length)| next_run(start + length));
        let Some((close, _)) = runs.find(|(_, other)| *other == length) else { break };
        let inner = &message[open + length..close];
        spans.push(MessagePart::Text(&message[text_start..open]));
        spans.push(MessagePart::Code(if is_padded(inner) { &inner[1..inner.len() - 1] } else { inner }));
        text_start = close + length;
    }
    spans.push(MessagePart::Text(&message[text_start..]));
    spans
}

/// `text` on one line, with control and direction characters written as escapes. So is `##[`, which GitHub's runner
/// obeys anywhere in a log line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let hidden = |c: char| {
        (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
    };
    if !text.contains(hidden) && !text.contains("##[") {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            '\n' => shown.push_str("\\n"),
            '\r' => shown.push_str("\\r"),
            '[' if shown.ends_with("##") => shown.push_str("\\["),
            c if hidden(c) => shown.push_str(&format!("\\u{:04x}", u32::from(c))),
            c => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

/// A printable `line` that GitHub's runner does not take for a command, as it does `::name::` after any indentation.
pub fn inert(line: &str) -> Cow<'_, str> {
    if line.trim_start().starts_with("::") { Cow::Owned(line.replacen("::", "\\::", 1)) } else { Cow::Borrowed(line) }
}

/// At most `chars` characters of `text`, then an ellipsis.
pub fn shortened(text: &str, chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(chars) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// A sentence as the rest of another.
pub fn continued(sentence: &str) -> String {
    let mut chars = sentence.chars();
    chars.next().into_iter().flat_map(char::to_lowercase).chain(chars).collect()
}

/// `1 stack`, `2 stacks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`, or, past `most` items, `a, b and 3 more`.
pub fn list(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        rest => shown.push(format!("{rest} more")),
    }
    match shown.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_from_its_code_span() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..5_000 {
            let text: String =
                (0..random.usize(1..12)).filter_map(|_| random.choice(['`', '`', ' ', 'a', '|'])).collect();
            let message = format!("before {} after", code(&text));
            assert_eq!(
                spans(&message),
                [MessagePart::Text("before "), MessagePart::Code(&text), MessagePart::Text(" after")]
            );
        }
    }

    #[test]
    fn control_characters_become_escapes() {
        assert_eq!(code("a\n\u{1b}[31m\u{202e}"), r"`a\n\u001b[31m\u202e`");
    }

    #[test]
    fn lists_read_as_english() {
        assert_eq!(list(["a"], 3), "a");
        assert_eq!(list(["a", "b", "c"], 3), "a, b and c");
        assert_eq!(list(["a", "b", "c", "d"], 2), "a, b and 2 more");
    }
}

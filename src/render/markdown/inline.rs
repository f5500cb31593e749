//! Outside text as inline Markdown or HTML that stays text.

use crate::basics::prose::{self, MessagePart, code, printable, shortened};

const MAX_MESSAGE_CHARS: usize = 2_000;

/// A message on one line. `link` may give a code span a URL. A message from a fork's report can hold anything, so
/// the words between the code spans are escaped too.
pub fn message(message: &str, link: impl Fn(&str) -> Option<String>) -> String {
    let mut out = String::new();
    for span in prose::spans(&shortened(message.trim(), MAX_MESSAGE_CHARS)) {
        match span {
            MessagePart::Text(text) => push_text(&mut out, text),
            MessagePart::Code(text) => match link(text) {
                Some(url) => out += &format!("[{}]({url})", code(text)),
                None => push_code(&mut out, text),
            },
        }
    }
    out
}

pub fn text(text: &str) -> String {
    message(text, |_| None)
}

fn push_code(out: &mut String, text: &str) {
    if out.ends_with('`') {
        out.push(' ');
    }
    *out += &code(text);
}

fn push_text(out: &mut String, text: &str) {
    for word in printable(text).split_inclusive(' ') {
        // GitHub turns mentions, references and addresses into links even when they are escaped.
        if word.contains(['@', '#']) || word.contains("://") || word.to_lowercase().contains("www.") {
            push_code(out, word.trim_end());
            out.extend(word.ends_with(' ').then_some(' '));
            continue;
        }
        for c in word.chars() {
            let starts_a_list_or_command =
                matches!(c, '-' | '+' | '.' | ')' | ':') && out.bytes().all(|byte| byte.is_ascii_digit());
            if starts_a_list_or_command
                || matches!(c, '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '~' | '&' | '$' | '!')
            {
                out.push('\\');
            }
            out.push(c);
        }
    }
}

/// A table row. A pipe splits a cell even inside a code span.
pub fn row(cells: impl IntoIterator<Item = String>) -> String {
    let cell =
        |cell: String| if cell.is_empty() { " |".to_owned() } else { format!(" {} |", cell.replace('|', "\\|")) };
    std::iter::once("|".to_owned()).chain(cells.into_iter().map(cell)).collect()
}

/// Code for a `<summary>`, where Markdown is not read.
pub fn html_code(text: &str) -> String {
    let text = printable(&shortened(text, 300)).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<code>{text}</code>")
}

//! Makes a list of errors and warnings fit to keep: without the values that they quote, without repeats, and bounded.
//!
//! A message can quote a value even where that is sensitive, and nothing in the message says so.

use indexmap::IndexMap;

use crate::basics::finding::Severity;
use crate::basics::prose;
use crate::basics::redact::PLACEHOLDER;
use crate::plans::Diagnostic;

/// Of each severity.
pub const MAX_DIAGNOSTICS: usize = 1_000;
const MAX_CHARS: usize = 4_000;

/// How the engine starts a function's error, and what stands between that and the function's own words.
const FUNCTION_ERRORS: [(&str, &str); 2] =
    [("Call to function \"", "\" failed: "), ("Invalid value for \"", "\" parameter: ")];
/// The engine itself leaves a sensitive path out of this one.
const MISSING_FILE: &str = "no file exists at ";
/// The words after which the engine quotes a value: a repeated key of a `for` expression, a key of a value that has
/// the wrong type, and the values of a provider that broke its plan.
const QUOTES: [&str; 3] = ["produced the key", ": element", "cty.StringVal("];
/// How `init` announces the errors that follow, in an error of its own.
const INIT_PREFACE: &str = "Terraform encountered problems during initiali";

/// Takes out quoted values, and makes one error of those that differ only in their address.
pub fn tidy(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let is_preface = |diagnostic: &Diagnostic| diagnostic.summary.starts_with(INIT_PREFACE);
    if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error && !is_preface(diagnostic)) {
        diagnostics.retain(|diagnostic| !is_preface(diagnostic));
    }
    let mut distinct: IndexMap<_, Diagnostic> = IndexMap::new();
    for (position, mut diagnostic) in diagnostics.into_iter().enumerate() {
        diagnostic.summary = without_values(&diagnostic.summary);
        diagnostic.detail = diagnostic.detail.as_deref().map(without_values);
        let Diagnostic { severity, summary, detail, file, line, .. } = &diagnostic;
        // Each warning stays, as the engine counts them.
        let warning = (*severity != Severity::Error).then_some(position);
        let key = (warning, summary.clone(), detail.clone(), file.clone(), *line);
        let addresses = std::mem::take(&mut diagnostic.addresses);
        distinct.entry(key).or_insert(diagnostic).addresses.extend(addresses);
    }
    let (mut kept, mut errors, mut warnings) = (Vec::new(), 0, 0);
    for mut diagnostic in distinct.into_values() {
        let seen = if diagnostic.severity == Severity::Error { &mut errors } else { &mut warnings };
        *seen += 1;
        if *seen <= MAX_DIAGNOSTICS {
            diagnostic.addresses.sort_unstable();
            diagnostic.addresses.dedup();
            kept.push(diagnostic);
        }
    }
    kept
}

/// Cuts each message to its limit. This comes after redaction, since half a secret is no longer found.
pub fn shorten<'a>(messages: impl IntoIterator<Item = &'a mut String>) {
    for message in messages {
        *message = prose::shortened(message, MAX_CHARS).into_owned();
    }
}

/// The text without the values that the engine is known to quote in it.
pub fn without_values(text: &str) -> String {
    let mut text = without_argument(text);
    for lead in QUOTES {
        text = without_quotes_after(lead, &text);
    }
    text
}

/// Ends a function's error where a value can begin.
fn without_argument(text: &str) -> String {
    let words = FUNCTION_ERRORS.iter().filter_map(|(start, end)| Some(text.split_once(start)?.1.split_once(end)?.1));
    let Some(words) = words.max_by_key(|words| words.len()).filter(|words| !words.starts_with(MISSING_FILE)) else {
        return text.to_owned();
    };
    match words.find([':', '"', '\'', '`']) {
        Some(value) => format!("{} …", text[..text.len() - words.len() + value].trim_end()),
        None => text.to_owned(),
    }
}

fn without_quotes_after(lead: &str, text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(lead) {
        kept.extend([before, lead]);
        rest = after;
        if let Some(quoted) = after.trim_start().strip_prefix('"') {
            kept.extend([&after[..after.len() - quoted.len()], PLACEHOLDER]);
            rest = &quoted[closing_quote(quoted)..];
        }
    }
    kept + rest
}

/// Where a quoted string ends, or the length of a text in which it does not.
fn closing_quote(text: &str) -> usize {
    let mut is_escaped = false;
    for (index, byte) in text.bytes().enumerate() {
        if byte == b'"' && !is_escaped {
            return index;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_before_an_argument_stay() {
        for (lead, words, kept) in [
            (r#"Call to function "cidrsubnet" failed: "#, "invalid CIDR address: hunter2.", "invalid CIDR address …"),
            (r#"a.hcl:1,2-3: Bad; Call to function "tonumber" failed: "#, r#"cannot use "hunter2"."#, "cannot use …"),
            (r#"Invalid value for "number" parameter: "#, r#"cannot parse "hunter2" as an integer."#, "cannot parse …"),
            (r#"Invalid value for "path" parameter: "#, r#"no file exists at "a"."#, r#"no file exists at "a"."#),
            ("", r#"The region "x": unknown."#, r#"The region "x": unknown."#),
        ] {
            assert_eq!(without_values(&format!("{lead}{words}")), format!("{lead}{kept}"));
        }
    }

    #[test]
    fn a_quoted_value_goes_whole() {
        for (text, kept) in [
            ("items produced the key\n\"hun\\\"ter2\" in this", "items produced the key\n\"(sensitive)\" in this"),
            ("items produced the key \"hunter2", "items produced the key \"(sensitive)"),
            (
                r#"cty.StringVal("a\\"), cty.StringVal("b")"#,
                r#"cty.StringVal("(sensitive)"), cty.StringVal("(sensitive)")"#,
            ),
        ] {
            assert_eq!(without_values(text), kept);
        }
    }
}

//! One `mask` pattern, which is compiled only when a text may match it.
//!
//! A pattern as ordinary as `token_\w{40}` takes megabytes once compiled, since `\w` covers all of Unicode. Most
//! patterns never meet their first letters in a plan, and most texts are ASCII.

use std::ops::Range;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use regex::{Regex, bytes};
use regex_syntax::hir::literal::{ExtractKind, Extractor};
use regex_syntax::hir::{Class, Hir, HirKind};

/// A pattern that weighs more is compiled at once, so that one that is too large is refused with its configuration.
const MAX_LAZY_WEIGHT: usize = 50_000;
/// A shorter clue is in nearly every text.
const MIN_CLUE: usize = 2;

/// A regular expression whose matches no output may hold. A clone shares the compiled forms.
#[derive(Clone, Debug)]
pub struct Pattern(Arc<Forms>);

#[derive(Debug)]
struct Forms {
    source: String,
    clues: Option<Vec<Vec<u8>>>,
    for_ascii: OnceLock<Option<bytes::Regex>>,
    for_unicode: OnceLock<Option<Regex>>,
}

impl FromStr for Pattern {
    type Err = String;

    /// The error does not quote the pattern, which may spell out a secret.
    fn from_str(source: &str) -> Result<Self, String> {
        let syntax = regex_syntax::parse(source).map_err(|error| refusal(&error.to_string()))?;
        let mut for_unicode = OnceLock::new();
        if weight(&syntax) > MAX_LAZY_WEIGHT {
            for_unicode = Some(Regex::new(source).map_err(|error| refusal(&error.to_string()))?).into();
        }
        let clues = clues(&syntax, ExtractKind::Prefix).or_else(|| clues(&syntax, ExtractKind::Suffix));
        Ok(Self(Arc::new(Forms { source: source.to_owned(), clues, for_ascii: OnceLock::new(), for_unicode })))
    }
}

impl Pattern {
    /// The pattern as it was typed.
    pub fn as_str(&self) -> &str {
        &self.0.source
    }

    /// Texts of which every match holds at least one, if the pattern has such.
    pub(super) fn clues(&self) -> Option<&[Vec<u8>]> {
        self.0.clues.as_deref()
    }

    /// Adds the matches in `text` to `found`.
    pub(super) fn find(&self, text: &str, found: &mut Vec<Range<usize>>) {
        let Forms { source, for_ascii, for_unicode, .. } = &*self.0;
        if text.is_ascii()
            && let Some(regex) = for_ascii.get_or_init(|| ascii_form(source))
        {
            found.extend(regex.find_iter(text.as_bytes()).map(|it| it.range()).filter(|it| !it.is_empty()));
        } else if let Some(regex) = for_unicode.get_or_init(|| Regex::new(source).ok()) {
            found.extend(regex.find_iter(text).map(|it| it.range()).filter(|it| !it.is_empty()));
        } else if !text.is_empty() {
            // A text that cannot be searched may hold a match anywhere.
            found.push(0..text.len());
        }
    }
}

fn refusal(error: &str) -> String {
    format!("not a valid regular expression: {}", error.lines().last().unwrap_or_default().replace("error: ", ""))
}

/// A small form that finds the same in an ASCII text. A pattern that names other characters has none.
fn ascii_form(source: &str) -> Option<bytes::Regex> {
    if !source.is_ascii() || ["\\x", "\\u", "\\U"].iter().any(|escape| source.contains(escape)) {
        return None;
    }
    bytes::RegexBuilder::new(source).unicode(false).build().ok()
}

fn clues(syntax: &Hir, kind: ExtractKind) -> Option<Vec<Vec<u8>>> {
    let sequence = Extractor::new().kind(kind).limit_class(4).limit_total(32).extract(syntax);
    let clues: Vec<Vec<u8>> = sequence.literals()?.iter().map(|literal| literal.as_bytes().to_vec()).collect();
    clues.iter().all(|clue| clue.len() >= MIN_CLUE).then_some(clues)
}

/// Grows as the compiled pattern does: it counts each byte and range of characters as often as it is repeated.
fn weight(syntax: &Hir) -> usize {
    match syntax.kind() {
        HirKind::Empty | HirKind::Look(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Unicode(class)) if class.is_ascii() => class.ranges().len(),
        HirKind::Class(Class::Unicode(class)) => class.ranges().len() + 16,
        HirKind::Class(Class::Bytes(class)) => class.ranges().len(),
        HirKind::Capture(capture) => weight(&capture.sub).saturating_add(2),
        HirKind::Repetition(repetition) => {
            let times = repetition.max.unwrap_or(repetition.min).max(1) as usize;
            weight(&repetition.sub).saturating_add(1).saturating_mul(times)
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => parts.iter().map(weight).fold(0, usize::saturating_add),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_that_is_invalid_or_too_large_is_refused_without_being_quoted() {
        for source in ["hunter2(", "hunter2(a{1000}){1000}"] {
            let error = source.parse::<Pattern>().unwrap_err();
            assert!(error.starts_with("not a valid regular expression: ") && !error.contains("hunter2"), "{error}");
        }
    }
}

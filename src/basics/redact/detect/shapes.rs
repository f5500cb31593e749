//! The well-known shapes of secrets, which are the rows of `data/secrets/shapes.tsv`.
//!
//! A row has clues, set apart by `|`, of which each match holds one, and a pattern over ASCII. The secret is the whole
//! match, unless the pattern has one of these groups:
//!
//! | Group | Is the secret |
//! |---|---|
//! | `secret` | always |
//! | `value` | unless it is a reference or a stand-in. With a group `name`, only if that is a secret name |
//! | `random` | if it looks generated |

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use super::{Secrecy, values};

const TABLE: &str = include_str!("../../../../data/secrets/shapes.tsv");
/// What a pattern may write in place of a part that many share.
const SHORTHANDS: [(&str, &str); 3] = [
    ("{value}", r#"(?P<value>"[^"\n]*"|'[^'\n]*'|[^\s"'|&;<>/\\-][^\s"']*)"#),
    ("{is}", r"{quote}[ \t]*[:=][ \t]*"),
    ("{quote}", r#"\\?["']?"#),
];

/// One row of the table.
pub struct SecretShape {
    clues: &'static str,
    pattern: &'static str,
    ignores_case: bool,
    compiled: OnceLock<Regex>,
}

pub static SHAPES: LazyLock<Vec<SecretShape>> = LazyLock::new(|| {
    let shape = |line: &'static str| {
        let (clues, pattern) = line.split_once('\t')?.1.split_once('\t')?;
        Some(SecretShape { clues, pattern, ignores_case: pattern.starts_with("(?i)"), compiled: OnceLock::new() })
    };
    TABLE.lines().skip(1).map(|line| shape(line).expect("a row of shapes.tsv has three columns")).collect()
});

impl SecretShape {
    pub fn clues(&self) -> impl Iterator<Item = &'static str> {
        self.clues.split('|')
    }

    /// Whether a hit of the search, which ignores case, is worth compiling the pattern for.
    pub fn is_clue(&self, clue: &str, text: &str, hit: Range<usize>) -> bool {
        let must_start_word = self.pattern.strip_prefix(r"\b").is_some_and(|rest| rest.starts_with(clue));
        (self.ignores_case || text[hit.clone()] == *clue)
            && !(must_start_word && text[..hit.start].ends_with(|c: char| c.is_ascii_alphanumeric()))
    }

    /// Whether only a text with a secret name in it can match.
    pub fn needs_name(&self) -> bool {
        self.pattern.contains("(?P<name>")
    }

    /// Adds the secrets of this shape in `text` to `found`.
    pub fn find(&self, text: &str, secrecy_of: &dyn Fn(&str) -> Option<Secrecy>, found: &mut Vec<Range<usize>>) {
        for groups in self.regex().captures_iter(text.as_bytes()) {
            let range_of = |group: regex::bytes::Match| {
                text.floor_char_boundary(group.start())..text.ceil_char_boundary(group.end())
            };
            let named = |name| groups.name(name).map(range_of);
            if let Some(value) = named("value").map(|value| unquoted(text, value)) {
                let secrecy = named("name").map_or(Some(Secrecy::Sure), |name| secrecy_of(&text[name]));
                found.extend(secrecy.filter(|secrecy| secrecy.covers(&text[value.clone()])).map(|_| value));
            } else if let Some(random) = named("random") {
                found.extend(Some(random).filter(|random| values::looks_generated(&text[random.clone()])));
            } else {
                let secret = named("secret").unwrap_or_else(|| range_of(groups.get_match()));
                let start = secret.end - text[secret.clone()].trim_start().len();
                found.push(start..start + text[secret].trim().len());
            }
        }
    }

    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let written_out = |pattern: String, (short, long): &(&str, &str)| pattern.replace(short, long);
            let pattern = SHORTHANDS.iter().fold(self.pattern.to_owned(), written_out);
            RegexBuilder::new(&pattern).unicode(false).build().expect("the patterns of shapes.tsv are valid")
        })
    }
}

/// A value without its quotes, or without the punctuation that follows it.
fn unquoted(text: &str, range: Range<usize>) -> Range<usize> {
    match text[range.clone()].as_bytes() {
        [b'"', .., b'"'] | [b'\'', .., b'\''] => range.start + 1..range.end - 1,
        _ => range.start..range.start + text[range].trim_end_matches([',', ';', '\\']).len(),
    }
}

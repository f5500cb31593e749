//! Tells from a name whether its value is secret. The last words decide: `db_password` is, and `password_file` is not.
//!
//! Letter case, digits and separators do not count. Each row of `data/secrets/names.tsv` has one of these kinds:
//!
//! | Kind | A name that ends with these words |
//! |---|---|
//! | `secret` | holds a secret |
//! | `secret-or-name` | holds a secret, unless the value reads like the name of one, as `db-password` does |
//! | `maybe` | holds a secret if the value looks generated |
//! | `harmless` | holds none, though it ends like one of those. The longest row wins |
//! | `suffix` | is judged without them, as `password_base64` is |
//! | `setting` | holds an ordinary setting, even among secrets |
//! | `opening` | (that starts with this word) is only a `maybe`, as `existingAdminSecret` is |

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use super::values;

const TABLE: &str = include_str!("../../../../data/secrets/names.tsv");
/// Words with this many letters also count where nothing sets them apart, as in `PGPASSWORD`.
const MIN_GLUED: usize = 5;
/// A name in a text reaches no further than this on either side of its clue.
const MAX_REACH: usize = 100;
const MAX_SUFFIXES: usize = 3;

/// How surely a name says that its value is secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// Only a value that looks generated is secret.
    Maybe,
    /// The value may also be the name of a secret.
    Likely,
    Sure,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Secret(Secrecy),
    Harmless,
    Suffix,
    Setting,
    Opening,
}

struct Row {
    kind: Kind,
    words: &'static str,
    /// The words without blanks.
    letters: Vec<u8>,
}

/// The rows by their last letter, each list with the longest first.
static ROWS: LazyLock<[Vec<Row>; 26]> = LazyLock::new(|| {
    let mut rows: [Vec<Row>; 26] = Default::default();
    for (kind, words) in TABLE.lines().skip(1).filter_map(|line| line.split_once('\t')) {
        let kind = match kind {
            "secret" => Kind::Secret(Secrecy::Sure),
            "secret-or-name" => Kind::Secret(Secrecy::Likely),
            "maybe" => Kind::Secret(Secrecy::Maybe),
            "harmless" => Kind::Harmless,
            "suffix" => Kind::Suffix,
            "setting" => Kind::Setting,
            "opening" => Kind::Opening,
            other => panic!("names.tsv has the unknown kind {other}"),
        };
        let letters = words.replace(' ', "").into_bytes();
        rows[usize::from(letters[letters.len() - 1] - b'a')].push(Row { kind, words, letters });
    }
    for list in &mut rows {
        list.sort_by_key(|row| std::cmp::Reverse(row.letters.len()));
    }
    rows
});

impl Secrecy {
    /// Whether `value` is a secret under a name of this secrecy.
    pub fn covers(self, value: &str) -> bool {
        let value = value.trim();
        if let Some(credentials) = values::after_scheme(value) {
            return !values::is_harmless(credentials);
        }
        let is_secret = match self {
            Self::Maybe => values::looks_generated(value),
            Self::Likely => !values::names_a_secret(value),
            Self::Sure => true,
        };
        is_secret && !values::is_harmless(value)
    }
}

pub fn secrecy(name: &str) -> Option<Secrecy> {
    // In these spellings the shell's own variable holds a folder, and Kubernetes names a Secret or one of its keys.
    if ["PWD", "secret", "secretKey"].contains(&name) {
        return Some(Secrecy::Maybe);
    }
    let mut rest = name;
    for _ in 0..=MAX_SUFFIXES {
        match ending(rest)? {
            (Kind::Secret(_), _) if has_harmless_opening(name) => return Some(Secrecy::Maybe),
            (Kind::Secret(secrecy), _) => return Some(secrecy),
            (Kind::Suffix, start) => rest = &rest[..start],
            _ => return None,
        }
    }
    None
}

/// Whether a name says that its value is an ordinary setting, such as a region.
pub fn is_setting(name: &str) -> bool {
    matches!(ending(name), Some((Kind::Setting, _)))
}

/// A name in the spelling in which `reveal` compares it.
pub fn normalized(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Every secret name holds one of these.
pub fn last_words() -> BTreeSet<&'static str> {
    let rows = ROWS.iter().flatten().filter(|row| matches!(row.kind, Kind::Secret(_)));
    // These words are common, and the word in front of them is not.
    let clue = |row: &Row| row.words.rsplit(' ').find(|word| !["id", "data", "base"].contains(word));
    rows.filter_map(clue).collect()
}

/// The whole name of which `clue` is a part.
pub fn around(text: &str, clue: Range<usize>) -> Range<usize> {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let reach_back = |from: usize| from - text[..from].bytes().rev().take(MAX_REACH).take_while(is_part).count();
    let end = clue.end + text[clue.end..].bytes().take(MAX_REACH).take_while(is_part).count();
    let mut start = reach_back(clue.start);
    // Messages write `API key: …` as two words.
    if text[start..end].eq_ignore_ascii_case("key") && text[..start].ends_with(' ') {
        start = reach_back(start - 1);
    }
    start..end
}

/// The kind of the longest row that `name` ends with, and where in `name` that row starts.
fn ending(name: &str) -> Option<(Kind, usize)> {
    let letters = || name.bytes().enumerate().rev().filter(|(_, byte)| byte.is_ascii_alphabetic());
    let (_, last) = letters().next()?;
    let start_of = |row: &Row| {
        let (mut of_name, mut start) = (letters(), 0);
        for wanted in row.letters.iter().rev() {
            (start, _) = of_name.next().filter(|(_, letter)| letter.eq_ignore_ascii_case(wanted))?;
        }
        let may_be_glued = matches!(row.kind, Kind::Secret(_)) && row.letters.len() >= MIN_GLUED;
        (may_be_glued || is_boundary(name, start)).then_some(start)
    };
    let rows = ROWS[usize::from(last.to_ascii_lowercase() - b'a')].iter().filter(|row| row.kind != Kind::Opening);
    rows.into_iter().find_map(|row| Some((row.kind, start_of(row)?)))
}

fn has_harmless_opening(name: &str) -> bool {
    let name = name.rsplit(['.', '/']).next().unwrap_or(name).trim_start_matches('-');
    let first = &name.as_bytes()[..(1..name.len()).find(|end| is_boundary(name, *end)).unwrap_or(name.len())];
    ROWS.iter().flatten().any(|row| row.kind == Kind::Opening && row.letters.eq_ignore_ascii_case(first))
}

/// Whether one word ends, or another starts, at `position`.
fn is_boundary(name: &str, position: usize) -> bool {
    let (before, after) = name.as_bytes().split_at(position);
    match (before.last(), after) {
        (Some(last), [first, rest @ ..]) if last.is_ascii_alphabetic() && first.is_ascii_alphabetic() => {
            first.is_ascii_uppercase()
                && (last.is_ascii_lowercase() || rest.first().is_some_and(u8::is_ascii_lowercase))
        }
        _ => true,
    }
}

//! Detects the secrets that nothing marks, by their shape or by the name that they are given.
//!
//! | File | Knows |
//! |---|---|
//! | `names.rs` | Which names say that their value is secret, from `data/secrets/names.tsv` |
//! | `values.rs` | Which values only refer to a secret, and which look generated |
//! | `shapes.rs` | Tokens, keys, URLs and commands, from `data/secrets/shapes.tsv` |
//! | `assignments.rs` | Where the value of `NAME=value` or `name: value` ends |
//! | `collections.rs` | Which entries of a list or map under a secret name are secret |
//! | `syntax.rs` | The signs, quotes and indents that those two share |
//! | `encodings.rs` | The parts of a text that are base64 or URL-encoded |
//!
//! One pass over a text looks for the clues of all shapes and names. A pattern is compiled when its clue is first met.

mod assignments;
mod collections;
pub(super) mod encodings;
mod names;
mod shapes;
mod syntax;
pub mod values;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

pub use names::{Secrecy, is_setting, normalized};

use super::PLACEHOLDER;
use shapes::SHAPES;

/// No shorter text holds both a name or shape and a secret.
const MIN_TEXT: usize = 7;

/// The search for the clues of every shape, and after them for the last word of every secret name.
struct Clues {
    search: AhoCorasick,
    /// For each clue of a shape, the shape's position and the clue's text.
    of_shapes: Vec<(usize, &'static str)>,
}

static CLUES: LazyLock<Clues> = LazyLock::new(|| {
    let shapes = SHAPES.iter().enumerate();
    let of_shapes: Vec<_> = shapes.flat_map(|(row, shape)| shape.clues().map(move |clue| (row, clue))).collect();
    let clues = of_shapes.iter().map(|(_, clue)| *clue).chain(names::last_words());
    let search = AhoCorasick::builder().ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).build(clues);
    Clues { search: search.expect("the clues are few"), of_shapes }
});

/// What the clues in one text lead to.
#[derive(Default)]
struct Leads {
    /// The positions of the shapes that are worth trying.
    shapes: BTreeSet<usize>,
    /// Each secret name, in order.
    names: Vec<(Range<usize>, Secrecy)>,
}

/// The rules for unmarked secrets, but for the names that the team reveals.
#[derive(Clone, Copy)]
pub struct Detector<'a> {
    /// The names of the key `reveal`, normalized.
    pub(super) revealed: &'a BTreeSet<String>,
}

impl Detector<'_> {
    /// Whether the team says that this name holds no secret.
    pub fn reveals(self, name: &str) -> bool {
        !self.revealed.is_empty() && self.revealed.contains(&normalized(name))
    }

    /// What a name says about its value. `None` for most names.
    pub fn secrecy(self, name: &str) -> Option<Secrecy> {
        names::secrecy(name).filter(|_| !self.reveals(name))
    }

    /// Whether the whole of `value` is a secret because it stands under `name`.
    pub fn is_named_secret(self, name: &str, value: &str) -> bool {
        self.secrecy(name).is_some_and(|secrecy| secrecy.covers(value))
    }

    /// Hands over each secret inside `text`, and inside its encoded parts.
    pub fn each_secret(self, text: &str, found: &mut impl FnMut(&str)) {
        self.each_secret_at(text, 0, found);
    }

    /// A quick look at a part of a plan's file. Where it is false, that part need not be parsed for secrets.
    pub fn may_hold_secret(self, source: &str) -> bool {
        let leads = self.leads(source);
        let is_unset = |name: &Range<usize>| {
            let value = source[name.end..].trim_start_matches(['"', ':', '=', ' ']);
            ["null", "true", "false", "[]", "{}", "("].iter().any(|start| value.starts_with(start))
                || source[name.end..].starts_with("\":\"\"")
        };
        leads.names.iter().any(|(name, _)| !is_unset(name))
            || !self.follow(&leads, source).is_empty()
            || !encodings::parts(source).is_empty()
    }

    /// The secrets in `text` as it is written, in no order. Some may overlap.
    pub(super) fn find(self, text: &str) -> Vec<Range<usize>> {
        if text.len() < MIN_TEXT { Vec::new() } else { self.follow(&self.leads(text), text) }
    }

    fn each_secret_at(self, text: &str, depth: usize, found: &mut impl FnMut(&str)) {
        self.find(text).into_iter().for_each(|range| found(&text[range]));
        if depth < encodings::MAX_DEPTH {
            for decoded in encodings::parts(text).into_iter().filter_map(|part| part.decoded) {
                self.each_secret_at(&decoded, depth + 1, found);
            }
        }
    }

    fn leads(self, text: &str) -> Leads {
        let (mut leads, mut name_end) = (Leads::default(), 0);
        for hit in CLUES.search.find_overlapping_iter(text) {
            match CLUES.of_shapes.get(hit.pattern().as_usize()) {
                Some((row, clue)) if SHAPES[*row].is_clue(clue, text, hit.range()) => drop(leads.shapes.insert(*row)),
                None if hit.start() >= name_end => {
                    let name = names::around(text, hit.range());
                    name_end = name.end;
                    leads.names.extend(self.secrecy(&text[name.clone()]).map(|secrecy| (name, secrecy)));
                }
                Some(_) | None => {}
            }
        }
        leads
    }

    fn follow(self, leads: &Leads, text: &str) -> Vec<Range<usize>> {
        let mut found = assignments::find(text, &leads.names);
        for shape in leads.shapes.iter().map(|row| &SHAPES[*row]) {
            if !shape.needs_name() || !leads.names.is_empty() {
                shape.find(text, &|name| self.secrecy(name), &mut found);
            }
        }
        // A text can be redacted twice.
        found.retain(|range| !range.is_empty() && !text[range.clone()].starts_with(PLACEHOLDER));
        found
    }
}

#[cfg(test)]
mod tests;

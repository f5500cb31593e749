//! The search for the copies of secrets, in each spelling that a copy can have.

use std::ops::Range;

use base64::Engine as _;
use foldhash::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::needles::{MIN_NEEDLE, Needles};

/// A shorter secret, such as `1` or `no`, turns up everywhere by chance.
const MIN_SECRET: usize = MIN_NEEDLE;
/// A shorter secret is a copy only where it stands as a word.
const MIN_EMBEDDED: usize = 6;
/// A line of a secret that is this long, with no blank in it, is key material by itself.
const MIN_KEY_LINE: usize = 20;
/// A secret that is this long without its blanks is also found where it was indented or folded.
const MIN_RESPACED: usize = 12;
/// A secret is searched for by this many first bytes, which bounds the work at each position of a text.
const MAX_NEEDLE: usize = 128;
/// A plan with more spellings of secrets is shown without values.
const MAX_NEEDLES: usize = 5_000_000;
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Each secret, in the spellings that a copy can have.
#[derive(Default)]
struct Spellings {
    /// The first bytes of each spelling, and its whole length.
    needles: HashMap<Box<[u8]>, usize>,
    /// Some secret is also searched for without its blanks.
    are_spaced: bool,
}

impl Spellings {
    /// Adds a secret in each spelling, unless it is so short or common that it would be found by chance.
    fn add(&mut self, secret: &str) {
        let bare = secret.trim();
        if bare.len() < MIN_SECRET || ["true", "false", "null"].contains(&bare) {
            return;
        }
        self.insert(bare);
        let squeezed: String = bare.split_ascii_whitespace().collect();
        if (MIN_RESPACED..bare.len()).contains(&squeezed.len()) {
            self.are_spaced = true;
            self.insert(&squeezed);
        }
        for line in bare.lines().filter(|line| line.len() >= MIN_KEY_LINE && !line.contains(' ')) {
            self.insert(line);
        }
        if (MIN_EMBEDDED..=64 * MAX_NEEDLE).contains(&bare.len()) {
            self.insert(&base64::engine::general_purpose::STANDARD_NO_PAD.encode(secret));
            let encoded = utf8_percent_encode(bare, URL_ESCAPED).to_string();
            self.insert(&encoded);
            // As `urlencode` writes it.
            self.insert(&encoded.replace("%20", "+"));
            let quoted = serde_json::Value::from(bare).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            self.insert(escaped);
            // As an instance key has it.
            self.insert(&escaped.replace("${", "$${").replace("%{", "%%{"));
            // As `jsonencode` writes it.
            self.insert(&escaped.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"));
        }
    }

    fn insert(&mut self, spelling: &str) {
        let length = self.needles.entry(spelling.as_bytes()[..spelling.len().min(MAX_NEEDLE)].into()).or_default();
        *length = spelling.len().max(*length);
    }
}

/// The search for the copies of some secrets.
pub struct Copies {
    /// Finds the start of a secret.
    search: Needles,
    are_spaced: bool,
    is_empty: bool,
}

impl Copies {
    /// `None` if the secrets are too many to search for.
    pub fn of<'s>(secrets: impl IntoIterator<Item = &'s String>) -> Option<Self> {
        let mut spellings = Spellings::default();
        secrets.into_iter().for_each(|secret| spellings.add(secret));
        let Spellings { needles, are_spaced } = spellings;
        let is_empty = needles.is_empty();
        (needles.len() <= MAX_NEEDLES).then(|| Self { search: Needles::new(needles), are_spaced, is_empty })
    }

    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// The copies that start at `from` or later, in no order. Some may overlap.
    pub fn find(&self, text: &str, from: usize) -> Vec<Range<usize>> {
        if self.is_empty {
            return Vec::new();
        }
        let mut found = if self.are_spaced && text.contains('\n') { self.respaced(text) } else { Vec::new() };
        for range in self.hits(text, from) {
            match found.last_mut() {
                _ if range.len() < MIN_EMBEDDED && !is_word(text, &range) => {}
                Some(last) if last.contains(&range.start) => last.end = last.end.max(range.end),
                _ => found.push(range),
            }
        }
        found
    }

    fn hits<'a>(&'a self, text: &'a str, from: usize) -> impl Iterator<Item = Range<usize>> + 'a {
        self.search.find(text.as_bytes(), from).map(move |hit| hit.start..text.ceil_char_boundary(hit.end))
    }

    /// The copies that `indent` or `yamlencode` has spaced differently.
    fn respaced(&self, text: &str) -> Vec<Range<usize>> {
        let mut squeezed = String::new();
        // Where each word starts, with and without the blanks before it.
        let mut words = Vec::new();
        for word in text.split_ascii_whitespace() {
            words.push((word.as_ptr().addr() - text.as_ptr().addr(), squeezed.len()));
            squeezed.push_str(word);
        }
        let in_text = |position: usize| {
            let (start, squeezed_start) = words[words.partition_point(|(_, start)| *start <= position) - 1];
            start + position - squeezed_start
        };
        let hits = self.hits(&squeezed, 0).filter(|hit| hit.len() >= MIN_RESPACED);
        hits.map(|hit| in_text(hit.start)..in_text(hit.end - 1) + 1).collect()
    }
}

fn is_word(text: &str, range: &Range<usize>) -> bool {
    !text[..range.start].ends_with(char::is_alphanumeric) && !text[range.end..].starts_with(char::is_alphanumeric)
}

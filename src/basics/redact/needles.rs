//! The search for very many texts at once, in little more memory than the texts take.
//!
//! An automaton needs a state for each byte of each text, and a state with a few thousand certificates has millions
//! of them. Here a table of bits rules out nearly every position in a text, and a binary search decides the rest.

use std::ops::Range;

/// No needle is shorter.
pub const MIN_NEEDLE: usize = 4;
/// A needle is entered in the table by this many first bytes, or else by `MIN_NEEDLE`.
const LONG_START: usize = 8;
/// About one position in this many gets past the table by chance.
const BITS_PER_NEEDLE: usize = 256;

/// A set of byte strings to search for.
pub struct Needles {
    sorted: Vec<Needle>,
    /// Has a bit set for the hash of each needle's start.
    starts: Vec<u64>,
}

struct Needle {
    bytes: Box<[u8]>,
    /// How many bytes a hit covers. A needle can be the start of a longer text.
    reach: usize,
    /// The position of the longest other needle that this one starts with.
    prefix: Option<usize>,
}

impl Needles {
    /// Takes distinct needles, each with the number of bytes that a hit covers.
    pub fn new(needles: impl IntoIterator<Item = (Box<[u8]>, usize)>) -> Self {
        let mut sorted: Vec<Needle> =
            needles.into_iter().map(|(bytes, reach)| Needle { bytes, reach, prefix: None }).collect();
        sorted.sort_unstable_by(|a, b| a.bytes.cmp(&b.bytes));
        let words = (sorted.len() * BITS_PER_NEEDLE / 64).next_power_of_two();
        let mut set = Self { sorted, starts: vec![0; words] };
        for position in 0..set.sorted.len() {
            let bytes = &set.sorted[position].bytes;
            let prefix = set.longest_prefix(bytes, position.checked_sub(1));
            if let Some(start) = long_start(bytes).or_else(|| short_start(bytes)) {
                let (word, bit) = set.slot(start);
                set.starts[word] |= bit;
            }
            set.sorted[position].prefix = prefix;
        }
        set
    }

    /// Every hit that starts at `from` or later, in the order of their starts. A hit may reach past the text's end.
    pub fn find<'a>(&'a self, text: &'a [u8], from: usize) -> impl Iterator<Item = Range<usize>> + 'a {
        (from..text.len()).filter(|start| self.may_start(&text[*start..])).flat_map(move |start| {
            let rest = &text[start..];
            let last_not_after = self.sorted.partition_point(|needle| *needle.bytes <= *rest).checked_sub(1);
            let longest = self.longest_prefix(rest, last_not_after);
            let all = std::iter::successors(longest, |position| self.sorted[*position].prefix);
            all.map(move |position| start..start + self.sorted[position].reach)
        })
    }

    /// Any needle that `text` starts with is also the start of the last needle that sorts before `text`.
    fn longest_prefix(&self, text: &[u8], last_before: Option<usize>) -> Option<usize> {
        std::iter::successors(last_before, |position| self.sorted[*position].prefix)
            .find(|position| text.starts_with(&self.sorted[*position].bytes))
    }

    fn may_start(&self, text: &[u8]) -> bool {
        let is_entered = |start| {
            let (word, bit) = self.slot(start);
            self.starts[word] & bit != 0
        };
        long_start(text).is_some_and(is_entered) || short_start(text).is_some_and(is_entered)
    }

    /// The word of the table, and the bit in it, that stand for a start.
    fn slot(&self, start: u64) -> (usize, u64) {
        let hash = (start ^ (start >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((hash >> 32) as usize & (self.starts.len() - 1), 1 << (hash >> 58))
    }
}

fn long_start(text: &[u8]) -> Option<u64> {
    text.first_chunk::<LONG_START>().map(|bytes| u64::from_le_bytes(*bytes))
}

fn short_start(text: &[u8]) -> Option<u64> {
    text.first_chunk::<MIN_NEEDLE>().map(|bytes| u32::from_le_bytes(*bytes).into())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_search_finds_what_a_comparison_at_each_position_finds() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut word = |lengths: Range<usize>| -> Box<[u8]> {
            (0..random.usize(lengths)).map(|_| random.u8(b'a'..=b'b')).collect()
        };
        for _ in 0..300 {
            let needles: BTreeSet<Box<[u8]>> = (0..12).map(|_| word(MIN_NEEDLE..11)).collect();
            let text = word(0..60);
            let search = Needles::new(needles.iter().map(|needle| (needle.clone(), needle.len())));
            let found: BTreeSet<_> = search.find(&text, 0).map(|hit| (hit.start, hit.end)).collect();
            let mut expected = BTreeSet::new();
            for start in 0..text.len() {
                let here = needles.iter().filter(|needle| text[start..].starts_with(needle));
                expected.extend(here.map(|needle| (start, start + needle.len())));
            }
            assert_eq!(found, expected);
        }
    }
}

//! Shares the keys and short values that a plan repeats, so that each is stored once.

use foldhash::HashSet;

use super::short_text::ends;
use crate::plans::Text;

/// A longer text seldom repeats.
const MAX_SHARED_BYTES: usize = 64;
const SLOTS: usize = 512;
/// An odd number with well-mixed bits, by which a key is spread over the slots.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// The start, the end and the length of a short text, which tell it from any other.
type ShortKey = (u64, u64, usize);

/// The texts that one thread has made so far.
pub struct Texts {
    /// Most texts are so short that numbers can stand for them. Each slot keeps the last one that fell into it.
    short: Vec<Option<(ShortKey, Text)>>,
    longer: HashSet<Text>,
}

impl Texts {
    pub fn new() -> Self {
        Self { short: vec![None; SLOTS], longer: HashSet::default() }
    }

    /// `text` as a [`Text`], which is mostly shared with earlier equal ones.
    pub fn get(&mut self, text: &str) -> Text {
        let Some((start, end)) = ends(text) else { return self.get_longer(text) };
        let key = (start, end, text.len());
        let spread = (start.wrapping_mul(SPREAD) ^ end).wrapping_mul(SPREAD);
        match &mut self.short[(spread >> (u64::BITS - SLOTS.ilog2())) as usize] {
            Some((held, shared)) if *held == key => shared.clone(),
            slot => fill(slot, key, text),
        }
    }

    #[inline(never)]
    fn get_longer(&mut self, text: &str) -> Text {
        if text.len() > MAX_SHARED_BYTES {
            return text.into();
        }
        self.longer.get(text).cloned().unwrap_or_else(|| {
            let shared = Text::from(text);
            self.longer.insert(shared.clone());
            shared
        })
    }
}

#[cold]
fn fill(slot: &mut Option<(ShortKey, Text)>, key: ShortKey, text: &str) -> Text {
    slot.insert((key, text.into())).1.clone()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_differ_in_one_byte_or_in_length_stay_apart() {
        let mut texts = Texts::new();
        for length in 0..70 {
            for (filler, odd) in [('a', 'b'), ('\0', 'a')] {
                for position in 0..=length {
                    let text: String = (0..length).map(|at| if at == position { odd } else { filler }).collect();
                    assert_eq!(texts.get(&text), text);
                }
            }
        }
        assert!(Text::ptr_eq(&texts.get("name"), &texts.get("name")));
    }
}

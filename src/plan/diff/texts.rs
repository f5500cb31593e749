//! Shares the keys and short values that a plan repeats, so that each is stored once.

use foldhash::{HashMap, HashSet};

use crate::plan::Text;

/// A longer text seldom repeats.
const MAX_SHARED_BYTES: usize = 64;

/// The texts that one thread has made so far.
#[derive(Default)]
pub struct Texts {
    /// Most texts are so short that numbers can stand for them, which are quicker to hash and compare.
    short: HashMap<(u64, u64, usize), Text>,
    longer: HashSet<Text>,
}

impl Texts {
    /// `text` as a [`Text`], which is shared with earlier equal ones.
    pub fn get(&mut self, text: &str) -> Text {
        if let Some((start, end)) = ends(text.as_bytes()) {
            return self.short.entry((start, end, text.len())).or_insert_with(|| text.into()).clone();
        }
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

/// The start and the end of a text as numbers, if together they cover all of it. They may overlap.
fn ends(bytes: &[u8]) -> Option<(u64, u64)> {
    Some(match bytes.len() {
        17.. => return None,
        8.. => (u64::from_ne_bytes(*bytes.first_chunk()?), u64::from_ne_bytes(*bytes.last_chunk()?)),
        4.. => (u32::from_ne_bytes(*bytes.first_chunk()?).into(), u32::from_ne_bytes(*bytes.last_chunk()?).into()),
        _ => (bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)), 0),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_differ_in_one_byte_or_in_length_stay_apart() {
        let mut texts = Texts::default();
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

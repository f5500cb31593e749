//! Compares short texts as numbers. Most keys and values of a plan are short, and a call of `memcmp` for each pair
//! would cost more than the comparison.

use std::cmp::Ordering;

/// The start and the end of a text as numbers, if together they cover all of it. They may overlap.
#[inline(always)]
pub fn ends(text: &str) -> Option<(u64, u64)> {
    let bytes = text.as_bytes();
    Some(match bytes.len() {
        17.. => return None,
        8.. => (u64::from_ne_bytes(*bytes.first_chunk()?), u64::from_ne_bytes(*bytes.last_chunk()?)),
        4.. => (u32::from_ne_bytes(*bytes.first_chunk()?).into(), u32::from_ne_bytes(*bytes.last_chunk()?).into()),
        _ => (bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)), 0),
    })
}

/// The same as `a == b`.
#[inline(always)]
pub fn same_text(a: &str, b: &str) -> bool {
    a.len() == b.len() && ends(a).map_or_else(|| a == b, |ends_of_a| ends(b) == Some(ends_of_a))
}

/// The same as `a.cmp(b)`. Most keys differ in their first few bytes.
#[inline(always)]
pub fn key_order(a: &str, b: &str) -> Ordering {
    a.bytes().cmp(b.bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_compare_as_they_do_in_the_standard_library() {
        let with_odd_byte = |length| {
            (0..=length).map(move |odd| (0..length).map(|at| if at == odd { 'a' } else { '\0' }).collect::<String>())
        };
        let texts: Vec<String> = (0..20).flat_map(with_odd_byte).collect();
        for a in &texts {
            for b in &texts {
                assert_eq!((same_text(a, b), key_order(a, b)), (a == b, a.cmp(b)), "{a:?} {b:?}");
            }
        }
    }
}

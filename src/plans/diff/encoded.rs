//! Text that a plan holds in base64, such as a machine's `user_data`.

use std::ops::Range;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use crate::basics::redact::{PLACEHOLDER, Redactor};
use crate::plans::Scalar;
use crate::plans::change::Base64Change;

/// A shorter word can be base64 of text by chance.
const MIN_ENCODED: usize = 16;
/// Four characters encode three bytes together, so a match in one form can reach this far past it in the other.
const GROUP_BYTES: usize = 3;

/// The text that `encoded` holds. A single word, such as a token or an id, gains nothing by decoding and is `None`.
pub fn decode(encoded: &str) -> Option<String> {
    if encoded.len() < MIN_ENCODED {
        return None;
    }
    let text = String::from_utf8(STANDARD.decode(encoded).ok()?).ok()?;
    let is_binary = text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\r' | '\t'));
    let is_word = !text.contains([' ', '\n']) && !text.starts_with('{');
    (!is_binary && !is_word).then_some(text)
}

impl Base64Change {
    /// Takes out both encoded strings if the text of either holds a match. The caller redacts `decoded`.
    ///
    /// Returns whether the text may be shown. It may not if a match exists in the encoded form alone, since decoding
    /// would then give away what was to be hidden.
    pub fn redact_encoded(&mut self, redactor: &Redactor) -> bool {
        let mut has_match = self.decoded.holds_secret();
        for side in self.before.iter().chain(&self.after) {
            let Scalar::String(encoded) = side else { return false };
            if &**encoded == PLACEHOLDER {
                continue;
            }
            let Some(text) = decode(encoded) else { return false };
            let in_text = redactor.find(&text);
            if !redactor.without_decoding().find(encoded).iter().all(|found| is_covered(found, &in_text)) {
                return false;
            }
            has_match |= !in_text.is_empty();
        }
        if has_match {
            for side in self.before.iter_mut().chain(&mut self.after) {
                *side = Scalar::String(PLACEHOLDER.into());
            }
        }
        true
    }
}

/// Whether a match in the encoded form is one of the matches in the text, which are in order.
fn is_covered(encoded: &Range<usize>, in_text: &[Range<usize>]) -> bool {
    let (start, end) = (encoded.start * 3 / 4, encoded.end * 3 / 4);
    let candidate = in_text.partition_point(|found| found.end + GROUP_BYTES < end);
    in_text.get(candidate).is_some_and(|found| found.start <= start + GROUP_BYTES)
}

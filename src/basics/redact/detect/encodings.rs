//! Finds the parts of a text that hold another text: in base64, perhaps compressed, or URL-encoded.

use std::io::Read;
use std::ops::Range;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;

/// How many encodings inside each other are undone.
pub const MAX_DEPTH: usize = 3;
/// A shorter run is too often base64 by chance. It is a whole number of groups.
const MIN_BASE64: usize = 12;
/// Tools break base64 into lines that are at least this long.
const MIN_WRAPPED: usize = 60;
/// Compressed text is inflated up to this many times its size, which keeps the work linear.
const MAX_INFLATION: usize = 50;
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// An encoded part of a text.
pub struct EncodedPart {
    pub range: Range<usize>,
    /// `None` if it inflates past the limit, and so may hold anything.
    pub decoded: Option<String>,
}

pub fn parts(text: &str) -> Vec<EncodedPart> {
    let mut parts = Vec::new();
    let mut start = 0;
    // A run that is long enough covers the end of the window at its start, so most bytes are never looked at.
    while let Some(window) = text.as_bytes().get(start..start + MIN_BASE64) {
        if let Some(gap) = window.iter().rposition(|byte| !is_base64(byte)) {
            start += gap + 1;
        } else if starts_like_text(window) {
            let end = wrapped_end(text, start);
            parts.extend(base64(text, start..end));
            start = end;
        } else {
            start = run_end(text, start);
        }
    }
    if text.contains('%') {
        parts.extend(url_encoded(text));
    }
    parts
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

fn run_end(text: &str, start: usize) -> usize {
    start + text.as_bytes()[start..].iter().take_while(|byte| is_base64(byte)).count()
}

/// The end of the run at `start`, with the lines that go on with it and its padding.
fn wrapped_end(text: &str, mut start: usize) -> usize {
    loop {
        let end = run_end(text, start);
        let is_full_line = end - start >= MIN_WRAPPED && (end - start).is_multiple_of(4);
        if is_full_line && text[end..].starts_with(['\n', '\r']) {
            start = text.len() - text[end..].trim_ascii_start().len();
            let next_end = run_end(text, start);
            if next_end > start && text[next_end..].chars().next().is_none_or(|c| "=\r\n".contains(c)) {
                continue;
            }
        }
        return end + text[end..].bytes().take(2).take_while(|byte| *byte == b'=').count();
    }
}

fn starts_like_text(window: &[u8]) -> bool {
    let mut bytes = [0; MIN_BASE64 / 4 * 3];
    if STANDARD_NO_PAD.decode_slice(window, &mut bytes).is_err() {
        return false;
    }
    // The window may end in the middle of a character.
    let is_utf8 = std::str::from_utf8(&bytes).err().is_none_or(|error| error.error_len().is_none());
    let is_text = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace() || *byte == 0;
    bytes.starts_with(&GZIP)
        || encoding_rs::Encoding::for_bom(&bytes).is_some()
        || (is_utf8 && bytes.iter().all(is_text))
}

fn base64(text: &str, range: Range<usize>) -> Option<EncodedPart> {
    let mut letters: Vec<u8> = text[range.clone()].bytes().filter(is_base64).collect();
    let mut bytes = STANDARD_NO_PAD.decode(&letters).ok().or_else(|| {
        // A text that was cut short ends in the middle of a group.
        letters.truncate(letters.len() / 4 * 4);
        STANDARD_NO_PAD.decode(&letters).ok()
    })?;
    if bytes.starts_with(&GZIP) {
        let (limit, mut inflated) = (bytes.len() * MAX_INFLATION, Vec::new());
        // What was inflated before any damage is still searched.
        let _ = flate2::read::GzDecoder::new(bytes.as_slice()).take(limit as u64).read_to_end(&mut inflated);
        if inflated.len() == limit {
            return Some(EncodedPart { range, decoded: None });
        }
        bytes = inflated;
    }
    // PowerShell encodes its commands as UTF-16.
    bytes.retain(|byte| *byte != 0);
    Some(EncodedPart { range, decoded: Some(String::from_utf8_lossy(&bytes).into_owned()) })
}

/// The words in which the sign between a name and its value is itself encoded.
fn url_encoded(text: &str) -> impl Iterator<Item = EncodedPart> {
    let words = text.split([' ', '\n', '"', '&', '=', '?']);
    let words = words.filter(|word| !word.contains("://"));
    words.filter(|word| ["%3D", "%3d", "%3A", "%3a"].iter().any(|sign| word.contains(sign))).map(|word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        let decoded = percent_decode_str(word).decode_utf8_lossy().into_owned();
        EncodedPart { range: start..start + word.len(), decoded: Some(decoded) }
    })
}

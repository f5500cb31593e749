//! Keeps the attributes of a printed resource together as one line.
//!
//! They are nearly all the lines of a large plan, and none of them can be a runner's. Folded, they cost the one thread
//! that sorts a log little, and are split by the many that read its resources.

/// An attribute is indented further than the brace that closes its resource.
const INDENT: &[u8] = b"     ";
/// How many bytes are tested at once.
const BLOCK: usize = 64;

/// The lines at the start of `text` that are indented as attributes, without the last line break.
pub fn fold(text: &str) -> Option<&str> {
    let bytes = Some(text.as_bytes()).filter(|bytes| bytes.starts_with(INDENT))?;
    let mut start = 0;
    while bytes[start..].first_chunk().is_some_and(goes_on) {
        start += BLOCK;
    }
    let mut ends = memchr::memchr_iter(b'\n', &bytes[start..]).map(|end| start + end);
    Some(&text[..ends.find(|end| !bytes[end + 1..].starts_with(INDENT)).unwrap_or(text.len())])
}

/// Whether the indent follows each line break in the block. Having no branch, it compiles to vector instructions.
fn goes_on(bytes: &[u8; BLOCK + INDENT.len()]) -> bool {
    (0..BLOCK).fold(true, |so_far, at| {
        let is_indented = (1..=INDENT.len()).fold(true, |so_far, column| so_far & (bytes[at + column] == b' '));
        so_far & ((bytes[at] != b'\n') | is_indented)
    })
}

/// How many lines a folded one stands for.
fn count(folded: &str) -> usize {
    1 + memchr::memchr_iter(b'\n', folded.as_bytes()).count()
}

/// The lines of a [`Unit`](super::Unit), with each folded one as the lines that it stands for.
pub fn unfold<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    // Counting also brings the text into the processor's cache, which is quicker in one go than line by line.
    let mut unfolded = Vec::with_capacity(lines.iter().map(|folded| count(folded)).sum());
    for folded in lines {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', folded.as_bytes()).chain([folded.len()]) {
            let line = &folded[std::mem::replace(&mut start, end + 1)..end];
            unfolded.push(if line.ends_with('\r') { line.trim_end_matches('\r') } else { line });
        }
    }
    unfolded
}

//! Keeps the attributes of a printed resource together as one line.
//!
//! They are nearly all the lines of a large plan, and none of them can be a runner's. Folded, they cost the one thread
//! that sorts a log little, and are split by the many that read its resources.

use crate::basics::simd::{self, Window, positions};

/// An attribute is indented further than the brace that closes its resource.
const INDENT: &str = "     ";
/// The windows overlap, so that each holds the indents after the line breaks in its first so many bytes.
const STRIDE: usize = Window::BYTES - INDENT.len();
/// Few attributes have shorter lines, on average.
const SHORT_LINE_BYTES: usize = 20;

/// The lines at the start of `text` that are indented as attributes, without the last line break.
pub fn fold(text: &str) -> Option<&str> {
    let bytes = text.starts_with(INDENT).then_some(text.as_bytes())?;
    let end = (0..bytes.len()).step_by(STRIDE).find_map(|start| {
        let window = Window::new(&bytes[start..]);
        let blanks = window.find(b' ');
        let before_indent = (1..=INDENT.len()).fold(!0, |so_far, column| so_far & blanks >> column);
        positions(window.find(b'\n') & !before_indent).next().filter(|at| *at < STRIDE).map(|at| start + at)
    });
    Some(&text[..end.unwrap_or(text.len())])
}

/// The lines of a [`LoggedUnit`](super::Unit), with each folded one as the lines that it stands for.
pub fn unfold<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let mut unfolded = Vec::with_capacity(lines.iter().map(|folded| 1 + folded.len() / SHORT_LINE_BYTES).sum());
    let mut add = |line: &'a str| unfolded.push(if line.ends_with('\r') { line.trim_end_matches('\r') } else { line });
    for folded in lines {
        simd::each_line(folded, &mut add);
    }
    unfolded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_ends_at_the_first_line_that_is_not_indented_wherever_it_falls_in_a_window() {
        for length in 0..3 * Window::BYTES {
            let lines = [format!("{INDENT}{}", "x".repeat(length)), INDENT.to_owned(), format!("{INDENT}é")];
            let attributes = lines.join("\n");
            for rest in ["", "\n", "\n    }\n      a", "\n\n      a"] {
                assert_eq!(fold(&format!("{attributes}{rest}")), Some(&*attributes));
            }
            assert_eq!(unfold(&[&attributes]), lines);
        }
    }
}

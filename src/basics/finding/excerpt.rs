//! One line of source code as a terminal may show it.

/// A redacted line of source, in three parts around the code that is meant. Source can hold secrets that nothing
/// detects, so an excerpt is for the terminal only, and is never stored or posted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub line: u32,
    pub before: String,
    /// The code that the caret stands under, up to the end of the line.
    pub marked: String,
    pub after: String,
}

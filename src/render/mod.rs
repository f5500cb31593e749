//! A report as people and programs read it.
//!
//! Each format has a file or a folder: `terminal/`, `markdown/` for the comment and the job summary, `json.rs`,
//! `sarif.rs` and `annotations.rs`. All take a redacted report and nothing else.
//!
//! The terminal and the comment say the same things, so they share the parts that decide what is said:
//!
//! | File | Gives |
//! |---|---|
//! | `headline.rs`, `summary.rs` | The sentences that sum up a report |
//! | `change_group.rs`, `signature.rs` | Each distinct change once, with the instances that make it |
//! | `diff/` | The lines of one change |
//! | `finding_group.rs` | Each distinct problem once, with the places that have it |
//! | `work_list.rs` | The table and the work list of `upgrade` |

pub mod annotations;
mod change_group;
mod diff;
mod finding_group;
mod headline;
pub mod json;
pub mod markdown;
pub mod rule_page;
pub mod sarif;
mod signature;
pub mod summary;
pub mod terminal;
mod work_list;

/// How findings of one rule and kind are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listing {
    /// As one item, with their number.
    #[default]
    Grouped,
    /// Each by itself: `--all-findings`.
    Each,
}

/// A file's path as it stands in a URL.
fn url_path(path: &str) -> String {
    use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(path, ESCAPED).to_string()
}

/// A text for a label in a Mermaid graph, which reads `#35;` as the character with that number.
pub fn mermaid_text(text: &str) -> String {
    let escaped = |it: char| {
        if it.is_alphanumeric() || " /.,_-".contains(it) { it.to_string() } else { format!("#{};", u32::from(it)) }
    };
    text.chars().map(escaped).collect()
}

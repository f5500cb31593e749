//! A report as people and programs read it.

pub mod annotations;
mod change_group;
mod diff;
pub mod json;
pub mod markdown;
pub mod rule_page;
pub mod sarif;
mod summary;
pub mod terminal;

/// How findings of one rule and kind are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listing {
    /// As one item, with their number.
    #[default]
    Grouped,
    /// Each by itself: `--all-findings`.
    Each,
}

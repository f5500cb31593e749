//! A report as people and programs read it.

mod diff;
mod entry;
pub mod json;
pub mod markdown;
mod summary;
pub mod terminal;

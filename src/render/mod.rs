//! A report as people and programs read it.

pub mod annotations;
mod diff;
mod entry;
pub mod json;
pub mod markdown;
mod summary;
pub mod terminal;

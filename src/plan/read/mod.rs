//! Tells the form of a plan file from its content, and hands it to that form's reader.

use super::{Mask, Plan};

/// What a file turned out to hold.
pub enum Content {
    /// One plan, or one for each Terragrunt unit or JSON document. Never none.
    Plans(Vec<Plan>),
    /// The decoded text of a tfcheck report.
    Report(String),
}

/// The names that the plans of a file can take.
pub struct Naming<'a> {
    /// From `NAME=`; it beats a lone Terragrunt unit, and goes in front of several (`NAME/unit`).
    pub given: Option<&'a str>,
    /// From the file's path.
    pub fallback: &'a str,
}

/// Never fails: a file that is not a whole plan gives an unreadable plan that says why.
pub fn read(_bytes: &[u8], naming: &Naming, _mask_for: &(dyn Fn(&str) -> Mask + Sync)) -> Content {
    Content::Plans(vec![Plan::unreadable(naming.given.unwrap_or(naming.fallback), "no reader yet".into())])
}

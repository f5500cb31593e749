//! What the team's configuration keeps out of a plan, on top of Terraform's sensitive marks.

use regex::Regex;

#[derive(Clone, Debug, Default)]
pub struct Mask {
    /// No output may hold a match.
    pub patterns: Vec<Regex>,
}

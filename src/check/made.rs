//! The plans and applies that `tfcheck run` has just made, which come from no file.

use std::path::PathBuf;

use crate::plans::Plan;
use crate::plans::apply::Apply;

/// What the engines of a run gave, read and redacted.
#[derive(Default)]
pub struct Made {
    pub plans: Vec<Plan>,
    pub applies: Vec<Apply>,
    /// The absolute folders of the stacks.
    pub folders: Vec<PathBuf>,
}

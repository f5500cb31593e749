//! The module half of the pipeline: find, analyse and judge.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::config::Settings;
use crate::finding::Finding;
use crate::report::{self, Support};
use crate::version::Release;

/// Where the modules of a run come from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Subject {
    /// Every module under the checked folder.
    #[default]
    Tree,
    /// The module at the checked folder, and those that it calls. What real engines said of it replaces the inference.
    Module(Verdicts),
    /// The reports among the plans, because the checkout is not the change's.
    Reports,
    /// Only plans are checked.
    None,
}

/// The status that each real engine gave a module, with the engine's first error.
pub type Verdicts = BTreeMap<Release, (Support, String)>;

/// Findings are at their configured severity.
#[derive(Debug, Default)]
pub struct Modules {
    pub modules: Vec<report::Module>,
    pub findings: Vec<Finding>,
    pub out_of_scope: Vec<Finding>,
}

/// `planned` holds the absolute folders that have a plan, which makes their modules roots.
pub fn check(_settings: &Settings, _context: &Context, _planned: &[PathBuf]) -> Result<Modules> {
    Ok(Modules::default())
}

//! One stack's read of another's outputs.

use std::fmt;
use std::path::PathBuf;

use crate::modules::module::Location;

/// The types of the data sources that read a stack's outputs.
pub const READ_TYPES: [&str; 2] = ["terraform_remote_state", "tfe_outputs"];

/// One instance of a `terraform_remote_state` or `tfe_outputs` block.
#[derive(Clone, Debug)]
pub struct StateRead {
    /// The folder of the module that holds the block.
    pub module: PathBuf,
    /// The calls that lead from the root to that module's instance, each by its name and key.
    pub calls: Vec<(String, InstanceKey)>,
    /// One of `READ_TYPES`.
    pub data_source: &'static str,
    /// The block's second label.
    pub name: String,
    pub key: InstanceKey,
    /// Where the block stands.
    pub place: Location,
    pub upstream: Upstream,
}

/// Which instance of a block something is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InstanceKey {
    /// The block has neither `count` nor `for_each`.
    Single,
    Index(usize),
    Key(String),
    /// Only a plan can tell the block's instances, and this one stands for them all.
    Unknown,
}

/// The stack whose state a block reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Upstream {
    Stack(String),
    /// These stacks have the same key, but a bucket or the like is not known, or several share the state. They are
    /// applied first all the same.
    Likely(Vec<String>),
    /// No stack is known to have the state.
    Elsewhere,
    /// Only a run can tell which state it is.
    Unknown,
}

impl StateRead {
    /// The address that a plan gives the instance, with `[*]` for a key that is not known.
    pub fn address(&self) -> String {
        let modules: String = self.calls.iter().map(|(name, key)| format!("module.{name}{key}.")).collect();
        format!("{modules}data.{}.{}{}", self.data_source, self.name, self.key)
    }
}

impl Upstream {
    /// The names of the stacks that the reader comes after.
    pub fn stacks(&self) -> &[String] {
        match self {
            Self::Stack(name) => std::slice::from_ref(name),
            Self::Likely(names) => names,
            Self::Elsewhere | Self::Unknown => &[],
        }
    }
}

impl fmt::Display for InstanceKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Single => Ok(()),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Key(key) => write!(f, "[{key:?}]"),
            Self::Unknown => f.write_str("[*]"),
        }
    }
}

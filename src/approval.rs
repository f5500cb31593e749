//! Which destroys a reviewer has approved.

use crate::plan::Plan;

#[derive(Clone, Debug, Default)]
pub enum Approval {
    #[default]
    None,
    /// `--allow-destroy`.
    All,
}

/// What an approval does for the plans of this run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    #[default]
    None,
    Granted,
    /// The label is there, but the plans destroy something that had not been shown when it was added.
    Void,
}

impl Approval {
    pub fn standing(&self, _plans: &[Plan]) -> Standing {
        match self {
            Self::None => Standing::None,
            Self::All => Standing::Granted,
        }
    }
}

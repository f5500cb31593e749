//! All that renderers see. Its JSON form is a stable format, and reads itself back.

mod module;
mod trial;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use module::{Floor, Limit, Module, Support};
pub use trial::{Outcome, Trial};

use crate::approval::Standing;
use crate::finding::{Finding, Verdict};
use crate::plan::{Plan, Status, Totals};

pub const SCHEMA_VERSION: u32 = 1;

/// The result of one run of tfcheck. Later releases may add fields and enum values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub schema_version: u32,
    pub verdict: Verdict,
    /// The head commit; null outside a pull request.
    pub commit: Option<String>,
    #[serde(default)]
    pub totals: Totals,
    pub plans: Vec<Plan>,
    #[serde(default)]
    pub modules: Vec<Module>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// Findings in modules that the change does not affect. They do not count towards the verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub out_of_scope: Vec<Finding>,
    #[serde(default)]
    pub approval: Standing,
    /// What real engines said under `compat --verify`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verified: Vec<Trial>,
}

impl Report {
    /// As `-detailed-exitcode` has it. `None` when there is no plan, or one is failed or unreadable.
    pub fn has_changes(&self) -> Option<bool> {
        let any = |status| self.plans.iter().any(|plan| plan.status == status);
        (!self.plans.is_empty() && !any(Status::Failed) && !any(Status::Unreadable)).then(|| any(Status::Changes))
    }

    pub fn read(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            schema_version: u32,
        }
        // serde's own message can quote the file.
        let damaged = |error: serde_json::Error| {
            let cause = if error.is_eof() { "cut short" } else { "damaged" };
            format!("the report is {cause} at line {}, column {}", error.line(), error.column())
        };
        match serde_json::from_str::<Header>(text).map_err(damaged)?.schema_version {
            SCHEMA_VERSION => serde_json::from_str(text).map_err(damaged),
            other => Err(format!("the report has schema version {other}, which this tfcheck does not know")),
        }
    }
}

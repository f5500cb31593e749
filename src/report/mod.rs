//! All that renderers see. Its JSON form is a stable format, and reads itself back.

mod interface;
mod limit;
mod module;
mod provider;
mod redact;
mod verification;

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use interface::InterfaceChange;
pub use limit::Limit;
pub use module::{Floor, Module, Readiness, Support};
pub use provider::{ProviderFloor, ProviderRange, Upgrade, UpgradeKind};
pub use redact::RedactedReport;
pub use verification::{Doubt, Outcome, Verification};

use crate::basics::finding::{Finding, Verdict};
use crate::config::FailOn;
use crate::modules::interface::Bump;
use crate::modules::module::holds_examples;
use crate::plans::apply::Apply;
use crate::plans::{Plan, Status, Totals};
use crate::review::ApprovalStatus;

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
    /// How the plans compare with the last commit that the comment showed, or with the reviewed plans.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Since>,
    pub plans: Vec<Plan>,
    /// What each apply did.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub applies: Vec<Apply>,
    /// The stacks whose folder the change removes. Nothing will destroy what they made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed_stacks: Vec<String>,
    /// Those of `removed_stacks` whose code is still there, with another state.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stacks_with_other_state: Vec<String>,
    /// The providers and remote modules whose version the change moves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub upgrades: Vec<Upgrade>,
    /// The releases that `upgrade` asked about, such as `terraform 1.15.9` and `hashicorp/aws 6.0.0`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    #[serde(default)]
    pub modules: Vec<Module>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// Findings in modules that the change does not affect. They do not count towards the verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub out_of_scope: Vec<Finding>,
    #[serde(default)]
    pub approval: ApprovalStatus,
    /// Who approved, or why a label does not count. Written like a finding's message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval_note: Option<String>,
    /// What real engines said under `compat --verify`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verified: Vec<Verification>,
    /// The least severity that fails this run. A job that reads the report has its own.
    #[serde(skip)]
    pub fail_on: FailOn,
}

/// How many resources change in a new way, in another way, in the same way, or no longer, since an earlier commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Since {
    pub commit: String,
    pub new: usize,
    pub different: usize,
    pub same: usize,
    pub gone: usize,
    /// The changes that cannot be compared, as where only one of the plans holds values.
    #[serde(default)]
    pub uncompared: usize,
    /// Only release 1.0 sets this: it compared some stacks by address and action alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignores_values: bool,
}

impl Default for Report {
    fn default() -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            verdict: Verdict::Pass,
            commit: None,
            totals: Totals::default(),
            since: None,
            plans: Vec::new(),
            applies: Vec::new(),
            removed_stacks: Vec::new(),
            stacks_with_other_state: Vec::new(),
            upgrades: Vec::new(),
            targets: Vec::new(),
            modules: Vec::new(),
            findings: Vec::new(),
            out_of_scope: Vec::new(),
            approval: ApprovalStatus::None,
            approval_note: None,
            verified: Vec::new(),
            fail_on: FailOn::default(),
        }
    }
}

impl Report {
    /// Whether the run ends with exit code 1.
    pub fn fails(&self) -> bool {
        self.fail_on.fails(self.verdict)
    }

    /// As `-detailed-exitcode` has it. `None` when there is no plan, or one is failed or unreadable.
    pub fn has_changes(&self) -> Option<bool> {
        let any = |status| self.plans.iter().any(|plan| plan.effective_status() == status);
        (!self.plans.is_empty() && !any(Status::Failed) && !any(Status::Unreadable)).then(|| any(Status::Changes))
    }

    /// The highest bump of all modules. No caller depends on an example, so a change to one is a patch.
    pub fn bump(&self) -> Option<Bump> {
        let is_example = |module: &Module| module.root && module.path.split('/').any(holds_examples);
        let bump = |module: &Module| module.bump.map(|bump| if is_example(module) { Bump::Patch } else { bump });
        self.modules.iter().filter_map(bump).max()
    }

    /// The modules whose bump is worth a reader's time, highest first: the one that `compat` was asked about, or else
    /// each reusable module with more than a patch. A root has no callers.
    pub fn modules_to_release(&self) -> Vec<&Module> {
        let subject = self.modules.iter().find(|module| !module.by_release.is_empty());
        if let Some(subject) = subject {
            return Vec::from_iter(subject.bump.map(|_| subject));
        }
        let mut modules: Vec<&Module> =
            self.modules.iter().filter(|module| !module.root && module.bump > Some(Bump::Patch)).collect();
        modules.sort_by_key(|module| Reverse(module.bump));
        modules
    }

    /// Reads the JSON form back. The error is a clause that says what is wrong and what to do.
    pub fn read(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            schema_version: u32,
        }
        let Header { schema_version } = serde_json::from_str(text).map_err(why_unread)?;
        if schema_version != SCHEMA_VERSION {
            return Err(newer(&format!("has schema version {schema_version}")));
        }
        serde_json::from_str(text).map_err(why_unread)
    }
}

/// serde's own message is not passed on, as it can quote the file.
fn why_unread(error: serde_json::Error) -> String {
    let place = format!("line {}, column {}", error.line(), error.column());
    // serde has no code for this kind of error, and these are the words of its `Error::unknown_variant`.
    if error.is_data() && error.to_string().starts_with("unknown variant") {
        return newer(&format!("names a rule or a value at {place}"));
    }
    let cause = if error.is_eof() { "cut short" } else { "damaged" };
    format!("the report is {cause} at {place}. Run the job that made it again, with this version of tfcheck")
}

fn newer(sign: &str) -> String {
    format!(
        "a newer tfcheck made the report: it {sign}, which this one does not know. Use the same version in every job"
    )
}

#[cfg(test)]
mod tests;

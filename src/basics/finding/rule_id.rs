//! The list of rule ids. It stands apart from the rules, because the configuration and reports name them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! rule_ids {
    ($($variant:ident $id:literal,)*) => {
        /// The name of a rule.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum RuleId {
            $(#[serde(rename = $id)] $variant,)*
        }

        impl RuleId {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn id(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }
        }
    };
}

// Findings of one severity are shown in this order, and so are the rules in `docs/rules.md`.
rule_ids! {
    PlanFailed "plan-failed",
    PlanIncomplete "plan-incomplete",
    PlanDiffers "plan-differs",
    ApplyFailed "apply-failed",
    PlanPartial "plan-partial",
    OutputMissing "output-missing",
    UpstreamChanged "upstream-changed",
    CheckFailed "check-failed",
    ProtectedResource "protected-resource",
    MaxDestroy "max-destroy",
    ReviewRequired "review-required",
    PolicyChanged "policy-changed",
    PolicyUnused "policy-unused",
    AccessWidened "access-widened",
    SafeguardRemoved "safeguard-removed",
    StatefulDestroy "stateful-destroy",
    LikelyRename "likely-rename",
    Drift "drift",
    ModuleUnreadable "module-unreadable",
    ConstraintInvalid "constraint-invalid",
    ConstraintConflict "constraint-conflict",
    VersionRefused "version-refused",
    VersionBroken "version-broken",
    VersionSuspect "version-suspect",
    ProviderBroken "provider-broken",
    ProviderConflict "provider-conflict",
    CallMismatch "call-mismatch",
    FloorRaised "floor-raised",
    BreakingChange "breaking-change",
    ConstraintTooLoose "constraint-too-loose",
    ProviderTooLoose "provider-too-loose",
    ConstraintMissing "constraint-missing",
    ConstraintTooTight "constraint-too-tight",
    PinMismatch "pin-mismatch",
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.id())
    }
}

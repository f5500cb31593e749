//! What a rule says about a plan or a module, and the verdict that follows from it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! rules {
    ($($variant:ident $id:literal $severity:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum RuleId {
            $(#[serde(rename = $id)] $variant,)*
        }

        impl RuleId {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn id(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }

            pub fn default_severity(self) -> Severity {
                match self { $(Self::$variant => Severity::$severity,)* }
            }
        }
    };
}

// Findings of one severity are shown in this order. A new rule never defaults to an error.
rules! {
    PlanFailed "plan-failed" Error,
    PlanIncomplete "plan-incomplete" Error,
    PlanPartial "plan-partial" Warning,
    CheckFailed "check-failed" Warning,
    ProtectedResource "protected-resource" Error,
    MaxDestroy "max-destroy" Error,
    PolicyChanged "policy-changed" Warning,
    StatefulDestroy "stateful-destroy" Warning,
    LikelyRename "likely-rename" Warning,
    Drift "drift" Notice,
    ModuleUnreadable "module-unreadable" Error,
    ConstraintInvalid "constraint-invalid" Error,
    ConstraintConflict "constraint-conflict" Error,
    VersionRefused "version-refused" Error,
    VersionBroken "version-broken" Error,
    VersionSuspect "version-suspect" Warning,
    FloorRaised "floor-raised" Warning,
    ConstraintTooLoose "constraint-too-loose" Warning,
    ConstraintMissing "constraint-missing" Warning,
    ConstraintTooTight "constraint-too-tight" Notice,
    PinMismatch "pin-mismatch" Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Notice,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Warn,
    Fail,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub rule: RuleId,
    pub severity: Severity,
    /// What is wrong and what to do. Text from a plan or a module stands in backticks.
    pub message: String,
    /// Approved, so it does not count towards the verdict.
    #[serde(default)]
    pub waived: bool,
    /// Relative to the checked folder.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub plan: Option<String>,
    pub address: Option<String>,
    /// The path of the module that the finding is about.
    pub module: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<Fix>,
}

/// One remedy for a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fix {
    /// Written like a finding's message.
    pub description: String,
    pub snippet: Option<Snippet>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Snippet {
    /// Lines that start with `-` or `+`.
    Diff(String),
    /// Configuration to paste.
    Hcl(String),
}

impl Finding {
    pub fn new(rule: RuleId, message: String) -> Self {
        Self {
            rule,
            severity: rule.default_severity(),
            message,
            waived: false,
            file: None,
            line: None,
            plan: None,
            address: None,
            module: None,
            fixes: Vec::new(),
        }
    }

    pub fn in_plan(self, name: &str) -> Self {
        Self { plan: Some(name.to_owned()), ..self }
    }

    pub fn in_module(self, path: &str) -> Self {
        Self { module: Some(path.to_owned()), ..self }
    }

    pub fn about(self, address: &str) -> Self {
        Self { address: Some(address.to_owned()), ..self }
    }

    pub fn at(self, file: &str, line: Option<u32>) -> Self {
        Self { file: Some(file.to_owned()), line, ..self }
    }

    /// Lowers the severity for a mild case of the rule. Configuration can lower it further, but not raise it.
    pub fn softened(self, severity: Severity) -> Self {
        Self { severity: self.severity.min(severity), ..self }
    }
}

impl RuleId {
    /// The rule judges one plan, and can do so again from a report.
    pub fn is_about_a_plan(self) -> bool {
        use RuleId::*;
        matches!(
            self,
            PlanFailed
                | PlanIncomplete
                | PlanPartial
                | CheckFailed
                | ProtectedResource
                | MaxDestroy
                | StatefulDestroy
                | LikelyRename
                | Drift
        )
    }
}

impl Snippet {
    pub fn text(&self) -> &str {
        let (Self::Diff(text) | Self::Hcl(text)) = self;
        text
    }
}

impl Verdict {
    pub fn of(findings: &[Finding]) -> Self {
        match findings.iter().filter(|finding| !finding.waived).map(|finding| finding.severity).max() {
            Some(Severity::Error) => Self::Fail,
            Some(Severity::Warning) => Self::Warn,
            Some(Severity::Notice) | None => Self::Pass,
        }
    }

    pub fn id(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Warn => "warn",
            Self::Fail => "fail",
        }
    }
}

impl Severity {
    pub fn id(self) -> &'static str {
        match self {
            Self::Notice => "notice",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.id())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_docs_give_every_rule_its_default_and_its_section() {
        let page = include_str!("../docs/rules.md");
        let sections: Vec<&str> = page.split("\n## `").skip(1).collect();
        assert_eq!(sections.len(), RuleId::ALL.len());
        for (rule, section) in RuleId::ALL.iter().zip(sections) {
            assert!(page.contains(&format!("| [`{rule}`](#{rule}) | {} |", rule.default_severity().id())), "{rule}");
            assert!(section.starts_with(&format!("{rule}`")), "{rule}");
            assert!(["**Example", "**Why", "**Fix"].iter().all(|part| section.contains(part)), "{rule}");
        }
    }
}

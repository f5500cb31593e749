//! What a rule says about a plan or a module, and the verdict that follows from it.
//!
//! A [`Finding`] is data. Its `message` is for people, and whatever a renderer, `--fix` or SARIF needs is a field of
//! its own: the place is a [`Span`], and a [`Fix`] carries [`TextEdit`]s.

mod excerpt;
mod rule_id;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::digest::LongDigest;
use super::fix::Fix;
pub use excerpt::Excerpt;
pub use rule_id::RuleId;

/// How much a finding weighs, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Notice,
    Warning,
    Error,
}

/// The result of a whole run, which its most severe finding decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Warn,
    Fail,
}

/// One problem that one rule found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub rule: RuleId,
    pub severity: Severity,
    /// What is wrong and what to do. Text from a plan or a module stands in backticks.
    pub message: String,
    /// Approved, so it does not count towards the verdict.
    #[serde(default)]
    pub waived: bool,
    /// Set if an approval can waive the finding. It is a digest of what the finding says.
    #[serde(skip)]
    pub question: Option<LongDigest>,
    /// Relative to the checked folder.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The exact code in `file`, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// The line on which `span` starts.
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
    /// The first of the other places that the message counts, each as `file:line`. They are for the terminal.
    #[serde(skip)]
    pub repeats: Vec<String>,
    /// The text in backticks by which the message names `file` and `line`, if it does. The comment makes it a link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mention: Option<String>,
    /// The name of the plan that the finding is about.
    pub plan: Option<String>,
    /// The address of the resource that the finding is about.
    pub address: Option<String>,
    /// The path of the module that the finding is about.
    pub module: Option<String>,
    /// Under `upgrade`, the target that the finding is about. One about all targets has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Findings of one rule with the same kind are one problem in several places, and are shown as one item.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The message without its stack, as a clause that "in `a` and `b`" can follow. Under `upgrade`, it is the message
    /// without its target and place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
    /// Advice about code that the change did not touch. The comment keeps it out of its top.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub untouched: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<Fix>,
}

/// A stretch of a file. `end` is the position after its last character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub start: Position,
    pub end: Position,
}

/// A point in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Position {
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
    /// The offset in bytes, counted from 0.
    pub byte: usize,
}

impl Finding {
    /// A finding at full strength. `Rule::grade` later lowers it to the severity that its rule has.
    pub fn new(rule: RuleId, message: String) -> Self {
        Self {
            rule,
            severity: Severity::Error,
            message,
            waived: false,
            question: None,
            file: None,
            line: None,
            span: None,
            excerpt: None,
            repeats: Vec::new(),
            mention: None,
            plan: None,
            address: None,
            module: None,
            target: None,
            kind: None,
            statement: None,
            untouched: false,
            fixes: Vec::new(),
        }
    }

    /// The questions that no plan stands for, such as whether a stack may be deleted.
    pub fn questions_outside_plans(findings: &[Self]) -> Vec<LongDigest> {
        findings.iter().filter(|finding| finding.plan.is_none()).filter_map(|finding| finding.question).collect()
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

    pub fn spanning(self, file: &str, span: Span) -> Self {
        Self { span: Some(span), ..self.at(file, Some(span.start.line)) }
    }

    pub fn of_kind(self, kind: impl Into<String>) -> Self {
        Self { kind: Some(kind.into()), ..self }
    }

    /// Lowers the severity for a mild case of the rule. Configuration can lower it further, but not raise it.
    pub fn softened(self, severity: Severity) -> Self {
        Self { severity: self.severity.min(severity), ..self }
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

//! What a rule is made of.

use super::module::{ModuleFacts, ModuleFinding};
use super::plan::PlanFacts;
use super::run::RunFacts;
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::config::Policy;
use crate::plans::apply::Apply;

/// One rule: all that the pipeline, `tfcheck explain`, SARIF and `docs/rules.md` know about it.
pub struct Rule {
    pub id: RuleId,
    /// A new rule defaults to an error only if it cannot fire without a new key, flag or input.
    pub default: Severity,
    pub check: Check,
    pub page: RulePage,
}

/// A rule's logic, by what it looks at.
#[derive(Clone, Copy)]
pub enum Check {
    /// Runs for each plan, and again for each plan in a report.
    Plan(fn(&PlanFacts) -> Vec<Finding>),
    /// Runs for each module.
    Module(fn(&ModuleFacts) -> Vec<ModuleFinding>),
    /// Runs for each apply.
    Apply(fn(&Apply) -> Vec<Finding>),
    /// Runs once, on the change. A job that reads a report keeps what the report says, as it may lack the checkout.
    Change(fn(&RunFacts) -> Vec<Finding>),
    /// Runs once, on the configuration and the plans of this run.
    Run(fn(&RunFacts) -> Vec<Finding>),
}

/// A rule's documentation, in Markdown. It is also read outside `docs/`, so it names other pages and links to none.
pub struct RulePage {
    /// Completes the sentence "The rule fires when …", without a full stop.
    pub summary: &'static str,
    /// Why it matters, and where the rule stays silent.
    pub why: &'static str,
    /// What to do about a finding.
    pub fix: &'static str,
    pub example: Example,
}

/// A small case of the rule. A test runs it, so the page shows what tfcheck really prints.
pub struct Example {
    /// The arguments of `tfcheck`, separated by single spaces.
    pub command: &'static str,
    /// The files on which the rule fires, each as its path and content. The page leaves out those that end in
    /// `.txt` or `.json`, which are an engine's output.
    pub before: &'static [(&'static str, &'static str)],
    /// The rule's findings as the terminal prints them.
    pub output: &'static str,
    /// The files that are written over or beside `before`, after which the rule is silent.
    pub after: &'static [(&'static str, &'static str)],
}

impl Rule {
    /// The severity that `policy` gives this rule, or `None` if the rule is off.
    pub fn severity(&self, policy: &Policy) -> Option<Severity> {
        policy.severity(self.id, self.default)
    }

    /// The finding at its configured severity, or lower if it is a mild case. `None` if the rule is off.
    pub fn grade(&self, finding: Finding, policy: &Policy) -> Option<Finding> {
        Some(finding.softened(self.severity(policy)?))
    }
}

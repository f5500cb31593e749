//! The settings that can differ by stack or module, resolved for one of them.

use std::collections::BTreeMap;

use regex::Regex;

use super::document::{Document, Level, Override, Require, Scope, Values};
use super::pattern::Protect;
use crate::finding::{Finding, RuleId, Severity};
use crate::version::{Entry, Matrix};

#[derive(Clone, Debug)]
pub struct Policy {
    pub matrix: Matrix,
    pub scope: Scope,
    /// Unset means any for a root module and all for a reusable one.
    pub require: Option<Require>,
    pub protect: Vec<Protect>,
    pub max_destroy: Option<usize>,
    pub mask: Vec<Regex>,
    pub values: Values,
    rules: BTreeMap<RuleId, Level>,
}

impl Policy {
    /// What `document` alone says of a plan name or module path, or with none, where no override applies.
    pub fn of(document: &Document, name: Option<&str>) -> Self {
        Self::resolve(document, name, None, None)
    }

    pub(super) fn resolve(
        document: &Document,
        name: Option<&str>,
        terraform: Option<&[Entry]>,
        opentofu: Option<&[Entry]>,
    ) -> Self {
        let applies = |entry: &&Override| name.is_some_and(|name| entry.paths.iter().any(|path| path.matches(name)));
        let overrides: Vec<&Override> = document.overrides.iter().flatten().filter(applies).collect();
        macro_rules! last {
            ($key:ident) => {
                overrides.iter().rev().find_map(|entry| entry.$key.as_ref()).or(document.$key.as_ref())
            };
        }
        macro_rules! entries {
            ($engine:ident) => {
                $engine.map(<[Entry]>::to_vec).unwrap_or_else(|| {
                    last!($engine).iter().flat_map(|list| list.iter()).flat_map(|line| line.0.clone()).collect()
                })
            };
        }
        let rules = std::iter::once(&document.rules).chain(overrides.iter().map(|entry| &entry.rules));
        Self {
            matrix: Matrix { entries: [entries!(terraform), entries!(opentofu)].concat() },
            scope: last!(scope).copied().unwrap_or_default(),
            require: last!(require).copied(),
            protect: last!(protect).map(|list| list.to_vec()).unwrap_or_default(),
            max_destroy: overrides.iter().rev().find_map(|entry| entry.max_destroy).unwrap_or(document.max_destroy),
            mask: last!(mask).iter().flat_map(|list| list.iter()).map(|pattern| pattern.0.clone()).collect(),
            values: last!(values).copied().unwrap_or_default(),
            rules: rules.flatten().flatten().map(|(rule, level)| (rule.0, *level)).collect(),
        }
    }

    /// This policy, but no laxer than `base` in what guards the merge and the secrets.
    pub(super) fn stricter(mut self, base: Self) -> Self {
        for rule in RuleId::ALL {
            if base.severity(*rule) > self.severity(*rule) {
                match base.rules.get(rule) {
                    Some(level) => self.rules.insert(*rule, *level),
                    None => self.rules.remove(rule),
                };
            }
        }
        for pattern in base.protect {
            if !self.protect.contains(&pattern) {
                self.protect.push(pattern);
            }
        }
        for pattern in base.mask {
            if !self.mask.iter().any(|other| other.as_str() == pattern.as_str()) {
                self.mask.push(pattern);
            }
        }
        self.max_destroy = self.max_destroy.into_iter().chain(base.max_destroy).min();
        self.values = self.values.max(base.values);
        self
    }

    /// `None` if the rule is off.
    pub fn severity(&self, rule: RuleId) -> Option<Severity> {
        self.rules.get(&rule).map_or(Some(rule.default_severity()), |level| level.severity())
    }

    /// The finding at its configured severity. A mild case of a rule is never raised.
    pub fn grade(&self, finding: Finding) -> Option<Finding> {
        let severity = self.severity(finding.rule)?;
        let is_mild = finding.severity < finding.rule.default_severity();
        Some(if is_mild { finding.softened(severity) } else { Finding { severity, ..finding } })
    }
}

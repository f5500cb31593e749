//! The settings that can differ by stack or module, resolved for one of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::document::{Document, Level, Override, Require, Scope, Values};
use super::pattern::PathPattern;
use super::{Matrices, ProviderMatrix};
use crate::basics::finding::{RuleId, Severity};
use crate::basics::redact::Mask;
use crate::basics::version::{Engine, Matrix};
use crate::plans::read::Filters;
use crate::plans::{AddressPatterns, VolatilePaths};

/// What the configuration asks of one stack or module. Each field is the key of the same name in `.tfcheck.yml`.
#[derive(Clone, Debug)]
pub struct Policy {
    /// The keys `terraform` and `opentofu`.
    pub matrix: Matrix,
    pub providers: ProviderMatrix,
    pub scope: Scope,
    /// Unset means any for a root module and all for a reusable one.
    pub require: Option<Require>,
    pub protect: AddressPatterns,
    pub review: AddressPatterns,
    pub routine: AddressPatterns,
    pub volatile: VolatilePaths,
    /// The list of each configuration that holds. All of them count.
    pub watch: Vec<Arc<[PathPattern]>>,
    pub watch_only: bool,
    pub max_destroy: Option<usize>,
    /// The keys `mask` and `reveal`.
    pub mask: Mask,
    pub values: Values,
    /// The key `rules` of each configuration that holds. The strictest of them counts.
    rules: Vec<BTreeMap<RuleId, Level>>,
}

impl Policy {
    /// What `document` alone says of a plan name or module path, or with none, where no override applies.
    pub fn of(document: &Document, name: Option<&str>) -> Self {
        let overrides = name.map(|name| document.overrides_for(name)).unwrap_or_default();
        Self::layered(document, &overrides)
    }

    /// Whether a configuration gives the rule a level.
    pub fn names(&self, rule: RuleId) -> bool {
        self.rules.iter().any(|levels| levels.contains_key(&rule))
    }

    /// What `document` says of a name that only `entry` matches.
    pub fn under(document: &Document, entry: &Override) -> Self {
        Self::layered(document, &[entry])
    }

    pub(super) fn layered(document: &Document, overrides: &[&Override]) -> Self {
        // The value of a key in the last override that sets it, or else at the top of the file.
        macro_rules! last {
            ($key:ident) => {
                overrides.iter().rev().find_map(|entry| entry.$key.as_ref()).or(document.$key.as_ref())
            };
        }
        // The items of a key that holds a list.
        macro_rules! items {
            ($key:ident) => {
                last!($key).into_iter().flat_map(|list| list.iter())
            };
        }
        let terraform = items!(terraform).flat_map(|line| line.0.clone());
        let opentofu = items!(opentofu).flat_map(|line| line.0.clone());
        let providers = overrides.iter().filter_map(|entry| entry.providers.as_ref());
        let rules = std::iter::once(&document.rules).chain(overrides.iter().map(|entry| &entry.rules));
        Self {
            matrix: Matrix { entries: terraform.chain(opentofu).collect() },
            providers: providers.fold(document.providers.clone().unwrap_or_default(), ProviderMatrix::overridden_by),
            scope: last!(scope).copied().unwrap_or_default(),
            require: last!(require).copied(),
            protect: last!(protect).map(|list| list.0.clone()).unwrap_or_default(),
            review: last!(review).map(|list| list.0.clone()).unwrap_or_default(),
            routine: last!(routine).map(|list| list.0.clone()).unwrap_or_default(),
            volatile: last!(volatile).map(|volatile| volatile.paths()).unwrap_or_default(),
            watch: Vec::from_iter(last!(watch).map(|list| list.shared())),
            watch_only: overrides.iter().rev().find_map(|entry| entry.watch_only).unwrap_or_default(),
            max_destroy: overrides.iter().rev().find_map(|entry| entry.max_destroy).unwrap_or(document.max_destroy),
            mask: Mask::new(items!(mask).map(|pattern| pattern.0.clone()).collect()).revealing(items!(reveal)),
            values: last!(values).copied().unwrap_or_default(),
            rules: vec![rules.flatten().flatten().map(|(rule, level)| (rule.0, *level)).collect()],
        }
    }

    /// Flags and inputs beat the file.
    pub(super) fn with_flags(mut self, flags: &Matrices) -> Self {
        for (engine, entries) in [(Engine::Terraform, &flags.terraform), (Engine::OpenTofu, &flags.opentofu)] {
            if let Some(entries) = entries {
                self.matrix.entries.retain(|entry| entry.releases.iter().all(|release| release.engine != engine));
                self.matrix.entries.extend(entries.iter().cloned());
            }
        }
        self.matrix.entries.sort_by_key(|entry| entry.releases.first().map(|release| release.engine));
        self.providers = self.providers.overridden_by(&flags.providers);
        self
    }

    /// This policy, but no laxer than `other` in what guards the merge and the secrets.
    pub(super) fn stricter(mut self, mut other: Self) -> Self {
        other.rules.retain(|levels| !self.rules.contains(levels));
        self.rules.append(&mut other.rules);
        self.protect = self.protect.union(&other.protect);
        self.review = self.review.union(&other.review);
        other.watch.retain(|list| !self.watch.iter().any(|own| Arc::ptr_eq(own, list)));
        self.watch.append(&mut other.watch);
        self.watch_only &= other.watch_only;
        self.routine = self.routine.intersection(&other.routine);
        self.volatile = self.volatile.intersection(&other.volatile);
        self.max_destroy = self.max_destroy.into_iter().chain(other.max_destroy).min();
        self.no_more_revealing_than(other)
    }

    /// This policy, but showing nothing that `other` keeps from readers.
    pub fn no_more_revealing_than(mut self, other: Self) -> Self {
        self.mask.add(&other.mask);
        self.values = self.values.max(other.values);
        self
    }

    /// The severity of a rule whose default is `default`, or `None` if the rule is off.
    pub fn severity(&self, rule: RuleId, default: Severity) -> Option<Severity> {
        let severities = self.rules.iter().map(|rules| rules.get(&rule).map_or(Some(default), |it| it.severity()));
        severities.max().flatten()
    }

    /// Whether this policy guards a plan in some way that `other` does not.
    pub fn guards_more_than(&self, other: &Self) -> bool {
        !other.protect.include(&self.protect)
            || !other.review.include(&self.review)
            || !self.routine.include(&other.routine)
            || self.max_destroy.unwrap_or(usize::MAX) < other.max_destroy.unwrap_or(usize::MAX)
            || self.values > other.values
            || !other.mask.includes(&self.mask)
            || other.mask.reveals_more_than(&self.mask)
    }

    /// What a reader must leave out of this stack's plan.
    pub fn filters(&self) -> Filters {
        Filters { mask: self.mask.clone(), hides_values: self.values == Values::Hide, volatile: self.volatile.clone() }
    }
}

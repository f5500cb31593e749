//! What a report says about one module.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{InterfaceChange, Limit, ProviderRange};
use crate::basics::finding::Excerpt;
use crate::basics::redact::Redactor;
use crate::basics::version::{Engine, Release};
use crate::modules::interface::Bump;

/// What a report says about one module.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Module {
    /// Relative to the checked folder, whose own path is `.`.
    pub path: String,
    pub root: bool,
    pub required_version: Vec<String>,
    /// The oldest release that the code runs on, whatever it declares.
    pub minimum: BTreeMap<Engine, Option<String>>,
    /// The releases that code and constraints together admit, as ranges.
    pub supported: BTreeMap<Engine, Vec<String>>,
    /// The status on each release of the module's matrix.
    pub engines: BTreeMap<Release, Support>,
    /// Sources of called modules that were not there to check. With any, the module needs at least `minimum`.
    pub unchecked_calls: Vec<String>,
    /// Why each of those was not checked, where there is more to say than that nothing downloaded it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unchecked_reasons: BTreeMap<String, String>,
    /// Whether the module meets its matrix, by `all` or `any`. Null without a matrix.
    pub meets_matrix: Option<bool>,
    /// Whether the module, or one that it calls, has an error of any rule about modules.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_error: bool,
    /// Under `upgrade`, how ready the module is for each target that concerns it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub targets: BTreeMap<String, Readiness>,
    /// The base's `minimum`, for each engine where the change alters it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub base_minimum: BTreeMap<Engine, String>,
    /// The change does not affect the module, so it cannot fail the check.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub out_of_scope: bool,
    /// The code that sets each engine's minimum or caps it, in the module or in one that it calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub floors: Vec<Floor>,
    /// What the code needs of each recorded provider, by its source address.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub providers: BTreeMap<String, ProviderRange>,
    /// With a base, the part of its version number that the change must raise. Absent if the module is unchanged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bump: Option<Bump>,
    /// The reasons for `bump`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub interface_changes: Vec<InterfaceChange>,
    /// The status on every listed release. Only `compat` fills it.
    #[serde(skip)]
    pub by_release: BTreeMap<Release, Support>,
}

/// A place in the code that limits the releases of one engine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Floor {
    pub engine: Engine,
    pub limit: Limit,
    /// The release that `limit` speaks of; null for `never`.
    pub version: Option<String>,
    /// What the code does, such as "calls `strcontains`". Written like a finding's message.
    pub description: String,
    /// Relative to the checked folder.
    pub file: String,
    pub line: u32,
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
}

/// Whether a release can run a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Support {
    Supported,
    Refused,
    Broken,
    #[serde(other)]
    Unknown,
}

/// How far a module is from a target of `upgrade`, from the nearest to the farthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Readiness {
    Ready,
    /// A constraint, a pin or a lock file is all that is in the way.
    Constraint,
    /// No code is known to need a change, but not all of it could be judged.
    Unknown,
    /// The code must change.
    Code,
}

impl Module {
    /// Whether some of the code that the module runs was not seen, so that `supported` may claim too much.
    pub fn is_partly_checked(&self) -> bool {
        !self.unchecked_calls.is_empty()
    }

    /// The unchecked calls of all these modules, each once: those that nothing downloaded, then the others with their reasons.
    pub fn unchecked<'a>(modules: &[&'a Self]) -> (BTreeSet<&'a String>, BTreeMap<&'a String, &'a String>) {
        let with_reasons: BTreeMap<_, _> = modules.iter().flat_map(|module| &module.unchecked_reasons).collect();
        let calls = modules.iter().flat_map(|module| &module.unchecked_calls);
        (calls.filter(|call| !with_reasons.contains_key(call)).collect(), with_reasons)
    }

    /// Redacts every text. A new field does not compile until it is named here.
    pub(super) fn redact(&mut self, redactor: &Redactor) {
        let Self {
            path,
            root: _,
            required_version,
            minimum,
            supported,
            engines: _,
            unchecked_calls,
            unchecked_reasons,
            meets_matrix: _,
            has_error: _,
            targets,
            base_minimum,
            out_of_scope: _,
            floors,
            providers,
            bump: _,
            interface_changes,
            by_release: _,
        } = self;
        redactor.rewrite(path);
        redactor.rewrite_all(required_version.iter_mut().chain(unchecked_calls).chain(base_minimum.values_mut()));
        redactor.rewrite_all(minimum.values_mut().flatten().chain(supported.values_mut().flatten()));
        for Floor { engine: _, limit: _, version, description, file, line: _, excerpt: _ } in floors {
            redactor.rewrite_all([description, file].into_iter().chain(version));
        }
        for (mut source, mut reason) in std::mem::take(unchecked_reasons) {
            redactor.rewrite_all([&mut source, &mut reason]);
            unchecked_reasons.insert(source, reason);
        }
        for (mut source, mut range) in std::mem::take(providers) {
            redactor.rewrite(&mut source);
            range.redact(redactor);
            providers.insert(source, range);
        }
        for (mut target, readiness) in std::mem::take(targets) {
            redactor.rewrite(&mut target);
            targets.insert(target, readiness);
        }
        for change in interface_changes {
            change.redact(redactor);
        }
    }
}

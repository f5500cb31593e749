//! Under `--fetch`, decides which releases the table lacks, and adds their schemas for the rest of the run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use super::matrix::minor_of;
use super::printed::PrintedSchema;
use super::version::ProviderVersion;
use super::{Admitted, ProviderEntry, ProviderTree, ProviderTrees, Recording};
use crate::basics::prose::{code, shortened};
use crate::modules::module::ModuleId;

/// One run asks for at most so many releases.
const MAX_REQUESTS: usize = 50;

/// What an engine printed for one release.
pub struct FetchedSchema {
    pub version: String,
    pub json: String,
}

/// Gets the newest release of a source address that a constraint admits. It gives `None` if no engine is installed.
pub type SchemaSource = fn(source: &str, constraint: &str) -> Result<Option<FetchedSchema>>;

/// Gets schemas, and asks for none twice.
pub struct SchemaFetcher {
    source: SchemaSource,
    requested: Mutex<BTreeSet<(String, String)>>,
}

impl SchemaFetcher {
    pub fn new(source: SchemaSource) -> Self {
        Self { source, requested: Mutex::default() }
    }

    /// Gets what the modules need. `entries` gives a module's matrix for a provider. If this returns true, a recording
    /// has changed, and the modules must be analysed again.
    pub fn complete(
        &self,
        trees: &ProviderTrees,
        modules: impl Iterator<Item = ModuleId>,
        entries: impl Fn(ModuleId, &str) -> Vec<ProviderEntry>,
    ) -> bool {
        // Each source and constraint, with whether the team asked for it.
        let mut needed: BTreeMap<(String, String), bool> = BTreeMap::new();
        for id in modules {
            for (source, tree) in trees.of_module(id) {
                // Asking a provider runs it, so only one that the team has named is asked.
                let entries = entries(id, source);
                let locked = trees.lock(id).providers.get(source).and_then(|locked| locked.stable());
                let in_use =
                    if trees.stands_alone(id) && !entries.is_empty() { in_use(tree, locked) } else { Vec::new() };
                for versions in in_use {
                    needed.entry((source.clone(), constraint(&versions))).or_default();
                }
                for versions in entries.iter().filter_map(|entry| entry.to_fetch(tree.recording)) {
                    needed.insert((source.clone(), constraint(&versions)), true);
                }
            }
        }
        let mut needed = Vec::from_iter(needed);
        needed.sort_by_key(|(_, is_asked)| !is_asked);
        let mut requested = self.requested.lock().unwrap_or_else(PoisonError::into_inner);
        let mut has_changed = false;
        for (request, is_asked) in needed {
            if requested.len() == MAX_REQUESTS {
                tracing::warn!("only the first {MAX_REQUESTS} provider schemas are fetched");
                break;
            }
            if requested.insert(request.clone()) {
                let (source, constraint) = &request;
                let what = format!("the schema of {} {}", code(shortened(source, 200)), code(constraint));
                match self.add(source, constraint) {
                    Ok(true) => has_changed = true,
                    Ok(false) if is_asked => tracing::warn!("cannot get {what}: no Terraform or OpenTofu is installed"),
                    Ok(false) => {}
                    Err(error) => tracing::warn!("cannot get {what}: {error:#}"),
                }
            }
        }
        has_changed
    }

    fn add(&self, source: &str, constraint: &str) -> Result<bool> {
        let Some(fetched) = (self.source)(source, constraint)? else { return Ok(false) };
        let version = fetched.version.parse().ok().context("the engine named no release")?;
        let schema = PrintedSchema::parse(&fetched.json).context("the engine printed no schema")?;
        Recording::add(source, ProviderVersion::of(&version), schema);
        Ok(true)
    }
}

/// What a root uses today: its locked release, or else the two ends of what its constraints admit.
fn in_use(tree: &ProviderTree, locked: Option<ProviderVersion>) -> Vec<Admitted> {
    let is_recorded = |version| tree.recording.is_some_and(|it| !it.admitted_by(&minor_of(version)).is_empty());
    match locked {
        _ if !tree.is_used || tree.is_unclear || tree.admitted.is_empty() => Vec::new(),
        Some(version) if is_recorded(version) => Vec::new(),
        Some(version) => vec![Admitted::exactly(version)],
        None if tree.recording.is_some_and(|it| it.fetched() != it.all()) => Vec::new(),
        None => {
            let mut oldest = minor_of(tree.admitted.floor());
            oldest.restrict(&tree.admitted);
            let has_floor = tree.admitted.floor() > ProviderVersion::default();
            has_floor.then_some(oldest).into_iter().chain([tree.admitted.clone()]).collect()
        }
    }
}

/// The bounds of `versions`, as an engine reads them.
fn constraint(versions: &Admitted) -> String {
    match (versions.floor(), versions.cap()) {
        (floor, cap) if cap == floor.next_patch() => floor.to_string(),
        (floor, ProviderVersion::MAX) => format!(">= {floor}"),
        (floor, cap) => format!(">= {floor}, < {cap}"),
    }
}

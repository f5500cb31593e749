//! The releases that `upgrade` is asked about: those that flags name, or else the newest of all that is in use.

use std::collections::BTreeSet;

use crate::basics::version::{Engine, Matrix, Release, Version};
use crate::config::ProviderMatrix;
use crate::modules::module::FileName;
use crate::modules::provider::{Admitted, ProviderEntry, Recording, WantedRelease};
use crate::rules::module::ModuleFacts;

/// What the command line names.
pub struct Asked<'a> {
    pub engines: Matrix,
    pub providers: &'a ProviderMatrix,
}

/// One column of the table.
pub enum Target {
    Engine(Release),
    Provider(Box<ProviderTarget>),
}

/// One release of a provider.
pub struct ProviderTarget {
    pub source: String,
    pub wanted: WantedRelease,
    /// It is `None` for the latest release of a provider that is not recorded.
    pub version: Option<Version>,
    /// Whether a flag names it.
    pub is_asked: bool,
}

impl Asked<'_> {
    pub fn is_empty(&self) -> bool {
        self.engines.is_empty() && self.providers.names().next().is_none()
    }
}

impl Target {
    /// The engines come first. A range stands for its newest release.
    pub fn all(modules: &[ModuleFacts], asked: &Asked) -> Vec<Self> {
        let releases: BTreeSet<Release> = if asked.is_empty() {
            engines_in_use(modules).into_iter().filter_map(|engine| engine.releases().last().copied()).collect()
        } else {
            asked.engines.entries.iter().filter_map(|entry| entry.releases.last().copied()).collect()
        };
        let mut targets: Vec<Self> = releases.into_iter().map(Self::Engine).collect();
        let latest = ProviderEntry::latest();
        for source in providers_in_use(modules, asked) {
            let recording = Recording::of(&source);
            let newest = Some(&latest).filter(|_| asked.is_empty() && recording.is_some());
            let entries = asked.providers.entries_for(&source).chain(newest);
            let mut wanted: Vec<_> =
                entries.filter_map(|it| it.resolve(recording, &Admitted::default()).pop()).collect();
            wanted.sort_by_key(|wanted| wanted.version(recording));
            wanted.dedup_by_key(|wanted| wanted.version(recording));
            targets.extend(wanted.into_iter().map(|wanted| {
                let (source, version) = (source.clone(), wanted.version(recording));
                Self::Provider(Box::new(ProviderTarget { source, wanted, version, is_asked: !asked.is_empty() }))
            }));
        }
        targets
    }

    /// The providers in use that have no target, because no flag was given and their releases are not known.
    pub fn passed_over(modules: &[ModuleFacts], asked: &Asked) -> Vec<String> {
        let sources = providers_in_use(modules, asked).into_iter();
        sources.filter(|source| asked.is_empty() && Recording::of(source).is_none()).collect()
    }

    /// Such as `terraform 1.15.9` or `hashicorp/aws 6.0.0`.
    pub fn label(&self) -> String {
        match self {
            Self::Engine(release) => format!("{} {}", release.engine.id(), release.version()),
            Self::Provider(provider) => match &provider.version {
                Some(version) => format!("{} {version}", provider.source),
                None => format!("{} {}", provider.source, provider.wanted.label),
            },
        }
    }
}

/// The engines that a matrix, a pin or a lock file names, or else Terraform. Files for OpenTofu add that.
fn engines_in_use(modules: &[ModuleFacts]) -> BTreeSet<Engine> {
    let mut engines = BTreeSet::new();
    for facts in modules {
        let pinned = facts.pins.iter().flat_map(|pin| pin.releases.first().copied());
        engines.extend(facts.policy.matrix.releases().chain(pinned).map(|release| release.engine));
        engines.extend(facts.graph.providers.lock(facts.id).providers.values().map(|locked| locked.engine));
    }
    if engines.is_empty() {
        engines.insert(Engine::Terraform);
    }
    let mut files = modules.iter().flat_map(|facts| &facts.node().outline.files);
    engines.extend(files.any(|path| FileName::of(path).is_some_and(|name| name.is_tofu)).then_some(Engine::OpenTofu));
    engines
}

/// A remote module that was not seen may use a provider that only a lock file or a flag names.
fn providers_in_use(modules: &[ModuleFacts], asked: &Asked) -> BTreeSet<String> {
    let mut sources = BTreeSet::new();
    for facts in modules {
        sources.extend(facts.graph.providers.of_module(facts.id).keys().cloned());
        if facts.is_partly_checked() {
            sources.extend(facts.graph.providers.lock(facts.id).providers.keys().cloned());
            sources.extend(asked.providers.names().map(|name| name.as_str().to_owned()).filter(|it| it.contains('/')));
        }
    }
    sources
}

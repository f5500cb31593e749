//! What one module's own files say about providers: finds each block's provider, and has its code checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::bodies::BodyChecker;
use super::construct::Acceptance;
use super::references::{BlockInFile, KnownResource, Resources};
use super::requirements::{Requirements, source_address, type_name};
use super::schema::Schema;
use super::{Construct, Declared, Recording, reads};
use crate::modules::hcl::Expr;
use crate::modules::module::{Config, FilePurpose};

/// The engine's own provider, which has no releases.
const BUILT_IN: &str = "terraform";

/// What one module's own files say about providers.
#[derive(Clone, Debug, Default)]
pub struct ProviderUse {
    /// Each provider that the module declares or uses, by its source address.
    pub(super) providers: Arc<BTreeMap<String, OwnUse>>,
}

/// What one module's own files say about one provider.
#[derive(Debug, Default)]
pub struct OwnUse {
    pub constraints: Vec<Declared>,
    /// The constructs in resources and expressions.
    pub constructs: Vec<Construct>,
    /// The constructs in `provider` blocks. An engine checks such a block only if something uses the provider.
    pub configuration: Vec<Construct>,
    /// Whether the module's own files use the provider, or are plainly meant to be joined by files that do.
    pub is_used: bool,
}

/// Gathers a `ProviderUse`.
struct Collector<'a> {
    config: &'a Config<'a>,
    /// The source address of each local name that was met.
    sources: HashMap<&'a str, String>,
    providers: BTreeMap<String, OwnUse>,
    resources: Resources<'a>,
}

impl ProviderUse {
    pub fn of(config: &Config) -> Self {
        let Requirements { sources, constraints } = Requirements::of(config);
        let providers = sources.values().map(|source| (source.clone(), OwnUse::default())).collect();
        // Only a provider in `required_providers` offers functions.
        let with_functions: HashMap<&str, &Recording> =
            sources.iter().filter_map(|(name, source)| Some((*name, Recording::of(source)?))).collect();
        let mut collector =
            Collector { config, sources: sources.into_iter().collect(), providers, resources: Resources::default() };
        for (name, declared) in constraints {
            collector.provider(name).1.constraints.push(declared);
        }
        collector.check_blocks();

        let Collector { mut providers, resources, .. } = collector;
        for (recording, construct) in reads::all(config, &resources, &with_functions) {
            providers.entry(recording.source.to_owned()).or_default().constructs.push(construct);
        }
        if has_nothing_to_plan(config) {
            providers.values_mut().for_each(|own| own.is_used = true);
        }
        Self { providers: Arc::new(providers) }
    }
}

impl<'a> Collector<'a> {
    /// The recording of the provider with this local name, and what was found for it so far.
    fn provider(&mut self, name: &'a str) -> (Option<&'static Recording>, &mut OwnUse) {
        let source = self.sources.entry(name).or_insert_with(|| source_address(name));
        (Recording::of(source), self.providers.entry(source.clone()).or_default())
    }

    fn check_blocks(&mut self) {
        let config = self.config;
        for file in &config.files {
            for block in &file.body.blocks {
                match block.name {
                    "provider" => self.check_provider((file, block)),
                    "resource" | "data" | "ephemeral" if file.name.purpose == FilePurpose::Primary => {
                        self.check_resource(config.parts((block.name, block.label(0), block.label(1))));
                    }
                    "check" => block.body.blocks_named("data").for_each(|data| self.check_resource(&[(file, data)])),
                    _ => {}
                }
            }
        }
    }

    fn check_provider(&mut self, part: BlockInFile<'a>) {
        let config = self.config;
        let (Some(recording), own) = self.provider(part.1.label(0)) else { return };
        let name = type_name(recording.source);
        if let Some(schema) = Schema::of(recording, "provider", name) {
            let mut constructs = Vec::new();
            BodyChecker::new(config, vec!["provider", name], &mut constructs).provider(
                part,
                &schema,
                Acceptance::new(recording, "provider"),
            );
            if !constructs.is_empty() && (has_nothing_to_plan(config) || config.may_use_provider(part.1)) {
                own.configuration.append(&mut constructs);
            }
        }
    }

    /// `parts` are the block that declares the resource, then those that override it.
    fn check_resource(&mut self, parts: &[BlockInFile<'a>]) {
        let Some(&(file, block)) = parts.first() else { return };
        let address = (block.name, block.label(0), block.label(1));
        if self.resources.contains_key(&address) {
            return;
        }
        let Some(local_name) = provider_of(parts) else { return };

        let config = self.config;
        let (recording, own) = self.provider(local_name);
        own.is_used = true;
        let Some(recording) = recording else { return };
        let resource = KnownResource::new(recording, (file, block), parts);
        let mut checker = BodyChecker::new(config, resource.path.clone(), &mut own.constructs);
        checker.resource(parts, &resource.schema, Acceptance::new(recording, block.name));
        self.resources.insert(address, resource);
    }
}

/// The local name of a resource's provider. `parts` are the block that declares it, then those that override it.
pub(super) fn provider_of<'a>(parts: &[BlockInFile<'a>]) -> Option<&'a str> {
    let name = match parts.iter().rev().find_map(|(_, block)| block.body.attribute("provider")) {
        Some(provider) => local_name(&provider.value),
        None => parts.first()?.1.label(0).split('_').next(),
    };
    name.filter(|name| *name != BUILT_IN)
}

/// Such a folder holds `provider` blocks to be linked or copied beside other code, so they all count as used.
fn has_nothing_to_plan(config: &Config) -> bool {
    ["resource", "data", "ephemeral", "module"].iter().all(|kind| config.blocks(kind).next().is_none())
}

/// `aws` for `provider = aws.west`. JSON and old code put the value in quotes.
fn local_name<'a>(value: &'a Expr<'a>) -> Option<&'a str> {
    let value = value.unwrapped();
    match value.as_reference() {
        Some((name, _)) => Some(name),
        None => value.as_text()?.split('.').next(),
    }
}

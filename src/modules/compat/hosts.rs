//! Provider sources that name the registry of one engine.
//!
//! A source without a host means the engine's own registry. So `registry.terraform.io/hashicorp/aws` and
//! `hashicorp/aws` are one provider for Terraform, and two for OpenTofu, which matters where a call joins them.

use foldhash::{HashMap, HashSet};

use super::{Cause, CauseKind, Compatibility, Feature, Versions};
use crate::modules::hcl::{Expr, ExpressionKind};
use crate::modules::module::{Call, Config, Location};

/// Each public registry, with the feature of being the default one.
const REGISTRIES: [(&str, &str); 2] =
    [("registry.terraform.io/", "provider-host-terraform"), ("registry.opentofu.org/", "provider-host-opentofu")];

/// What one module says about the hosts of its providers, and how it hands providers on.
#[derive(Default)]
pub struct ProviderHosts {
    /// For each local name in `required_providers`, its source if that names a public registry.
    declared: HashMap<String, Option<HostedSource>>,
    /// The local names that have a default `provider` block with settings.
    configured: HashSet<String>,
    /// For each call with `providers`, the child's and the caller's local name in each entry.
    passed: HashMap<String, Vec<(String, String)>>,
}

struct HostedSource {
    text: String,
    feature: &'static str,
    place: Location,
}

impl ProviderHosts {
    pub fn add(&mut self, config: &Config) {
        for (file, terraform) in config.blocks("terraform") {
            for entry in terraform.body.blocks_named("required_providers").flat_map(|block| &block.body.attributes) {
                let source = members(&entry.value).iter().find(|(key, _)| key.as_text() == Some("source"));
                let hosted = source.and_then(|(_, source)| {
                    let text = source.as_text()?;
                    let (_, feature) = REGISTRIES.iter().find(|(host, _)| text.to_lowercase().starts_with(host))?;
                    Some(HostedSource { text: text.to_owned(), feature, place: file.source.spanning(source.span) })
                });
                self.declared.insert(entry.name.to_owned(), hosted);
            }
        }
        for (_, block) in config.blocks("provider") {
            if block.body.attribute("alias").is_none() && block.body.attributes.len() + block.body.blocks.len() > 0 {
                self.configured.insert(block.label(0).to_owned());
            }
        }
        for (_, block) in config.blocks("module") {
            if let Some(providers) = block.body.attribute("providers") {
                let names = |(child, own): &(Expr, Expr)| Some((local_name(child)?, local_name(own)?));
                self.passed
                    .insert(block.label(0).to_owned(), members(&providers.value).iter().filter_map(names).collect());
            }
        }
    }

    /// The causes in a call for which only one side names a provider's host. An engine that sees two providers refuses
    /// to pass one for the other. Without `providers`, it runs the child without the caller's settings. `readers` are
    /// the releases that see the call.
    pub fn mismatches(&self, call: &Call, readers: &Versions, child: &Self) -> Vec<Cause> {
        let passed = self.passed.get(&call.name);
        let mut pairs: Vec<(&String, &String)> = match passed {
            Some(passed) => passed.iter().map(|(theirs, own)| (theirs, own)).collect(),
            None => {
                let is_inherited =
                    |name: &&String| child.declared.contains_key(*name) && !child.configured.contains(*name);
                self.configured.iter().filter(is_inherited).map(|name| (name, name)).collect()
            }
        };
        pairs.sort();
        pairs.dedup();
        let cause = |(theirs, own): (&String, &String)| {
            let source = child.hosted(theirs).xor(self.hosted(own))?;
            let feature = Feature::named(source.feature)?;
            let apart = feature.absent.and(readers);
            let compatibility = match passed {
                Some(_) => Compatibility::of_code(apart, &feature.doubtful),
                None => Compatibility { suspect: apart, ..Compatibility::default() },
            };
            Some(Cause::new(CauseKind::Feature(feature, source.text.clone()), source.place.clone(), compatibility))
        };
        pairs.into_iter().filter_map(cause).collect()
    }

    fn hosted(&self, local_name: &str) -> Option<&HostedSource> {
        self.declared.get(local_name)?.as_ref()
    }
}

fn members<'e, 'a>(object: &'e Expr<'a>) -> &'e [(Expr<'a>, Expr<'a>)] {
    match &object.kind {
        ExpressionKind::Object(members) => members,
        _ => &[],
    }
}

/// `aws` for `aws.west`, with or without quotes.
fn local_name(provider: &Expr) -> Option<String> {
    let written = provider.as_reference().map(|(name, _)| name).or_else(|| provider.as_text())?;
    written.split('.').next().map(str::to_owned)
}

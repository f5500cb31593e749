//! Where providers and remote state come from.

use super::{FeatureFinder, is_computed};
use crate::modules::compat::feature::Feature;
use crate::modules::compat::role::Applies;
use crate::modules::hcl::{Block, ExpressionKind};

impl<'a> FeatureFinder<'a> {
    /// Terraform 0.12 reads `source` but ignores it, and looks for HashiCorp's provider of the local name.
    pub(super) fn provider_sources(&mut self, terraform: &'a Block<'a>) {
        for provider in terraform.body.blocks_named("required_providers").flat_map(|block| &block.body.attributes) {
            let ExpressionKind::Object(settings) = &provider.value.kind else { continue };
            for (name, value) in settings.iter().filter(|(_, value)| is_computed(value)) {
                if let Some(name @ ("source" | "version")) = name.as_text() {
                    self.note("required-providers-computed", name, value.span);
                }
            }
            let source = settings.iter().find(|(name, _)| name.as_text() == Some("source"));
            let Some(source) = source.and_then(|(_, source)| source.as_text()) else { continue };
            let address = source.to_lowercase();
            let address = address.trim_start_matches("registry.terraform.io/");
            let name = ["hashicorp/", "-/", "terraform.io/builtin/"].iter().find_map(|it| address.strip_prefix(it));
            if !name.unwrap_or(address).eq_ignore_ascii_case(provider.name) {
                self.note("required-providers-other-source", source, provider.span);
            }
        }
    }

    /// A block with no settings at all gets them from outside, and then the host is likely among them.
    pub(super) fn backend_host(&mut self, block: &'a Block<'a>) {
        let is_hosted = block.name == "cloud" || block.label(0) == "remote";
        let has_settings = !block.body.attributes.is_empty() || !block.body.blocks.is_empty();
        if is_hosted && has_settings && block.body.attribute("hostname").is_none() {
            self.note("backend-default-hostname", if block.name == "cloud" { "cloud" } else { "remote" }, block.span);
        }
    }

    pub(super) fn remote_state_host(&mut self, data: &'a Block<'a>) {
        let config = self.scope.config;
        let setting = |name| config.argument(("data", data.label(0), data.label(1)), name).map(|(_, it)| &it.value);
        if data.label(0) == "terraform_remote_state"
            && setting("backend").and_then(|backend| config.fixed_text(backend)).as_deref() == Some("remote")
            && let Some(ExpressionKind::Object(settings)) =
                setting("config").and_then(|it| config.resolve(it)).map(|it| &it.kind)
            && settings.iter().all(|(name, _)| name.as_text().is_some_and(|name| name != "hostname"))
        {
            // With no instance, the data source is never read.
            let is_optional = setting("count").or(setting("for_each")).is_some();
            let id = if is_optional { "backend-default-hostname" } else { "remote-state-default-hostname" };
            self.note(id, "remote", data.span);
        }
    }

    /// The engine holds the `config` of a remote state to the backend's own schema, in a called module too.
    pub(super) fn remote_state_settings(&mut self, data: &'a Block<'a>) {
        let setting = |name| data.body.attribute(name).map(|it| &it.value);
        // With no instance, the data source is never read.
        let is_read = data.label(0) == "terraform_remote_state" && setting("count").or(setting("for_each")).is_none();
        let backend = setting("backend").filter(|_| is_read).and_then(|backend| self.scope.config.fixed_text(backend));
        let Some(backend) = backend else { return };
        let Some(ExpressionKind::Object(settings)) = setting("config").map(|it| &it.kind) else { return };
        let mark = self.uses.mark();
        for (name, span) in settings.iter().filter_map(|(key, _)| Some((key.as_text()?, key.span))) {
            for feature in Feature::of_backend_argument(&backend, name) {
                self.record(feature, name, span);
            }
        }
        self.uses.0[mark..].iter_mut().for_each(|used| used.applies = Applies::Always);
    }
}

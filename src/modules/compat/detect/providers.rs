//! Where providers come from.

use super::Detector;
use crate::modules::hcl::{Block, ExpressionKind};

impl<'a> Detector<'a> {
    /// Terraform 0.12 reads `source` but ignores it, and looks for HashiCorp's provider of the local name.
    pub(super) fn provider_sources(&mut self, terraform: &'a Block<'a>) {
        for provider in terraform.body.blocks_named("required_providers").flat_map(|block| &block.body.attributes) {
            let ExpressionKind::Object(settings) = &provider.value.kind else { continue };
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
}

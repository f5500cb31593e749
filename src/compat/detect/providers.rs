//! Providers: where they come from, and whether an engine ever works out a `provider` block.

use super::Detector;
use crate::hcl::{Block, Expr, Kind, Step};

impl<'a> Detector<'a> {
    /// Terraform 0.12 reads `source` but ignores it, and looks for HashiCorp's provider of the local name.
    pub(super) fn provider_sources(&mut self, terraform: &'a Block<'a>) {
        for provider in terraform.body.blocks_named("required_providers").flat_map(|block| &block.body.attributes) {
            let Kind::Object(settings) = &provider.value.kind else { continue };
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

    /// Whether anything in the code may use a `provider` block. If not, only an object in the state makes an engine configure it.
    pub(super) fn is_provider_used(&self, provider: &'a Block<'a>) -> bool {
        let name = provider.label(0);
        let alias = provider.body.attribute("alias").and_then(|alias| alias.value.as_text());
        let names_it = |expr: &Expr| match (expr.as_reference(), expr.as_text()) {
            (Some((root, steps)), _) => {
                root == name && (alias.is_none() || steps.first().and_then(Step::name) == alias)
            }
            (_, Some(text)) => text.split('.').next() == Some(name),
            _ => false,
        };
        let mut blocks = self.scope.config.files.iter().flat_map(|file| &file.body.blocks);
        blocks.any(|block| {
            let chosen = ["provider", "providers"].into_iter().filter_map(|argument| block.body.attribute(argument));
            let is_default_user = match block.name {
                "module" | "import" | "removed" => true,
                _ => block.label(0).split('_').next() == Some(name) && block.name != "provider",
            };
            // A check holds a data source, which may name any provider.
            block.name == "check"
                || (alias.is_none() && is_default_user)
                || chosen.into_iter().any(|argument| argument.value.contains(&names_it))
        })
    }
}

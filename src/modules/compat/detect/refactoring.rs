//! `import` and `moved` blocks and `ignore_changes`, whose addresses decide what they need.

use super::{FeatureFinder, Origin, is_computed};
use crate::modules::eval::Value;
use crate::modules::hcl::{Block, Expr, ExpressionKind, Step};

impl<'a> FeatureFinder<'a> {
    pub(super) fn import(&mut self, import: &'a Block<'a>) {
        if import.body.attribute("for_each").is_some() {
            return;
        }
        // Releases without expressions here take a JSON string as it stands.
        if let Some(id) = import.body.attribute("id").filter(|id| self.origin != Origin::Json && is_computed(&id.value))
        {
            self.note("import-id-expression", "", id.span);
        }
        if let Some(to) = import.body.attribute("to")
            && let Some((_, steps)) = to.value.as_reference()
            && steps.iter().any(|step| matches!(step, Step::Index(key) if is_computed(key)))
        {
            self.note("import-to-dynamic-key", "", to.span);
        }
    }

    pub(super) fn moved(&mut self, moved: &'a Block<'a>) {
        let [from, to] =
            ["from", "to"].map(|name| moved.body.attribute(name).map_or(Vec::new(), |it| names(&it.value)));
        if [&from, &to].iter().any(|names| matches!(without_calls(names), ["resource", _, _])) {
            self.note("moved-resource-prefix", "", moved.span);
        }
        match (resource_type(&from), resource_type(&to)) {
            (Some("null_resource"), Some("terraform_data")) => self.note("moved-to-terraform-data", "", moved.span),
            (Some(from), Some(to)) if from != to => self.note("moved-across-types", "", moved.span),
            _ => {}
        }
        if [from, to].iter().any(|names| matches!(names[..], ["module", call, _, ..] if self.is_remote(call))) {
            self.note("moved-across-packages", "", moved.span);
        }
    }

    /// Terraform 0.11 names a part of an attribute as its state does, as in `tags.%` or `disk.0.size`.
    pub(super) fn ignored_changes(&mut self, list: &Expr) {
        let ExpressionKind::Tuple(items) = &list.kind else { return };
        for item in items {
            let Some(path) = item.as_text().filter(|path| !path.contains('[')) else { continue };
            let is_no_name =
                |part: &str| part.starts_with(|c: char| c.is_ascii_digit()) || part.contains(['%', '#', '*', '/', ':']);
            if path.split('.').skip(1).any(is_no_name) {
                self.note("ignore-changes-state-path", path, item.span);
            }
        }
    }

    fn is_remote(&self, call: &'a str) -> bool {
        let source = self.scope.config.argument(("module", call, ""), "source");
        matches!(source.and_then(|(_, it)| self.constant(&it.value)), Some(Value::Text(text)) if !text.starts_with('.'))
    }
}

/// The names in an address, without its instance keys.
fn names<'a>(address: &Expr<'a>) -> Vec<&'a str> {
    let Some((root, steps)) = address.as_reference() else { return Vec::new() };
    let attributes = steps.iter().filter_map(|step| if let Step::Attribute(name) = step { Some(*name) } else { None });
    std::iter::once(root).chain(attributes).collect()
}

/// The names that follow the module calls at the start of an address.
fn without_calls<'n, 'a>(mut names: &'n [&'a str]) -> &'n [&'a str] {
    while let ["module", _, rest @ ..] = names {
        names = rest;
    }
    names
}

fn resource_type<'a>(names: &[&'a str]) -> Option<&'a str> {
    match without_calls(names) {
        [kind, _] | ["resource", kind, _] => Some(kind),
        _ => None,
    }
}

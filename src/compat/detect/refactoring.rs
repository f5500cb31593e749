//! `import` and `moved` blocks, whose addresses decide what they need.

use super::{Detector, Origin, is_computed};
use crate::hcl::{Block, Constant, Expr, Step};

impl<'a> Detector<'a> {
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
        match (resource_type(&from), resource_type(&to)) {
            (Some("null_resource"), Some("terraform_data")) => self.note("moved-to-terraform-data", "", moved.span),
            (Some(from), Some(to)) if from != to => self.note("moved-across-types", "", moved.span),
            _ => {}
        }
        if [from, to].iter().any(|names| matches!(names[..], ["module", call, _, ..] if self.is_remote(call))) {
            self.note("moved-across-packages", "", moved.span);
        }
    }

    fn is_remote(&self, call: &'a str) -> bool {
        let source = self.scope.config.argument(("module", call, ""), "source");
        matches!(source.and_then(|(_, it)| self.constant(&it.value)), Some(Constant::Text(text)) if !text.starts_with('.'))
    }
}

/// The names in an address, without its instance keys.
fn names<'a>(address: &Expr<'a>) -> Vec<&'a str> {
    let Some((root, steps)) = address.as_reference() else { return Vec::new() };
    let attributes = steps.iter().filter_map(|step| if let Step::Attribute(name) = step { Some(*name) } else { None });
    std::iter::once(root).chain(attributes).collect()
}

fn resource_type<'a>(mut names: &[&'a str]) -> Option<&'a str> {
    while let ["module", _, rest @ ..] = names {
        names = rest;
    }
    match names {
        [kind, _] | ["resource", kind, _] => Some(kind),
        _ => None,
    }
}

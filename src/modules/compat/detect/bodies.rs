//! Blocks and arguments, matched against the table's shapes.

use super::expressions::{Evaluation, is_dotted_key};
use super::{FeatureFinder, Origin, is_computed};
use crate::modules::compat::feature::{Feature, Items, NamedFeatures};
use crate::modules::hcl::{Attribute, Block, Body, Expr, ExpressionKind};
use crate::modules::module::{File, FilePurpose};

/// Where a body stands.
#[derive(Clone, Copy)]
struct Site<'s, 'a> {
    /// The table's paths that match it, the one without labels first.
    paths: &'s [(&'static str, &'static Items)],
    /// The block with this body, if it is at the top of its file.
    top: Option<&'a Block<'a>>,
    /// Whether a provider decides what the body may hold.
    is_resource: bool,
}

impl Site<'_, '_> {
    fn path(&self) -> &'static str {
        self.paths.first().map_or("?", |(path, _)| path)
    }
}

impl<'a> FeatureFinder<'a> {
    /// `path` is the table's name for the top of this kind of file.
    pub(super) fn file(&mut self, file: &'a File<'a>, path: &str) {
        let site = Site { paths: &Vec::from_iter(Feature::body(path)), top: None, is_resource: false };
        for attribute in &file.body.attributes {
            self.attribute(attribute, site);
        }
        for block in &file.body.blocks {
            self.block(block, site, (file.name.purpose != FilePurpose::Test).then_some(block));
        }
    }

    /// A file that holds the body of the block at `path`.
    pub(super) fn nested_file(&mut self, body: &'a Body<'a>, path: &str) {
        self.body(body, Site { paths: &Vec::from_iter(Feature::body(path)), top: None, is_resource: false });
    }

    fn body(&mut self, body: &'a Body<'a>, site: Site<'_, 'a>) {
        let config = self.scope.config;
        let is_replaced = |name| site.top.is_some_and(|top| config.is_replaced(top, name));
        for attribute in &body.attributes {
            let mark = self.uses.mark();
            self.attribute(attribute, site);
            if is_replaced(attribute.name) {
                self.uses.drop_unless_loaded(mark);
            }
        }
        for block in &body.blocks {
            let mark = self.uses.mark();
            self.block(block, site, None);
            if is_replaced(block.made()) {
                self.uses.drop_unless_loaded(mark);
            }
        }
    }

    fn block(&mut self, block: &'a Block<'a>, outer: Site<'_, 'a>, top: Option<&'a Block<'a>>) {
        let (mark, bound) = (self.uses.mark(), self.bound.len());
        let paths = self.match_block(block, outer);
        let inside = self.uses.mark();
        if let (Some(each), "dynamic") = (block.body.attribute("for_each"), block.name) {
            self.note("dynamic-block", "", block.span);
            self.expression(&each.value);
            let iterator = block.body.attribute("iterator").and_then(|it| it.value.as_reference());
            self.bound.push(iterator.map_or(block.label(0), |(name, _)| name));
            let (content_mark, rounds) = (self.uses.mark(), self.rounds(&each.value));
            for content in &block.body.blocks {
                self.body(&content.body, Site { paths: &[], top: None, ..outer });
            }
            self.reached(content_mark, rounds);
        } else {
            let is_resource = top.map_or(outer.is_resource, |top| top.name == "resource");
            self.body(&block.body, Site { paths: &paths, top, is_resource });
        }
        if top.is_some() {
            if block.name == "provider" && self.uses.mark() > inside && !self.scope.config.may_use_provider(block) {
                self.reached(inside, Evaluation::Sometimes);
            }
            self.top_level(block);
        }
        self.bound.truncate(bound);
        self.uses.excuse(mark, inside);
    }

    /// Records the features of the block itself, and gives the paths that match its body.
    fn match_block(&mut self, block: &'a Block<'a>, outer: Site) -> Vec<(&'static str, &'static Items)> {
        if outer.paths.is_empty() {
            return Vec::new();
        }
        let (name, label) = (block.name, block.label(0));
        let mut names = Vec::with_capacity(3);
        names.push(name.to_owned());
        if !label.is_empty() {
            names.push([name, "[", label, "]"].concat());
            names.extend(label.split_once('_').map(|(provider, _)| [name, "[", provider, "_*]"].concat()));
        }
        let mut paths = Vec::new();
        for (path, items) in outer.paths {
            // A backend's settings are blocks or objects, as each release pleases.
            let in_backend = path.starts_with("terraform.backend");
            let features = if in_backend {
                |it: &'static NamedFeatures| &it.as_argument[..]
            } else {
                |it: &'static NamedFeatures| &it.as_block[..]
            };
            for feature in find(items, name, features) {
                self.record(feature, name, block.span);
            }
            for labelled in names.iter().skip(1).filter_map(|name| items.get(name.as_str())) {
                for feature in &labelled.as_block {
                    self.record(feature, label, block.span);
                }
            }
            // These two are the same wherever they stand.
            let restarts = path.is_empty() || matches!(name, "provisioner" | "connection") && is_provisioned(path);
            let inner = |name: &String| {
                if restarts { Feature::body(name) } else { Feature::body(&[path, ".", name.as_str()].concat()) }
            };
            paths.extend(names.iter().filter_map(inner));
        }
        paths
    }

    fn attribute(&mut self, attribute: &'a Attribute<'a>, site: Site) {
        let Attribute { name, value, span } = attribute;
        let mark = self.uses.mark();
        for (_, items) in site.paths {
            for feature in find(items, name, |item| &item.as_argument) {
                self.record(feature, name, *span);
            }
            let inside = self.uses.mark();
            let patterns = find(items, name, |item| &item.with_value);
            // Releases without aliases stumble over them only as references, which JSON does not have.
            let counts = |pattern: &str| match pattern {
                "{configuration_aliases}" => self.origin != Origin::Json,
                // Such a key only looks like a reference, and has a row of its own.
                "reference" => !(self.is_legacy && has_dotted_key(value)),
                _ => true,
            };
            let matching: Vec<_> = patterns.iter().filter(|(it, _)| counts(it) && matches(it, value)).collect();
            // `text` is for the strings that no other pattern names.
            for (_, feature) in matching.iter().filter(|(pattern, _)| *pattern != "text" || matching.len() == 1) {
                self.record(feature, name, *span);
            }
            self.uses.excuse(mark, inside);
        }
        if site.is_resource && name.ends_with("_wo") && !matches!(value.kind, ExpressionKind::Null) {
            self.note("write-only-attribute", name, *span);
        }
        match (site.path(), *name) {
            ("variable", "type") => self.type_constraint(value),
            ("variable", "default") if self.origin == Origin::Json => self.json_default(value),
            ("resource.lifecycle", "ignore_changes") => self.ignored_changes(value),
            // These hold addresses or keywords, which only look like expressions.
            ("output", "type")
            | ("resource" | "data" | "import", "provider")
            | ("module", "providers")
            | ("moved" | "removed" | "import", "from" | "to")
            | ("terraform", "required_version")
            | ("terraform.required_providers", _) => {}
            _ => self.expression(value),
        }
    }

    fn top_level(&mut self, block: &'a Block<'a>) {
        let is_named = matches!(block.name, "resource" | "data" | "variable" | "output" | "module");
        if is_named && block.labels.last().is_some_and(|name| name.starts_with(|c: char| c.is_ascii_digit())) {
            self.note("legacy-name-starts-with-digit", "", block.span);
        }
        match block.name {
            "variable" => self.validations(block),
            "output" => {
                self.ephemeral_output(block);
                self.sensitive_result(block);
            }
            "module" => self.module_source(block),
            "resource" => self.destroy_provisioners(block),
            "data" => {
                self.remote_state_host(block);
                self.remote_state_settings(block);
            }
            "import" => self.import(block),
            "moved" => self.moved(block),
            "terraform" => {
                self.state_settings(block);
                self.provider_sources(block);
            }
            _ => {}
        }
    }

    /// How many `terraform` blocks there are, and what they hold together.
    pub(super) fn terraform_blocks(&mut self) {
        let (mut previous, mut has_providers) = (None, false);
        for (file, block) in self.scope.config.blocks("terraform") {
            self.enter(file);
            if previous.replace(file).is_some_and(|previous| std::ptr::eq(previous, file)) {
                self.note("terraform-block-twice", "", block.span);
            }
            if !block.labels.is_empty() {
                self.note("terraform-block-label", "", block.span);
            }
            for providers in block.body.blocks_named("required_providers") {
                if file.name.purpose == FilePurpose::Primary && std::mem::replace(&mut has_providers, true) {
                    self.note("two-required-providers-blocks", "", providers.span);
                }
            }
        }
    }

    fn state_settings(&mut self, terraform: &'a Block<'a>) {
        let refers_to_module = |expr: &Expr| {
            expr.contains(&|inner| inner.as_reference().is_some_and(|(root, _)| matches!(root, "var" | "local")))
        };
        for block in terraform.body.blocks.iter().filter(|it| !self.scope.config.is_replaced(terraform, it.name)) {
            self.backend_host(block);
            let (id, found) = match block.name {
                "backend" | "cloud" => ("backend-references", find_argument(&block.body, &is_computed)),
                "encryption" => ("encryption-references", find_argument(&block.body, &refers_to_module)),
                _ => continue,
            };
            if let Some(attribute) = found {
                self.note(id, "", attribute.span);
            }
        }
    }

    fn destroy_provisioners(&mut self, resource: &'a Block<'a>) {
        let on_destroy = |provisioner: &&Block| {
            let when = provisioner.body.attribute("when").map(|when| &when.value);
            when.is_some_and(|when| when.as_text().or(when.as_reference().map(|(word, _)| word)) == Some("destroy"))
        };
        let looks_outside = |expr: &Expr| {
            let mut found = false;
            expr.for_each_reference(&mut |root, steps| {
                found |= match (root, steps.first().and_then(|step| step.name())) {
                    ("self" | "count" | "path" | "terraform" | "tofu", _) | ("each", Some("key")) => false,
                    _ => !steps.is_empty(),
                };
            });
            found
        };
        let mut provisioners = resource.body.blocks_named("provisioner").filter(on_destroy).peekable();
        if provisioners.peek().is_some() {
            let mut blocks = provisioners.chain(resource.body.blocks_named("connection"));
            if let Some(attribute) = blocks.find_map(|block| find_argument(&block.body, &looks_outside)) {
                self.note("destroy-provisioner-outside-reference", "", attribute.span);
            }
        }
    }
}

fn has_dotted_key(value: &Expr) -> bool {
    value.contains(
        &|inner| matches!(&inner.kind, ExpressionKind::Object(entries) if entries.iter().any(|(key, _)| is_dotted_key(key))),
    )
}

fn is_provisioned(path: &str) -> bool {
    matches!(path, "resource" | "removed" | "provisioner")
}

/// The rows for `name`, or else those for any other name.
fn find<T>(items: &'static Items, name: &str, rows: fn(&'static NamedFeatures) -> &'static [T]) -> &'static [T] {
    let named = |name: &str| items.get(name).map(rows).filter(|rows| !rows.is_empty());
    named(name).or_else(|| named("*")).unwrap_or_default()
}

fn matches(pattern: &str, value: &Expr) -> bool {
    let inside = |open: char, close: char| pattern.strip_prefix(open)?.strip_suffix(close);
    match &value.kind {
        _ if pattern == "reference" => is_computed(value),
        ExpressionKind::Bool(true) => pattern == "true",
        ExpressionKind::Text(text) => {
            let same = |wanted: &str| wanted.strip_suffix('…').map_or(text == wanted, |start| text.starts_with(start));
            pattern == "text" || inside('"', '"').is_some_and(same)
        }
        ExpressionKind::Tuple(items) => match inside('[', ']') {
            Some(word) => items.iter().any(|item| item.as_reference().is_some_and(|(name, _)| name == word)),
            None => pattern.starts_with('"') && items.iter().any(|item| matches(pattern, item)),
        },
        ExpressionKind::Object(entries) => inside('{', '}')
            .is_some_and(|key| key.is_empty() || entries.iter().any(|(other, _)| other.as_text() == Some(key))),
        _ => false,
    }
}

/// The first argument, at any depth of blocks, whose value passes the test.
fn find_argument<'a>(body: &'a Body<'a>, test: &dyn Fn(&Expr) -> bool) -> Option<&'a Attribute<'a>> {
    let own = body.attributes.iter().find(|attribute| test(&attribute.value));
    own.or_else(|| body.blocks.iter().find_map(|block| find_argument(&block.body, test)))
}

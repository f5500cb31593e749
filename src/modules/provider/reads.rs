//! Checks the attributes that expressions read or `ignore_changes` names, and the provider functions that they call.

use foldhash::HashMap;

use super::construct::{Acceptance, SchemaUse};
use super::references::{self, KnownResource, Read, Reference, Resources};
use super::schema::Schema;
use super::shape::TypeShape;
use super::{Construct, Recording};
use crate::modules::hcl::{ByteRange, FunctionCall, Step};
use crate::modules::module::{Config, File};

/// Checks one reference in a file.
struct Checker<'a, 'f> {
    file: &'a File<'a>,
    found: &'f mut Vec<(&'static Recording, Construct)>,
}

/// `providers` are the recorded providers that can offer functions, by local name.
pub fn all<'a>(
    config: &'a Config<'a>,
    resources: &Resources<'a>,
    providers: &HashMap<&'a str, &'static Recording>,
) -> Vec<(&'static Recording, Construct)> {
    let mut found = Vec::new();
    if resources.is_empty() && providers.is_empty() {
        return found;
    }
    references::each(config, resources, &mut |file, reference| {
        let mut checker = Checker { file, found: &mut found };
        match reference {
            Reference::Read(read) => checker.read(&read),
            Reference::Ignored { resource, entry } => {
                let names = references::ignored_names(entry).into_iter().map(|name| (name, None));
                checker.follow(resource, names, SchemaUse::Ignores, entry.span);
            }
            Reference::Call(call, span) => checker.function(providers, call, span),
        }
    });
    found
}

impl<'a> Checker<'a, '_> {
    fn read(&mut self, read: &Read<'a, '_>) {
        let steps = &read.steps[..read.checked];
        let with_next =
            |(index, step): (usize, &'a Step<'a>)| Some((step.name()?, steps.get(index + 1).filter(|_| read.is_plain)));
        self.follow(read.resource, steps.iter().enumerate().filter_map(with_next), SchemaUse::Reads, read.span);
    }

    /// Checks each name against the schema, as far as the table describes the path. A name may come with the
    /// step after it, which must suit its shape.
    fn follow(
        &mut self,
        resource: &KnownResource<'a>,
        names: impl Iterator<Item = (&'a str, Option<&'a Step<'a>>)>,
        verb: SchemaUse,
        span: ByteRange,
    ) {
        let mut schema = resource.schema;
        let mut reach = Acceptance::new(resource.recording, "resource").enter(schema.present, schema.present);
        let mut path = resource.path.clone();
        for (name, next) in names {
            // Deeper down, a name that no release has may be the key of a map.
            let is_first = path.len() == resource.path.len();
            let Some(child) = schema.child(name).or_else(|| is_first.then(Schema::default)) else { return };
            path.push(name);
            let deprecated = if verb == SchemaUse::Reads { child.deprecated } else { Default::default() };
            if let Some(reception) = reach.receive(child.present, deprecated) {
                let construct = Construct::new(self.file.source.spanning(span), verb, path.join("."), reception);
                self.found.push((resource.recording, construct));
            }
            let mut accepting = child.present;
            if let Some(next) = next.filter(|_| child.has_changed_shape()) {
                accepting = accepting - child.shaped(|shape| !shape.allows(next));
                if let Some(reception) =
                    reach.enter(child.present, child.present).receive(accepting, Default::default())
                {
                    let shape = if matches!(next, Step::Index(_)) { TypeShape::List } else { TypeShape::Object };
                    let location = self.file.source.spanning(span);
                    let construct = Construct::new(location, SchemaUse::ReadsAs(shape), path.join("."), reception);
                    self.found.push((resource.recording, construct));
                }
            }
            reach = reach.enter(accepting, child.described());
            schema = child;
        }
    }

    fn function(&mut self, providers: &HashMap<&str, &'static Recording>, call: &FunctionCall<'a>, span: ByteRange) {
        let ["provider", local_name] = call.namespace[..] else { return };
        let Some(recording) = providers.get(local_name).copied() else { return };
        let schema = Schema::of(recording, "function", call.name).unwrap_or_default();
        if let Some(reception) = Acceptance::new(recording, "function").receive(schema.present, schema.deprecated) {
            let name = format!("provider::{local_name}::{}()", call.name);
            self.found
                .push((recording, Construct::new(self.file.source.spanning(span), SchemaUse::Calls, name, reception)));
        }
    }
}

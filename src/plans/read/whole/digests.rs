//! Gives resources, outputs and actions their digests, while their whole values are at hand.

use std::borrow::Cow;

use super::{WholeValues, copies};
use crate::basics::redact::Redactor;
use crate::plans::diff::MarkedValue;
use crate::plans::fingerprint::{self, Coverage, Hasher, Transcript};
use crate::plans::read::Filters;
use crate::plans::{Action, Address, Detail, FormerDigests, HashedChange, HashedPlan, Resource};

/// What decides how the changes of one plan are hashed.
#[derive(Clone, Copy)]
pub struct Hashing<'a> {
    pub filters: &'a Filters,
    /// It knows the plan's secrets.
    pub redactor: &'a Redactor<'a>,
}

impl Hashing<'_> {
    /// Gives the resource its fingerprint as release 1.0 made it. That may cover a secret, so `seal` must follow.
    pub fn begin(self, resource: &mut Resource, values: &WholeValues) {
        Hashing { redactor: &self.redactor.as_for_stored_fingerprints(), ..self }.fingerprint(resource, values);
    }

    /// Gives the resource the digests that are published.
    pub fn seal(self, resource: &mut Resource, values: &WholeValues) {
        let volatile = self.volatile_paths(&resource.address, &resource.type_name);
        let (digests, has_secret) = self.hash(resource.action, values, &volatile);
        let mut digests = Box::new(digests);
        digests.forcing = resource.forcing_attributes().map(str::to_owned).collect();
        resource.digests = Some(digests);
        let is_secret = |address: &Address| matches!(self.redactor.redact_address(address.as_str()), Cow::Owned(_));
        if has_secret || resource.previous_address.iter().chain([&resource.address]).any(is_secret) {
            let former = FormerDigests { fingerprint: resource.fingerprint, id: resource.id_digest };
            self.fingerprint(resource, values);
            resource.former = Some(former).filter(|former| *former != resource.former_digests());
        }
    }

    /// `outputs` has an entry for each of `names`, which change. An invocation is an address with its arguments.
    pub fn rest_of_plan<'n>(
        self,
        outputs: &WholeValues,
        names: impl Iterator<Item = &'n String>,
        invocations: &[(&str, MarkedValue)],
    ) -> HashedPlan {
        let is_printed = outputs.is_printed;
        let output = |name: &String| {
            let [before, after] = [&outputs.before, &outputs.after].map(|side| only_entry(side, name));
            // To `volatile`, an output is its value, and also has that as the attribute `value`.
            let paths = self.volatile_paths(&Address::new(format!("output.{name}")), "");
            let below = |path: &String| if path == "value" { name.clone() } else { format!("{name}.{path}") };
            let paths: Vec<String> = paths.iter().map(below).collect();
            (name.clone(), self.hash(Action::Update, &WholeValues { before, after, is_printed }, &paths).0)
        };
        let invocation = |(address, arguments): &(&str, MarkedValue)| {
            let values = WholeValues { before: MarkedValue::Null, after: arguments.clone(), is_printed };
            self.hash(Action::Read, &values, &self.volatile_paths(&Address::new(*address), "")).0
        };
        let detail = match (self.filters.hides_values, is_printed) {
            (true, _) => Detail::Names,
            (false, true) => Detail::PrintedValues,
            (false, false) => Detail::Values,
        };
        HashedPlan {
            detail,
            mask: self.filters.pattern_digests().collect(),
            outputs: names.map(output).collect(),
            invocations: invocations.iter().map(invocation).collect(),
        }
    }

    /// Also tells whether a value held a secret.
    fn hash(self, action: Action, values: &WholeValues, volatile: &[String]) -> (HashedChange, bool) {
        let volatile: Vec<&str> = volatile.iter().map(String::as_str).collect();
        let scope = self.scope(&volatile, values);
        let mut hasher = Hasher::new(&scope);
        // Values that are too large to read are hidden. Were they unknown, they could become anything.
        let hidden = (values.before == MarkedValue::Unknown).then(|| {
            let secret = MarkedValue::Sensitive(Box::default());
            MarkedValue::Object(values.after.entries().iter().map(|(name, _)| (name.clone(), secret.clone())).collect())
        });
        (hasher.change(action, &values.before, hidden.as_ref().unwrap_or(&values.after)), hasher.has_met_secret())
    }

    fn fingerprint(self, resource: &mut Resource, values: &WholeValues) {
        let volatile = self.volatile_paths(&resource.address, &resource.type_name);
        let volatile: Vec<&str> = volatile.iter().map(String::as_str).collect();
        Transcript::of(resource, &values.before, &values.after, &self.scope(&volatile, values))
            .seal(resource, self.redactor);
    }

    fn scope<'s>(&'s self, volatile: &'s [&'s str], values: &WholeValues) -> Coverage<'s> {
        let Filters { mask, hides_values, .. } = self.filters;
        Coverage { volatile, hides_values: *hides_values, is_printed: values.is_printed, redactor: self.redactor, mask }
    }

    /// What is volatile in `tags` is also volatile in `tags_all`, which the provider fills from it.
    fn volatile_paths(self, address: &Address, type_name: &str) -> Vec<String> {
        let mut paths = Vec::new();
        for volatile in self.filters.volatile.of(address) {
            let path = fingerprint::dotted(volatile);
            for (original, copy) in copies::of(type_name) {
                if let Some(rest) = path.strip_prefix(original).filter(|rest| rest.is_empty() || rest.starts_with('.'))
                {
                    paths.push(format!("{copy}{rest}"));
                }
            }
            paths.push(path);
        }
        paths
    }
}

/// The object without its other entries.
fn only_entry<'a>(object: &MarkedValue<'a>, key: &str) -> MarkedValue<'a> {
    MarkedValue::Object(Vec::from_iter(object.get(key).map(|entry| (key.to_owned().into(), entry.clone()))))
}

//! Which provider each local name stands for, and the constraints that a module puts on it.

use indexmap::IndexMap;

use super::Admitted;
use crate::modules::eval::{self, Value};
use crate::modules::hcl::{Attribute, Expr, ExpressionKind};
use crate::modules::module::{Config, File, Location};

/// The registries that an address without a host stands for, in Terraform and in OpenTofu.
const DEFAULT_HOSTS: [&str; 2] = ["registry.terraform.io/", "registry.opentofu.org/"];

/// One version constraint on a provider.
#[derive(Debug)]
pub struct Declared {
    pub text: String,
    /// The name that the constraint is assigned to.
    pub location: Location,
    /// It is `None` if the text is no constraint, or pins a prerelease.
    pub admitted: Option<Admitted>,
}

/// What a module's `required_providers` and `provider` blocks declare.
pub struct Requirements<'a> {
    /// The source address of each local name in `required_providers`.
    pub sources: IndexMap<&'a str, String>,
    /// Each constraint, with the local name that it is for.
    pub constraints: Vec<(&'a str, Declared)>,
}

impl<'a> Requirements<'a> {
    pub fn of(config: &Config<'a>) -> Self {
        // Override files come last, and their entry replaces an earlier one as a whole.
        let mut entries: IndexMap<&str, (&File, &Attribute)> = IndexMap::new();
        for (file, terraform) in config.blocks("terraform") {
            for block in terraform.body.blocks_named("required_providers") {
                entries.extend(block.body.attributes.iter().map(|entry| (entry.name, (file, entry))));
            }
        }
        let mut requirements = Self { sources: IndexMap::new(), constraints: Vec::new() };
        for (name, (file, entry)) in entries {
            let source = member(&entry.value, "source").and_then(|(_, source)| source.unwrapped().as_text());
            requirements.sources.insert(name, source_address(source.unwrap_or(name)));
            let version = match entry.value.unwrapped().kind {
                ExpressionKind::Object(_) => {
                    member(&entry.value, "version").map(|(key, value)| (key.span.start, value))
                }
                _ => Some((entry.span.start, &entry.value)),
            };
            if let Some((offset, value)) = version {
                requirements.constraints.push((name, Declared::new(file.source.at(offset), value)));
            }
        }
        for (file, block) in config.blocks("provider") {
            if let Some(version) = block.body.attribute("version").filter(|_| !config.is_replaced(block, "version")) {
                let declared = Declared::new(file.source.at(version.span.start), &version.value);
                requirements.constraints.push((block.label(0), declared));
            }
        }
        requirements
    }
}

impl Declared {
    fn new(location: Location, value: &Expr) -> Self {
        let text = eval::literal(value).and_then(Value::into_text).unwrap_or_default().trim().to_owned();
        let admitted = text.parse().ok().and_then(|constraint| Admitted::by(&constraint));
        Self { text, location, admitted }
    }
}

/// One spelling for each provider: in lower case, with its namespace, and without the default registry's host.
pub fn source_address(written: &str) -> String {
    let lower = written.trim().to_lowercase();
    let address = DEFAULT_HOSTS.iter().find_map(|host| lower.strip_prefix(host)).unwrap_or(&lower);
    if address.contains('/') { address.to_owned() } else { format!("hashicorp/{address}") }
}

/// The last part of a source address, such as `aws`.
pub fn type_name(source: &str) -> &str {
    source.rsplit('/').next().unwrap_or(source)
}

/// The key and the value of one member of an object.
fn member<'a>(object: &'a Expr<'a>, name: &str) -> Option<&'a (Expr<'a>, Expr<'a>)> {
    match &object.unwrapped().kind {
        ExpressionKind::Object(members) => members.iter().find(|(key, _)| key.as_text() == Some(name)),
        _ => None,
    }
}

//! Walks a plan's values and gathers its secrets, so that their copies can be found wherever else they stand.
//!
//! This file finds the secrets that nothing marks, by the names around them. `marked.rs` takes the marked ones apart.

mod marked;

use crate::basics::redact::{Detector, Secrecy, Secrets, is_setting, values};
use crate::plans::Diagnostic;
use crate::plans::diff::MarkedValue;

/// How many documents inside each other's strings are read.
const MAX_DOCUMENTS: usize = 3;
/// With one of these types, the value of a CodeBuild variable is the name of a secret.
const STORES: [&str; 2] = ["PARAMETER_STORE", "SECRETS_MANAGER"];

/// Gathers the secrets of the values that it is shown.
pub struct SecretFinder<'a> {
    detector: Detector<'a>,
    pub secrets: Secrets,
}

/// Where a value stands. An item of a list stands where its list does.
#[derive(Clone, Copy, Default)]
struct Place<'k> {
    key: &'k str,
    /// The name that a pair such as `{name = "A", value = "b"}` gives the value.
    paired_name: Option<&'k str>,
    /// What the names around the value say of it.
    secrecy: Option<Secrecy>,
    holder: Holder,
    documents: usize,
}

/// What a value is a part of.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Holder {
    #[default]
    Plan,
    /// The data of a Kubernetes Secret.
    Secret,
    /// A marked string that holds JSON or YAML.
    MarkedDocument,
}

impl<'a> SecretFinder<'a> {
    pub fn new(detector: Detector<'a>) -> Self {
        Self { detector, secrets: Secrets::default() }
    }

    /// Takes the attributes of a resource, or any other object whose keys are names.
    pub fn object(&mut self, object: &MarkedValue) {
        self.visit(object, Place::default());
    }

    /// Takes the value of a variable or an output.
    pub fn named(&mut self, name: &str, value: &MarkedValue) {
        if !self.detector.reveals(name) || value.holds_secret() {
            self.visit(value, Place { key: name, secrecy: self.detector.secrecy(name), ..Place::default() });
        }
    }

    /// Takes errors and warnings, which can quote a secret once with its name and once without.
    pub fn messages(&mut self, diagnostics: &[Diagnostic]) {
        for message in diagnostics.iter().flat_map(|it| it.detail.iter().chain([&it.summary])) {
            self.text(message);
        }
    }

    fn visit(&mut self, value: &MarkedValue, place: Place) {
        match value {
            MarkedValue::Sensitive(inner) => self.marked_attribute(inner, place),
            MarkedValue::String(text) => self.string(text, place),
            MarkedValue::List(items) => {
                let mut option = None;
                for item in items {
                    self.visit(item, Place { secrecy: place.secrecy.max(option), ..place });
                    // The arguments of a command: `["--password", "…"]`.
                    option = text_of(item).filter(|it| it.starts_with('-')).and_then(|it| self.detector.secrecy(it));
                }
            }
            MarkedValue::Object(entries) => {
                let pair = pair_name(value);
                for (key, entry) in entries {
                    if key.starts_with('\0') {
                        self.visit(entry, place);
                    } else if !self.detector.reveals(key) || entry.holds_secret() {
                        self.visit(entry, self.place_of_entry(value, key, pair, place));
                    }
                }
            }
            MarkedValue::Null | MarkedValue::Bool(_) | MarkedValue::Number(_) | MarkedValue::Unknown => {}
        }
    }

    fn place_of_entry<'k>(&self, object: &MarkedValue, key: &'k str, pair: Option<&'k str>, outer: Place) -> Place<'k> {
        let is_value = ends_with(key, "value") || ends_with(key, "values");
        let paired_name = pair.filter(|_| is_value);
        let inherited = match outer.secrecy {
            _ if paired_name.is_some() => paired_name.and_then(|name| self.detector.secrecy(name)),
            secrecy if key == "value" || ends_with(outer.key, "passwords") => secrecy,
            // A block such as `credentials` also holds names and settings.
            Some(_) if key != "key" && !is_setting(key) => Some(Secrecy::Maybe),
            _ => None,
        };
        // Beside a version or items, `secret` is the name of one.
        let selects = || outer.key.ends_with("ref") || ["version", "items"].iter().any(|it| object.get(it).is_some());
        let own = self.detector.secrecy(key).map(|it| if key == "secret" && !selects() { Secrecy::Likely } else { it });
        let is_secret_data =
            ["data", "stringData"].contains(&key) && object.get("kind").and_then(text_of) == Some("Secret");
        let holder = if is_secret_data { Holder::Secret } else { outer.holder };
        Place { key, paired_name, secrecy: own.max(inherited), holder, documents: outer.documents }
    }

    fn string(&mut self, text: &str, place: Place) {
        let is_secret = match place.holder {
            Holder::Plan => false,
            Holder::Secret => !values::is_harmless(text) && !self.is_ordinary(place.key, text),
            Holder::MarkedDocument => marked::is_long_field(place.paired_name.unwrap_or(place.key), text),
        };
        if is_secret || place.secrecy.is_some_and(|secrecy| secrecy.covers(text)) {
            self.secrets.add_detected(Some(place.key), text);
            self.decoded(place.key, text);
        }
        let may_be_manifest = text.contains("kind: Secret") || text.contains("\"kind\": \"Secret\"");
        self.inside(text, place, may_be_manifest);
    }

    /// Takes the secrets inside a string, by its structure if it is JSON or, with `reads_yaml`, YAML.
    fn inside(&mut self, text: &str, place: Place, reads_yaml: bool) {
        let inner = Place { documents: place.documents + 1, ..place };
        if place.documents >= MAX_DOCUMENTS {
            return self.text(text);
        }
        if let Some(json) = MarkedValue::embedded(text) {
            return self.visit(&json, inner);
        }
        self.text(text);
        let documents = reads_yaml.then(|| serde_saphyr::from_multiple::<serde_json::Value>(text).ok()).flatten();
        for json in documents.iter().flatten().map(serde_json::Value::to_string) {
            if let Some(document) = MarkedValue::embedded(&json) {
                self.visit(&document, inner);
            }
        }
    }

    fn text(&mut self, text: &str) {
        self.detector.each_secret(text, &mut |secret| self.secrets.add_detected(None, secret));
    }
}

/// The name in an object that pairs a name with a value.
fn pair_name<'v>(object: &'v MarkedValue) -> Option<&'v str> {
    if object.get("type").and_then(text_of).is_some_and(|kind| STORES.contains(&kind)) {
        return None;
    }
    let is_name = |key: &str| ends_with(key, "name") || ends_with(key, "key");
    // Of `name` and `server_name`, the shorter one is the pair's.
    let names = object.entries().iter().filter_map(|(key, entry)| Some((key, text_of(entry)?)));
    names.filter(|(key, _)| is_name(key)).min_by_key(|(key, _)| key.len()).map(|(_, name)| name)
}

fn text_of<'v>(value: &'v MarkedValue) -> Option<&'v str> {
    if let MarkedValue::String(text) = value { Some(text) } else { None }
}

fn ends_with(key: &str, word: &str) -> bool {
    key.len().checked_sub(word.len()).is_some_and(|start| key.as_bytes()[start..].eq_ignore_ascii_case(word.as_bytes()))
}

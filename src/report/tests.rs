//! A mask's match reaches no output, whichever string of a report holds it.

use serde_json::{Map, Value, json};

use super::Report;
use crate::basics::redact::Mask;
use crate::render::markdown::{self, Page};
use crate::render::{Listing, annotations, json, sarif, terminal};

const MARKER: &str = "zq7marker";

/// Builds a report from its own schema, with every field filled, so that a new field is covered without a change here.
struct Filler<'a> {
    definitions: &'a Value,
    /// Which alternative each enum takes.
    turn: usize,
}

impl Filler<'_> {
    fn fill(&self, schema: &Value) -> Value {
        if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
            return match name {
                "Change" => {
                    json!({"action": "update", "before": format!("a {MARKER}"), "after": format!("b {MARKER}")})
                }
                _ => self.fill(&self.definitions[name]),
            };
        }
        if let Some(options) = ["allOf", "anyOf", "oneOf", "enum"].iter().find_map(|key| schema[key].as_array()) {
            let options: Vec<&Value> = options.iter().filter(|it| !it.is_null() && it["type"] != "null").collect();
            let option = options[self.turn % options.len()];
            return if option.is_object() { self.fill(option) } else { option.clone() };
        }
        if !schema["const"].is_null() {
            return schema["const"].clone();
        }
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            Some("string") => json!(format!("a.{MARKER}")),
            Some("integer") => json!(1),
            Some("boolean") => json!(self.turn % 2 == 1),
            Some("array") => json!([self.fill(&schema["items"])]),
            _ => self.object(schema).into(),
        }
    }

    fn object(&self, schema: &Value) -> Map<String, Value> {
        let properties = schema["properties"].as_object().into_iter().flatten();
        let mut object: Map<String, Value> = properties.map(|(name, field)| (name.clone(), self.fill(field))).collect();
        if let Some(release) = object.get_mut("release").filter(|_| schema["properties"]["inferred"].is_object()) {
            *release = json!("terraform 1.9.8");
        }
        // A digest can hold no text, but the keys that lead to one can.
        for (name, digest) in
            object.iter_mut().filter(|(name, _)| name.contains("fingerprint") || name.contains("digest"))
        {
            let (long, key) = ("A".repeat(27), format!("key.{MARKER}"));
            let edit = json!({"old": long, "new": [{&key: null}], "inside": {&key: {"old": long}}});
            let change = json!({"new": {&key: {&key: long}}, "edits": {&key: edit}, "forcing": [key]});
            *digest = match name.as_str() {
                "digests" if schema["properties"]["address"].is_object() => change,
                "digests" => json!({"outputs": {&key: change}, "invocations": [change]}),
                "arguments_digest" => json!(long),
                _ => json!("0123456789abcdef"),
            };
        }
        let values = &schema["additionalProperties"];
        if values.is_object() {
            // The statuses of a module are keyed by release.
            let is_by_release = values["$ref"].as_str().is_some_and(|path| path.ends_with("/Support"));
            let key = if is_by_release { "terraform 1.9.8".to_owned() } else { format!("key.{MARKER}") };
            object.insert(key, self.fill(values));
        }
        object
    }
}

fn every_output(report: Report, mask: &Mask) -> [String; 5] {
    let report = report.redacted_with(mask);
    let (mut as_json, mut as_sarif, mut as_terminal) = (Vec::new(), Vec::new(), Vec::new());
    json::write(&report, &mut as_json).unwrap();
    sarif::write(&report, &|file| Some(file.to_owned()), &mut as_sarif).unwrap();
    let layout = terminal::Layout { listing: Listing::Each, ..Default::default() };
    terminal::write(&report, layout, &mut as_terminal).unwrap();
    let page = Page { budget: usize::MAX, file_url: Some("https://github.example/".to_owned()), ..Page::default() };
    let annotations = annotations::of(&report, true, |file| Some(file.to_owned())).map(|it| it.to_string()).collect();
    let [as_json, as_sarif, as_terminal] = [as_json, as_sarif, as_terminal].map(|it| String::from_utf8(it).unwrap());
    [as_json, as_sarif, as_terminal, markdown::render(&report, &page), annotations]
}

#[test]
fn a_marker_in_every_string_is_found_in_no_format() {
    let schema = schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Report>();
    let schema = schema.as_value();
    let mask = Mask::new(vec![MARKER.parse().unwrap()]);
    for turn in 0..12 {
        let filled = Filler { definitions: &schema["definitions"], turn }.fill(schema).to_string();
        let report: Report = serde_json::from_str(&filled).unwrap_or_else(|error| panic!("{error} in {filled}"));
        if turn == 0 {
            assert!(every_output(report.clone(), &Mask::default()).iter().all(|output| output.contains(MARKER)));
        }
        for output in every_output(report, &mask) {
            assert!(!output.contains(MARKER), "{output}");
        }
    }
}

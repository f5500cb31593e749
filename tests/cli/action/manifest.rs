//! Keeps `action.yml`, the code and `docs/action.md` in step.

use std::collections::BTreeSet;

use regex::Regex;
use serde_yaml::Value;

use super::Job;

fn declared(section: &str) -> BTreeSet<String> {
    let manifest: Value = serde_yaml::from_str(include_str!("../../../action.yml")).unwrap();
    manifest[section].as_mapping().unwrap().keys().map(|key| key.as_str().unwrap().to_owned()).collect()
}

fn captured(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

fn documented(heading: &str) -> BTreeSet<String> {
    let mut sections = include_str!("../../../docs/action.md").split("\n## ");
    captured(r"(?m)^\| `([a-z-]+)` \|", sections.find(|section| section.starts_with(heading)).unwrap())
}

#[test]
fn every_input_is_declared_read_and_documented() {
    let read = captured(r#"\b(?:input|parsed)\("([a-z-]+)""#, include_str!("../../../src/github/inputs.rs"));
    assert_eq!(declared("inputs"), read);
    assert_eq!(declared("inputs"), documented("Inputs"));
}

#[test]
fn every_output_is_declared_set_and_documented() {
    assert_eq!(declared("outputs"), Job::new(&[]).run().outputs.into_keys().collect());
    assert_eq!(declared("outputs"), documented("Outputs"));
}

//! Keeps the docs and the schemas in step with the binary.

use std::path::Path;

use serde_json::Value;

use crate::repo::Repo;

fn project_file(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap().replace("\r\n", "\n")
}

fn schema(of: &str) -> Value {
    serde_json::from_str(&Repo::new().run(&["schema", of]).stdout).unwrap()
}

#[test]
fn the_published_schemas_are_the_generated_ones() {
    for of in ["config", "report"] {
        let published: Value = serde_json::from_str(&project_file(&format!("schemas/{of}.schema.json"))).unwrap();
        assert!(published == schema(of), "run: cargo run -- schema {of} > schemas/{of}.schema.json");
    }
}

#[test]
fn every_configuration_key_is_documented() {
    let page = project_file("docs/configuration.md");
    for key in schema("config")["properties"].as_object().unwrap().keys() {
        assert!(page.contains(&format!("| `{key}` |")), "{key}");
    }
}

#[test]
fn every_command_and_flag_is_documented() {
    let page = project_file("docs/command-line.md");
    for command in ["check", "plan", "compat", "versions sort", "versions list", "schema", "completions"] {
        assert!(page.contains(&format!("tfcheck {command}")), "{command}");
        let help = Repo::new().run(&command.split(' ').chain(["-h"]).collect::<Vec<_>>()).stdout;
        for flag in help.lines().filter_map(|line| line.split_whitespace().next()).filter(|word| word.starts_with("--"))
        {
            assert!(page.contains(flag), "{command} {flag}");
        }
    }
}

#[test]
fn completions_know_the_commands() {
    let script = Repo::new().run(&["completions", "bash"]).stdout;
    assert!(script.contains("compat") && script.contains("--allow-destroy"));
}

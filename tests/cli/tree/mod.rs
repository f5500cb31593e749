//! A module's whole tree: remote calls, Terragrunt units, and what is said of code that was not seen.

mod advice;
mod fetch;
mod units;

use serde_json::Value;

fn requires(constraint: &str) -> String {
    format!("terraform {{\n  required_version = \"{constraint}\"\n}}\n")
}

fn calls(name: &str, source: &str) -> String {
    format!("module \"{name}\" {{\n  source = \"{source}\"\n}}\n")
}

/// Code that needs Terraform 1.5.
const NEEDS_1_5: &str = "output \"a\" { value = strcontains(\"ab\", \"a\") }\n";

fn module<'a>(report: &'a Value, path: &str) -> &'a Value {
    let found = report["modules"].as_array().unwrap().iter().find(|module| module["path"] == path);
    found.unwrap_or_else(|| panic!("no module {path} in {report:#}"))
}

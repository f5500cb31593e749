//! Recorded plans of real engines, in each form. `expected.json` has the facts as `show -json` gives them, and under
//! `lacks` those that a file does not hold.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::repo::{Repo, findings, fixture};

fn recordings() -> Vec<(PathBuf, Value)> {
    let mut recordings = Vec::new();
    for folder in fs::read_dir(fixture("plans")).unwrap().map(|entry| entry.unwrap().path()) {
        let expected: Value = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
        let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        recordings.extend(files.filter(|file| !file.ends_with("expected.json")).map(|file| (file, expected.clone())));
    }
    recordings
}

fn report(file: &Path) -> Value {
    Repo::new().report(&["plan", file.to_str().unwrap()])
}

fn plan(path: &str) -> Value {
    report(&fixture(&format!("plans/{path}")))["plans"][0].take()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn resources<'a>(plans: impl IntoIterator<Item = &'a Value>, lacks: &[Value]) -> Vec<String> {
    let keys = ["address", "action", "deposed", "previous_address", "importing"];
    let describe = |resource: &Value| {
        keys.iter().filter(|key| !lacks.contains(&json!(key))).map(|key| resource[key].to_string()).collect()
    };
    let mut resources: Vec<String> =
        plans.into_iter().flat_map(|plan| list(&plan["resources"])).map(describe).collect();
    resources.sort();
    resources
}

fn assert_facts(plan: &Value, expected: &Value, lacks: &[Value], file: &Path) {
    let holds = |fact: &str| !lacks.contains(&json!(fact));
    assert!(plan["status"] == expected["status"] || !holds("status"), "{file:?}: {}", plan["status"]);
    assert_eq!(resources([plan], lacks), resources([expected], lacks), "{file:?}");
    let outputs: Value =
        plan["outputs"].as_object().unwrap().iter().map(|(name, it)| (name, it["action"].clone())).collect();
    assert!(outputs == expected["outputs"] || !holds("outputs"), "{file:?}: {outputs}");
    let drift: Vec<Value> = list(&plan["drift"]).iter().map(|resource| resource["address"].clone()).collect();
    let shown: Vec<Value> = drift.into_iter().filter(|it| !list(&expected["hidden_drift"]).contains(it)).collect();
    assert!(shown == list(&expected["drift"]) || !holds("drift"), "{file:?}: {shown:?}");
    assert_eq!(list(&plan["invocations"]), list(&expected["invocations"]), "{file:?}");
}

#[test]
fn each_recording_gives_its_facts() {
    for (file, expected) in recordings() {
        let report = report(&file);
        let plans = list(&report["plans"]);
        let lacks = list(&expected["lacks"][file.file_name().unwrap().to_str().unwrap()]);
        match expected["units"].as_object() {
            Some(units) if lacks.contains(&json!("units")) => {
                assert_eq!(resources(plans, lacks), resources(units.values(), lacks), "{file:?}");
            }
            Some(units) => {
                assert!(plans.iter().map(|plan| &plan["name"]).eq(units.keys()), "{file:?}");
                plans.iter().zip(units.values()).for_each(|(plan, unit)| assert_facts(plan, unit, lacks, &file));
            }
            None => {
                assert_eq!(plans.len(), 1, "{file:?}");
                assert_facts(&plans[0], &expected, lacks, &file);
            }
        }
        let is_bad = file.to_str().unwrap().contains("all-failed")
            || ["failed", "unreadable"].contains(&expected["status"].as_str().unwrap_or(""));
        let is_fault = |finding: &String| finding.starts_with("error") && !finding.ends_with("stateful-destroy");
        assert_eq!(crate::repo::findings(&report).iter().any(is_fault), is_bad, "{file:?}");
    }
}

#[test]
fn no_format_shows_a_secret() {
    for (file, expected) in recordings().into_iter().filter(|(_, expected)| !list(&expected["secrets"]).is_empty()) {
        for format in ["json", "markdown", "terminal"] {
            let run = Repo::new().run(&["plan", file.to_str().unwrap(), "--format", format]);
            for secret in list(&expected["secrets"]).iter().map(|secret| secret.as_str().unwrap()) {
                assert!(!run.stdout.contains(secret) && !run.stderr.contains(secret), "{file:?} as {format}: {secret}");
            }
        }
    }
}

#[test]
fn attributes_have_their_natural_values_in_both_forms() {
    for form in ["txt", "json"] {
        let plan = plan(&format!("aws-terraform-1.15.5/plan.{form}"));
        let attribute = |address: &str, name: &str| {
            let resource = list(&plan["resources"]).iter().find(|resource| resource["address"] == address).unwrap();
            let mut attribute = resource["attributes"][name].clone();
            attribute.as_object_mut().unwrap().remove("diff");
            attribute
        };
        assert_eq!(
            attribute("aws_dynamodb_table.orders", "hash_key"),
            json!({"action": "update", "before": "id", "after": "order_id", "forces_replacement": true})
        );
        assert_eq!(
            attribute("aws_dynamodb_table.orders", "id"),
            json!({"action": "update", "before": "orders", "unknown": true})
        );
        assert_eq!(attribute("aws_ssm_parameter.password", "value"), json!({"action": "update", "sensitive": true}));
        assert_eq!(
            attribute("aws_s3_bucket_versioning.assets", "versioning_configuration"),
            json!({"action": "update", "before": [{"status": "Suspended"}], "after": [{"status": "Enabled"}]})
        );
        let ingress = attribute("aws_security_group.web", "ingress");
        assert_eq!(ingress["action"], "update");
        assert_eq!([&ingress["before"][0]["from_port"], &ingress["after"][0]["from_port"]], [22, 8443]);
        assert_eq!(attribute("aws_vpc.main", "tags")["after"], json!({"Cost Center": "42"}));
        // A printed plan leaves out the unchanged `Effect`, which says which statement it is.
        let context = if form == "json" { r#","Effect":"Allow""# } else { "" };
        assert_eq!(
            attribute("aws_iam_policy.assets", "policy")["after"],
            format!(r#"{{"Statement":[{{"Action":["s3:GetObject","s3:PutObject"]{context}}}]}}"#)
        );
    }
}

#[test]
fn a_failed_check_and_a_partial_plan_warn_in_every_form() {
    for (folder, finding) in [
        ("check-failed-tofu-1.11.5", "warning check-failed"),
        ("target-terraform-1.15.5", "warning plan-partial"),
        ("refresh-only-terraform-1.15.5", "warning plan-partial"),
    ] {
        for (file, _) in recordings().iter().filter(|(file, _)| file.parent().unwrap().ends_with(folder)) {
            assert_eq!(findings(&report(file))[0], finding, "{file:?}");
        }
    }
}

#[test]
fn an_error_keeps_its_place_and_loses_its_snippet() {
    let expected = json!([{
        "severity": "error",
        "summary": "Invalid operand",
        "detail": "Unsuitable value for left operand: a number is required.",
        "file": "main.tf",
        "line": 2,
    }]);
    for form in ["txt", "jsonl"] {
        assert_eq!(plan(&format!("secret-in-error-terraform-1.15.5/plan.{form}"))["diagnostics"], expected);
    }
}

#[test]
fn a_mask_hides_an_address_but_does_not_lift_its_protection() {
    let repo = Repo::new();
    repo.write(".tfcheck.yml", "mask: [orders]\nprotect: [aws_dynamodb_table.orders]\n");
    let report = repo.report(&["plan", fixture("plans/aws-terraform-1.15.5/plan.json").to_str().unwrap()]);
    assert_eq!(findings(&report)[0], "error protected-resource");
    assert_eq!(report["findings"][0]["address"], "aws_dynamodb_table.(sensitive)");
    assert!(!report.to_string().contains("orders"));
}

#[test]
fn standard_input_cannot_be_two_plans() {
    let run = Repo::new().run(&["plan", "a=-", "b=-"]);
    assert!(run.code == 2 && run.stderr.contains("can be read only once"), "{}", run.stderr);
}

//! `access-widened`, `safeguard-removed` and `review-required`, and the fingerprints in a report.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::repo::{Repo, findings, fixture};

fn with_recorded_plan() -> Repo {
    let repo = Repo::new();
    for name in ["plan.json", "plan.txt"] {
        repo.write(name, fs::read(fixture("risks").join(name)).unwrap());
    }
    repo
}

/// A field of each finding of the two rules about risks, by its address.
fn risks(report: &Value, field: &str) -> BTreeMap<String, String> {
    let is_risk = |finding: &&Value| finding["rule"] == "access-widened" || finding["rule"] == "safeguard-removed";
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let all = report["findings"].as_array().unwrap();
    all.iter().filter(is_risk).map(|finding| (text(&finding["address"]), text(&finding[field]))).collect()
}

#[test]
fn a_real_plan_raises_what_it_should_in_both_forms() {
    let repo = with_recorded_plan();
    let [from_json, from_text] = ["plan.json", "plan.txt"].map(|plan| risks(&repo.report(&["plan", plan]), "rule"));
    for line in fs::read_to_string(fixture("risks/expected.tsv")).unwrap().lines().skip(1) {
        let [address, rule, in_text, why] = line.split('\t').collect::<Vec<_>>().try_into().unwrap();
        assert_eq!(from_json.get(address).map_or("-", String::as_str), rule, "{address}: {why}");
        if in_text == "yes" {
            assert_eq!(from_text.get(address).map_or("-", String::as_str), rule, "{address} in text: {why}");
        }
    }
}

#[test]
fn a_text_plan_says_what_it_does_not_show() {
    let messages = risks(&with_recorded_plan().report(&["plan", "prod=plan.txt"]), "message");
    assert_eq!(
        messages["aws_iam_policy.deployer"],
        "`aws_iam_policy.deployer` adds `s3:*` to a statement whose effect the plan's text does not show, in `prod`."
    );
}

/// Takes the marks `?` and `!` out of a written value, and returns it with its unknown and its sensitive marks.
fn marked(value: &Value) -> [Value; 3] {
    match value {
        Value::String(text) if text == "?" => [Value::Null, json!(true), json!(false)],
        Value::String(text) if text.starts_with('!') => [json!(text[1..]), json!(false), json!(true)],
        Value::Object(entries) if entries.contains_key("Statement") || entries.contains_key("bindings") => {
            [json!(value.to_string()), json!(false), json!(false)]
        }
        Value::Object(entries) => {
            [0, 1, 2].map(|part| entries.iter().map(|(key, entry)| (key, marked(entry)[part].take())).collect())
        }
        Value::Array(items) => [0, 1, 2].map(|part| items.iter().map(|item| marked(item)[part].take()).collect()),
        _ => [value.clone(), json!(false), json!(false)],
    }
}

/// A JSON plan of changes that are each `[type, before, after]`.
fn written_plan(changes: &Value) -> String {
    let entry = |(index, change): (usize, &Value)| {
        let ([before, _, before_sensitive], [after, after_unknown, after_sensitive]) =
            (marked(&change[1]), marked(&change[2]));
        let action = match (&before, &after) {
            (Value::Null, _) => "create",
            (_, Value::Null) => "delete",
            _ => "update",
        };
        json!({"address": format!("{}.r{index}", change[0].as_str().unwrap()), "change": {
            "actions": [action], "before": before, "after": after, "after_unknown": after_unknown,
            "before_sensitive": before_sensitive, "after_sensitive": after_sensitive,
        }})
    };
    let entries: Vec<Value> = changes.as_array().unwrap().iter().enumerate().map(entry).collect();
    json!({"format_version": "1.2", "terraform_version": "1.9.8", "resource_changes": entries}).to_string()
}

#[test]
fn each_written_case_says_exactly_what_it_should() {
    let mut cases: serde_yaml::Value = serde_yaml::from_slice(&fs::read(fixture("risks/cases.yaml")).unwrap()).unwrap();
    // A merged map can itself merge another.
    cases.apply_merge().unwrap();
    cases.apply_merge().unwrap();
    let cases: Vec<Value> = serde_yaml::from_value(cases).unwrap();
    let repo = Repo::new();
    for (index, case) in cases.iter().enumerate() {
        repo.write(&format!("{index}.json"), written_plan(&case["changes"]));
    }
    let report = repo.report(&["plan", "*.json"]);
    let mut wrong = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let name = index.to_string();
        let mut of_case = report.clone();
        of_case["findings"].as_array_mut().unwrap().retain(|finding| finding["plan"] == name);
        let said = risks(&of_case, "kind").into_values().collect::<Vec<_>>().join("; ");
        if said != case["says"].as_str().unwrap_or_default() {
            wrong.push(format!("{case}\n  says: {said}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_report_raises_the_same_as_its_plan() {
    let repo = with_recorded_plan();
    let report = repo.report(&["plan", "prod=plan.json"]);
    repo.write("report.json", report.to_string());
    assert_eq!(risks(&repo.report(&["plan", "report.json"]), "message"), risks(&report, "message"));
}

#[test]
fn hidden_values_are_in_no_message_and_the_findings_stay() {
    let repo = with_recorded_plan();
    let shown = repo.report(&["plan", "plan.json"]);
    repo.write("shown.json", shown.to_string()).write(".tfcheck.yml", "values: hide");
    repo.write("hidden.json", repo.report(&["plan", "plan.json"]).to_string());
    for file in ["plan.json", "shown.json", "hidden.json"] {
        let report = repo.report(&["plan", file]);
        assert_eq!(risks(&report, "rule"), risks(&shown, "rule"), "{file}");
        assert_eq!(risks(&report, "kind")["aws_security_group_rule.postgres"], "opens a port to the internet");
        for value in ["`5432`", "\"5432\"", "AdministratorAccess", "s3:"] {
            assert!(!report.to_string().contains(value), "{value} from {file}");
        }
    }
}

#[test]
fn a_mask_hides_a_value_however_it_is_written() {
    let repo = with_recorded_plan();
    for (pattern, value) in [
        ("Administrator", "Administrator"),
        ("^arn:aws:iam::aws:policy/.*$", "Administrator"),
        (r#"policy_arn = "[^"]+""#, "Administrator"),
        (r#""Action":"s3:Delete[^"]+""#, "DeleteObject"),
    ] {
        repo.write(".tfcheck.yml", format!("mask: ['{pattern}']"));
        for plan in ["plan.json", "plan.txt"] {
            let report = repo.report(&["plan", plan]);
            assert!(risks(&report, "rule").contains_key("aws_iam_role_policy_attachment.ci"), "{pattern} in {plan}");
            assert!(!report.to_string().contains(value), "{pattern} in {plan}");
        }
    }
}

#[test]
fn drift_carries_its_risks_and_raises_no_finding_of_these_rules() {
    let changes = json!([["aws_db_instance", {"publicly_accessible": false}, {"publicly_accessible": true}]]);
    let repo = Repo::new();
    repo.write(
        "plan.json",
        written_plan(&changes).replace("\"resource_changes\":", "\"planned_values\":{},\"resource_drift\":"),
    );
    let report = repo.report(&["plan", "plan.json"]);
    assert_eq!(report["plans"][0]["drift"][0]["risks"][0]["kind"], "access-widened");
    assert!(risks(&report, "rule").is_empty());
}

#[test]
fn a_review_match_fails_until_it_is_approved() {
    let repo = Repo::new();
    let changes = json!([["aws_iam_user", null, {"name": "ana"}], ["aws_vpc", null, {}]]);
    repo.write("plan.json", written_plan(&changes)).write(".tfcheck.yml", "review: ['aws_iam_*']");
    let report = repo.report(&["plan", "plan.json"]);
    assert_eq!(findings(&report), ["error review-required"]);
    assert_eq!((&report["verdict"], &report["findings"][0]["address"]), (&json!("fail"), &json!("aws_iam_user.r0")));
    let approved = repo.report(&["plan", "plan.json", "--allow-destroy"]);
    assert_eq!((&approved["verdict"], &approved["findings"][0]["waived"]), (&json!("pass"), &json!(true)));
}

#[test]
fn a_report_under_another_name_has_the_fingerprints_of_that_name() {
    let repo = with_recorded_plan();
    let fingerprint = |plan| repo.report(&["plan", plan])["plans"][0]["resources"][0]["fingerprint"].take();
    repo.write("report.json", repo.report(&["plan", "dev=plan.json"]).to_string());
    assert_eq!(fingerprint("report.json"), fingerprint("dev=plan.json"));
    assert_eq!(fingerprint("prod=report.json"), fingerprint("prod=plan.json"));
    assert_ne!(fingerprint("prod=plan.json"), fingerprint("dev=plan.json"));
    repo.write(".tfcheck.yml", "mask: [larkspur]");
    assert_eq!(fingerprint("report.json"), Value::Null);
}

//! Real plans of Helm, Kubernetes, Azure and Google Cloud, and of actions.
//!
//! Terraform 1.15.5 made each from the `main.tf` beside it, with `-var next=true`. Helm and Kubernetes had an API server,
//! Azure a stand-in that echoes what is put, and Google Cloud a written state. The JSON is without its code and state.

use serde_json::{Value, json};

use super::{assert_has, assert_lacks, comment, printed};
use crate::planned::{change, create, plan, update};
use crate::repo::{Repo, findings, fixture};

fn with(file: &str) -> Repo {
    let repo = Repo::new();
    repo.write("input", std::fs::read(fixture(&format!("comment/{file}"))).unwrap());
    repo
}

/// The diffs in the comment on a recorded plan.
fn diffs(file: &str) -> String {
    let body = comment(&with(file), "input");
    body.split("```diff\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

#[test]
fn each_provider_reads_at_a_glance() {
    for name in ["helm", "kubernetes", "azurerm", "google", "actions"] {
        insta::assert_snapshot!(name, diffs(&format!("{name}/plan.json")));
    }
}

#[test]
fn the_text_of_a_plan_shows_the_same_changes() {
    let changes = |file: String| -> Vec<String> {
        let is_change = |line: &&str| line.starts_with('!') && line.contains("-> ");
        diffs(&file).lines().filter(is_change).map(|line| line.split_whitespace().collect()).collect()
    };
    // The text of the Azure plan pairs the rules of a list by their positions.
    for name in ["helm", "google"] {
        assert_eq!(changes(format!("{name}/plan.txt")), changes(format!("{name}/plan.json")), "{name}");
    }
    assert_eq!(diffs("actions/plan.txt"), diffs("actions/plan.json"));
}

#[test]
fn a_report_gives_the_comment_that_its_plan_gives() {
    for name in ["helm", "kubernetes", "actions"] {
        let repo = with(&format!("{name}/plan.json"));
        repo.write("report.json", repo.report(&["plan", "input"]).to_string());
        assert_eq!(comment(&repo, "report.json"), comment(&repo, "input"));
    }
}

#[test]
fn the_secrets_of_an_action_stay_hidden_and_so_do_its_values_on_request() {
    for file in ["actions/plan.json", "actions/plan.txt"] {
        let repo = with(file);
        let report = repo.report(&["plan", "input"]).to_string();
        assert_has(&report, &["drop-database"]);
        assert_lacks(&report, &["Hy6tR4eW1qAz", "Qm7vX2pL9sKd"]);
        let report = repo.write(".tfcheck.yml", "values: hide").report(&["plan", "input"]).to_string();
        assert_lacks(&report, &["drop-database"]);
    }
}

#[test]
fn a_plan_that_only_invokes_is_not_refresh_only() {
    let report = with("actions/invoke.json").report(&["plan", "input"]);
    assert_eq!(report["plans"][0]["invocations"], json!(["action.local_command.migrate"]));
    assert!(findings(&report).is_empty(), "{report}");
}

#[test]
fn an_apply_names_the_action_that_failed() {
    for file in ["actions/apply.txt", "actions/apply.jsonl"] {
        let repo = with(file);
        let apply = &repo.report(&["applied", "input"])["applies"][0];
        assert_eq!(apply["diagnostics"].as_array().unwrap().len(), 1, "{apply}");
        let body = repo.run(&["applied", "input", "--format", "markdown"]).stdout;
        let parts = ["`action.local_command.migrate`: action failed", "`action.local_command.announce`: invoked"];
        assert_has(&body, &[parts[0], parts[1], "Error: exit status 1"]);
        assert_lacks(&body, &["Hy6tR4eW1qAz"]);
    }
}

#[test]
fn an_action_fails_by_what_the_engine_says_and_not_by_what_it_prints() {
    let applied = |log: &str| Repo::new().write("apply.txt", log).run(&["applied", "apply.txt"]);
    let ending = "\nApply complete! Resources: 0 added, 0 changed, 0 destroyed. Actions: 1 invoked";
    let counted = applied(&format!("{ending}, 1 failed.\n"));
    assert!(counted.code == 1 && counted.stdout.contains("1 action failed"), "{}", counted.stdout);

    let action = "action.a.b (triggered by CLI)";
    let log = format!("Action started: {action}\nAction {action}: \n\nError: none\n\nAction complete: {action}\n");
    assert_eq!(applied(&format!("{log}{ending}.\n")).code, 0);
    assert_has(&applied(&format!("Action started: {action}\n")).stdout, &["action.a.b: action unfinished"]);
}

#[test]
fn a_failed_plan_names_its_action_only_where_the_source_leaves_no_doubt() {
    let log = std::fs::read_to_string(fixture("comment/actions/failed-plan.txt")).unwrap();
    let addresses = |log: &str| {
        let report = Repo::new().write("plan.txt", log).report(&["plan", "plan.txt"]);
        report["plans"][0]["diagnostics"][0]["addresses"].clone()
    };
    assert_eq!(addresses(&log), Value::Null);
    assert_eq!(addresses(&log.replace("action.local_command.announce, ", "")), json!(["action.local_command.migrate"]));
}

#[test]
fn null_that_becomes_empty_is_no_drift_at_any_depth() {
    let rules = |list: Value, port: u8| json!({"group": [{"rule": [{"name": "a", "hosts": list, "port": port}]}]});
    let report = |after: Value| {
        let mut document: Value =
            serde_json::from_str(&plan([update("x.a", rules(json!([]), 2), rules(json!([]), 1))])).unwrap();
        document["resource_drift"] = json!([update("x.a", rules(Value::Null, 1), after)]);
        document["relevant_attributes"] = json!([{"resource": "x.a", "attribute": ["group"]}]);
        comment(Repo::new().write("plan.json", document.to_string()), "plan.json")
    };
    assert_lacks(&report(rules(json!([]), 1)), &["outside Terraform"]);
    let real = report(rules(json!([]), 2));
    assert_has(&real, &["x.a changed outside Terraform", "port = 1 -> 2"]);
    assert_lacks(&real, &["hosts"]);
}

#[test]
fn a_new_sensitive_mark_is_no_drift_but_a_changed_secret_is() {
    let drift = |before: &str, after: &str, config: &str| {
        let mut entry = update("random_password.a", json!({"result": before}), json!({"result": after}));
        entry["change"]["before_sensitive"] = json!({"result": true});
        entry["change"]["after_sensitive"] = json!({"result": true});
        let mut document: Value = serde_json::from_str(&plan([create("x.a", json!({}))])).unwrap();
        document["resource_drift"] = json!([entry]);
        let repo = Repo::new();
        repo.write("plan.json", document.to_string()).write(".tfcheck.yml", config);
        repo.report(&["plan", "plan.json"])["plans"][0]["drift"].as_array().unwrap().len()
    };
    for config in ["values: show", "values: hide"] {
        assert_eq!(drift("violet-otter", "violet-otter", config), 0);
        assert_eq!(drift("violet-otter", "amber-heron", config), 1);
        assert_eq!(drift("***", "***", config), 1);
    }
}

#[test]
fn a_copy_shows_what_its_original_does_not() {
    let spec = |replicas: u8, paused: bool| json!({"spec": {"replicas": replicas, "paused": paused}});
    let sides =
        |replicas, paused| json!({"manifest": {"spec": {"replicas": replicas}}, "object": spec(replicas, paused)});
    let text = printed([update("kubernetes_manifest.a", sides(1, true), sides(2, false))]);
    assert_has(&text, &["# besides manifest", "true -> false"]);
    assert_eq!(text.matches("1 -> 2").count(), 1);
    // In another type, these names mean something else.
    assert_eq!(printed([update("x.a", sides(1, true), sides(2, false))]).matches("1 -> 2").count(), 2);

    let labels = json!({"labels": {"team": "web"}, "effective_labels": {"team": "web"}});
    assert_lacks(&printed([create("google_x.a", json!({"metadata": [labels]}))]), &["effective_labels"]);
}

#[test]
fn carets_stand_under_what_differs_in_an_attribute_and_in_a_list() {
    let id =
        |name: &str| format!("/subscriptions/0000/resourceGroups/\"é\"/providers/Microsoft.Network/subnets/{name}");
    for (old, new) in [(json!(id("app1")), json!(id("app2"))), (json!([id("app1")]), json!([id("app2")]))] {
        let repo = Repo::new();
        repo.write("plan.json", plan([change("x.a", &["update"], json!({"v": old}), json!({"v": new}))]));
        let body = comment(&repo, "plan.json");
        let lines: Vec<&str> = body.lines().collect();
        let at = lines.iter().position(|line| line.trim() == "^").unwrap();
        assert_eq!(lines[at - 1].chars().nth(lines[at].len() - 1), Some('2'), "{body}");
    }
}

//! What a reviewer of several stacks sees first, and what an apply that changed nothing says.

use serde_json::json;

use super::{assert_has, assert_lacks};
use crate::planned::{plan, update};
use crate::repo::Repo;

fn estate(config: &str) -> String {
    let repo = Repo::new();
    let code = "terraform {\n  required_version = \">= 1.4\"\n}\n";
    repo.write(".tfcheck.yml", config)
        .write("dev/main.tf", code)
        .write("dev/plan.json", plan([]))
        .write("prod/main.tf", code)
        .write("prod/plan.json", plan([update("app.web", json!({"size": 1}), json!({"size": 2}))]))
        .write("modules/names/main.tf", format!("{code}locals {{\n  is_eu = strcontains(\"a\", \"b\")\n}}\n"));
    repo.run(&["check", "--plan", "*/plan.json", "--format", "markdown"]).stdout
}

#[test]
fn the_plan_comes_before_advice_about_modules_whose_table_is_folded() {
    insta::assert_snapshot!(estate("rules: {constraint-too-loose: warning}"));
}

#[test]
fn what_blocks_the_merge_stays_on_top() {
    for config in ["rules: {constraint-too-loose: error}", "rules: {constraint-too-loose: warning}\nfail-on: warning"] {
        let body = estate(config);
        assert_has(body.split("#### Plans").next().unwrap(), &["strcontains"]);
    }
}

#[test]
fn an_apply_that_changed_nothing_does_not_read_applied() {
    let repo = Repo::new();
    let ending = |added| format!("\nApply complete! Resources: {added} added, 0 changed, 0 destroyed.\n");
    let created = "app.web: Creating...\napp.web: Creation complete after 1s [id=1]\n";
    repo.write("idle.log", ending(0)).write("busy.log", created.to_owned() + &ending(1));
    let shown = |logs: &[&str], format| repo.run(&[&["applied", "--format", format], logs].concat()).stdout;
    for format in ["terminal", "markdown"] {
        for logs in [&["idle.log"][..], &["dev=idle.log", "prod=idle.log"]] {
            assert_has(&shown(logs, format), &[": no resource changed"]);
            assert_lacks(&shown(logs, format).to_lowercase(), &["applied"]);
        }
    }
    insta::assert_snapshot!(shown(&["dev=idle.log", "prod=busy.log"], "markdown"));
}

#[test]
fn an_apply_that_changed_only_outputs_says_so() {
    let ending = "\nApply complete! Resources: 0 added, 0 changed, 0 destroyed.\n";
    let printed = "\nChanges to Outputs:\n  ~ zone = \"a\" -> \"b\"\n\nYou can apply this plan to save these new output \
                   values to the Terraform\nstate, without changing any real infrastructure.\n";
    let repo = Repo::new();
    repo.write("saved.log", ending).write("plan.txt", printed).write("whole.log", [printed, ending].concat());
    for format in ["terminal", "markdown"] {
        let shown = |logs: &[&str]| repo.run(&[&["applied", "--format", format], logs].concat()).stdout;
        for logs in [&["whole.log"][..], &["net=saved.log", "--plan", "net=plan.txt"]] {
            assert_has(&shown(logs), &[": only outputs changed"]);
            assert_lacks(&shown(logs), &["o resource changed"]);
        }
        let both = shown(&["net=whole.log", "app=saved.log"]);
        assert_has(&both, &["only outputs changed", "applied in 1 stack; no resource changed in 1"]);
    }
}

#[test]
fn a_previewed_update_shows_the_value_that_it_gives_up() {
    let mut change = update("app.web", json!({"subnet": "subnet-1"}), json!({}));
    change["change"]["after_unknown"] = json!({"subnet": true});
    let repo = Repo::new();
    let mut report = repo.write("plan.json", plan([change])).report(&["plan", "app=plan.json"]);
    report["plans"][0]["resources"][0]["caused_by"] = json!({"net": ["subnet"]});
    let stdout = repo.write("report.json", report.to_string()).run(&["plan", "report.json"]).stdout;
    assert_has(&stdout, &["subnet = \"subnet-1\" -> (known after apply)"]);
}

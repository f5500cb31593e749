//! Every finding that asks for a decision is waived by the label, for exactly what the comment showed.

use std::fs;

use serde_json::{Value, json};

use super::github::LABEL;
use super::{Event, Job};

const DATABASE: &str = "terraform {\n  backend \"local\" {}\n}\nresource \"aws_db_instance\" \"main\" {}\n";

impl Job {
    /// Pushes a plan with this one entry of `resource_changes`.
    fn push_change(&self, change: Value) -> Event {
        let event = self.push(&[]);
        let mut plan: Value = serde_json::from_str(&super::plan(&[])).unwrap();
        plan["resource_changes"] = json!([change]);
        self.repo.write("plan.json", plan.to_string());
        event
    }

    fn deletes(&self, path: &str, before: &str) {
        let mut state = self.github.state();
        state.files.push(json!({"filename": path, "status": "removed"}));
        state.base_files.insert(path.to_owned(), before.to_owned());
    }
}

fn change(address: &str, action: &str, before: Value, after: Value) -> Value {
    let (type_name, name) = address.split_once('.').unwrap();
    json!({"address": address, "mode": "managed", "type": type_name, "name": name,
        "change": {"actions": [action], "before": before, "after": after}})
}

fn opens(port: u16) -> Value {
    let rule = json!({"cidr_ipv4": "0.0.0.0/0", "ip_protocol": "tcp", "from_port": port, "to_port": port});
    change("aws_vpc_security_group_ingress_rule.db", "create", Value::Null, rule)
}

fn keeps_backups(days: u8) -> Value {
    let settings = |days| json!({"id": "main", "backup_retention_period": days});
    change("aws_db_instance.main", "update", settings(14), settings(days))
}

#[test]
fn the_readmes_workflow_blocks_a_loss_of_data_until_the_label_is_added() {
    let readme = include_str!("../../../README.md");
    let workflow = readme.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    for needed in ["labeled, unlabeled]", "pull-requests: write", "contents: read"] {
        assert!(workflow.contains(needed), "the workflow lacks {needed}");
    }
    let plan = workflow.lines().find_map(|line| line.trim().strip_prefix("plan: ")).unwrap();
    let mut job = Job::new(&[]);
    fs::remove_file(job.repo.path().join(".tfcheck.yml")).unwrap();
    job.input("plan", &plan.replace("${{ runner.temp }}", job.temp.path().to_str().unwrap()));
    let plans = |changes| job.temp.write("plan.out", super::plan(changes));

    plans(&["delete aws_db_instance.main"]);
    job.run().exits(1);
    assert!(job.github.comment().contains(&format!("add the label `{LABEL}`")));
    job.on(&job.label()).exits(0);
    let comment = job.github.comment();
    assert!(comment.contains("destroys approved") && !comment.contains("block"), "{comment}");
    plans(&["delete aws_db_instance.main", "delete aws_s3_bucket.logs"]);
    job.on(&job.push(&[])).exits(1);
    job.on(&job.label()).exits(0);
    job.github.state().unlabel();
    job.on(&job.event("unlabeled")).exits(1);
}

#[test]
fn a_risk_that_blocks_is_approved_as_it_was_shown() {
    for (config, shown, worse) in [
        ("rules: {access-widened: error}", opens(5432), opens(22)),
        ("rules: {safeguard-removed: error}", keeps_backups(7), keeps_backups(0)),
        ("fail-on: warning", opens(5432), keeps_backups(0)),
    ] {
        let job = Job::new(&[]);
        job.repo.write(".tfcheck.yml", config);
        job.on(&job.push_change(shown.clone())).exits(1).logs("add the label");
        job.on(&job.label()).exits(0);
        assert_eq!(job.on(&job.push_change(worse)).exits(1).report["approval"], "void");
        job.on(&job.push_change(shown)).exits(0);
        job.on(&job.merge()).exits(0);
    }
}

#[test]
fn a_risk_that_only_warns_asks_for_no_label() {
    let job = Job::new(&[]);
    job.on(&job.push_change(opens(22))).exits(0);
    assert!(!job.github.comment().contains("the label"));
}

#[test]
fn a_move_out_of_protect_is_approved_for_the_object_that_was_shown() {
    let moves = |from: &str| {
        let mut moved = change("app.x", "no-op", json!({"size": 1}), json!({"size": 1}));
        moved["previous_address"] = json!(from);
        moved
    };
    let job = Job::new(&[]);
    job.on(&job.push_change(moves("db.a"))).exits(1);
    job.on(&job.label()).exits(0);
    job.on(&job.push_change(moves("db.b"))).exits(1);
}

#[test]
fn a_deleted_stack_is_approved_and_a_further_one_is_not() {
    let job = Job::new(&[]);
    job.deletes("orders/main.tf", DATABASE);
    job.run().exits(1).logs("removes the stack `orders`, which holds data in `aws_db_instance.main`. To allow it, add");
    job.on(&job.label()).exits(0);
    job.on(&job.push(&["create app.x"])).exits(0);
    job.deletes("users/main.tf", DATABASE);
    assert_eq!(job.on(&job.push(&[])).exits(1).report["approval"], "void");
    job.on(&job.label()).exits(0);
}

#[test]
fn a_looser_policy_that_is_an_error_can_be_approved() {
    let job = Job::new(&[]);
    job.edits(".tfcheck.yml", "protect: [db.*]\nrules: {policy-changed: error}", "rules: {policy-changed: error}");
    job.run().exits(1).logs("add the label");
    job.on(&job.label()).exits(0);
}

#[test]
fn a_bots_label_counts_only_if_approvers_lists_it() {
    let job = Job::new(&["delete db.a"]);
    job.run().exits(1);
    job.on(&job.label_as("labeler[bot]")).exits(1).logs("remove the label");
    assert!(job.github.comment().contains("the bot `labeler[bot]` added it"));

    let labeled = job.label_as("Copilot");
    job.github.state().events.last_mut().unwrap()["actor"]["type"] = json!("Bot");
    job.on(&labeled).exits(1);
    job.on(&job.label_as("robot")).exits(0);

    job.repo.write(".tfcheck.yml", "protect: [db.*]\napprovers: ['labeler[bot]']");
    job.on(&job.label_as("labeler[bot]")).exits(0);
}

#[test]
fn a_deleted_stack_in_a_report_is_decided_by_the_job_that_reads_it() {
    let mut job = Job::new(&[]);
    job.deletes("orders/main.tf", DATABASE);
    let report = job.input("comment", "never").input("fail-on", "never").run().exits(0).report;
    job.repo.write("report.json", report.to_string());
    job.input("comment", "always").input("fail-on", "").input("plan", "report.json");
    let run = json!({"head_sha": "head1", "head_branch": "topic", "head_repository": {"full_name": "fork/infra"}});
    let later = Event("workflow_run", json!({"workflow_run": run}));
    job.on(&later).exits(1).logs("`aws_db_instance.main`. To allow it, add the label");
    job.label();
    job.on(&later).exits(0);
}

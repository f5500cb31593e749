//! Changed files and their base versions, and what holds when GitHub does not give them.

use serde_json::json;

use super::github::{BASE, Fault, TEST_MERGE};
use super::{Event, Job};
use crate::repo::findings;

fn requiring(constraint: &str) -> String {
    format!("terraform {{\n  required_version = \"{constraint}\"\n}}\n")
}

impl Job {
    fn adds_pages(&self, number: usize) {
        let page = |n| json!({"filename": format!("docs/{n}.md"), "status": "added"});
        self.github.state().files.extend((0..number).map(page));
    }

    fn with_an_old_problem() -> Self {
        let mut job = Self::new(&[]);
        job.input("terraform", "1.5").repo.write("old/main.tf", requiring(">= 1.9"));
        job
    }
}

#[test]
fn only_modules_that_the_change_affects_can_block() {
    let job = Job::with_an_old_problem();
    job.adds_pages(150);
    job.edits("a b#/main.tf", &requiring(">= 1.3"), &requiring(">= 1.5"));
    job.run().exits(0);
    assert_eq!(job.github.count("/contents/"), 1);

    job.edits("net/main.tf", &requiring(">= 1.3"), &requiring(">= 1.6"));
    job.run().exits(1).logs("::error file=net/main.tf,line=2,");
}

#[test]
fn a_file_that_is_moved_away_or_deleted_affects_its_module() {
    for file in [
        json!({"filename": "notes.txt", "previous_filename": "old/extra.tf", "status": "renamed"}),
        json!({"filename": "old/extra.tf", "status": "removed"}),
    ] {
        let job = Job::with_an_old_problem();
        job.github.state().files.push(file);
        job.github.state().base_files.insert("old/extra.tf".into(), "locals {}".into());
        job.run().exits(1);
    }
}

#[test]
fn a_matrix_that_the_workflow_widens_affects_every_module() {
    for (before, code) in [("name: Old\nterraform: 1.5", 0), ("name: New\nterraform: 1.9", 1)] {
        let mut job = Job::with_an_old_problem();
        job.set("GITHUB_WORKFLOW_REF", "org/infra/.github/workflows/tf.yml@refs/pull/1/merge");
        job.edits(".github/workflows/tf.yml", before, "name: New\nterraform: 1.5");
        job.run().exits(code);
    }
}

#[test]
fn a_checkout_of_an_unknown_commit_is_held_to_the_base() {
    let mut job = Job::new(&["delete db.a"]);
    job.set("GITHUB_SHA", "main").edits(".tfcheck.yml", "protect: [db.*]", "");
    job.repo.write(".git/HEAD", "an older test merge");
    job.on(&Event("pull_request_target", job.event("opened").1)).exits(1).logs("its modules are not checked");
}

#[test]
fn a_list_that_is_cut_short_or_fails_puts_every_module_in_scope() {
    let job = Job::with_an_old_problem();
    job.adds_pages(3_001);
    job.run().exits(1).logs("at most 3000 changed files");

    let job = Job::with_an_old_problem();
    job.github.fail("/files", 99, Fault::Status(422, "diff is taking too long"));
    job.run().exits(1).logs("Every module counts as changed");
}

#[test]
fn a_change_cannot_weaken_its_own_gate() {
    let job = Job::new(&["delete db.a"]);
    job.edits(".tfcheck.yml", "protect: [db.*]", "fail-on: never");
    let found = findings(&job.run().exits(1).report);
    assert_eq!(found, ["error protected-resource", "warning policy-changed"]);

    job.github.fail("/files", 99, Fault::Status(422, "diff is taking too long"));
    job.run().exits(1);
    job.github.fail("/contents/", 99, Fault::Status(403, "no"));
    job.run().exits(2).logs("does not weaken the gate");
}

#[test]
fn the_gate_holds_for_a_token_that_cannot_read_pull_requests() {
    let job = Job::new(&["delete db.a"]);
    job.edits(".tfcheck.yml", "protect: [db.*]", "");
    job.github.fail("/pulls/", 99, Fault::Status(403, "Resource not accessible by integration"));
    job.run().exits(1);
}

#[test]
fn the_repository_may_be_checked_out_below_the_workspace() {
    let mut job = Job::new(&[]);
    job.repo.write("infra/.git/HEAD", "").write("infra/tf/net/main.tf", requiring(">= 1.9"));
    job.github.state().files.push(json!({"filename": "tf/net/main.tf", "status": "added"}));
    job.input("directory", "infra/tf").input("plan", "").input("terraform", "1.5");
    job.run().exits(1).logs("::error file=tf/net/main.tf,line=2,");
}

#[test]
fn a_loss_is_an_error_and_values_are_hidden_while_the_base_is_not_known() {
    let faults = [
        ("", Fault::RetryAfter(429, 3_600)),
        ("/pulls/7", Fault::Status(404, "Not Found")),
        ("/contents/", Fault::Status(403, "no")),
    ];
    for (request, fault) in faults {
        let mut job = Job::new(&["delete other.a"]);
        job.edits(".tfcheck.yml", "values: hide", "");
        job.github.fail(request, 99, fault);
        job.input("fail-on", "never").run().exits(2).logs("is not known");
        let step = job.plans(&["update app.x to=private"]).run().exits(if request.is_empty() { 2 } else { 0 });
        assert!(step.summary.contains("app.x") && !step.summary.contains("private"), "{}", step.summary);
    }
}

#[test]
fn the_base_is_the_first_parent_of_the_test_merge() {
    let mut job = Job::new(&["delete db.a"]);
    job.edits(".tfcheck.yml", "max-destroy: 9", "max-destroy: 5");
    job.github.state().first_parent_files.insert(".tfcheck.yml".into(), "protect: [db.*]".into());
    job.set("GITHUB_SHA", TEST_MERGE).run().exits(1);
    job.github.fail("/git/commits/", 99, Fault::Status(403, "no"));
    job.run().exits(2);
}

#[test]
fn a_renamed_folder_keeps_its_overrides_and_its_own_configuration() {
    let renamed = |from: &str, to: &str| json!({"filename": to, "previous_filename": from, "status": "renamed"});
    let mut job = Job::new(&["delete db.a", "update app.x to=private"]);
    job.repo.write(".tfcheck.yml", "overrides: [{paths: [prod], protect: [db.*], values: hide}]");
    job.repo.write("live/main.tf", "");
    job.github.state().files.push(renamed("prod/main.tf", "live/main.tf"));
    assert!(!job.input("plan", "live=plan.json").run().exits(1).summary.contains("private"));

    let mut job = Job::new(&["delete db.a"]);
    job.repo.write("new/.tfcheck.yml", "max-destroy: 9");
    job.github.state().files.push(renamed("old/.tfcheck.yml", "new/.tfcheck.yml"));
    job.github.state().base_files.insert("old/.tfcheck.yml".into(), "protect: [db.*]".into());
    job.input("directory", "new").input("plan", "../plan.json").run().exits(1).logs("protected-resource");
}

#[test]
fn a_job_that_only_reports_makes_at_most_four_requests_and_keeps_the_bases_secrets() {
    let hidden = "overrides: [{paths: [prod], values: hide}]";
    for (stacks, base_config) in
        [(1, Some(hidden)), (50, Some(hidden)), (150, Some(hidden)), (400, Some(hidden)), (400, None)]
    {
        let mut job = Job::new(&["update app.x to=private", "delete db.a"]);
        job.input("comment", "never").input("fail-on", "never").set("GITHUB_SHA", TEST_MERGE).label();
        let changed = |n| json!({"filename": format!("s{n}/main.tf"), "status": "modified"});
        job.github.state().files.extend((0..stacks).map(changed));
        if let Some(before) = base_config {
            job.edits(".tfcheck.yml", before, "");
        }
        let report = job.run().exits(0).report.to_string();
        assert!(job.github.count("") <= 4, "{:?}", job.github.state().requests);
        assert_eq!(report.contains("private"), base_config.is_none(), "{stacks}");
    }
}

#[test]
fn affected_follows_the_pull_request_or_the_push_and_in_doubt_lists_every_stack() {
    let mut job = Job::new(&[]);
    let stack = "terraform {\n  backend \"local\" {}\n}\n";
    job.repo.write("a/main.tf", stack).write("b/main.tf", stack).write("c/main.tf", stack);
    job.edits("a/main.tf", "", stack);
    job.edits("b/main.tf", "", stack);
    job.input("plan", "").input("expect", "[]").input("comment", "never").input("fail-on", "never");
    let affected = |event: Event| job.on(&event).exits(0).outputs["affected"].clone();
    assert_eq!(affected(job.event("opened")), r#"["a","b"]"#);
    assert_eq!(affected(job.merge()), r#"["a","b"]"#);
    assert_eq!(job.github.count(&format!("compare/{BASE}...merged")), 1);
    for push in [json!({"before": "0000", "after": "x"}), json!({"before": BASE, "after": "x", "forced": true})] {
        assert_eq!(affected(Event("push", push)), r#"["a","b","c"]"#);
    }
    assert_eq!(affected(Event("schedule", json!({}))), r#"["a","b","c"]"#);
}

#[test]
fn a_push_to_a_branch_still_judges_every_module() {
    let job = Job::with_an_old_problem();
    job.adds_pages(1);
    job.run().exits(0);
    job.on(&job.merge()).exits(1);
}

#[test]
fn a_run_of_150_changed_stacks_fits_into_the_hour() {
    let mut job = Job::new(&["update app.x"]);
    for stack in 0..150 {
        job.edits(&format!("s{stack}/main.tf"), "", "locals {}");
    }
    job.set("GITHUB_SHA", TEST_MERGE).run().exits(0);
    let of_last_job = job.github.count("");
    job.input("comment", "never").input("fail-on", "never").run().exits(0);
    assert_eq!((of_last_job, job.github.count("") - of_last_job), (159, 2));
}

//! The inputs and outputs that hand work to other parts of tfcheck.

use std::fs;

use serde_json::Value;

use super::Job;
use crate::repo::findings;

#[test]
fn sarif_is_written_inside_the_workspace_only() {
    let mut job = Job::new(&["delete db.a"]);
    job.input("sarif", "out/tfcheck.sarif").run().exits(1);
    let sarif: Value = serde_json::from_slice(&fs::read(job.repo.path().join("out/tfcheck.sarif")).unwrap()).unwrap();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], "protected-resource");
    job.input("sarif", "../tfcheck.sarif").run().exits(2).logs("outside the workspace");
}

#[test]
fn the_note_stands_in_the_comment_as_markdown() {
    let mut job = Job::new(&[]);
    job.repo.write(".tfcheck.yml", "mask: ['acct-[0-9]+']");
    job.input("note", "Read the **runbook** of acct-1234 first.").run().exits(0);
    let comment = job.github.comment();
    assert!(comment.contains("Read the **runbook** of") && !comment.contains("acct-1234"), "{comment}");
}

#[test]
fn only_an_empty_expect_input_lets_a_run_have_no_plan() {
    let mut job = Job::new(&[]);
    job.repo.write(".tfcheck.yml", "expect: []");
    job.input("plan", "reports/*.json").run().exits(1);
    job.input("expect", "[]").run().exits(0);
}

#[test]
fn a_version_that_yaml_may_have_shortened_gets_a_hint() {
    let mut job = Job::new(&[]);
    job.input("terraform", "1.1").run().exits(0).logs(r#"`terraform: "1.10"`"#);
    assert!(!job.input("terraform", "1.10").run().log.contains("quote it"));
}

#[test]
fn providers_gives_a_matrix() {
    let mut job = Job::new(&[]);
    let required =
        "terraform {\n  required_providers {\n    aws = { source = \"hashicorp/aws\", version = \">= 6.0\" }\n  }\n}\n";
    job.edits("net/main.tf", "", required);
    let report = job.input("providers", "aws=5.0\n").run().exits(1).report;
    assert!(findings(&report).contains(&"error provider-broken".to_owned()));
}

#[test]
fn bump_is_the_highest_of_all_modules() {
    let job = Job::new(&[]);
    assert_eq!(job.run().outputs["bump"], "");
    job.edits("a/main.tf", "locals {}\n", "variable \"size\" {\n  default = 1\n}\n");
    assert_eq!(job.run().outputs["bump"], "minor");
    job.edits("b/main.tf", "locals {}\n", "variable \"name\" {}\n");
    assert_eq!(job.run().outputs["bump"], "major");
}

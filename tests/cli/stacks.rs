//! Many plans in one run: names, missing stacks, and reports in place of plans.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::planned::{create, delete, plan, update};
use crate::repo::{Repo, Run, findings, fixture};

fn stacks(report: &Value) -> Vec<String> {
    let describe = |plan: &Value| format!("{} {}", plan["name"].as_str().unwrap(), plan["status"].as_str().unwrap());
    report["plans"].as_array().unwrap().iter().map(describe).collect()
}

fn monorepo() -> Repo {
    let repo = Repo::new();
    repo.write("infra/envs/dev/plan.json", plan([]))
        .write("infra/envs/prod/plan.json", plan([delete("x.db", json!({"size": 1}))]));
    repo
}

#[test]
fn plan_lines_are_relative_to_the_folder_and_name_their_plans() {
    let repo = monorepo();
    for line in ["envs/*/plan.json", "./**/plan.json", "envs\\{dev,prod}\\plan.json"] {
        assert_eq!(
            stacks(&repo.report(&["check", "infra", "--plan", line])),
            ["envs/dev no_changes", "envs/prod changes"]
        );
    }
    assert_eq!(stacks(&repo.report(&["check", "infra", "--plan", " live = envs/prod/plan.json"])), ["live changes"]);
    assert_eq!(
        repo.report(&["check", "infra", "--plan", "envs/*/plan.json", "--plan", "envs/dev/*"])["plans"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn a_missing_plan_fails_and_the_report_is_still_written() {
    let report = monorepo().report(&[
        "check",
        "infra",
        "--plan",
        "envs/*/plan.json",
        "--plan",
        "envs/qa/plan.json",
        "--expect",
        "./envs/dev/",
        "--expect",
        "envs/qa",
        "--expect",
        "envs/eu",
    ]);
    assert_eq!(
        stacks(&report),
        ["envs/dev no_changes", "envs/prod changes", "envs/qa unreadable", "envs/eu unreadable"]
    );
    assert_eq!(findings(&report), ["error plan-incomplete"; 2]);
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("terraform show -json"));
}

#[test]
fn two_plans_with_one_name_or_nothing_to_check_is_exit_2() {
    let run = monorepo().run(&["check", "infra", "--plan", "all=envs/*/plan.json"]);
    assert!(run.code == 2 && run.stderr.contains("two plans are named `all`"), "{}", run.stderr);
    let run = Repo::new().run(&["check"]);
    assert!(run.code == 2 && run.stderr.contains("nothing to check"), "{}", run.stderr);
}

#[test]
fn a_dash_reads_standard_input() {
    let repo = Repo::new();
    let mut child = repo.command(&["plan", "prod=-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(plan([create("x.a", json!({}))]).as_bytes()).unwrap();
    assert!(Run::from(child.wait_with_output().unwrap()).stdout.starts_with("Plan prod: 1 created"));
}

#[test]
fn a_closed_pipe_leaves_the_exit_code_alone() {
    let repo = Repo::new();
    repo.write("plan.json", plan((0..3_000).map(|index| create(&format!("x.a[{index}]"), json!({"n": index})))));
    for format in ["terminal", "json", "markdown"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::from(repo.command(&["plan", "plan.json", "--format", format]).stdout(writer).output().unwrap());
        assert_eq!((run.code, run.stderr.as_str()), (0, ""));
    }
}

#[test]
fn a_report_gives_the_same_comment_as_its_plans_and_is_judged_again() {
    let repo = monorepo();
    repo.write(
        "infra/envs/qa/plan.json",
        plan([update("x.a", json!({"p": "{\"a\":[1]}", "s": "a\nb\n"}), json!({"p": "{\"a\":[1,2]}", "s": "a\nc\n"}))]),
    );
    let direct = ["check", "infra", "--plan", "envs/*/plan.json"];
    repo.write("report.json", repo.report(&direct).to_string());
    let comment = |args: &[&str]| repo.run(&[args, &["--format", "markdown"]].concat()).stdout;
    assert_eq!(comment(&["plan", "report.json"]), comment(&direct));

    repo.write(".tfcheck.yml", "protect: [x.db]");
    assert_eq!(findings(&repo.report(&["plan", "report.json"])), ["error protected-resource"]);
}

#[test]
fn a_mask_cannot_hide_a_protected_address_from_the_job_that_reads_the_report() {
    let repo = Repo::new();
    repo.write("plan.json", plan([delete("x.db", json!({})), delete(r#"y.user["ann"]"#, json!({}))]));
    repo.write(".tfcheck.yml", "protect: [x.db]\nmask: [db, ann]");
    repo.write("report.json", repo.report(&["plan", "plan.json"]).to_string());
    for file in ["plan.json", "report.json"] {
        assert_eq!(findings(&repo.report(&["plan", file])), ["error protected-resource"]);
    }
}

#[test]
fn reports_of_different_commits_or_a_cut_one_are_incomplete() {
    let repo = monorepo();
    for (stack, commit) in [("dev", "aaaa"), ("prod", "bbbb")] {
        let mut report = repo.report(&["plan", &format!("{stack}=infra/envs/{stack}/plan.json")]);
        report["commit"] = json!(commit);
        repo.write(&format!("{stack}.json"), report.to_string());
        repo.write("cut.json", &report.to_string()[..200]);
    }
    assert_eq!(
        stacks(&repo.report(&["plan", "dev.json", "prod.json", "cut.json"])),
        ["dev no_changes", "prod unreadable", "cut unreadable"]
    );
}

/// Stored reports must open in every later release. Never edit the sample; add one for a new schema version.
#[test]
fn a_report_of_schema_version_1_opens_whole() {
    let path = fixture("formats/report-v1.json");
    let stored: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let report = Repo::new().report(&["plan", path.to_str().unwrap()]);
    assert_eq!((&report["plans"], &report["totals"]), (&stored["plans"], &stored["totals"]));
}

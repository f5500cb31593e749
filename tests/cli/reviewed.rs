//! `--reviewed`: only what a report showed may be applied.

use serde_json::{Value, json};

use crate::planned::{plan, update};
use crate::repo::{Repo, findings, fixture};

fn against_first_push(plan_line: &str) -> (i32, Value) {
    let reviewed = fixture("review/reviewed.json");
    let args = ["plan", plan_line, "--reviewed", reviewed.to_str().unwrap()];
    (Repo::new().run(&args).code, Repo::new().report(&args))
}

fn line(name: &str, file: &str) -> String {
    format!("{name}={}", fixture(&format!("review/{file}")).display())
}

/// `reviewed.json` is a stored report, so this also shows that its fingerprints still match.
#[test]
fn the_reviewed_plan_passes_and_a_second_push_does_not() {
    let (code, report) = against_first_push(&line("prod", "first-push.json"));
    assert_eq!((code, &report["since"]["same"], &report["since"]["ignores_values"]), (0, &json!(4), &Value::Null));

    let (code, report) = against_first_push(&line("prod", "second-push.json"));
    let counts = ["new", "different", "same", "gone"].map(|word| report["since"][word].as_u64().unwrap());
    assert_eq!((code, counts), (1, [1, 1, 3, 0]));
    assert_eq!(findings(&report)[..2], ["error plan-differs"; 2]);
}

#[test]
fn a_stack_that_was_never_shown_passes_only_without_changes() {
    assert_eq!(against_first_push(&line("dev", "first-push.json")).0, 1);
    let repo = Repo::new();
    repo.write("plan.json", plan([]));
    assert_eq!(against_first_push(&format!("dev={}", repo.path().join("plan.json").display())).0, 0);
}

#[test]
fn fewer_changes_and_volatile_values_pass_also_through_a_report() {
    let repo = Repo::new();
    let stamped =
        |time: &str| update("x.a", json!({"tags": {"At": "0"}, "n": 1}), json!({"tags": {"At": time}, "n": 2}));
    repo.write("then.json", plan([stamped("1"), update("x.b", json!({"n": 1}), json!({"n": 2}))]));
    repo.write("now.json", plan([stamped("2")]));
    for (config, code) in [("{}", 1), ("volatile: {\"*\": [tags.At]}", 0)] {
        repo.write(".tfcheck.yml", config);
        repo.write("reviewed.json", repo.report(&["plan", "prod=then.json"]).to_string());
        repo.write("report.json", repo.report(&["plan", "prod=now.json"]).to_string());
        for now in ["prod=now.json", "report.json"] {
            assert_eq!(repo.run(&["plan", now, "--reviewed", "reviewed.json"]).code, code, "{config} {now}");
        }
    }
}

#[test]
fn a_plan_in_place_of_the_report_is_refused() {
    let repo = Repo::new();
    let run = repo.write("plan.json", plan([])).run(&["plan", "plan.json", "--reviewed", "plan.json"]);
    assert!(run.code == 2 && run.stderr.contains("must be a report"), "{}", run.stderr);
}

//! `tfcheck applied`, on recorded logs.

use std::fs;

use serde_json::{Value, json};

use crate::repo::{Repo, findings, fixture};

fn recorded(name: &str) -> String {
    fs::read_to_string(fixture(&format!("applies/{name}"))).unwrap()
}

fn apply(log: &str) -> Value {
    let mut report = Repo::new().write("apply.log", log).report(&["applied", "apply.log"]);
    assert_eq!(report["applies"].as_array().unwrap().len(), 1, "{report}");
    report["applies"][0].take()
}

/// Each resource as its address without the type, its action and its result, in the order of the addresses.
fn results(apply: &Value) -> Vec<String> {
    let describe = |it: &Value| {
        ["address", "action", "result"].map(|key| it[key].as_str().unwrap()).join(" ").replace("terraform_data.", "")
    };
    let mut results: Vec<String> = apply["resources"].as_array().unwrap().iter().map(describe).collect();
    results.sort();
    results
}

fn statuses(report: &Value) -> Vec<String> {
    let describe = |it: &Value| format!("{} {}", it["name"].as_str().unwrap(), it["status"].as_str().unwrap());
    report["applies"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_good_apply_reads_the_same_in_each_form() {
    let expected = ["db replace done", "migrate replace done", "smoke update done", "web update done"];
    for name in ["saved-ok.txt", "saved-ok.jsonl", "auto-ok.txt"] {
        let apply = apply(&recorded(name));
        assert_eq!(
            (&apply["status"], results(&apply)),
            (&json!("applied"), expected.map(String::from).into()),
            "{name}"
        );
    }
    let utf16: Vec<u8> = format!("\u{feff}{}", recorded("saved-ok.txt").replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let run = Repo::new().write("apply.log", utf16).run(&["applied", "apply.log"]);
    assert!(run.code == 0 && run.stdout.ends_with("pass: applied\n"), "{}", run.stdout);
}

#[test]
fn the_plan_shows_what_never_started() {
    let expected = ["db replace done", "migrate replace failed", "smoke update not_started", "web update done"];
    let repo = Repo::new();
    repo.write("envs/prod/apply.log", recorded("saved-fail.txt"))
        .write("envs/prod/plan.txt", recorded("plan-fail.txt"));
    let report = repo.report(&["applied", "envs/*/apply.log", "--plan", "envs/*/plan.txt"]);
    assert_eq!(
        (statuses(&report), findings(&report)),
        (vec!["envs/prod failed".into()], vec!["error apply-failed".into()])
    );
    assert_eq!(results(&report["applies"][0]), expected);
    assert_eq!(results(&apply(&recorded("saved-fail.jsonl"))), expected);
    assert_eq!(results(&apply(&recorded("saved-fail.txt"))).len(), 3);
    assert_eq!(repo.run(&["applied", "envs/prod/apply.log"]).code, 1);
}

#[test]
fn what_a_provisioner_or_an_output_prints_is_not_progress() {
    let expected = [
        "cbd replace done",
        "db replace done",
        "late replace unfinished",
        r#"noisy["a: Creating... b"] replace failed"#,
    ];
    for name in ["lookalike-fail.txt", "lookalike-fail.jsonl"] {
        assert_eq!(results(&apply(&recorded(name))), expected, "{name}");
    }
    let good = apply(&recorded("lookalike-ok.txt"));
    assert_eq!((&good["status"], results(&good).len()), (&json!("applied"), 6));
}

#[test]
fn the_comment_starts_with_what_was_destroyed_and_not_made_again() {
    let repo = Repo::new();
    repo.write("dev.log", recorded("saved-ok.txt")).write("prod.log", recorded("lookalike-fail.txt"));
    let comment = repo.run(&["applied", "*.log", "--format", "markdown"]).stdout;
    let lines: Vec<&str> = comment.lines().filter(|line| !line.is_empty()).collect();
    assert_eq!(lines[1..3], ["### ❌ tfcheck: apply failed in 1 of 2 stacks", "**Destroyed and not made again:**"]);
    assert_eq!(lines[4], "- 💥 `terraform_data.late` in `prod`: destroyed, and its replacement was not created");
    assert!(
        comment.contains("| `dev` | ✅ applied | 4 | | |") && comment.contains("Error: local-exec provisioner error")
    );
}

#[test]
fn a_large_apply_fits_a_comment_and_keeps_its_losses_and_its_error() {
    let mut log: String =
        (0..5_000).map(|n| format!("a_b.c[{n}]: Creating...\na_b.c[{n}]: Creation complete after 0s\n")).collect();
    log += "a_b.db: Destroying...\na_b.db: Destruction complete after 1s\na_b.db: Creating...\n\nError: no quota\n";
    let comment = Repo::new().write("apply.log", log).run(&["applied", "apply.log", "--format", "markdown"]).stdout;
    assert!(comment.len() <= 65_535 && comment.contains("Left out to fit"));
    assert!(
        comment.contains("`a_b.db`: destroyed, and creating its replacement failed") && comment.contains("no quota")
    );
}

#[test]
fn destroys_moves_imports_and_older_or_quiet_engines_are_read() {
    assert!(results(&apply(&recorded("destroy.txt"))).iter().all(|it| it.ends_with(" delete done")));
    assert_eq!(results(&apply(&recorded("state-only.txt"))), ["imp no-op done", "kept forget done", "new no-op done"]);
    assert_eq!(results(&apply(&recorded("concise.txt"))), ["a create done"]);
    let expected =
        ["null_resource.cbd[0] replace done", "null_resource.cbd[1] replace done", "null_resource.n replace failed"];
    assert_eq!(results(&apply(&recorded("fail-0.11.txt"))), expected);
}

#[test]
fn an_error_without_an_address_fails_the_one_operation_that_was_running() {
    let start = "a_b.c: Destroying... [id=1]\n";
    assert_eq!(results(&apply(&format!("{start}\nError: deleting: BucketNotEmpty\n"))), ["a_b.c delete failed"]);
    assert_eq!(results(&apply(&format!("{start}\nError: execution halted\n"))), ["a_b.c delete unfinished"]);
    assert_eq!(results(&apply(start)), ["a_b.c delete unfinished"]);
}

#[test]
fn a_file_that_holds_no_whole_apply_says_why() {
    for (log, cause) in [
        (String::new(), "is empty"),
        ("Acquiring state lock.\n".to_owned(), "holds no apply"),
        (recorded("plan-fail.txt"), "no ending"),
        (recorded("plan-fail.txt") + "\nApply cancelled.\n", "was cancelled"),
        (
            recorded("saved-ok.txt").split_once("terraform_data.db: Creating").unwrap().1.to_owned(),
            "part of it is missing",
        ),
    ] {
        let apply = apply(&log);
        assert!(apply["status"] == "incomplete" && apply["fault"].as_str().unwrap().contains(cause), "{apply}");
    }
    assert_eq!(apply(&recorded("saved-stale.txt"))["diagnostics"][0]["summary"], "Saved plan is stale");
    assert_eq!(statuses(&Repo::new().report(&["applied", "prod=gone.log"])), ["prod incomplete"]);
}

#[test]
fn a_plan_with_changes_and_no_log_is_an_incomplete_apply() {
    let repo = Repo::new();
    repo.write("dev.apply.log", recorded("saved-ok.txt"));
    repo.write("dev.plan.txt", recorded("plan-fail.txt")).write("prod.txt", recorded("plan-fail.txt"));
    assert_eq!(statuses(&repo.report(&["applied", "*.log", "--plan", "*.txt"])), ["dev applied", "prod incomplete"]);
}

#[test]
fn each_unit_of_terragrunt_is_an_apply() {
    let of = |name| statuses(&Repo::new().write("all.log", recorded(name)).report(&["applied", "all.log"]));
    assert_eq!(
        of("terragrunt-failed.log"),
        ["after incomplete", "app applied", "bad failed", "db applied", "net applied"]
    );
    assert_eq!(of("terragrunt-failed-bare.log"), ["all failed", "after incomplete"]);
    assert!(of("terragrunt-ok.log").iter().all(|status| status.ends_with(" applied")));
}

#[test]
fn a_retried_apply_adds_up_its_attempts() {
    let of_unit =
        |text: &str| text.lines().map(|line| format!("10:00:00.000 STDOUT [db] tofu: {line}\n")).collect::<String>();
    let log = of_unit("a_b.c: Destroying...\na_b.c: Destruction complete after 1s\na_b.c: Creating...\nError: timeout")
        + "10:00:01.000 WARN   [db] Encountered retryable error: timeouts\n";
    let cut = apply(&log);
    assert_eq!((&cut["status"], &cut["resources"][0]["left_destroyed"]), (&json!("incomplete"), &json!(true)));
    let again = "a_b.c: Creating...\na_b.c: Creation complete after 1s\nApply complete! Resources: 1 added, 0 changed, 0 destroyed.";
    let whole = apply(&(log + &of_unit(again)));
    assert_eq!((&whole["status"], results(&whole)), (&json!("applied"), vec!["a_b.c replace done".to_owned()]));
}

#[test]
fn the_reports_of_several_jobs_make_one() {
    let repo = Repo::new();
    for (name, log) in [("dev", "saved-ok.txt"), ("prod", "saved-fail.jsonl")] {
        let report =
            repo.write("apply.log", recorded(log)).run(&["applied", &format!("{name}=apply.log"), "--format", "json"]);
        repo.write(&format!("reports/{name}.json"), report.stdout);
    }
    let report = repo.write(".tfcheck.yml", "mask: [migration]").report(&["applied", "reports/*.json"]);
    assert_eq!(statuses(&report), ["dev applied", "prod failed"]);
    assert!(report["verdict"] == "fail" && !report.to_string().contains("migration"));
}

#[test]
fn secrets_are_kept_as_for_plans() {
    let log = "a_b.c[\"made-up-1\"]: Creating...\na_b.d: Modifying... [id=made-up-id]\n\nError: calling: made-up-1 is refused\n\n  \
               on main.tf line 2:\n   2:   password = \"made-up-source\"\n\nSee https://bot:made-up-url@example.com.\n";
    let plan = json!({
        "format_version": "1.2",
        "terraform_version": "1.9.8",
        "variables": {"pw": {"value": "made-up-1"}},
        "resource_changes": [{"address": "a_b.c[\"made-up-1\"]", "change": {"actions": ["create"], "after": {}}}],
        "configuration": {"root_module": {"variables": {"pw": {"sensitive": true}}}},
    });
    let without_key = log.replace("[\"made-up-1\"]", "");
    for (log, config, args) in [
        (log, "", &["--plan", "plan.json"][..]),
        (log, r"mask: ['made-up-\d']", &[]),
        (&without_key, "overrides: [{paths: [prod], values: hide}]", &[]),
        (&recorded("suppressed.txt"), "", &[]),
        (&recorded("suppressed.txt").replace("\n\nError: made-up", "\n[INFO] more\nError: made-up"), "", &[]),
        (&recorded("suppressed.jsonl"), "", &[]),
    ] {
        let repo = Repo::new();
        repo.write("prod/apply.log", log).write("plan.json", plan.to_string()).write(".tfcheck.yml", config);
        for format in ["json", "markdown", "terminal", "sarif"] {
            let run = repo.run(&[&["applied", "prod/apply.log", "--format", format], args].concat());
            assert!(
                run.code == 1 && !(run.stdout.clone() + &run.stderr).contains("made-up"),
                "{}{}",
                run.stdout,
                run.stderr
            );
        }
    }
}

#[test]
fn a_provisioners_command_is_left_out_where_its_resource_gets_a_secret() {
    let log = "terraform_data.job: Creating...\nterraform_data.job: Provisioning with 'local-exec'...\n\n\
               Error: local-exec provisioner error\n\n  with terraform_data.job,\n  on main.tf line 4:\n\n\
               Error running command 'false made-at-apply': exit status 1. Output:\n";
    for is_sensitive in [false, true] {
        let change = serde_json::json!({"actions": ["create"], "after": {},
            "after_unknown": {"input": true, "output": true}, "after_sensitive": {"input": is_sensitive}});
        let plan = serde_json::json!({"format_version": "1.2", "terraform_version": "1.10.3",
            "resource_changes": [{"address": "terraform_data.job", "change": change}]});
        let repo = Repo::new();
        repo.write("apply.log", log).write("plan.json", plan.to_string());
        let shown = repo.run(&["applied", "apply.log", "--plan", "plan.json"]).stdout;
        assert_eq!(shown.contains("made-at-apply"), !is_sensitive, "{shown}");
    }
}

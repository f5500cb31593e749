//! Logs of Terragrunt and Terramate, and the errors in any log. The Terragrunt logs are recordings of 1.0.6, unless
//! their name has another release.

use std::fs;

use serde_json::{Value, json};

use crate::repo::{Repo, findings, fixture};

const NO_CHANGES: &str = "No changes. Your infrastructure matches the configuration.\n";

fn recorded(name: &str) -> String {
    fs::read_to_string(fixture(&format!("logs/{name}"))).unwrap()
}

fn report(log: &str) -> Value {
    Repo::new().write("run.log", log).report(&["plan", "run.log"])
}

/// Each plan as its name, its status and the summaries of its errors.
fn outline(log: &str) -> Vec<String> {
    let describe = |plan: &Value| {
        let errors = plan["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
        let parts = [&plan["name"], &plan["status"]].into_iter().chain(errors.map(|error| &error["summary"]));
        parts.map(|part| part.as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    report(log)["plans"].as_array().unwrap().iter().map(describe).collect()
}

fn assert_hidden(log: &str, secret: &str) {
    assert!(log.contains(secret));
    for format in ["json", "markdown", "terminal", "sarif"] {
        let run = Repo::new().write("run.log", log).run(&["plan", "run.log", "--format", format]);
        assert!(run.code < 2 && !run.stdout.contains(secret) && !run.stderr.contains(secret), "{}", run.stdout);
    }
}

#[test]
fn units_keep_their_paths_in_a_log_or_report_that_is_named_after_the_checked_folder() {
    let log = recorded("failed-pretty.log");
    for content in [report(&log).to_string(), log] {
        let named = Repo::new().write("out/run", content).report(&["plan", ".=out/run"]);
        let names: Vec<&Value> = named["plans"].as_array().unwrap().iter().map(|plan| &plan["name"]).collect();
        assert_eq!(names, ["after", "app", "bad", "db", "net"]);
    }
}

#[test]
fn a_failed_unit_has_its_error_in_each_format_with_prefixes() {
    let expected =
        ["after unreadable", "app changes", "bad failed Invalid function argument", "db changes", "net changes"];
    for name in ["failed-pretty.log", "failed-json.log", "failed-key-value.log", "failed-json-0.85.log"] {
        let log = recorded(name);
        let stamped: String = log.lines().map(|line| format!("2026-01-02T03:04:05.0000000Z {line}\r\n")).collect();
        assert_eq!(outline(&log), expected, "{name}");
        assert_eq!(outline(&stamped), expected, "{name}");
    }
}

#[test]
fn without_prefixes_an_error_still_goes_to_its_own_unit() {
    let expected =
        ["run changes", "run#2 changes", "run#3 changes", "after unreadable", "bad failed Invalid function argument"];
    assert_eq!(outline(&recorded("failed-bare.log")), expected);
}

#[test]
fn without_standard_error_the_summary_fails_the_run() {
    for name in ["failed-pretty-stdout.log", "failed-bare-stdout.log"] {
        let outline = outline(&recorded(name));
        let failed: Vec<_> = outline.iter().filter(|plan| !plan.ends_with(" changes")).collect();
        assert!(
            matches!(failed[..], [it] if it.ends_with("failed Terragrunt counts 1 failed unit and 1 that did not run")),
            "{outline:?}"
        );
    }
}

#[test]
fn a_summary_that_names_its_units_or_is_cut_short_is_read() {
    let start = format!("10:00:00.000 STDOUT [a] tofu: {NO_CHANGES}\n❯❯ Run Summary  2 units  1s\n   ────────\n");
    let rows = "   Succeeded (1)\n      a ...... 3ms\n   Failed (1)\n      eu/db .. 5ms\n";
    assert_eq!(outline(&(start.clone() + rows)), ["a no_changes", "eu/db failed Terragrunt counts the unit as failed"]);
    assert_eq!(outline(&(start + "   Succeeded    1\n")), ["run unreadable", "a no_changes"]);
}

#[test]
fn an_excluded_unit_is_not_missing() {
    assert_eq!(outline(&recorded("excluded.log")), ["after changes", "app changes", "bad changes", "net changes"]);
}

#[test]
fn only_the_last_attempt_of_a_retried_unit_counts() {
    let log = recorded("retry.log");
    let is_on_stdout = |line: &&str| line.contains(" STDOUT ") || line.starts_with(['❯', ' ']);
    let stdout: String = log.lines().filter(is_on_stdout).map(|line| format!("{line}\n")).collect();
    for log in [&log, &stdout] {
        assert_eq!(outline(log), ["a changes", "b changes"]);
        assert_eq!(report(log)["totals"]["add"], 2);
    }
    let bare = report(&recorded("retry-bare.log"));
    assert_eq!((&bare["verdict"], &bare["totals"]["add"]), (&json!("warn"), &json!(5)));
    let cut = &log[..log.find("Attempt 1 of 2").unwrap()];
    assert_eq!(outline(cut), ["a unreadable", "b changes"]);
}

#[test]
fn each_unit_in_the_tree_of_terragrunt_1_1_is_expected() {
    let log = format!(
        "10:00:00.000 INFO   The following units will be run, starting with dependencies and then their dependents:\n\
         .\n├── dns\n│   ╰── app\n╰── vpc\n    ╰── app\n10:00:01.000 STDOUT [vpc] tofu: {NO_CHANGES}"
    );
    assert_eq!(outline(&log), ["app unreadable", "dns unreadable", "vpc no_changes"]);
}

#[test]
fn mock_outputs_make_their_unit_partial() {
    let report = report(&recorded("excluded.log"));
    assert_eq!(findings(&report), ["warning plan-partial"]);
    assert_eq!(
        (&report["findings"][0]["plan"], &report["plans"][1]["partial"]),
        (&json!("app"), &json!(["mock-outputs"]))
    );
}

#[test]
fn an_error_in_a_configuration_is_one_error_that_starts_with_its_cause() {
    let outline = outline(&recorded("no-outputs.log"));
    assert_eq!(outline.len(), 2);
    assert!(outline[1].starts_with("b failed resolving dependency") && outline[1].ends_with("detected no outputs"));
}

#[test]
fn source_lines_values_commands_and_quoted_keys_stay_out() {
    for name in ["no-outputs.log", "value-in-error.log", "hook.log", "duplicate-key.txt"] {
        assert_hidden(&recorded(name), "made-up");
    }
}

#[test]
fn values_hide_also_covers_the_error_in_a_finding() {
    let repo = Repo::new();
    repo.write(".tfcheck.yml", "values: hide").write("plan.txt", "Error: reading the secret: it is made-up-1\n");
    let report = repo.report(&["plan", "plan.txt"]);
    assert_eq!(findings(&report), ["error plan-failed"]);
    assert!(!report.to_string().contains("made-up"));
}

#[test]
fn terramate_names_its_stacks() {
    let expected = ["stacks/fail failed Invalid function argument", "stacks/heredoc changes"];
    assert_eq!(outline(&recorded("terramate.log")), expected);
    let script = format!(
        "/a (script:0 job:0.0)> tofu init\n/a (script:0 job:0.1)> tofu plan\n{NO_CHANGES}/b (script:0 job:0.0)> tofu plan\n"
    );
    assert_eq!(outline(&script), ["a no_changes", "b unreadable"]);
}

#[test]
fn stacks_that_terramate_runs_in_parallel_are_counted_and_not_named() {
    let enter = |name| format!("terramate: Entering stack in /{name}\nterramate: Executing command \"tofu plan\"\n");
    let start = enter("a") + &enter("b") + NO_CHANGES;
    assert_eq!(outline(&(start.clone() + NO_CHANGES)), ["run no_changes", "run#2 no_changes"]);
    assert_eq!(outline(&start), ["run no_changes", "run#2 unreadable"]);
}

#[test]
fn an_error_after_the_next_init_is_not_the_first_plans() {
    let log = format!("{NO_CHANGES}\nInitializing the backend...\n\nError: no credentials\n");
    assert_eq!(outline(&log), ["run no_changes", "run#2 failed no credentials"]);
}

#[test]
fn text_and_stream_give_the_same_one_error() {
    for name in ["two-instances", "validation"] {
        let [text, stream] =
            ["txt", "jsonl"].map(|form| report(&recorded(&format!("{name}.{form}")))["plans"][0]["diagnostics"].take());
        assert_eq!(text, stream);
        assert_eq!(text.as_array().unwrap().len(), 1);
    }
    let run =
        Repo::new().write("plan.txt", recorded("two-instances.txt")).run(&["plan", "plan.txt", "--format", "markdown"]);
    assert!(run.stdout.contains(r#"with data.local_file.policy["billing"] and data.local_file.policy["search"]"#));
}

#[test]
fn a_message_that_starts_like_an_error_is_a_detail() {
    let log = recorded("validation.txt").replace("Error running the check", "Error");
    assert_eq!(outline(&log), ["run failed Invalid value for variable"]);
}

#[test]
fn lines_that_powershell_has_broken_are_joined() {
    let boxed = recorded("powershell.txt");
    let bare = boxed.replace("Γöé ", "").replace("Γò╖\n", "").replace("Γò╡\n", "");
    for log in [boxed, bare] {
        assert_eq!(outline(&log), ["run failed reading the queue failed"]);
        assert_eq!(report(&log)["plans"][0]["diagnostics"][0]["detail"], Value::Null);
    }
}

#[test]
fn any_event_at_the_level_error_fails_a_stream() {
    let stream = fs::read_to_string(fixture("plans/no-changes-terraform-1.15.5/plan.jsonl")).unwrap();
    for (event, expected) in [
        (json!({"type": "policy_diagnostic", "policy_diagnostic": {"summary": "denied"}}), "run failed denied"),
        (json!({"type": "not_invented_yet"}), "run failed no"),
        (json!({"@module": "provider.aws"}), "run no_changes"),
    ] {
        let mut event = event;
        (event["@level"], event["@message"]) = (json!("error"), json!("Error: no"));
        assert_eq!(outline(&format!("{stream}{event}\n")), [expected]);
    }
}

#[test]
fn a_log_with_the_json_after_it_is_one_plan_with_its_warning() {
    let report = report(&recorded("text-then-json.log"));
    assert_eq!(report["plans"].as_array().unwrap().len(), 1);
    assert_eq!(report["plans"][0]["diagnostics"][0]["summary"], "Value for undeclared variable");
}

#[test]
fn the_former_value_of_a_rotated_secret_is_hidden_wherever_it_stood() {
    let side = |secret: &str| {
        let script = format!("#!/bin/sh\nlogin {secret}\nrun\n");
        json!({"url": format!("db://app:{secret}@host"), "whole": secret, "users": {secret: "ci"}, "script": script,
               "args": ["-v", format!("--pw={secret}")], "policy": json!({"key": secret}).to_string()})
    };
    let plan = json!({
        "format_version": "1.2",
        "terraform_version": "1.9.8",
        "variables": {"pw": {"value": "made-up-new"}},
        "resource_changes": [
            {"address": "a.b", "change": {"actions": ["update"], "before": side("made-up-old"), "after": side("made-up-new")}},
            {"address": "a.c", "change": {"actions": ["update"], "before": {"copy": "made-up-old"}, "after": {}, "after_unknown": {"copy": true}}},
        ],
        "configuration": {"root_module": {"variables": {"pw": {"sensitive": true}}}},
    });
    assert_hidden(&plan.to_string(), "made-up");
    assert_eq!(
        report(&plan.to_string())["plans"][0]["resources"][0]["attributes"]["url"]["before"],
        "db://app:(sensitive)@host"
    );
}

//! A guard reaches the stack that it is meant for, or the run says that it does not.

use serde_json::json;

use crate::planned::{delete, plan, replace, update};
use crate::repo::{Repo, findings};

const PROD_OVERRIDE: &str = "overrides: [{paths: [envs/prod], protect: [x.db], values: hide}]";
const ROOT: &str = "terraform {\n  required_version = \">= 1.5\"\n  backend \"local\" {}\n}\n";

fn destroying_plan() -> String {
    plan([delete("x.db", json!({"name": "made-up-value"}))])
}

#[test]
fn an_override_that_matches_no_stack_is_named() {
    let repo = Repo::new();
    repo.write(".tfcheck.yml", PROD_OVERRIDE).write("plan.json", destroying_plan());
    assert_eq!(findings(&repo.report(&["plan", "app-prod=plan.json"])), ["notice policy-unused"]);
    // The folder is there, but this team does not name its plans after folders.
    repo.write("envs/prod/main.tf", ROOT);
    assert_eq!(findings(&repo.report(&["plan", "app-prod=plan.json"])), ["notice policy-unused"]);
}

#[test]
fn an_override_for_a_stack_in_another_job_or_one_that_only_loosens_is_not() {
    let repo = Repo::new();
    repo.write(".tfcheck.yml", PROD_OVERRIDE)
        .write("envs/prod/main.tf", ROOT)
        .write("envs/dev/plan.json", destroying_plan());
    assert_eq!(findings(&repo.report(&["plan", "envs/dev/plan.json"])), [""; 0]);
    repo.write(".tfcheck.yml", "max-destroy: 5\noverrides: [{paths: [gone], max-destroy: null}]");
    assert_eq!(findings(&repo.report(&["plan", "envs/dev/plan.json"])), [""; 0]);
}

#[test]
fn a_configuration_above_is_named_where_there_is_no_repository_and_ignored_outside_one() {
    let repo = Repo::new();
    repo.write(".tfcheck.yml", "protect: [x.db]").write("envs/prod/plan.json", destroying_plan());
    let args = ["check", "envs/prod", "--plan", "plan.json"];
    let report = repo.report(&args);
    assert_eq!(findings(&report), ["notice policy-unused"]);
    let message = report["findings"][0]["message"].as_str().unwrap();
    assert!(message.contains("`../../.tfcheck.yml`") && message.contains("--config"), "{message}");
    assert_eq!(
        findings(&repo.report(&[&args[..], &["--config", ".tfcheck.yml"]].concat())),
        ["error protected-resource"]
    );
    repo.write("envs/.git/HEAD", "");
    assert_eq!(findings(&repo.report(&args)), [""; 0]);
}

#[test]
fn a_renamed_folder_keeps_its_overrides_and_its_own_configuration() {
    for (config_path, config, dir, plan_line) in [
        (".tfcheck.yml", PROD_OVERRIDE, ".", "envs/live/plan.json"),
        ("envs/prod/.tfcheck.yml", "protect: [x.db]\nvalues: hide", "envs/live", "plan.json"),
    ] {
        let repo = Repo::new();
        repo.write(config_path, config).write("envs/prod/main.tf", ROOT);
        repo.git(&["init", "-q"]).git(&["add", "."]).git(&["commit", "-qm", "base"]).git(&[
            "mv",
            "envs/prod",
            "envs/live",
        ]);
        if dir != "." {
            repo.write("envs/live/.tfcheck.yml", "max-destroy: 99");
        }
        repo.write("envs/live/plan.json", destroying_plan());
        let report = repo.report(&["check", dir, "--plan", plan_line, "--base", "HEAD"]);
        assert_eq!(findings(&report)[0], "error protected-resource", "{config_path}");
        assert!(!report.to_string().contains("made-up-value"));
    }
}

#[test]
fn a_plan_that_passes_also_passes_as_its_own_report_though_a_key_is_masked() {
    let repo = Repo::new();
    let mut change = replace("x.deploy");
    change["address"] = json!("module.service[\"orders\"].x.deploy");
    repo.write(".tfcheck.yml", "protect: [\"aws_db_instance.*\"]\nmask: [orders]").write("plan.json", plan([change]));
    repo.write("report.json", repo.report(&["plan", "plan.json"]).to_string());
    assert_eq!(repo.run(&["plan", "report.json"]).code, 0);
}

#[test]
fn a_mask_covers_paths_and_names_and_a_masked_stack_keeps_its_guards() {
    let repo = Repo::new();
    let config = "mask: [projectx]\nexpect: [projectx]\noverrides: [{paths: [projectx], protect: [x.db]}]";
    repo.write(".tfcheck.yml", config).write("projectx/main.tf", "").write("projectx/plan.json", destroying_plan());
    for format in ["terminal", "markdown", "json", "sarif"] {
        let run = repo.run(&["check", "--plan", "projectx/plan.json", "--format", format]);
        assert!(run.code == 1 && !run.stdout.contains("projectx"), "{}", run.stdout);
    }
    let last_job = Repo::new();
    last_job
        .write(".tfcheck.yml", config)
        .write("report.json", repo.report(&["plan", "projectx/plan.json"]).to_string());
    assert_eq!(findings(&last_job.report(&["check", "--plan", "report.json"])), ["error protected-resource"]);
}

#[test]
fn routine_takes_a_replacement_off_the_count_unless_it_is_protected_or_only_the_change_says_so() {
    let repo = Repo::new();
    repo.write("head/plan.json", plan([replace("x.task"), update("x.other", json!({"a": 1}), json!({"a": 2}))]));
    let check = |config: &str, base: &str| {
        repo.write("head/.tfcheck.yml", config).write("base/.tfcheck.yml", base);
        findings(&repo.report(&["check", "head", "--plan", "plan.json", "--base", "base"]))
    };
    let routine = "max-destroy: 0\nroutine: [x.task]";
    assert_eq!(check(routine, routine), [""; 0]);
    assert_eq!(check(routine, "max-destroy: 0"), ["error max-destroy", "warning policy-changed"]);
    let both = "routine: [x.task]\nprotect: [x]";
    assert_eq!(check(both, both), ["error protected-resource"]);
}

#[test]
fn a_report_with_an_unknown_rule_is_from_a_newer_tfcheck() {
    let repo = Repo::new();
    let finding = json!({"rule": "some-new-rule", "severity": "notice", "message": "x"});
    repo.write(
        "report.json",
        json!({"schema_version": 1, "verdict": "pass", "plans": [], "findings": [finding]}).to_string(),
    );
    let run = repo.run(&["plan", "report.json"]);
    assert!(run.code == 1 && run.stdout.contains("a newer tfcheck made the report"), "{}", run.stdout);
}

#[test]
fn a_stack_that_vanishes_without_a_rename_still_guards_the_one_that_may_have_taken_its_place() {
    let repo = Repo::new();
    for side in ["base", "head"] {
        repo.write(&format!("{side}/.tfcheck.yml"), "protect: [x.db]\noverrides: [{paths: [dev, other], protect: []}]");
        repo.write(&format!("{side}/other/main.tf"), ROOT).write(&format!("{side}/other/plan.json"), destroying_plan());
    }
    repo.write("base/prod/main.tf", format!("# prod\n{ROOT}")).write("base/dev/main.tf", ROOT);
    repo.write("head/dev/main.tf", format!("# prod, edited\n{ROOT}")).write("head/dev/plan.json", destroying_plan());
    let report = repo.report(&["check", "head", "--base", "base", "--plan", "*/plan.json"]);
    assert_eq!(
        (findings(&report), &report["findings"][0]["plan"]),
        (vec!["error protected-resource".into()], &json!("dev"))
    );
    assert_eq!(report["removed_stacks"], json!(["prod"]));
}

#[test]
fn a_stack_that_is_only_moved_is_not_called_removed() {
    let repo = Repo::new();
    repo.write("base/prod/main.tf", ROOT).write("head/production/main.tf", ROOT);
    assert!(repo.report(&["check", "head", "--base", "base"])["removed_stacks"].is_null());
}

#[test]
fn a_provider_that_no_module_uses_is_named() {
    let run = Repo::new().write("main.tf", ROOT).run(&["check", "--provider", "asw=6.0"]);
    assert!(run.stderr.contains("no module here uses the provider `asw`"), "{}", run.stderr);
}

//! `--base`: a change is judged against a folder or a git ref, and cannot weaken its own gate.

use serde_json::{Value, json};

use crate::planned::{delete, plan, update};
use crate::repo::{Repo, findings};

fn against(base: &str, head: Option<&str>) -> (i32, Value) {
    let repo = Repo::new();
    let changes = [delete("x.db", json!({})), update("x.a", json!({"key": "old"}), json!({"key": "ghp_123"}))];
    repo.write("base/.tfcheck.yml", base).write("head/prod/plan.json", plan(changes));
    head.map(|head| repo.write("head/.tfcheck.yml", head));
    let args = ["check", "head", "--base", "base", "--plan", "prod/plan.json"];
    (repo.run(&args).code, repo.report(&args))
}

#[test]
fn the_stricter_of_base_and_head_holds() {
    for (base, head, rule) in [
        ("protect: [x.db]", Some("protect: []"), "protected-resource"),
        ("protect: [x.db]", None, "protected-resource"),
        ("protect: [x.db]", Some("protect: [x.db]\noverrides: [{paths: [pr*], protect: []}]"), "protected-resource"),
        (
            "protect: [x.db]",
            Some("protect: [x.db]\nrules: {protected-resource: off, policy-changed: off}"),
            "protected-resource",
        ),
        ("protect: [x.db]", Some("protect: [x.db]\nfail-on: never"), "protected-resource"),
        ("max-destroy: 0", Some("max-destroy: 9"), "max-destroy"),
    ] {
        let (code, report) = against(base, head);
        assert_eq!(
            (code, findings(&report)),
            (1, vec![format!("error {rule}"), "warning policy-changed".to_owned()]),
            "{head:?}"
        );
    }
}

#[test]
fn a_base_that_is_not_valid_can_be_repaired_with_a_warning() {
    let (code, report) = against("protekt: [x.db]", Some("max-destroy: 5"));
    assert_eq!((code, findings(&report)), (0, vec!["warning policy-changed".to_owned()]));
}

#[test]
fn a_change_cannot_unmask() {
    for base in [r"mask: ['ghp_\w+']", "values: hide"] {
        let (_, report) = against(base, Some(""));
        assert_eq!(findings(&report), ["warning policy-changed"]);
        assert!(!report.to_string().contains("ghp_123"));
    }
}

#[test]
fn tightening_applies_at_once_and_is_no_finding() {
    assert_eq!(
        findings(&against("max-destroy: 9", Some("max-destroy: 0\nrules: {drift: error}")).1),
        ["error max-destroy"]
    );
}

#[test]
fn checking_less_is_reported() {
    let (_, report) = against("expect: [prod, dev]", Some("expect: [prod]\nexclude: [old]"));
    assert!(
        report["findings"][0]["message"].as_str().unwrap().contains("`exclude` and `expect`, so less is checked"),
        "{report}"
    );
}

#[test]
fn against_a_git_ref_only_affected_modules_can_fail() {
    let module = |body: &str| {
        format!("terraform {{\n  required_version = \">= 1.3\"\n}}\noutput \"a\" {{\n  value = {body}\n}}\n")
    };
    let repo = Repo::new();
    repo.write("infra/old/main.tf", module("strcontains(\"a\", \"b\")")).write("infra/edited/main.tf", module("1"));
    repo.git(&["init", "--initial-branch=main"]).git(&["add", "."]).git(&["commit", "--message=base"]);
    let check = || repo.report(&["check", "infra", "--base", "main", "--terraform", "1.3"]);
    assert_eq!(check()["verdict"], "pass");

    repo.write("infra/edited/main.tf", module("plantimestamp()"))
        .write("infra/added/main.tf", module("strcontains(\"a\", \"b\")"));
    let report = check();
    let mut files: Vec<&str> =
        report["findings"].as_array().unwrap().iter().map(|finding| finding["file"].as_str().unwrap()).collect();
    files.sort_unstable();
    files.dedup();
    assert_eq!((&report["verdict"], files), (&json!("fail"), vec!["added/main.tf", "edited/main.tf"]));

    let run = repo.run(&["check", "infra", "--base", "no-such-branch"]);
    assert!(run.code == 2 && run.stderr.contains("neither a folder nor a git ref"), "{}", run.stderr);
}

//! The rules that guard against destroys, and what the configuration does to them.

use serde_json::{Value, json};

use crate::planned::{change, create, delete, plan, replace};
use crate::repo::{Repo, findings};

fn judged(config: &str, changes: Vec<Value>, flags: &[&str]) -> Value {
    Repo::new()
        .write(".tfcheck.yml", config)
        .write("prod/plan.json", plan(changes))
        .report(&[&["plan", "prod/plan.json"], flags].concat())
}

#[test]
fn a_protected_replacement_is_one_error_that_names_its_cause() {
    let report = judged("protect: [aws_db_instance.*]", vec![replace("module.db.aws_db_instance.main[0]")], &[]);
    assert_eq!(findings(&report), ["error protected-resource"]);
    assert_eq!(
        report["findings"][0]["message"],
        "`prod` replaces the protected `module.db.aws_db_instance.main[0]`, because `engine_version` changes. \
         To allow it, pass `--allow-destroy`."
    );
}

#[test]
fn protection_follows_a_move_covers_a_forget_and_only_warns_of_a_deposed_object() {
    let (mut moved, mut deposed) = (replace("null_resource.new"), delete("null_resource.old", json!({})));
    moved["previous_address"] = json!("null_resource.old");
    deposed["deposed"] = json!("c34ce982");
    let forgotten = change("null_resource.old", &["forget"], json!({"id": "1"}), Value::Null);
    for (change, expected) in [(moved, "error"), (forgotten, "error"), (deposed, "warning")] {
        assert_eq!(
            findings(&judged("protect: null_resource.old", vec![change], &[])),
            [format!("{expected} protected-resource")]
        );
    }
}

#[test]
fn protection_holds_in_a_plan_that_was_saved_in_windows_1252() {
    let text = plan(vec![replace(r#"null_resource.main["café"]"#)]).to_string();
    let bytes: Vec<u8> = text.chars().map(|character| u8::try_from(character).unwrap()).collect();
    for (key, verdict) in [("café", "fail"), ("thé", "pass")] {
        let repo = Repo::new();
        repo.write(".tfcheck.yml", format!("protect: null_resource.main[\"{key}\"]")).write("plan.json", &bytes);
        assert_eq!(repo.report(&["plan", "plan.json"])["verdict"], verdict, "{key}");
    }
}

#[test]
fn an_error_in_a_variable_from_the_environment_points_at_no_file() {
    let log = "Error: Extra characters after expression\n\n  on <value for var.size> line 1:\n  (source code not available)\n";
    let report = Repo::new().write("plan.txt", log).report(&["plan", "plan.txt"]);
    assert_eq!(report["plans"][0]["diagnostics"][0]["file"], "<value for var.size>");
    assert_eq!((&report["findings"][0]["rule"], &report["findings"][0]["file"]), (&json!("plan-failed"), &Value::Null));
}

#[test]
fn max_destroy_counts_replacements() {
    let changes = || vec![replace("null_resource.a"), delete("null_resource.b", json!({}))];
    assert_eq!(findings(&judged("max-destroy: 1", changes(), &[])), ["error max-destroy"]);
    assert_eq!(judged("max-destroy: 2", changes(), &[])["verdict"], "pass");
    assert_eq!(
        judged("max-destroy: 0\noverrides: [{paths: [prod], max-destroy: null}]", changes(), &[])["verdict"],
        "pass"
    );
}

#[test]
fn allow_destroy_waives_what_asks_for_a_decision_but_nothing_else() {
    let config = "protect: [aws_s3_bucket.*]\nmax-destroy: 0\n";
    let changes = || vec![delete("aws_s3_bucket.logs", json!({}))];
    let report = judged(config, changes(), &["--allow-destroy"]);
    assert_eq!((&report["verdict"], &report["findings"][0]["waived"]), (&json!("pass"), &json!(true)));
    assert_eq!(judged("", changes(), &[])["verdict"], "fail");
    assert_eq!(judged("", changes(), &["--allow-destroy"])["verdict"], "pass");
    assert_eq!(judged("", changes(), &["missing.json", "--allow-destroy"])["verdict"], "fail");
}

#[test]
fn later_overrides_win_and_rules_take_their_configured_severity() {
    let changes = || vec![delete("google_storage_bucket.logs", json!({}))];
    for (config, expected) in [
        ("", vec!["error stateful-destroy"]),
        ("rules: {stateful-destroy: Warning}", vec!["warning stateful-destroy"]),
        ("rules: {stateful-destroy: off}", vec![]),
        ("protect: ['*']\noverrides: [{paths: [dev], protect: []}]", vec!["error protected-resource"]),
        (
            "overrides: [{paths: ['**'], protect: ['*']}, {paths: [prod/**], protect: []}]",
            vec!["error stateful-destroy"],
        ),
    ] {
        assert_eq!(findings(&judged(config, changes(), &[])), expected, "{config}");
    }
}

#[test]
fn fail_on_maps_the_verdict_to_the_exit_code() {
    let repo = Repo::new();
    repo.write("plan.json", plan([delete("aws_s3_bucket.logs", json!({}))]));
    let config = "rules: {stateful-destroy: warning}\n";
    assert_eq!(repo.write(".tfcheck.yml", config).run(&["plan", "plan.json"]).code, 0);
    assert_eq!(repo.write(".tfcheck.yml", format!("{config}fail-on: warning")).run(&["plan", "plan.json"]).code, 1);
    assert_eq!(repo.run(&["plan", "plan.json", "--fail-on", "error"]).code, 0);
    assert_eq!(repo.run(&["plan", "missing.json", "--fail-on", "never"]).code, 0);
}

/// The `from` and `to` of each suggested `moved` block.
fn renames(config: &str, changes: Vec<Value>) -> Vec<String> {
    let report = judged(config, changes, &[]);
    let blocks = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|finding| finding["fixes"][0]["snippet"]["hcl"].as_str());
    blocks
        .map(|block| block.lines().filter_map(|line| Some(line.split_once("= ")?.1)).collect::<Vec<_>>().join(" -> "))
        .collect()
}

#[test]
fn a_rename_is_found_across_names_keys_and_modules() {
    let named = |name: &str| json!({"name": name, "tags": {"Team": "web"}});
    let mut stored = named("a");
    stored["description"] = json!("");
    let changes = vec![
        delete("x.old[0]", stored),
        delete("x.old[1]", named("b")),
        create(r#"x.old["b"]"#, named("b")),
        create(r#"x.old["a"]"#, named("a")),
        delete("y.one", json!({"size": 1})),
        delete("y.two", json!({"size": 1})),
        create("module.m.y.one", json!({"size": 1})),
        create("module.m.y.two", json!({"size": 1})),
    ];
    let expected = [
        r#"x.old[0] -> x.old["a"]"#,
        r#"x.old[1] -> x.old["b"]"#,
        "y.one -> module.m.y.one",
        "y.two -> module.m.y.two",
    ];
    assert_eq!(renames("", changes.clone()), expected);
    assert_eq!(renames("values: hide", changes), expected);
}

#[test]
fn no_rename_is_suggested_on_a_difference_or_a_doubt() {
    let same = || json!({"name": "jobs"});
    for changes in [
        vec![delete("x.a", same()), create("x.b", json!({"name": "work"}))],
        vec![delete("x.a", json!({"name": "jobs", "tags": {"a": "b"}})), create("x.b", same())],
        vec![delete("x.a", same()), create("y.b", same())],
        vec![delete("x.a", same()), create("x.b", same()), create("x.c", same())],
        vec![delete("x.a", same()), delete("x.b", same()), create("x.c", same())],
        vec![delete("x.a", json!({})), create("x.b", json!({}))],
    ] {
        assert_eq!(renames("", changes.clone()), [""; 0], "{changes:?}");
    }
}

#[test]
fn thousands_of_renames_are_each_paired_with_their_own() {
    let values = |index: usize| json!({"zone": index % 3, "name": format!("n{index}")});
    let changes = (0..2_000)
        .flat_map(|i| [delete(&format!("x.a[{i}]"), values(i)), create(&format!("x.a[\"k{i}\"]"), values(i))]);
    let found = renames("", changes.collect());
    assert_eq!(found.len(), 2_000);
    assert!(found.contains(&r#"x.a[1234] -> x.a["k1234"]"#.to_owned()));
}

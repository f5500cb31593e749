//! A guard does not miss in silence, and leaves alone what only looks like its case.

use std::fs;

use serde_json::{Value, json};

use crate::planned::{delete, plan, update};
use crate::repo::{Repo, findings};

const ROOT: &str = "terraform {\n  required_version = \">= 1.5\"\n  backend \"local\" {}\n}\n";
const PROTECTED: [&str; 1] = ["error protected-resource"];

fn destroying() -> String {
    plan([delete("x.db", json!({"name": "made-up-value"}))])
}

/// The findings that fail the run.
fn errors(report: &Value) -> Vec<String> {
    findings(report).into_iter().filter(|finding| finding.starts_with("error")).collect()
}

fn committed(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    for (path, content) in files {
        repo.write(path, content);
    }
    repo.git(&["init", "-q"]).git(&["add", "."]).git(&["commit", "-qm", "base"]);
    repo
}

#[test]
fn an_override_holds_for_every_plan_of_its_folder_and_for_no_other() {
    let repo = Repo::new();
    repo.write(".tfcheck.yml", "overrides: [{paths: [envs/prod], protect: [x.db], values: hide}]");
    for folder in ["envs/prod", "envs/prod/sandbox", "envs/production"] {
        repo.write(&format!("{folder}/main.tf"), ROOT).write(&format!("{folder}/terraform.plan"), destroying());
    }
    repo.write("envs/prod/out/plan.json", destroying()).write("envs/prod/plan.json", destroying().repeat(2));
    for (line, expected) in [
        ("envs/prod/terraform.plan", 1),
        ("envs/prod/blue=envs/prod/terraform.plan", 1),
        ("live=envs/prod/terraform.plan", 1),
        ("envs/prod/out/plan.json", 1),
        ("envs/prod/plan.json", 2),
        ("envs/prod/sandbox/terraform.plan", 0),
        ("envs/production/terraform.plan", 0),
    ] {
        let report = repo.report(&["plan", line]);
        assert_eq!(findings(&report), PROTECTED.repeat(expected), "{line}");
        assert_eq!(report.to_string().contains("made-up-value"), expected == 0, "{line}");
    }
}

#[test]
fn an_override_for_a_folder_follows_its_plan_into_a_report() {
    let config = "overrides: [{paths: [envs/prod], protect: [x.db]}]";
    let repo = committed(&[(".tfcheck.yml", config), ("envs/prod/main.tf", ROOT), ("envs/dev/main.tf", ROOT)]);
    repo.write("envs/prod/plan.json", destroying()).write("envs/dev/plan.json", destroying());
    let without_code = Repo::new();
    without_code.write(".tfcheck.yml", config);
    let judged = |reader: &Repo, report: &Value| {
        errors(&reader.write("report.json", report.to_string()).report(&["plan", "report.json"]))
    };
    let named_freely = repo.report(&["plan", "live=envs/prod/plan.json"]);
    for report in [&named_freely, &repo.report(&["check", "envs/prod", "--plan", "plan.json"])] {
        assert_eq!(judged(&repo, report), PROTECTED);
        assert_eq!(judged(&without_code, report), PROTECTED);
    }
    assert_eq!(judged(&repo, &repo.report(&["plan", "live=envs/dev/plan.json"])), [""; 0]);

    let mut claims_another = repo.report(&["plan", "envs/prod/plan.json"]);
    claims_another["plans"][0]["folder"] = json!("envs/dev");
    assert_eq!(judged(&repo, &claims_another), PROTECTED);

    repo.write(".tfcheck.yml", "protect: [x.db]\noverrides: [{paths: [envs/prod], protect: []}]");
    assert_eq!(judged(&repo, &named_freely), [""; 0]);
    repo.write(".tfcheck.yml", format!("mask: [prod]\n{config}"));
    let masked = repo.report(&["plan", "live=envs/prod/plan.json"]);
    assert_eq!(masked["plans"][0]["folder"], "envs/(sensitive)");
    assert_eq!(judged(&repo, &masked), PROTECTED);
}

#[test]
fn an_override_for_a_plans_name_beats_one_for_its_folder() {
    let repo = Repo::new();
    let config = "protect: [x.db]\noverrides: [{paths: [app/prod], protect: [x.db]}, {paths: [app], protect: []}]";
    repo.write(".tfcheck.yml", config).write("app/main.tf", ROOT);
    repo.write("app/prod.json", destroying()).write("app/dev.json", destroying());
    assert_eq!(findings(&repo.report(&["plan", "app/prod.json"])), PROTECTED);
    assert_eq!(findings(&repo.report(&["plan", "app/dev.json"])), [""; 0]);
}

#[test]
fn the_nearest_configuration_is_read_with_paths_from_its_own_folder() {
    let config = "plans: ['envs/*/plan.json']\nexpect: [envs/dev, envs/prod]\nexclude: [modules]\n\
                  overrides: [{paths: [envs/prod], protect: [x.db]}]";
    let module = "terraform {\n  required_version = \">= 1.5\"\n}\n";
    let repo = committed(&[
        (".tfcheck.yml", config),
        ("envs/prod/main.tf", ROOT),
        ("envs/dev/main.tf", ROOT),
        ("modules/a/main.tf", module),
    ]);
    repo.write("envs/prod/plan.json", destroying());
    assert_eq!(findings(&repo.report(&["check", "envs/prod"])), PROTECTED);
    assert_eq!(
        findings(&repo.report(&["check", "envs/prod", "--plan", "blue=plan.json"])).last().unwrap(),
        PROTECTED[0]
    );
    assert_eq!(errors(&repo.report(&["check", "envs"])), ["error plan-incomplete", PROTECTED[0]]);
    assert_eq!(repo.report(&["check", "modules/a"])["verdict"], "pass");
    repo.write("envs/dev/plan.json", destroying());
    assert_eq!(findings(&repo.report(&["check", "envs/dev"])), [""; 0]);
}

#[test]
fn a_change_cannot_hide_weaken_or_delete_the_configuration_above() {
    for (path, content) in [("envs/prod/.tfcheck.yml", Some("")), (".tfcheck.yml", Some("")), (".tfcheck.yml", None)] {
        let config = "overrides: [{paths: [envs/prod], protect: [x.db]}]";
        let repo = committed(&[(".tfcheck.yml", config), ("envs/prod/main.tf", ROOT)]);
        match content {
            Some(content) => drop(repo.write(path, content)),
            None => fs::remove_file(repo.path().join(path)).unwrap(),
        }
        repo.write("envs/prod/plan.json", destroying());
        let report = repo.report(&["check", "envs/prod", "--plan", "plan.json", "--base", "HEAD"]);
        assert_eq!(findings(&report)[..2], [PROTECTED[0], "warning policy-changed"], "{path} {content:?}");
    }
    let repo = Repo::new();
    repo.write("old/.tfcheck.yml", "protect: [x.db]").write("old/prod/main.tf", ROOT).write("new/.git/HEAD", "");
    repo.write("new/prod/main.tf", ROOT).write("new/prod/plan.json", destroying());
    assert_eq!(errors(&repo.report(&["check", "new/prod", "--plan", "plan.json", "--base", "old/prod"])), PROTECTED);
}

#[test]
fn a_configuration_in_a_plans_folder_that_is_not_read_is_named() {
    let repo = Repo::new();
    repo.write("prod/.tfcheck.yml", "protect: [x.db]")
        .write("prod/main.tf", ROOT)
        .write("prod/plan.json", destroying());
    assert_eq!(findings(&repo.report(&["plan", "prod/plan.json"])), ["notice policy-unused"]);
}

#[test]
fn a_move_needs_the_label_only_if_it_leaves_protect() {
    for (protect, from, to, expected) in [
        ("x.db", "x.db", "x.other", 1),
        ("module.db", "module.db.x.main", "module.data.x.main", 1),
        ("'x.db[\"prod\"]'", "x.db[\"prod\"]", "x.db[\"live\"]", 1),
        ("x.db, x.other", "x.db", "x.other", 0),
        ("x.db", "x.db", "module.data.x.db[0]", 0),
        ("x.other", "x.db", "x.other", 0),
    ] {
        let mut moved = update(to, json!({"size": 1}), json!({"size": 2}));
        moved["previous_address"] = json!(from);
        let repo = Repo::new();
        repo.write(".tfcheck.yml", format!("protect: [{protect}]")).write("plan.json", plan([moved]));
        assert_eq!(findings(&repo.report(&["plan", "plan.json"])), PROTECTED.repeat(expected), "{protect}: {to}");
    }
}

#[test]
fn deleting_a_stack_needs_the_label_if_it_holds_what_is_protected_or_stateful() {
    let (stateful, none) = (&["error stateful-destroy"][..], &[][..]);
    let unit = "terraform {\n  source = \"../modules/db\"\n}\n";
    for (config, file, code, expected) in [
        ("", "main.tf", "resource \"google_sql_database_instance\" \"a\" {}", stateful),
        ("", "main.tf", "module \"db\" { source = \"../modules/db\" }", stateful),
        ("", "main.tf", "module \"db\" { source = \"acme/db/aws\" }", stateful),
        ("", "terragrunt.hcl", unit, stateful),
        (
            "protect: ['module.db[\"eu\"]']",
            "main.tf",
            "module \"db\" {\nsource = \"../modules/db\"\nfor_each = var.all\n}",
            &PROTECTED,
        ),
        ("overrides: [{paths: [old], protect: [x.db]}]", "main.tf", "resource \"x\" \"db\" {}", &PROTECTED),
        ("protect: [x.db]", "main.tf", "resource \"x\" \"web\" {}\ndata \"aws_s3_bucket\" \"a\" {}", none),
        ("", "main.tf", "resource \"aws_s3_bucket\" \"a\" { count = 0 }", none),
        ("rules: {stateful-destroy: 'off'}", "main.tf", "resource \"aws_s3_bucket\" \"a\" {}", none),
    ] {
        let code = if file == "main.tf" { format!("{ROOT}{code}\n") } else { code.to_owned() };
        let module = ("modules/db/main.tf", "resource \"aws_db_instance\" \"main\" {}\n");
        let repo = committed(&[(".tfcheck.yml", config), (&format!("old/{file}"), &code), module]);
        repo.git(&["rm", "-rq", "old", "modules"]);
        let report = repo.report(&["check", "--base", "HEAD"]);
        assert_eq!(errors(&report), expected, "{config} {code}");
        assert_eq!(repo.run(&["check", "--base", "HEAD", "--allow-destroy"]).code, 0);
    }
}

#[test]
fn a_moved_stack_needs_the_label_only_for_what_it_leaves_behind_or_unprotected() {
    let database = "resource \"aws_db_instance\" \"main\" {}\n";
    let guarded = "overrides: [{paths: [old], protect: [aws_db_instance.main]}]";
    for (config, moved, expected) in
        [("", "old", &[][..]), (guarded, "old", &PROTECTED), ("", "old/versions.tf", &["error stateful-destroy"])]
    {
        let repo = committed(&[(".tfcheck.yml", config), ("old/versions.tf", ROOT), ("old/main.tf", database)]);
        if moved != "old" {
            repo.git(&["rm", "-q", "old/main.tf"]).write("new/README.md", "");
        }
        repo.git(&["mv", moved, "new"]);
        assert_eq!(errors(&repo.report(&["check", "--base", "HEAD"])), expected, "{config} {moved}");
    }
}

#[test]
fn a_misspelt_type_is_refused_unless_the_code_or_the_plan_has_it() {
    let repo = Repo::new();
    repo.write("plan.json", plan([]));
    let run = |config: &str| repo.write(".tfcheck.yml", config).run(&["plan", "plan.json"]);
    for (config, meant) in [
        ("protect: [kubernetes_namespaces.*]", "`kubernetes_namespace`"),
        ("review: ['module.a[\"x.y\"].helm_relaese.app']", "`helm_release`"),
        ("overrides: [{paths: [a], protect: ['*.Random-Password.*']}]", "`random_password`"),
        ("protect: [modules.db]", "Write `module`"),
        ("protect: [resource.aws_db_instance.main]", "start with the type"),
    ] {
        let run = run(config);
        assert!(run.code == 2 && run.stderr.contains(meant), "{}", run.stderr);
    }
    let harmless = "protect: [aws_db_instance.*, awscc_s3_bucket.*, helm_chart_museum.*, 'helm_releases*', \
                    module.helm_releases, '*.helm_releases', data.helm_releases.a]";
    assert_eq!(run(harmless).code, 0);
    repo.write("modules/new/main.tf", "resource \"helm_releases\" \"a\" {}");
    assert_eq!(run("protect: [helm_releases.*]").code, 0);
    repo.write("plan.json", plan([update("helm_release2.a", json!({"a": 1}), json!({"a": 2}))]));
    assert_eq!(run("protect: [helm_release2.*]").code, 0);
}

#[test]
fn an_affected_stack_that_the_glob_would_match_must_have_a_plan() {
    let repo = committed(&["envs/dev/main.tf", "envs/prod/main.tf", "tools/main.tf"].map(|path| (path, ROOT)));
    for folder in ["envs/prod", "tools"] {
        repo.write(&format!("{folder}/main.tf"), format!("{ROOT}# An edit.\n"));
    }
    repo.write(".git/info/exclude", "*.json")
        .write("envs/dev/plan.json", plan([]))
        .write("envs/dev/out/a.json", plan([]));
    let missing = |args: &[&str]| -> Vec<String> {
        let report = repo.report(&[&["check", "--base", "HEAD", "--plan"], args].concat());
        let plans = report["plans"].as_array().unwrap().iter().filter(|plan| plan["status"] == "unreadable");
        plans.map(|plan| plan["name"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(missing(&["**/plan.json"]), ["envs/prod", "tools"]);
    assert_eq!(missing(&["envs/*/plan.json"]), ["envs/prod"]);
    assert_eq!(missing(&["envs/*/out/*.json"]), ["envs/prod"]);
    assert_eq!(missing(&["envs/dev/plan.json"]), [""; 0]);
    assert_eq!(missing(&["**/plan.json", "--expect", "envs/dev"]), [""; 0]);
    repo.write("envs/prod/blue.json", plan([]));
    assert_eq!(missing(&["envs/*/*.json"]), [""; 0]);
    assert_eq!(missing(&["envs/*/plan.json", "--plan", "live=envs/prod/blue.json"]), [""; 0]);
}

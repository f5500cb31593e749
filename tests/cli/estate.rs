//! The key `stacks`, and `tfcheck stacks`.

use serde_json::json;

use crate::affected::{after_editing, commit, committed, listed};
use crate::repo::{Repo, findings};

const BACKEND: &str = "terraform {\n  backend \"s3\" {}\n}\n";

fn estate(config: &str) -> Repo {
    let repo = Repo::new();
    repo.write(".tfcheck.yml", config);
    for folder in ["app", "network"] {
        repo.write(&format!("stacks/{folder}/main.tf"), BACKEND).write(&format!("stacks/{folder}/env/dev.tfvars"), "");
    }
    repo.write("stacks/network/env/prod.tfvars", "");
    repo
}

#[test]
fn a_folder_has_a_stack_for_each_environment() {
    let repo = estate(
        r#"
stacks:
  - paths: ["stacks/*"]
    environments: "env/{env}.tfvars"
    var-files: ["env/{env}.tfvars"]
    after: ["stacks/network/{env}"]
    variables: {TF_VAR_stage: "{env}", TF_VAR_size: 3}
    aws-role: {plan: "arn:read", apply: "arn:write"}
  - paths: ["**/prod"]
    aws-role: arn:both
    after: [stacks/app]
"#,
    );
    assert_eq!(
        repo.report(&["stacks"]),
        json!([
            {"name": "stacks/app/dev", "folder": "stacks/app", "environment": "dev", "after": ["stacks/network/dev"]},
            {"name": "stacks/network/dev", "folder": "stacks/network", "environment": "dev", "after": []},
            {"name": "stacks/network/prod", "folder": "stacks/network", "environment": "prod", "after": ["stacks/app/dev"]},
        ])
    );
    insta::assert_snapshot!(repo.run(&["stacks", "--format", "mermaid"]).stdout, @r#"
    flowchart LR
      s1["stacks/app/dev"]
      s2["stacks/network/dev"]
      s3["stacks/network/prod"]
      s2 --> s1
      s1 --> s3
    "#);
}

#[test]
fn a_mistake_in_the_key_is_an_error_that_names_it() {
    for (entry, expected) in [
        ("workspace: '{stage}'", "line 2: unknown placeholder `{stage}`"),
        ("workspace: '{env}'", "`stacks/app` uses `{env}`, but has no environment"),
        ("{environments: [dev, prod], var-files: 'env/{env}.tfvars'}", "needs `stacks/app/env/prod.tfvars`"),
        ("backend-config: ['{top}/backend.hcl', 'key={path}']", "needs `backend.hcl`"),
        ("after: [stacks/netwrok]", "is `after` `stacks/netwrok`, which is no stack"),
        ("environments: [env/dev.tfvars]", "neither the name of one environment nor a path with {env}"),
        ("aws-role: {plan: a, aply: b}", "did you mean `apply`?"),
    ] {
        let run = estate(&format!("stacks:\n  - {entry}\n")).run(&["stacks"]);
        assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{entry}");
        assert!(run.stderr.contains(expected), "{}", run.stderr);
    }
}

const ENVIRONMENTS: &str = r#"
protect: ["terraform_data.db"]
stacks:
  - paths: [app]
    environments: "env/{env}.tfvars"
    var-files: ["env/{env}.tfvars", "{top}/vars/{env}.tfvars"]
    backend-config: ["{top}/backend/{env}.hcl", "key={path}/{env}.tfstate"]
"#;

fn with_environments() -> Repo {
    committed(&[
        (".tfcheck.yml", ENVIRONMENTS),
        ("app/main.tf", &format!("{BACKEND}resource \"terraform_data\" \"db\" {{}}\n")),
        ("app/env/dev.tfvars", ""),
        ("app/env/prod.tfvars", ""),
        ("vars/dev.tfvars", ""),
        ("vars/prod.tfvars", ""),
        ("backend/dev.hcl", "bucket = \"dev\"\n"),
        ("backend/prod.hcl", "bucket = \"prod\"\n"),
        ("other/main.tf", BACKEND),
    ])
}

#[test]
fn an_environments_files_and_settings_reach_it_alone() {
    let repo = with_environments();
    for (path, expected) in [
        ("app/env/dev.tfvars", "app/dev"),
        ("vars/prod.tfvars", "app/prod"),
        ("backend/dev.hcl", "app/dev"),
        ("app/main.tf", "app/dev app/prod"),
        ("app/terraform.tfvars", "app/dev app/prod"),
        (".tfcheck.yml", ""),
    ] {
        assert_eq!(after_editing(&repo, path), expected, "{path}");
    }
    repo.write(".tfcheck.yml", format!("{ENVIRONMENTS}  - {{paths: ['**/prod'], variables: {{TF_VAR_size: 3}}}}\n"));
    assert_eq!(listed(&repo, &["--base", "HEAD", "--why"]), "app/prod: `.tfcheck.yml` changed");
}

#[test]
fn a_unit_sees_the_variables_of_its_stack() {
    let unit =
        "terraform {\n  source = \"tfr:///a/b/c\"\n}\ninputs = yamldecode(file(\"../${get_env(\"STAGE\")}.yaml\"))\n";
    let repo = committed(&[
        (".tfcheck.yml", "stacks:\n  - {paths: [known], variables: {STAGE: dev}}\n"),
        ("known/terragrunt.hcl", unit),
        ("unknown/terragrunt.hcl", unit),
    ]);
    assert_eq!(after_editing(&repo, "dev.yaml"), "known unknown");
    assert_eq!(after_editing(&repo, "prod.yaml"), "unknown");
    assert_eq!(after_editing(&repo, "notes.txt"), "");
}

#[test]
fn a_stack_whose_state_is_left_behind_is_gone() {
    let renamed = |repo: &Repo| {
        repo.git(&["mv", "app", "shop"]).write(".tfcheck.yml", ENVIRONMENTS.replace("[app]", "[shop]"));
    };
    let keeping_its_key = |repo: &Repo| {
        renamed(repo);
        repo.write(".tfcheck.yml", ENVIRONMENTS.replace("[app]", "[shop]").replace("{path}", "app"));
    };
    let in_workspace = format!("{ENVIRONMENTS}  - {{paths: [app/dev], workspace: blue}}\n");
    type Change<'a> = &'a dyn Fn(&Repo);
    let changes: [(Change, &[&str]); 6] = [
        (&|repo| _ = repo.write("backend/prod.hcl", "bucket = \"prod\"\nencrypt = true\n"), &[]),
        (&|repo| _ = repo.write("backend/prod.hcl", "bucket = \"new\"\n"), &["app/prod"]),
        (&|repo| _ = repo.write(".tfcheck.yml", &in_workspace), &["app/dev"]),
        (&|repo| _ = repo.git(&["rm", "-q", "app/env/dev.tfvars", "vars/dev.tfvars"]), &["app/dev"]),
        (&renamed, &["app/dev", "app/prod"]),
        (&keeping_its_key, &[]),
    ];
    for (change, expected) in changes {
        let repo = with_environments();
        change(&repo);
        let report = repo.report(&["check", "--base", "HEAD"]);
        assert_eq!(report["removed_stacks"].as_array().cloned().unwrap_or_default(), expected);
        let errors = findings(&report).iter().filter(|finding| *finding == "error protected-resource").count();
        assert_eq!(errors, expected.len(), "{report}");
    }
}

#[test]
fn a_key_that_changes_in_the_code_leaves_the_state_behind() {
    let code = |key: &str| {
        format!(
            "terraform {{\n  backend \"s3\" {{\n    key = \"{key}\"\n  }}\n}}\nresource \"aws_db_instance\" \"a\" {{}}\n"
        )
    };
    let repo = committed(&[("db/main.tf", &code("one"))]);
    repo.write("db/main.tf", code("two"));
    let run = repo.run(&["check", "--base", "HEAD"]);
    assert_eq!(run.code, 1);
    assert!(run.stdout.contains("`db` other backend settings and leaves behind its state, which"), "{}", run.stdout);
    assert!(run.stdout.contains("migrate the old state") && !run.stdout.contains("destroy it"), "{}", run.stdout);
}

fn database_in(backend: &str) -> String {
    format!("terraform {{\n  backend {backend}\n}}\nvariable \"e\" {{}}\nresource \"aws_db_instance\" \"main\" {{}}\n")
}

const WHOLE_BACKEND: &str = "\"s3\" {\n    bucket = \"b\"\n    key = \"k\"\n  }";

fn with_var_files() -> Repo {
    let code = database_in(WHOLE_BACKEND);
    committed(&[("app/main.tf", &code), ("app/env/dev.tfvars", "e = 1\n"), ("app/env/prod.tfvars", "e = 2\n")])
}

fn with_backend_files() -> Repo {
    committed(&[
        ("app/main.tf", &database_in("\"local\" {}")),
        ("app/env/dev.tfbackend", "path = \"dev.tfstate\"\n"),
        ("app/env/prod.tfbackend", "path = \"prod.tfstate\"\n"),
    ])
}

#[test]
fn the_files_that_init_writes_remove_no_stack() {
    for repo in [with_var_files(), with_backend_files()] {
        assert_eq!(repo.run(&["init"]).code, 0);
        assert_eq!(repo.report(&["stacks"]).as_array().unwrap().len(), 2);
        let report = repo.report(&["check", "--base", "HEAD"]);
        assert!(report["verdict"] != "fail" && report["removed_stacks"].is_null(), "{report}");
    }
}

#[test]
fn a_first_description_hides_no_change_of_state() {
    let assert_asks = |repo: &Repo, what: &str| {
        let run = repo.run(&["check", "--base", "HEAD"]);
        assert!(run.code == 1 && run.stdout.contains(&format!("gives the stack `app` {what} and")), "{}", run.stdout);
        assert!(!run.stdout.contains("removes") && !run.stdout.contains("destroy it"), "{}", run.stdout);
    };
    let repo = with_backend_files();
    repo.run(&["init"]);
    assert_asks(repo.write("app/env/prod.tfbackend", "path = \"new.tfstate\"\n"), "other backend settings");

    let repo = with_var_files();
    repo.run(&["init"]);
    assert_asks(
        repo.write("app/main.tf", database_in(&WHOLE_BACKEND.replace("\"k\"", "\"new\""))),
        "another workspace",
    );

    let repo = with_var_files();
    assert_asks(repo.write(".tfcheck.yml", "stacks: [{workspace: blue}]"), "another workspace");
    commit(repo.write(".tfcheck.yml", "stacks: [{var-files: [env/prod.tfvars]}]"));
    let in_workspace = "stacks: [{var-files: [env/prod.tfvars], workspace: prod}]";
    assert_asks(repo.write(".tfcheck.yml", in_workspace), "another workspace");
}

#[test]
fn a_new_input_breaks_no_unit_that_passes_it() {
    let unit = |inputs: &str| format!("terraform {{\n  source = \"../../modules//a\"\n}}\ninputs = {{ {inputs} }}\n");
    let repo = committed(&[("modules/a/main.tf", ""), ("live/a/terragrunt.hcl", &unit(""))]);
    repo.write("live/b/terragrunt.hcl", unit(""));
    commit(&repo);
    repo.write("modules/a/main.tf", "variable \"zone\" {}\n").write("live/a/terragrunt.hcl", unit("zone = 1"));
    let is_breaking =
        || findings(&repo.report(&["check", "--base", "HEAD"])).contains(&"warning breaking-change".into());
    assert!(is_breaking());
    repo.write("live/b/terragrunt.hcl", unit("zone = 2"));
    assert!(!is_breaking());
}

#[test]
fn the_read_in_a_check_block_is_no_change() {
    let is_clean = |reason: &str| {
        let mut read = crate::planned::change("data.external.probe", &["read"], json!(null), json!({}));
        (read["mode"], read["action_reason"]) = (json!("data"), json!(reason));
        let repo = Repo::new();
        repo.write("plan.json", crate::planned::plan([read]));
        assert_eq!(repo.report(&["plan", "plan.json"])["plans"][0]["status"], "changes");
        repo.run(&["plan", "plan.json", "--format", "markdown"]).stdout.contains("✅ tfcheck: no changes")
    };
    assert!(is_clean("read_because_check_nested"));
    assert!(!is_clean("read_because_dependency_pending"));
}

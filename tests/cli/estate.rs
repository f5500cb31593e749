//! The key `stacks`, and `tfcheck stacks`.

use serde_json::json;

use crate::repo::Repo;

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

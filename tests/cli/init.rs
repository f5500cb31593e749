//! `tfcheck init`: what it finds, writes and leaves to do.

use std::fs;

use serde_json::Value;

use crate::repo::Repo;

const PARTIAL: &str = "terraform {\n  backend \"s3\" {}\n}\nvariable \"size\" {}\n";

fn whole(key: &str) -> String {
    format!(
        "terraform {{\n  backend \"s3\" {{\n    bucket = \"b\"\n    key = \"{key}\"\n  }}\n}}\nvariable \"size\" {{}}\n"
    )
}

fn read(repo: &Repo, path: &str) -> String {
    fs::read_to_string(repo.path().join(path)).unwrap()
}

/// What the command prints.
fn init(repo: &Repo) -> String {
    let run = repo.run(&["init"]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.stdout
}

fn stacks(repo: &Repo) -> Vec<String> {
    let run = repo.run(&["stacks", "--format", "json"]);
    assert_eq!(run.stderr, "");
    let listed: Vec<Value> = serde_json::from_str(&run.stdout).unwrap();
    listed.iter().map(|stack| stack["name"].as_str().unwrap().to_owned()).collect()
}

/// The entries under `stacks`, on one line.
fn entries(repo: &Repo) -> String {
    let config: Value = serde_yaml::from_str(&read(repo, ".tfcheck.yml")).unwrap();
    let entry = |entry: &Value| {
        let keys = ["paths", "environments", "workspace", "var-files", "backend-config"];
        let values = keys.iter().filter_map(|key| entry.get(key)).map(|value| value.to_string().replace('"', ""));
        values.collect::<Vec<_>>().join(" ")
    };
    config["stacks"].as_array().into_iter().flatten().map(entry).collect::<Vec<_>>().join("; ")
}

#[test]
fn sets_up_two_environments_and_says_what_is_left() {
    let repo = Repo::new();
    repo.git(&["init", "-b", "trunk"]).git(&["remote", "add", "origin", "git@github.com:acme/infra.git"]);
    repo.write(".opentofu-version", "1.10.5\n");
    for name in ["app", "network"] {
        repo.write(&format!("stacks/{name}/main.tf"), PARTIAL);
        for environment in ["dev", "prod"] {
            let backend = format!("bucket = \"b\"\nkey = \"{name}/{environment}\"\nregion = \"eu-west-1\"\n");
            repo.write(&format!("stacks/{name}/env/{environment}.tfvars"), "size = 1\n")
                .write(&format!("backends/{name}-{environment}.s3.tfbackend"), backend);
        }
    }
    let printed = init(&repo);
    let files =
        [".tfcheck.yml", ".github/workflows/plan.yml", ".github/workflows/apply.yml", ".github/workflows/drift.yml"];
    insta::assert_snapshot!(printed + &files.map(|path| format!("\n--- {path}\n{}", read(&repo, path))).concat());
    assert_eq!(stacks(&repo), ["stacks/app/dev", "stacks/app/prod", "stacks/network/dev", "stacks/network/prod"]);
}

#[test]
fn finds_environments_in_the_usual_layouts() {
    let layouts: [(&[&str], &str); 9] = [
        (
            &["app/dev.tfvars", "app/prod-eu.tfvars", "app/common.tfvars", "app/example.tfvars"],
            "[app] [dev,prod-eu] {env} [common.tfvars,{env}.tfvars]",
        ),
        (&["app/blue.tfvars", "app/green.tfvars"], "[app] [blue,green] {env} [{env}.tfvars]"),
        (
            &[
                "app/envs/dev/terraform.tfvars",
                "app/envs/dev/backend.hcl",
                "app/envs/qa/terraform.tfvars",
                "app/envs/qa/backend.hcl",
            ],
            "[app] [dev,qa] [envs/{env}/terraform.tfvars] [envs/{env}/backend.hcl]",
        ),
        (
            &["app/backend-dev.tfvars", "app/backend-prod.tfvars", "app/terraform.tfvars"],
            "[app] [dev,prod] [backend-{env}.tfvars]",
        ),
        (
            &["vars/dev/app.tfvars", "vars/prod/app.tfvars", "vars/qa/common.tfvars", "vars/prod/common.tfvars"],
            "[app] [dev,prod] {env} [{top}/vars/{env}/{name}.tfvars]; [app/prod] [{top}/vars/{env}/common.tfvars,{top}/vars/{env}/{name}.tfvars] []",
        ),
        (
            &["config/dev.tfvars.json", "config/prod.tfvars.json"],
            "[app] [dev,prod] {env} [{top}/config/{env}.tfvars.json]",
        ),
        (&["app/sizes.tfvars"], "[app] [sizes.tfvars]"),
        (&["app/terraform.tfvars", "app/x.auto.tfvars", "app/tests/dev.tfvars"], ""),
        (&["app/{env}/dev.tfvars"], ""),
    ];
    for (files, expected) in layouts {
        let repo = Repo::new();
        repo.write("app/main.tf", whole("app"));
        for path in files {
            let (backend, json) = (format!("key = \"{path}\"\n"), r#"{"size": 1}"#);
            let variables = if path.ends_with(".json") { json } else { "size = 1\n" };
            repo.write(path, if path.contains("backend") { &backend } else { variables });
        }
        init(&repo);
        assert_eq!(entries(&repo), expected);
        assert!(!stacks(&repo).is_empty());
    }
}

#[test]
fn a_folder_for_one_environment_gets_only_that_one_and_no_file_that_git_ignores() {
    let repo = Repo::new();
    repo.git(&["init"]).write(".gitignore", "common.tfvars\n").write("vars/common.tfvars", "size = 1\n");
    for name in ["dev", "prod"] {
        repo.write(&format!("live/{name}/main.tf"), whole(name)).write(&format!("vars/{name}.tfvars"), "size = 1\n");
    }
    init(&repo);
    assert_eq!(entries(&repo), "[live/dev] [{top}/vars/dev.tfvars]; [live/prod] [{top}/vars/prod.tfvars]");
}

#[test]
fn shared_files_give_no_environment_to_a_folder_that_has_its_own_or_one_workspace() {
    let repo = Repo::new();
    let fixed = "terraform {\n  cloud {\n    workspaces { name = \"one\" }\n  }\n}\nvariable \"size\" {}\n";
    repo.write("fixed/main.tf", fixed).write("load-test/main.tf", whole("app"));
    for path in ["vars/test/common.tfvars", "vars/dev/load-test.tfvars", "vars/prod/load-test.tfvars"] {
        repo.write(path, "size = 1\n");
    }
    init(&repo);
    assert_eq!(stacks(&repo), ["fixed", "load-test/dev", "load-test/prod"]);
}

#[test]
fn a_common_file_beside_named_ones_gives_no_other_folder_its_environment() {
    let repo = Repo::new();
    repo.write("app/main.tf", whole("app")).write("global/main.tf", whole("global"));
    repo.write("vars/dev/app.tfvars", "size = 1\n").write("vars/dev/common.tfvars", "size = 1\n");
    init(&repo);
    assert_eq!(stacks(&repo), ["app/dev", "global"]);
}

#[test]
fn tells_the_engine_and_the_cloud() {
    let signs = [
        ("app/extra.tofu", "", "OpenTofu on AWS"),
        (".tool-versions", "opentofu 1.9.0\n", "OpenTofu on AWS"),
        (".opentofu-version", "latest\n", "OpenTofu on AWS"),
        ("app/.terraform.lock.hcl", "provider \"registry.opentofu.org/hashicorp/null\" {}\n", "OpenTofu on AWS"),
        ("app/terragrunt.hcl", "", "OpenTofu with Terragrunt on AWS"),
        ("app/terragrunt.hcl", "terraform_binary = \"terraform\"\n", "Terraform with Terragrunt on AWS"),
        ("app/more.tf", "provider \"google\" {}\n# provider \"azurerm\" {}\n", "Terraform on AWS and Google Cloud"),
    ];
    for (path, content, expected) in signs {
        let printed = init(Repo::new().write("app/main.tf", whole("app")).write(path, content));
        assert_eq!(printed.lines().next().unwrap(), format!("Found 1 stack, for {expected}."));
    }
}

#[test]
fn names_what_it_cannot_tell() {
    let repo = Repo::new();
    repo.write("local/main.tf", "provider \"null\" {}\n").write("partial/main.tf", PARTIAL);
    repo.write("twin/a/main.tf", whole("same")).write("twin/b/main.tf", whole("same")).write("x.tfvars", "x = 1\n");
    insta::assert_snapshot!(init(&repo).split("Make a read-only").next().unwrap());
}

#[test]
fn overwrites_nothing_and_adds_no_second_caller() {
    let repo = Repo::new();
    let own = [
        (".tfcheck.yaml", "stacks: [{github-environment: live}]\n"),
        (".github/workflows/plan.yml", "name: Ours\n"),
        (".github/workflows/deploy.yml", "jobs: {a: {uses: acme/tfcheck/.github/workflows/apply.yml@v1}}\n"),
    ];
    repo.write("app/main.tf", whole("app"));
    for (path, content) in own {
        repo.write(path, content);
    }
    let printed = init(&repo);
    assert!(own.iter().all(|(path, content)| read(&repo, path) == *content));
    assert!([".tfcheck.yml", ".github/workflows/apply.yml"].iter().all(|path| !repo.path().join(path).exists()));
    assert!(
        printed.contains("plan.yml, which is not tfcheck's") && printed.contains(":environment:live\n"),
        "{printed}"
    );
    assert!(!init(&repo).contains("Wrote"));
}

#[test]
fn writes_nothing_where_there_is_no_stack() {
    let repo = Repo::new();
    assert_eq!(repo.run(&["init"]).code, 2);
    assert_eq!(fs::read_dir(repo.path()).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn any_folder_name_stays_text() {
    for name in
        ["a b", "no", "docs", "[x]*{env}", "it's \"so\": #1", "${{ github.token }}", " é\u{85}\n::error::x ", "a\\b"]
    {
        let repo = Repo::new();
        repo.git(&["init"]).write(&format!("{name}/main.tf"), whole("app"));
        repo.write(&format!("{name}/dev.tfvars"), "size = 1\n").write(&format!("{name}/prod.tfvars"), "size = 2\n");
        let run = repo.run(&["init", name]);
        assert!(run.code == 0 && !run.stdout.contains("\n::"), "{name}: {}", run.stderr);
        assert_eq!(stacks(&repo).len(), 2, "{name}");
        let workflow: Value = serde_yaml::from_str(&read(&repo, ".github/workflows/plan.yml")).unwrap();
        let directory = workflow["jobs"]["plan"]["with"]["directory"].as_str().unwrap();
        assert!(!directory.contains("${{ github"), "{directory}");
        assert!(repo.path().join(directory.replace("${{ '${{' }}", "${{")).is_dir(), "{directory}");
    }
}

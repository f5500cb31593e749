//! The states of stacks, and the edges that their reads give.

use serde_json::json;

use crate::repo::Repo;

fn backend(block: &str) -> String {
    format!("terraform {{\n{}\n}}\n", block.replace("; ", "\n"))
}

fn remote_state(name: &str, arguments: &str) -> String {
    format!("data \"terraform_remote_state\" \"{name}\" {{\n{}\n}}\n", arguments.replace("; ", "\n"))
}

#[test]
fn each_backend_is_matched_with_its_reader() {
    let remote = r#"backend "remote" {; organization = "o"; workspaces {; prefix = "up-"; }; }"#;
    let cloud = r#"cloud {; organization = "o"; workspaces {; tags = ["a"]; }; }"#;
    let s3 = r#"backend "s3" {; bucket = "b"; key = "k"; }"#;
    let gcs = r#"backend "gcs" {; bucket = "b"; prefix = "p/"; }"#;
    let azure = r#"backend "azurerm" {; storage_account_name = "s"; container_name = "c"; key = "k"; }"#;
    for (block, workspace, read) in [
        (s3, "", r#"backend = "s3"; config = { bucket = "b", key = "k" }"#),
        (s3, "prod", r#"backend = "s3"; workspace = "prod"; config = { bucket = "b", key = "k" }"#),
        (s3, "prod", r#"backend = "s3"; config = { bucket = "b", key = "env:/prod/k" }"#),
        (gcs, "prod", r#"backend = "gcs"; workspace = "prod"; config = { bucket = "b", prefix = "p" }"#),
        (
            azure,
            "prod",
            r#"backend = "azurerm"; config = { storage_account_name = "s", container_name = "c", key = "kenv:prod" }"#,
        ),
        ("", "", r#"backend = "local"; config = { path = "${path.module}/../up/terraform.tfstate" }"#),
        (
            "",
            "prod",
            r#"backend = "local"; workspace = "prod"; config = { workspace_dir = "../up/terraform.tfstate.d" }"#,
        ),
        (
            r#"backend "http" {; address = "https://a/up"; }"#,
            "",
            r#"backend = "http"; config = { address = "https://a/up" }"#,
        ),
        (remote, "prod", r#"backend = "remote"; config = { organization = "o", workspaces = { name = "up-prod" } }"#),
        (cloud, "prod", r#"backend = "remote"; config = { organization = "O", workspaces = { name = "prod" } }"#),
    ] {
        let repo = Repo::new();
        repo.write("up/main.tf", backend(block)).write("reader/main.tf", remote_state("a", read));
        let reader_with = |workspace: &str| {
            repo.write(".tfcheck.yml", format!("stacks: [{{paths: up, workspace: '{workspace}'}}]"));
            repo.report(&["stacks"])[0].clone()
        };
        assert_eq!(
            reader_with(workspace),
            json!({"name": "reader", "folder": "reader", "environment": null, "after": ["up"]}),
            "{read}"
        );
        if !block.contains("http") {
            assert_eq!(reader_with("other")["after"], json!([]), "{read}");
        }
    }
}

#[test]
fn reads_are_followed_through_var_files_modules_and_instances() {
    let s3 = |key: &str| format!("backend = \"s3\"; config = {{ bucket = \"b\", key = {key} }}");
    let config = r#"
stacks:
  - paths: [app, db, network]
    environments: [dev, prod]
    backend-config: ["bucket=b", "key={name}/{env}"]
    var-files: ["{top}/{env}.tfvars"]
"#;
    let app = r#"
variable "stage" {}
variable "peers" {
  type    = map(object({ folder = optional(string, "network") }))
  default = { a = {}, b = { folder = "db" } }
}
module "peer" {
  source   = "../modules/peer"
  for_each = var.peers
  key      = "${each.value.folder}/${var.stage}"
}
data "tfe_outputs" "dns" {
  count        = var.stage == "prod" ? 1 : 0
  organization = "o"
  workspace    = "dns"
}
"#;
    let partial = backend("backend \"s3\" {}");
    let repo = Repo::new();
    repo.write(".tfcheck.yml", config).write("dev.tfvars", "stage = \"dev\"").write("prod.tfvars", "stage = \"prod\"");
    repo.write("app/main.tf", partial.clone() + app).write("db/main.tf", &partial);
    repo.write("modules/peer/main.tf", "variable \"key\" {}\n".to_owned() + &remote_state("it", &s3("var.key")));
    repo.write("network/main.tf", partial + &remote_state("back", &s3("\"app/dev\"")));
    repo.write("dns/main.tf", backend(r#"cloud {; organization = "o"; workspaces {; name = "dns"; }; }"#));
    repo.write("partial/main.tf", backend(r#"backend "s3" {; key = "partial"; }"#));
    let reads = [
        ("foreign", "\"foreign\""),
        ("computed", "data.a.b.key"),
        ("partial", "\"partial\""),
        ("unit", "\"live/unit\""),
    ];
    repo.write("report/main.tf", reads.map(|(name, key)| remote_state(name, &s3(key))).concat());
    repo.write(
        "root.hcl",
        "remote_state {\n  backend = \"s3\"\n  config = { bucket = \"b\", key = path_relative_to_include() }\n}\n",
    );
    repo.write(
        "live/unit/terragrunt.hcl",
        "include {\n  path = \"../../root.hcl\"\n}\nterraform {\n  source = \"../../modules/peer\"\n}\n\
         dependency \"dns\" {\n  config_path = \"../../dns\"\n}\ninputs = { key = \"db/prod\" }\n",
    );
    insta::assert_snapshot!(repo.run(&["stacks"]).stdout, @r"
    app/dev
      after db/dev
      after network/dev
    app/prod
      after db/prod
      after dns
      after network/prod
    db/dev
    db/prod
    dns
    live/unit
      after db/prod
      after dns
    network/dev
      after app/dev
    network/prod
      after app/dev
    partial
    report
      after live/unit
      after partial
      unresolved data.terraform_remote_state.foreign (report/main.tf:1): no stack here is known to have that state
      unresolved data.terraform_remote_state.computed (report/main.tf:5): only a run can tell which state it reads
      unresolved data.terraform_remote_state.partial (report/main.tf:9): taken to read partial
    ");
}

#[test]
fn a_shared_state_and_a_pattern_that_matches_nothing_get_a_warning() {
    let repo = Repo::new();
    repo.write(".tfcheck.yml", "stacks: [{environments: [dev, prod]}, {paths: ['*/prod', '*/prd']}]")
        .write("app/main.tf", "");
    let run = repo.run(&["stacks"]);
    assert_eq!((run.code, run.stdout.as_str()), (0, "app/dev\napp/prod\n"));
    assert!(run.stderr.contains("`app/dev` and `app/prod` have the same state"), "{}", run.stderr);
    assert!(run.stderr.contains("`*/prd` under `stacks` matches no stack") && !run.stderr.contains("*/prod"));
}

#[test]
fn calls_that_multiply_are_cut_short() {
    let repo = Repo::new();
    let call = |level: usize| format!("module \"m\" {{\n  count = 10\n  source = \"../../modules/{level}\"\n}}\n");
    repo.write("stacks/app/main.tf", call(0)).write("stacks/up/main.tf", "");
    for level in 0..12 {
        repo.write(&format!("modules/{level}/main.tf"), call(level + 1));
    }
    repo.write(
        "modules/12/main.tf",
        remote_state("a", r#"backend = "local"; config = { path = "../up/terraform.tfstate" }"#),
    );
    assert_eq!(repo.report(&["stacks"])[0]["after"], json!(["stacks/up"]));
}

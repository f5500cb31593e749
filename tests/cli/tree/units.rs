//! Terragrunt units as roots.

use serde_json::json;

use super::{NEEDS_1_5, module, requires};
use crate::repo::{Repo, findings};

const SOURCE: &str = "terraform {\n  source = \"../../modules//app\"\n}\n";

fn generates(path: &str, contents: &str) -> String {
    format!(
        "generate \"a\" {{\n  path = \"{path}\"\n  if_exists = \"overwrite\"\n  contents = <<EOF\n{contents}EOF\n}}\n"
    )
}

#[test]
fn a_unit_is_a_root_made_of_its_source_and_what_it_includes() {
    let repo = Repo::new();
    repo.write("modules/app/main.tf", requires(">= 1.5") + NEEDS_1_5);
    repo.write("live/terragrunt.hcl", generates("versions.tf", &requires(">= 1.10")));
    repo.write("live/prod/terragrunt.hcl", SOURCE.to_owned() + "include {\n  path = find_in_parent_folders()\n}\n");
    let report = repo.report(&["check", "--terraform", "1.9"]);
    assert_eq!(report["modules"].as_array().unwrap().len(), 2, "the included file is no unit");
    let unit = module(&report, "live/prod");
    assert_eq!((&unit["root"], &unit["minimum"]["terraform"]), (&json!(true), &json!("1.5.0")));
    assert_eq!(unit["supported"]["terraform"], json!([">= 1.10.0"]));
    let finding = &report["findings"][0];
    assert_eq!((&finding["rule"], &finding["file"]), (&json!("version-refused"), &json!("live/terragrunt.hcl")));
    assert_eq!(finding["line"], 6);
}

#[test]
fn a_generated_file_takes_the_place_of_the_sources_constraint() {
    for (path, supported) in
        [("versions.tf", json!([">= 1.10.0"])), ("versions_override.tf", json!([">= 1.10.0"])), ("more.tf", json!([]))]
    {
        let repo = Repo::new();
        repo.write("modules/app/versions.tf", requires("~> 1.5.0"));
        repo.write("live/prod/terragrunt.hcl", SOURCE.to_owned() + &generates(path, &requires(">= 1.10")));
        assert_eq!(module(&repo.report(&["check"]), "live/prod")["supported"]["terraform"], supported, "{path}");
    }
}

#[test]
fn a_unit_has_its_own_constraint_and_pins_and_runs_its_source_as_a_root() {
    let repo = Repo::new();
    repo.write("modules/app/main.tf", requires(">= 1.5") + "import {\n  to = a.b\n  id = \"x\"\n}\n");
    repo.write("live/prod/terragrunt.hcl", SOURCE.to_owned() + "terraform_version_constraint = \"~> 1.9.0\"\n");
    repo.write("live/prod/.terraform-version", "1.8.5");
    let report = repo.report(&["check"]);
    assert_eq!(module(&report, "live/prod")["supported"]["terraform"], json!([">= 1.9.0, < 1.10.0"]));
    assert_eq!(findings(&report), ["warning pin-mismatch"]);
}

#[test]
fn what_only_terragrunts_run_decides_is_unchecked() {
    let repo = Repo::new();
    repo.write("a/terragrunt.hcl", "terraform {\n  source = \"tfr:///acme/net/aws?version=1.0.0\"\n}\n");
    repo.write("b/terragrunt.hcl", "terraform {\n  source = run_cmd(\"./where\")\n}\n");
    repo.write("c/terragrunt.hcl", "terraform {\n  source = \".\"\n}\n").write("c/main.tf", requires(">= 1.0"));
    let report = repo.report(&["check"]);
    assert!(module(&report, "a")["unchecked_calls"][0].as_str().unwrap().ends_with("acme/net/aws"));
    assert_eq!(module(&report, "b")["unchecked_calls"], json!(["terragrunt.hcl:2"]));
    assert_eq!(findings(&report), [""; 0]);
}

#[test]
fn a_change_to_an_included_file_affects_its_units() {
    let [base, head] = [">= 1.5", ">= 1.10"].map(|constraint| {
        let repo = Repo::new();
        repo.write("modules/app/main.tf", requires(">= 1.0"));
        repo.write("live/root.hcl", format!("terraform_version_constraint = \"{constraint}\"\n"));
        repo.write("live/prod/terragrunt.hcl", SOURCE.to_owned() + "include {\n  path = \"../root.hcl\"\n}\n");
        repo
    });
    let report = head.report(&["check", "--terraform", "1.9", "--base", base.path().to_str().unwrap()]);
    assert_eq!(findings(&report), ["error version-refused"]);
}

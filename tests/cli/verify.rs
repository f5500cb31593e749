//! `compat --verify`, with scripts that stand in for installed engines.
#![cfg(unix)]

use std::process::Command;

use serde_json::{Value, json};

use crate::repo::{Repo, Run};

/// An engine that litters the folder it runs in, and runs `on_validate` when asked to validate.
fn install(home: &Repo, path: &str, banner: &str, on_validate: &str) {
    let script = format!(
        "#!/bin/sh\ncase $1 in\nversion) echo '{banner}' ;;\ninit) touch litter ../child/litter ;;\nvalidate) {on_validate} ;;\nesac\n"
    );
    // Written by another process, as a file that this one has open for writing cannot be run by a sibling test's child.
    home.write("script", script).write(&format!("{path}.placeholder"), "");
    assert!(Command::new("install").arg("script").arg(path).current_dir(home.path()).status().unwrap().success());
}

fn verify(home: &Repo, value: &str, args: &[&str]) -> (i32, Value) {
    let repo = Repo::new();
    let main = format!(
        "terraform {{\n  required_version = \">= 1.3\"\n}}\nmodule \"c\" {{\n  source = \"../child\"\n}}\noutput \"a\" {{\n  value = {value}\n}}\n"
    );
    repo.write("module/main.tf", main).write("child/main.tf", "");
    repo.write("shared/a.json", "{}").write("shared/other.json", "{}").write("policies/b.json", "{}");
    let mut command = repo.command(&[&["compat", "module", "--verify", "--format", "json"], args].concat());
    let run = Run::from(
        command
            .env("HOME", home.path())
            .env("PATH", format!("{}/bin:/usr/bin:/bin", home.path().display()))
            .output()
            .unwrap(),
    );
    assert!(!repo.path().join("module/litter").exists() && !repo.path().join("child/litter").exists());
    (run.code, serde_json::from_str(&run.stdout).expect(&run.stderr))
}

fn outcomes(report: &Value) -> Vec<String> {
    let describe =
        |trial: &Value| format!("{} {}", trial["release"].as_str().unwrap(), trial["outcome"].as_str().unwrap());
    report["verified"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn every_manager_is_searched_and_only_a_version_failure_counts() {
    let home = Repo::new();
    let has_child = "test -f ../child/main.tf";
    install(&home, "bin/terraform-1.3.9", "Terraform v1.3.9", has_child);
    install(
        &home,
        ".tfenv/versions/1.4.7/terraform",
        "Terraform v1.4.7",
        "echo 'Error: Failed to install provider'; exit 1",
    );
    install(&home, ".tenv/OpenTofu/1.9.1/tofu", "OpenTofu v1.9.1", has_child);
    install(&home, ".local/share/mise/installs/terraform/1.5.7/terraform", "Terraform v1.5.7", "exec sleep 30");
    install(&home, ".asdf/installs/terraform/1.6.6/bin/terraform", "Terraform v1.6.6", has_child);
    let (code, report) =
        verify(&home, "1", &["--terraform", "1.3.9 1.4.7 1.5.7 1.6.6 1.7.1", "--opentofu", "1.9.1", "--timeout", "2"]);
    let expected = [
        "terraform 1.3.9 supported",
        "terraform 1.4.7 inconclusive",
        "terraform 1.5.7 timed_out",
        "terraform 1.6.6 supported",
        "terraform 1.7.1 not_installed",
        "opentofu 1.9.1 supported",
    ];
    assert_eq!((code, outcomes(&report)), (0, expected.map(String::from).to_vec()));
}

const FAILS: &str = "echo 'Error: Invalid count argument'; exit 1";

/// The module's status on Terraform 1.3.9.
fn status(report: &Value) -> &Value {
    let module = report["modules"].as_array().unwrap().iter().find(|module| module["path"] == ".").unwrap();
    &module["engines"]["terraform 1.3.9"]
}

#[test]
fn a_failure_counts_only_if_another_version_passes_or_the_engine_names_the_cause() {
    let home = Repo::new();
    install(&home, "bin/terraform", "Terraform v1.3.9", FAILS);
    install(&home, "bin/terraform-1.5.7", "Terraform v1.5.7", FAILS);
    let (code, report) = verify(&home, "1", &["--terraform", "1.3.9"]);
    assert_eq!((code, status(&report)), (0, &json!("supported")));
    assert_eq!(outcomes(&report), ["terraform 1.3.9 inconclusive"]);
    assert_eq!(report["verified"][0]["doubt"], "passes_nowhere");

    install(&home, "bin/terraform-1.9.8", "Terraform v1.9.8", "true");
    let (code, report) = verify(&home, "1", &["--terraform", "1.3.9"]);
    assert_eq!((code, status(&report), &report["verified"][0]["inferred"]), (1, &json!("broken"), &json!("supported")));
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("Invalid count argument"));

    let home = Repo::new();
    install(&home, "bin/terraform", "Terraform v1.3.9", "echo 'Error: Call to unknown function'; exit 1");
    assert_eq!(status(&verify(&home, "1", &["--terraform", "1.3.9"]).1), "broken");
}

#[test]
fn a_pass_clears_only_what_validate_can_see() {
    let home = Repo::new();
    install(&home, "bin/terraform", "Terraform v1.3.9", "true");
    let (code, report) = verify(&home, "strcontains(\"a\", \"b\")", &["--terraform", "1.3.9"]);
    assert_eq!((code, status(&report), &report["verified"][0]["inferred"]), (0, &json!("supported"), &json!("broken")));

    for value in [
        "[for name in var.names : strcontains(name, \"a\")]\n}\nvariable \"names\" {\n  default = [\"a\"]",
        "1\n}\nterraform {\n  backend \"s3\" {\n    use_lockfile = true\n  }",
        "1\n  precondition {\n    condition = strcontains(\"a\", \"b\")\n    error_message = \"No.\"\n  }",
        "element(var.names, -1)\n}\nvariable \"names\" {\n  default = [\"a\"]",
    ] {
        let (code, report) = verify(&home, value, &["--terraform", "1.3.9"]);
        assert_eq!((code, status(&report)), (1, &json!("broken")), "{value}");
        assert_eq!(report["verified"][0]["doubt"], "beyond_validate");
    }
}

#[test]
fn the_copy_holds_what_the_module_reads_outside_its_folder_and_no_more() {
    let home = Repo::new();
    let has_files = "test -f ../shared/a.json -a -f ../policies/b.json -a ! -e ../shared/other.json";
    install(&home, "bin/terraform", "Terraform v1.3.9", has_files);
    let value = r#"[file("${path.module}/../shared/a.json"), file("../policies/${terraform.workspace}.json")]"#;
    assert_eq!(outcomes(&verify(&home, value, &["--terraform", "1.3.9"]).1), ["terraform 1.3.9 supported"]);
}

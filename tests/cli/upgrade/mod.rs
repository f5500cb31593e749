//! `tfcheck upgrade`: its table and work list. `rewrites.rs` and `writing.rs` have what `--fix` does.

mod rewrites;
mod writing;

use std::fs;

use serde_json::{Value, json};

use crate::repo::Repo;

const TARGETS: [&str; 7] = ["upgrade", "--terraform", "1.15.5", "--opentofu", "1.11.5", "--provider", "aws=6.0"];
const OLD_EIP: &str = "resource \"aws_eip\" \"nat\" {\n  vpc = true\n}\n";

fn read(repo: &Repo, path: &str) -> String {
    fs::read_to_string(repo.path().join(path)).unwrap()
}

fn requiring(provider: &str, constraint: &str) -> String {
    format!(
        "terraform {{\n  required_providers {{\n    {provider} = {{\n      source  = \"hashicorp/{provider}\"\n      version = \"{constraint}\"\n    }}\n  }}\n}}\n"
    )
}

fn stack(constraint: &str, backend: &str) -> String {
    format!(
        "terraform {{\n  required_version = \"{constraint}\"\n\n  backend \"s3\" {{\n    bucket = \"state\"\n{backend}  }}\n}}\n"
    )
}

/// Each module's path with its cells, which are in the order of the targets' names.
fn table(report: &Value) -> Vec<String> {
    let row = |module: &Value| {
        let cells = module["targets"].as_object().into_iter().flatten().map(|(_, cell)| cell.as_str().unwrap());
        format!("{}: {}", module["path"].as_str().unwrap(), cells.collect::<Vec<_>>().join(" "))
    };
    report["modules"].as_array().unwrap().iter().map(row).collect()
}

fn estate() -> Repo {
    let repo = Repo::new();
    repo.write("app/main.tf", stack(">= 1.5", "")).write("app/.terraform-version", "\u{feff}1.5.7\r\n");
    repo.write("db/main.tf", stack("~> 1.5.0", ""));
    repo.write("dns/main.tf", stack(">= 1.5", "\n    role_arn     = \"arn\" # shared\n    session_name = \"ci\"\n"));
    repo.write("jobs/main.tf", stack(">= 1.5", "") + "action \"local_command\" \"a\" {}\n");
    repo.write("net/main.tf", stack(">= 1.5", "") + "module \"nat\" {\n  source = \"../modules/nat\"\n}\n");
    repo.write("net/versions.tf", requiring("aws", "~> 5.20"));
    repo.write(
        "net/.terraform.lock.hcl",
        "provider \"registry.terraform.io/hashicorp/aws\" {\n  version = \"5.31.0\"\n}\n",
    );
    repo.write("modules/nat/main.tf", format!("{OLD_EIP}\n{}", OLD_EIP.replace("nat", "spare")));
    repo
}

#[test]
fn an_estate_gets_a_table_and_a_work_list() {
    let repo = estate();
    let run = repo.run(&TARGETS);
    assert_eq!(run.code, 1);
    insta::assert_snapshot!("estate_terminal", run.stdout);
    insta::assert_snapshot!("estate_markdown", repo.run(&[&TARGETS[..], &["--format", "markdown"]].concat()).stdout);
    assert_eq!(
        repo.report(&TARGETS)["modules"][5]["targets"],
        json!({"terraform 1.15.5": "ready", "opentofu 1.11.5": "ready", "hashicorp/aws 6.0.0": "code"})
    );
}

#[test]
fn fix_leaves_only_what_people_and_init_must_do() {
    let repo = estate();
    let fix = [&TARGETS[..], &["--fix"]].concat();
    insta::assert_snapshot!("estate_fixed", repo.run(&fix).stderr);
    assert_eq!(
        table(&repo.report(&TARGETS)),
        [
            "app: ready ready",
            "db: ready ready",
            "dns: ready ready",
            "jobs: code ready",
            "modules/nat: ready ready ready",
            "net: constraint ready ready"
        ]
    );
    assert_eq!(read(&repo, "app/.terraform-version"), "\u{feff}1.15.5\r\n");
    let role = "\n    assume_role = {\n      role_arn     = \"arn\" # shared\n      session_name = \"ci\"\n    }\n";
    assert_eq!(read(&repo, "dns/main.tf"), stack(">= 1.6", role));
    assert_eq!(read(&repo, "net/versions.tf"), requiring("aws", "~> 6.0"));
    assert_eq!(repo.run(&fix).stderr, "", "a second run changed something");
}

#[test]
fn with_no_target_it_takes_the_newest_of_what_is_in_use() {
    let repo = Repo::new();
    repo.write("main.tf", format!("{OLD_EIP}resource \"acme_thing\" \"a\" {{}}\n")).write(".opentofu-version", "1.9.1");
    let report = repo.report(&["upgrade"]);
    let names = report["targets"].as_array().unwrap().iter().map(|it| it.as_str().unwrap().split(' ').next().unwrap());
    assert_eq!(Vec::from_iter(names), ["opentofu", "hashicorp/aws"]);
    assert_eq!(table(&report), [".: code constraint"]);
    assert!(repo.run(&["upgrade"]).stderr.contains("no release of `hashicorp/acme` is recorded"));
    assert_eq!(repo.run(&["upgrade", "--provider", "awz=6.0"]).code, 2);
}

#[test]
fn what_was_not_seen_is_never_ready() {
    let repo = Repo::new();
    repo.write("remote/main.tf", "module \"vpc\" {\n  source = \"acme/vpc/aws\"\n}\n");
    repo.write("broken/main.tf", "resource \"aws_eip\" \"a\" {}\n").write("broken/more.tf", "locals {");
    repo.write("other/main.tf", "resource \"acme_thing\" \"a\" {}\n");
    let report = repo.report(&["upgrade", "--provider", "aws=6.0", "--provider", "acme=2.0"]);
    assert_eq!(table(&report), ["broken: unknown", "other: unknown", "remote: unknown unknown"]);
    assert_eq!(report["verdict"], "warn");
}

#[test]
fn a_backend_file_is_read_too() {
    let repo = Repo::new();
    repo.write("main.tf", stack(">= 1.5", "")).write("env/prod.tfbackend", "key = \"k\"\nrole_arn = \"arn\"\n");
    let report = repo.report(&["upgrade", "--terraform", "1.15", "--fix"]);
    assert_eq!(table(&report), [".: unknown"]);
    assert_eq!(
        (&report["findings"][0]["file"], &report["findings"][0]["line"]),
        (&json!("env/prod.tfbackend"), &json!(2))
    );
}

#[test]
fn a_stack_named_test_and_a_read_of_remote_state_count() {
    let repo = Repo::new();
    repo.write("envs/test/main.tf", stack(">= 1.5", "    role_arn = \"arn\"\n"))
        .write(".tfcheck.yml", "terraform: 1.5.7\n");
    let read = "data \"terraform_remote_state\" \"a\" {\n  backend = \"s3\"\n  config  = { role_arn = \"arn\" }\n}\n";
    repo.write("app/main.tf", "module \"a\" {\n  source = \"../lookup\"\n}\n").write("lookup/main.tf", read);
    assert_eq!(
        table(&repo.report(&["upgrade", "--terraform", "1.15"])),
        ["app: code", "envs/test: code", "lookup: code"]
    );
    assert!(
        repo.run(&["upgrade", "--terraform", "1.15", "--fix"])
            .stderr
            .contains("leaves the matrix in the configuration alone")
    );
}

#[test]
fn a_role_in_terragrunts_remote_state_counts() {
    let repo = Repo::new();
    let state =
        |role: &str| format!("remote_state {{\n  backend = \"s3\"\n  config  = {{ key = \"k\", {role} }}\n}}\n");
    repo.write("old/terragrunt.hcl", state("role_arn = \"arn\"")).write("old/main.tf", "");
    repo.write("new/terragrunt.hcl", state("assume_role = { role_arn = \"arn\" }")).write("new/main.tf", "");
    assert_eq!(table(&repo.report(&["upgrade", "--terraform", "1.15"])), ["new: ready", "old: code"]);
    assert_eq!(table(&repo.report(&["upgrade", "--terraform", "1.9"])), ["new: ready", "old: ready"]);
}

#[test]
fn a_pin_stays_while_a_stack_under_it_needs_people() {
    let repo = Repo::new();
    repo.git(&["init", "-q"]).write(".terraform-version", "1.2.9\n").write("fine/main.tf", stack("~> 1.2.0", ""));
    repo.write("stuck/main.tf", "terraform {\n  backend \"swift\" {}\n}\n");
    repo.write("apart/main.tf", stack("1.2.9", "")).write("apart/.tool-versions", "terraform 1.2.9\n");
    repo.run(&["upgrade", "--terraform", "1.15.5", "--fix"]);
    assert_eq!(read(&repo, ".terraform-version"), "1.2.9\n");
    assert_eq!(read(&repo, "fine/main.tf"), stack("~> 1.2.0", ""));
    assert_eq!(read(&repo, "apart/main.tf"), stack("1.15.5", ""));
    assert_eq!(read(&repo, "apart/.tool-versions"), "terraform 1.15.5\n");
}

#[test]
fn nothing_is_rewritten_under_a_constraint_that_cannot_be_raised() {
    let repo = Repo::new();
    let generated = |code: String| format!("// GENERATED AUTOMATICALLY DO NOT EDIT\n{code}");
    repo.write("a/versions.tf", generated(requiring("aws", "~> 4.0"))).write("a/main.tf", OLD_EIP);
    repo.write("b/backend.tf", generated(stack(">= 1.5", "    role_arn = \"arn\"\n")))
        .write("b/.terraform-version", "1.5.7");
    let run = repo.run(&["upgrade", "--terraform", "1.15", "--provider", "aws=6.0", "--fix"]);
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
}

#[test]
fn a_workflow_pins_through_its_env_or_with_a_range() {
    let step = |version: &str| {
        format!("      - {{uses: hashicorp/setup-terraform@v3.1.5, with: {{terraform_version: \"{version}\"}}}}\n")
    };
    let workflow = |in_env: &str, minor: &str| {
        let steps = [step("${{ env.TF }}"), step(minor), step(">=1.3.0 <1.6.0"), step("^1.5")].concat();
        format!("env:\n  TF: {in_env}\njobs:\n  plan:\n    steps:\n{steps}")
    };
    let repo = Repo::new();
    repo.write("main.tf", stack(">= 1.5", "")).write(".github/workflows/a.yml", workflow("1.5.7", "1.5"));
    let report = repo.report(&["upgrade", "--terraform", "1.15.5", "--fix"]);
    assert_eq!(read(&repo, ".github/workflows/a.yml"), workflow("1.5.7", "1.5"));
    let lines = report["findings"].as_array().unwrap().iter().map(|finding| finding["line"].as_u64().unwrap());
    assert_eq!(Vec::from_iter(lines), [2, 7, 8]);

    let without_range = |text: String| text.replace(&step(">=1.3.0 <1.6.0"), "");
    repo.write(".github/workflows/a.yml", without_range(workflow("1.5.7", "1.5")));
    assert_eq!(repo.run(&["upgrade", "--terraform", "1.15.5", "--fix"]).code, 0);
    assert_eq!(read(&repo, ".github/workflows/a.yml"), without_range(workflow("1.15.5", "1.15")));
}

#[test]
fn the_move_to_opentofu_keeps_the_pinned_terraform_working() {
    let repo = Repo::new();
    repo.write("main.tf", stack("~> 1.5.0", "")).write(".terraform-version", "1.5.7");
    repo.run(&["upgrade", "--opentofu", "1.11.5", "--fix"]);
    assert_eq!(read(&repo, "main.tf"), stack(">= 1.5.7, < 1.12", ""));
}

#[test]
fn no_fix_refuses_a_release_that_was_asked_for() {
    let repo = Repo::new();
    let code = format!("{}\n{OLD_EIP}", requiring("aws", ">= 5.20"));
    repo.write("main.tf", &code).run(&["check", "--provider", "aws=6.0", "--fix"]);
    assert!(!read(&repo, "main.tf").contains("< 6"));

    let region = "data \"aws_region\" \"a\" {}\n\noutput \"a\" {\n  value = data.aws_region.a.name\n}\n";
    repo.write("main.tf", requiring("aws", "~> 5.20") + region).run(&[
        "upgrade",
        "--provider",
        "aws=5.100,6.0",
        "--fix",
    ]);
    assert_eq!(read(&repo, "main.tf"), requiring("aws", ">= 5.100, < 7.0") + region);

    let code = stack(">= 1.3", "") + "output \"a\" {\n  value = strcontains(\"ab\", \"b\")\n}\n";
    repo.write("main.tf", &code).run(&["check", "--terraform", "1.4.7", "--fix"]);
    assert_eq!(read(&repo, "main.tf"), code);
}

#[test]
fn check_puts_no_tick_beside_a_module_with_an_error() {
    let repo = estate();
    let run = repo.run(&["check", "--terraform", "1.5.7", "--provider", "aws=6.0"]);
    for line in ["✗ net ", "✗ modules/nat ", "✓ db "] {
        assert!(run.stdout.contains(line), "{}", run.stdout);
    }
}

#[test]
fn a_report_holds_none_of_the_code() {
    let repo = Repo::new();
    repo.write(
        "main.tf",
        "resource \"helm_release\" \"a\" {\n  set {\n    name  = \"pin\"\n    value = \"plain-words\"\n  }\n}\n",
    );
    for rest in [["--format", "json"], ["--format", "sarif"], ["--format", "markdown"], ["--fix", "--format=terminal"]]
    {
        let run = repo.run(&[&["upgrade", "--provider", "helm=3.1"], &rest[..]].concat());
        let said = run.stdout + &run.stderr;
        assert!(said.contains("helm_release.set") && !said.contains("plain-words"), "{said}");
    }
}

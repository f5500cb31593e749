//! `tfcheck run` with real engines and Terragrunt. `.ci/run` installs them, and runs these tests.
//!
//! `TFCHECK_TEST_ENGINE` names the engine. The stacks use no provider, so nothing is downloaded.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::sys::signal::Signal;

use super::{Site, report_of, signal, statuses, wait_for};
use crate::repo::Run;

pub fn real_site() -> Site {
    let mut site = Site::new();
    let engine = which::which(std::env::var("TFCHECK_TEST_ENGINE").unwrap_or("terraform".into())).unwrap();
    std::fs::remove_file(site.file("bin/terraform")).unwrap();
    std::os::unix::fs::symlink(engine, site.file("bin/terraform")).unwrap();
    let home = site.outside.path().display().to_string();
    site.set("HOME", &home).set("CHECKPOINT_DISABLE", "1").set("TG_TF_PATH", "terraform");
    site
}

/// A resource whose creation says that it has begun, and goes on until it is told to end.
const SLOW: &str = r#"
resource "terraform_data" "quick" {}
resource "terraform_data" "slow" {
  depends_on = [terraform_data.quick]
  provisioner "local-exec" { command = "touch $CALLS.begun; until [ -e $CALLS.go ]; do sleep 0.05; done" }
}"#;

fn cancel_apply(site: &Site) -> Vec<String> {
    let child = site.apply_command(&["--format", "json"]).spawn().unwrap();
    wait_for(&site.file("calls.begun"));
    signal(&child, Signal::SIGINT);
    let run = Run::from(child.wait_with_output().unwrap());
    assert!(run.stdout.contains("The engine stopped in good order"), "{}", run.stdout);
    site.outside.write("calls.go", "");
    statuses(&report_of(&run), "applies")
}

#[test]
#[ignore = "needs a real engine"]
fn a_week_of_an_estate() {
    let site = real_site();
    let network = |cidr: &str, more: &str| {
        let code = format!(
            "terraform {{\n  backend \"local\" {{}}\n}}\nresource \"terraform_data\" \"vpc\" {{ input = \"{cidr}\" }}\n\
             output \"name\" {{ value = \"main\" }}\n{more}"
        );
        site.repo.write("network/main.tf", code);
    };
    let app = r#"
        terraform {
          backend "local" {}
        }
        variable "size" {}
        data "terraform_remote_state" "network" {
          backend = "local"
          config  = { path = "../network/terraform.tfstate" }
        }
        resource "terraform_data" "app" { input = "${data.terraform_remote_state.network.outputs.name}-${var.size}" }"#;
    let config = "stacks: [{paths: [app], environments: ['{env}.tfvars'], workspace: '{env}', var-files: ['{env}.tfvars'], after: [network]}]";

    // Monday: the network, and then two environments that read it.
    network("10.0.0.0/16", "");
    site.review();
    assert_eq!(site.applied(&[]), ["network applied"]);
    site.repo.write("app/main.tf", app).write("app/dev.tfvars", "size = 1").write("app/prod.tfvars", "size = 4");
    site.repo.write(".tfcheck.yml", config);
    let before = site.checkout();
    assert_eq!(statuses(&site.review(), "plans"), ["network no_changes", "app/dev changes", "app/prod changes"]);
    assert_eq!(site.checkout(), before);
    assert_eq!(site.applied(&[]), ["network applied", "app/dev applied", "app/prod applied"]);
    assert!(site.state("app/terraform.tfstate.d/prod").contains("main-4"));

    // Tuesday: the code changes after its review.
    site.repo.write("app/dev.tfvars", "size = 2").write("app/prod.tfvars", "size = 8");
    site.review();
    site.repo.write("app/prod.tfvars", "size = 16");
    assert_eq!(site.applied(&["--stack", "app"]), ["app/dev applied", "app/prod not_applied"]);

    // Wednesday: an apply is cancelled. What it made is saved, and the next one does the rest on the same review.
    network("10.0.0.0/16", SLOW);
    site.review();
    assert_eq!(cancel_apply(&site), ["network failed", "app/dev not_applied", "app/prod not_applied"]);
    assert!(site.state("network").contains("\"quick\""));
    assert!(!site.repo.path().join("network/.terraform.tfstate.lock.info").exists());
    assert_eq!(site.applied(&[]), ["network applied", "app/dev applied", "app/prod applied"]);

    // Thursday night: someone has changed production by hand.
    let drifted = site.state("app/terraform.tfstate.d/prod").replace("main-16", "main-3");
    site.repo.write("app/terraform.tfstate.d/prod/terraform.tfstate", drifted);
    assert_eq!(statuses(&site.review(), "plans"), ["network no_changes", "app/dev no_changes", "app/prod changes"]);
}

#[test]
#[ignore = "needs a real engine and Terragrunt"]
fn terragrunt_applies_no_mock_and_keeps_each_state() {
    let site = real_site();
    let unit = |more: &str, output: &str| {
        let state = "remote_state {\n  backend = \"local\"\n  generate = { path = \"backend.tf\", if_exists = \"overwrite\" }\n  \
                     config = { path = \"${get_terragrunt_dir()}/terraform.tfstate\" }\n}";
        let mocks = "mock_outputs = { id = \"mock\", later = \"mock\" }";
        let dependency = format!("dependency \"vpc\" {{\n  config_path = \"../vpc\"\n  {mocks}\n  {more}\n}}");
        site.repo.write(
            "app/terragrunt.hcl",
            format!("{state}\n{dependency}\ninputs = {{ vpc = dependency.vpc.outputs.{output} }}"),
        );
    };
    let app = "variable \"vpc\" {}\nresource \"terraform_data\" \"app\" { input = var.vpc }\n";
    // This unit has no backend, so its state lies in Terragrunt's cache.
    site.repo
        .write("vpc/terragrunt.hcl", "")
        .write("vpc/main.tf", "output \"id\" { value = \"vpc-1\" }")
        .write("app/main.tf", app);
    unit("", "id");
    let before = site.checkout();
    let alone = report_of(&site.run(&["plan", "--stack", "app", "--format", "json"]));
    assert_eq!(alone["plans"][0]["partial"][0], "mock-outputs");
    assert!(site.review()["plans"][1]["partial"].is_null());
    assert_eq!(site.checkout(), before);
    assert!(site.apply(&["--stack", "app"]).stdout.contains("its plan rests on the mock outputs"));
    site.outside.write("reviewed.json", site.run(&["plan", "--stack", "vpc", "--format", "json"]).stdout);
    site.repo.write("app/main.tf", format!("{app}{SLOW}"));
    assert_eq!(site.applied(&["--stack", "vpc"]), ["vpc applied", "app not_applied"]);

    assert_eq!(statuses(&site.review(), "plans"), ["vpc no_changes", "app changes"]);
    assert_eq!(cancel_apply(&site), ["vpc applied", "app failed"]);
    assert!(site.state("app").contains("\"quick\""));

    let merges = "mock_outputs_merge_strategy_with_state = \"shallow\"";
    unit(merges, "id");
    assert!(site.review()["plans"][1]["partial"].is_null());
    unit(merges, "later");
    assert_eq!(site.review()["plans"][1]["partial"][0], "mock-outputs");
}

#[test]
#[ignore = "needs a real engine"]
fn a_state_that_the_backend_refuses_is_kept() {
    let (site, server) = (real_site(), tiny_http::Server::http("127.0.0.1:0").unwrap());
    let backend = format!("backend \"http\" {{\n  address = \"http://{}\"\n  retry_max = 0\n}}", server.server_addr());
    let was_written = Arc::new(AtomicBool::new(false));
    let written = was_written.clone();
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let is_read = *request.method() == tiny_http::Method::Get;
            written.fetch_or(!is_read, Ordering::SeqCst);
            request.respond(tiny_http::Response::empty(if is_read { 404 } else { 403 })).unwrap();
        }
    });
    let code = format!("terraform {{\n{backend}\n}}\nresource \"terraform_data\" \"made\" {{}}");
    site.repo.write("app/main.tf", &code).write("unit/main.tf", &code).write("unit/terragrunt.hcl", "");
    site.review();
    assert!(!was_written.load(Ordering::SeqCst));
    let shown = site.apply(&[]).stdout;
    for folder in ["app", "unit"] {
        assert!(shown.contains(&format!("The only copy is `{folder}/errored.tfstate`")), "{shown}");
        assert!(
            std::fs::read_to_string(site.repo.path().join(folder).join("errored.tfstate"))
                .unwrap()
                .contains("\"made\"")
        );
    }
}

#[test]
#[ignore = "needs a real engine that knows ephemeral variables"]
fn ephemeral_variables_reach_the_apply() {
    let mut site = real_site();
    let code = r#"
        terraform {
          backend "local" {}
        }
        variable "from_file" { ephemeral = true }
        variable "from_secret" { ephemeral = true }
        resource "terraform_data" "app" {
          provisioner "local-exec" { command = "echo app got ${var.from_file} ${var.from_secret} >>$CALLS" }
        }"#;
    site.repo
        .write("app/main.tf", code)
        .write("app/x.tfvars", "from_file = \"one\"")
        .write(".tfcheck.yml", "stacks: [{var-files: [x.tfvars]}]");
    site.set("TFCHECK_SECRETS", "TF_VAR_from_secret=violet-otter").review();
    assert_eq!(site.applied(&[]), ["app applied"]);
    assert_eq!(site.calls("got"), ["app got one violet-otter"]);
}

//! Previews with real engines and Terragrunt. `scripts/check-previews` tries the many ways to read an output.

use serde_json::Value;

use super::real::real_site;
use super::{Site, report_of};
use crate::downstream::remote_state;

const NET: &str = "data.terraform_remote_state.net.outputs";

/// A stack whose `id` is unknown in a plan that changes its `cidr`.
fn network(cidr: &str) -> String {
    format!(
        r#"resource "terraform_data" "vpc" {{ triggers_replace = {cidr} }}
        output "id" {{ value = terraform_data.vpc.id }}
        output "cidr" {{ value = {cidr} }}
        output "name" {{ value = "main" }}
        output "word" {{
          value     = "violet-otter-${{terraform_data.vpc.id}}"
          sensitive = true
        }}
        "#
    )
}

fn resource(name: &str, arguments: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n{}\n}}\n", arguments.replace("NET", NET))
}

impl Site {
    /// Plans one stack and its readers, and keeps the report as the review.
    fn preview(&self, stack: &str) -> Value {
        // Terragrunt refreshes its cache in the checkout where a state lies in it.
        let files = || {
            let mut files = self.checkout();
            files.retain(|path, _| !path.iter().any(|part| part == ".terragrunt-cache"));
            files
        };
        let before = files();
        let run = self.run(&["plan", "--stack", stack, "--format", "json"]);
        assert!(files() == before);
        assert!(!run.stdout.contains("violet-otter"), "{}", run.stdout);
        self.outside.write("reviewed.json", &run.stdout);
        report_of(&run)
    }

    fn apply_all(&self) {
        let report = self.review();
        let applied = self.applied(&[]);
        assert!(applied.iter().all(|it| it.ends_with(" applied")), "{applied:?} {report}");
    }
}

/// Each change as its stack, action and address.
fn changes(report: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let of_plan = |plan: &Value| -> Vec<String> {
        let resources = plan["resources"].as_array().unwrap().iter();
        resources.map(|it| [&plan["name"], &it["action"], &it["address"]].map(text).join(" ")).collect()
    };
    report["plans"].as_array().unwrap().iter().flat_map(of_plan).collect()
}

#[test]
#[ignore = "needs a real engine"]
fn a_chain_is_previewed_judged_and_applied_on_one_review() {
    let site = real_site();
    let read = remote_state("net", "net", "");
    let passes_on =
        format!("output \"id\" {{ value = terraform_data.db.id }}\noutput \"word\" {{ value = {NET}.word }}");
    let place = resource("place", "input = [path.cwd, abspath(path.module), file(\"../note.txt\")]");
    let json = format!(r#"{{"resource": {{"terraform_data": {{"json": {{"input": "${{{NET}.id}}"}}}}}}}}"#);
    site.repo
        .write("note.txt", "hello")
        .write("net/main.tf", network("1"))
        .write("db/main.tf", [read.clone(), resource("db", "triggers_replace = NET.id"), place, passes_on].concat())
        .write("app/main.tf", remote_state("net", "db", "") + &resource("app", "input = NET.word"))
        .write("app/more.tf.json", json)
        .write("idle/main.tf", read + &resource("idle", "input = NET.name"))
        .write(".tfcheck.yml", "protect: [terraform_data.db]\nrules: {constraint-missing: off}");
    site.apply_all();

    site.repo.write("net/main.tf", network("2"));
    site.preview("net");
    let comment = site.run(&["plan", "--stack", "net", "--format", "markdown"]).stdout;
    insta::assert_snapshot!(comment.split("#### Plans").next().unwrap());
    assert_eq!(site.applied(&["--stack", "net"]), ["net not_applied", "db not_applied", "app not_applied"]);
    let run = site.apply(&["--stack", "net", "--allow-destroy", "--format", "json"]);
    assert!(run.code == 0 && !run.stdout.contains("violet-otter"), "{}", run.stdout);
    assert_eq!(report_of(&run)["applies"].as_array().unwrap().len(), 3);
    assert!(changes(&site.review()).is_empty());
}

#[test]
#[ignore = "needs a real engine"]
fn each_environment_reads_its_own_upstream() {
    let site = real_site();
    let app = remote_state("net", "net", "workspace = terraform.workspace")
        .replace("path = \"../net/terraform.tfstate", "workspace_dir = \"../net/terraform.tfstate.d");
    site.repo
        .write("net/main.tf", network("var.cidr") + "variable \"cidr\" {}")
        .write("net/dev.tfvars", "cidr = 1")
        .write("net/prod.tfvars", "cidr = 2")
        .write("app/main.tf", app + &resource("app", "input = NET.cidr"))
        .write(
            ".tfcheck.yml",
            "stacks: [{environments: [dev, prod], workspace: '{env}'}, {paths: [net], var-files: ['{env}.tfvars']}]",
        );
    site.apply_all();
    site.repo.write("net/prod.tfvars", "cidr = 3");
    let report = site.preview("net");
    assert_eq!(changes(&report), ["net/prod replace terraform_data.vpc", "app/prod update terraform_data.app"]);
    assert_eq!(report["plans"][2]["upstream"][0], "net/prod");
}

#[test]
#[ignore = "needs a real engine"]
fn a_stack_that_cannot_be_previewed_is_not_applied_until_it_is_reviewed() {
    let site = real_site();
    let db = resource("db", "count = NET.id == \"\" ? 0 : 1\ninput = NET.id");
    site.repo.write("net/main.tf", network("1"));
    site.apply_all();
    site.repo
        .write(
            "db/main.tf",
            remote_state("net", "net", "") + &db + "output \"id\" { value = terraform_data.db[0].output }",
        )
        .write("app/main.tf", remote_state("net", "db", "") + &resource("app", "input = NET.id"))
        .write(".tfcheck.yml", "rules: {constraint-missing: off}");
    site.apply_all();

    site.repo.write("net/main.tf", network("2"));
    assert_eq!(site.preview("net")["verdict"], "warn");
    let comment = site.run(&["plan", "--stack", "net", "--format", "markdown"]).stdout;
    let applied = site.apply(&["--stack", "net", "--format", "json"]);
    let faults = report_of(&applied)["applies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}\n", it["name"], it["fault"]))
        .collect::<String>();
    insta::assert_snapshot!(format!("{}{faults}", comment.split("<details").next().unwrap()));
    site.preview("db");
    assert_eq!(site.applied(&["--stack", "db"]), ["db applied", "app applied"]);
}

#[test]
#[ignore = "needs a real engine"]
fn a_cycle_is_previewed_once_round() {
    let site = real_site();
    let echo = format!("output \"cidr\" {{ value = {NET}.cidr }}");
    site.repo.write("b/main.tf", network("1")).write("a/main.tf", remote_state("net", "b", "") + &echo);
    site.apply_all();
    site.repo.write("b/main.tf", network("2") + &remote_state("net", "a", "") + &resource("back", "input = NET.cidr"));
    let report = site.preview("b");
    assert_eq!(report["plans"][1]["upstream"][0], "b");
    assert_eq!(report["plans"][0]["stale_reads"][0]["stack"], "a");
    assert_eq!(site.applied(&["--stack", "b"]), ["b applied", "a applied"]);
}

#[test]
#[ignore = "needs a real engine and Terragrunt"]
fn a_unit_is_previewed_where_the_outputs_are_known() {
    let site = real_site();
    let root = "remote_state {\n  backend = \"local\"\n  generate = { path = \"backend.tf\", if_exists = \"overwrite\" }\n  \
                config = { path = \"${get_parent_terragrunt_dir()}/${path_relative_to_include()}/terraform.tfstate\" }\n}";
    let module = format!("variable \"given\" {{}}\n{}", resource("app", "input = var.given"));
    let shared = "include { path = find_in_parent_folders(\"root.hcl\") }\nterraform { source = \"../modules/app\" }\n";
    let unit = |start: &str, mocks: &str, output: &str| {
        let inputs =
            format!("inputs = {{ given = \"${{dependency.net.outputs.{output}}} ${{get_terragrunt_dir()}}\" }}");
        format!("{start}dependency \"net\" {{\n  config_path = \"../net\"\n  {mocks}\n}}\n{inputs}\n")
    };
    site.repo
        .write("root.hcl", root)
        .write("modules/app/main.tf", &module)
        .write("net/terragrunt.hcl", "")
        .write("net/main.tf", network("1"))
        .write("cached/main.tf", &module)
        .write("cached/terragrunt.hcl", unit("", "", "cidr"))
        .write("mocked/terragrunt.hcl", unit(shared, "mock_outputs = { cidr = \"mock\" }", "cidr"));
    site.apply_all();
    site.repo.write("unknown/terragrunt.hcl", unit(shared, "", "word"));
    site.apply_all();

    site.repo.write("net/main.tf", network("2"));
    let report = site.preview("net");
    let expected =
        ["net replace terraform_data.vpc", "cached update terraform_data.app", "mocked update terraform_data.app"];
    assert_eq!(changes(&report), expected);
    assert!(report["plans"][2]["partial"].is_null() && report["plans"][3]["stale_reads"][0]["obstacle"].is_string());
    assert_eq!(
        site.applied(&["--stack", "net"]),
        ["net applied", "cached applied", "mocked applied", "unknown not_applied"]
    );
}

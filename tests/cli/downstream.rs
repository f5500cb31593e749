//! What a change does to the stacks that read its outputs, where a team makes its own plans.

use serde_json::{Value, json};

use crate::repo::{Repo, fixture};

const NET: &str = "data.terraform_remote_state.net";
const BACKEND: &str = "terraform {\n  required_version = \">= 1.4\"\n  backend \"local\" {}\n}\n";

/// A block that reads the state of a folder.
pub fn remote_state(name: &str, folder: &str, more: &str) -> String {
    let config = format!("config = {{ path = \"../{folder}/terraform.tfstate\" }}");
    format!("data \"terraform_remote_state\" \"{name}\" {{\n  backend = \"local\"\n  {config}\n  {more}\n}}\n")
}

fn plan_of(outputs: Value) -> String {
    json!({"format_version": "1.2", "terraform_version": "1.15.5", "planned_values": {}, "output_changes": outputs})
        .to_string()
}

fn of_rule<'r>(report: &'r Value, rule: &str) -> Vec<&'r Value> {
    report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule).collect()
}

#[test]
fn a_removed_output_is_missing_only_where_a_plan_would_surely_fail() {
    let uses = |value: &str| format!("resource \"terraform_data\" \"x\" {{\n  input = {value}\n}}\n");
    let plain = |value: &str| remote_state("net", "net", "") + &uses(value);
    let both = remote_state("net", "${each.key}", "for_each = toset([\"net\", \"other\"])");
    let switch = "variable \"on\" { default = false }\n";
    let child = "module \"m\" {\n  source = \"../modules/m\"\n  net = NET.outputs\n}\n";
    let readers = [
        ("fails-plain", plain("NET.outputs.gone")),
        ("fails-index", plain("\"x-${NET.outputs[\"gone\"]}\"")),
        ("fails-local", plain("local.net.gone") + "locals { net = NET.outputs }"),
        ("fails-module", plain("1") + child),
        ("fails-count", remote_state("net", "net", "count = 1") + &uses("NET[0].outputs.gone")),
        ("fails-key", both.clone() + &uses("NET[\"net\"].outputs.gone")),
        ("fails-loop", both.clone() + &uses("[for it in NET : it.outputs.gone]")),
        ("fails-chosen", plain("var.on ? 1 : NET.outputs.gone") + switch),
        ("fails-other-default", remote_state("net", "net", "defaults = { kept = 1 }") + &uses("NET.outputs.gone")),
        ("kept", plain("NET.outputs.kept")),
        ("all", plain("NET.outputs")),
        ("try", plain("try(NET.outputs.gone, null)")),
        ("try-local", plain("try(local.net.gone, null)") + "locals { net = NET.outputs }"),
        ("can", plain("can(NET.outputs.gone) ? NET.outputs.gone : null")),
        ("lookup", plain("lookup(NET.outputs, \"gone\", null)")),
        ("merge", plain("merge({ gone = 1 }, NET.outputs).gone")),
        ("defaults", remote_state("net", "net", "defaults = { gone = 1 }") + &uses("NET.outputs.gone")),
        ("other-key", both + &uses("NET[\"other\"].outputs.gone")),
        ("not-chosen", plain("var.on ? NET.outputs.gone : 1") + switch),
        ("no-instance", plain("NET.outputs.gone\n  count = var.on ? 1 : 0") + switch),
    ];
    let repo = Repo::new();
    let output = |name: &str| format!("output \"{name}\" {{ value = 1 }}\n");
    for side in ["base", "head"] {
        repo.write(&format!("{side}/other/main.tf"), format!("{BACKEND}{}", output("gone")));
        repo.write(&format!("{side}/net/main.tf"), format!("{BACKEND}{}", output("kept")));
        repo.write(&format!("{side}/modules/m/main.tf"), format!("variable \"net\" {{}}\n{}", uses("var.net.gone")));
        for (name, code) in &readers {
            repo.write(&format!("{side}/{name}/main.tf"), format!("{BACKEND}{}\n", code.replace("NET", NET)));
        }
    }
    repo.write("base/net/gone.tf", output("gone"));
    let report = repo.report(&["check", "head", "--base", "base"]);
    let found = of_rule(&report, "output-missing");
    let mut failing: Vec<&str> = readers.iter().map(|(name, _)| *name).filter(|it| it.starts_with("fails")).collect();
    failing.sort_unstable();
    assert_eq!(Vec::from_iter(found.iter().map(|finding| finding["module"].as_str().unwrap())), failing);
    let in_module = found.iter().find(|finding| finding["module"] == "fails-module").unwrap();
    assert_eq!((&in_module["file"], &in_module["line"]), (&json!("modules/m/main.tf"), &json!(3)));
}

#[test]
fn a_stale_plan_is_not_called_unchanged_and_names_what_the_value_reaches() {
    let repo = Repo::new();
    let app = r#"
locals { net = NET.outputs }
module "db" {
  source = "./db"
  zone   = local.net.zone
  name   = local.net.name
}
resource "aws_route53_record" "db" { records = [module.db.address] }
resource "aws_sqs_queue" "jobs" { name = module.db.name }
resource "terraform_data" "guarded" { input = lookup(local.net, "zone", "") }
"#;
    let db = r#"
variable "zone" {}
variable "name" {}
resource "aws_db_instance" "main" { availability_zone = var.zone }
output "address" { value = aws_db_instance.main.address }
output "name" { value = var.name }
"#;
    let read = format!("{BACKEND}{}", remote_state("net", "net", ""));
    let zone = json!({"zone": {"actions": ["update"], "before": "a", "after": "b"}});
    repo.write("net/main.tf", format!("{BACKEND}output \"zone\" {{ value = \"b\" }}"))
        .write("app/main.tf", format!("{read}{}", app.replace("NET", NET)))
        .write("app/db/main.tf", db)
        .write("dns/main.tf", format!("{read}output \"name\" {{ value = {NET}.outputs.name }}"))
        .write("unplanned/main.tf", format!("{read}output \"zone\" {{ value = {NET}.outputs.zone }}"))
        .write("net/plan.json", plan_of(zone))
        .write("app/plan.json", plan_of(json!({})))
        .write("dns/plan.json", plan_of(json!({})))
        .write(".tfcheck.yml", "protect: [terraform_data.guarded]\nrules: {constraint-missing: off}");
    let check = |format| repo.run(&["check", "--plan", "*/plan.json", "--format", format]).stdout;
    let comment = check("markdown");
    insta::assert_snapshot!(comment.split("<details><summary>5 modules").next().unwrap());

    // A job that has only the report says the same of that plan.
    let elsewhere = Repo::new();
    elsewhere.write("report.json", check("json"));
    let report = elsewhere.report(&["plan", "report.json"]);
    assert_eq!(of_rule(&report, "upstream-changed")[0]["plan"], "app");
}

#[test]
fn a_terragrunt_log_tells_of_a_unit_that_read_the_old_outputs() {
    let repo = Repo::new();
    let report =
        repo.write("plan.out", std::fs::read(fixture("merged-mock.out")).unwrap()).report(&["plan", "plan.out"]);
    let [finding] = of_rule(&report, "upstream-changed")[..] else { panic!("{report}") };
    let message = finding["message"].as_str().unwrap();
    assert!(message.starts_with("`database` was planned against the old outputs of `network`"), "{message}");
}

#[test]
fn a_plan_that_fails_on_a_removed_output_is_one_problem() {
    let repo = Repo::new();
    let reader = format!("{BACKEND}{}locals {{ a = {NET}.outputs.gone }}\n", remote_state("net", "net", ""));
    repo.write("base/net/main.tf", format!("{BACKEND}output \"gone\" {{ value = 1 }}\n"))
        .write("head/net/main.tf", BACKEND)
        .write("base/app/main.tf", &reader)
        .write("head/app/main.tf", &reader);
    let rules_with_error_on = |line: usize| {
        let error = format!("\nError: Unsupported attribute\n\n  on main.tf line {line}, in locals:\n");
        repo.write("head/app/plan.txt", error);
        let report = repo.report(&["check", "head", "--base", "base", "--plan", "app/plan.txt"]);
        assert_eq!(report["verdict"], "fail");
        ["output-missing", "plan-failed"].map(|rule| of_rule(&report, rule).len())
    };
    assert_eq!(rules_with_error_on(reader.lines().count()), [1, 0]);
    assert_eq!(rules_with_error_on(1), [1, 1]);
}

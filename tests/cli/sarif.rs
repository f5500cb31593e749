//! `--format sarif`, and the places that findings point at.

use serde_json::{Value, json};

use crate::planned::{delete, plan, replace};
use crate::repo::Repo;

fn sarif_run(repo: &Repo, args: &[&str]) -> Value {
    let log: Value = serde_json::from_str(&repo.run(&[args, &["--format", "sarif"]].concat()).stdout).unwrap();
    assert_eq!(log["version"], "2.1.0");
    log["runs"][0].clone()
}

fn place(result: &Value) -> (&str, u64) {
    let location = &result["locations"][0]["physicalLocation"];
    (location["artifactLocation"]["uri"].as_str().unwrap(), location["region"]["startLine"].as_u64().unwrap())
}

#[test]
fn a_result_has_its_rule_its_place_from_the_repositorys_root_and_its_fix() {
    let repo = Repo::new();
    let code = "terraform {\n  required_version = \">= 1.3\"\n}\noutput \"é\" { value = strcontains(\"a\", \"b\") }\n";
    repo.write(".git/HEAD", "").write("my infra/main.tf", code);
    let run = sarif_run(&repo, &["check", "my infra"]);
    let result = &run["results"][0];
    assert_eq!((&result["ruleId"], &result["level"]), (&json!("constraint-too-loose"), &json!("warning")));
    assert_eq!(place(result), ("my%20infra/main.tf", 4));
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startColumn"], 22);
    let replacement = &result["fixes"][0]["artifactChanges"][0]["replacements"][0];
    assert_eq!(replacement["deletedRegion"], json!({"byteOffset": 33, "byteLength": 8}));

    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    let rule = rules.iter().find(|rule| rule["id"] == result["ruleId"]).unwrap();
    assert_eq!(rule["help"]["markdown"], repo.run(&["explain", "constraint-too-loose"]).stdout);
}

#[test]
fn a_plan_finding_points_at_its_block_or_at_the_call_that_leads_there() {
    let repo = Repo::new();
    let calls = "module \"db\" {\n  source = \"../db\"\n}\nmodule \"far\" {\n  source = \"a/b/c\"\n}\n";
    let changes = [replace("module.db.x.main[0]"), replace("module.far.x.main"), delete("x.gone", json!({}))];
    repo.write("prod/main.tf", calls).write("db/main.tf", "\nresource \"x\" \"main\" {}\n");
    repo.write("prod/plan.json", plan(changes)).write(".tfcheck.yml", "protect: [x]");
    let expected = [("db/main.tf", 2), ("prod/main.tf", 4), ("prod", 1)];
    let run = sarif_run(&repo, &["plan", "prod/plan.json"]);
    assert_eq!(run["results"].as_array().unwrap().iter().map(place).collect::<Vec<_>>(), expected);

    // A job that has only the report keeps the places.
    let last_job = Repo::new();
    last_job
        .write("report.json", repo.report(&["plan", "prod/plan.json"]).to_string())
        .write(".tfcheck.yml", "protect: [x]");
    let run = sarif_run(&last_job, &["plan", "report.json"]);
    assert_eq!(run["results"].as_array().unwrap().iter().map(place).collect::<Vec<_>>(), expected);
}

#[test]
fn results_stay_within_githubs_limit_and_approved_ones_are_left_out() {
    let repo = Repo::new();
    repo.write("plan.json", plan((0..5_001).map(|index| delete(&format!("x.a{index}"), json!({})))));
    repo.write(".tfcheck.yml", "protect: [x]");
    let run = sarif_run(&repo, &["plan", "plan.json"]);
    assert_eq!(run["results"].as_array().unwrap().len(), 5_000);
    assert!(run["invocations"][0].to_string().contains("5000 most severe of 5001"));
    assert_eq!(sarif_run(&repo, &["plan", "plan.json", "--allow-destroy"])["results"], json!([]));
}

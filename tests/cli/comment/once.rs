//! Each thing is said once, and the top of the comment says no more than was checked.

use serde_json::{Value, json};

use super::{assert_has, assert_lacks, comment, in_view, printed};
use crate::planned::{create, delete, plan, replace, update};
use crate::repo::{Repo, findings, fixture};

fn with_drift(changes: Vec<Value>, drift: Vec<Value>) -> String {
    let mut document: Value = serde_json::from_str(&plan(changes)).unwrap();
    document["resource_drift"] = json!(drift);
    document.to_string()
}

#[test]
fn drift_that_the_plan_leaves_alone_is_one_line_and_none_with_the_rule_off() {
    let repo = Repo::new();
    repo.write("plan.json", std::fs::read(fixture("comment/drift.json")).unwrap());
    let body = comment(&repo, "plan.json");
    assert_has(&body, &["<details><summary>5 objects changed outside Terraform"]);
    assert_lacks(&body, &["attachment_count", "[!NOTE]"]);

    repo.write(".tfcheck.yml", r#"rules: {drift: "off"}"#);
    assert_lacks(
        &(comment(&repo, "plan.json") + &repo.run(&["plan", "plan.json"]).stdout),
        &["outside Terraform", "drift"],
    );
    assert_eq!(repo.report(&["plan", "plan.json"])["plans"][0]["drift"].as_array().unwrap().len(), 5);
}

#[test]
fn drift_is_shown_where_the_plan_undoes_it_or_the_object_is_gone() {
    let days = |days: u8| json!({"days": days});
    let tags = |key: &str, value: &str| json!({"tags": {key: value}});
    let changes = vec![update("x.undone", days(1), days(30)), update("x.other", tags("A", "1"), tags("A", "2"))];
    let drift = vec![
        update("x.undone", days(30), days(1)),
        update("x.other", tags("B", "1"), tags("B", "2")),
        delete("x.gone", days(1)),
    ];
    let repo = Repo::new();
    let text = repo.write("plan.json", with_drift(changes, drift)).run(&["plan", "plan.json"]).stdout;
    assert_has(&text, &["# x.undone changed outside", "# x.gone vanished", "1 object changed outside"]);
    assert_has(&text, &["finds that `x.undone` and `x.gone` changed"]);
}

#[test]
fn drift_that_widens_access_is_shown_though_the_plan_leaves_it() {
    let rule = |cidr: &str| json!({"cidr_ipv4": cidr, "ip_protocol": "tcp", "from_port": 22, "to_port": 22});
    let drift = update("aws_vpc_security_group_ingress_rule.ssh", rule("10.0.0.0/8"), rule("0.0.0.0/0"));
    let body = comment(Repo::new().write("plan.json", with_drift(Vec::new(), vec![drift])), "plan.json");
    assert_has(&in_view(&body), &["which widened access", "changed outside Terraform · widens access", "0.0.0.0/0"]);
    assert_lacks(&body, &["✅"]);
}

#[test]
fn findings_of_one_kind_are_one_item_and_errors_come_last() {
    let repo = Repo::new();
    for module in 0..30 {
        let code = "terraform {\n  required_version = \"~> 1.0\"\n}\nlocals {\n  a = strcontains(\"a\", \"b\")\n}\n";
        repo.write(&format!("m{module:02}/main.tf"), code);
    }
    repo.write("unreadable/main.tf", "locals {");
    let text = repo.run(&["check"]).stdout;
    assert_eq!(text.matches("warning[constraint-too-loose]").count(), 1);
    assert_has(&text, &["30 findings like this", "`tfcheck check --fix` applies 30 fixes"]);
    assert!(text.find("warning[").unwrap() < text.find("error[").unwrap(), "{text}");
    assert_eq!(repo.run(&["check", "--format", "markdown"]).stdout.matches("`strcontains()`").count(), 1);

    assert_eq!(findings(&repo.report(&["check"])).len(), 31);
    for format in ["terminal", "markdown"] {
        let each = repo.run(&["check", "--all-findings", "--format", format]).stdout;
        assert_eq!(in_view(&each).matches("calls `strcontains()`").count(), 30);
    }
}

#[test]
fn advice_about_an_untouched_constraint_is_folded_unless_it_blocks() {
    let repo = Repo::new();
    repo.write(
        "main.tf",
        "terraform {\n  required_version = \">= 1.0\"\n}\nlocals {\n  a = strcontains(\"a\", \"b\")\n}\n",
    );
    repo.git(&["init", "-q"]).git(&["add", "."]).git(&["commit", "-qm", "base"]);
    repo.write("more.tf", "locals {\n  b = 1\n}\n");
    let args = ["check", "--base", "HEAD", "--format", "markdown"];
    let body = repo.run(&args).stdout;
    assert_has(&body, &["no new problems found in 1 module", "1 finding about code that this change does not touch"]);
    assert_lacks(&in_view(&body), &["strcontains"]);
    assert_has(&in_view(&repo.run(&[&args[..], &["--fail-on", "warning"]].concat()).stdout), &["strcontains"]);
}

#[test]
fn a_heading_says_what_there_is_to_review() {
    assert_has(&printed([]), &["pass: no changes\n"]);
    let changes = [create("x.a", json!({"n": 1})), delete("y.b", json!({})), replace("z.c")];
    assert_has(&printed(changes), &["pass: 3 changes to review, including 1 destroy and 1 replacement\n"]);
}

#[test]
fn a_routine_replacement_is_no_loss() {
    let repo = Repo::new();
    repo.write("plan.json", plan([replace("x.task")])).write(".tfcheck.yml", "routine: [x.task]");
    let body = comment(&repo, "plan.json");
    assert_has(&body, &["1 change to review\n", "(1 routine replacement)", "x.task will be replaced · routine"]);
    assert_lacks(&body, &["Destroys and replacements"]);
}

#[test]
fn marked_changes_are_unfolded_and_first_however_long_the_plan_is() {
    let filler = || (0..3_000).map(|index| update(&format!("x.a[{index}]"), json!({"n": 0}), json!({"n": index + 1})));
    let role = |name: &str| create("x.role", json!({"name": name}));
    let repo = Repo::new();
    repo.write("plan.json", plan(filler().chain([role("reader")])));
    repo.write("report.json", repo.report(&["plan", "plan.json"]).to_string());
    repo.write("plan.json", plan(filler().chain([role("admin")])));

    let body = repo.run(&["plan", "plan.json", "--reviewed", "report.json", "--format", "markdown"]).stdout;
    let mark = "@@ x.role will be created · different since the reviewed plan @@\n+   name = \"admin\"";
    assert_has(&in_view(&body), &["Since the reviewed plan: **1 different**, 3000 as before.", mark]);

    let body = comment(repo.write(".tfcheck.yml", "review: [x.role]"), "plan.json");
    assert_has(&in_view(&body), &["@@ x.role will be created · needs review @@\n+   name = \"admin\""]);
    assert_lacks(&in_view(&body), &["x.a["]);
}

//! A diff shows the very thing that changes, and says nothing that the plan does not.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{assert_has, assert_lacks, printed, recorded};
use crate::planned::{change, create, plan, update};
use crate::repo::Repo;

fn compared(before: Value, after: Value) -> String {
    printed([update("x.a", json!({"v": before}), json!({"v": after}))])
}

#[test]
fn the_same_edit_to_different_elements_is_not_merged() {
    for files in [["flag-dev.json", "flag-prod.json"], ["flag-dev.txt", "flag-prod.txt"]] {
        let names = [r#"environment[name = "DEBUG"].value"#, r#"environment[name = "REQUIRE_AUTH"].value"#];
        assert_has(&recorded(&files), &names);
    }
    let nth = |address: &str, index: usize| {
        let before = json!([{"n": 1, "on": true}, {"n": 2, "on": true}, {"n": 3, "on": true}]);
        let mut after = before.clone();
        after[index]["on"] = json!(false);
        update(address, json!({"rule": before}), json!({"rule": after}))
    };
    assert_has(&printed([nth("x.a", 1), nth("x.b", 2)]), &["rule[1].on = true -> false", "rule[2].on = true -> false"]);
    let under = |address: &str, key: &str| {
        update(address, json!({"v": format!("{key}:\n  on: true\n")}), json!({"v": format!("{key}:\n  on: false\n")}))
    };
    assert_has(
        &printed([under("x.a", "debug"), under("x.b", "auth")]),
        &["debug.on = true -> false", "auth.on = true -> false"],
    );
}

#[test]
fn a_shared_change_names_its_element_and_a_statement_its_effect() {
    let policy = |action: &str| {
        let statements = json!([{"Effect": "Allow", "Action": "a"}, {"Effect": "Deny", "Action": action}]);
        json!({"policy": json!({"Statement": statements}).to_string()})
    };
    let text = printed(["x.a", "x.b"].map(|address| update(address, policy("b"), policy("c"))));
    assert_has(&text, &["2 resources will be updated", r#"Statement[1, Effect = "Deny"].Action = "b" -> "c""#]);
}

#[test]
fn a_block_is_named_by_its_id_in_both_forms() {
    for file in ["block.json", "block.txt"] {
        assert_has(&recorded(&[file]), &[r#"queue[id = "q2"].filter_prefix = "c/" -> "CHANGED/""#]);
    }
}

#[test]
fn an_element_of_a_set_is_one_update_wherever_the_plan_lists_it() {
    let line = r#"ingress[description = "ssh", from_port = 22].cidr_blocks = ["10.9.0.0/24"] -> ["0.0.0.0/0"]"#;
    assert_has(&recorded(&["ingress.json"]), &[&format!("{line}\n")]);
    let step = |name: &str, size: u8| json!({"name": name, "size": size});
    let text =
        compared(json!([step("a", 1), step("b", 1), step("c", 1)]), json!([step("b", 1), step("c", 1), step("a", 2)]));
    assert_has(&text, &[r#"v[name = "a"].size = 1 -> 2  # also changes position"#]);
}

#[test]
fn every_differing_part_of_a_long_value_is_shown_or_counted() {
    for file in ["long-value.json", "long-value.txt"] {
        assert_has(&recorded(&[file]), &["--workers=4", "--workers=8", "--tls-verify=true", "--tls-verify=false"]);
    }
    assert_has(&recorded(&["long-line.txt"]), &["--replicas=2\n", "--replicas=0\n"]);
    let flags = |value: u8| (0..20).map(|flag| format!("f{flag}={value} {}", "same ".repeat(20))).collect::<String>();
    assert_has(&compared(json!(flags(1)), json!(flags(2))), &["f11=2", "(8 more differences)"]);
    assert_has(&printed([create("x.a", json!({"v": "é-".repeat(200)}))]), &["… (100 more characters)"]);
}

#[test]
fn far_apart_edits_in_a_long_text_are_two_changed_lines() {
    let before: Vec<String> = (0..10_100).map(|line| format!("key{line}: {line}")).collect();
    let mut after = before.clone();
    (after[1], after[10_098]) = ("first".to_owned(), "second".to_owned());
    let text = compared(json!(before.join("\n")), json!(after.join("\n")));
    let marked: Vec<&str> = text.lines().map(str::trim).filter(|line| line.starts_with(['-', '+'])).collect();
    assert_eq!(marked, ["-     key1: 1", "+     first", "-     key10098: 10098", "+     second"]);
}

#[test]
fn base64_is_decoded_in_json_only_and_the_report_keeps_it_encoded() {
    assert_has(&recorded(&["long-value.json"]), &["user_data = base64encode(<<EOT", "+       setenforce 0"]);
    assert_lacks(&recorded(&["long-value.txt"]), &["setenforce"]);

    let [before, after] = ["echo one\nexit 0\n", "echo two\nexit 0\n"].map(|text| STANDARD.encode(text));
    let repo = Repo::new();
    repo.write("plan.json", plan([update("x.a", json!({"v": before}), json!({"v": after}))]));
    let report = repo.report(&["plan", "plan.json"]);
    let attribute = &report["plans"][0]["resources"][0]["attributes"]["v"];
    assert_eq!((&attribute["before"], &attribute["after"]), (&json!(before), &json!(after)));
    repo.write("report.json", report.to_string());
    assert_eq!(repo.run(&["plan", "report.json"]).stdout, repo.run(&["plan", "plan.json"]).stdout);
}

#[test]
fn secrets_and_masks_are_found_inside_base64_at_any_offset() {
    for indent in ["", " ", "  "] {
        let script =
            |workers: u8| STANDARD.encode(format!("{indent}pw=made-up-secret\nkey=AKIA1234\nworkers={workers}\n"));
        let mut secret = create("x.secret", json!({"value": "made-up-secret"}));
        secret["change"]["after_sensitive"] = json!({"value": true});
        let repo = Repo::new();
        repo.write("plan.json", plan([update("x.a", json!({"v": script(4)}), json!({"v": script(8)})), secret]));
        repo.write("report.json", repo.report(&["plan", "plan.json"]).to_string());
        repo.write(".tfcheck.yml", r"mask: ['AKIA\d+']");
        for (file, format) in [("plan.json", "json"), ("plan.json", "markdown"), ("report.json", "json")] {
            let text = repo.run(&["plan", file, "--format", format]).stdout;
            assert_has(&text, &["workers=8", "pw=(sensitive)"]);
            assert_lacks(&text, &["made-up-secret", "AKIA1234", &script(4)[..20]]);
        }
    }
}

#[test]
fn the_old_value_of_a_rotated_secret_is_not_decoded_into_view() {
    let script = |password: &str| json!({"v": STANDARD.encode(format!("#!/bin/sh\npw={password}\n"))});
    let mut secret = create("x.secret", json!({"value": "made-up-new"}));
    secret["change"]["after_sensitive"] = json!({"value": true});
    let text = printed([update("x.a", script("made-up-old"), script("made-up-new")), secret]);
    assert_has(&text, &["pw=(sensitive)"]);
    assert_lacks(&text, &["made-up"]);
}

#[test]
fn a_mask_for_the_encoded_string_also_hides_its_text() {
    let repo = Repo::new();
    repo.write("plan.json", plan([create("x.a", json!({"user_data": STANDARD.encode("#!/bin/sh\necho private\n")}))]));
    for mask in [r"IyEv\w+", r#"user_data = ".*""#] {
        let text = repo.write(".tfcheck.yml", format!("mask: ['{mask}']")).run(&["plan", "plan.json"]).stdout;
        assert_has(&text, &["user_data = (sensitive)"]);
    }
}

#[test]
fn what_says_nothing_stays_in_the_report_alone() {
    let before =
        json!({"zone": "a", "tags": {"Team": "web"}, "tags_all": {"Team": "web"}, "ipv6": false, "kms_key": "k"});
    let after = json!({"zone": "b", "tags": {"Team": "ops"}, "tags_all": {"Team": "ops"}});
    let repo = Repo::new();
    repo.write("plan.json", plan([change("x.a", &["delete", "create"], before, after)]));
    let text = repo.run(&["plan", "plan.json"]).stdout;
    assert_has(&text, &["kms_key", "1 empty default unset"]);
    assert_lacks(&text, &["tags_all", "ipv6"]);
    assert_has(&repo.report(&["plan", "plan.json"]).to_string(), &["tags_all", "ipv6"]);

    let default_tag = update("x.a", json!({"tags_all": {"A": "1"}}), json!({"tags_all": {"A": "2"}}));
    assert_has(&printed([default_tag]), &["tags_all"]);
}

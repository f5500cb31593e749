//! Secrets that nothing marks, and copies that have lost their mark, reach no output under the default settings.

use std::fs;

use serde_json::{Value, json};

use crate::planned::{create, plan, update};
use crate::repo::{Repo, findings, fixture};

/// Every format of one command, in a row.
fn outputs(repo: &Repo, args: &[&str]) -> String {
    let output = |format| {
        let run = repo.run(&[args, &["--format", format]].concat());
        assert!(run.code <= 1, "{}", run.stderr);
        run.stdout + &run.stderr
    };
    ["markdown", "terminal", "json", "sarif"].map(output).concat()
}

fn recorded(name: &str) -> String {
    outputs(Repo::new().write("plan.out", fs::read(fixture("secrets").join(name)).unwrap()), &["plan", "plan.out"])
}

fn printed(body: &str) -> String {
    let body: String = body.lines().map(|line| format!("      {line}\n")).collect();
    format!(
        "Terraform will perform the following actions:\n\n  # a_b.c will be updated in-place\n  \
         ~ resource \"a_b\" \"c\" {{\n{body}    }}\n\nPlan: 0 to add, 1 to change, 0 to destroy.\n"
    )
}

#[test]
fn recorded_plans_lose_their_secrets_and_keep_the_rest() {
    for (name, secret, kept) in [
        ("helm.json", "madeup-smtp", "./chart"),
        ("helm.txt", "madeup-smtp", "./chart"),
        ("manifest.txt", "bWFkZS11cC10b2tlbi", "kubernetes_manifest.token"),
        ("former.txt", "madeup-old", "terraform_data.copy"),
        ("former.txt", "73914628", "terraform_data.copy_number"),
        ("random-password.txt", "madeupRandom", "round"),
        ("json-field.out", "madeup-part", "shop/(sensitive)"),
        ("remote-state.out", "madeupRandom", "shop/(sensitive)"),
        ("variable.out", "madeup-Var1-pw", "shop/(sensitive)@db.example.com"),
        ("ordinary-word.json", "made-up-app-pass", r#""staging-db" -> "production-db""#),
        ("error.out", "madeup-Err", "postgres://(sensitive)@db.example.com: refused"),
    ] {
        let shown = recorded(name);
        assert!(!shown.contains(secret) && shown.contains(kept), "{name}: {shown}");
    }
}

fn service(password: &str) -> Value {
    json!({
        "url": format!("postgres://shop:{password}@db/orders"),
        "copy": format!("shop/{password}"),
        "env": [{"name": "SMTP_PASS", "value": &password[7..]}, {"name": "QUEUE", "value": "orders"}],
        "args": ["--api-key", format!("{password}-k")],
        "user_data": format!("#!/bin/sh\nexport TOKEN={password}-t\nstart\n"),
        "secret_key_ref": [{"secret": "payments-api", "version": "latest"}],
        "manifest": format!("kind: Secret\nstringData:\n  conn: {password}-c\n  environment: production\n"),
    })
}

#[test]
fn the_comment_shows_that_a_hidden_value_changes() {
    let repo = Repo::new();
    let changes =
        [update("a_b.old", service("madeup-One"), service("madeup-Two")), create("a_b.new", service("madeup-Six"))];
    repo.write("plan.json", plan(changes));
    insta::assert_snapshot!(repo.run(&["plan", "plan.json", "--format", "markdown"]).stdout);
}

#[test]
fn no_report_depends_on_a_hidden_value() {
    let json = |old, new| plan([update("a_b.c", service(old), service(new)), create("a_b.d", service(new))]);
    let text = |old: &str, new: &str| {
        printed(&format!(
            "~ db_password = \"{old}\" -> \"{new}\"\n~ pw = \"{}\" -> \"{}\"\n+ copy = \"a/{new}\"\n\
             ~ marked = (sensitive value)\n~ later = \"{old}-l\" -> (known after apply)\n~ gone = \"x{}x\" -> (known after apply)",
            &old[7..],
            &new[7..],
            &old[7..],
        ))
    };
    let helm = |old: &str, _: &str| {
        let metadata = json!({"values": json!({"relay": &old[7..]}).to_string()});
        let mut change =
            update("helm_release.a", json!({"values": ["a"], "metadata": metadata}), json!({"values": ["b"]}));
        change["change"]["before_sensitive"] = json!({"values": [true]});
        change["change"]["after_unknown"] = json!({"metadata": true});
        plan([change])
    };
    let forms: [&dyn Fn(&'static str, &'static str) -> String; 3] = [&json, &text, &helm];
    for form in forms {
        let report = |old, new| Repo::new().write("plan.out", form(old, new)).report(&["plan", "plan.out"]);
        assert_eq!(report("madeup-One", "madeup-Two"), report("madeup-Six", "madeup-Ten"));
    }
}

#[test]
fn reveal_undoes_a_false_hit_once_the_base_has_it_and_never_a_mark() {
    let mut change = create("a_b.c", json!({"client_token": "order-17", "other": {"ClientToken": "madeup-marked"}}));
    change["change"]["after_sensitive"] = json!({"other": {"ClientToken": true}});
    let reveal = "reveal: [client_token]";
    for (base, head, is_shown) in [
        ("", "", false),
        (reveal, reveal, true),
        ("", reveal, false),
        (reveal, "", false),
        (reveal, "overrides: [{paths: [prod], reveal: [CLIENT-TOKEN]}]", true),
        (reveal, "overrides: [{paths: [dev], reveal: [client_token]}]", false),
    ] {
        let repo = Repo::new();
        repo.write("base/.tfcheck.yml", base).write("head/.tfcheck.yml", head);
        repo.write("head/prod/plan.json", plan([change.clone()]));
        let report = repo.report(&["check", "head", "--base", "base", "--plan", "prod/plan.json"]);
        let shown = report.to_string();
        assert_eq!((shown.contains("order-17"), shown.contains("madeup")), (is_shown, false), "{base} / {head}");
        assert_eq!(findings(&report) == ["warning policy-changed"], base.is_empty() && head == reveal);
    }
}

#[test]
fn a_report_loses_what_an_earlier_job_left_in_it() {
    let repo = Repo::new();
    let values = json!({"env": [{"name": "TOKEN", "value": "madeup-One"}], "copy": "a/madeup-One"});
    repo.write("plan.json", plan([create("a_b.c", values)])).write(".tfcheck.yml", "reveal: [token]");
    let report = repo.report(&["plan", "plan.json"]).to_string();
    assert!(report.contains("madeup"));
    assert!(!outputs(Repo::new().write("report.json", report), &["plan", "report.json"]).contains("madeup"));
}

#[test]
fn an_apply_loses_the_secrets_of_its_printed_plan_and_of_its_own_errors() {
    let error = "\nError: login as madeup-One failed\n\nTried amqp://a:madeup-Two@mq with madeup-Two.\n";
    let (plan, progress) = (printed("+ db_password = \"madeup-One\""), "\na_b.c: Modifying... [id=1]\n");
    let repo = Repo::new();
    repo.write("whole.log", format!("{plan}{progress}{error}"));
    repo.write("plan.txt", &plan).write("apply.log", format!("{progress}{error}"));
    for args in [&["applied", "whole.log"][..], &["applied", "apply.log", "--plan", "plan.txt"]] {
        let shown = outputs(&repo, args);
        assert!(shown.contains("login as (sensitive) failed") && !shown.contains("madeup"), "{shown}");
    }
}

#[test]
fn an_apply_without_progress_does_not_quote_a_provisioner() {
    let log = "Error: local-exec provisioner error\n\n  with a_b.c,\n  on main.tf line 2:\n\n\
               Error running command 'login madeup-One': exit status 1.\n";
    let shown = outputs(Repo::new().write("apply.log", log), &["applied", "apply.log"]);
    assert!(shown.contains("provisioner error") && !shown.contains("madeup"), "{shown}");
}

#[test]
fn a_rotated_number_goes_wherever_it_is_an_old_value() {
    let mut changes = [
        update("a_b.marked", json!({"n": 1}), json!({"n": 86420})),
        update("a_b.copy", json!({"n": 97531}), json!({"n": 86420})),
        update("a_b.gone", json!({"n": 97531}), json!({})),
    ];
    changes[0]["change"]["after_sensitive"] = json!({"n": true});
    let shown = outputs(Repo::new().write("plan.json", plan(changes)), &["plan", "plan.json"]);
    assert!(!shown.contains("97531") && !shown.contains("86420"), "{shown}");
}

#[test]
fn a_printed_plan_loses_the_secrets_of_every_json_plan_beside_it() {
    let marked = |address, secret| {
        let mut change = create(address, json!({"a": secret}));
        change["change"]["after_sensitive"] = json!({"a": true});
        plan([change]) + "\n"
    };
    let log =
        printed("+ copy = \"madeup-One madeup-Two\"") + &marked("a_b.d", "madeup-One") + &marked("a_b.e", "madeup-Two");
    assert!(!outputs(Repo::new().write("plan.out", log), &["plan", "plan.out"]).contains("madeup"));
}

#[test]
fn a_glob_skips_a_report_of_the_plans_that_it_matches() {
    let repo = Repo::new();
    repo.write("dev.json", plan([create("a_b.c", json!({}))])).write("prod.json", plan([create("a_b.d", json!({}))]));
    let first = repo.report(&["plan", "*.json"]);
    repo.write("tfcheck.json", first.to_string());
    assert_eq!(repo.report(&["plan", "*.json"]), first);
    // A report of another stack is still read.
    repo.write("tfcheck.json", repo.report(&["plan", "test=dev.json"]).to_string());
    assert_eq!(repo.report(&["plan", "*.json"])["plans"].as_array().unwrap().len(), 3);
}

#[test]
fn the_secret_of_an_action_is_in_no_digest_and_changes_no_other() {
    let report = |secret: &str, key: &str| {
        let resource = create("a_b.c", json!({"stage": "staging", "m": {key: "a"}}));
        let mut document: Value = serde_json::from_str(&plan([resource])).unwrap();
        document["action_invocations"] = json!([{
            "address": "action.a_b.c",
            "config_values": {"env": {"stage": secret}, "m": {key: "a"}},
            "config_sensitive": {"env": true},
        }]);
        Repo::new().write("plan.json", document.to_string()).report(&["plan", "plan.json"])
    };
    assert_eq!(report("madeup-One1", "madeup-One1"), report("madeup-Two2", "madeup-Two2"));
    assert_eq!(report("madeup-One1", "plain"), report("staging", "plain"));

    let recorded = fs::read_to_string(fixture("comment/actions/plan.txt")).unwrap();
    let config = "config {\n            password = \"madeup-One1\"\n            m = {\n                \"madeup-One1\" = \"a\"\n            }\n";
    let shown = outputs(Repo::new().write("plan.txt", recorded.replace("config {\n", config)), &["plan", "plan.txt"]);
    assert!(shown.contains("password") && !shown.contains("madeup-One1"), "{shown}");
}

//! `--reviewed`: only what a report showed may be applied.

use serde_json::{Value, json};

use crate::planned::{change, create, plan, update};
use crate::repo::{Repo, findings, fixture};

fn against_first_push(plan_line: &str) -> (i32, Value) {
    let reviewed = fixture("review/reviewed.json");
    let args = ["plan", plan_line, "--reviewed", reviewed.to_str().unwrap()];
    (Repo::new().run(&args).code, Repo::new().report(&args))
}

fn line(name: &str, file: &str) -> String {
    format!("{name}={}", fixture(&format!("review/{file}")).display())
}

/// `reviewed.json` is a stored report, so this also shows that its fingerprints still match.
#[test]
fn the_reviewed_plan_passes_and_a_second_push_does_not() {
    let (code, report) = against_first_push(&line("prod", "first-push.json"));
    assert_eq!((code, &report["since"]["same"]), (0, &json!(4)));

    let (code, report) = against_first_push(&line("prod", "second-push.json"));
    let counts = ["new", "different", "same", "gone"].map(|word| report["since"][word].as_u64().unwrap());
    assert_eq!((code, counts), (1, [1, 1, 3, 0]));
    assert_eq!(findings(&report)[..2], ["error plan-differs"; 2]);
}

#[test]
fn a_stack_that_was_never_shown_passes_only_without_changes() {
    assert_eq!(against_first_push(&line("dev", "first-push.json")).0, 1);
    let repo = Repo::new();
    repo.write("plan.json", plan([]));
    assert_eq!(against_first_push(&format!("dev={}", repo.path().join("plan.json").display())).0, 0);
}

#[test]
fn fewer_changes_and_volatile_values_pass_also_through_a_report() {
    let repo = Repo::new();
    let stamped =
        |time: &str| update("x.a", json!({"tags": {"At": "0"}, "n": 1}), json!({"tags": {"At": time}, "n": 2}));
    repo.write("then.json", plan([stamped("1"), update("x.b", json!({"n": 1}), json!({"n": 2}))]));
    repo.write("now.json", plan([stamped("2")]));
    for (config, code) in [("{}", 1), ("volatile: {\"*\": [tags.At]}", 0)] {
        repo.write(".tfcheck.yml", config);
        repo.write("reviewed.json", repo.report(&["plan", "prod=then.json"]).to_string());
        repo.write("report.json", repo.report(&["plan", "prod=now.json"]).to_string());
        for now in ["prod=now.json", "report.json"] {
            assert_eq!(repo.run(&["plan", now, "--reviewed", "reviewed.json"]).code, code, "{config} {now}");
        }
    }
}

#[test]
fn a_plan_in_place_of_the_report_is_refused() {
    let repo = Repo::new();
    let run = repo.write("plan.json", plan([])).run(&["plan", "plan.json", "--reviewed", "plan.json"]);
    assert!(run.code == 2 && run.stderr.contains("must be a report"), "{}", run.stderr);
}

/// The messages of `plan-differs` for the plan `now`, after `then` was reviewed. Each has its own configuration.
fn objections([then, now]: [&str; 2], configs: [&str; 2]) -> Vec<String> {
    let repo = Repo::new();
    repo.write("then", then).write("now", now).write(".tfcheck.yml", configs[0]);
    repo.write("reviewed.json", repo.report(&["plan", "prod=then"]).to_string()).write(".tfcheck.yml", configs[1]);
    let report = repo.report(&["plan", "prod=now", "--reviewed", "reviewed.json"]);
    let differs = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "plan-differs");
    differs.map(|finding| finding["message"].as_str().unwrap().to_owned()).collect()
}

fn recorded(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

/// A plan of one change, in whose new values `"?"` is unknown.
fn with_unknowns(mut change: Value) -> String {
    fn marks(value: &mut Value) -> Value {
        match value {
            Value::Array(items) => items.iter_mut().map(marks).collect(),
            Value::Object(entries) => entries.iter_mut().map(|(key, entry)| (key.clone(), marks(entry))).collect(),
            _ if *value == "?" => json!(value.take() == "?"),
            _ => json!(false),
        }
    }
    change["change"]["after_unknown"] = marks(&mut change["change"]["after"]);
    plan([change])
}

#[test]
fn real_plans_that_differ_in_one_respect_are_refused_and_the_finding_names_it() {
    let mut messages = Vec::new();
    for [then, now] in [
        ["action-1.json", "action-2.json"],
        ["destroy-1.json", "destroy-2.json"],
        ["read-1.json", "read-2.json"],
        ["cidr-1.log", "cidr-2.log"],
        ["cidr-1.txt", "cidr-2.log"],
        ["late-1.log", "late-2.log"],
    ] {
        let [then, now] = [then, now].map(|name| recorded(&format!("review/{name}")));
        let configs = ["{}", "mask: [larkspur]"];
        assert_eq!(objections([&then, &then], configs), [""; 0]);
        messages.extend(objections([&then, &now], configs));
    }
    insta::assert_snapshot!(messages.join("\n"), @r"
    `prod` invokes `action.local_command.migrate` in another way than was reviewed: `arguments` differs.
    `prod` destroys `terraform_data.db` in another way than was reviewed: it is another object.
    `prod` reads `data.aws_iam_policy_document.app` in another way than was reviewed: `statement` differs.
    `prod` updates `terraform_data.allow` in another way than was reviewed: `input.cidr` differs.
    `prod` updates `terraform_data.allow`, which cannot be compared with the review, as one plan was read as text and the other as JSON.
    `prod` updates `terraform_data.app` in another way than was reviewed: `input.image` differs.
    ");
}

#[test]
fn an_object_whose_id_is_missing_or_partly_masked_is_still_told_from_another() {
    let destroy =
        |before: Value| plan([json!({"address": "a_b.c", "change": {"actions": ["delete"], "before": before}})]);
    for [then, now] in [
        [json!({"id": "arn:larkspur:one"}), json!({"id": "arn:larkspur:two"})],
        [json!({"name": "one"}), json!({"name": "two"})],
        [json!({"object": {"metadata": {"uid": "1"}}}), json!({"object": {"metadata": {"uid": "2"}}})],
    ] {
        let (then, now, configs) = (destroy(then), destroy(now), ["mask: [larkspur]"; 2]);
        assert_eq!(objections([&then, &then], configs), [""; 0]);
        assert_eq!(
            objections([&then, &now], configs),
            ["`prod` destroys `a_b.c` in another way than was reviewed: it is another object."]
        );
    }
}

#[test]
fn a_document_that_is_no_longer_deferred_may_not_bring_a_risk_that_the_review_lacked() {
    let document =
        |action: &str| json!({"Statement": [{"Effect": "Allow", "Action": action, "Resource": "*"}]}).to_string();
    let policy = |after: Value, unknown: Value| {
        let before = json!({"policy": document("s3:GetObject")});
        let sides = json!({"actions": ["update"], "before": before, "after": after, "after_unknown": unknown});
        json!({"address": "aws_iam_policy.app", "type": "aws_iam_policy", "change": sides})
    };
    let read = json!({"address": "data.http.document", "change": {"actions": ["read"], "after": {"url": "a"}}});
    let then = plan([read, policy(json!({}), json!({"policy": true}))]);
    let now = |action| plan([policy(json!({"policy": document(action)}), json!({}))]);
    assert_eq!(objections([&then, &now("s3:GetObjectVersion")], ["{}"; 2]), [""; 0]);
    let refused = objections([&then, &now("*")], ["{}"; 2]);
    assert!(refused.len() == 1 && refused[0].ends_with("makes it a risky change."), "{refused:?}");
}

#[test]
fn a_retry_may_update_a_new_object_in_what_is_volatile_and_in_nothing_else() {
    let values = |size: u32, at: &str| json!({"size": size, "at": at});
    let then = plan([create("a_b.c", values(1, "monday"))]);
    let now = |size| plan([update("a_b.c", values(1, "tuesday"), values(size, "friday"))]);
    let configs = ["volatile: {'*': [at]}"; 2];
    assert_eq!(objections([&then, &now(1)], configs), [""; 0]);
    assert_eq!(objections([&then, &now(2)], configs).len(), 1);
}

#[test]
fn what_was_unknown_may_become_anything_and_all_else_must_be_equal() {
    for (then, now, is_within) in [
        (json!({"a": "?", "b": 1}), json!({"a": {"k": [1]}, "b": 1}), true),
        (json!({"a": "?", "b": 1}), json!({"b": 1}), true),
        (json!({"a": "?", "b": 1}), json!({"a": 1, "b": 2}), false),
        (json!({"a": 1, "b": 1}), json!({"a": 1, "b": "?"}), false),
        (json!({"m": {"k": "?", "l": 1}}), json!({"m": {"k": 2, "l": 1}}), true),
        (json!({"m": {"k": "?", "l": 1}}), json!({"m": {"k": 2, "l": 1, "n": 1}}), false),
        (json!({"list": ["z", "?", "a"]}), json!({"list": ["z", "m", "a"]}), true),
        (json!({"list": ["m", "?"]}), json!({"list": ["z", "m"]}), false),
        (json!({"list": ["m", "?"]}), json!({"list": ["m", "n", "o"]}), false),
        (json!({"set": ["m", "?"]}), json!({"set": ["a", "m"]}), true),
        (json!({"set": ["m", "?"]}), json!({"set": ["m"]}), true),
        (json!({"set": ["m", "?"]}), json!({"set": ["a", "b"]}), false),
        (json!({"rule": [{"p": 1, "g": "?"}, {"p": 2}]}), json!({"rule": [{"p": 2}, {"p": 1, "g": "x"}]}), true),
        (json!({"rule": [{"p": 1, "g": "?"}, {"p": 2}]}), json!({"rule": [{"p": 2}, {"p": 3, "g": "x"}]}), false),
        (json!({"rule": ["?"]}), json!({"rule": [{"p": 9}]}), true),
    ] {
        let old = json!({"m": {"k": 0}, "rule": [{"p": 7}, {"p": 8}]});
        for plan in [&(|new| create("x.a", new)) as &dyn Fn(Value) -> Value, &|new| update("x.a", old.clone(), new)] {
            let found = objections([&with_unknowns(plan(then.clone())), &with_unknowns(plan(now.clone()))], ["{}"; 2]);
            assert_eq!(found.is_empty(), is_within, "{then} {now} {found:?}");
        }
    }
}

#[test]
fn a_replacement_may_turn_out_smaller_only_if_it_rested_on_an_unknown() {
    let old = |id: &str, seen: u8| json!({"id": id, "net": "a", "size": 1, "seen": seen});
    let replace = |old: Value, net: &str| {
        let mut change =
            change("x.a", &["delete", "create"], old, json!({"id": "?", "net": net, "size": 2, "seen": "?"}));
        change["change"]["replace_paths"] = json!([["net"]]);
        with_unknowns(change)
    };
    let resize =
        |size: u8| with_unknowns(update("x.a", old("1", 0), json!({"id": "1", "net": "a", "size": size, "seen": 0})));
    for (net, now, is_within) in [
        ("?", replace(old("1", 5), "b"), true),
        ("?", replace(old("2", 0), "b"), false),
        ("?", resize(2), true),
        ("?", resize(3), false),
        ("b", resize(2), false),
    ] {
        assert_eq!(objections([&replace(old("1", 0), net), &now], ["{}"; 2]).is_empty(), is_within, "{net} {now}");
    }
}

#[test]
fn an_update_may_do_less_but_not_take_out_an_item_that_was_added_since() {
    let then = plan([update("x.a", json!({"n": 1, "ips": ["a"]}), json!({"n": 2, "ips": ["a", "b"]}))]);
    for (old, is_within) in [(json!({"n": 2, "ips": ["a"]}), true), (json!({"n": 1, "ips": ["a", "c"]}), false)] {
        let now = plan([update("x.a", old, json!({"n": 2, "ips": ["a", "b"]}))]);
        assert_eq!(objections([&then, &now], ["{}"; 2]).is_empty(), is_within);
    }
}

#[test]
fn no_change_of_what_is_hidden_passes_another_value() {
    let setting = |value: &str| plan([update("x.a", json!({"v": "0"}), json!({"v": value}))]);
    for (configs, is_within) in [
        (["values: hide", "values: hide"], true),
        (["mask: [one, two]", "mask: [one, two]"], false),
        (["mask: [one|two]", "mask: [one|two, other]"], true),
        (["mask: [one]", "mask: [one, two]"], false),
        (["{}", "mask: [one|two]"], false),
        (["{}", "values: hide"], false),
        (["values: hide", "{}"], false),
        (["{}", "volatile: {\"*\": [v]}"], false),
    ] {
        assert_eq!(objections([&setting("one"), &setting("two")], configs).is_empty(), is_within, "{configs:?}");
    }
}

#[test]
fn an_output_and_the_arguments_of_a_printed_action_are_compared() {
    let printed = |argument: &str, output: &str| {
        format!(
            "Terraform will perform the following actions:\n\nPlan: 0 to add, 0 to change, 0 to destroy. Actions: 1 to \
             invoke.\n\nTerraform will invoke the following action(s):\n\n  # action.x.run will be invoked\n    action \
             \"x\" \"run\" {{\n        config {{\n            command = \"{argument}\"\n        }}\n    }}\n\nChanges to \
             Outputs:\n  + url = {output}\n"
        )
    };
    let then = printed("migrate", "\"a\"");
    assert_eq!(objections([&printed("migrate", "(known after apply)"), &then], ["{}"; 2]), [""; 0]);
    assert_eq!(objections([&then, &printed("drop", "\"b\"")], ["{}"; 2]).len(), 2);
    assert_eq!(objections([&then, &printed("migrate", "\"b\"")], ["volatile: {output.url: [value]}"; 2]), [""; 0]);
}

#[test]
fn a_report_is_the_same_whatever_a_secret_is_or_was() {
    let report = |old: &str, new: &str| {
        let mut marked = update("x.a", json!({"key": "same-as-ever"}), json!({"key": new}));
        marked["change"]["after_sensitive"] = json!({"key": true});
        let copy = update("x.b", json!({"url": format!("u:{old}@h")}), json!({"url": format!("u:{new}@h")}));
        let former_copy = update("x.c", json!({"env": {"A": old}}), json!({"env": {"A": "none"}}));
        let unmarked = create("x.d", json!({"db_password": format!("{new}-2")}));
        Repo::new().write("plan.json", plan([marked, copy, former_copy, unmarked])).report(&["plan", "plan.json"])
    };
    assert_eq!(report("Old-s3cret-0001", "New-s3cret-0002"), report("Old-s3cret-0003", "New-s3cret-0004"));
}

#[test]
fn a_report_keeps_its_digests_in_a_later_job_unless_that_masks_more() {
    let repo = Repo::new();
    repo.write("plan.json", plan([update("x.a", json!({"v": "0"}), json!({"v": "1"}))]));
    repo.write(".tfcheck.yml", "mask: [one, two]")
        .write("job.json", repo.report(&["plan", "prod=plan.json"]).to_string());
    for (mask, code) in [("mask: [one]", 0), ("mask: [three]", 1)] {
        repo.write(".tfcheck.yml", mask).write("gate.json", repo.report(&["plan", "job.json"]).to_string());
        assert_eq!(repo.run(&["plan", "prod=plan.json", "--reviewed", "gate.json"]).code, code, "{mask}");
    }
}

/// Never write this sample again: reports with such digests have been stored.
#[test]
fn the_digests_of_a_stored_report_still_match_its_plans() {
    let mut args =
        vec!["plan".to_owned(), "--reviewed".to_owned(), fixture("review/digests-v1.json").display().to_string()];
    args.extend(["first-push.json", "action-1.json", "read-1.json", "cidr-1.txt"].map(|file| line(file, file)));
    let report = Repo::new().report(&args.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(report["since"], json!({"commit": "", "new": 0, "different": 0, "same": 8, "gone": 0, "uncompared": 0}));
}

//! What a plan does not say outright: policy documents that are read during the apply, and failures without a trace.

use std::fs;

use serde_json::{Value, json};

use crate::planned::{change, create, delete, plan, update};
use crate::repo::{Repo, findings, fixture};

const PRINTED: &str = r#"
Terraform will perform the following actions:

  # data.aws_iam_policy_document.NAME will be read during apply
 <= data "aws_iam_policy_document" "NAME" {
      + json = (known after apply)

      + statement {
          + actions   = [
              + "s3:*",
            ]
          + resources = [
              + (known after apply),
            ]
        }
    }

  # aws_iam_policy.app will be updated in-place
  ~ resource "aws_iam_policy" "app" {
        name   = "app"
      ~ policy = jsonencode(
            {
              - Statement = [
                  - {
                      - Action   = "OLD"
                      - Effect   = "Allow"
                      - Resource = "arn:aws:s3:::assets"
                    },
                ]
            }
        ) -> (known after apply)
    }

Plan: 0 to add, 1 to change, 0 to destroy.
"#;

fn recorded(name: &str) -> String {
    fs::read_to_string(fixture("guards").join(name)).unwrap()
}

fn messages(plan: &str) -> Vec<String> {
    let report = Repo::new().write("plan.out", plan).report(&["plan", "plan.out"]);
    report["findings"].as_array().unwrap().iter().map(|it| it["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_document_that_is_read_during_the_apply_is_judged_and_shown_at_its_policy() {
    assert_eq!(messages(&recorded("deferred-narrow.json")), [""; 0]);
    assert_eq!(messages(&recorded("deferred-wide.json")), ["`aws_iam_policy.app` allows every action."]);
    let repo = Repo::new();
    let comment =
        repo.write("plan.json", recorded("deferred-wide.json")).run(&["plan", "plan.json", "--format", "markdown"]);
    assert!(comment.stdout.contains(r#""s3:GetObject" -> "*""#), "{}", comment.stdout);
}

#[test]
fn a_printed_document_is_judged_at_the_policy_of_its_name_or_else_by_itself() {
    for (name, old, expected) in [
        ("app", "s3:GetObject", &["`aws_iam_policy.app` allows `s3:*`."][..]),
        ("other", "s3:GetObject", &["`data.aws_iam_policy_document.other` allows `s3:*`."]),
        ("app", "s3:*", &[]),
        ("other", "s3:*", &[]),
    ] {
        assert_eq!(messages(&PRINTED.replace("NAME", name).replace("OLD", old)), expected, "{name} {old}");
    }
}

#[test]
fn a_document_is_followed_into_the_module_that_uses_it() {
    let binding = json!({"binding": [{"role": "roles/viewer", "members": ["allUsers"]}]});
    let document = change("data.google_iam_policy.open", &["read"], Value::Null, binding);
    let old = json!({"bucket": "b", "policy_data": r#"{"bindings": []}"#});
    let mut user = update("module.m[0].google_storage_bucket_iam_policy.this", old, json!({"bucket": "b"}));
    user["change"]["after_unknown"] = json!({"policy_data": true});
    let mut whole: Value = serde_json::from_str(&plan([document, user])).unwrap();
    let block = json!({"address": "google_storage_bucket_iam_policy.this", "expressions": {"policy_data": {"references": ["var.policy"]}}});
    let arguments = json!({"policy": {"references": ["data.google_iam_policy.open.policy_data"]}});
    whole["configuration"] =
        json!({"root_module": {"module_calls": {"m": {"expressions": arguments, "module": {"resources": [block]}}}}});
    let expected = "`module.m[0].google_storage_bucket_iam_policy.this` grants a role to everyone (`allUsers`).";
    assert_eq!(messages(&whole.to_string()), [expected]);
}

#[test]
fn json_of_terraform_1_5_that_lacks_an_output_passes_only_with_a_log_that_ends_well() {
    let (repo, json) = (Repo::new(), recorded("failed-1.5.json"));
    assert_eq!(findings(&repo.write("plan.out", &json).report(&["plan", "plan.out"])), ["error plan-incomplete"]);
    let log =
        "No changes. Your infrastructure matches the configuration.\n\nWarning: Resource targeting is in effect\n\n";
    let report = repo.write("plan.out", format!("{log}{json}")).report(&["plan", "plan.out"]);
    assert_eq!(findings(&report), ["warning plan-partial"]);
}

#[test]
fn an_apply_is_incomplete_if_a_change_that_must_print_a_line_never_started() {
    let log = "x.a: Creating...\nx.a: Creation complete after 0s\n\nApply complete! Resources: 1 added, 0 changed, 0 destroyed.\n";
    let mut may_stay = update("x.b", json!({"size": 1}), json!({}));
    may_stay["change"]["after_unknown"] = json!({"size": true});
    for (other, expected) in [
        (delete("x.b", json!({})), "incomplete"),
        (update("x.b", json!({"size": 1}), json!({"size": 2})), "incomplete"),
        (may_stay, "applied"),
    ] {
        let repo = Repo::new();
        repo.write("apply.log", log).write("plan.json", plan([create("x.a", json!({})), other]));
        assert_eq!(repo.report(&["applied", "apply.log", "--plan", "plan.json"])["applies"][0]["status"], expected);
    }
}

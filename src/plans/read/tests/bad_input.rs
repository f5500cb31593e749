//! Files that are not a whole plan, and plans past the limits.

use std::io::{Cursor, Write};

use super::*;
use crate::plans::{Action, Partial, Shape, Status};

fn assert_refused(bytes: impl AsRef<[u8]>, cause: &str) -> Plan {
    let plan = read_all(bytes).pop().unwrap();
    let fault = plan.fault.clone().unwrap_or_default();
    assert!(plan.status == Status::Unreadable && fault.contains(cause), "{:?}, not {cause}: {fault}", plan.status);
    plan
}

fn zipped(entry: &[u8]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("tfplan", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(entry).unwrap();
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_stray_brace_never_ends_a_plan_early() {
    let compact = r#"{"format_version":"1.2","planned_values":{"root_module":{}},"resource_changes":[{"address":"a_b.c","change":{"actions":["delete"]}}],"errored":false}"#;
    for document in [compact.to_owned(), compact.replace('{', "{\n  ").replace(',', ",\n  ")] {
        for (comma, _) in document.match_indices(',') {
            let (start, rest) = (&document[..comma], &document[comma + 1..]);
            for damaged in [format!("{start}}},{rest}"), format!("{start}}}{rest}")] {
                assert_eq!(read_one(&damaged).status, Status::Unreadable, "{damaged}");
            }
        }
    }
    assert_refused(compact.replacen(",\"resource", "},\"resource", 1), "damaged at line 1, column 61 ");
    // On a line of its own, such text is another program's.
    assert_eq!(read_one(format!("{compact}\n\"done\"\n")).status, Status::Changes);
}

#[test]
fn each_mistake_is_named() {
    assert_refused(" \n", "is empty");
    assert_refused("Acquiring state lock.\n", "holds no plan");
    assert_refused(r#"{"@level": "info", "@message": "Terraform version: 1.15.5"}"#, "holds no plan");
    assert_refused("No changes. Skipping the deployment.\n", "holds no plan");
    assert_refused(r#"{"version": 4, "lineage": "x", "resources": []}"#, "is a state");
    assert_refused(recorded("mistake-show-state-terraform-1.15.5/plan.txt"), "is a state");
    assert_refused(recorded("mistake-show-state-terraform-1.15.5/plan.json"), "is a state");
    assert_refused(r#"{"format_version": "1.0", "valid": true}"#, "not a plan");
    assert_refused(r#"{"resource_changes": []}"#, "not a plan");
    assert_refused(r#"{"format_version": "2.0", "planned_values": {}}"#, "newer than");
    assert_refused(r#"{"format_version": "1.2", "resource_changes": "secret"}"#, "damaged at line 1, column 54 ");
    assert_refused(r#"{"encrypted_data": "x", "lineage": ""}"#, "tofu show -json");
    assert_refused(r#"{"remote_plan_format": 1, "run_id": "run-1"}"#, "remote run");
    assert_refused(b"tfplan\x02\xff\x81", "0.11");
    assert_refused(b"\x1f\x8b\x08\0", "gzip");
    assert_refused(zipped(b""), "saved plan");
    assert_refused(zipped(b"\x08\x04\x72\x051.9.8"), "saved plan");
}

#[test]
fn a_file_in_two_encodings_is_refused() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let text = text_plan(&format!("~ note = \"{}\" -> \"\"", "ภาษาไทยひらがな上".repeat(500)));
    assert_eq!(read_one(utf16(&format!("\u{feff}{text}"))).status, Status::Changes);
    for later in [json_plan(json!({})).to_string() + "\n\n", "\nError: no credentials\n".to_owned()] {
        assert_refused([utf16(&format!("\u{feff}{text}")), later.clone().into_bytes()].concat(), "partly in UTF-16");
        assert_refused([text.clone().into_bytes(), utf16(&later)].concat(), "partly in UTF-16");
    }
}

#[test]
fn random_bytes_are_no_plan() {
    let mut random = fastrand::Rng::with_seed(4);
    for start in ["", "{", "{\"", "PK\x03\x04", "Plan: "] {
        assert_refused(start.bytes().chain((0..5_000).map(|_| random.u8(..))).collect::<Vec<_>>(), "pass `plan.json`");
    }
}

#[test]
fn a_plan_that_disagrees_with_its_totals_still_lists_its_resources() {
    let plan = assert_refused(text_plan("").replace("0 to destroy", "2 to destroy"), "2 to destroy, but it lists 0");
    assert_eq!(plan.resources.len(), 1);
    let stream = recorded_text("target-terraform-1.15.5/plan.jsonl");
    assert_refused(stream.replace("\"remove\":0", "\"remove\":1"), "1 to destroy");
}

#[test]
fn the_totals_are_an_open_list() {
    let text = text_plan("").replace("0 to destroy.", "0 to destroy, 3 to ponder. Queries: 2 to run.");
    assert_eq!(read_one(text).status, Status::Changes);
}

#[test]
fn json_that_does_not_say_that_its_plan_failed_or_is_targeted_is_doubted() {
    let read = |version: &str, key: &str, value: Value| {
        let mut document = json_plan(json!({"actions": ["create"], "after": {}}));
        (document["terraform_version"], document[key]) = (json!(version), value);
        let plan = read_one(document.to_string());
        (plan.status, plan.partial == [Partial::Incomplete])
    };
    let failed = json!([{"address": {"kind": "output_value", "to_display": "output.x"}, "status": "fail"}]);
    assert_eq!(read("1.5.7", "checks", failed), (Status::Failed, false));

    let configured =
        |more: Value| json!({"root_module": {"resources": [{"address": "a_b.c", "mode": "managed"}, more]}});
    let lost = configured(json!({"address": "a_b.lost", "mode": "managed"}));
    let counted = configured(json!({"address": "a_b.none", "mode": "managed", "count_expression": {}}));
    assert_eq!(read("1.5.7", "configuration", lost), (Status::Unreadable, false));
    let with_output = json!({"root_module": {"outputs": {"lost": {"expression": {}}}}});
    assert_eq!(read("1.4.7", "configuration", with_output.clone()), (Status::Unreadable, false));
    assert_eq!(read("1.6.0", "configuration", with_output), (Status::Changes, false));
    assert_eq!(read("1.5.7", "configuration", counted), (Status::Changes, false));

    let state = json!({"values": {"root_module": {"resources": [{"address": "a_b.excluded", "mode": "managed"}]}}});
    assert_eq!(read("1.11.5", "prior_state", state), (Status::Changes, true));
}

#[test]
fn cut_json_lists_its_resources_without_values() {
    let whole = json_plan(json!({"before": {"a": "one"}, "after": {"a": "two"}})).to_string();
    let plan = assert_refused(&whole[..whole.len() - 5], "cut short");
    assert_eq!(attributes(&plan), json!({"a": {"action": "update"}}));
}

#[test]
fn an_action_that_is_not_known_stays_unknown_in_each_form() {
    for plan in [
        json_plan(json!({"actions": ["vanish"]})).to_string(),
        json_plan(json!({"actions": []})).to_string(),
        text_plan("").replace("updated in-place", "vanished"),
        text_plan("").replace("~ resource", "! resource"),
        text_plan("").replace("~ resource", "- resource"),
        text_plan("").replace("  # a_b.c will be updated in-place\n", ""),
        recorded_text("target-terraform-1.15.5/plan.jsonl").replace("\"action\":\"create\"", "\"action\":\"vanish\""),
    ] {
        assert_eq!(read_one(&plan).resources[0].action, Action::Unknown, "{plan}");
    }
}

#[test]
fn deep_values_are_hidden_and_the_report_stays_readable() {
    let json = |depth: usize| {
        let value = "[".repeat(depth) + &"]".repeat(depth);
        json_plan(json!({"before": {}, "after": {"a": "here"}})).to_string().replace("\"here\"", &value)
    };
    let legacy = format!("~ a_b.c\n      a{}: \"x\" => \"y\"\n", ".0".repeat(100_000));
    let inline = text_plan(&format!("~ a = {}", "jsonencode(".repeat(100_000)));
    for file in [json(100), json(100_000), text_plan(&"~ a = {\n".repeat(100_000)), legacy, inline] {
        let plan = read_one(file);
        assert_eq!((plan.status, plan.resources.len()), (Status::Changes, 1));
        assert_eq!(serde_json::from_str::<Plan>(&serde_json::to_string(&plan).unwrap()).unwrap(), plan);
    }
    assert_eq!(attributes(&read_one(json(100_000))), json!({"a": {"action": "create"}}));
    assert_refused("{\"a\":".repeat(100_000), "cut short");
    let modules = r#"{"child_modules":["#.repeat(200);
    let state = r#"{"format_version":"1.2","planned_values":{},"prior_state":{"values":{"root_module":"#;
    assert_refused(state.to_owned() + &modules, "128 levels of nesting");
    assert_refused("{}\n".repeat(20_000), "10000 other JSON documents");
}

#[test]
fn a_report_cannot_nest_without_bound() {
    let nested = r#"{"action":"update","kind":"list","items":["#.repeat(100_000) + &"]}".repeat(100_000);
    assert!(serde_json::from_str::<crate::plans::ValueChange>(&nested).is_err());
}

#[test]
fn an_overlong_list_is_redacted() {
    let plan = read_one(json_plan(json!({"before": {}, "after": {"a": vec![0; 100_001]}})).to_string());
    assert_eq!(plan.resources[0].attributes[0].1.shape, Shape::Hidden);
}

#[test]
fn a_report_is_told_from_a_plan_even_when_cut() {
    for text in [r#"{"schema_version": 1, "plans": []}"#, "{\n  \"schema_version\": 1,\n  \"verd"] {
        let content =
            super::super::read(text.as_bytes(), &Naming { given: None, fallback: "" }, &|_| Filters::default());
        assert!(matches!(content, Content::Report(report) if report == text));
    }
}

#[test]
fn a_crash_fails_the_plan_even_if_its_json_follows() {
    for engine in ["Terraform", "OpenTofu"] {
        let notice = format!("\n!!!!!! CRASH !!!!!!\n\n{engine} crashed! A bug.\n\nbad value hunter2\ngoroutine 23:\n");
        let plan = read_one(format!("{notice}{}\n", json_plan(json!({}))));
        assert_eq!((plan.status, plan.resources.len()), (Status::Failed, 1));
        let [error] = &plan.diagnostics[..] else { panic!("{:?}", plan.diagnostics) };
        assert_eq!((&error.summary, &error.detail), (&format!("{engine} crashed!"), &None));
    }
}

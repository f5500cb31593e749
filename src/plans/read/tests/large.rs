//! Large and deep plans are read whole, or refused with their fault.

use super::*;
use crate::plans::Status;

/// A plan of several megabytes, in the engine's order of keys. Each resource has `values` beside its own number.
fn large_json(values: &Value) -> String {
    let entries = (0..600).map(|number| {
        let after = json!({"number": number, "padding": "x".repeat(4_000), "values": values});
        json!({"address": format!("a_b.c[{number}]"), "change": {"actions": ["create"], "after": after}})
    });
    let stored = json!({"mode": "data", "values": {"key": "a-secret-of-the-state"}, "sensitive_values": {"key": true}});
    let (entries, state) = (Value::from_iter(entries), json!({"values": {"root_module": {"resources": [stored]}}}));
    format!(
        r#"{{"format_version":"1.2","variables":{values},"planned_values":{{}},"resource_changes":{entries},"prior_state":{state}}}"#
    )
}

#[test]
fn values_that_look_like_parts_of_a_plan_are_not_taken_for_them() {
    let entry = json!({"address": "a_b.decoy", "change": {"actions": ["delete"]}});
    let decoys = json!({"planned_values": {}, "prior_state": {}, "resource_changes": [entry]});
    for values in [json!({"copy": "a-secret-of-the-state"}), decoys] {
        let plan = read_one(large_json(&values));
        assert_eq!((plan.status, plan.totals().add, plan.resources.len()), (Status::Changes, 600, 600));
        assert!(!serde_json::to_string(&plan).unwrap().contains("a-secret"));
    }
}

#[test]
fn a_fault_in_any_part_of_a_large_document_is_found() {
    let document = large_json(&Value::Null);
    for offset in [50, document.len() / 4, document.len() / 2, document.len() * 3 / 4, document.len() - 20] {
        let (start, end) = document.split_at(offset);
        let damaged = read_all(format!("{start}\u{1}{end}")).remove(0);
        // In a string that it steps over, serde_json names the column in front of the wrong byte.
        let fault = damaged.fault.unwrap();
        assert!([offset, offset + 1].iter().any(|at| fault.contains(&format!("line 1, column {at} "))), "{fault}");
        assert!(read_one(start).fault.unwrap().contains("cut short"), "{offset}");
    }
}

#[test]
fn attributes_read_the_same_with_any_line_ending_prefix_or_interruption() {
    let body = "~ script = <<-EOT\n      one\n  - two\n  + three\n  EOT\n+ tags = {\n    + a = \"b\"\n  }\n".repeat(3);
    let text = text_plan(&body);
    let prefixed = read_one(text.lines().map(|line| format!("10:15:30  {line}\n")).collect::<String>());
    assert_eq!(prefixed.resources[0].attributes.len(), 6);
    for ending in ["\n", "\r\n", "\r"] {
        assert_eq!(read_one(text.replace('\n', ending)), prefixed, "{ending:?}");
    }
    let interrupted = text.replacen("      + tags", "##[debug]a runner's line\n      + tags", 1);
    assert_eq!(read_one(interrupted), prefixed);
}

#[test]
fn a_change_below_the_deepest_printed_level_still_changes_the_fingerprint() {
    let fingerprint = |new: &str| {
        let opening = (0..70).map(|depth| format!("{}~ a = {{\n", "    ".repeat(depth)));
        let closing = (0..70).rev().map(|depth| format!("{}  }}\n", "    ".repeat(depth)));
        let leaf = format!("{}~ b = 1 -> {new}\n", "    ".repeat(70));
        read_one(text_plan(&opening.chain([leaf]).chain(closing).collect::<String>())).resources[0].fingerprint
    };
    assert_ne!(fingerprint("2"), fingerprint("3"));
}

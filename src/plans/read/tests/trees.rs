//! What the change tree holds.

use super::*;
use crate::plans::{Edit, Scalar, Shape, Totals, ValueChange};

/// A tree on one line: `+`, `-` and `~` are edits, `!` forces the replacement, and `…3` stands for skipped items.
fn sketch(change: &ValueChange) -> String {
    let join = |parts: Vec<String>| parts.join(" ");
    let children = || join(change.children().map(sketch).collect());
    let scalar = |scalar: &Scalar| serde_json::to_string(scalar).unwrap().trim_matches('"').to_owned();
    let value = match &change.shape {
        Shape::Scalar { before, after } => before.iter().chain(after).map(scalar).collect::<Vec<_>>().join(">"),
        Shape::Object { entries, .. } => {
            format!("{{{}}}", join(entries.iter().map(|(key, entry)| format!("{key}:{}", sketch(entry))).collect()))
        }
        Shape::List(_) => format!("[{}]", children()),
        Shape::Lines(_) => format!("lines({})", children()),
        Shape::Json(_) => format!("json({})", children()),
        Shape::Yaml(_) => format!("yaml({})", children()),
        Shape::Base64(_) => format!("base64({})", children()),
        Shape::Retyped(_) => format!("retyped({})", children()),
        Shape::Unknown { .. } => format!("unknown({})", children()),
        Shape::Skipped(count) => format!("…{count}"),
        Shape::Sensitive | Shape::Hidden => format!("{:?}", change.shape),
    };
    let sign =
        [(Edit::Create, "+"), (Edit::Delete, "-"), (Edit::Update, "~")].into_iter().find(|it| it.0 == change.edit);
    format!("{}{value}{}", sign.map_or("", |it| it.1), if change.forces_replacement { "!" } else { "" })
}

fn first_tree(file: impl AsRef<[u8]>) -> String {
    sketch(&read_one(file).resources[0].attributes[0].1)
}

fn compared(before: Value, after: Value) -> String {
    first_tree(json_plan(json!({"before": {"a": before}, "after": {"a": after}})).to_string())
}

#[test]
fn one_inserted_element_is_one_added_item() {
    assert_eq!(compared(json!([1, 2, 3, 4, 5]), json!([1, 2, 3, 9, 4, 5])), "~[…2 3 +9 4 …1]");
    let (a, b) = (json!({"name": "a", "v": 1}), json!({"name": "b", "v": 1}));
    assert_eq!(compared(json!([a]), json!([b, {"name": "a", "v": 2}])), "~[+{name:+b v:+1} ~{name:a v:~1>2}]");
}

#[test]
fn strings_are_compared_by_line_or_as_json() {
    assert_eq!(compared(json!("a\nb\nc\n- d\n"), json!("a\nb\nc\n- e\n")), "~lines(…1 b c -- d +- e)");
    assert_eq!(compared(json!("a\nb"), json!("a\nb\n")), "~lines(a b +)");
    assert_eq!(compared(json!(r#"{"a":1,"b":null}"#), json!(r#"{"a": 2}"#)), "~json(~{a:~1>2 b:-null})");
    assert_eq!(compared(json!(r#"{"a":1}"#), json!(r#"{ "a": 1 }"#)), "~json({})");
    assert_eq!(compared(json!("x"), json!(["x"])), "~retyped(-x +[+x])");
}

#[test]
fn numbers_keep_every_digit() {
    let [before, after] = ["18446744073709551616", "18446744073709551617"].map(|it| serde_json::from_str(it).unwrap());
    assert_eq!(compared(before, after), "~18446744073709551616>18446744073709551617");
}

#[test]
fn the_node_that_the_engine_names_forces_the_replacement() {
    let plan = json_plan(json!({
        "actions": ["create", "delete"],
        "before": {"a": [{"b": 1, "c": 1}]},
        "after": {"a": [{"b": 2, "c": 2}]},
        "replace_paths": [["a", 0, "b"]],
    }));
    assert_eq!(first_tree(plan.to_string()), "~[~{b:~1>2! c:~1>2}]");
    let plan = read_one(plan.to_string());
    assert!(plan.resources[0].create_before_destroy && attributes(&plan)["a"]["forces_replacement"] == true);
}

#[test]
fn each_release_prints_values_in_its_own_way() {
    for (body, expected) in [
        ("~ a = <<~EOT\n      - x\n    - y\n    + EOT\n  EOT", "~lines(- x -y +EOT)"),
        ("~ a = \"x\" -> (sensitive)", "~Sensitive"),
        ("~ a = [] # forces replacement -> (known after apply)", "~unknown(-[])!"),
        ("~ a = [\n      \"x\",\n    - \"y\",\n  ] -> (known after apply)", "~unknown(-[-x -y])"),
        (
            "~ a = jsonencode( # whitespace changes force replacement\n      {\n          b = 1\n      }\n  )",
            "~json({})!",
        ),
        ("~ a = {\n    ~ b c = -1 -> null\n  }", "~{b c:--1}"),
        ("+ a {}\n+ a {}", "~[+{} +{}]"),
        ("~ a {\n    # At least one attribute in this block is (or was) sensitive,\n  }", "~[~Sensitive]"),
        ("~ a (known after apply)\n- a {\n    - b = 1 -> null\n  }", "~unknown(-[-{b:-1}])"),
        (
            "- a {\n    - name = \"x\" -> null\n    - v = 1 -> null\n  }\n+ a {\n    + name = \"x\"\n    + v = 2\n  }",
            "~[~{name:x v:~1>2}]",
        ),
    ] {
        assert_eq!(first_tree(text_plan(body)), expected, "{body}");
    }
}

#[test]
fn flat_attributes_of_0_11_become_a_tree() {
    let plan = read_one(recorded("aws-legacy-terraform-0.11.14/plan.txt"));
    assert_eq!(sketch(&plan.resources[0].attributes[2].1), "~{Cost Center:+42 Owner:-platform}");
    assert_eq!(
        sketch(&plan.resources[1].attributes[0].1),
        "~[+{cidr_blocks:+[+10.0.0.0/8] from_port:+443 protocol:+tcp self:+false to_port:+443} \
         -{cidr_blocks:-[-10.0.0.0/8] from_port:-80 protocol:-tcp self:-false to_port:-80}]"
    );
}

#[test]
fn a_list_of_0_11_counts_the_items_that_are_not_printed() {
    let text = "Terraform will perform the following actions:\n\n  ~ a_b.c\n      a.#: \"4\" => \"4\"\n      \
                a.2: \"x\" => \"y\"\n\n\nPlan: 0 to add, 1 to change, 0 to destroy.\n";
    assert_eq!(first_tree(text), "~[…2 ~x>y …1]");
}

#[test]
fn a_replacement_that_keeps_the_old_object_destroys_nothing() {
    let text = text_plan("")
        .replace("will be updated in-place", "must be replaced, but the existing object will not be destroyed")
        .replace("  ~ resource", " +/. resource")
        .replace("0 to add, 1 to change", "1 to add, 0 to change");
    for file in [text, json_plan(json!({"actions": ["create", "forget"]})).to_string()] {
        let plan = read_one(file);
        assert_eq!((plan.totals(), plan.fault), (Totals { add: 1, replace: 1, forget: 1, ..Totals::default() }, None));
    }
}

#[test]
fn a_report_needs_only_the_promised_keys() {
    let plan: Plan = serde_json::from_value(json!({
        "name": "envs/prod",
        "status": "changes",
        "resources": [{"address": "a_b.c", "type": "a_b", "action": "replace", "attributes": {
            "arn": {"action": "update", "before": "arn:…", "unknown": true},
            "password": {"action": "update", "sensitive": true, "after": "ignored"},
            "version": {"action": "update", "before": "16.3", "after": "15.7", "forces_replacement": true},
        }}],
        "outputs": {"url": {"action": "create"}},
        "drift": [{"address": "a_b.d"}],
    }))
    .unwrap();
    let trees: Vec<_> = plan.resources[0].attributes.iter().map(|(_, change)| sketch(change)).collect();
    assert_eq!(trees, ["~unknown(-arn:…)", "~Sensitive", "~16.3>15.7!"]);
    assert_eq!(
        (sketch(&plan.outputs["url"]).as_str(), plan.drift[0].action),
        ("+Hidden", crate::plans::Action::Update)
    );
}

//! Marks, copies and patterns.

use super::*;

fn stored(plans: &[Plan]) -> String {
    serde_json::to_string(plans).unwrap()
}

#[test]
fn a_copy_is_found_from_wherever_the_original_is_marked() {
    let mut document = json_plan(json!({
        "before": {"url": "old"},
        "after": {"url": "a=from-var,b=from-data,c=from-output,d=from-call", "tags": {"from-var": "x"}, "pin": 987654},
    }));
    document["resource_changes"][0]["address"] = json!("a_b.c[\"from-var\"]");
    document["variables"] = json!({"token": {"value": ["from-var", 987654]}});
    document["configuration"] = json!({"root_module": {
        "variables": {"token": {"sensitive": true}},
        "module_calls": {"m": {
            "expressions": {"key": {"constant_value": "from-call"}},
            "module": {"variables": {"key": {"sensitive": true}}},
        }},
    }});
    document["prior_state"] = json!({"values": {
        "outputs": {"o": {"sensitive": true, "value": "from-output"}},
        "root_module": {"child_modules": [{"resources": [{"values": {"v": "from-data"}, "sensitive_values": {"v": true}}]}]},
    }});
    let plan = read_one(document.to_string());
    assert_eq!(attributes(&plan)["url"]["after"], "a=(sensitive),b=(sensitive),c=(sensitive),d=(sensitive)");
    assert_eq!(attributes(&plan)["pin"], json!({"action": "create", "sensitive": true}));
    assert!(!stored(&[plan]).contains("from-"));
}

#[test]
fn a_secret_of_one_or_true_hides_only_itself() {
    let plan = read_one(
        json_plan(json!({
            "before": {},
            "after": {"a": 1, "b": true, "count": 1, "on": true, "version": "1.1"},
            "after_sensitive": {"a": true, "b": true},
        }))
        .to_string(),
    );
    let shown: Vec<_> = attributes(&plan).as_object().unwrap().values().map(|it| it["after"].clone()).collect();
    assert_eq!(shown, [Value::Null, Value::Null, json!(1), json!(true), json!("1.1")]);
}

#[test]
fn a_copy_of_a_json_secret_is_not_shown_as_structure() {
    let secret = r#"{"user":"admin","password":"hunter2"}"#;
    let change = json!({"before": {}, "after": {"a": secret, "copy": secret}, "after_sensitive": {"a": true}});
    assert_eq!(
        attributes(&read_one(json_plan(change).to_string()))["copy"],
        json!({"action": "create", "sensitive": true})
    );
}

#[test]
fn a_large_plan_keeps_its_order_and_loses_copies_of_a_secret_that_is_marked_last() {
    for secret in ["hunter2", "k1\nk2\nk3\nk4\nhunter2"] {
        let copy = json!({"actions": ["update"], "before": {"a": format!("{secret}\nx")}, "after": {"a": format!("{secret}\ny")}});
        let mut document = json_plan(json!({"after": {"a": secret}, "after_sensitive": {"a": true}}));
        let copies = (0..700).map(|index| json!({"address": format!("a_b.c[{index}]"), "change": copy}));
        document["resource_changes"].as_array_mut().unwrap().splice(0..0, copies);
        let plan = read_one(document.to_string());
        assert!((0..700).all(|index| plan.resources[index].address.as_str() == format!("a_b.c[{index}]")));
        assert_eq!(plan.resources.len(), 701);
        assert!(!stored(&[plan]).contains("hunter2"));
    }
}

#[test]
fn json_from_before_sensitive_marks_shows_no_values() {
    let mut document = json_plan(json!({"before": {"a": "one"}, "after": {"a": "two"}}));
    document["terraform_version"] = json!("0.14.11");
    assert_eq!(attributes(&read_one(document.to_string())), json!({"a": {"action": "update"}}));
}

#[test]
fn printed_tags_all_follows_the_marks_of_tags() {
    let body = "~ tags     = {\n    + \"k\" = (sensitive value)\n  }\n~ tags_all = {\n    + \"k\" = \"hunter2\"\n    + \"x\" = \"y\"\n  }";
    let plan = read_one(text_plan(body).replace("a_b", "aws_vpc"));
    assert_eq!(attributes(&plan)["tags_all"]["after"], json!({"k": "(sensitive)", "x": "y"}));
}

#[test]
fn a_pattern_holds_across_lines_that_are_left_out_and_across_json_syntax() {
    let mask = mask(&["(?s)BEGIN.*END", r#""password":\s*"\w+""#, r#"token = "\w+""#]);
    let key = |middle: &str| format!("BEGIN\nk1\nk2\nk3\n{middle}\nk4\nk5\nk6\nEND\n");
    let json = json_plan(json!({
        "before": {"key": key("k-old"), "doc": r#"{"password": "k7"}"#},
        "after": {"key": key("k-new"), "doc": r#"{"password": "k8"}"#, "token": "k9"},
    }));
    let lines = key("-").replace("-\n", "").lines().map(|line| format!("      {line}\n")).collect::<String>();
    let lines = lines.replace("k3\n", "k3\n    - k-old\n    + k-new\n");
    let text = text_plan(&format!(
        "~ doc = jsonencode(\n    ~ {{\n        ~ password = \"k7\" -> \"k8\"\n      }}\n  )\n~ key = <<-EOT\n{lines}  EOT\n+ token = \"k9\""
    ));
    let leak = regex::Regex::new(r"k\d|k-").unwrap();
    for file in [json.to_string(), text] {
        let plans = read_masked(file, &mask);
        assert_eq!(plans[0].resources[0].attributes.len(), 3);
        assert!(!leak.is_match(&stored(&plans)), "{}", stored(&plans));
    }
}

#[test]
fn a_pattern_applies_to_all_text_whether_read_or_taken_from_a_report() {
    let mask = mask(&[r"ghp_\w+"]);
    let log = "Downloading git::https://h.test/ghp_1.git?ref=ghp_2 for ghp_3...\n".to_owned()
        + &text_plan("~ ghp_4 = {\n    + \"ghp_5\" = [\n        + \"a ghp_6\",\n      ]\n  }")
            .replace("# a_b.c", "# a_b.c[\"ghp_7\"]")
        + "\nChanges to Outputs:\n  + ghp_8 = 1\n  + ghp_9 = 2\n\nWarning: ghp_a\n\n  on ghp_b.tf line 1:\n\nghp_c\n";
    let mut later = read_all(&log);
    assert_eq!(stored(&later).matches("ghp_").count(), 20);
    later[0].redact(&crate::basics::redact::Redactor::new(&mask));
    let masked = read_masked(&log, &mask);
    // Fingerprints differ under another mask, which is why a later job drops them.
    later[0].fingerprint_basis = masked[0].fingerprint_basis;
    later[0].resources[0].fingerprint = masked[0].resources[0].fingerprint;
    later[0].resources[0].digests = masked[0].resources[0].digests.clone();
    later[0].digests = masked[0].digests.clone();
    assert_eq!(later, masked);
    assert!(!stored(&later).contains("ghp_") && !format!("{later:?}").contains("ghp_"));
    assert_eq!(later[0].outputs.len(), 2);
}

#[test]
fn a_pattern_finds_a_match_that_the_engine_wrapped() {
    let log = format!("Error: refused\n\n{} Bearer\nabcdef was refused.\n", "word ".repeat(13).trim_end());
    assert!(!stored(&read_masked(log, &mask(&[r"Bearer \w+"]))).contains("abcdef"));
}

#[test]
fn an_error_loses_the_credentials_in_its_urls() {
    let plan = read_one("Error: no module\n\nCould not get \"https://bot:hunter2@h.test/m?ref=1&sshkey=hunter3\".\n");
    let expected = "Could not get \"https://(sensitive)@h.test/m?ref=1&sshkey=(sensitive)\".";
    assert_eq!(plan.diagnostics[0].detail.as_deref(), Some(expected));
}

#[test]
fn hiding_values_leaves_names_and_causes() {
    let body =
        "~ a = {\n    ~ \"key\" = \"one\" -> \"two\" # forces replacement\n  }\n~ b = \"one\" -> (known after apply)";
    let mut plan = read_one(text_plan(body) + "\nError: creating bucket (one): two\n\nIt is one.\n");
    plan.hide_values();
    let expected =
        json!({"a": {"action": "update", "forces_replacement": true}, "b": {"action": "update", "unknown": true}});
    assert_eq!(attributes(&plan), expected);
    assert_eq!((plan.diagnostics[0].summary.as_str(), &plan.diagnostics[0].detail), ("creating bucket…", &None));
}

#[test]
fn a_printed_plan_shows_no_values_if_its_json_is_cut_short() {
    let change = json!({"after": {"a": "hunter2", "copy": "x hunter2"}, "after_sensitive": {"a": true}});
    let log = text_plan("+ a = (sensitive value)\n+ copy = \"x hunter2\"") + &json_plan(change).to_string();
    for cut in [0, 5, 60] {
        assert!(!stored(&read_all(&log[..log.len() - cut])).contains("hunter2"), "{cut}");
    }
}

#[test]
fn a_printed_plan_loses_the_secrets_of_a_json_plan_that_differs_from_it() {
    let change = json!({"actions": ["create"], "after": {"a": "hunter2"}, "after_sensitive": {"a": true}});
    let plans = read_all(text_plan("+ copy = \"x hunter2\"") + &json_plan(change).to_string());
    assert_eq!(plans.len(), 2);
    assert_eq!(attributes(&plans[1])["copy"]["after"], "x (sensitive)");
}

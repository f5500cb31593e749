//! Tests of the fingerprint, through the readers.

use serde_json::{Value, json};

use crate::basics::digest::Digest;
use crate::basics::redact::Mask;
use crate::plans::Plan;
use crate::plans::read::{self, Content, Filters, Naming};

fn read_with(text: &str, filters: &Filters) -> Plan {
    let content = read::read(text.as_bytes(), &Naming { given: None, fallback: "prod" }, &|_| filters.clone());
    let Content::Plans(mut plans) = content else { panic!("read as a report") };
    plans[0].bind_fingerprints(&filters.mask);
    plans.remove(0)
}

fn fingerprint(text: &str, filters: &Filters) -> Digest {
    read_with(text, filters).resources[0].fingerprint.unwrap()
}

fn entry(address: &str, mut change: Value) -> Value {
    change["actions"] = json!(["update"]);
    json!({"address": address, "change": change})
}

fn document(entries: Vec<Value>) -> String {
    json!({"format_version": "1.2", "terraform_version": "1.9.8", "resource_changes": entries}).to_string()
}

fn update(before: Value, after: Value) -> String {
    document(vec![entry("aws_vpc.main", json!({"before": before, "after": after}))])
}

/// The lines of `body` start at the column of the top-level markers.
fn printed(body: &str) -> String {
    let body: String = body.lines().map(|line| format!("      {line}\n")).collect();
    format!(
        "Terraform will perform the following actions:\n\n  # aws_vpc.main will be updated in-place\n  \
         ~ resource \"aws_vpc\" \"main\" {{\n{body}    }}\n\nPlan: 0 to add, 1 to change, 0 to destroy.\n"
    )
}

fn masking(pattern: &str) -> Filters {
    Filters { mask: Mask::new(vec![pattern.parse().unwrap()]), ..Filters::default() }
}

fn hiding() -> Filters {
    Filters { hides_values: true, ..Filters::default() }
}

fn volatile(path: &str) -> Filters {
    let volatile = [("*".parse().unwrap(), path.to_owned())].into_iter().collect();
    Filters { volatile, ..Filters::default() }
}

/// Whether the plans that `plan` makes from two words have one fingerprint.
fn ignores(filters: &Filters, plan: impl Fn(&str) -> String) -> bool {
    fingerprint(&plan("first-word"), filters) == fingerprint(&plan("other-word"), filters)
}

/// These values are in comments and reports that exist. Never change them: see the top of `mod.rs`.
#[test]
fn the_stored_format_stays() {
    let json = document(vec![entry(
        "aws_vpc.main",
        json!({
            "before": {"id": "vpc-1", "size": 1, "rule": [{"on": true, "port": 22}], "gone": "x", "key": "old-key"},
            "after": {"id": "vpc-1", "size": 2.5, "rule": [{"on": false, "port": 22}], "zones": ["a", 3], "key": "new-key",
                      "tags": {"Name": "tok-1"}},
            "after_unknown": {"arn": true},
            "after_sensitive": {"key": true},
        }),
    )]);
    let text = printed(
        "  id     = \"vpc-1\"\n~ key    = (sensitive value)\n~ policy = jsonencode(\n    ~ {\n        ~ a = 1 -> 2\n      }\n  \
         )\n~ script = <<-EOT\n      a\n    - b\n    + c\n  EOT\n~ zones  = [\n    - \"a\",\n      \
         # (2 unchanged elements hidden)\n  ]\n\n+ rule {\n    + port = 22\n  }",
    );
    let stream = r#"{"@level":"info","type":"planned_change","change":{"resource":{"addr":"a.b"},"action":"delete"}}"#;
    let cases = [
        (json.as_str(), Filters::default()),
        (&json, masking("tok-.")),
        (&json, hiding()),
        (&json, volatile("tags.Name")),
        (&text, Filters::default()),
        (stream, Filters::default()),
    ];
    let digests = cases.map(|(plan, filters)| {
        let plan = read_with(plan, &filters);
        let digests = [plan.fingerprint_basis, plan.resources[0].fingerprint, plan.resources[0].id_digest];
        digests.into_iter().flatten().map(String::from).collect::<Vec<_>>().join(" ")
    });
    assert_eq!(
        digests,
        [
            "e3b0c400fff1836a 8b4e4c9c928e4fbd c73673c7390c3bac",
            "516e7300fff1836a e2bee3fab0b1cfe3 c73673c7390c3bac",
            "e3b0c401fff1836a 178a6208c2de2259 c73673c7390c3bac",
            "e3b0c400657a16f0 ad2198989700115a c73673c7390c3bac",
            "e3b0c4004e2aa04f 21e67d4298777114 c73673c7390c3bac",
            "e3b0c400159a5ba0 37e1da812b030272"
        ]
    );
}

#[test]
fn new_values_count_and_old_or_unchanged_ones_do_not() {
    let plain = &Filters::default();
    assert!(!ignores(plain, |word| update(json!({"a": "x"}), json!({"a": word}))));
    assert!(!ignores(plain, |word| update(json!({}), json!({word: 1}))));
    assert!(ignores(plain, |word| update(json!({"a": word}), json!({"a": "x"}))));
    assert!(ignores(plain, |word| {
        update(json!({"b": [{"etag": word, "size": 1}]}), json!({"b": [{"etag": word, "size": 2}]}))
    }));
    assert!(!ignores(plain, |word| printed(&format!("~ a = \"x\" -> \"{word}\""))));
    assert!(ignores(plain, |word| printed(&format!("  id = \"{word}\"\n~ a  = \"{word}\" -> \"x\""))));
}

#[test]
fn a_printed_list_tells_which_item_leaves() {
    let plan = |word: &str| printed(&format!("~ a = [\n    - \"{word}\",\n      # (2 unchanged elements hidden)\n  ]"));
    assert!(!ignores(&Filters::default(), plan));
}

#[test]
fn a_secret_adds_only_that_it_changes() {
    let plan = |old: &str, new: &str| {
        let change = json!({"before": {"key": old}, "after": {"key": new, "a": 1},
                            "before_sensitive": {"key": true}, "after_sensitive": {"key": true}});
        fingerprint(&document(vec![entry("a.b", change)]), &Filters::default())
    };
    assert_eq!(plan("a", "b"), plan("a", "c"));
    assert_ne!(plan("a", "b"), plan("a", "a"));
}

#[test]
fn a_copy_of_a_secret_that_comes_later_in_a_large_plan_is_left_out() {
    use base64::Engine as _;
    let plan = |word: &str| {
        let encoded = base64::engine::general_purpose::STANDARD.encode(format!("x {word}"));
        let after = json!({"url": format!("u:{word}@h"), "script": encoded, "tags": {word: 1}});
        let mut entries = vec![entry("a.b", json!({"before": {"id": word}, "after": after})); 300];
        entries.push(entry("a.c", json!({"after": {"key": word}, "after_sensitive": {"key": true}})));
        document(entries)
    };
    assert!(ignores(&Filters::default(), plan));
    let resources = read_with(&plan("first-word"), &Filters::default()).resources;
    assert_eq!((resources[0].id_digest, resources[0].fingerprint), (None, resources[299].fingerprint));
}

#[test]
fn a_printed_copy_of_a_sensitive_tag_is_left_out() {
    assert!(ignores(&Filters::default(), |word| {
        printed(&format!(
            "~ tags     = {{\n    + k = (sensitive value)\n  }}\n~ tags_all = {{\n    + k = \"{word}\"\n  }}"
        ))
    }));
}

#[test]
fn no_match_of_a_mask_is_hashed() {
    let in_json = |word: &str| update(json!({}), json!({"a": json!({"token": word}).to_string()}));
    let in_text =
        |word: &str| printed(&format!("+ a = jsonencode(\n      {{\n        + token = \"{word}\"\n      }}\n  )"));
    for pattern in [r"\w+-word", r"^\w+-word$", r#"token = "[^"]+""#, r#""token":"[^"]+""#] {
        assert!(ignores(&masking(pattern), in_json), "{pattern}");
        assert!(ignores(&masking(pattern), in_text), "{pattern}");
    }
    assert!(ignores(&masking(r"\w+-word"), |word| document(vec![entry(&format!("a.b[\"{word}\"]"), json!({}))])));
    assert!(!ignores(&masking("-word"), |word| update(json!({}), json!({"a": json!({"b": word}).to_string()}))));
}

#[test]
fn hidden_values_leave_the_names_of_the_attributes() {
    assert!(ignores(&hiding(), |word| update(json!({}), json!({"tags": {word: word}}))));
    assert!(ignores(&hiding(), |word| printed(&format!("~ tags = {{\n    + {word} = \"{word}\"\n  }}"))));
    assert!(!ignores(&hiding(), |word| update(json!({}), json!({word: 1}))));
}

#[test]
fn a_volatile_path_is_left_out_with_its_copies() {
    let tagged = |word: &str| update(json!({}), json!({"tags": {"At": word}, "tags_all": {"At": word}}));
    assert!(ignores(&volatile("tags.At"), tagged));
    assert!(!ignores(&volatile("tags.A"), tagged));
    assert!(ignores(&volatile("tags.At"), |word| printed(&format!("~ tags = {{\n    + \"At\" = \"{word}\"\n  }}"))));
    let nested = |word: &str| update(json!({}), json!({"m": [{"notes": {"k8s.io/at": word}}]}));
    for path in ["m", "m.notes.k8s.io/at", r#"m[0].notes["k8s.io/at"]"#, "m[*].notes.*"] {
        assert!(ignores(&volatile(path), nested), "{path}");
    }
    assert!(!ignores(&volatile("m[1].notes"), nested));
    assert!(ignores(&volatile("doc.at"), |word| update(json!({}), json!({"doc": json!({"at": word}).to_string()}))));
}

#[test]
fn fingerprints_follow_the_plan_to_another_name() {
    let mut plan = read_with(&update(json!({}), json!({"a": 1})), &Filters::default());
    let mut named = |name: &str| {
        plan.name = name.to_owned();
        plan.bind_fingerprints(&masking("-.*").mask);
        plan.resources[0].fingerprint
    };
    let in_prod = named("prod");
    assert_ne!(named("dev"), in_prod);
    assert_eq!(named("dev-a"), named("dev-b"));
    assert_eq!(named("prod"), in_prod);
}

#[test]
fn stricter_filters_drop_the_digests_of_a_report() {
    let kept = |made: &Filters, read: &Filters| {
        let mut plan = read_with(&update(json!({"id": "i"}), json!({"id": "i", "a": 1})), made);
        read.drop_laxer_digests(&mut plan);
        (plan.resources[0].fingerprint.is_some(), plan.resources[0].id_digest.is_some())
    };
    assert_eq!(kept(&masking("x"), &masking("x")), (true, true));
    assert_eq!(kept(&masking("x"), &volatile("a")), (true, true));
    assert_eq!(kept(&hiding(), &Filters::default()), (true, true));
    assert_eq!(kept(&Filters::default(), &hiding()), (false, true));
    assert_eq!(kept(&masking("x"), &masking("y")), (false, false));
}

#[test]
fn drift_is_relevant_where_the_plan_reads_what_changed() {
    let is_relevant = |path: Value| {
        let change = json!({"before": {"tags": {"a": 1, "b": 1}}, "after": {"tags": {"a": 2, "b": 1}}});
        let plan = json!({"format_version": "1.2", "terraform_version": "1.9.8", "resource_changes": [],
            "resource_drift": [entry("a.b", change)], "relevant_attributes": [{"resource": "a.b", "attribute": path}]});
        read_with(&plan.to_string(), &Filters::default()).drift[0].relevant
    };
    assert!(is_relevant(json!([])) && is_relevant(json!(["tags"])) && is_relevant(json!(["tags", "a"])));
    assert!(!is_relevant(json!(["id"])) && !is_relevant(json!(["tags", "b"])));
}

//! YAML in a string is compared as structure, where that shows all of the change and no secret.

use serde_json::json;

use super::{assert_has, assert_lacks, comment};
use crate::planned::{plan, update};
use crate::repo::Repo;

fn repo(before: &str, after: &str) -> Repo {
    let repo = Repo::new();
    repo.write("plan.json", plan([update("x.a", json!({"v": before}), json!({"v": after}))]));
    repo
}

fn compared(before: &str, after: &str) -> String {
    comment(&repo(before, after), "plan.json")
}

/// The comment on a text in which `@` turns from 1 to 2.
fn edited(text: &str) -> String {
    compared(&text.replace('@', "1"), &text.replace('@', "2"))
}

#[test]
fn the_same_line_under_different_keys_is_two_changes() {
    let limits = "\n  limits:\n    a: 1\n    b: 1\n    memory: ";
    // The second is a template, which is no YAML.
    for start in ["", "{{ if .x }}\n"] {
        let values = |cache: &str, database: &str| json!({"v": format!("{start}cache:{limits}{cache}\n  a: 1\n  b: 1\ndatabase:{limits}{database}\n  a: 1\n  b: 1\nz: 1\n")});
        let changes = [
            update("x.a", values("1Gi", "1Gi"), values("1Mi", "1Gi")),
            update("x.b", values("1Gi", "1Gi"), values("1Gi", "1Mi")),
        ];
        let body = comment(Repo::new().write("plan.json", plan(changes)), "plan.json");
        assert_has(&body, &["x.a will be updated", "x.b will be updated", "cache", "database"]);
    }
}

#[test]
fn order_and_layout_do_not_hide_the_value_that_changes() {
    let body = compared(
        "a:\n  é: 1\n  c: [x, z]\nd: |\n  # no comment\n",
        "d: \"# no comment\\n\"\n\"a\":\n    c:\n    - x\n    - z\n    é: 2\n",
    );
    assert_has(&body, &["yamlencode({", "a.é = 1 -> 2"]);
    assert_lacks(&body, &["comment", "\"x\""]);
}

#[test]
fn documents_are_named_or_counted() {
    let object =
        |name: &str, size: &str| format!("---\nkind: Pod\nmetadata: {{name: {name}}}\nspec: {{size: {size}}}\n");
    assert_has(&edited(&(object("a", "1") + &object("b", "@"))), &["\"Pod/b\".spec.size = 1 -> 2"]);
    assert_has(&edited("a: 1\n---\na: @\n"), &["# 1 unchanged", "a = 1 -> 2"]);
}

#[test]
fn what_the_structure_would_lose_is_shown() {
    assert_has(&edited("# version @\na:\n  b: 1\n"), &["-     # version 1", "+     # version 2"]);
    assert_has(&edited("#cloud-config@\na:\n  b: @ # size\n"), &["b = 1 -> 2", "+     #cloud-config2"]);
    assert_has(&compared("a:\n  b: 1\n", "a:\n    b: 1\n"), &["+         b: 1"]);
    assert_has(&compared("a: on\nb: 1\n", "a: \"on\"\nb: 2\n"), &["+     a: \"on\""]);
    assert_has(&compared("a: 1.10\nb: !Ref x\n", "a: \"1.10\"\nb: !Sub x\n"), &["1.10 -> \"1.10\"", "!Ref", "!Sub"]);
    assert_has(&edited("a: @\na: 3\n"), &["+     a: 2"]);
    assert_has(&edited("a: &x {b: @}\nc:\n  <<: *x\n"), &["c.\"<<\".b = 1 -> 2"]);
}

#[test]
fn prose_and_scripts_stay_text() {
    for text in [
        "Note: restart @ times\nOwner: platform\n",
        "- buy @\n- sell\n",
        "#!/bin/sh\nusage: run @\nx: y\n",
        "try:\n  run(@)\nexcept:\n  pass\n",
        "echo starting: @\necho done: now\n",
    ] {
        assert_has(&edited(text), &["<<EOT"]);
    }
}

#[test]
fn aliases_and_nesting_are_bounded() {
    let mut bomb = "a0: &a0 [x, @]\n".to_owned();
    for level in 1..60 {
        bomb += &format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1);
    }
    let deep = format!("a: @\nb: {}{}\n", "[".repeat(5_000), "]".repeat(5_000));
    // Each level copies a string that holds the next.
    let mut strings = "a: @\nb: 1\n".to_owned();
    for _ in 0..15 {
        let indented: String = strings.lines().map(|line| format!("  {line}\n")).collect();
        strings = format!("a: &a |\n{indented}b: [*a, *a, *a, *a, *a]\n");
    }
    for text in [bomb, deep, strings] {
        assert_has(&edited(&text), &["<<EOT"]);
    }
}

#[test]
fn secrets_stay_hidden() {
    for text in [
        "db:\n  password: Zk8hQp0vXw@\n",
        "db:\n  password: !!str Zk8hQp0vXw@\n",
        "db:\n  password: |\n    Zk8hQp0vXw@\n    more\n",
        "env:\n- name: DB_PASSWORD\n  value: Zk8hQp0vXw@\n",
        "kind: Secret\nstringData:\n  licence: Zk8hQp0vXw@\n",
        "db:\n  url: postgres://shop:Zk8hQp0vXw@Xdb/orders\n",
        "db:\n  size: @ # password: Zk8hQp0vXw@\n",
        "db:\n  file: |\n    a:\n      token: Zk8hQp0vXw@\n",
        "db:\n  licence: Zk8hQp0vXw@\n",
        "db:\n  serial: >\n    Zk8hQp0vXw@\n",
    ] {
        let side = |digit| text.replace('@', digit).replace("Xdb", "@db");
        let repo = repo(&side("1"), &side("2"));
        repo.write(".tfcheck.yml", r"mask: ['licence: \w+', 'serial: >\s+(\w+)']");
        let report = repo.report(&["plan", "plan.json"]).to_string();
        assert!(report.contains("sensitive") && !report.contains("Zk8hQp0vXw"), "{text} gives {report}");
    }
}

#[test]
fn yaml_syntax_takes_no_secret_apart() {
    let secrets = [
        "!Yq8v%41Leak@xT",
        "!!Xq8vLeak@xT",
        "!<Xq8v%41Leak@xT>",
        "!Yq8v%41Leak@xT more",
        "!Yq8v%41Leak@xT [a]",
        "&Xq8v Leak@xT",
        "Xq8v #Leak@xT",
        "[Xq8v,Leak@xT]",
        "{Xq8v: Leak@xT}",
        "{Xq8v,Leak@xT}",
        r#""Xq8v\x41Leak@xT""#,
        "'Xq8v''Leak@xT'",
        ">\n    Xq8v\n    Leak@xT",
    ];
    let repo = Repo::new();
    for secret in secrets {
        let side = |digit| {
            let secret = secret.replace('@', digit);
            json!({"marked": secret, "v": format!("db:\n  size: {digit}\n  word: {secret}\n")})
        };
        let mut change = update("x.a", side("1"), side("2"));
        change["change"]["before_sensitive"] = json!({"marked": true});
        change["change"]["after_sensitive"] = json!({"marked": true});
        let report = repo.write("plan.json", plan([change])).report(&["plan", "plan.json"]).to_string();
        assert!(
            report.contains("size") && !report.contains("Leak") && !report.contains("q8v"),
            "{secret} gives {report}"
        );
    }
    for secret in &secrets[..2] {
        assert_lacks(&edited(&format!("db:\n  user: a\n  password: {secret}\n")), &["Leak", "q8v"]);
    }
}

#[test]
fn an_alias_does_not_bring_out_what_its_key_hides() {
    let text = "token: &t violet otter\na: 1\nb: 1\nc: 1\n";
    assert_lacks(&compared(text, &format!("{text}copy: *t\n")), &["otter"]);
}

#[test]
fn a_mask_for_a_line_also_covers_a_report_that_was_made_without_it() {
    let repo = repo("db:\n  licence: abc1\n", "db:\n  licence: abc2\n");
    let report = repo.report(&["plan", "plan.json"]);
    assert_eq!(report["plans"][0]["resources"][0]["attributes"]["v"]["after"], r#"{"db":{"licence":"abc2"}}"#);
    repo.write("report.json", report.to_string()).write(".tfcheck.yml", r"mask: ['licence: \w+']");
    assert_lacks(&comment(&repo, "report.json"), &["abc"]);
}

#[test]
fn a_printed_list_whose_text_goes_and_comes_is_one_change() {
    let item = |sign: char, size: u8| {
        format!("          {sign} <<-EOT\n                db:\n                  size: {size}\n            EOT,\n")
    };
    let text = format!(
        "Terraform will perform the following actions:\n\n  # x.a will be updated in-place\n  ~ resource \"x\" \"a\" {{\n      \
         ~ values = [\n{}{}        ]\n    }}\n\nPlan: 0 to add, 1 to change, 0 to destroy.\n",
        item('-', 1),
        item('+', 2)
    );
    assert_has(&comment(Repo::new().write("plan.txt", text), "plan.txt"), &["yamlencode({", "size = 1 -> 2"]);
}

//! What people read: the comment and the terminal report.

mod diffs;
mod leaves;
mod once;
mod order;
mod providers;
mod renames;
mod yaml;

use std::path::Path;

use serde_json::{Value, json};

use crate::planned::{change, create, delete, plan, replace, update};
use crate::repo::{Repo, Run, fixture};

fn comment(repo: &Repo, plans: &str) -> String {
    let body = repo.run(&["check", "--plan", plans, "--format", "markdown"]).stdout;
    assert!(body.len() <= 65_535, "{} bytes", body.len());
    body
}

/// The terminal's report on files in `tests/fixtures/comment`.
fn recorded(files: &[&str]) -> String {
    let repo = Repo::new();
    for file in files {
        repo.write(file, std::fs::read(fixture(&format!("comment/{file}"))).unwrap());
    }
    repo.run(&[&["plan"], files].concat()).stdout
}

/// The terminal's report on one plan.
fn printed(changes: impl IntoIterator<Item = Value>) -> String {
    Repo::new().write("plan.json", plan(changes)).run(&["plan", "plan.json"]).stdout
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part} is missing from\n{text}");
    }
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part} is in\n{text}");
    }
}

/// The comment without what is folded.
fn in_view(body: &str) -> String {
    body.split("<details>")
        .enumerate()
        .map(|(index, part)| if index == 0 { part } else { part.split_once("</details>").unwrap().1 })
        .collect()
}

#[test]
fn the_example() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    // Exact versions, so that a new release does not change the snapshots.
    let run = |format| {
        Repo::new().run(&[
            "check",
            example.to_str().unwrap(),
            "--terraform",
            "1.4.7 1.9.8",
            "--opentofu",
            "1.11.5",
            "--format",
            format,
        ])
    };
    assert_eq!(run("markdown").code, 1);
    insta::assert_snapshot!("example_comment", run("markdown").stdout);
    insta::assert_snapshot!("example_terminal", run("terminal").stdout);
    assert_eq!(Repo::new().run(&["check", example.to_str().unwrap()]).code, 0);
}

#[test]
fn retagged_resources_are_one_entry() {
    let tags = |name: usize, team: &str| json!({"tags": {"Name": format!("n{name}"), "Team": team}});
    let changes = (0..400).map(|index| update(&format!("x.a[{index}]"), tags(index, "web"), tags(index, "platform")));
    let body = comment(Repo::new().write("plan.json", plan(changes)), "plan.json");
    assert_eq!(body.matches("\"web\" -> \"platform\"").count(), 1);
    assert!(
        body.contains("@@ 400 resources will be updated @@") && body.contains("x.a[399]") && !body.contains("n0"),
        "{body}"
    );
}

#[test]
fn a_replacement_that_keeps_the_old_object_is_no_delete_in_the_table() {
    let kept = change("x.kept", &["create", "forget"], json!({"a": 1}), json!({"a": 2}));
    let repo = Repo::new();
    repo.write("a/plan.json", plan([kept.clone()])).write("b/plan.json", plan([kept, delete("x.gone", json!({}))]));
    let body = comment(&repo, "*/plan.json");
    assert!(body.contains("| `a` | | | **1** | | **1** |"), "{body}");
    assert!(body.contains("| `b` | | | **1** | **1** | **1** |"), "{body}");
}

#[test]
fn a_yaml_dash_in_a_string_is_no_deletion() {
    let script = |last: &str| json!({"user_data": format!("Packages to install:\n- curl\n- {last}\n")});
    let body = comment(Repo::new().write("plan.json", plan([update("x.a", script("jq"), script("yq"))])), "plan.json");
    let marked: Vec<&str> = body.lines().filter(|line| line.starts_with(['-', '+'])).collect();
    assert_eq!(marked, ["-     - jq", "+     - yq"]);
}

#[test]
fn a_change_at_the_end_of_a_long_value_is_shown() {
    let value = |end: &str| json!({"key": format!("{}{end}", "a".repeat(5_000))});
    let body = comment(Repo::new().write("plan.json", plan([update("x.a", value("old"), value("new"))])), "plan.json");
    assert!(body.contains("aold\" -> \"…") && body.contains("anew\""), "{body}");
}

#[test]
fn over_budget_creates_go_first_and_every_destroy_stays_named() {
    let creates = (0..3_000).map(|index| create(&format!("x.new[{index}]"), json!({"name": format!("name-{index}")})));
    let deletes = (0..300).map(|index| delete(&format!("y.old[{index}]"), json!({"size": index})));
    let body =
        comment(Repo::new().write("plan.json", plan(creates.chain(deletes).chain([replace("z.db")]))), "plan.json");
    assert!((0..300).all(|index| body.contains(&format!("`y.old[{index}]`"))));
    assert!(!body.contains("name-2999") && body.contains("Left out to fit"));
    let in_view = in_view(&body);
    assert!(
        in_view.contains("`z.db`, because `engine_version` changes")
            && in_view.contains("no longer in the configuration"),
        "{in_view}"
    );
}

#[test]
fn five_hundred_stacks_fit_and_a_lone_destroy_in_the_last_is_named() {
    let repo = Repo::new();
    for stack in 0..499 {
        let own = (0..8).map(|index| create(&format!("x.a[{index}]"), json!({"name": format!("{stack}-{index}")})));
        let shared = update("x.policy", json!({"ttl": 60}), json!({"ttl": 300}));
        repo.write(&format!("stacks/s{stack:03}/plan.json"), plan(own.chain([shared])));
    }
    repo.write("stacks/s499/plan.json", plan([delete("x.last", json!({}))]));
    let body = comment(&repo, "stacks/*/plan.json");
    assert!(in_view(&body).contains("`stacks/s499` **destroys** `x.last`"), "{body}");
    assert!(body.lines().find(|line| line.starts_with("| `")).unwrap().starts_with("| `stacks/s499`"));
    assert_eq!((body.matches("\n| `stacks/").count(), body.matches("60 -> 300").count()), (500, 1));
}

#[test]
fn text_stays_text_in_every_format() {
    let hostile = "\u{1b}[2J\n::error::x\n##[warning]y\r";
    let value = |end: &str| json!({"script": format!("{hostile}\n{end}\n"), hostile: end});
    let repo = Repo::new();
    repo.write(
        "plan.json",
        plan([
            update(&format!("x.a[{hostile:?}]"), value("a"), value("b")),
            delete(&format!("x.b[\"{hostile}\"]"), json!({})),
        ]),
    );
    for format in ["terminal", "markdown", "json"] {
        let Run { stdout, .. } = repo.run(&["plan", &format!("{hostile}=plan.json"), "--format", format]);
        assert!(
            stdout.contains("::error::x") && !stdout.contains(['\u{1b}', '\r']) && !stdout.contains("##["),
            "{stdout}"
        );
        assert!(!stdout.lines().any(|line| line.trim_start().starts_with("::")), "{stdout}");
    }
}

#[test]
fn colour_is_for_terminals_and_no_color_wins() {
    let repo = Repo::new();
    repo.write("plan.json", plan([create("x.a", json!({}))]));
    let is_coloured = |variables: &[(&str, &str)]| {
        repo.command(&["plan", "plan.json"]).envs(variables.iter().copied()).output().unwrap().stdout.contains(&0x1b)
    };
    assert!(
        !is_coloured(&[])
            && is_coloured(&[("CLICOLOR_FORCE", "1")])
            && !is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")])
    );
}

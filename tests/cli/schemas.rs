//! `--fetch` for the schemas of providers, with a script that stands in for the engine.
#![cfg(unix)]

use std::process::Command;

use serde_json::json;

use crate::repo::{Repo, Run};

/// It has the releases 1.0.0 and 2.0.0, notes each download, and prints no schema if it is given a secret.
const ENGINE: &str = r#"#!/bin/sh
case "$*" in
version) echo 'Terraform v1.15.5' ;;
init*)
  echo init >> "$HOME/log"
  if grep -q '"version":"[>= ]*9' main.tf.json; then echo 'Error: No such release' >&2; exit 1; fi
  if grep -qE '"version":"(1.0.0|.*< 1.1.0)"' main.tf.json; then echo 1.0.0; else echo 2.0.0; fi > picked ;;
version*) echo "{\"provider_selections\": {\"p\": \"$(cat picked)\"}}" ;;
providers*) test -z "$CLOUD_SECRET" && cat "$HOME/$(cat picked).json" ;;
esac
"#;

fn home() -> Repo {
    let home = Repo::new();
    let string = json!({"type": "string", "optional": true});
    let set = json!({"type": ["set", "string"], "optional": true});
    for (version, attributes) in
        [("1.0.0", json!({"old": string, "zones": string})), ("2.0.0", json!({"new": string, "zones": set}))]
    {
        let schema = json!({"resource_schemas": {"demo_box": {"block": {"attributes": attributes}}}});
        home.write(&format!("{version}.json"), json!({"provider_schemas": {"p": schema}}).to_string());
    }
    // Another process writes the program, since a file that this one has open for writing cannot be run.
    home.write("script", ENGINE).write("bin/placeholder", "");
    assert!(
        Command::new("install").args(["script", "bin/terraform"]).current_dir(home.path()).status().unwrap().success()
    );
    home
}

fn check(home: &Repo, body: &str, args: &[&str]) -> Run {
    let repo = Repo::new();
    let required = "required_providers {\n demo = { source = \"acme/demo\", version = \">= 1.0\" }\n }";
    repo.write("versions.tf", format!("terraform {{\n required_version = \">= 1.5\"\n {required}\n}}\n"));
    repo.write("main.tf", format!("resource \"demo_box\" \"a\" {{\n{body}\n}}\n"));
    let mut command = repo.command(&[&["check"], args].concat());
    command.env("HOME", home.path()).env("XDG_CACHE_HOME", home.path().join("cache")).env("CLOUD_SECRET", "s");
    Run::from(command.env("PATH", format!("{}/bin:/usr/bin:/bin", home.path().display())).output().unwrap())
}

#[test]
fn a_fetched_release_judges_the_code_and_is_downloaded_once() {
    let home = home();
    let downloads = || std::fs::read_to_string(home.path().join("log")).unwrap_or_default().lines().count();
    assert_eq!((check(&home, "old = 1", &["--provider", "demo=2.0"]).code, downloads()), (0, 0));
    assert_eq!((check(&home, "old = 1", &["--fetch"]).code, downloads()), (0, 0));

    let asked = |body| check(&home, body, &["--fetch", "--provider", "demo=2.0"]);
    for (body, cause) in [
        ("old = 1", "sets `demo_box.old`"),
        ("zones = \"a\"", "sets `demo_box.zones` to a string"),
        ("never_seen = 1", "sets `demo_box.never_seen`"),
    ] {
        let run = asked(body);
        assert!(run.stdout.contains(&format!("fails on `acme/demo` 2.0: `main.tf:2` {cause}")), "{}", run.stdout);
        assert_eq!(run.code, 1);
    }
    let run = asked("new = 1");
    assert!(run.code == 0 && run.stdout.contains("but fails on 1.0.0"), "{}", run.stdout);
    // These are the target, and the two ends of the constraint.
    assert_eq!(downloads(), 3);
}

#[test]
fn a_release_that_cannot_be_fetched_is_named_and_stays_unknown() {
    let run = check(&home(), "", &["--fetch", "--provider", "demo=9.0"]);
    assert!(run.stderr.contains("the engine says `No such release`"), "{}", run.stderr);
    assert!(run.stdout.contains("`acme/demo` 9.0 is unknown"), "{}", run.stdout);
}

//! `check --fix` changes a constraint's bytes and no others, and only ever narrows.

use std::fs;

use serde_json::json;

use crate::planned::{create, delete, plan};
use crate::repo::{Repo, findings};

const NEEDS_1_5: &str = "output \"a\" {\n  value = strcontains(\"ab\", \"b\")\n}\n";

fn read(repo: &Repo, path: &str) -> String {
    fs::read_to_string(repo.path().join(path)).unwrap()
}

/// Runs `--fix` twice, and gives what the first run said.
fn fix(repo: &Repo) -> String {
    let first = repo.run(&["check", "--fix"]);
    assert!(first.code < 2, "{}", first.stderr);
    assert_eq!(repo.run(&["check", "--fix"]).stderr, "", "a second run changed something");
    first.stderr
}

#[test]
fn only_the_constraints_bytes_change() {
    for (name, before, after) in [
        ("versions.tf", "terraform { required_version=\">=1.3\" }", "terraform { required_version=\">= 1.5\" }"),
        (
            "versions.tf",
            "\u{feff}# é\r\nterraform {\r\n\trequired_version   = \"~> 1.3\" # why\r\n}\r\n",
            "\u{feff}# é\r\nterraform {\r\n\trequired_version   = \">= 1.5, < 2.0\" # why\r\n}\r\n",
        ),
        (
            "versions.tf.json",
            r#"{"terraform":{"required_version" : "\u003e= 1.3, != 1.6.1","backend":{"local":{}}}}"#,
            r#"{"terraform":{"required_version" : ">= 1.5, != 1.6.1","backend":{"local":{}}}}"#,
        ),
    ] {
        let repo = Repo::new();
        repo.write("main.tf", NEEDS_1_5).write(name, before);
        assert!(fix(&repo).contains(&format!("fixed `{name}`: narrowed")));
        assert_eq!(read(&repo, name), after);
        assert!(!findings(&repo.report(&["check"])).contains(&"warning constraint-too-loose".to_owned()));
    }
}

#[test]
fn a_missing_constraint_goes_into_the_terraform_block_or_versions_tf() {
    let block = "terraform {\n  required_version = \">= 1.5\"\n}\n";
    for (name, before, after) in [
        ("a.tf", "terraform {}\n", block.to_owned()),
        (
            "a.tf",
            "terraform { # c\r\n  required_providers {}\r\n}\r\n",
            "terraform { # c\r\n  required_version = \">= 1.5\"\r\n\r\n  required_providers {}\r\n}\r\n".to_owned(),
        ),
        ("a.tf", "terraform { /* none */ }\n", format!("{block}\nterraform {{ /* none */ }}\n")),
        ("versions.tf", "# Versions", format!("# Versions\n\n{block}")),
        (
            "a.tf.json",
            "{\"terraform\": {\n  \"backend\": {\"local\": {}}}}",
            "{\"terraform\": {\n  \"required_version\": \">= 1.5\",\n  \"backend\": {\"local\": {}}}}".to_owned(),
        ),
    ] {
        let repo = Repo::new();
        repo.write("main.tf", NEEDS_1_5).write(name, before);
        fix(&repo);
        assert_eq!(read(&repo, name), after);
    }
    let repo = Repo::new();
    repo.write("main.tf", NEEDS_1_5);
    fix(&repo);
    assert_eq!((read(&repo, "versions.tf").as_str(), read(&repo, "main.tf").as_str()), (block, NEEDS_1_5));
}

#[test]
fn one_run_mends_every_caller_of_a_shared_child() {
    let repo = Repo::new();
    let caller = "terraform {\n  required_version = \">= 1.0\"\n}\nmodule \"m\" {\n  source = \"../lib\"\n}\n";
    repo.write("lib/main.tf", NEEDS_1_5)
        .write("a/main.tf", caller)
        .write("b/main.tf", caller)
        .write("c/main.tf", caller);
    fix(&repo);
    for stack in ["a", "b", "c"] {
        assert_eq!(read(&repo, &format!("{stack}/main.tf")), caller.replace("1.0", "1.5"));
    }
}

#[test]
fn nothing_is_widened_and_no_moved_block_is_written() {
    let repo = Repo::new();
    let tight = "terraform {\n  required_version = \"~> 1.9.0\"\n}\n";
    let all_wrong = format!("terraform {{\n  required_version = \"~> 1.3.0\"\n}}\n{NEEDS_1_5}");
    let rename = [delete("x.old", json!({"name": "q"})), create("x.new", json!({"name": "q"}))];
    repo.write("tight/main.tf", tight).write("wrong/main.tf", &all_wrong).write("plan.json", plan(rename));
    repo.write(".tfcheck.yml", "plans: [plan.json]\nrules: {constraint-too-tight: notice}");
    let offered = findings(&repo.report(&["check"]));
    assert!(
        offered.contains(&"warning likely-rename".into()) && offered.contains(&"notice constraint-too-tight".into())
    );
    assert_eq!(fix(&repo), "");
    assert_eq!((read(&repo, "tight/main.tf").as_str(), read(&repo, "wrong/main.tf")), (tight, all_wrong));
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_left_alone_and_a_files_mode_is_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let repo = Repo::new();
    let loose = "terraform {\n  required_version = \">= 1.3\"\n}\n";
    repo.write("shared.txt", loose).write("a/main.tf", NEEDS_1_5).write("b/main.tf", format!("{loose}{NEEDS_1_5}"));
    symlink("../shared.txt", repo.path().join("a/versions.tf")).unwrap();
    fs::set_permissions(repo.path().join("b/main.tf"), fs::Permissions::from_mode(0o640)).unwrap();
    fix(&repo);
    assert_eq!(read(&repo, "a/versions.tf"), loose);
    assert!(read(&repo, "b/main.tf").contains(">= 1.5"));
    assert_eq!(fs::metadata(repo.path().join("b/main.tf")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_file_that_another_module_links_to_is_left_alone() {
    for shared in ["terraform {\n  required_version = \">= 1.3\"\n}\n", "terraform {}\n", "# Versions\n"] {
        let repo = Repo::new();
        repo.write("dev/versions.tf", shared).write("dev/main.tf", NEEDS_1_5).write("prod/main.tf", "");
        std::os::unix::fs::symlink("../dev/versions.tf", repo.path().join("prod/versions.tf")).unwrap();
        fix(&repo);
        assert_eq!(read(&repo, "dev/versions.tf"), shared);
    }
}

#[test]
fn no_fix_leaves_a_caller_without_a_release() {
    let repo = Repo::new();
    let child = format!("terraform {{\n  required_version = \">= 1.3\"\n}}\n{NEEDS_1_5}");
    let root = "terraform {\n  required_version = \"~> 1.3.0\"\n}\nmodule \"b\" { source = \"../between\" }\n";
    repo.write("child/main.tf", &child).write("old/main.tf", root);
    repo.write("between/main.tf", "module \"c\" { source = \"../child\" }\n");
    assert_eq!(fix(&repo), "");
    assert!(repo.run(&["check"]).stdout.contains("so `--fix` leaves it to you"));
    repo.write("old/main.tf", root.replace("~> 1.3.0", "~> 1.6.0"));
    assert!(fix(&repo).contains("fixed `child/main.tf`"));
}

#[test]
fn terraforms_constraint_goes_where_terraform_reads_it() {
    let repo = Repo::new();
    repo.write("main.tf", NEEDS_1_5).write("versions.tofu", "terraform {}\n");
    fix(&repo);
    assert!(read(&repo, "versions.tf").contains(">= 1.5"));
    assert_eq!(read(&repo, "versions.tofu"), "terraform {}\n");
}

#[test]
fn a_missing_constraint_does_not_go_into_an_override_file() {
    let repo = Repo::new();
    let local = "terraform {\n  backend \"local\" {}\n}\n";
    repo.write("main.tf", NEEDS_1_5).write("backend_override.tf", local);
    fix(&repo);
    assert_eq!(read(&repo, "backend_override.tf"), local);
    assert!(read(&repo, "versions.tf").contains(">= 1.5"));
}

#[test]
fn fixing_one_folder_of_a_repository_says_that_other_callers_were_not_read() {
    let repo = Repo::new();
    repo.write("a/main.tf", NEEDS_1_5).write("b/main.tf", NEEDS_1_5).git(&["init", "-q"]);
    assert!(repo.run(&["check", "a", "--fix"]).stderr.contains("callers outside the checked folder"));
    assert_eq!(repo.run(&["check", "a", "--fix"]).stderr, "");
    assert!(!fix(&repo).contains("callers outside"));
}

#[test]
fn the_report_holds_the_edit_and_a_diff_of_the_files_own_bytes() {
    let repo = Repo::new();
    repo.write("main.tf", format!("terraform {{ required_version=\">=1.3\" }}\n{NEEDS_1_5}"));
    let fix = &repo.report(&["check"])["findings"][0]["fixes"][0];
    assert_eq!(fix["safe"], true);
    assert_eq!(fix["edits"], json!([{"file": "main.tf", "start": 29, "end": 36, "text": "\">= 1.5\""}]));
    assert_eq!(fix["snippet"]["diff"], "-required_version=\">=1.3\"\n+required_version=\">= 1.5\"");
}

#[test]
fn opentofus_floor_is_not_written_into_a_file_that_terraform_reads() {
    let repo = Repo::new();
    repo.write("main.tf", "output \"a\" {\n  value = urldecode(\"a\")\n}\n");
    assert!(findings(&repo.report(&["check"])).contains(&"warning constraint-missing".to_owned()));
    assert_eq!(fix(&repo), "");
}

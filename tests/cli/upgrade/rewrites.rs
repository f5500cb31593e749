//! Each `tests/fixtures/upgrade/PROVIDER=VERSION.tf` is rewritten for that target. A snapshot holds the result, and the
//! work that is left.

use std::fs;

use super::read;
use crate::repo::{Repo, fixture};

/// The file after `--fix`, and the report.
fn fixed(target: &str, name: &str, code: &str) -> (String, String) {
    let repo = Repo::new();
    let command = ["upgrade", "--provider", target, "--fix"];
    let first = repo.write(name, code).run(&command);
    assert!(first.code < 2, "{}", first.stderr);
    assert_eq!(repo.run(&command).stderr, "", "a second run changed something");
    (read(&repo, name), first.stdout)
}

#[test]
fn each_fixture_is_rewritten_however_it_is_saved() {
    let paths = Vec::from_iter(fs::read_dir(fixture("upgrade")).unwrap().map(|entry| entry.unwrap().path()));
    assert!(paths.len() >= 5);
    for path in paths {
        let (target, code) = (path.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let (new, report) = fixed(target, "main.tf", &code);
        insta::assert_snapshot!(target.replace(['=', '.'], "_"), format!("{new}\n{report}"));
        let on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(fixed(target, "main.tf", &on_windows(&code)).0, on_windows(&new), "{target}");
    }
}

#[test]
fn generated_code_is_named_but_not_rewritten() {
    for (name, code) in [
        ("main.tf.json", r#"{"resource": {"aws_eip": {"a": {"vpc": true}}}}"#),
        ("main.tf", "// GENERATED AUTOMATICALLY DO NOT EDIT\nresource \"aws_eip\" \"a\" {\n  vpc = true\n}\n"),
    ] {
        let (new, report) = fixed("aws=6.0", name, code);
        assert_eq!(new, code);
        assert!(report.contains("by hand: Write `domain = "), "{report}");
    }
}

/// In azurerm 4 a share's `id` can still be a URL, so it is no replacement for `resource_manager_id` yet.
#[test]
fn what_the_next_major_changes_is_named_but_not_rewritten() {
    let code = "resource \"azurerm_storage_share\" \"a\" {}\n\noutput \"a\" {\n  value = azurerm_storage_share.a.resource_manager_id\n}\n";
    let (new, report) = fixed("azurerm=4.5", "main.tf", code);
    assert_eq!(new, code);
    assert!(report.contains("by hand: Read `id`. Before 5.1.0 the two may differ"), "{report}");
}

#[test]
fn a_block_with_an_override_is_left_to_people() {
    let instance = |threads| format!("resource \"aws_instance\" \"a\" {{\n  cpu_threads_per_core = {threads}\n}}\n");
    let repo = Repo::new();
    let run = repo.write("main.tf", instance(2)).write("override.tf", instance(1)).run(&[
        "upgrade",
        "--provider=aws=6",
        "--fix",
    ]);
    assert_eq!((read(&repo, "main.tf"), read(&repo, "override.tf")), (instance(2), instance(1)));
    assert!(run.stdout.contains("An override file changes this block too"), "{}", run.stdout);
}

#[test]
fn a_null_from_a_caller_stays_null() {
    let repo = Repo::new();
    let table = |name: &str, setting: &str| {
        format!(
            "variable \"{name}\" {{ {setting} }}\nresource \"azurerm_route_table\" \"{name}\" {{\n  disable_bgp_route_propagation = var.{name}\n}}\n"
        )
    };
    repo.write("main.tf", "module \"a\" {\n  source = \"./child\"\n}\n");
    repo.write("child/main.tf", table("a", "default = true") + &table("b", "nullable = false"));
    repo.run(&["upgrade", "--provider", "azurerm=4.74", "--fix"]);
    let new = read(&repo, "child/main.tf");
    assert!(new.contains("enabled = var.a == null ? null : !var.a\n") && new.contains("enabled = !var.b\n"), "{new}");
}

#[test]
fn a_file_that_was_not_lined_up_keeps_its_blanks() {
    let code = "resource \"aws_eip\" \"a\" {\n\tvpc = true\n\tinstance   = \"i\"\n}";
    assert_eq!(fixed("aws=6.0", "main.tf", code).0, code.replace("vpc = true", "domain = \"vpc\""));
}

/// Blocks in any order and number end as one list that has each value once, in the same order.
#[test]
fn any_mix_of_blocks_becomes_one_list() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut code = String::new();
    let mut values = 0;
    for release in 0..40 {
        code += &format!("resource \"helm_release\" \"r{release}\" {{\n  name  = \"a\"\n  chart = \"a\"\n");
        for _ in 0..random.usize(1..6) {
            let value = [format!("\"v{values}.\""), format!("<<E\nv{values}.\nE")][random.usize(..2)].clone();
            let body = format!("{{\n    name  = \"n\"\n    value = {value}\n  }}");
            code += ["", "\n", "  # why\n"][random.usize(..3)];
            code += &match random.bool() {
                true => format!("  set {body}\n"),
                false => format!("  dynamic \"set\" {{\n    for_each = var.a\n    content {body}\n  }}\n"),
            };
            values += 1;
        }
        code += "}\n";
    }
    let (new, report) = fixed("helm=3.1", "main.tf", &code);
    assert!(report.contains("the module is ready"), "{report}");
    let places: Vec<usize> = (0..values).map(|value| new.find(&format!("v{value}.")).unwrap()).collect();
    assert!(places.is_sorted());
    assert_eq!(new.matches("# why").count(), code.matches("# why").count());
    assert_eq!(new.matches("\nE\n").count(), code.matches("\nE\n").count());
}

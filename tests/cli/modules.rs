//! Modules against a matrix: discovery, calls, and what each rule says.

use serde_json::{Value, json};

use crate::repo::{Repo, findings};

const NEEDS_1_5: &str = "output \"a\" {\n  value = strcontains(\"ab\", \"b\")\n}\n";
const BACKEND: &str = "terraform {\n  backend \"local\" {}\n}\n";

fn requires(constraint: &str) -> String {
    format!("terraform {{\n  required_version = \"{constraint}\"\n}}\n")
}

fn calls(source: &str) -> String {
    format!("module \"child\" {{\n  source = \"{source}\"\n}}\n")
}

fn module(constraint: &str, code: &str) -> Repo {
    let repo = Repo::new();
    repo.write("versions.tf", requires(constraint)).write("main.tf", code);
    repo
}

fn on(repo: &Repo, matrix: &str) -> Value {
    repo.report(&["check", "--terraform", matrix])
}

fn message(report: &Value) -> &str {
    report["findings"][0]["message"].as_str().unwrap()
}

fn paths(report: &Value) -> Vec<&str> {
    report["modules"].as_array().unwrap().iter().map(|module| module["path"].as_str().unwrap()).collect()
}

#[test]
fn one_cause_is_one_finding_with_its_callers_and_remedies() {
    let repo = Repo::new();
    repo.write("modules/disk/main.tf", NEEDS_1_5).write("modules/disk/versions.tf", requires(">= 1.3"));
    repo.write("modules/app/main.tf", calls("../disk"));
    repo.write("stack/main.tf", requires(">= 1.3") + &calls("../modules/app"));
    let report = on(&repo, "1.3, 1.4, 1.9");
    assert_eq!(findings(&report), ["error version-broken"]);
    assert_eq!(
        message(&report),
        "`modules/disk` fails on Terraform 1.3.10 and 1.4.7: `main.tf:2` calls `strcontains()`, which needs \
         Terraform 1.5. This also affects `modules/app` and `stack` (through `modules/app` → `modules/disk`)."
    );
    let finding = &report["findings"][0];
    assert_eq!((&finding["file"], &finding["line"]), (&json!("modules/disk/main.tf"), &json!(2)));
    assert_eq!(
        finding["fixes"][0]["snippet"]["diff"],
        "-  required_version = \">= 1.3\"\n+  required_version = \">= 1.5\""
    );
    assert!(finding["fixes"][1]["description"].as_str().unwrap().contains("length(split("));
    assert_eq!(report["modules"][2]["minimum"], json!({"terraform": "1.5.0", "opentofu": "1.6.0"}));
}

#[test]
fn a_root_needs_any_release_of_any_entry_and_a_reusable_module_all() {
    assert_eq!(findings(&on(&module("1.5.2", BACKEND), "1.5, 1.9")), [""; 0]);
    assert_eq!(findings(&on(&module("1.5.2", BACKEND), "1.5.7, 1.9")), ["error version-refused"]);
    assert_eq!(findings(&on(&module("1.4.2", &[BACKEND, NEEDS_1_5].concat()), "1.4")), ["error version-broken"]);
    let reusable = module("~> 1.5.0", "");
    assert_eq!(findings(&on(&reusable, "1.5, 1.9")), ["error version-refused"]);
    reusable.write(".tfcheck.yml", "require: any\nrules: {constraint-too-tight: \"off\"}\n");
    assert_eq!(findings(&on(&reusable, "1.5, 1.9")), [""; 0]);
}

#[test]
fn a_second_engine_that_ignores_the_constraint_does_not_carry_a_root() {
    let repo = module("~> 1.5.0", BACKEND);
    let both = repo.report(&["check", "--terraform", "1.9", "--opentofu", "1.12"]);
    assert_eq!(findings(&both), ["error version-refused"]);
    assert_eq!(findings(&repo.report(&["check", "--opentofu", "1.12"])), [""; 0]);
}

#[test]
fn refusing_only_latest_is_a_warning() {
    assert_eq!(findings(&on(&module("< 1.10", ""), "1.9, latest")), ["warning version-refused"]);
}

#[test]
fn each_fault_has_one_rule() {
    let guard = "variable \"a\" {}\noutput \"a\" { value = var.a != null && var.a.size > 1 }";
    for (constraint, code, expected) in [
        ("^1.3", "", "error constraint-invalid"),
        (">= 1.9, < 1.5", "", "error constraint-conflict"),
        (">= 1.3", "locals {\n  a =\n}", "error module-unreadable"),
        (">= 1.3", "locals {\n  a = 1,\n}", "error module-unreadable"),
        (">= 1.3", &calls("./absent"), "error module-unreadable"),
        (">= 1.3", &calls("./"), "error module-unreadable"),
        (">= 1.3", guard, "warning version-suspect"),
        (">= 1.3", "variable \"a\" {}\nlocals { a = length(var.a) > 0 && var.a[0] }", "warning version-suspect"),
        (">= 1.3", "variable \"a\" {}\nlocals { a = !can(var.a.b) || var.a.b > 1 }", "warning version-suspect"),
        (">= 1.3", "locals { a = try(strcontains(\"a\", \"b\"), false) }", "warning version-suspect"),
        (">= 1.0", "locals { a = startswith(\"a\", \"b\") }", "warning constraint-too-loose"),
        (">= 1.3, < 1.10", "", "notice constraint-too-tight"),
    ] {
        assert_eq!(findings(&on(&module(constraint, code), "1.3, 1.9")), [expected], "{constraint} {code}");
    }
}

#[test]
fn a_conflict_names_both_constraints_once() {
    let repo = module("< 1.6", &calls("./child"));
    repo.write("child/main.tf", requires(">= 1.8")).write("examples/a/main.tf", requires(">= 1") + &calls("../.."));
    let report = on(&repo, "1.9");
    assert_eq!(findings(&report), ["error constraint-conflict"]);
    assert!(message(&report).contains("`versions.tf:2` requires `< 1.6` and `child/main.tf:2` requires `>= 1.8`"));
}

#[test]
fn without_a_matrix_nothing_about_versions_is_an_error() {
    let check = |repo: &Repo| repo.report(&["check"]);
    assert_eq!(findings(&check(&module("~> 1.4.50", BACKEND))), ["warning constraint-conflict"]);
    assert!(findings(&check(&module(">= 1.99", BACKEND))).iter().all(|it| !it.contains("constraint-conflict")));
    let unknown = check(&module(">= 1.0", "locals { a = strcontain(1) }"));
    assert_eq!(findings(&unknown), ["warning version-broken"]);
    assert!(message(&unknown).contains("`strcontain()`, which no known release accepts"));
    let at_odds = check(&module(">= 0.12", "locals { a = one(list(1)) }"));
    assert_eq!(findings(&at_odds), ["warning version-broken"]);
    assert!(["`one()`", "`list()`"].iter().all(|call| message(&at_odds).contains(call)));
    let missing = check(Repo::new().write("main.tf", NEEDS_1_5));
    assert_eq!(findings(&missing), ["warning constraint-missing"]);
    assert!(message(&missing).contains("`>= 1.5`"));
}

#[test]
fn a_loose_constraint_is_corrected_at_either_end_and_for_each_engine() {
    let capped = on(&module(">= 0.12", "locals { a = list(1) }"), "0.13");
    assert!(capped["findings"][0]["fixes"][0]["snippet"]["diff"].as_str().unwrap().ends_with("\">= 0.12, < 0.15\""));
    let later = module(">= 1.10", "variable \"a\" { ephemeral = true }").report(&["check"]);
    assert_eq!(findings(&later), ["warning constraint-too-loose"]);
    let fix = &later["findings"][0]["fixes"][0];
    assert!(fix["description"].as_str().unwrap().contains("versions.tofu"));
    assert!(fix["snippet"]["hcl"].as_str().unwrap().contains(">= 1.11"));
}

#[test]
fn a_release_newer_than_the_list_may_have_an_unknown_function_but_not_a_removed_one() {
    let status = |code| on(&module(">= 0.12", code), "1.99")["modules"][0]["engines"]["terraform 1.99.0"].clone();
    assert_eq!(
        [NEEDS_1_5, "locals { a = new(1) }", "locals { a = list(1) }"].map(status),
        ["supported", "unknown", "broken"]
    );
}

#[test]
fn a_feature_of_children_breaks_only_a_module_that_is_a_root() {
    let deprecated = "output \"a\" {\n  value      = 1\n  deprecated = \"Gone.\"\n}\n";
    assert_eq!(findings(&on(&module(">= 1.15", deprecated), "1.15")), [""; 0]);
    assert_eq!(findings(&on(&module(">= 1.15", &[deprecated, BACKEND].concat()), "1.15")), ["error version-broken"]);
}

#[test]
fn discovery_skips_hidden_test_and_excluded_folders_unless_called() {
    let repo = module(">= 1.3", &calls("./tests/used"));
    for dir in [
        ".hidden",
        "node_modules/a",
        "tests/used",
        "tests/unused",
        "fixtures/a",
        "unit-test-fixture",
        "old/a",
        "examples/a",
    ] {
        repo.write(&format!("{dir}/main.tf"), "");
    }
    let report = repo.write(".tfcheck.yml", "exclude: [old]").report(&["check"]);
    assert_eq!(paths(&report), [".", "examples/a", "tests/used"]);
    assert_eq!(report["modules"][1]["root"], true);
}

#[test]
fn a_stack_named_test_is_checked_if_it_has_a_plan_or_stands_beside_prod() {
    let repo = Repo::new();
    repo.write("envs/test/main.tf", requires(">= 1.8"))
        .write("envs/test/plan.txt", "No changes. Your infrastructure matches the configuration.");
    let report = repo.report(&["check", "--plan", "envs/*/plan.txt", "--terraform", "1.5"]);
    assert_eq!(paths(&report), ["envs/test"]);
    assert_eq!(findings(&report), ["error version-refused"]);
    assert_eq!(paths(&repo.write("envs/prod/main.tf", "").report(&["check"])), ["envs/prod", "envs/test"]);
}

#[test]
fn a_null_guard_on_what_a_provider_gives_is_not_suspect() {
    let code = "resource \"a_b\" \"c\" {}\nlocals { a = a_b.c.blocks != null && length(a_b.c.blocks) == 1 }";
    assert_eq!(findings(&on(&module(">= 1.3", code), "1.3, 1.9")), [""; 0]);
}

#[test]
fn a_child_outside_the_checked_folder_counts() {
    let repo = Repo::new();
    repo.write("stack/main.tf", requires(">= 1.3") + &calls("../shared")).write("shared/main.tf", NEEDS_1_5);
    let report = repo.report(&["check", "stack", "--terraform", "1.3"]);
    assert_eq!(paths(&report), ["."]);
    assert_eq!(report["findings"][0]["file"], "../shared/main.tf");
}

#[test]
fn a_remote_call_is_followed_only_into_a_current_copy() {
    let call = |version| format!("module \"vpc\" {{\n  source  = \"a/vpc/aws\"\n  version = \"{version}\"\n}}\n");
    let record = json!({"Key": "vpc", "Source": "registry.terraform.io/a/vpc/aws", "Version": "5.1.0", "Dir": ".terraform/modules/vpc"});
    let repo = module(">= 1.3", &call("~> 5.0"));
    repo.write(".terraform/modules/modules.json", json!({"Modules": [record]}).to_string());
    let followed = on(repo.write(".terraform/modules/vpc/main.tf", NEEDS_1_5), "1.3");
    assert_eq!((paths(&followed), findings(&followed)), (vec!["."], vec!["error version-broken".to_owned()]));
    let stale = on(repo.write("main.tf", call("~> 6.0")), "1.3");
    assert_eq!(stale["modules"][0]["unchecked_calls"], json!(["a/vpc/aws"]));
}

#[test]
fn an_unchecked_source_is_shown_without_its_credentials() {
    let report = on(&module(">= 1.3", &calls("git::https://me:s3cret@host.invalid/a.git?sshkey=s3cret&ref=v1")), "1.3");
    assert_eq!(report["modules"][0]["unchecked_calls"], json!(["git::https://host.invalid/a.git?ref=v1"]));
}

#[test]
fn every_kind_of_pin_is_read_with_its_line() {
    let workflow = "jobs:\n  a:\n    steps:\n      - uses: hashicorp/setup-terraform@v3\n        with:\n          terraform_version: ";
    for (file, start, line) in [
        (".terraform-version", "\u{feff}", 1),
        (".tool-versions", "nodejs 20.1.0\r\nterraform ", 2),
        ("mise.toml", "[env]\nterraform = \"1.0.0\"\n[tools]\nterraform = ", 4),
        (".github/workflows/ci.yml", workflow, 6),
    ] {
        let repo = module(">= 1.5", NEEDS_1_5);
        let pinned = |version| on(repo.write(file, format!("{start}{version}\r\n")), "1.5");
        assert_eq!([pinned("1.5.7"), pinned("latest")].map(|report| findings(&report).len()), [0, 0], "{file}");
        let report = pinned("1.4.7");
        assert_eq!(findings(&report), ["warning pin-mismatch"], "{file}");
        assert_eq!((&report["findings"][0]["file"], &report["findings"][0]["line"]), (&json!(file), &json!(line)));
    }
}

#[test]
fn the_nearest_pin_holds() {
    let repo = Repo::new();
    repo.write(".terraform-version", "1.3.9").write("new/.terraform-version", "1.5.7");
    assert_eq!(findings(&on(repo.write("new/main.tf", requires(">= 1.5")), "1.5")), [""; 0]);
}

fn against(head: &Repo, base: &Repo, matrix: &str) -> Value {
    head.report(&["check", "--terraform", matrix, "--base", base.path().to_str().unwrap()])
}

#[test]
fn only_what_a_change_affects_can_fail() {
    let [base, head] = [(); 2].map(|()| Repo::new());
    for repo in [&base, &head] {
        repo.write("old/main.tf", requires(">= 1.9")).write("lib/main.tf", "").write("lib/gone.tf", "");
        repo.write("app/main.tf", requires(">= 1.3") + &calls("../lib"));
    }
    head.write("old/README.md", "A new page.");
    let untouched = against(&head, &base, "1.3");
    assert_eq!((findings(&untouched).len(), &untouched["out_of_scope"][0]["module"]), (0, &json!("old")));
    std::fs::remove_dir_all(head.path().join("lib")).unwrap();
    assert_eq!(findings(&against(&head, &base, "1.3")), ["error module-unreadable"]);
    head.write(".tfcheck.yml", "scope: all");
    assert_eq!(findings(&against(&head, &base, "1.3")), ["error module-unreadable", "error version-refused"]);
}

#[test]
fn reordering_the_matrix_affects_no_module_and_changing_it_does() {
    let with = |matrix: &str| {
        let repo = module(">= 1.9", "");
        repo.write(".tfcheck.yml", format!("terraform: {matrix}"));
        repo
    };
    let base = with("['1.3', '1.9']");
    let found = |matrix| findings(&with(matrix).report(&["check", "--base", base.path().to_str().unwrap()]));
    assert_eq!(found("['1.9', '1.3']"), [""; 0]);
    assert_eq!(found("['1.9', '1.3', '1.4']"), ["error version-refused"]);
}

#[test]
fn only_releases_that_exist_are_lost() {
    let (base, head) = (module(">= 1.3", NEEDS_1_5), module(">= 1.5", NEEDS_1_5));
    base.write("main.tf", requires(">= 1.3"));
    let report = head.report(&["check", "--base", base.path().to_str().unwrap()]);
    assert!(message(&report).contains("loses Terraform 1.3.0 to 1.4.7 with this change"), "{}", message(&report));
}

#[test]
fn a_raised_floor_names_the_versions_the_line_and_the_callers() {
    let [base, head] = ["locals { a = startswith(\"a\", \"b\") }", NEEDS_1_5].map(|code| {
        let repo = Repo::new();
        repo.write("lib/main.tf", code).write("app/main.tf", requires(">= 1.3") + &calls("../lib"));
        repo
    });
    let report = against(&head, &base, "1.9");
    assert_eq!(findings(&report), ["warning floor-raised", "warning breaking-change"]);
    for part in ["`lib` loses Terraform 1.3.0 to 1.4.7", "`main.tf:2` calls `strcontains()`", "affects `app`"] {
        assert!(message(&report).contains(part), "{}", message(&report));
    }
    assert_eq!(report["modules"][0]["base_minimum"], json!({"terraform": "1.3.0"}));
}

#[test]
fn diamonds_cycles_and_huge_values_end() {
    let repo = Repo::new();
    for level in 0..30 {
        let call = |name| format!("module \"{name}\" {{ source = \"../m{}\" }}\n", level + 1);
        repo.write(&format!("m{level}/main.tf"), requires(">= 1.3") + &call("a") + &call("b"));
    }
    let keys: String = (0..30_000).map(|key| format!("k{key} = local.b\n")).collect();
    repo.write("m30/main.tf", format!("{NEEDS_1_5}locals {{\na = {{\n{keys}}}\nb = local.b ? 1 : local.b\n}}\n"));
    assert_eq!(findings(&on(&repo, "1.3")), ["error version-broken"]);
    assert_eq!(findings(&on(repo.write("m30/main.tf", calls("../m7")), "1.3")), ["error module-unreadable"]);
}

#[test]
fn nesting_is_walked_up_to_the_limit_and_unknown_past_it() {
    let nested =
        |depth| format!("locals {{ a = {}1{} }}", "1 || 1 && 1 == 1 < 1 + 1 * max(".repeat(depth), ")".repeat(depth));
    assert_eq!(findings(&on(&module(">= 1.3", &nested(255)), "1.3")), [""; 0]);
    let report = on(&module(">= 1.3", &nested(256)), "1.3");
    assert_eq!(findings(&report), ["error module-unreadable"]);
    assert_eq!(report["modules"][0]["engines"]["terraform 1.3.10"], "unknown");
}

#[test]
fn each_limit_is_named() {
    let terms: Vec<String> = (0..100_000).map(|minor| format!("!= 1.{minor}")).collect();
    let directives = format!("locals {{ a = \"{}\" }}", "%{if a}".repeat(300) + &"%{endif}".repeat(300));
    let chain = Repo::new();
    for level in 0..=101 {
        let call = if level < 101 { calls(&format!("../m{}", level + 1)) } else { String::new() };
        chain.write(&format!("m{level}/main.tf"), requires(">= 1.3") + &call);
    }
    for (repo, limit) in [
        (module(&terms.join(", "), ""), "more than 1000 terms"),
        (module(">= 1.3", &requires(">= 1.3").repeat(100)), "limit of 100 constraints"),
        (module(">= 1.3", &directives), "limit of 256 levels"),
        (chain, "limit of 100 levels"),
    ] {
        let report = on(&repo, "1.3");
        assert!(report["verdict"] == "fail" && message(&report).contains(limit), "{}", message(&report));
    }
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_one_cause_and_a_loop_is_unreadable() {
    use std::os::unix::fs::symlink;
    let repo = Repo::new();
    repo.write("versions.txt", requires(">= 1.9")).write("a/main.tf", "").write("b/main.tf", "");
    for link in ["a/versions.tf", "b/versions.tf"] {
        symlink("../versions.txt", repo.path().join(link)).unwrap();
    }
    symlink("..", repo.path().join("a/up")).unwrap();
    assert_eq!(findings(&on(&repo, "1.5")), ["error version-refused"]);
    symlink("loop.tf", repo.path().join("a/loop.tf")).unwrap();
    assert_eq!(findings(&on(&repo, "1.9")), ["error module-unreadable"]);
}

#[test]
fn an_example_needs_no_constraint() {
    for (folder, expected) in [("examples/a", 0), ("example", 0), ("net/_examples/a", 0), ("example-com", 1)] {
        let report = Repo::new().write(&format!("{folder}/main.tf"), NEEDS_1_5).report(&["check"]);
        assert_eq!(findings(&report), vec!["warning constraint-missing"; expected], "{folder}");
    }
}

#[test]
fn without_a_matrix_a_constraint_is_too_tight_only_for_a_team_that_asks() {
    let repo = module("~> 1.9.0", "");
    assert_eq!(findings(&repo.report(&["check"])), [""; 0]);
    repo.write(".tfcheck.yml", "rules: {constraint-too-tight: warning}");
    assert_eq!(findings(&repo.report(&["check"])), ["warning constraint-too-tight"]);
}

#[test]
fn a_call_into_a_submodule_that_is_not_checked_out_is_unchecked() {
    for source in ["../shared code", "../shared code/net"] {
        let repo = Repo::new();
        repo.write("app/main.tf", requires(">= 1.5") + &calls(source));
        repo.write(".gitmodules", "\u{feff}[submodule \"s\"]\r\n\tpath = \"shared code\"\r\n\turl = ../s.git\r\n");
        std::fs::create_dir(repo.path().join("shared code")).unwrap();
        let run = repo.run(&["check", "app"]);
        assert!(run.code == 0 && run.stdout.contains("the submodule shared code, which is not"), "{}", run.stdout);
    }
    let repo = module(">= 1.5", &calls("./shared/typo"));
    repo.write(".gitmodules", "[submodule \"s\"]\npath = shared\n");
    assert_eq!(findings(&repo.report(&["check"])), [""; 0]);
    assert_eq!(findings(&repo.write("shared/README.md", "").report(&["check"])), ["error module-unreadable"]);
}

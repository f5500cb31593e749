//! Advice that claims no more than was seen.

use super::{NEEDS_1_5, calls, module, requires};
use crate::repo::{Repo, findings};

const REMOTE: &str = "git::https://git.example/acme/net.git?ref=v1";

fn printed(code: &str, args: &[&str]) -> String {
    Repo::new().write("main.tf", code).run(args).stdout
}

#[test]
fn an_unchecked_call_gets_no_tick_and_no_promise() {
    let code = calls("net", REMOTE);
    for args in
        [&["check", "--terraform", "1.9"][..], &["compat", "."], &["check", "--terraform=1.9", "--format=markdown"]]
    {
        let text = printed(&code, args);
        assert!(text.contains("at least") && !text.contains("works with"), "{text}");
        assert!(!text.contains('✓') && !text.contains("| ✅"), "{text}");
    }
}

#[test]
fn widening_is_advised_only_where_all_was_seen_and_judged() {
    let guard = "variable \"on\" {}\nvariable \"disks\" {}\noutput \"o\" { value = var.on && var.disks[0].size > 1 }\n";
    for (code, is_advised) in [("", true), (&calls("net", REMOTE), false), (guard, false)] {
        let text = printed(&(requires(">= 1.12") + code), &["check", "--terraform", "1.9"]);
        assert_eq!(text.to_lowercase().contains("widen"), is_advised, "{text}");
    }
}

#[test]
fn a_guard_is_a_reason_for_a_floor_on_both_engines() {
    let code = "variable \"m\" {}\noutput \"o\" { value = contains(keys(var.m), \"a\") && var.m.a.on }\n";
    let repo = Repo::new();
    repo.write("main.tf", requires(">= 1.12") + code).write(".tfcheck.yml", "rules: {constraint-too-tight: notice}");
    assert_eq!(findings(&repo.report(&["check"])), [""; 0]);
    assert!(printed(code, &["check"]).contains("a plan may fail on the older"));
}

#[test]
fn a_floor_before_1_0_is_suggested_only_to_those_who_run_such_a_release() {
    let code = "output \"o\" { value = sum([1]) }\n";
    assert!(printed(code, &["check"]).contains("works with Terraform `>= 1.0`"));
    assert!(printed(code, &["check", "--terraform", "0.14,1.5"]).contains("works with Terraform `>= 0.13`"));

    let repo = Repo::new();
    repo.write("lib/main.tf", requires(">= 0.12") + code);
    assert!(repo.run(&["check", "lib"]).stdout.contains("+  required_version = \">= 1.0\""));
    repo.write("main.tf", requires("~> 0.14.0") + &calls("lib", "./lib"));
    assert!(repo.run(&["check"]).stdout.contains("+  required_version = \">= 0.13\""));
}

#[test]
fn a_misspelt_constraint_is_named_and_is_no_reason_to_pin_0_11() {
    let text = printed("terraform { version = \"1.5.7\" }\n", &["check"]);
    assert!(
        text.contains("`version`, which is not an argument") && text.contains("write `required_version`"),
        "{text}"
    );
    assert!(!text.contains("works with"), "{text}");
}

#[test]
fn a_module_for_opentofu_alone_has_nothing_to_mend() {
    let report = Repo::new().write("main.tofu", requires(">= 1.10")).report(&["check"]);
    assert_eq!(findings(&report), [""; 0]);
}

#[test]
fn every_caller_of_a_large_module_is_counted_in_each_of_its_findings() {
    let repo = Repo::new();
    let mut platform = requires(">= 1.5");
    for index in 0..20 {
        repo.write(&format!("lib/m{index}/main.tf"), requires(">= 1.5") + "removed { from = a.b }\n");
        platform += &calls(&format!("m{index}"), &format!("../lib/m{index}"));
        // One stack also calls a library module itself, and must not be counted twice.
        let direct = if index == 9 { calls("direct", "../lib/m3") } else { String::new() };
        repo.write(&format!("s{index}/main.tf"), requires(">= 1.5") + &calls("p", "../platform") + &direct);
    }
    let report = repo.write("platform/main.tf", platform).report(&["check", "--terraform", "1.5"]);
    assert_eq!(findings(&report), ["error version-broken"; 20]);
    for finding in report["findings"].as_array().unwrap() {
        // Of the platform and 20 stacks, five are named.
        assert!(finding["message"].as_str().unwrap().ends_with(" and 16 more."), "{finding:#}");
    }
    assert_eq!(module(&report, "s9")["meets_matrix"], false);
}

#[test]
fn stacks_with_a_refused_lock_do_not_speak_for_those_whose_lock_rejects_a_shared_module() {
    let repo = Repo::new();
    let needs_aws = |constraint: &str| {
        let entry = format!("aws = {{ source = \"hashicorp/aws\", version = \"{constraint}\" }}");
        requires(">= 1.5") + &format!("terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n")
    };
    let addresses = (0..20).map(|index| format!("resource \"aws_eip\" \"a{index}\" {{\n  vpc = true\n}}\n"));
    repo.write("shared/main.tf", needs_aws(">= 5.0") + &addresses.collect::<String>());
    for index in 10..30 {
        let constraint = if index < 20 { "~> 5.0" } else { ">= 5.0" };
        repo.write(&format!("s{index}/main.tf"), needs_aws(constraint) + &calls("shared", "../shared"));
        let lock = "provider \"registry.terraform.io/hashicorp/aws\" {\n  version = \"6.0.0\"\n}\n";
        repo.write(&format!("s{index}/.terraform.lock.hcl"), lock);
    }
    let report = repo.report(&["check"]);
    let conflicts = report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "provider-conflict");
    let messages: Vec<&str> = conflicts.map(|finding| finding["message"].as_str().unwrap()).collect();
    let ending_in = |ending: &str| messages.iter().filter(|message| message.ends_with(ending)).count();
    // Of the ten stacks that admit the locked release, one has the finding and five are named.
    assert_eq!((ending_in("so `init` fails."), ending_in("`s25` and 4 more.")), (10, 20), "{messages:#?}");
}

#[test]
fn a_long_list_of_modules_is_grouped_in_a_terminal() {
    let repo = Repo::new();
    for index in 10..40 {
        repo.write(&format!("m{index}/main.tf"), requires(">= 1.5") + NEEDS_1_5);
    }
    let text = repo.run(&["check"]).stdout;
    assert!(text.contains("30 modules") && text.contains("m10, m11, m12 and 27 more"), "{text}");
}

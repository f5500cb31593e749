//! Provider releases: constraints, the matrix, locks and upgrades.
//!
//! The weekly job fills gaps in the table, so these tests lean only on neighbouring minors that are both recorded.

use serde_json::{Value, json};

use crate::repo::Repo;

/// aws takes this from 5.71 on.
const NEW_ARGUMENT: &str = "resource \"aws_eip\" \"a\" {\n  ipam_pool_id = \"p\"\n}\n";
/// aws 5 deprecates this, and 6.0 removes it.
const OLD_ARGUMENT: &str = "resource \"aws_eip\" \"b\" {\n  vpc = true\n}\n";

fn requiring(name: &str, constraint: &str) -> String {
    let entry = format!("{name} = {{ source = \"hashicorp/{name}\", version = \"{constraint}\" }}");
    format!("terraform {{\n  required_version = \">= 1.10\"\n  required_providers {{\n    {entry}\n  }}\n}}\n")
}

fn locking(name: &str, version: &str) -> String {
    format!("provider \"registry.terraform.io/hashicorp/{name}\" {{\n  version = \"{version}\"\n}}\n")
}

fn module(name: &str, constraint: &str, code: &str) -> Repo {
    let repo = Repo::new();
    repo.write("versions.tf", requiring(name, constraint)).write("main.tf", code);
    repo
}

/// The findings of the three provider rules.
fn about_providers(report: &Value) -> Vec<&Value> {
    let all = report["findings"].as_array().unwrap().iter();
    all.filter(|finding| finding["rule"].as_str().unwrap().starts_with("provider-")).collect()
}

/// Each of those as `severity rule file:line`.
fn places(report: &Value) -> Vec<String> {
    let place =
        |it: &Value| format!("{} {} {}:{}", it["severity"], it["rule"], it["file"], it["line"]).replace('"', "");
    about_providers(report).into_iter().map(place).collect()
}

/// The `minimum` and `below` of the top-level module, with `oldest` for no floor and `-` for no cap.
fn range(report: &Value, name: &str) -> String {
    let range = &report["modules"][0]["providers"][format!("hashicorp/{name}")];
    let minimum = range["minimum"].as_str().unwrap();
    let minimum = if minimum == "2.70.0" || minimum == "1.3.0" { "oldest" } else { minimum };
    format!("{minimum} {}", range["below"].as_str().unwrap_or("-"))
}

#[test]
fn each_kind_of_construct_sets_a_bound() {
    let eip = |inside: &str, value: &str| {
        format!("resource \"aws_eip\" \"a\" {{\n{inside}\n}}\noutput \"o\" {{\n value = {value}\n}}\n")
    };
    let helm =
        |inside: &str| format!("resource \"helm_release\" \"a\" {{\nname = \"n\"\nchart = \"c\"\n{inside}\n}}\n");
    // aws 6.0 turns this block into a read-only attribute.
    let data_with_dynamic = |for_each: &str| {
        let block = format!("dynamic \"portal_options\" {{\nfor_each = {for_each}\ncontent {{}}\n}}");
        format!("data \"aws_ssoadmin_application\" \"a\" {{\n{block}\n}}\n")
    };
    let set = "name = \"n\"\nvalue = \"v\"";
    let cases = [
        ("aws", NEW_ARGUMENT.to_owned(), "5.71.0 -"),
        ("aws", OLD_ARGUMENT.to_owned(), "oldest 6.0.0"),
        ("aws", eip("vpc = null", "1"), "oldest 6.0.0"),
        ("aws", eip("lifecycle { ignore_changes = [ipam_pool_id] }", "1"), "5.71.0 -"),
        ("aws", eip("", "aws_eip.a.arn"), "5.47.0 -"),
        ("aws", eip("count = 1", "aws_eip.a[*].arn"), "5.47.0 -"),
        ("aws", eip("count = 1", "[for it in aws_eip.a : it.arn]"), "5.47.0 -"),
        ("aws", eip("count = 1", "try(aws_eip.a[0].arn, null)"), "5.47.0 -"),
        ("aws", eip("count = 1", "try(aws_eip.a[*].arn, null)"), "oldest -"),
        ("aws", eip("for_each = toset([\"arn\"])", "aws_eip.a[\"arn\"].id"), "oldest -"),
        ("aws", eip("", "[for aws_eip in var.list : aws_eip.a.arn]"), "oldest -"),
        ("aws", eip("", "provider::aws::trim_iam_role_path(\"a\")"), "5.44.0 -"),
        ("aws", eip("never_seen = 1", "aws_eip.a.never_seen"), "oldest -"),
        ("aws", "data \"aws_eip\" \"a\" {}\nlocals { a = data.aws_eip.a.ptr_record }".to_owned(), "5.46.0 -"),
        ("aws", "check \"c\" {\n data \"aws_eip\" \"a\" { region = \"r\" }\n}".to_owned(), "6.0.0 -"),
        ("aws", "ephemeral \"aws_lambda_invocation\" \"a\" {}".to_owned(), "5.77.0 -"),
        ("aws", "resource \"aws_security_group\" \"a\" {\n ingress { to_port = 1 }\n}".to_owned(), "oldest -"),
        ("aws", "provider \"aws\" {\n profile = \"p\"\n}".to_owned(), "oldest -"),
        ("aws", data_with_dynamic("var.list"), "5.30.0 6.0.0"),
        ("aws", data_with_dynamic("local.maybe_empty"), "5.30.0 -"),
        ("helm", helm(&format!("set {{\n{set}\n}}")), "oldest 3.0.0"),
        ("helm", helm(&format!("dynamic \"set\" {{\nfor_each = []\ncontent {{\n{set}\n}}\n}}")), "oldest 3.0.0"),
        ("helm", helm(&format!("set = [{{\n{set}\n}}]")), "3.0.0 -"),
        ("helm", "provider \"helm\" {\n kubernetes { tls_server_name = \"n\" }\n}".to_owned(), "2.11.0 3.0.0"),
    ];
    for (name, code, expected) in cases {
        assert_eq!(range(&module(name, ">= 1.0", &code).report(&["check"]), name), expected, "{code}");
    }
}

#[test]
fn an_argument_that_became_required_caps_the_range() {
    let code = "resource \"aws_eks_addon\" \"a\" {\n addon_name = \"n\"\n cluster_name = \"c\"\n}\n\
                resource \"aws_sagemaker_app\" \"a\" {}\n";
    // What every release requires is a matter for `validate`.
    assert_eq!(places(&module("aws", "~> 5.90", code).report(&["check"])), [""; 0]);
    let report =
        module("aws", ">= 5.90", "data \"aws_ami\" \"a\" {}\nresource \"aws_cur_report_definition\" \"a\" {}\n")
            .report(&["check"]);
    assert_eq!(places(&report), ["warning provider-too-loose main.tf:2"]);
    assert!(
        about_providers(&report)[0]["message"]
            .as_str()
            .unwrap()
            .contains("omits `aws_cur_report_definition.s3_prefix`")
    );
}

#[test]
fn a_read_only_argument_may_be_null() {
    let code = "resource \"aws_eks_cluster\" \"c\" {\n kubernetes_network_config {\n service_ipv6_cidr = null\n }\n}\n";
    assert_eq!(places(&module("aws", ">= 5.0", code).report(&["check", "--provider", "aws=5.50"])), [""; 0]);
    for (value, expected) in [("null", 0), ("\"vpc\"", 1), ("var.domain", 1)] {
        let repo = module("aws", ">= 4.60", &format!("resource \"aws_eip\" \"a\" {{\n domain = {value}\n}}\n"));
        assert_eq!(places(&repo.report(&["check"])).len(), expected, "{value}");
    }
}

#[test]
fn a_provider_is_found_by_its_source_address() {
    for (entry, argument, expected) in [
        (
            r#"amazon = { source = "Registry.Terraform.io/HashiCorp/AWS", version = "~> 5.20" }"#,
            "provider = amazon.west",
            1,
        ),
        (r#"amazon = { source = "hashicorp/aws", version = "~> 5.20" }"#, "", 1),
        (r#"aws = "~> 5.20""#, "", 1),
        (r#"aws = { source = "acme/aws", version = "~> 5.20" }"#, "", 0),
        (r#"aws = "~> 5.20""#, "provider = aws-beta", 0),
        (r#"aws = "6.0.0-beta1""#, "vpc = true", 0),
    ] {
        let code = format!(
            "terraform {{\n required_providers {{\n {entry}\n }}\n}}\n\
             resource \"aws_eip\" \"a\" {{\n {argument}\n ipam_pool_id = \"p\"\n}}\n"
        );
        assert_eq!(
            places(&Repo::new().write("main.tf", code).report(&["check"])).len(),
            expected,
            "{entry} {argument}"
        );
    }
}

#[test]
fn one_fix_sets_both_bounds_and_keeps_every_other_byte() {
    let repo = module("aws", ">= 5.20", &[NEW_ARGUMENT, OLD_ARGUMENT].concat());
    repo.write("versions.tf", requiring("aws", ">= 5.20").replace('\n', " # note\r\n"));
    let report = repo.report(&["check"]);
    assert_eq!(places(&report), ["warning provider-too-loose main.tf:2", "warning provider-too-loose main.tf:5"]);

    assert_eq!(places(&repo.report(&["check", "--fix"])), [""; 0]);
    let fixed = std::fs::read_to_string(repo.path().join("versions.tf")).unwrap();
    assert_eq!(fixed, requiring("aws", ">= 5.71, < 6.0").replace('\n', " # note\r\n"));
}

#[test]
fn json_and_override_files_are_read_as_the_engine_reads_them() {
    let repo = Repo::new();
    let code = json!({
        "terraform": {"required_version": ">= 1.0", "required_providers": {"helm": {"source": "hashicorp/helm", "version": ">= 2.8"}}},
        "provider": {"helm": {"kubernetes": {"tls_server_name": "n"}}},
    });
    repo.write("main.tf.json", code.to_string());
    assert_eq!(range(&repo.report(&["check", "--fix"]), "helm"), "2.11.0 -");
    let fixed = std::fs::read_to_string(repo.path().join("main.tf.json")).unwrap();
    assert_eq!(fixed, code.to_string().replace(">= 2.8", ">= 2.11"));

    let repo = module("aws", ">= 5.20", NEW_ARGUMENT);
    repo.write("override.tf", requiring("aws", ">= 5.71"));
    assert_eq!(places(&repo.report(&["check"])), [""; 0]);
}

#[test]
fn a_child_is_judged_under_its_callers_but_not_under_its_examples() {
    let repo = Repo::new();
    let call = "module \"m\" { source = \"../../net\" }\n";
    repo.write("net/main.tf", requiring("aws", ">= 5.20") + NEW_ARGUMENT);
    repo.write("examples/basic/main.tf", requiring("aws", ">= 5.80") + call);
    assert_eq!(places(&repo.report(&["check"])), ["warning provider-too-loose net/main.tf:8"]);

    repo.write("envs/prod/main.tf", requiring("aws", ">= 5.80") + call);
    assert_eq!(places(&repo.report(&["check"])), [""; 0]);

    repo.write("envs/dev/main.tf", requiring("aws", ">= 5.30") + call);
    let report = repo.report(&["check"]);
    assert_eq!(places(&report), ["warning provider-too-loose net/main.tf:8"]);
    let message = about_providers(&report)[0]["message"].as_str().unwrap();
    assert!(message.contains("5.30.0 to 5.70.0") && message.ends_with("This also affects `envs/dev`."), "{message}");
}

#[test]
fn each_caller_of_a_child_without_a_constraint_gets_its_own_fix() {
    let repo = Repo::new();
    repo.write("net/main.tf", NEW_ARGUMENT);
    for root in ["a", "b"] {
        repo.write(&format!("{root}/main.tf"), requiring("aws", "~> 5.20") + "module \"m\" { source = \"../net\" }\n");
    }
    assert_eq!(places(&repo.report(&["check"])).len(), 2);
    assert_eq!(places(&repo.report(&["check", "--fix"])), [""; 0]);
}

#[test]
fn a_fix_never_widens_and_never_leaves_a_caller_without_a_release() {
    let pinned = module("aws", "5.30.0", NEW_ARGUMENT).report(&["check"]);
    assert_eq!(about_providers(&pinned)[0]["fixes"][0]["edits"], json!([]));

    let repo = module("aws", "~> 5.30.0", "module \"m\" { source = \"./net\" }\n");
    repo.write("net/main.tf", requiring("aws", ">= 5.20") + NEW_ARGUMENT);
    assert_eq!(about_providers(&repo.report(&["check"]))[0]["fixes"][0]["safe"], false);
}

#[test]
fn fixes_that_together_leave_a_caller_no_release_are_held_back() {
    let repo = module("aws", ">= 5.20", "module \"a\" { source = \"./a\" }\nmodule \"b\" { source = \"./b\" }\n");
    repo.write("a/main.tf", requiring("aws", ">= 5.20") + OLD_ARGUMENT);
    repo.write("b/main.tf", requiring("aws", ">= 5.20") + "resource \"aws_eip\" \"a\" {\n  region = \"r\"\n}\n");
    let run = repo.run(&["check", "--fix"]);
    assert_eq!(run.stderr, "");
    assert!(run.stdout.contains("so `--fix` leaves it to you"), "{}", run.stdout);
}

#[test]
fn fixing_repeats_what_the_fix_leaves_in_doubt() {
    let repo = module("aws", ">= 4.60", "resource \"aws_eip\" \"a\" {\n  domain = \"vpc\"\n}\n");
    let has_gap = repo.run(&["check"]).stdout.contains("the exact bound is not known");
    let said = repo.run(&["check", "--fix"]).stderr;
    assert!(said.contains("narrowed") && said.contains("the exact bound is not known") == has_gap, "{said}");
}

#[test]
fn an_aliased_provider_block_counts_only_if_something_names_it() {
    let block = "provider \"helm\" {\n alias = \"x\"\n kubernetes {}\n}\n";
    let asked = |code: &str| {
        let repo = module("helm", ">= 3.0", &format!("{block}{code}"));
        repo.write("m/main.tf", "resource \"helm_release\" \"a\" {}");
        places(&repo.report(&["check", "--provider", "helm=3.0"])).contains(&"error provider-broken main.tf:3".into())
    };
    assert!(!asked("resource \"helm_release\" \"a\" {}"));
    assert!(!asked("module \"m\" { source = \"./m\" }"));
    assert!(asked("resource \"helm_release\" \"a\" { provider = helm.x }"));
    assert!(asked("module \"m\" {\n source = \"./m\"\n providers = { helm = helm.x }\n}"));
}

#[test]
fn a_provider_block_counts_only_if_something_uses_the_provider() {
    let block = "provider \"helm\" {\n kubernetes {}\n}\n";
    let repo = module("helm", ">= 2.8", &format!("{block}module \"m\" {{ source = \"./m\" }}\n"));
    let asked = || places(&repo.report(&["check", "--provider", "helm=3.0"]));
    repo.write("m/main.tf", "resource \"random_pet\" \"a\" {}");
    assert_eq!(asked(), [""; 0]);
    repo.write("m/main.tf", "module \"r\" { source = \"acme/chart/helm\" }");
    assert_eq!(asked(), ["warning provider-broken main.tf:2"]);
    repo.write("m/main.tf", "resource \"helm_release\" \"a\" {}");
    assert_eq!(asked(), ["error provider-broken main.tf:2", "warning provider-too-loose main.tf:2"]);
}

#[test]
fn a_constraint_that_terragrunt_generates_replaces_that_of_the_source() {
    let repo = Repo::new();
    repo.write("net/main.tf", requiring("aws", "~> 5.71") + OLD_ARGUMENT);
    let generate = format!(
        "path = \"versions_override.tf\"\nif_exists = \"overwrite\"\ncontents = <<EOF\n{}EOF",
        requiring("aws", "~> 6.0")
    );
    repo.write(
        "live/terragrunt.hcl",
        format!("terraform {{ source = \"../net\" }}\ngenerate \"v\" {{\n{generate}\n}}\n"),
    );
    let report = repo.report(&["check"]);
    assert_eq!(places(&report), ["warning provider-too-loose net/main.tf:8"]);
    assert_eq!(about_providers(&report)[0]["module"], "live");
}

#[test]
fn many_callers_of_a_large_module_are_counted_and_one_that_differs_is_judged() {
    let repo = Repo::new();
    let mut calls = String::new();
    for index in 0..20 {
        repo.write(&format!("part{index}/main.tf"), if index == 0 { NEW_ARGUMENT } else { "" });
        calls += &format!("module \"m{index}\" {{ source = \"../part{index}\" }}\n");
        repo.write(&format!("root{index:02}/main.tf"), "module \"hub\" { source = \"../hub\" }\n");
        repo.write(
            &format!("root{index:02}/.terraform.lock.hcl"),
            locking("aws", if index < 19 { "5.30.0" } else { "5.31.0" }),
        );
    }
    let report = repo.write("hub/main.tf", calls).report(&["check"]);
    let messages: Vec<&str> = about_providers(&report).iter().map(|it| it["message"].as_str().unwrap()).collect();
    assert!(
        messages.len() == 2 && messages[0].ends_with("and 13 more.") && messages[1].starts_with("`root19`"),
        "{messages:?}"
    );
}

#[test]
fn without_a_constraint_only_the_newest_release_counts() {
    assert_eq!(places(&Repo::new().write("main.tf", NEW_ARGUMENT).report(&["check"])), [""; 0]);
    let report = Repo::new().write("main.tf", OLD_ARGUMENT).report(&["check"]);
    assert_eq!(places(&report), ["warning provider-too-loose main.tf:2"]);
}

#[test]
fn a_root_with_a_lock_is_judged_on_that_release_alone() {
    let repo = module("aws", ">= 5.20", NEW_ARGUMENT);
    for (lock, expected) in [
        (locking("aws", "5.80.0"), vec![]),
        (locking("aws", "99.0.0"), vec![]),
        (locking("aws", "5.30.0"), vec!["warning provider-conflict main.tf:2"]),
        (locking("aws", "5.19.0"), vec!["warning provider-conflict .terraform.lock.hcl:2"]),
        (
            locking("aws", "5.80.0") + "<<<<<<< HEAD\n",
            vec!["warning provider-conflict .terraform.lock.hcl:4", "warning provider-too-loose main.tf:2"],
        ),
    ] {
        assert_eq!(places(&repo.write(".terraform.lock.hcl", &lock).report(&["check"])), expected, "{lock}");
    }
}

#[test]
fn one_stale_lock_file_is_one_finding() {
    let two_lines = format!("{NEW_ARGUMENT}\n{}", NEW_ARGUMENT.replacen("aws_eip\" \"", "aws_eip\" \"second_", 1));
    let repo = module("aws", ">= 5.20", &format!("{two_lines}\nmodule \"c\" {{ source = \"./c\" }}\n"));
    repo.write("c/main.tf", requiring("null", ">= 3.2"));
    let told = |lock: String| {
        let report = repo.write(".terraform.lock.hcl", lock).report(&["check"]);
        let [only] = about_providers(&report)[..] else { panic!("{:?}", places(&report)) };
        only["message"].as_str().unwrap().to_owned()
    };
    assert!(told(locking("aws", "5.30.0")).ends_with("It rejects 1 other line too."));
    let both = told(locking("aws", "5.19.0") + &locking("null", "3.1.0"));
    assert!(both.ends_with("The lock file is also out of date for `hashicorp/null` at `3.1.0`."), "{both}");
}

/// Terraform 1.15.5 gave each of these answers.
#[test]
fn a_lock_file_is_damaged_unless_it_has_the_form_that_an_engine_writes() {
    let repo = module("null", ">= 3.0", "");
    let fault = |lock: &str| {
        let report = repo.write(".terraform.lock.hcl", lock).report(&["check"]);
        about_providers(&report).first().map(|it| it["message"].as_str().unwrap().to_owned()).unwrap_or_default()
    };
    let plain = locking("null", "3.7.2");
    let with = |line: &str| plain.replace('}', &format!("{line}\n}}"));
    let constraints = |text: &str| with(&format!("constraints = \"{text}\""));
    let every_operator = "> 3.0.0, >= 3.0.0, 3.0.0, ~> 3.0.0, ~> 3.0, <= 3.0.0, < 3.0.0, != 3.0.0";
    for text in ["", "~> 3.1, >= 3.1.1", ">= 3.0.0-beta1, >= 3.0.0", every_operator] {
        assert_eq!(fault(&constraints(text)), "", "{text}");
    }
    assert_eq!(fault(&with("hashes = [\"x:abc\"]")), "");
    for (lock, expected) in [
        (constraints(">= 3.7"), "only as `>= 3.7.0`"),
        (constraints("~> 3"), "only as `~> 3.0`"),
        (constraints("= 3.7.2"), "only as `3.7.2`"),
        (constraints(">=3.7.0"), "only as `>= 3.7.0`"),
        (constraints("< 4.0.0, >= 3.0.0"), "only as `>= 3.0.0, < 4.0.0`"),
        (constraints(">= 3.0.0, >= 3.0.0"), "only as `>= 3.0.0`"),
        (with("constraints = null"), "no valid `constraints`"),
        (locking("null", "3.7"), "only as `3.7.0`"),
        (locking("null", "v3.7.2"), "only as `3.7.2`"),
        (with("hashes = []"), "no valid `hashes`"),
        (with("hashes = [\"abc\"]"), "no valid `hashes`"),
        (with("foo = 1"), "unknown argument `foo`"),
        (plain.repeat(2), "a second time"),
        (plain.clone() + "foo {}\n", "unknown block `foo`"),
        (plain.replace("registry.terraform.io/", ""), "wants a host"),
        (plain.replace("hashicorp", "HashiCorp"), "lower case"),
    ] {
        assert!(fault(&lock).contains(expected), "{lock}: {}", fault(&lock));
    }
}

#[test]
fn constraints_that_admit_nothing_together_name_both_modules() {
    let repo = module("null", "~> 3.0", "module \"c\" { source = \"./c\" }\n");
    repo.write("c/main.tf", requiring("null", "< 3.0"));
    let report = repo.report(&["check"]);
    assert_eq!(places(&report), ["warning provider-conflict versions.tf:4"]);
    assert_eq!(
        report["findings"][0]["message"],
        "The top-level module admits no release of `hashicorp/null`, so `init` fails: the top-level module requires \
         `~> 3.0` (`versions.tf:4`) and `c` requires `< 3.0` (`c/main.tf:4`)."
    );
    repo.write("c/main.tf", requiring("null", "<= 3.0"));
    assert_eq!(places(&repo.report(&["check"])), [""; 0]);
}

#[test]
fn the_matrix_lists_what_a_release_refuses_rejects_and_deprecates() {
    let repo = module("aws", "~> 5.71", &[OLD_ARGUMENT, &OLD_ARGUMENT.replace("\"b\"", "\"c\"")].concat());
    let asked = |list: &str| places(&repo.report(&["check", "--provider", list]));
    let errors = ["versions.tf:4", "main.tf:2", "main.tf:5"].map(|place| format!("error provider-broken {place}"));
    assert_eq!(asked("aws=6.0"), errors);
    assert_eq!(asked("hashicorp/aws=5.80, LATEST"), errors);
    assert_eq!(asked("aws=>= 5.80, < 6"), ["notice provider-broken main.tf:2", "notice provider-broken main.tf:5"]);
    assert_eq!(asked("google=6.0"), [""; 0]);
    assert_eq!(repo.run(&["compat", ".", "--provider", "aws=6.0"]).code, 1);

    repo.write(".tfcheck.yml", "providers: {hashicorp/aws: [6.10]}\n");
    assert!(repo.report(&["check"])["findings"][0]["message"].as_str().unwrap().contains(" 6.10:"));
    assert_eq!(repo.run(&["check", "--provider", "aws=5.80"]).code, 0);
}

#[test]
fn a_release_without_an_answer_only_warns() {
    // aws 5 ended with 5.100, so 5.200 lies between two recorded releases for good.
    let asked = |code: &str, list: &str| {
        let report = module("aws", ">= 5.71", code).report(&["check", "--provider", list]);
        places(&report).into_iter().filter(|place| place.contains("provider-broken")).collect::<Vec<_>>()
    };
    assert_eq!(asked(NEW_ARGUMENT, "aws=5.200"), [""; 0]);
    // What the next major drops is still there, and what it adds may have been backported.
    assert_eq!(asked(OLD_ARGUMENT, "aws=5.200"), ["notice provider-broken main.tf:2"]);
    assert_eq!(asked(&OLD_ARGUMENT.replace("vpc", "region"), "aws=5.200"), ["warning provider-broken main.tf:2"]);
    assert_eq!(asked(OLD_ARGUMENT, "aws=99.0"), ["warning provider-broken versions.tf:1"]);
}

#[test]
fn a_release_past_the_table_is_judged_by_the_last_of_its_major() {
    let asked = |code: &str| module("aws", ">= 5.71", code).report(&["check", "--provider", "aws=6.999"]);
    assert!(places(&asked(OLD_ARGUMENT)).contains(&"error provider-broken main.tf:2".to_owned()));
    let report = asked(NEW_ARGUMENT);
    assert_eq!(places(&report), ["notice provider-broken versions.tf:1"]);
    assert!(report["findings"][0]["message"].as_str().unwrap().ends_with("last recorded release, in place of 6.999."));
}

#[test]
fn a_target_for_google_holds_for_its_beta() {
    let code = "resource \"google_sql_database_instance\" \"a\" {\n provider = google-beta\n \
                settings {\n ip_configuration { require_ssl = true }\n }\n}\n";
    let repo = module("google-beta", ">= 5.0", code);
    let exit = |targets: &str| repo.run(&["check", "--provider", targets]).code;
    assert_eq!([exit("google=6.0"), exit("google=5.43"), exit("google=6.0\ngoogle-beta=5.43")], [1, 0, 0]);
}

#[test]
fn a_value_or_a_read_must_suit_the_shape_that_a_release_has() {
    let rejected = |value: &str, version: &str| {
        let code = format!(
            "resource \"azurerm_cosmosdb_account\" \"a\" {{\n ip_range_filter = {value}\n}}\n\
             variable \"text\" {{ type = string }}\nvariable \"loose\" {{}}\n"
        );
        module("azurerm", ">= 3.116", &code).run(&["check", "--provider", &format!("azurerm={version}")]).code == 1
    };
    for text in ["\"a,b\"", "join(\",\", var.loose)", "var.text", "var.loose ? \"a\" : null"] {
        assert_eq!([rejected(text, "3.116"), rejected(text, "4.0")], [false, true], "{text}");
    }
    assert_eq!([rejected("[\"a\"]", "3.116"), rejected("[\"a\"]", "4.0")], [true, false]);
    for unknown in ["var.loose", "null", "\"${var.loose}\""] {
        assert!(!rejected(unknown, "4.0"), "{unknown}");
    }
    for (read, expected) in [
        ("helm_release.a.metadata[0].revision", "oldest 3.0.0"),
        ("helm_release.a.metadata.revision", "oldest 2.0.1"),
        ("helm_release.a.metadata[*].revision", "oldest -"),
    ] {
        let code = format!("resource \"helm_release\" \"a\" {{}}\noutput \"o\" {{ value = {read} }}\n");
        assert_eq!(range(&module("helm", ">= 2.0", &code).report(&["check"]), "helm"), expected, "{read}");
    }
}

#[test]
fn a_malformed_matrix_is_refused() {
    let repo = module("aws", ">= 5.71", "");
    for list in ["aws", "aws=", "=5.0", "aws=5", "aws=5.x", "aws>=5.0", "aws=>= 5.0, 6.0", "aws=> 6, < 5"] {
        let run = repo.run(&["check", "--provider", list]);
        assert!(run.code == 2 && run.stderr.contains("provider matrix"), "{list}: {}", run.stderr);
    }
}

#[test]
fn upgrades_are_listed_with_a_new_major_marked() {
    let calls = |version: &str| {
        format!(
            "module \"vpc\" {{\n source = \"acme/vpc/aws\"\n version = \"{version}\"\n}}\n\
             module \"db\" {{\n source = \"git::https://bot:hunter2@h.test/db.git?ref=v{version}\"\n}}\n"
        )
    };
    let repo = Repo::new();
    repo.write("old/app/main.tf", calls("5.15.0")).write("new/app/main.tf", calls("5.21.0"));
    for (side, version) in [("old", "5.99.0"), ("new", "6.0.0")] {
        repo.write(&format!("{side}/prod/main.tf"), requiring("aws", ">= 5.71") + OLD_ARGUMENT);
        repo.write(&format!("{side}/prod/.terraform.lock.hcl"), locking("aws", version));
    }
    let report = repo.report(&["check", "new", "--base", "old"]);
    let expected = json!([
        {"module": "app", "kind": "module", "name": "module.vpc", "from": "5.15.0", "to": "5.21.0", "major": false},
        {"module": "app", "kind": "module", "name": "module.db", "from": "v5.15.0", "to": "v5.21.0", "major": false},
        {"module": "prod", "kind": "provider", "name": "hashicorp/aws", "from": "5.99.0", "to": "6.0.0", "major": true},
    ]);
    assert_eq!(report["upgrades"], expected);
    // Only its lock file has changed, and that puts the module in scope.
    assert_eq!(places(&report), ["warning provider-conflict prod/main.tf:8"]);

    let comment = repo.run(&["check", "new", "--base", "old", "--format", "markdown"]).stdout;
    let line = "Upgrades: provider `aws` 5.99.0 → 6.0.0 (**new major**) in `prod`, `module.vpc` 5.15.0 → 5.21.0 in \
                `app` and `module.db` v5.15.0 → v5.21.0 in `app`.";
    let row = "| `prod` | `hashicorp/aws` | `>= 5.71`, locked at 6.0.0 | `2.70.0 to 5.100.0` |";
    assert!(comment.contains(line) && comment.contains(row) && !comment.contains("hunter2"), "{comment}");
}

#[test]
fn compat_shows_the_range_and_the_code_behind_it() {
    let repo = module("aws", "~> 5.71", &[NEW_ARGUMENT, OLD_ARGUMENT].concat());
    let shown = repo.run(&["compat", "."]).stdout;
    for part in
        ["hashicorp/aws  declares ~> 5.71", "✓ 5.71.0 to 5.100.0", "main.tf:5 sets `aws_eip.vpc`: fails on 6.0.0"]
    {
        assert!(shown.contains(part), "{shown}");
    }
    assert!(!repo.run(&["check", "--format", "markdown"]).stdout.contains("Providers"));
}

//! Bumps, `breaking-change`, `call-mismatch` and `compat --base`.

use serde_json::{Value, json};

use crate::repo::{Repo, fixture};

const HEADER: &str = "terraform {\n  required_version = \">= 1.7\"\n}\n";

/// Files, each as its path and content.
type Files<'a> = &'a [(&'a str, &'a str)];

fn two_trees(base: Files, head: Files) -> Repo {
    let repo = Repo::new();
    for (side, files) in [("base", base), ("head", head)] {
        for (path, content) in files {
            repo.write(&format!("{side}/{path}"), content);
        }
    }
    repo
}

fn compare(base: Files, head: Files) -> Value {
    two_trees(base, head).report(&["check", "head", "--base", "base"])
}

fn module<'a>(report: &'a Value, path: &str) -> &'a Value {
    report["modules"].as_array().unwrap().iter().find(|module| module["path"] == path).unwrap()
}

fn messages<'a>(report: &'a Value, rule: &str) -> Vec<&'a str> {
    let of_rule = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule);
    of_rule.map(|finding| finding["message"].as_str().unwrap()).collect()
}

/// HCL from one line, in which `;` stands for a line break.
fn hcl(line: &str) -> String {
    line.replace(';', "\n") + "\n"
}

/// Checks every row in one run, as a module each. A row is the code before, the code after, and the bump.
fn assert_bumps<T: AsRef<str>>(rows: &[(T, T, &str)]) {
    let repo = Repo::new();
    repo.write("base/child/main.tf", "resource \"a\" \"x\" {}\n")
        .write("head/child/main.tf", "resource \"a\" \"x\" {}\n");
    for (number, (before, after, _)) in rows.iter().enumerate() {
        repo.write(&format!("base/m{number}/main.tf"), format!("{HEADER}{}", hcl(before.as_ref())));
        repo.write(&format!("head/m{number}/main.tf"), format!("{HEADER}{}# edited\n", hcl(after.as_ref())));
    }
    let report = repo.report(&["check", "head", "--base", "base"]);
    for (number, (before, after, bump)) in rows.iter().enumerate() {
        let path = format!("m{number}");
        let is_break = |finding: &Value| finding["rule"] == "breaking-change" && finding["module"] == path;
        let warns = report["findings"].as_array().unwrap().iter().any(is_break);
        let module = module(&report, &path);
        let context = format!("{} → {}: {}", before.as_ref(), after.as_ref(), module["interface_changes"]);
        assert_eq!((&module["bump"], warns), (&json!(bump), *bump == "major"), "{context}");
    }
    assert!(module(&report, "child").get("bump").is_none());
}

#[test]
fn inputs_and_outputs_give_their_bump() {
    let v = |body: &str| format!("variable \"v\" {{;{body};}}");
    let o = |body: &str| format!("output \"o\" {{;{body};}}");
    let none = String::new;
    assert_bumps(&[
        (v("default = 1"), none(), "major"),
        (none(), v(""), "major"),
        (v("default = null"), v(""), "major"),
        (v(""), v("nullable = false"), "major"),
        (o("value = 1"), none(), "major"),
        (o("value = 1"), o("value = 1;sensitive = true"), "major"),
        (none(), v("default = null"), "minor"),
        (v(""), v("default = 1"), "minor"),
        (v("nullable = false"), v("nullable = true"), "minor"),
        (v("default = {a = [1]}"), v("default = {a = [2]}"), "minor"),
        (v("default = 12345678901234567890"), v("default = 12345678901234567891"), "minor"),
        (none(), o("value = 1"), "minor"),
        (v("default = {a = 1, b = 2}"), v("default = {;\"b\" : 2.0;a = 1;}"), "patch"),
        (v("type = set(string);default = [1, \"b\"]"), v("type = set(string);default = [\"b\", \"1\"]"), "patch"),
        (v(""), v("description = \"d\";sensitive = true;nullable = true"), "patch"),
        (o("value = 1;sensitive = true"), o("value = 2"), "patch"),
    ]);
}

/// Each row of the table was also put to real engines, with its value as a caller's argument.
#[test]
fn types_compare_as_terraform_converts_them() {
    let table = std::fs::read_to_string(fixture("interface/types.tsv")).unwrap();
    let variable = |constraint: &str| format!("variable \"v\" {{;type = {constraint};}}");
    let cells = table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    assert_bumps(&cells.map(|cells| (variable(cells[0]), variable(cells[1]), cells[2])).collect::<Vec<_>>());
}

#[test]
fn objects_must_be_accounted_for() {
    let r = |name: &str, body: &str| format!("resource \"a\" \"{name}\" {{;{body};}};");
    let call = |name: &str, body: &str| format!("module \"{name}\" {{;source = \"../child\";{body};}};");
    let moved = |from: &str, to: &str| format!("moved {{;from = {from};to = {to};}};");
    let (count, each) = ("count = 1", "for_each = {k = 1}");
    let none = String::new;
    assert_bumps(&[
        (r("x", ""), none(), "major"),
        (r("x", ""), r("y", ""), "major"),
        (r("x", count), r("x", each), "major"),
        (r("x", ""), r("x", each), "major"),
        (r("x", count), r("y", each) + &moved("a.x", "a.y"), "major"),
        (r("x", count) + &moved("a.x", "a.x[0]"), r("x", each) + &moved("a.x", "a.x[0]"), "major"),
        (r("x", ""), r("y", "") + &moved("a.x", "a.typo"), "major"),
        (r("x", ""), moved("a.x", "a.y") + &moved("a.y", "a.x"), "major"),
        (r("x", ""), call("c", count) + &moved("a.x", "module.c.a.x"), "major"),
        (call("c", ""), none(), "major"),
        (call("c", ""), call("c", count), "major"),
        (none(), r("x", ""), "minor"),
        (none(), call("c", ""), "minor"),
        (r("x", ""), r("x", count), "patch"),
        (r("x", ""), r("z", "") + &moved("a.x", "a.y") + &moved("a.y", "a.z"), "patch"),
        (r("x", count), r("x", each) + &moved("a.x[0]", "a.x[\"k\"]"), "patch"),
        (r("x", ""), "removed {;from = a.x;lifecycle {;destroy = false;};}".to_owned(), "patch"),
        (call("c", ""), call("d", count) + &moved("module.c", "module.d[0]"), "patch"),
        (call("c", ""), call("c", count) + &moved("module.c.a.x", "module.c[0].a.x"), "patch"),
        (r("x", ""), call("c", "") + &moved("a.x", "module.c.a.x"), "patch"),
        (call("c", ""), r("x", "") + &moved("module.c.a.x", "a.x"), "patch"),
        ("data \"a\" \"x\" {}".to_owned(), "data \"a\" \"y\" {}".to_owned(), "patch"),
    ]);
}

#[test]
fn a_raised_engine_floor_is_major_but_a_test_or_an_honest_constraint_raises_none() {
    let requires = |constraint: &str| format!("terraform {{\n  required_version = \"{constraint}\"\n}}\n");
    let needs_1_5 = "output \"o\" {\n  value = strcontains(\"a\", \"b\")\n}\n";
    let bump = |base: &str, head: Files| module(&compare(&[("main.tf", base)], head), ".")["bump"].clone();
    let (old, new) = (requires(">= 1.3"), requires(">= 1.5"));
    assert_eq!(bump(&old, &[("main.tf", &new)]), "major");
    assert_eq!(bump(&old, &[("main.tf", &format!("{old}{needs_1_5}"))]), "major");
    assert_eq!(bump(&new, &[("main.tf", &old)]), "patch");
    assert_eq!(bump(&format!("{old}{needs_1_5}"), &[("main.tf", &format!("{new}{needs_1_5}"))]), "patch");
    assert_eq!(bump(&old, &[("main.tf", &old), ("a.tftest.hcl", "mock_provider \"a\" {}\n")]), "patch");
}

#[test]
fn a_raised_provider_floor_is_major() {
    let needs = |name: &str, source: &str, version: &str| {
        format!("terraform {{;required_providers {{;{name} = {{source = \"{source}\", version = \"{version}\"}};}};}};")
    };
    let acme = |version| needs("a", "acme/a", version);
    let aws = |version| needs("aws", "hashicorp/aws", version);
    let eip = |body: &str| format!("resource \"aws_eip\" \"x\" {{;{body};}}");
    let since_5 = eip("domain = \"vpc\"");
    assert_bumps(&[
        (acme(">= 1.0"), acme(">= 1.1"), "major"),
        (acme("~> 1.0"), acme("~> 2.0"), "major"),
        (eip(""), aws(">= 5.0") + &eip(""), "major"),
        (aws(">= 4.0") + &eip(""), aws(">= 4.0") + &since_5, "major"),
        (aws(">= 4.0") + &since_5, aws(">= 5.0") + &since_5, "patch"),
        (acme("~> 1.1"), acme(">= 1.0"), "patch"),
        (acme(">= 1"), needs("b", "Acme/A", ">= 1.0.0"), "patch"),
        (String::new(), acme(">= 1.0"), "patch"),
    ]);
}

#[test]
fn json_and_override_files_declare_the_same_interface() {
    let base = hcl("variable \"v\" {;type = list(object({a = optional(number, 1)}));default = [];}");
    let json = r#"{"variable": {"v": {"type": "list(object({a=optional(number,1)}))"}}}"#;
    let head = [("main.tf.json", json), ("override.tf", &hcl("variable \"v\" {;default = [];}"))];
    assert_eq!(module(&compare(&[("main.tf", &base)], &head), ".")["bump"], "patch");
}

#[test]
fn a_file_that_does_not_parse_gives_no_bump() {
    let report = compare(&[("main.tf", "variable \"v\" {}\n")], &[("main.tf", "variable \"v\" {\n")]);
    assert!(module(&report, ".").get("bump").is_none() && messages(&report, "breaking-change").is_empty());
}

#[test]
fn likely_renames_are_named_and_defaults_are_never_shown() {
    let code = |input: &str, output: &str, resource: &str, secret: &str| {
        hcl(&format!(
            "variable \"{input}\" {{;description = \"The range\";}};output \"{output}\" {{;value = 1 + 1;}};\
             resource \"a\" \"{resource}\" {{}};variable \"s\" {{;default = \"{secret}\";}}"
        ))
    };
    let report = compare(
        &[("main.tf", &code("cidr", "id", "this", "made-up-old"))],
        &[("main.tf", &code("range", "arn", "main", "made-up-new"))],
    );
    assert_eq!(
        messages(&report, "breaking-change").iter().map(|it| it.split_once(": it ").unwrap().1).collect::<Vec<_>>(),
        [
            "removes the input `cidr`, probably renamed to `range` (`main.tf:1`).",
            "removes the output `id`, probably renamed to `arn` (`main.tf:4`).",
            "drops `a.this`, probably renamed to `a.main`, with no `moved` block (`main.tf:7`).",
        ]
    );
    assert!(report.to_string().contains("from = a.this\\n  to   = a.main") && !report.to_string().contains("made-up"));
}

#[test]
fn only_a_module_without_real_local_callers_warns() {
    let breaks = |caller: &str| {
        let call = "module \"net\" {\n  source = \"../../net\"\n}\n";
        let base = [("net/main.tf", "output \"o\" {\n  value = 1\n}\n"), (caller, call)];
        let report = compare(&base, &[("net/main.tf", ""), (caller, call)]);
        assert_eq!(module(&report, "net")["bump"], "major");
        messages(&report, "breaking-change").len()
    };
    assert_eq!(["envs/prod/main.tf", "examples/basic/main.tf"].map(breaks), [0, 1]);
    let unit = ("live/terragrunt.hcl", "terraform {\n  source = \"../net\"\n}\ninputs = { a = 1 }\n");
    let report = compare(&[("net/main.tf", "variable \"a\" {}\n"), unit], &[("net/main.tf", ""), unit]);
    assert_eq!(messages(&report, "breaking-change").len(), 1);
    let root = "provider \"a\" {\n  region = \"x\"\n}\n";
    let report = compare(&[("main.tf", &format!("{root}resource \"a\" \"x\" {{}}\n"))], &[("main.tf", root)]);
    assert!(messages(&report, "breaking-change").is_empty());
}

#[test]
fn what_a_child_destroys_breaks_its_parents_callers_even_from_outside_the_folder() {
    let parent = ("app/main.tf", "module \"net\" {\n  source = \"../net\"\n}\ninputs = { a = 1 }\n");
    let repo = two_trees(&[parent, ("net/main.tf", "resource \"a\" \"x\" {}\n")], &[parent, ("net/main.tf", "")]);
    for args in [["check", "head", "--base", "base"], ["compat", "head/app", "--base", "base/app"]] {
        let report = repo.report(&args);
        assert!(matches!(messages(&report, "breaking-change")[..], [only] if only.contains("`module.net.a.x`")));
    }
}

#[test]
fn calls_that_double_at_each_level_end() {
    let repo = Repo::new();
    for side in ["base", "head"] {
        for level in 0..40 {
            let call = |name| format!("module \"{name}\" {{ source = \"../m{}\" }}\n", level + 1);
            repo.write(&format!("{side}/m{level}/main.tf"), call("a") + &call("b"));
        }
    }
    repo.write("base/m40/main.tf", "resource \"a\" \"x\" {}\n").write("head/m40/main.tf", "");
    assert_eq!(module(&repo.report(&["check", "head", "--base", "base"]), "m0")["bump"], "major");
}

#[test]
fn compat_compares_with_a_ref_of_a_folder_or_of_a_git_source() {
    let repo = Repo::new();
    repo.write("net/main.tf", "variable \"cidr\" {}\n");
    repo.git(&["init", "-q"]).git(&["add", "."]).git(&["commit", "-qm", "one"]).git(&["tag", "v1"]);
    repo.write("net/main.tf", "variable \"cidr_block\" {}\n").git(&["commit", "-qam", "two"]).git(&["tag", "v2"]);
    let url = |reference: &str| format!("git::file://{}//net?ref={reference}", repo.path().display());
    for (source, base) in [("net", "v1"), (&url("v2"), "v1"), (&url("v2"), &url("v1")), ("net", &url("v1"))] {
        let report = repo.report(&["compat", source, "--base", base]);
        assert_eq!((&module(&report, ".")["bump"], messages(&report, "breaking-change").len()), (&json!("major"), 1));
    }
    assert!(module(&repo.report(&["compat", "net", "--base", "v2"]), ".").get("bump").is_none());
    assert_eq!(repo.run(&["compat", "net", "--base", "v3"]).code, 2);
}

#[test]
fn the_comment_lists_each_break_with_its_line() {
    let [base, head] = ["v1", "v2"].map(|release| format!("{}/examples/library/{release}", env!("CARGO_MANIFEST_DIR")));
    let comment = Repo::new().run(&["check", &head, "--base", &base, "--format", "markdown"]).stdout;
    for line in [
        "<details open><summary>Interface: 1 module with a major change</summary>",
        "- **Breaking:** it removes the input `cidr`, probably renamed to `cidr_block` (`main.tf:5`).",
        "- It adds the optional attribute `subnets[*].public` (`main.tf:10`).",
    ] {
        assert!(comment.lines().any(|other| other == line), "{line}\n{comment}");
    }
}

/// What `call-mismatch` says of a caller of a child with the inputs `name` and `size`, and the output `id`.
fn mismatches(arguments: &str, rest: &str) -> Vec<String> {
    let repo = Repo::new();
    let child = "variable \"name\" {};variable \"size\" {;default = null;};output \"id\" {;value = 1;}";
    repo.write("net/main.tf", hcl(child));
    repo.write("app/main.tf", hcl(&format!("module \"n\" {{;source = \"../net\";{arguments};}};locals {{;{rest};}}")));
    let report = repo.report(&["check"]);
    let of_rule = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "call-mismatch");
    of_rule.map(|finding| finding["kind"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_call_must_fit_its_child() {
    assert_eq!(mismatches("name = 1;colour = 1", ""), ["`net` has no input `colour`"]);
    assert_eq!(mismatches("size = 1", ""), ["`net` requires `name`"]);
    for (repeats, read) in [
        ("", "\"${module.n.arn}-x\""),
        ("", "module.n[\"arn\"]"),
        ("count = 1", "module.n[0].arn"),
        ("count = 1", "module.n.0.arn"),
        ("count = 1", "one(module.n[*].arn)"),
        ("for_each = {}", "module.n.key.arn"),
        ("for_each = {}", "values(module.n)[*].arn"),
        ("for_each = {}", "{for k, v in module.n : k => v.arn}"),
    ] {
        let found = mismatches(&format!("name = 1;{repeats}"), &format!("a = {read}"));
        assert_eq!(found, ["`net` has no output `arn`"], "{read}");
    }
}

#[test]
fn files_for_opentofu_hide_a_mismatch_only_if_they_change_the_interface() {
    let repo = Repo::new();
    repo.write("app/main.tf", hcl("module \"n\" {;source = \"../net\";a = 1;}")).write("net/main.tf", "");
    let count = |tofu: &str| messages(&repo.write("net/extra.tofu", tofu).report(&["check"]), "call-mismatch").len();
    assert_eq!([HEADER, "variable \"a\" {}\n"].map(count), [1, 0]);
}

#[test]
fn a_mask_covers_the_names_of_changes() {
    let repo = two_trees(&[("main.tf", "variable \"hush_1\" {}\n")], &[("main.tf", "variable \"hush_2\" {}\n")]);
    for side in ["base", "head"] {
        repo.write(&format!("{side}/.tfcheck.yml"), "mask: ['hush_[0-9]']");
    }
    for format in ["terminal", "markdown", "json", "sarif"] {
        let output = repo.run(&["check", "head", "--base", "base", "--format", format]).stdout;
        assert!(output.contains("removes the input") && !output.contains("hush_"), "{output}");
    }
}

#[test]
fn a_working_call_is_never_a_mismatch() {
    for (arguments, read) in [
        ("name = 1;depends_on = [];providers = {}", "module.n.id.anything"),
        ("_ {;name = 1;}", "module.n"),
        ("name = 1", "try(module.n.arn, null)"),
        ("name = 1", "[for module in [] : module.n.arn]"),
        ("name = 1", "[for v in module.n : v.arn]"),
        ("name = 1;for_each = {}", "[module.n.key, module.n[\"key\"].id, module.n[*].key]"),
        ("name = 1;for_each = {}", "[for v in module.n : [for v in v.id : v.arn]]"),
    ] {
        assert!(mismatches(arguments, &format!("a = {read}")).is_empty(), "{arguments} {read}");
    }
    let repo = Repo::new();
    repo.write("app/main.tf", hcl("module \"n\" {;source = \"../net\";a = 1;}"));
    repo.write("app/override.tf", hcl("module \"n\" {;b = 1;}")).write("net/main.tf", "variable \"b\" {}\n");
    for (file, content) in [("net/a.tf", "variable \"a\" {"), ("net/a.tf", "variable \"a\" {}")] {
        assert!(messages(&repo.write(file, content).report(&["check"]), "call-mismatch").is_empty());
    }
}

/// Terraform keeps only instance 0 of a resource that loses its `count`.
#[test]
fn losing_count_is_major_only_if_there_may_have_been_several_instances() {
    for (count, bump) in [("3", "major"), ("length(var.a)", "major"), ("1", "patch"), ("var.a ? 1 : 0", "patch")] {
        let repo = Repo::new();
        let module = |body: &str| format!("variable \"a\" {{}}\nresource \"x_y\" \"z\" {{\n{body}\n}}\n");
        repo.write("old/main.tf", module(&format!("count = {count}"))).write("new/main.tf", module(""));
        assert_eq!(repo.report(&["compat", "new", "--base", "old"])["modules"][0]["bump"], bump, "{count}");
    }
}

/// HCL from the notation of `moves.tsv`: `x count=1` is a resource, `module.c` a call of the child, `a > b` a `moved`
/// block, and `forget x` a `removed` block that keeps the object.
fn refactoring(statements: &str) -> String {
    let address = |short: &str| match short.rsplit_once('.') {
        Some(("module", _)) => short.to_owned(),
        Some((call, name)) => format!("{call}.terraform_data.{name}"),
        None => format!("terraform_data.{short}"),
    };
    let block = |statement: &str| match statement.split_whitespace().collect::<Vec<_>>()[..] {
        [] => String::new(),
        [from, ">", to] => format!("moved {{;from = {};to = {};}};", address(from), address(to)),
        ["forget", from] => format!("removed {{;from = {};lifecycle {{;destroy = false;}};}};", address(from)),
        [name, ref body @ ..] => match name.strip_prefix("module.") {
            Some(call) => format!("module \"{call}\" {{;source = \"./child\";{};}};", body.concat()),
            None => format!("resource \"terraform_data\" \"{name}\" {{;{};}};", body.concat()),
        },
    };
    hcl(&statements.split(';').map(block).collect::<String>())
}

/// Each row was applied with Terraform 1.15.5, at its earlier release or else at its base, and then planned at its
/// head. What follows a `|` is the child's code.
#[test]
fn the_bump_is_major_exactly_where_the_engine_destroys() {
    let table = std::fs::read_to_string(fixture("interface/moves.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    let repo = Repo::new();
    for (number, row) in rows.iter().enumerate() {
        for (side, code) in [("base", row[1]), ("head", row[2])] {
            let (own, child) = code.split_once('|').unwrap_or((code, ""));
            repo.write(&format!("{side}/m{number}/main.tf"), format!("# {side}\n{}", refactoring(own)));
            repo.write(&format!("{side}/m{number}/child/main.tf"), refactoring(child));
        }
    }
    let report = repo.report(&["check", "head", "--base", "base"]);
    let mut told = String::new();
    for (number, row) in rows.iter().enumerate() {
        let module = module(&report, &format!("m{number}"));
        assert_eq!(module["bump"] == "major", row[3] == "destroys", "{row:?}: {}", module["interface_changes"]);
        for change in module["interface_changes"].as_array().into_iter().flatten().filter(|it| it["bump"] == "major") {
            told += &format!("{}  →  {}\n    {}\n", row[1], row[2], change["description"].as_str().unwrap());
        }
    }
    insta::assert_snapshot!(told);
}

#[test]
fn keys_that_the_code_does_not_show_are_taken_from_the_moved_blocks() {
    let rows = [
        ("x count=var.n", "x for_each=var.m; x[0] > x[\"a\"]", "patch"),
        ("x for_each=var.m", "x for_each=var.m; x[\"a\"] > typo", "major"),
        ("x for_each=var.m; x[\"a\"] > gone", "x for_each=var.m; x[\"a\"] > gone", "patch"),
        ("x count=var.n; old > x", "x count=var.n", "major"),
    ];
    assert_bumps(&rows.map(|(before, after, bump)| (refactoring(before), refactoring(after), bump)));
}

#[test]
fn each_instance_of_a_call_is_followed() {
    let changes = |base: &str, head: &str, children: [&str; 2]| {
        let tree = |own: &str, child: &str| [refactoring(own), refactoring(child), refactoring("x; y")];
        let [base, head] = [tree(base, children[0]), tree(head, children[1])];
        let [base, head] = [&base, &head].map(|[own, child, inner]| {
            [("main.tf", &**own), ("child/main.tf", &**child), ("child/child/main.tf", &**inner)]
        });
        let report = compare(&base, &head);
        let all = module(&report, ".")["interface_changes"].as_array().into_iter().flatten();
        all.filter(|it| it["bump"] == "major").map(|it| it["description"].as_str().unwrap()).collect::<String>()
    };
    let out = |key: &str, to: &str| format!("; module.m[\"{key}\"].x > {to}");
    for keys in ["{a=1,b=2}", "var.m"] {
        let call = format!("module.m for_each={keys}");
        let both = format!("{call}; x; y{}{}", out("a", "x"), out("b", "y"));
        assert_eq!(changes(&call, &both, ["x", ""]), "");
        let told = changes(&call, &both.replace("> y", "> typo"), ["x", ""]);
        assert!(told.starts_with("destroys `module.m[\"b\"].terraform_data.x`"), "{told}");
    }
    let call = "module.m for_each={a=1,b=2}";
    for (moved, left) in [("a", "b"), ("b", "a")] {
        let told = changes(call, &format!("{call}; x{}", out(moved, "x")), ["x", ""]);
        assert!(told.starts_with(&format!("destroys `module.m[\"{left}\"].terraform_data.x`")), "{told}");
    }
    assert!(changes(call, &format!("x{}", out("a", "x")), ["x", "x"]).contains("`module.m.terraform_data.x`"));
    let told = changes("module.m", "x; module.m.module.n.x > x", ["module.n", "module.n"]);
    assert!(told.starts_with("drops `module.m.module.n.terraform_data.y`"), "{told}");
}

#[test]
fn the_instances_of_a_call_are_followed_to_different_modules() {
    let moves = "moved {;from = module.m[0];to = module.p;};moved {;from = module.m[1];to = module.q;}";
    let head = hcl(&format!("module \"p\" {{;source = \"./child\";}};module \"q\" {{;source = \"./empty\";}};{moves}"));
    let (base, child) = (refactoring("module.m count=2"), refactoring("x"));
    let report = compare(
        &[("main.tf", &base), ("child/main.tf", &child)],
        &[("main.tf", &head), ("child/main.tf", &child), ("empty/main.tf", "")],
    );
    assert_eq!(module(&report, ".")["bump"], "major");
}

#[test]
fn more_moves_than_are_followed_do_not_pass() {
    let chain = |length: usize| {
        let moves: String = (0..length).map(|n| format!("; x{n} > x{}", n + 1)).collect();
        refactoring(&format!("x{length}{moves}"))
    };
    assert_bumps(&[
        (chain(0), chain(200), "patch"),
        (chain(0), chain(201), "major"),
        (chain(201), chain(201), "patch"),
    ]);
}

#[test]
fn a_root_may_drop_its_moved_blocks() {
    let root = |code| hcl("terraform {;backend \"local\" {};}") + &refactoring(code);
    assert_eq!(module(&compare(&[("main.tf", &root("x; old > x"))], &[("main.tf", &root("x"))]), ".")["bump"], "patch");
}

#[test]
fn a_nested_module_without_a_readme_counts_only_through_its_callers() {
    let top = ("main.tf", "module \"part\" {\n  source = \"./modules/part\"\n}\n");
    let bumps = |before: &str, after: &str, in_base: Files, in_head: Files| {
        let base = [&[top, ("modules/part/main.tf", before)], in_base].concat();
        let report = compare(&base, &[&[top, ("modules/part/main.tf", after)], in_head].concat());
        [".", "modules/part"].map(|path| module(&report, path)["bump"].as_str().unwrap_or("none").to_owned())
    };
    let (input, resource) = ("variable \"v\" {\n  default = 1\n}\n", "resource \"a\" \"x\" {}\n");
    assert_eq!(bumps(input, "", &[], &[]), ["patch", "none"]);
    assert_eq!(bumps("", resource, &[], &[]), ["minor", "none"]);
    assert_eq!(bumps(resource, "", &[], &[]), ["major", "none"]);
    let readme = [("modules/part/Readme.md", "# Part\n")];
    assert_eq!(bumps(input, "", &readme, &readme), ["none", "major"]);
    assert_eq!(bumps(input, "", &readme, &[]), ["none", "major"]);
    let example = [("examples/a/main.tf", "module \"part\" {\n  source = \"../../modules/part\"\n}\n")];
    assert_eq!(bumps(input, "", &example, &example), ["none", "major"]);
}

#[test]
fn a_library_that_configures_a_provider_is_no_root() {
    let provider = "provider \"a\" {\n  region = \"x\"\n}\n";
    let breaks = |kept: &str, (path, source): (&str, &str)| {
        let call = format!("module \"a\" {{\n  source = \"{source}\"\n}}\n");
        let before = format!("{kept}variable \"v\" {{\n  default = 1\n}}\n");
        let report = compare(&[("main.tf", &before), (path, &call)], &[("main.tf", kept), (path, &call)]);
        messages(&report, "breaking-change").len()
    };
    assert_eq!(breaks(provider, ("examples/a/main.tf", "../..")), 1);
    assert_eq!(breaks(provider, ("example/main.tf", "acme/a/a")), 1);
    assert_eq!(breaks(provider, ("other/main.tf", "acme/a/a")), 0);
    assert_eq!(breaks("terraform {\n  backend \"local\" {}\n}\n", ("examples/a/main.tf", "../..")), 0);
}

#[test]
fn a_move_to_another_key_names_that_key() {
    let before = hcl("resource \"x\" \"a\" {}");
    let after = hcl("resource \"x\" \"a\" {;for_each = toset([\"k\"]);};moved {;from = x.a;to = x.a[\"k\"];}");
    let repo = two_trees(&[("main.tf", &before)], &[("main.tf", &after)]);
    let stdout = repo.run(&["compat", "head", "--base", "base"]).stdout;
    assert!(stdout.contains("moves `x.a` to `x.a[\"k\"]`"), "{stdout}");
}

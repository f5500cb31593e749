//! `tfcheck affected`, and the stacks that a change removes.

use std::fs;

use serde_json::json;

use crate::repo::Repo;

const BACKEND: &str = "terraform {\n  backend \"s3\" {}\n}\n";

fn root(calls: &[&str]) -> String {
    let call = |(index, source)| format!("module \"m{index}\" {{\n  source = \"{source}\"\n}}\n");
    BACKEND.to_owned() + &calls.iter().enumerate().map(call).collect::<String>()
}

pub fn committed(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    for (path, content) in files {
        repo.write(path, content);
    }
    repo.git(&["init", "-q"]);
    commit(&repo);
    repo
}

pub fn commit(repo: &Repo) {
    repo.git(&["add", "-A"]).git(&["commit", "-qm", "change", "--allow-empty"]);
}

pub fn listed(repo: &Repo, args: &[&str]) -> String {
    let run = repo.run(&[&["affected"], args].concat());
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.stdout.lines().collect::<Vec<_>>().join(" ")
}

/// The stacks that an edit of one file affects. The edit is then committed.
pub fn after_editing(repo: &Repo, path: &str) -> String {
    let old = fs::read_to_string(repo.path().join(path)).unwrap_or_default();
    repo.write(path, old + "\n# edited\n");
    let stacks = listed(repo, &["--base", "HEAD"]);
    commit(repo);
    stacks
}

fn monorepo() -> Repo {
    let reads = "locals {\n  a = file(\"${path.module}/../../shared/a.json\")\n  b = fileset(\"../../policies\", \"*.json\")\n}\n";
    committed(&[
        ("envs/dev/main.tf", &root(&["../../modules/app"])),
        ("envs/prod/main.tf", &root(&["../../modules/app", "../../modules/db"])),
        ("envs/prod/dns/main.tf", &root(&[])),
        ("envs/test/main.tf", &root(&[])),
        ("modules/app/main.tf", "module \"net\" {\n  source = \"../net\"\n}\n"),
        ("modules/net/main.tf", ""),
        ("modules/db/main.tf", reads),
        ("modules/unused/main.tf", ""),
        ("modules/db/examples/basic/main.tf", "provider \"aws\" {\n  region = \"x\"\n}\n"),
        ("shared/a.json", "{}"),
        (".tfcheck.yml", "overrides:\n  - paths: [envs/test]\n    watch: [\"shared/*.yaml\"]\n"),
    ])
}

#[test]
fn a_change_reaches_the_stacks_that_hold_call_read_or_watch_it() {
    let repo = monorepo();
    assert_eq!(listed(&repo, &["--all"]), "envs/dev envs/prod envs/prod/dns envs/test");
    assert_eq!(repo.run(&["affected", "--base", "HEAD", "--format", "json"]).stdout, "[]\n");
    for (path, expected) in [
        ("envs/dev/files/init.sh", "envs/dev"),
        ("envs/prod/dns/main.tf", "envs/prod/dns"),
        ("modules/net/main.tf", "envs/dev envs/prod"),
        ("modules/unused/main.tf", ""),
        ("shared/a.json", "envs/prod"),
        ("policies/new.json", "envs/prod"),
        ("shared/b.yaml", "envs/test"),
        ("envs/development.md", ""),
    ] {
        assert_eq!(after_editing(&repo, path), expected, "{path}");
    }
}

#[test]
fn names_start_at_the_folder_and_a_change_outside_it_counts() {
    let repo = monorepo();
    repo.write("modules/db/outputs.tf", "");
    assert_eq!(repo.run(&["affected", "envs", "--base", "HEAD", "--format", "json"]).stdout, "[\"prod\"]\n");
    assert_eq!(listed(&repo, &["--base", "HEAD", "--why"]), "envs/prod: `modules/db/outputs.tf` changed");
}

#[test]
fn a_folder_can_be_the_base() {
    let (before, repo) = (monorepo(), monorepo());
    fs::remove_dir_all(repo.path().join("modules/net")).unwrap();
    assert_eq!(listed(&repo, &["--base", before.path().to_str().unwrap()]), "envs/dev envs/prod");
}

#[test]
fn a_module_that_nothing_calls_is_a_stack_if_it_can_be_planned_alone() {
    let needs_input = "variable \"name\" {}\n";
    let repo = committed(&[
        ("plain/main.tf", "resource \"terraform_data\" \"a\" {}\n"),
        ("library/main.tf", needs_input),
        ("valued/main.tf", needs_input),
        ("valued/terraform.tfvars", "name = \"a\"\n"),
        ("test/main.tf", ""),
    ]);
    assert_eq!(listed(&repo, &["--all"]), "plain valued");
}

#[cfg(unix)]
#[test]
fn symlinks_are_followed_and_count_themselves() {
    let repo = committed(&[
        ("a/main.tf", &root(&[])),
        ("b/main.tf", &root(&["../modules/current"])),
        ("common/real.tfvars", ""),
        ("scripts/run.sh", ""),
        ("modules/v1/main.tf", ""),
        ("modules/v2/main.tf", ""),
    ]);
    let link = |target: &str, path: &str| std::os::unix::fs::symlink(target, repo.path().join(path)).unwrap();
    link("real.tfvars", "common/shared.tfvars");
    link("../common/shared.tfvars", "a/shared.auto.tfvars");
    link("../scripts", "a/scripts");
    link(".", "scripts/loop");
    link("v1", "modules/current");
    commit(&repo);
    for (path, expected) in
        [("common/real.tfvars", "a"), ("scripts/run.sh", "a"), ("modules/v1/main.tf", "b"), ("modules/v2/main.tf", "")]
    {
        assert_eq!(after_editing(&repo, path), expected, "{path}");
    }
    fs::remove_file(repo.path().join("modules/current")).unwrap();
    link("v2", "modules/current");
    assert_eq!(listed(&repo, &["--base", "HEAD"]), "b");
}

#[test]
fn a_unit_is_reached_through_its_includes_source_and_dependencies() {
    let unit = |module: &str, more: &str| {
        format!(
            "include {{\n  path = find_in_parent_folders()\n}}\nterraform {{\n  source = \"../../modules//{module}\"\n}}\n{more}"
        )
    };
    let repo = committed(&[
        ("live/terragrunt.hcl", "inputs = yamldecode(file(find_in_parent_folders(\"common.yaml\")))\n"),
        ("common.yaml", "a: 1\n"),
        ("live/vpc/terragrunt.hcl", &unit("vpc", "")),
        ("live/db/terragrunt.hcl", &unit("db", "dependency \"vpc\" {\n  config_path = \"../vpc\"\n}\n")),
        ("live/app/terragrunt.hcl", &unit("app", "dependencies {\n  paths = [\"../db\"]\n}\n")),
        ("modules/vpc/main.tf", &root(&["../tags"])),
        ("modules/tags/main.tf", ""),
        ("modules/db/main.tf", BACKEND),
        ("modules/app/main.tf", BACKEND),
    ]);
    let all = "live/app live/db live/vpc";
    for (path, expected) in [
        ("live/terragrunt.hcl", all),
        ("common.yaml", all),
        ("live/common.yaml", all),
        ("modules/tags/main.tf", all),
        ("modules/db/main.tf", "live/app live/db"),
        ("live/app/terragrunt.hcl", "live/app"),
        ("live/README.md", ""),
    ] {
        assert_eq!(after_editing(&repo, path), expected, "{path}");
    }
    fs::remove_dir_all(repo.path().join("live/db")).unwrap();
    let run = repo.run(&["affected", "--base", "HEAD"]);
    assert_eq!(run.stdout, "live/app\n");
    assert!(run.stderr.contains("`live/db` is gone"), "{}", run.stderr);
}

#[test]
fn a_stack_in_doubt_is_listed_for_each_file_that_the_doubt_could_be_about() {
    let repo = committed(&[
        ("broken/main.tf", "module \"a\" {"),
        ("computed/main.tf", &format!("{BACKEND}module \"a\" {{\n  source = var.source\n}}\n")),
        ("reads/main.tf", &format!("{BACKEND}variable \"path\" {{}}\nlocals {{\n  a = file(var.path)\n}}\n")),
        ("runs/terragrunt.hcl", "terraform {\n  source = \"tfr:///a/b/c\"\n}\ninputs = { a = run_cmd(\"./a.sh\") }\n"),
        ("sure/main.tf", BACKEND),
    ]);
    assert_eq!(listed(&repo, &["--base", "HEAD"]), "");
    for (path, expected) in [
        ("README.md", ""),
        (".github/workflows/ci.yml", ""),
        ("data/accounts.json", "broken computed reads runs"),
        ("sure/main.tf", "broken computed sure"),
        ("sure/policy.json", "broken computed reads sure"),
        ("shared/prod.tfvars", "broken computed reads runs sure"),
    ] {
        assert_eq!(after_editing(&repo, path), expected, "{path}");
    }
    repo.write(".tfcheck.yml", "overrides:\n  - {paths: [runs, sure], watch-only: true, watch: ['*.json']}\n");
    assert_eq!(after_editing(&repo, "data/accounts.json"), "broken computed reads runs");
    assert_eq!(after_editing(&repo, "shared/prod.tfvars"), "broken computed reads");
    assert_eq!(after_editing(&repo, "account.json"), "broken computed reads runs sure");
}

#[test]
fn a_missing_commit_lists_all_and_a_mistyped_base_is_an_error() {
    let repo = monorepo();
    assert_eq!(listed(&repo, &["--base", &"0".repeat(40)]), listed(&repo, &["--all"]));
    let run = repo.run(&["affected", "--base", "mian"]);
    assert_eq!((run.code, run.stdout.as_str()), (2, ""));
}

#[test]
fn a_change_cannot_hide_a_stack_by_editing_the_configuration() {
    let repo = monorepo();
    repo.write(".tfcheck.yml", "exclude: [envs/dev]\n").write("envs/dev/more.tf", "").write("shared/b.yaml", "");
    assert_eq!(listed(&repo, &["--base", "HEAD"]), "envs/dev envs/test");
    commit(&repo);
    assert_eq!(after_editing(&repo, "envs/dev/main.tf"), "");
}

#[test]
fn a_module_and_a_unit_work_out_a_path_alike() {
    let read = r#"file(join("/", ["..", "data", "a.txt"]))"#;
    let repo = committed(&[
        ("mod/main.tf", "variable \"o\" {}\n"),
        ("tf/main.tf", &format!("{BACKEND}output \"o\" {{\n  value = {read}\n}}\n")),
        ("tg/terragrunt.hcl", &format!("terraform {{\n  source = \"../mod\"\n}}\ninputs = {{ o = {read} }}\n")),
    ]);
    assert_eq!(after_editing(&repo, "data/other.txt"), "");
    assert_eq!(after_editing(&repo, "data/a.txt"), "tf tg");
}

#[test]
fn every_path_that_a_run_may_choose_counts() {
    let reading = |path: &str| {
        format!("{BACKEND}variable \"v\" {{\n  default = \"../data/a\"\n}}\nlocals {{\n  a = file({path})\n}}\n")
    };
    let repo = committed(&[
        ("either/main.tf", &reading(r#"var.v == "" ? "../data/b" : "../data/c""#)),
        ("folder/main.tf", &reading(r#""${abspath(path.module)}/../named/${basename(path.cwd)}.json""#)),
        ("table/main.tf", &reading(r#"lookup({ x = "../data/b" }, var.v, "../data/d")"#)),
        ("vars/main.tf", &reading("var.v")),
        ("vars/prod.tfvars.json", r#"{"v": "../data/d"}"#),
        (
            "unit/terragrunt.hcl",
            "terraform {\n  source = get_env(\"A\") == \"\" ? \"tfr:///a/b/c\" : \"../modules//a\"\n}\n",
        ),
        ("modules/a/main.tf", ""),
    ]);
    for (path, expected) in [
        ("data/a", "either folder table vars"),
        ("data/b", "either table"),
        ("data/c", "either"),
        ("data/d", "table vars"),
        ("data/e", ""),
        ("named/folder.json", "folder"),
        ("modules/a/main.tf", "unit"),
    ] {
        assert_eq!(after_editing(&repo, path), expected, "{path}");
    }
}

#[test]
fn a_stack_that_is_gone_is_named_and_a_module_is_not() {
    let repo = monorepo();
    for path in ["envs/dev/main.tf", "modules/unused/main.tf"] {
        fs::remove_file(repo.path().join(path)).unwrap();
    }
    fs::rename(repo.path().join("envs/test/main.tf"), repo.path().join("envs/test/backend.tf")).unwrap();
    assert_eq!(listed(&repo, &["--base", "HEAD"]), "envs/test");
    assert_eq!(repo.report(&["check", "--base", "HEAD"])["removed_stacks"], json!(["envs/dev"]));
}

/// Each stack calls some of a set of modules that call each other. The answer is worked out from the same edges.
#[test]
fn random_graphs_agree_with_a_model() {
    let mut random = fastrand::Rng::with_seed(12);
    for _ in 0..5 {
        let (before, repo, edited) = (Repo::new(), Repo::new(), random.usize(..6));
        let (mut reaches, mut expected) = (Vec::new(), Vec::new());
        for index in 0..16 {
            let callees: Vec<usize> = (0..index.min(10)).filter(|_| random.u8(..5) == 0).collect();
            reaches.push(index == edited || callees.iter().any(|callee| reaches[*callee]));
            let sources: Vec<String> = callees.iter().map(|callee| format!("../../modules/{callee}")).collect();
            let code = root(&sources.iter().map(String::as_str).collect::<Vec<_>>());
            let (dir, code) = if index < 10 {
                (format!("modules/{index}"), &code[BACKEND.len()..])
            } else {
                (format!("envs/{index}"), &*code)
            };
            before.write(&format!("{dir}/main.tf"), code);
            repo.write(&format!("{dir}/main.tf"), code);
            expected.extend((index >= 10 && reaches[index]).then_some(dir));
        }
        repo.write(&format!("modules/{edited}/notes.txt"), "");
        assert_eq!(listed(&repo, &["--base", before.path().to_str().unwrap()]), expected.join(" "));
    }
}

#[test]
fn a_text_that_looks_like_a_path_reaches_its_stack() {
    let using = |text: &str| format!("{BACKEND}data \"archive_file\" \"a\" {{\n  source_dir = {text}\n}}\n");
    let unit = |inputs: &str| format!("terraform {{\n  source = \"../../modules/fn\"\n}}\ninputs = {inputs}\n");
    let repo = committed(&[
        ("envs/plain/main.tf", &using(r#""../../src/plain""#)),
        ("envs/command/main.tf", &using(r#""cd ${path.module}/../../src/command && make""#)),
        ("envs/format/main.tf", &using(r#"format("%s/../../src/%s", path.module, "format")"#)),
        ("envs/gap/main.tf", &using(r#""../../src/${var.a}-gap.json""#)),
        ("envs/given/main.tf", &using("var.a")),
        ("envs/given/terraform.tfvars", "a = { dir = \"../../src/given\" }\n"),
        ("envs/prose/main.tf", &format!("{BACKEND}variable \"a\" {{\n  description = \"See ../../src\"\n}}\n")),
        ("live/fn/terragrunt.hcl", &unit(r#"{ a = "${get_terragrunt_dir()}/../../src/fn" }"#)),
        (
            "live/merged/terragrunt.hcl",
            &unit(r#"merge(dependency.a.outputs, { a = "${get_repo_root()}/src/merged" })"#),
        ),
        ("modules/fn/main.tf", "variable \"a\" {}\n"),
    ]);
    for name in ["plain", "command", "format", "given"] {
        assert_eq!(after_editing(&repo, &format!("src/{name}/index.js")), format!("envs/{name}"));
    }
    for name in ["fn", "merged"] {
        assert_eq!(after_editing(&repo, &format!("src/{name}/index.js")), format!("live/{name}"));
    }
    assert_eq!(after_editing(&repo, "src/a-gap.json"), "envs/gap");
}

#[test]
fn a_variable_that_a_run_may_set_keeps_its_path_in_doubt() {
    let repo = committed(&[
        ("a/main.tf", &format!("{BACKEND}variable \"path\" {{}}\nlocals {{\n  a = file(var.path)\n}}\n")),
        ("a/terraform.tfvars", "path = \"../data/a.json\"\n"),
    ]);
    assert_eq!(after_editing(&repo, "data/b.json"), "a");
}

#[test]
fn the_nearest_pin_of_an_engine_reaches_a_stack() {
    let repo = committed(&[
        (".tool-versions", "terraform 1.9.8\nterragrunt 0.99.0\nnodejs 22\n"),
        ("a/main.tf", BACKEND),
        ("own/main.tf", BACKEND),
        ("own/.terraform-version", "1.5.7\n"),
        ("unit/terragrunt.hcl", "terraform {\n  source = \"tfr:///a/b/c\"\n}\n"),
    ]);
    for (pins, expected) in [
        ("terraform 1.9.8\nterragrunt 0.99.0\nnodejs 24\n", ""),
        ("terraform 1.9.8\nterragrunt 1.0.0\n", "unit"),
        ("terraform 1.10.5\nterragrunt 1.0.0\n", "a unit"),
    ] {
        repo.write(".tool-versions", pins);
        assert_eq!(listed(&repo, &["--base", "HEAD"]), expected, "{pins}");
        commit(&repo);
    }
}

#[test]
fn terragrunts_templates_are_no_stacks_and_its_automatic_include_wins() {
    let source = |module: &str| format!("terraform {{\n  source = \"../modules/{module}\"\n}}\n");
    let repo = committed(&[
        ("a/terragrunt.hcl", &source("one")),
        ("a/terragrunt.autoinclude.hcl", &source("two")),
        ("catalog/terragrunt.hcl", &source("one")),
        ("live/terragrunt.stack.hcl", "unit \"app\" {\n  source = \"../catalog\"\n  path = \"app\"\n}\n"),
        ("modules/one/main.tf", ""),
        ("modules/two/main.tf", ""),
    ]);
    assert_eq!(listed(&repo, &["--all"]), "a live");
    assert_eq!(after_editing(&repo, "modules/one/main.tf"), "live");
    assert!(after_editing(&repo, "modules/two/main.tf").starts_with('a'));
}

#[cfg(unix)]
#[test]
fn a_var_file_that_belongs_to_no_root_reaches_every_stack() {
    let repo = committed(&[
        (".tfcheck.yml", "exclude: [off]\n"),
        ("a/main.tf", BACKEND),
        ("b/main.tf", BACKEND),
        ("off/main.tf", BACKEND),
        ("shared/variables.tf", "variable \"zone\" {}\n"),
        ("modules/m/examples/one/main.tf", ""),
    ]);
    std::os::unix::fs::symlink("../shared/variables.tf", repo.path().join("a/variables.tf")).unwrap();
    commit(&repo);
    for (path, expected) in [
        ("shared/common.tfvars", "a b"),
        ("shared/prod/app.tfvars", "a b"),
        ("prod.s3.tfbackend", "a b"),
        ("a/prod.tfvars", "a"),
        ("off/prod.tfvars", ""),
        ("modules/m/examples/one/a.tfvars", ""),
    ] {
        assert_eq!(after_editing(&repo, path), expected, "{path}");
    }
}

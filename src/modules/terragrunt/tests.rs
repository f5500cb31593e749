use std::io;

use super::*;

/// Reads `/repo/live/prod/app` from these files, whose paths start at `/repo`.
fn unit(files: &[(&str, &str)]) -> Unit {
    let files: BTreeMap<PathBuf, &str> = files.iter().map(|(path, text)| (at(path), *text)).collect();
    let read = |path: &Path| match files.get(path) {
        Some(text) => Ok(text.as_bytes().to_vec()),
        None if path == at(".git") || files.keys().any(|file| file.starts_with(path)) => {
            Err(io::ErrorKind::IsADirectory.into())
        }
        None => Err(io::ErrorKind::NotFound.into()),
    };
    Unit::read(&at("live/prod/app"), &SharedFiles::new(read), &BTreeMap::new()).unwrap()
}

fn alone(text: &str) -> Unit {
    unit(&[("live/prod/app/terragrunt.hcl", text)])
}

fn at(path: &str) -> PathBuf {
    Path::new("/repo").join(path)
}

fn doubts(unit: &Unit) -> Vec<DoubtKind> {
    unit.doubts.iter().map(|doubt| doubt.kind.clone()).collect()
}

#[test]
fn a_source_is_local_remote_or_unknown() {
    let remote = |source: &str, version: Option<&str>| UnitSource::Remote {
        source: source.to_owned(),
        version: version.map(str::to_owned),
    };
    for (written, expected) in [
        ("../../../modules//app", UnitSource::Local(at("modules/app"))),
        ("${get_repo_root()}/modules/${basename(get_terragrunt_dir())}", UnitSource::Local(at("modules/app"))),
        ("${get_path_to_repo_root()}//modules/app", UnitSource::Local(at("modules/app"))),
        ("code", UnitSource::Local(at("live/prod/app/code"))),
        ("tfr:///acme/vpc/aws//modules/a?version=5.1.0", remote("acme/vpc/aws//modules/a", Some("5.1.0"))),
        ("git@example.com:acme/x.git?ref=v1", remote("git@example.com:acme/x.git?ref=v1", None)),
        ("git::https://example.com/x.git?ref=${get_env(\"REF\")}", UnitSource::UnknownRemote),
        ("../${get_env(\"MODULE\")}", UnitSource::Unknown),
    ] {
        let unit = alone(&format!("terraform {{\n source = \"{written}\"\n}}\n"));
        assert_eq!(unit.source.unwrap().value, expected, "{written}");
    }
}

#[test]
fn an_included_file_is_evaluated_for_the_unit_and_lies_under_it() {
    let root = r#"
        locals { env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals }
        terraform_version_constraint = ">= 1.5"
        terraform { source = "${get_parent_terragrunt_dir()}/../modules/${basename(path_relative_to_include())}" }
        generate "provider" {
          path     = "provider.tf"
          contents = "region = ${local.env.region}"
        }
        generate "versions" {
          path     = "versions.tf"
          contents = "inherited"
        }
    "#;
    let own = r#"
        include "root" {
          path   = find_in_parent_folders("root.hcl")
          expose = true
        }
        terraform { include_in_copy = [] }
        generate "versions" {
          path      = "versions.tf"
          if_exists = "skip"
          contents  = upper(include.root.locals.env.region)
        }
        inputs = { id = dependency.vpc.outputs.id }
    "#;
    let env = r#"locals { region = yamldecode(file("env.yaml")).region }"#;
    let unit = unit(&[
        ("live/root.hcl", root),
        ("live/prod/env.hcl", env),
        ("live/prod/env.yaml", "region: north"),
        ("live/prod/app/terragrunt.hcl", own),
    ]);
    assert_eq!(doubts(&unit), []);
    assert_eq!(unit.includes, [at("live/root.hcl")]);
    assert_eq!(unit.source.unwrap().value, UnitSource::Local(at("modules/app")));
    let constraint = unit.version_constraint.unwrap();
    assert_eq!(&root[constraint.place.start..constraint.place.end], "\">= 1.5\"");
    let generated: Vec<_> = unit.generated.iter().map(|file| (file.contents.as_deref(), file.overwrites)).collect();
    assert_eq!(generated, [(Some("region = north"), true), (Some("NORTH"), false)]);
    // A `root.hcl` that appeared in `live/prod` would take the place of the one above it.
    let reads = ["prod/app/terragrunt.hcl", "prod/env.hcl", "prod/env.yaml", "prod/root.hcl", "root.hcl"];
    assert_eq!(unit.reads, reads.iter().map(|path| at("live").join(path)).collect());
}

#[test]
fn dependencies_and_files_are_noted_wherever_they_stand() {
    let unit = alone(
        r#"
        dependency "vpc" { config_path = "../vpc" }
        dependency "off" {
          config_path = "../off"
          enabled     = false
        }
        dependencies { paths = [for name in ["db", "dns"] : "../${name}/terragrunt.hcl"] }
        terraform {
          extra_arguments "vars" {
            arguments          = ["-var-file=../a.tfvars", "-var-file", "../b.tfvars"]
            optional_var_files = ["${get_repo_root()}/vars/${get_env("ENV")}.tfvars"]
          }
          before_hook "prepare" { execute = ["bash", "${get_repo_root()}/scripts/prepare.sh"] }
        }
        inputs = {
          secret   = get_env("CI") == "true" ? sops_decrypt_file("../secrets.yaml") : try(file("../none.txt"), "")
          policies = [for name in fileset("../policies", "*.json") : file("../policies/${name}")]
        }
        "#,
    );
    assert_eq!(doubts(&unit), []);
    assert_eq!(unit.dependencies, ["db", "dns", "vpc"].iter().map(|name| at("live/prod").join(name)).collect());
    let near = ["a.tfvars", "b.tfvars", "secrets.yaml", "none.txt", "policies", "app/terragrunt.hcl"];
    let reads = near.iter().map(|path| at("live/prod").join(path)).chain([at("scripts/prepare.sh")]);
    assert_eq!(unit.reads, reads.collect());
    assert_eq!(unit.partial_reads, [(at("vars"), ".tfvars".to_owned())].into());
}

#[test]
fn what_only_a_run_can_tell_is_a_doubt() {
    for (text, expected) in [
        ("include { path = get_env(\"ROOT\") }", DoubtKind::Include),
        ("include { path = find_in_parent_folders() }", DoubtKind::Include),
        ("inputs = { a = run_cmd(\"date\") }", DoubtKind::Command),
        ("inputs = { a = file(get_env(\"FILE\")) }", DoubtKind::Reads),
        ("inputs = { a = file(\"x/${get_env(\"DIR\")}/../../y\") }", DoubtKind::Reads),
        ("dependency \"a\" { config_path = \"../${get_env(\"A\")}\" }", DoubtKind::OtherUnit),
        ("terraform_version_constraint = get_env(\"V\")", DoubtKind::Code),
        ("generate = { a = { path = \"a.tf\", contents = get_env(\"A\") } }", DoubtKind::Code),
    ] {
        assert_eq!(doubts(&alone(text)), [expected], "{text}");
    }
    assert!(matches!(doubts(&alone("terraform {"))[..], [DoubtKind::Unreadable(_)]));
}

#[test]
fn a_unit_can_be_written_in_json() {
    let unit = unit(&[("live/prod/app/terragrunt.hcl.json", r#"{"terraform": {"source": "../code"}}"#)]);
    assert_eq!(unit.source.unwrap().value, UnitSource::Local(at("live/prod/code")));
}

#[test]
fn circles_end_and_values_that_double_meet_the_limit() {
    let circle = "locals {\n a = local.b\n b = local.a\n c = read_terragrunt_config(\"terragrunt.hcl\")\n}\n";
    assert_eq!(doubts(&alone(circle)), []);
    for double in ["\"${local.aN}${local.aN}\"", "concat(local.aN, local.aN)", "join(local.aN, [local.aN, local.aN])"] {
        let first = if double.starts_with("concat") { "[1]" } else { "\"x\"" };
        let line = |n: usize| format!("a{} = {}\n", n + 1, double.replace('N', &n.to_string()));
        let lines: String = (0..60).map(line).collect();
        let unit = alone(&format!("locals {{\na0 = {first}\n{lines}}}\nterraform {{ source = local.a60 }}\n"));
        assert_eq!(unit.source.unwrap().value, UnitSource::Unknown, "{double}");
    }
}

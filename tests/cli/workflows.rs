//! The reusable workflows, the workflows in the docs, and the action for runners without Docker.

use std::path::{Path, PathBuf};

use serde_yaml::Value;

const REUSABLE: [&str; 3] = ["plan", "apply", "drift"];

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn text(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap().replace("\r\n", "\n")
}

fn yaml(path: &str) -> Value {
    serde_yaml::from_str(&text(path)).unwrap()
}

fn reusable(name: &str) -> Value {
    yaml(&format!(".github/workflows/{name}.yml"))
}

fn keys(mapping: &Value) -> Vec<&str> {
    mapping.as_mapping().into_iter().flat_map(|mapping| mapping.keys()).map(|key| key.as_str().unwrap()).collect()
}

fn jobs(workflow: &Value) -> impl Iterator<Item = &Value> {
    workflow["jobs"].as_mapping().unwrap().values()
}

fn steps(workflow: &Value) -> impl Iterator<Item = &Value> {
    jobs(workflow).filter_map(|job| job["steps"].as_sequence()).flatten()
}

/// The whole workflows on a page.
fn documented(page: &str) -> Vec<Value> {
    let page = text(page);
    let blocks = page.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    blocks.filter(|block| block.contains("\njobs:\n")).map(|block| serde_yaml::from_str(block).unwrap()).collect()
}

#[test]
fn both_actions_have_the_same_inputs_and_outputs() {
    const MEND: &str = "run scripts/native-manifest";
    let (container, native) = (yaml("action.yml"), yaml("native/action.yml"));
    assert!(container["inputs"] == native["inputs"], "{MEND}");
    assert_eq!(keys(&container["outputs"]), keys(&native["outputs"]), "{MEND}");
    for name in keys(&container["inputs"]) {
        let variable = &native["runs"]["steps"][1]["env"][format!("INPUT_{}", name.to_uppercase())];
        assert_eq!(variable.as_str(), Some(&*format!("${{{{ inputs.{name} }}}}")), "{MEND}");
    }
    for name in keys(&container["outputs"]) {
        let output = &native["outputs"][name];
        assert_eq!(output["description"], container["outputs"][name]["description"], "{MEND}");
        assert!(output["value"].as_str().unwrap().starts_with(&format!("${{{{ steps.tfcheck.outputs.{name} ")));
    }
}

#[test]
fn workflows_name_our_actions_in_full_and_give_only_inputs_that_exist() {
    let shown = [documented("docs/workflows.md"), documented("docs/interface.md"), vec![yaml("examples/validate.yml")]];
    for workflow in REUSABLE.map(reusable).into_iter().chain(shown.concat()) {
        for user in steps(&workflow).chain(jobs(&workflow)) {
            let uses = user["uses"].as_str().unwrap_or_default();
            assert!(!uses.starts_with('.'), "{uses}");
            let Some(path) = uses.strip_prefix("org/tfcheck") else { continue };
            let path = path.strip_suffix("@v1").unwrap();
            let declared = if path.ends_with(".yml") {
                yaml(&format!(".{path}"))["on"]["workflow_call"].clone()
            } else {
                yaml(&format!(".{path}/action.yml"))
            };
            for input in keys(&user["with"]) {
                assert!(keys(&declared["inputs"]).contains(&input), "{uses} has no input {input}");
            }
        }
    }
}

#[test]
fn the_reusable_workflows_share_their_inputs_and_each_is_documented() {
    let page = text("docs/workflows.md");
    let [plan, mut apply, drift] = REUSABLE.map(|name| reusable(name)["on"]["workflow_call"].clone());
    for input in keys(&apply["inputs"]) {
        assert!(page.contains(&format!(" `{input}`")), "{input}");
    }
    apply["inputs"].as_mapping_mut().unwrap().remove("reviewed");
    assert!(plan == apply && plan == drift);
}

#[test]
fn documented_callers_grant_what_the_reusable_workflows_ask_for() {
    for caller in documented("docs/workflows.md") {
        for uses in jobs(&caller).filter_map(|job| job["uses"].as_str()) {
            let called = yaml(uses.trim_start_matches("org/tfcheck/").trim_end_matches("@v1"));
            for (scope, level) in jobs(&called).flat_map(|job| job["permissions"].as_mapping().unwrap()) {
                let granted = &caller["permissions"][scope];
                assert!(granted == level || granted == "write", "{uses}: {scope:?}");
            }
        }
    }
}

/// These run shell scripts, against stand-ins for the programs that the scripts call.
#[cfg(unix)]
mod scripts {
    use std::os::unix::fs::PermissionsExt;
    use std::process::Command;

    use sha2::{Digest, Sha256};

    use super::*;
    use crate::repo::{Repo, Run, fixture};

    fn stand_in(repo: &Repo, name: &str, script: &str) {
        repo.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(repo.path().join("bin").join(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// Runs bash as a step with `shell: bash` does.
    fn bash(repo: &Repo, args: &[&str], variables: &[(&str, &str)]) -> Run {
        let path = format!("{}/bin:{}", repo.path().display(), std::env::var("PATH").unwrap());
        let mut bash = Command::new("bash");
        bash.args(["-eo", "pipefail"]).args(args).current_dir(repo.path()).env_clear().env("PATH", path);
        bash.env("RUNNER_TEMP", repo.path());
        bash.envs(variables.iter().copied()).output().unwrap().into()
    }

    /// An engine whose plan has a warning, and which can refuse `-out` or `show`.
    fn engine(repo: &Repo, refused: &str) {
        let plans = fixture("plans/target-terraform-1.15.5");
        let script = format!(
            "case \"$*\" in\n{refused}) echo 'Error: Saving a generated plan is currently not supported' >&2; exit 1 ;;\n\
             plan*) cat '{0}/plan.txt' ;;\nshow*) cat '{0}/plan.json' ;;\nesac",
            plans.display()
        );
        stand_in(repo, "terraform", &script);
    }

    fn assert_whole_plan_with_warning(repo: &Repo, file: &str) {
        let plan = &repo.report(&["plan", file])["plans"][0];
        assert_eq!(plan["status"], "changes");
        assert!(plan.to_string().contains("Resource targeting is in effect"), "{plan}");
    }

    #[test]
    fn the_documented_plan_step_keeps_the_warnings() {
        let workflows = documented("docs/workflows.md");
        let mut scripts = workflows.iter().flat_map(steps).filter_map(|step| step["run"].as_str());
        let script = scripts.find(|script| script.contains("terraform show")).unwrap();
        for refused in ["nothing", "show*"] {
            let repo = Repo::new();
            engine(&repo, refused);
            assert_eq!(bash(&repo, &["-c", script], &[]).code, 0);
            assert_whole_plan_with_warning(&repo, "plan.out");
        }
    }

    #[test]
    fn every_plan_step_keeps_a_secret_out_of_the_error_of_a_failed_plan() {
        let json = r#"{"format_version": "1.2", "terraform_version": "1.10.3", "errored": true,
            "variables": {"pw": {"value": "made-up-secret"}},
            "configuration": {"root_module": {"variables": {"pw": {"sensitive": true}}}}}"#;
        let engine = format!(
            "case $1 in\nplan) for last; do :; done; touch \"${{last#-out=}}\"\n\
             printf '\\nError: Bad value\\n\\nThe provider got made-up-secret.\\n\\n'; exit 1 ;;\nshow) echo '{}' ;;\nesac",
            json.replace('\n', "")
        );
        let assert_redacted = |args: &[&str], file: &str| {
            let repo = Repo::new();
            stand_in(&repo, "terraform", &engine);
            stand_in(&repo, "tofu", &engine);
            let step = bash(&repo, args, &[]);
            assert_eq!(step.code, 1, "{args:?}");
            assert!(!step.stdout.contains("made-up") && !step.stderr.contains("made-up"), "{args:?}");
            let shown = repo.run(&["plan", file]).stdout;
            assert!(shown.contains("The provider got (sensitive)."), "{args:?}: {shown}");
        };
        for page in ["README.md", "docs/workflows.md"] {
            let workflows = documented(page);
            let scripts = workflows.iter().flat_map(steps).filter_map(|step| step["run"].as_str());
            let scripts: Vec<_> = scripts.filter(|it| it.contains(" show -json") && !it.contains("$STACKS")).collect();
            assert!(!scripts.is_empty(), "{page}");
            for script in scripts {
                assert_redacted(&["-c", script], "plan.out");
            }
        }
    }

    #[test]
    fn cargo_binstall_is_led_to_each_archive_that_the_release_packs() {
        let release = yaml(".github/workflows/release.yml");
        let built = |job: &str, key: &str| -> Vec<String> {
            let rows = release["jobs"][job]["strategy"]["matrix"]["include"].as_sequence().unwrap();
            rows.iter().map(|row| row[key].as_str().unwrap().to_owned()).collect()
        };
        let mut platforms = built("binary", "platform");
        platforms.extend(built("image", "architecture").iter().map(|architecture| format!("linux-{architecture}")));

        let version = env!("CARGO_PKG_VERSION");
        let repo = Repo::new();
        stand_in(&repo, "tfcheck", &format!("echo tfcheck {version}"));
        for platform in &platforms {
            let script = project("scripts/package-binary");
            assert_eq!(bash(&repo, &[script.to_str().unwrap(), "bin/tfcheck", platform], &[]).code, 0);
        }

        let manifest: Value = toml::from_str(&text("Cargo.toml")).unwrap();
        let binstall = &manifest["package"]["metadata"]["binstall"];
        assert_eq!(binstall["bin-dir"], "{ bin }{ binary-ext }");
        let mut unused = platforms.clone();
        for target in keys(&binstall["overrides"]) {
            let system = if target.contains("apple") { "macos" } else { target.split('-').nth(2).unwrap() };
            let platform = format!("{system}-{}", if target.starts_with("x86_64") { "amd64" } else { "arm64" });
            let url = binstall["overrides"][target]["pkg-url"].as_str().unwrap().replace("{ version }", version);
            let archive = url.strip_prefix(&format!("{{ repo }}/releases/download/v{version}/")).unwrap();
            // mise has no table of names: it picks an archive by these words for the system and the processor.
            assert!(archive.ends_with(&format!("-{platform}.tar.gz")), "{target}: {archive}");
            assert_eq!(bash(&repo, &["-c", &format!("tar -tzf dist/{archive}")], &[]).stdout, "tfcheck\nLICENSE\n");
            unused.retain(|it| *it != platform);
        }
        assert!(unused.is_empty(), "{unused:?}");
    }

    #[test]
    fn the_native_action_installs_only_the_archive_that_the_release_pins() {
        let repo = Repo::new();
        repo.write("native/install.sh", text("native/install.sh")).write("tfcheck", "the binary");
        assert_eq!(bash(&repo, &["-c", "tar -czf release.tar.gz tfcheck"], &[]).code, 0);
        let top = repo.path().to_str().unwrap();
        stand_in(
            &repo,
            "curl",
            &format!("while [ $# -gt 2 ]; do shift; done; echo \"$2\"; cp '{top}/release.tar.gz' \"$1\""),
        );
        let (output, path) = (format!("{top}/output"), format!("{top}/path"));
        let runner = [("RUNNER_OS", "macOS"), ("RUNNER_ARCH", "ARM64"), ("RUNNER_TEMP", top)];
        let variables = [&runner[..], &[("GITHUB_OUTPUT", &output), ("GITHUB_PATH", &path)]].concat();
        let install = || bash(&repo, &["native/install.sh"], &variables);
        let pin = |sum: &str| repo.write("native/SHA256SUMS", format!("{sum}  tfcheck-1.2.3-macos-arm64.tar.gz\r\n"));
        let binary = repo.path().join("tfcheck-1.2.3/bin/tfcheck");

        assert!(install().stdout.contains("not a release"));
        pin(&"0".repeat(64));
        let refused = install();
        assert!(refused.code == 2 && refused.stdout.contains("checksum") && !binary.exists(), "{}", refused.stdout);
        assert!(refused.stdout.contains("/releases/download/v1.2.3/tfcheck-1.2.3-macos-arm64.tar.gz\n"));

        let archive = std::fs::read(repo.path().join("release.tar.gz")).unwrap();
        pin(&Sha256::digest(archive).iter().map(|byte| format!("{byte:02x}")).collect::<String>());
        assert_eq!(install().code, 0);
        assert_eq!(std::fs::read_to_string(binary).unwrap(), "the binary");
        assert_eq!(std::fs::read_to_string(path).unwrap(), format!("{top}/tfcheck-1.2.3/bin\n"));
    }
}

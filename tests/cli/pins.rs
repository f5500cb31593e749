//! Pins in TOML and YAML are what a parser of those formats reads.

use crate::repo::Repo;

const WORKFLOW: &str = ".github/workflows/ci.yml";

/// Each `pin-mismatch` as `module:line`, for two modules that need 1.5.
fn mismatches(file: &str, content: impl AsRef<[u8]>) -> Vec<String> {
    let repo = Repo::new();
    let module = "terraform {\n  required_version = \">= 1.5\"\n}\n";
    repo.write("main.tf", module).write("app/main.tf", module).write(file, content);
    let report = repo.report(&["check"]);
    let pins = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "pin-mismatch");
    pins.map(|finding| format!("{}:{}", finding["module"].as_str().unwrap(), finding["line"])).collect()
}

fn job(steps: &str) -> String {
    format!("jobs:\n  a:\n    steps:\n{steps}")
}

#[test]
fn each_way_to_write_a_tool_in_toml_is_read() {
    for (content, line) in [
        ("[tools]\nterraform = [\n  \"1.4.7\", # old\n  \"1.9.8\",\n]\n", 3),
        ("tools.terraform = '1.4.7'\n", 1),
        ("tools = { node = '20', terraform = '1.4' }\n", 1),
        ("[tools.terraform]\nos = ['linux']\nversion = '1.4.7'\n", 3),
        ("[tools]\n\"aqua:hashicorp/terraform\" = [{ postinstall = 'x version = 2', version = '1.4.7' }]\n", 2),
    ] {
        assert_eq!(mismatches("mise.toml", content), [format!(".:{line}")], "{content}");
    }
    assert!(mismatches("mise.toml", "[tasks.a]\nrun = '''\n[tools]\nterraform = \"1.4.7\"\n'''\n").is_empty());
}

#[test]
fn each_way_to_write_a_step_in_yaml_is_read() {
    let setup = "    - uses: hashicorp/setup-terraform@v3\n";
    for (content, expected) in [
        (job(&format!("{setup}      with:\n        terraform_version: &tf 1.4.7\n")), ".:6"),
        (job(&format!("{setup}      with:\n        terraform_version:\n          '1.4.7'\n")), ".:7"),
        (job("    - {with: {terraform_version: 1.4.7}, uses: HashiCorp/setup-terraform@v3}\n"), ".:4"),
        (format!("env:\n  É: &tf 1.4.7\n{}", job(&format!("{setup}      with: {{terraform_version: *tf}}\n"))), ".:2"),
        (format!("x: &x {{terraform_version: 1.4.7}}\n{}", job(&format!("{setup}      with: {{<<: *x}}\n"))), ".:1"),
        (
            job(&format!("{setup}      with: {{terraform_version: 1.4.7}}\n    - run: terraform -chdir=app plan\n")),
            "app:5",
        ),
    ] {
        assert_eq!(mismatches(WORKFLOW, &content), [expected], "{content}");
        let utf16: Vec<u8> =
            format!("\u{feff}{}", content.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(mismatches(WORKFLOW, utf16), [expected], "{content}");
    }
}

#[test]
fn text_that_only_looks_like_a_pin_is_none() {
    for steps in [
        "    - run: |\n        echo hashicorp/setup-terraform@v3\n        echo terraform_version: 1.4.7\n",
        "    - uses: hashicorp/setup-terraform@v3\n      env: {terraform_version: 1.4.7}\n",
        "    - uses: hashicorp/setup-terraform@v3\n      with: {terraform_version: 1.10}\n",
    ] {
        assert!(mismatches(WORKFLOW, job(steps)).is_empty(), "{steps}");
    }
}

#[test]
fn aliases_that_multiply_and_deep_brackets_end() {
    let jobs: String = (0..20_000).map(|number| format!("  j{number}: *job\n")).collect();
    let steps = vec!["*step"; 20_000].join(",");
    let multiplied = format!("x: &step {{run: a}}\ny: &job {{steps: [{steps}]}}\njobs:\n{jobs}");
    assert!(mismatches(WORKFLOW, multiplied).is_empty());
    assert!(mismatches(WORKFLOW, "jobs: &a [*a]").is_empty());
    assert!(mismatches(WORKFLOW, format!("jobs: {}", "[".repeat(100_000))).is_empty());
    assert!(mismatches("mise.toml", format!("tools.terraform = {}", "[".repeat(100_000))).is_empty());
}

#[test]
fn a_constraint_need_admit_no_release_of_an_engine_that_is_not_pinned() {
    let warns = |constraint: &str, pins: &[&str]| {
        let repo = Repo::new();
        repo.write("app/main.tf", format!("terraform {{\n  required_version = \"{constraint}\"\n}}\n"));
        for file in pins {
            repo.write(file, "1.11.4\n");
        }
        repo.report(&["check"])["findings"].to_string().contains("no known release of Terraform")
    };
    assert!(!warns("~> 1.11.5", &[".opentofu-version"]));
    assert!(warns("~> 1.11.5", &[".opentofu-version", ".terraform-version"]));
    assert!(warns("~> 1.11.5", &[]));
}

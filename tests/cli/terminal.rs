//! What a terminal shows of findings: their source lines, their places, and prose that fits.

use serde_json::json;

use crate::planned::{delete, plan};
use crate::repo::{Repo, Run};

const QUIET: &str = "rules: {constraint-missing: off}\n";

fn repo(code: impl AsRef<[u8]>) -> Repo {
    let repo = Repo::new();
    repo.write("main.tf", code).write(".tfcheck.yml", QUIET);
    repo
}

/// A module for each piece of code, since a module's uses of one function are one finding.
fn modules(pieces: impl IntoIterator<Item = String>) -> Repo {
    let repo = repo("");
    for (number, code) in pieces.into_iter().enumerate() {
        repo.write(&format!("m{number:02}/main.tf"), code);
    }
    repo
}

fn locals(arguments: impl std::fmt::Display) -> String {
    format!("locals {{\n{arguments}\n}}\n")
}

fn at_width(repo: &Repo, columns: &str, args: &[&str]) -> String {
    Run::from(repo.command(args).env("COLUMNS", columns).output().unwrap()).stdout
}

/// The source lines and carets of a check against a release that lacks `strcontains()`.
fn excerpts(repo: &Repo) -> String {
    let stdout = at_width(repo, "80", &["check", "--terraform", "1.4.7", "--all-findings"]);
    assert!(stdout.contains("error["), "{stdout}");
    let is_drawn = |line: &&str| line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with("| ");
    stdout.lines().filter(is_drawn).map(|line| format!("{line}\n")).collect()
}

#[test]
fn a_report_at_80_columns() {
    let repo = repo("");
    let versions = "terraform {\n  required_version = \">= 1.4\"\n}\n\n";
    let check = |name: &str| format!("locals {{\n  {name} = strcontains(\"eu-west-1\", \"eu\")\n}}\n\n");
    let code = [versions, &check("a"), &check("b"), &check("c")].concat();
    repo.write("modules/a-network-with-a-rather-long-name/main.tf", code)
        .write("main.tf", format!("{versions}resource \"aws_db_instance\" \"orders\" {{\n  count = 0\n}}\n"))
        .write("plan.json", plan([delete("aws_db_instance.orders[0]", json!({"engine": "postgres"}))]));
    let args = ["check", "--terraform", "1.4.7", "--plan", ".=plan.json"];
    let wrapped = at_width(&repo, "80", &args);
    insta::assert_snapshot!(wrapped);
    assert!(wrapped.lines().all(|line| line.chars().count() <= 80));

    // In a pipe, a script finds each message on one line.
    let piped = repo.run(&args).stdout;
    for finding in &repo.report(&args)["findings"].as_array().unwrap()[..1] {
        assert!(piped.contains(finding["message"].as_str().unwrap()), "{piped}");
    }
    assert_eq!(at_width(&repo, "0", &args), piped);
    assert!(!piped.contains("merge"), "{piped}");
    assert!(repo.run(&[&args[..], &["--format", "markdown"]].concat()).stdout.contains("this merge"));
}

#[test]
fn a_group_names_the_lines_of_its_other_findings() {
    let repo =
        repo(["a", "b", "c"].map(|name| format!("resource \"aws_eip\" \"{name}\" {{\n  vpc = true\n}}\n")).concat());
    for format in ["terminal", "markdown"] {
        let stdout = repo.run(&["check", "--provider", "aws=6.0", "--format", format]).stdout;
        assert!(stdout.contains("3 findings like this, also for `main.tf:5` and `main.tf:8`"), "{stdout}");
    }
}

#[test]
fn the_strip_of_releases_is_folded_to_the_width() {
    let stdout = at_width(&repo(locals("  a = one([])")), "60", &["compat", "."]);
    assert!(stdout.contains(" 1.15") && stdout.lines().all(|line| line.chars().count() <= 60), "{stdout}");
}

#[test]
fn the_caret_stands_under_its_code_on_any_line() {
    let long = "x".repeat(3_000);
    let lines = [
        "\ttabs\t= strcontains(\"a\", \"b\")".to_owned(),
        "  wide = [var.設定é, strcontains(\"a\", \"b\")]".to_owned(),
        format!("  long = [var.{long}, strcontains(\"a\", \"b\"), var.{long}]"),
        format!("  long_call = strcontains(var.{long}, \"b\")"),
        "  hidden = [{ password = \"correct horse battery\" }, strcontains(\"a\", \"b\")]".to_owned(),
        "  several = strcontains(\n\"a\",\n\"b\")".to_owned(),
    ];
    let escape = "module \"\u{1b}[31m\" { source = \"./##[error]\" }\n".to_owned();
    insta::assert_snapshot!(excerpts(&modules(lines.map(locals).into_iter().chain([escape]))));
}

#[test]
fn a_file_gives_the_same_line_however_it_was_saved() {
    let code = ["locals { a = strcontains(\"a\", \"b\") }\n".to_owned(), locals("  b = strcontains(\"a\", \"b\")")];
    let clean = excerpts(&modules(code.clone()));
    assert_eq!(clean.lines().count(), 4);
    assert_eq!(excerpts(&modules(code.map(|code| format!("\u{feff}{}", code.replace('\n', "\r\n"))))), clean);
}

#[test]
fn secrets_on_the_line_are_hidden() {
    let arguments = [
        r#"db_password = strcontains(var.env, "p") ? "hunter2" : "hunter3-${var.env}""#,
        r#"url = strcontains("postgres://shop:hunter2@db/orders", "db")"#,
        r#"masked = strcontains(var.acme-hunter2, "b")"#,
        r#"marked = strcontains(sensitive("hunter2"), "b")"#,
        r#"pair = [{ name = "API_TOKEN", value = "hunter2" }, strcontains("a", "b")]"#,
        "api_key = [\nstrcontains(\"hunter2\", \"b\"),\n]",
        "private_key = <<EOT\nhunter2 ${strcontains(\"a\", \"b\")} hunter2\nEOT",
        r#"set = [{ name = "db.conn", value = "hunter2", "hunter2" = 1 }, strcontains("a", "b")]"#,
        r#"pin = [73914628, 1, strcontains("a#", "b")] /* hunter2 */ # "hunter2""#,
        r#"parts = "hunter2${ strcontains("a", "b") }hunter2$${hunter2}%{ if true }hunter2%{ endif }""#,
        r#"reference = { password = var.password, ok = strcontains("a", "b") }"#,
    ];
    let blocks = [
        "resource \"a\" \"b\" {\nversion = strcontains(\"hunter2\", \"b\")\n}\n",
        "variable \"word\" {\nsensitive = true\nvalidation {\ncondition = strcontains(var.word, \"hunter2\")\n\
         error_message = \"Wrong.\"\n}\n}\n",
        "resource \"aws_ssm_parameter\" \"db_password\" {\nvalue = strcontains(var.env, \"p\") ? \"hunter2\" : \"\"\n}\n",
    ];
    let repo = modules(arguments.map(locals).into_iter().chain(blocks.map(str::to_owned)));
    repo.write(".tfcheck.yml", format!("{QUIET}mask: ['acme-\\w+']"));
    let shown = excerpts(&repo);
    assert!(!shown.contains("hunter"), "{shown}");
    insta::assert_snapshot!(shown);
}

#[test]
fn source_is_for_the_terminal_alone_and_not_where_values_are_hidden() {
    let repo = repo("locals {\n  a = strcontains(var.violet, \"b\")\n}\n");
    let shows = |args: &[&str]| repo.run(&[args, &["--terraform", "1.4.7"]].concat()).stdout.contains("violet");
    for command in ["check", "compat"] {
        assert!(shows(&[command, "."]));
        assert!(!["json", "sarif", "markdown"].iter().any(|format| shows(&[command, ".", "--format", format])));
    }
    repo.write(".tfcheck.yml", "values: hide");
    assert!(!shows(&["check", "."]) && !shows(&["compat", "."]));
}

#[test]
fn an_argument_of_a_call_is_hidden_but_not_its_source() {
    let repo = repo("module \"m\" {\n  source = \"./m\"\n  conn = strcontains(\"hunter2\", \"b\")\n}\n");
    repo.write("m/main.tf", "variable \"conn\" {\n  sensitive = true\n}\n");
    repo.write("other/main.tf", "module \"m\" {\n  source = \"./a//gone\"\n}\n");
    let shown = excerpts(&repo);
    assert!(shown.contains("conn = strcontains(\"…\", \"…\")") && shown.contains("source = \"./a//gone\""), "{shown}");
}

#[test]
fn code_whose_values_cannot_be_told_is_not_shown() {
    assert_eq!(excerpts(&repo("locals {\n  name = \"a\"hunter2\"\n}\n")), "");
    assert_eq!(excerpts(repo("").write("a.tf.json", r#"{"locals": {"a": "${strcontains(var.a, var.b)}"}}"#)), "");
    let code = locals("colour = strcontains(\"a\", \"b\") ? \"hunter2\" : \"\"");
    let unit =
        format!("generate \"g\" {{\npath = \"g.tf\"\nif_exists = \"overwrite\"\ncontents = <<EOT\n{code}EOT\n}}\n");
    assert_eq!(excerpts(repo("").write("terragrunt.hcl", unit)), "");
}

#[test]
fn a_finding_about_a_plan_shows_no_more_than_the_header() {
    let repo = repo("resource \"aws_db_instance\" \"a\" { engine = \"violet\" }\n");
    repo.write("plan.json", plan([delete("aws_db_instance.a", json!({}))]));
    let stdout = repo.run(&["check", "--plan", ".=plan.json"]).stdout;
    assert!(stdout.contains("1 | resource \"aws_db_instance\" \"a\" {\n") && !stdout.contains("violet"), "{stdout}");
}

#[cfg(unix)]
#[test]
fn a_link_to_a_file_that_is_not_code_is_not_quoted() {
    let repo = repo("");
    repo.write("notes.txt", "violet ! otter\n");
    std::os::unix::fs::symlink("notes.txt", repo.path().join("link.tf")).unwrap();
    assert_eq!(excerpts(&repo), "");
}

#[test]
fn a_list_of_stacks_is_wrapped_once() {
    let repo = Repo::new();
    for name in ["app/dev", "app/prod", "database/dev", "database/prod", "network/dev", "network/prod"] {
        repo.write(&format!("stacks/{name}/plan.json"), plan([delete("x.a", json!({}))]));
    }
    let stdout = at_width(&repo, "80", &["plan", "stacks/*/*/plan.json"]);
    let list: Vec<&str> = stdout.lines().skip_while(|line| !line.contains("# in 6 stacks")).take(2).collect();
    assert_eq!(
        list,
        [
            "  # in 6 stacks: stacks/app/dev, stacks/app/prod, stacks/database/dev",
            "  # stacks/database/prod, stacks/network/dev, stacks/network/prod"
        ]
    );
}

//! Keeps the docs and the schemas in step with the binary.

use std::path::Path;

use pulldown_cmark::{Event, Tag};
use serde_json::Value;

use crate::repo::{Repo, Run};

fn project_file(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap().replace("\r\n", "\n")
}

fn schema(of: &str) -> Value {
    serde_json::from_str(&Repo::new().run(&["schema", of]).stdout).unwrap()
}

#[test]
fn the_published_schemas_are_the_generated_ones() {
    for of in ["config", "report"] {
        let published: Value = serde_json::from_str(&project_file(&format!("schemas/{of}.schema.json"))).unwrap();
        assert!(published == schema(of), "run: scripts/generate");
    }
}

#[test]
fn every_configuration_key_is_documented() {
    let page = project_file("docs/configuration.md");
    for key in schema("config")["properties"].as_object().unwrap().keys() {
        assert!(page.contains(&format!("| `{key}` |")), "{key}");
    }
}

#[test]
fn every_command_and_flag_is_documented() {
    let page: String = pages().into_iter().map(|(_, page)| page).collect();
    let others = ["run plan", "run apply", "versions sort", "versions list", "explain", "schema", "completions"];
    for command in ["check", "plan", "compat", "stacks", "affected", "applied"].into_iter().chain(others) {
        assert!(page.contains(&format!("tfcheck {command}")), "{command}");
        let help = Repo::new().run(&command.split(' ').chain(["-h"]).collect::<Vec<_>>()).stdout;
        for flag in help.lines().filter_map(|line| line.split_whitespace().next()).filter(|word| word.starts_with("--"))
        {
            assert!(page.contains(flag), "{command} {flag}");
        }
    }
}

#[test]
fn completions_know_the_commands() {
    let script = Repo::new().run(&["completions", "bash"]).stdout;
    assert!(script.contains("compat") && script.contains("--allow-destroy"));
}

/// Every page, as its path and text. The examples of `docs/rules.md` have a test of their own.
fn pages() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let names = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let docs = names.map(|name| format!("docs/{}", name.display())).filter(|path| path.ends_with(".md"));
    let others = ["README.md", "ARCHITECTURE.md", "CHANGELOG.md", "CONTRIBUTING.md", "RELEASING.md"].map(str::to_owned);
    let beside_parts = ["bench", "data", "data/*", "examples", "src/*"].into_iter().flat_map(|folder| {
        let found = glob::glob(&format!("{}/{folder}/README.md", glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"))));
        found.unwrap().map(|path| path.unwrap().strip_prefix(root).unwrap().display().to_string())
    });
    docs.chain(others).chain(beside_parts).map(|path| (path.clone(), project_file(&path))).collect()
}

#[test]
fn the_manual_stays_short_and_sends_nobody_to_the_fixtures() {
    let is_manual = |path: &str| path == "README.md" || path.starts_with("docs/") && path != "docs/rules.md";
    let mut words = 0;
    for (path, page) in pages().iter().filter(|(path, _)| is_manual(path)) {
        assert!(!page.contains("tests/fixtures"), "{path}");
        words += page.split_whitespace().count();
    }
    assert!(words <= 20_000, "{words} words: move what is for contributors to a README beside its part");
}

fn code_blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("\n```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// The words of a command line, in which double quotes keep blanks.
fn words(line: &str) -> Vec<&str> {
    let pieces = line.split('"').enumerate();
    pieces
        .flat_map(|(index, piece)| if index % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() })
        .collect()
}

/// Whether `printed` is what `shown` says, where a line of `…` stands for any lines.
fn is_as_shown(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line.trim() == "…" => {
            (0..=printed.len()).any(|skip| is_as_shown(rest, &printed[skip..]))
        }
        Some((line, rest)) => {
            printed.first().is_some_and(|first| first.trim_end() == line.trim_end()) && is_as_shown(rest, &printed[1..])
        }
    }
}

#[test]
fn examples_of_commands_print_what_the_docs_show() {
    let (mut ran, mut faults) = (0, Vec::new());
    for (path, page) in pages().iter().filter(|(path, _)| path != "docs/rules.md") {
        for block in code_blocks(page, "console") {
            let mut dir = Path::new(env!("CARGO_MANIFEST_DIR")).to_owned();
            for step in format!("\n{block}").split("\n$ ").skip(1) {
                let lines: Vec<&str> = step.trim_end().lines().collect();
                match words(lines[0])[..] {
                    ["cd", folder] => dir.push(folder),
                    ["tfcheck", ref args @ ..] => {
                        let run = Run::from(Repo::new().command(args).current_dir(&dir).output().unwrap());
                        let printed = run.stderr + &run.stdout;
                        if !is_as_shown(&lines[1..], &printed.trim_end().lines().collect::<Vec<_>>()) {
                            faults.push(format!("{path}: {} prints\n{printed}", lines[0]));
                        }
                        ran += 1;
                    }
                    _ => faults.push(format!("{path}: cannot run {}", lines[0])),
                }
            }
        }
    }
    assert!(faults.is_empty() && ran > 0, "{}", faults.join("\n"));
}

#[test]
fn examples_of_configurations_are_valid() {
    for (path, page) in pages() {
        for block in code_blocks(&page, "yaml").filter(|block| block.starts_with("# .tfcheck.yml")) {
            let run = Repo::new().write(".tfcheck.yml", block).run(&["versions", "list"]);
            assert_eq!(run.code, 0, "{path}: {}", run.stderr);
        }
    }
}

#[test]
fn every_link_between_pages_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| -> String {
        let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for (path, page) in pages() {
        for event in pulldown_cmark::Parser::new(&page) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { continue };
            let (file, fragment) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let own = Path::new(env!("CARGO_MANIFEST_DIR")).join(&path);
            let target = if file.is_empty() { own } else { own.with_file_name(file) };
            let has_heading = || {
                let text = std::fs::read_to_string(&target).unwrap_or_default();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == fragment)
            };
            if !(file.contains("://") || target.exists() && (fragment.is_empty() || has_heading())) {
                broken.push(format!("{path}: {dest_url}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

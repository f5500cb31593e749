//! Runs the example on each rule's page. The page's output is the rule's snapshot.

use crate::repo::Repo;

/// The paragraphs of the terminal's output that are findings of this rule.
fn findings_of(rule: &str, stdout: &str) -> String {
    let starts = ["error", "warning", "notice"].map(|severity| format!("{severity}[{rule}]"));
    let mut lines = Vec::new();
    let mut is_inside = false;
    for line in stdout.lines() {
        is_inside = starts.iter().any(|start| line.starts_with(start)) || (is_inside && !line.is_empty());
        if is_inside {
            lines.push(line);
        }
    }
    lines.join("\n")
}

#[test]
fn each_example_gives_the_output_on_its_page_and_its_fix_silences_the_rule() {
    let mut faults = Vec::new();
    for (rule, example) in tfcheck::rule_examples() {
        let repo = Repo::new();
        let run_with = |files: &[(&str, &str)]| {
            for (path, content) in files {
                repo.write(path, format!("{}\n", content.trim_start_matches('\n').trim_end()));
            }
            repo.run(&example.command.split(' ').collect::<Vec<_>>())
        };
        let before = run_with(example.before);
        let printed = findings_of(rule, &before.stdout);
        if printed.is_empty() || printed != example.output.trim() {
            faults.push(format!("=== {rule} prints\n{printed}\n=== {}", before.stderr));
        }
        let after = run_with(example.after);
        if after.code > 1 || !findings_of(rule, &after.stdout).is_empty() {
            faults.push(format!("=== {rule} is not mended\n{}{}", after.stdout, after.stderr));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn explain_prints_the_rules_section_of_the_docs() {
    let docs = include_str!("../../docs/rules.md").replace("\r\n", "\n");
    let all = Repo::new().run(&["explain"]).stdout;
    assert!(all == docs, "run: scripts/generate");
    let one = Repo::new().run(&["explain", "Constraint-Too-Loose"]).stdout;
    assert!(one.starts_with("## `constraint-too-loose`") && docs.contains(&one));
}

#[test]
fn explain_suggests_the_nearest_rule() {
    let run = Repo::new().run(&["explain", "max-destroys"]);
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("did you mean `max-destroy`?"), "{}", run.stderr);
}

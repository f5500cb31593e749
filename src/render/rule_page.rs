//! A rule's page as Markdown. `tfcheck explain`, `docs/rules.md` and SARIF's help all come from here.

use crate::rules::{Example, Rule};

const INTRODUCTION: &str = "\
# Rules

<!-- Generated from src/rules/ by: scripts/generate -->

```sh
tfcheck explain constraint-too-loose   # prints that rule's section of this page
```

A rule reports **findings**, each an error, a warning or a notice. The **verdict** of a run is `fail` with an error,
`warn` with a warning, and otherwise `pass`. The key [`rules`](configuration.md) changes a rule's severity or turns it
off. One cause gives one finding, however many versions or rules it touches.

A test runs every example below, so the messages are the ones that tfcheck prints. Plans and logs are left out of the
examples, as the engine writes those.
";

/// The page of every rule, after a table of them.
pub fn all(rules: &[&Rule]) -> String {
    let mut text = format!("{INTRODUCTION}\n| Rule | Default | Fires when |\n|---|---|---|\n");
    for Rule { id, default, page, .. } in rules {
        text += &format!("| [`{id}`](#{id}) | {} | {} |\n", default.id(), page.summary);
    }
    for rule in rules {
        text += &format!("\n{}", one(rule));
    }
    text
}

/// One rule's page.
pub fn one(rule: &Rule) -> String {
    let Rule { id, default, page, .. } = rule;
    let Example { command, before, output, after } = page.example;
    let mut parts = vec![
        format!("## `{id}`"),
        format!("Fires when {}. Default: {}.", page.summary, default.id()),
        format!("**Why.** {}", page.why),
        "**Example.**".to_owned(),
    ];
    parts.extend(files(before));
    parts.push(format!("```console\n$ tfcheck {command}\n{}\n```", output.trim()));
    parts.push(format!("**Fix.** {}", page.fix));
    parts.extend(files(after));
    parts.join("\n\n") + "\n"
}

/// A code block for each file that a person writes, which starts with the file's name.
fn files(files: &[(&str, &str)]) -> impl Iterator<Item = String> {
    files.iter().filter_map(|(path, content)| {
        let language = match path.rsplit('.').next() {
            Some("txt" | "json") => return None,
            Some("yml" | "yaml") => "yaml",
            Some("tf" | "tofu" | "hcl") => "hcl",
            _ => "text",
        };
        Some(format!("```{language}\n# {path}\n{}\n```", content.trim()))
    })
}

//! `policy-unused`: an override that tightens the gate matches nothing, or a `.tfcheck.yml` higher in the repository was not read.

use super::RunFacts;
use crate::config::{Document, Override, Policy};
use crate::file;
use crate::finding::{Finding, RuleId, Severity};
use crate::prose::{self, code};
use crate::rules::{Check, Example, Page, RULES, Rule};

pub static RULE: Rule = Rule {
    id: RuleId::PolicyUnused,
    default: Severity::Notice,
    check: Check::Run(check),
    page: Page {
        summary: "an override that tightens the gate matches nothing, or a `.tfcheck.yml` higher in the repository was \
            not read",
        why: "A setting that reaches no stack looks like a guard and is none. An override is not reported if it \
              matches a name in `expect`, or a folder while the plans are named after their folders, as that stack \
              may be planned in another job. A file above is not reported if the checked folder has its own, which \
              guards as much.",
        fix: "Correct the override's `paths`. For a file that was not read, run tfcheck in that file's folder, or \
              pass `--config`.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "plan envs/production=plan.txt",
    before: &[
        (
            ".tfcheck.yml",
            r#"
overrides:
  - paths: [envs/prod]
    protect: ["aws_db_instance.*"]
"#,
        ),
        ("plan.txt", "No changes. Your infrastructure matches the configuration."),
    ],
    output: r#"
notice[policy-unused]: The override for `envs/prod` in `.tfcheck.yml` matches no stack, so its stricter settings guard nothing. The plan here is named `envs/production`. Correct its `paths`, or remove it.
  --> .tfcheck.yml
"#,
    after: &[(
        ".tfcheck.yml",
        r#"
overrides:
  - paths: [envs/production]
    protect: ["aws_db_instance.*"]
"#,
    )],
};

fn check(facts: &RunFacts) -> Vec<Finding> {
    let head = facts.policies.head();
    let unused = head.overrides.iter().flatten().filter(|entry| is_tighter(head, entry) && !is_used(facts, entry));
    unused.map(|entry| unused_override(facts, entry)).chain(unread_file(facts)).collect()
}

fn is_tighter(document: &Document, entry: &Override) -> bool {
    let (with, without) = (Policy::under(document, entry), Policy::of(document, None));
    with.guards_more_than(&without) || RULES.iter().any(|rule| rule.severity(&with) > rule.severity(&without))
}

/// A run may check only some stacks, so an override also counts as used if it matches one that is planned elsewhere.
fn is_used(facts: &RunFacts, entry: &Override) -> bool {
    let (settings, head) = (facts.policies.settings, facts.policies.head());
    let matches = |name: &str| entry.paths.iter().any(|pattern| pattern.matches(name));
    let expected = settings.expect.iter().chain(head.expect.iter());
    if facts.plans.iter().any(|name| matches(name)) || expected.map(String::as_str).any(matches) {
        return true;
    }
    let guards_plans = Policy::under(head, entry).guards_more_than(&Policy::of(head, None));
    if !guards_plans && facts.modules.iter().any(|path| matches(path)) {
        return true;
    }
    // A folder is a sign of such a stack only if this team names its plans after their folders.
    let is_named_freely = |name: &&str| !settings.dir.join(name).is_dir() && head.overrides_for(name).is_empty();
    entry.paths.iter().any(|pattern| pattern.matches_a_folder_in(&settings.dir))
        && !(guards_plans && facts.plans.iter().any(is_named_freely))
}

fn unused_override(facts: &RunFacts, entry: &Override) -> Finding {
    let settings = facts.policies.settings;
    let file = file::relative(&settings.config_path, &settings.dir);
    let paths = prose::list(entry.paths.iter().map(|pattern| code(pattern.as_str())), 3);
    let names = match facts.plans[..] {
        [] => String::new(),
        [only] => format!(" The plan here is named {}.", code(only)),
        _ => format!(" The plans here are named {}.", prose::list(facts.plans.iter().map(code), 3)),
    };
    let message = format!(
        "The override for {paths} in {} matches no stack, so its stricter settings guard nothing.{names} \
         Correct its `paths`, or remove it.",
        code(&file)
    );
    Finding { mention: Some(file.clone()), ..Finding::new(RuleId::PolicyUnused, message).at(&file, None) }
}

/// A folder with its own file is taken to stand apart on purpose, unless the file above would guard it better.
fn unread_file(facts: &RunFacts) -> Option<Finding> {
    let settings = facts.policies.settings;
    let (path, above) = settings.unread_config_above()?;
    if settings.config_path.exists() {
        let this_folder = file::relative(&settings.dir, path.parent()?);
        if !Policy::of(&above, Some(&this_folder)).guards_more_than(&facts.policies.of(".")) {
            return None;
        }
    }
    let file = file::relative(&path, &settings.dir);
    let message = format!(
        "{} was not read, as tfcheck looks only in the folder that it checks. Run tfcheck in that file's folder, or \
         name the file with `--config` or the input `config`.",
        code(&file)
    );
    Some(Finding { mention: Some(file.clone()), ..Finding::new(RuleId::PolicyUnused, message).at(&file, None) })
}

//! `policy-unused`: an override that tightens the gate matches nothing, or another `.tfcheck.yml` was not read.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::RunFacts;
use crate::basics::file;
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::{self, code};
use crate::config::{Document, Override, Policy};
use crate::rules::{Check, Example, RULES, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::PolicyUnused,
    default: Severity::Notice,
    check: Check::Run(check),
    page: RulePage {
        summary: "an override that tightens the gate matches nothing, or another `.tfcheck.yml` was not read",
        why: "A setting that reaches no stack looks like a guard and is none. An override is not reported if it \
              matches a name in `expect`, or a folder while the plans are named after their folders, as that stack \
              may be planned in another job. Only the nearest file is read. One further up, or in a plan's own folder, \
              is reported if it would guard more.",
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
notice[policy-unused]: The override for `envs/prod` in `.tfcheck.yml` matches no stack, so its stricter settings guard nothing. The plan here is named `envs/production`. Correct its `paths`, name the plan with `NAME=FILE`, or remove it.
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
    let settings = facts.policies.settings;
    let expected: Vec<String> = head.expect.iter().map(|name| head.checked_path(name)).collect();
    let expected = settings.expect.iter().chain(&expected).map(String::as_str);
    let is_named_freely = |name: &&str| {
        let is_in_folder = facts.policies.folder_of(name).is_some_and(|it| it != "." || settings.top != settings.dir);
        matched_by(facts, [*name].into_iter()).is_empty() && !settings.dir.join(name).is_dir() && !is_in_folder
    };
    let reach = MatchedOverrides {
        stacks: matched_by(facts, facts.plans.iter().copied().chain(expected)),
        modules: matched_by(facts, facts.modules.iter().copied()),
        names_plans_freely: facts.plans.iter().any(is_named_freely),
    };
    let overrides = head.overrides.iter().flatten();
    let unused = overrides.filter(|entry| !is_used(facts, &reach, entry) && is_tighter(head, entry));
    unused.map(|entry| unused_override(facts, entry)).chain(unread_files(facts)).collect()
}

fn is_tighter(document: &Document, entry: &Override) -> bool {
    let (with, without) = (Policy::under(document, entry), Policy::of(document, None));
    with.guards_more_than(&without) || RULES.iter().any(|rule| rule.severity(&with) > rule.severity(&without))
}

/// Which overrides the names of this run match. An override is known by its address in memory.
struct MatchedOverrides {
    stacks: HashSet<*const Override>,
    modules: HashSet<*const Override>,
    /// Some plan that no override matches is not named after a folder.
    names_plans_freely: bool,
}

fn matched_by<'a>(facts: &RunFacts, names: impl Iterator<Item = &'a str>) -> HashSet<*const Override> {
    names.flat_map(|name| facts.policies.overrides_of(name)).flatten().map(std::ptr::from_ref).collect()
}

/// A run may check only some stacks, so an override also counts as used if it matches one that is planned elsewhere.
fn is_used(facts: &RunFacts, reach: &MatchedOverrides, entry: &Override) -> bool {
    if reach.stacks.contains(&std::ptr::from_ref(entry)) {
        return true;
    }
    let head = facts.policies.head();
    // A folder is a sign of such a stack only if this team names its plans after their folders.
    if reach.names_plans_freely && Policy::under(head, entry).guards_more_than(&Policy::of(head, None)) {
        return false;
    }
    reach.modules.contains(&std::ptr::from_ref(entry))
        || entry.paths.iter().any(|pattern| pattern.matches_a_folder_in(&facts.policies.settings.top))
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
    let rename = if facts.plans.is_empty() { "" } else { " name the plan with `NAME=FILE`," };
    let message = format!(
        "The override for {paths} in {} matches no stack, so its stricter settings guard nothing.{names} \
         Correct its `paths`,{rename} or remove it.",
        code(&file)
    );
    Finding { mention: Some(file.clone()), ..Finding::new(RuleId::PolicyUnused, message).at(&file, None) }
}

/// A file that is not read is taken to stand apart on purpose, unless it would guard a plan better.
fn unread_files(facts: &RunFacts) -> Vec<Finding> {
    let (policies, settings) = (facts.policies, facts.policies.settings);
    let guards_more =
        |document: &Document, name: &str| Policy::of(document, Some(name)).guards_more_than(&policies.of(name));
    let above = settings.unread_config_above().filter(|(_, it)| !settings.config_path.exists() || guards_more(it, "."));
    let in_folder_of = |name: &&str| {
        settings.unread_config_in(&policies.folder_of(name)?).filter(|(_, document)| guards_more(document, name))
    };
    let unread = above.into_iter().chain(facts.plans.iter().filter_map(in_folder_of));
    let files: BTreeSet<String> = unread.map(|(path, _)| file::relative(&path, &settings.dir)).collect();
    let finding = |file: String| {
        let message = format!(
            "{} was not read, as tfcheck takes only the nearest file from the checked folder up to the top of its \
             repository. Run tfcheck in that file's folder, or name the file with `--config` or the input `config`.",
            code(&file)
        );
        Finding { mention: Some(file.clone()), ..Finding::new(RuleId::PolicyUnused, message).at(&file, None) }
    };
    files.into_iter().map(finding).collect()
}

//! `policy-unused`: an override that tightens the gate matches nothing, or a `.tfcheck.yml` higher in the repository was not read.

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
    let expected = facts.policies.settings.expect.iter().chain(head.expect.iter()).map(String::as_str);
    let reach = MatchedOverrides {
        stacks: matched_by(head, facts.plans.iter().copied().chain(expected)),
        modules: matched_by(head, facts.modules.iter().copied()),
        names_plans_freely: facts
            .plans
            .iter()
            .any(|name| head.overrides_for(name).is_empty() && !facts.policies.settings.dir.join(name).is_dir()),
    };
    let overrides = head.overrides.iter().flatten();
    let unused = overrides.filter(|entry| !is_used(facts, &reach, entry) && is_tighter(head, entry));
    unused.map(|entry| unused_override(facts, entry)).chain(unread_file(facts)).collect()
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

fn matched_by<'a>(document: &Document, names: impl Iterator<Item = &'a str>) -> HashSet<*const Override> {
    names.flat_map(|name| document.overrides_for(name)).map(std::ptr::from_ref).collect()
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
        || entry.paths.iter().any(|pattern| pattern.matches_a_folder_in(&facts.policies.settings.dir))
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

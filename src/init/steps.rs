//! What is left for a person to do once the files are written.

use std::collections::BTreeSet;

use super::inputs::Assignment;
use super::repository::Repository;
use super::tools::Tools;
use super::workflows::{Caller, SOURCE};
use crate::basics::prose::{code, list};
use crate::stacks::Estate;

/// How many stacks or files one step names.
const MAX_NAMES: usize = 4;

/// All that `init` has found and written.
pub struct SetUp<'a> {
    pub repository: &'a Repository,
    pub estate: &'a Estate,
    pub tools: &'a Tools,
    pub inputs: &'a Assignment,
    /// The label that approves a loss.
    pub label: String,
}

impl SetUp<'_> {
    /// The lines of a numbered list, with its heading.
    pub fn steps(&self) -> Vec<String> {
        let mut steps = self.doubts();
        steps.extend(self.sign_in());
        if SOURCE.starts_with("org/") {
            steps.push(vec!["In the workflows, replace `org` with the owner that you take tfcheck from.".to_owned()]);
        }
        steps.push(vec![format!("Create the label {}, which approves a loss.", code(&self.label))]);
        steps.push(vec![format!(
            "Open a pull request with these files. Then require the check `plan / tfcheck` in the ruleset of {}.",
            code(&self.repository.branch)
        )]);
        let mut lines = vec![String::new(), "Left to do:".to_owned()];
        for (number, step) in (1..).zip(steps) {
            lines.push(format!("{number:>2}. {}", step[0]));
            lines.extend(step[1..].iter().map(|line| format!("    {line}")));
        }
        lines
    }

    /// What the files do not tell, each with the stacks or files that it is about.
    fn doubts(&self) -> Vec<Vec<String>> {
        let Self { inputs, tools, .. } = self;
        let guessed = inputs.folders.iter().filter(|it| it.keys.workspace.is_some()).map(|it| it.folder.clone());
        let sharing = self.estate.sharing_a_state().concat().into_iter().map(str::to_owned);
        let other_engine =
            format!("The workflows run {}. Check that for these, which name the other engine:", tools.engine);
        let doubts: [(&str, &[String]); 7] = [
            (
                "Give these a remote backend, or `exclude` them. A runner does not keep a local state:",
                &inputs.without_backend,
            ),
            (
                "Give each of these its own key or `workspace`. In one state, each destroys what the other makes:",
                &sharing.collect::<Vec<_>>(),
            ),
            ("Say under `backend-config` where the state of these is today:", &inputs.with_partial_backend),
            (
                "Check `workspace` against `workspace list` in these. With a wrong name, a plan creates all anew:",
                &guessed.collect::<Vec<_>>(),
            ),
            (
                "Give the variables of these their values, by `var-files`, `variables` or the workflows' secret:",
                &inputs.with_unset_variables,
            ),
            (
                "No stack gets these files. Name them under `var-files` or `backend-config` if one should:",
                &inputs.unused_files,
            ),
            (&other_engine, &tools.for_other_engine),
        ];
        let open = doubts.iter().filter(|(_, names)| !names.is_empty());
        let mut steps: Vec<_> =
            open.map(|(step, it)| vec![(*step).to_owned(), list(it.iter().map(code), MAX_NAMES)]).collect();
        if !tools.is_pinned {
            let file = code(format!(".{}-version", tools.engine.id()));
            steps.push(vec![format!(
                "Put your version of {} into {file}, or the workflows take the latest.",
                tools.engine
            )]);
        }
        steps
    }

    fn sign_in(&self) -> Vec<Vec<String>> {
        if self.tools.clouds.is_empty() {
            return vec![vec!["Pass your providers' credentials in the workflows' secret `variables`.".to_owned()]];
        }
        let repository = self.repository.name.as_deref().unwrap_or("OWNER/NAME");
        let branch = &self.repository.branch;
        let subject = |role: &str, end: String, when: &str| format!("{role:<6}{when:<24}repo:{repository}:{end}");
        let mut trust = vec![
            "Make a read-only identity to plan and one to apply, and let each trust these OIDC subjects:".to_owned(),
            subject("plan", "pull_request".to_owned(), "a pull request"),
            subject("plan", format!("ref:refs/heads/gh-readonly-queue/{branch}/*"), "the merge queue"),
            subject("plan", format!("ref:refs/heads/{branch}"), "drift"),
        ];
        let environments: BTreeSet<_> =
            self.estate.stacks.values().map(|it| it.github_environment.as_deref()).collect();
        if environments.contains(&None) {
            trust.push(subject("apply", format!("ref:refs/heads/{branch}"), "after a merge"));
        }
        let mut names: Vec<&str> = environments.into_iter().flatten().collect();
        if names.is_empty() {
            names.push("NAME");
        }
        let ends = names.iter().map(|name| format!("environment:{}", name.replace(':', "%3A")));
        trust.extend(ends.map(|end| subject("apply", end, "in a GitHub environment")));
        trust.push(format!("Trust an environment only once its rules let no branch but {} use it.", code(branch)));
        trust.push("A repository made since 15 July 2026 has ids in its subjects: repo:OWNER@ID/NAME@ID:…".to_owned());

        let inputs = self.tools.clouds.iter().flat_map(|cloud| Caller::ALL.map(|caller| caller.variables(*cloud)));
        let variables: BTreeSet<String> = inputs.flatten().map(|(_, name)| code(name)).collect();
        vec![trust, vec![format!("Set the repository variables {}.", list(variables, usize::MAX))]]
    }
}

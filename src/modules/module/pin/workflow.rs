//! The literal versions that workflows give to the setup actions of Terraform and OpenTofu.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::yaml::{YamlDocument, YamlNode};
use super::{Pin, PinScope, Text};
use crate::basics::file::tidy;
use crate::basics::version::Engine;
use crate::modules::module::Files;

/// Each setup action, with the input that takes the version.
const ACTIONS: [(&str, &str, Engine); 2] = [
    ("hashicorp/setup-terraform@", "terraform_version", Engine::Terraform),
    ("opentofu/setup-opentofu@", "tofu_version", Engine::OpenTofu),
];
const DEFAULT_FOLDER: [&str; 3] = ["defaults", "run", "working-directory"];
const MAX_PINS_IN_A_JOB: usize = 20;

/// The pins in every workflow of the repository whose top folder is `top`.
pub fn pins(files: Files, top: &Path) -> Vec<Pin> {
    let paths = files.list(&top.join(".github/workflows")).unwrap_or_default();
    let workflows = paths.iter().filter(|path| path.extension().is_some_and(|end| end == "yml" || end == "yaml"));
    workflows.filter_map(|path| Text::read(files, path)).flat_map(|text| in_workflow(&text, top)).collect()
}

pub fn in_workflow(text: &Text, top: &Path) -> Vec<Pin> {
    // Most workflows set up no engine, and need no parsing.
    let lower_case = text.content.to_lowercase();
    if !ACTIONS.iter().any(|(action, ..)| lower_case.contains(action)) {
        return Vec::new();
    }
    let Some(document) = YamlDocument::parse(&text.content) else { return Vec::new() };
    let Some(workflow) = document.root() else { return Vec::new() };
    let mut pins = Vec::new();
    for job in children(workflow, "jobs") {
        let steps = children(job, "steps");
        let mut folders: Vec<&str> = job.get(&DEFAULT_FOLDER).and_then(YamlNode::text).into_iter().collect();
        folders.extend(steps.iter().flat_map(|step| folders_of(*step)));
        if folders.is_empty() {
            folders.extend(workflow.get(&DEFAULT_FOLDER).and_then(YamlNode::text));
        }
        let reach = reach(&folders, top);
        pins.extend(
            steps.iter().filter_map(|step| in_step([*step, job, workflow], text, &reach)).take(MAX_PINS_IN_A_JOB),
        );
    }
    pins
}

/// `scopes` are the step, its job and the workflow. The version may stand in the `env` of any of them.
fn in_step(scopes: [YamlNode; 3], text: &Text, reach: &PinScope) -> Option<Pin> {
    let [step, ..] = scopes;
    let uses = step.get(&["uses"])?.text()?.trim().to_lowercase();
    let (_, input, engine) = ACTIONS.into_iter().find(|(action, ..)| uses.starts_with(action))?;
    let mut version = step.get(&["with", input])?;
    let expression = version.text()?.trim().strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}"));
    if let Some(name) = expression.and_then(|expression| expression.trim().strip_prefix("env.")) {
        version = scopes.iter().find_map(|scope| scope.get(&["env", name]))?;
    }
    Pin::new(engine, version.text()?.trim(), text.at_line(version.line()?), reach.clone())
}

/// The folders that a step names: with `working-directory`, or with `-chdir` in its script or in an input.
fn folders_of(step: YamlNode<'_>) -> Vec<&str> {
    let named = [step.get(&["working-directory"]), step.get(&["with", "working-directory"])];
    let mut folders: Vec<&str> = named.into_iter().flatten().filter_map(YamlNode::text).collect();
    let commands = step.get(&["run"]).into_iter().chain(children(step, "with")).filter_map(YamlNode::text);
    for line in commands.flat_map(str::lines) {
        let words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
        let options = words.filter_map(|word| word.split_once("-chdir="));
        folders.extend(options.map(|(_, folder)| folder.trim_matches(['"', '\''])));
    }
    folders
}

/// A folder that an expression or a variable gives could be any.
fn reach(folders: &[&str], top: &Path) -> PinScope {
    if folders.is_empty() || folders.iter().any(|folder| folder.contains('$')) {
        return PinScope::Unknown;
    }
    let folders: Arc<[PathBuf]> = folders.iter().map(|folder| tidy(&top.join(folder.trim()))).collect();
    PinScope::Folders(folders)
}

fn children<'d>(mapping: YamlNode<'d>, key: &str) -> Vec<YamlNode<'d>> {
    mapping.get(&[key]).map(YamlNode::children).unwrap_or_default()
}

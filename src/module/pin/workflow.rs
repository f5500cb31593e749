//! Literal versions given to the setup actions. Lines are read by their indentation, since a pin needs its line
//! number, which a YAML library does not give, and since a reader that expands no alias has no worst case.

use std::path::{Path, PathBuf};

use super::{Line, Pin, Reach, first_value, lines};
use crate::file::tidy;
use crate::module::Files;
use crate::version::Engine;

const ACTIONS: [(&str, &str, Engine); 2] = [
    ("hashicorp/setup-terraform@", "terraform_version:", Engine::Terraform),
    ("opentofu/setup-opentofu@", "tofu_version:", Engine::OpenTofu),
];
const MAX_PINS_IN_A_JOB: usize = 20;

pub fn pins(files: Files, top: &Path) -> Vec<Pin> {
    let paths = files.list(&top.join(".github/workflows")).unwrap_or_default();
    let workflows = paths.iter().filter(|path| path.extension().is_some_and(|end| end == "yml" || end == "yaml"));
    workflows.flat_map(|path| in_workflow(&lines(files, path), top)).collect()
}

fn in_workflow(lines: &[Line], top: &Path) -> Vec<Pin> {
    let section = |key: &str| {
        let found = entries(lines).find(|entry| entry.first().is_some_and(|line| line.text.starts_with(key)));
        found.unwrap_or_default()
    };
    let default = folders(section("defaults:"), top).into_iter().take(1);
    let mut pins = Vec::new();
    for job in entries(section("jobs:").get(1..).unwrap_or_default()) {
        let own = folders(job, top);
        let named: Option<Vec<PathBuf>> =
            if own.is_empty() { default.clone().collect() } else { own.into_iter().collect() };
        let reach = named.filter(|folders| !folders.is_empty()).map_or(Reach::Unknown, Reach::Folders);
        let steps = job.chunk_by(|_, next| !next.text.trim_start().starts_with("- "));
        pins.extend(steps.filter_map(|step| in_step(step, &reach)).take(MAX_PINS_IN_A_JOB));
    }
    pins
}

fn in_step(step: &[Line], reach: &Reach) -> Option<Pin> {
    let uses = |action: &str| step.iter().any(|line| line.text.to_lowercase().contains(action));
    let (_, input, engine) = ACTIONS.into_iter().find(|(action, ..)| uses(action))?;
    let (line, value) = step.iter().find_map(|line| Some((line, line.text.split_once(input)?.1)))?;
    Pin::new(engine, first_value(value), line.place.clone(), reach.clone())
}

/// Splits a mapping into its entries, each with the lines below it.
fn entries(lines: &[Line]) -> impl Iterator<Item = &[Line]> {
    let indent = |line: &Line| line.text.len() - line.text.trim_start().len();
    let level = lines.first().map_or(0, indent);
    lines.chunk_by(move |_, next| indent(next) > level)
}

/// The folders that these lines work in; `None` for one that an expression or a variable gives.
fn folders(lines: &[Line], top: &Path) -> Vec<Option<PathBuf>> {
    let named = lines.iter().filter_map(|line| {
        let option = || line.text.split_once("-chdir=")?.1.split_whitespace().next();
        line.text.split_once("working-directory:").map(|(_, value)| value).or_else(option)
    });
    named.map(|value| (!value.contains('$')).then(|| tidy(&top.join(first_value(value))))).collect()
}

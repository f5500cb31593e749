//! Why a stack cannot be previewed, as a clause. A preview that fails for a fault in the code has no obstacle.

use std::collections::{BTreeMap, BTreeSet};

use crate::basics::prose::{code, list};
use crate::plans::{Diagnostic, Plan, Status};
use crate::render::summary::errors;
use crate::run::copy::{GENERATED, PlannedOutputs};
use crate::run::engine::COPY_FAILED;
use crate::stacks::{OutputUse, Stack, Tool};

/// The errors that an unknown value never causes.
const FAULTS_OF_THE_CODE: [&str; 7] = [
    "Unsupported attribute",
    "Invalid index",
    "Invalid value for variable",
    "Invalid value for input variable",
    "Resource precondition failed",
    "Resource postcondition failed",
    "Module output value precondition failed",
];

/// What the engine or Terragrunt says of an output or a state that is not there.
const NOT_THERE: [&str; 4] = ["Unsupported attribute", "Invalid index", "Unable to find remote state", "no outputs"];

/// What the engine says of a resource's attribute that does not exist, which no output can mend.
const NOT_IN_SCHEMA: &str = "or exported attribute";

/// Fails with what is known to keep `stack` from reading the planned `outputs` of `upstream`, before any is tried.
pub fn refuse(
    stack: &Stack,
    upstream: &str,
    uses: &[OutputUse],
    outputs: &PlannedOutputs,
    dependencies: &BTreeMap<&str, Vec<&str>>,
) -> Result<(), String> {
    let uses = || uses.iter().filter(|it| it.upstream == upstream);
    let reads = || stack.reads.iter().filter(|read| read.upstream.stacks().iter().any(|name| name == upstream));
    let is_one_of_several = reads().any(|read| read.upstream.stacks().len() > 1)
        || dependencies.values().any(|names| names.len() > 1 && names.contains(&upstream));
    let unknown = outputs.unknown();
    let used: BTreeSet<&String> = uses().flat_map(|it| it.among(&unknown)).collect();
    let unknown: Vec<String> = used.into_iter().map(code).collect();
    if is_one_of_several || uses().any(|it| it.is_guess) {
        Err("its code does not tell which state it reads".to_owned())
    } else if reads().any(|read| read.data_source == "tfe_outputs") {
        Err("it reads with `tfe_outputs`, which only the remote workspace can answer".to_owned())
    } else if stack.is_remote() {
        Err("its plans run remotely".to_owned())
    } else if stack.tool != Tool::Engine && reads().next().is_some() {
        Err("it is a Terragrunt unit that reads with `terraform_remote_state`".to_owned())
    } else if stack.tool != Tool::Engine && !unknown.is_empty() {
        Err(format!("Terragrunt cannot pass on a value that only the apply will tell, such as {}", list(unknown, 3)))
    } else {
        Ok(())
    }
}

/// What may have made a preview fail, unless the code would fail against the applied outputs too.
pub fn of_failure(preview: &Plan, reads_unknown: bool, may_rest_on_mock: bool) -> Option<&'static str> {
    let any = |test: &dyn Fn(&Diagnostic) -> bool| preview.status == Status::Failed && errors(preview).any(test);
    let is_in_copy = |it: &Diagnostic| {
        says(it, COPY_FAILED) || says(it, "tfcheck_") || it.file.as_ref().is_some_and(|file| file.contains(GENERATED))
    };
    if any(&|it| is_in_copy(it) || it.summary == "Error loading state") {
        Some("the engine cannot be given the planned outputs")
    } else if may_rest_on_mock && any(&|it| says(it, "Unsupported attribute")) {
        Some("it would rest on a mock output")
    } else if !reads_unknown || any(&|it| FAULTS_OF_THE_CODE.contains(&it.summary.as_str())) {
        None
    } else if any(&|it| it.summary == "Invalid count argument") {
        Some("a `count` depends on a value that only the apply will tell")
    } else if any(&|it| it.summary == "Invalid for_each argument") {
        Some("a `for_each` depends on a value that only the apply will tell")
    } else {
        any(&|_| true).then_some("the engine cannot plan it with a value that only the apply will tell")
    }
}

/// Whether the plan against the old outputs has one of the preview's errors, which so is the code's own.
pub fn fail_alike(preview: &Plan, plain: &Plan) -> bool {
    let is_same = |a: &Diagnostic, b: &Diagnostic| (&a.summary, &a.file, a.line) == (&b.summary, &b.file, b.line);
    !lacks_outputs(plain) && errors(preview).any(|a| errors(plain).any(|b| is_same(a, b)))
}

/// Whether a plan against the old outputs has failed for want of the new ones.
pub fn lacks_outputs(plain: &Plan) -> bool {
    let is_for_want = |it: &Diagnostic| NOT_THERE.iter().any(|words| says(it, words)) && !says(it, NOT_IN_SCHEMA);
    plain.status == Status::Failed && errors(plain).next().is_some() && errors(plain).all(is_for_want)
}

fn says(error: &Diagnostic, words: &str) -> bool {
    error.summary.contains(words) || error.detail.as_ref().is_some_and(|detail| detail.contains(words))
}

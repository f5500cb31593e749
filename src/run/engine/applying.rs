//! Applies a saved plan, and sees to a state that the backend did not take.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::{fs, io};

use super::failure::{Finished, error};
use super::planning::{PLAN_FILE, Planned};
use super::stack_run::StackRun;
use super::terragrunt::{ERRORED_STATE, UnitRun};
use crate::basics::prose::code;
use crate::basics::redact::Redactor;
use crate::plans::apply::{self, Apply, ApplyStatus};
use crate::plans::log::Naming;
use crate::plans::read::parts;
use crate::plans::{Diagnostic, Plan};
use crate::run::cancel;
use crate::run::process::Interrupt;

/// How the engine refuses variables beside a saved plan, before it does anything. Only one that knows of ephemeral
/// variables takes them.
const VARIABLES_REFUSED: [&str; 2] =
    ["Can't set variables when applying a saved plan", "Can't change variable when applying a saved plan"];

impl Planned<'_> {
    /// Applies this very plan. Whatever went wrong is told in the result.
    pub fn apply(&self) -> Apply {
        let not_applied = |cause: &str| Apply::not_applied(&self.plan.name, cause.to_owned());
        let Some(run) = self.run.as_ref().filter(|run| run.file(PLAN_FILE).exists()) else {
            return not_applied(
                "its backend saves no plan, so the plan that was checked cannot be applied. Apply it there",
            );
        };
        if run.stack.dir.join(ERRORED_STATE).exists() {
            return not_applied(
                "its folder holds `errored.tfstate`, a state that an earlier apply could not save. Save it with \
                 `terraform state push errored.tfstate`, remove it, and apply again",
            );
        }
        let earlier_states = run.unit.as_ref().map(UnitRun::states).unwrap_or_default();
        let mut apply = match run.run_apply() {
            Ok(Finished { status: None, .. }) => return not_applied("the run was cancelled. Run the apply again"),
            Ok(finished) => run.read_apply(&finished, &self.plan, self.json.as_deref().unwrap_or_default()),
            Err(fault) => Apply::incomplete(&run.name, format!("the engine could not be run or read: {fault}")),
        };
        if let Some(fault) = run.save_state(&earlier_states) {
            apply.diagnostics.insert(0, fault);
            (apply.status, apply.fault) = (ApplyStatus::Failed, None);
        }
        apply
    }
}

impl StackRun<'_> {
    fn run_apply(&self) -> io::Result<Finished> {
        let run = |variables: &[OsString]| {
            let mut command = self.engine(&["apply", "-input=false", "-no-color", &self.lock_timeout()]);
            self.logged(command.args(variables).arg(self.file(PLAN_FILE)))
        };
        // A plan does not hold the values of ephemeral variables, so the apply is given them again.
        let variables: Vec<OsString> =
            variables_among(self.plan_arguments()).into_iter().chain(self.var_files()).collect();
        let finished = run(&variables)?;
        let is_refused = !finished.is_success() && VARIABLES_REFUSED.iter().any(|words| finished.says(words));
        if is_refused && !variables.is_empty() { run(&[]) } else { Ok(finished) }
    }

    fn read_apply(&self, finished: &Finished, plan: &Plan, json: &[u8]) -> Apply {
        let filters = &self.filters;
        let secrets = parts::secrets_in(json).zip(parts::secrets_in(&finished.output));
        let redactor =
            secrets.and_then(|(of_plan, of_log)| Redactor::with_secrets(&filters.mask, of_plan.merged(of_log)));
        let logs = apply::read(&finished.output, &Naming { given: Some(&self.name), fallback: &self.name });
        let mask_alone = Redactor::new(&filters.mask);
        let applies =
            logs.into_iter().map(|log| log.finish(Some(&plan.resources), redactor.as_ref().unwrap_or(&mask_alone)));
        let mut apply = applies.min_by_key(|apply| apply.status).unwrap_or_default();
        apply.name.clone_from(&self.name);
        apply.changes_outputs = !plan.outputs.is_empty();
        // Where a plan's secrets cannot be searched for, any message may hold one.
        if filters.hides_values || redactor.is_none() {
            apply.hide_values();
        }
        let has_saved =
            finished.status.is_some_and(|status| status.code().is_some()) && apply.errors().next().is_some();
        if !finished.is_success() && (!has_saved || cancel::is_cancelled()) {
            let advice = if has_saved {
                "The engine stopped in good order. Run the apply again to do the rest."
            } else {
                "The state may still be locked, and may lack what was being changed. See to both before the next apply."
            };
            apply.diagnostics.insert(0, error(&finished.ending("The engine"), advice.to_owned()));
        }
        if !finished.is_success() {
            (apply.status, apply.fault) = (ApplyStatus::Failed, None);
        }
        apply
    }

    /// Keeps each state that the apply left behind, and tells of one that is not where it belongs.
    fn save_state(&self, earlier: &BTreeSet<Vec<u8>>) -> Option<Diagnostic> {
        if let Some(Err(fault)) = self.unit.as_ref().map(|unit| unit.keep_states(earlier)) {
            let detail =
                format!("It could not be copied out of Terragrunt's cache: {fault}. Import what the apply made.");
            return Some(error("The state is lost", detail));
        }
        let path = self.stack.dir.join(ERRORED_STATE);
        if !path.exists() {
            return None;
        }
        // The engine refuses a state that is older than the backend's, or of another stack.
        let pushed = self.capture(self.engine(&["state", "push"]).arg(&path), Interrupt::Nobody, |command, file| {
            command.stdout(file.try_clone()?).stderr(file);
            Ok(())
        });
        let file = code(format!("{}/{ERRORED_STATE}", self.stack.folder));
        if pushed.is_ok_and(|pushed| pushed.is_success())
            && fs::rename(&path, path.with_extension("tfstate.backup")).is_ok()
        {
            let detail =
                format!("The backend refused it at first. A copy of {file} stays beside it, and holds secrets.");
            return Some(error("The state was saved only at the second try", detail));
        }
        let detail = format!(
            "The only copy is {file}, on the machine that ran the apply. Save it with `terraform state push \
             errored.tfstate` before anything else is applied. If that machine is gone, as a hosted runner is after its \
             job, import what this apply made."
        );
        Some(error("The state could not be saved, and is left in errored.tfstate", detail))
    }
}

/// The `-var` and `-var-file` options among `words`, with their values.
fn variables_among(words: Vec<String>) -> Vec<OsString> {
    let (mut found, mut words) = (Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        let (name, value) = word.split_once('=').map_or((&*word, None), |(name, value)| (name, Some(value)));
        if ["var", "var-file"].contains(&name.trim_start_matches('-')) {
            let value = value.map(str::to_owned).or_else(|| words.next()).unwrap_or_default();
            found.push(format!("{name}={value}").into());
        }
    }
    found
}

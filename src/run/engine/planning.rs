//! Plans one stack: its set-up command, `init`, `plan` and `show`, read as one log.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Stdio;

use anyhow::Result;

use super::failure::{Finished, error, fail, failed, not_started};
use super::mocks::merges_mocks;
use super::options::{self, with_path};
use super::reading::Reading;
use super::stack_run::{Driver, StackRun};
use crate::basics::redact::Secrets;
use crate::plans::read::{self, Content, Naming};
use crate::plans::{Partial, Plan, Status};
use crate::run::cancel;
use crate::run::copy::PlannedOutputs;
use crate::run::process::Interrupt;
use crate::stacks::{Stack, Tool};

pub(super) const PLAN_FILE: &str = "tfplan";
/// What a backend that runs the plan elsewhere says to `-out`.
const NO_SAVED_PLAN: &str = "Saving a generated plan is currently not supported";
/// A warning about what `init` has written to the lock file, which is put back.
const ABOUT_LOCK_FILE: &str = "Incomplete lock file information for providers";

/// What a plan is made for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It is only shown, so it takes no lock, and signs in with the role for plans.
    Review,
    /// It may be applied.
    Apply,
}

/// One stack's plan. Its private folder lasts as long as this does.
pub struct Planned<'a> {
    /// The plan, read and redacted. Whatever went wrong is told here.
    pub plan: Plan,
    /// What `show -json` printed, with every secret in the clear. A remote run may have none.
    pub json: Option<Vec<u8>>,
    /// `None` if the engine never started.
    pub(super) run: Option<StackRun<'a>>,
}

impl Planned<'_> {
    /// The outputs that the apply would leave.
    pub fn outputs(&self) -> Option<PlannedOutputs> {
        self.run.as_ref()?.planned_outputs(self.json.as_ref()?, PLAN_FILE)
    }

    /// What must stay hidden in the plans of the stack's readers.
    pub fn secrets(&self) -> Secrets {
        self.run.as_ref().map(|run| run.secrets_for_readers(self.json.as_deref())).unwrap_or_default()
    }
}

impl<'a> Driver<'a> {
    /// Plans one stack. If `reading` holds planned outputs, the plan is a preview, which must not be applied.
    pub fn plan(&'a self, stack: &'a Stack, purpose: Purpose, reading: &Reading) -> Planned<'a> {
        let who = if purpose == Purpose::Review { &stack.plan_sign_in } else { &stack.apply_sign_in };
        let planned = self.open(stack, who, purpose == Purpose::Apply).and_then(|mut run| {
            let (plan, json) = run.plan(purpose, reading)?;
            Ok(Planned { plan, json, run: Some(run) })
        });
        let mut planned = planned.unwrap_or_else(|fault| {
            let plan = not_started(&self.options.plan_name(stack), format!("{fault:#}"));
            Planned { plan, json: None, run: None }
        });
        planned.plan.identity = Some(self.options.identity(stack, self.policies.settings));
        planned
    }
}

impl StackRun<'_> {
    fn plan(&mut self, purpose: Purpose, reading: &Reading) -> Result<(Plan, Option<Vec<u8>>)> {
        if self.stack.tool == Tool::TerragruntStack {
            let fault = "`tfcheck run` does not run the units that a `terragrunt.stack.hcl` generates. Plan them with \
                         `terragrunt stack run plan`, and give tfcheck the log";
            return Ok((Plan::unreadable(&self.name, fault.to_owned()), None));
        }
        if let Some(setup) = self.set_up()?.filter(|setup| !setup.is_success()) {
            return Ok((failed(&self.name, setup.last_words("The set-up command", &self.filters.mask)), None));
        }
        self.hide(reading.secrets.clone())?;
        self.enter_unit_copy(reading)?;
        let init = self.init()?;
        if !init.is_success() {
            let mut plan = self.read(&init.output);
            fail(&mut plan, init.last_words("The engine's init", &self.filters.mask));
            return Ok((plan, None));
        }

        self.enter_root_copy(reading)?;
        let mut planning = self.run_plan(purpose, true)?;
        if !planning.is_success() && planning.says(NO_SAVED_PLAN) {
            planning = self.run_plan(purpose, false)?;
        }
        // A plan that fails is often saved too, and its JSON names the secrets that its errors may quote.
        let saved = self.file(PLAN_FILE);
        let json = if saved.exists() { self.answer(self.engine(&["show", "-json"]).arg(&saved))? } else { None };
        if let Some((summary, detail)) = json.as_ref().and_then(|json| self.driver.options.secrets.fault_of(json)) {
            // The plan may show what the code makes of the secret, so this error takes its place.
            return Ok((failed(&self.name, error(summary, detail)), None));
        }
        if cancel::is_cancelled() {
            return Ok((failed(&self.name, error(&planning.ending("The plan"), String::new())), None));
        }
        self.hide_read_secrets(json.as_deref())?;
        let mut plan = self.read(&[&init.output, &planning.output, json.as_deref().unwrap_or_default()].join(&b'\n'));
        if !planning.is_success() {
            let advice = "It printed no error. If it ran out of memory, lower --jobs.";
            fail(&mut plan, error(&planning.ending("The engine"), advice.to_owned()));
        } else if !plan.partial.contains(&Partial::MockOutputs) && merges_mocks(self)? {
            plan.partial.push(Partial::MockOutputs);
        }
        Ok((plan, json))
    }

    /// Only the errors of the set-up command are kept. What else it prints may be the secret that it decrypts.
    fn set_up(&self) -> io::Result<Option<Finished>> {
        let run = |setup: &String| {
            self.capture(self.command(Path::new("sh")).args(["-c", setup]), Interrupt::All, |command, file| {
                command.stdout(Stdio::null()).stderr(file);
                Ok(())
            })
        };
        self.stack.inputs.setup.as_ref().map(run).transpose()
    }

    fn run_plan(&self, purpose: Purpose, saves: bool) -> io::Result<Finished> {
        let mut command = self.engine(&["plan", "-input=false", "-no-color"]);
        command.arg(if purpose == Purpose::Apply { self.lock_timeout() } else { "-lock=false".to_owned() });
        command.args(self.var_files()).args(saves.then(|| with_path("-out=", &self.file(PLAN_FILE))));
        let mut finished = self.logged(&mut command)?;
        // Under `-detailed-exitcode`, 2 is success with changes.
        let is_detailed = self.plan_arguments().iter().any(|word| word == "-detailed-exitcode");
        if is_detailed && finished.status.is_some_and(|status| status.code() == Some(2)) && !finished.says("panic") {
            finished.status = Some(std::process::ExitStatus::default());
        }
        Ok(finished)
    }

    /// The argument by which the engine waits for another run's lock: the user's own, or ten minutes.
    pub(super) fn lock_timeout(&self) -> String {
        let own = self.plan_arguments().into_iter().rfind(|word| word.starts_with("-lock-timeout="));
        own.unwrap_or_else(|| "-lock-timeout=10m".to_owned())
    }

    pub(super) fn var_files(&self) -> impl Iterator<Item = OsString> {
        self.stack.inputs.var_files.iter().map(|path| with_path("-var-file=", path))
    }

    /// What the environment adds to the arguments of `plan`.
    pub(super) fn plan_arguments(&self) -> Vec<String> {
        let of_stack = self.stack.inputs.variables.get("TF_CLI_ARGS_plan");
        options::words(of_stack.unwrap_or(&self.driver.options.plan_arguments)).unwrap_or_default()
    }

    fn read(&self, log: &[u8]) -> Plan {
        let plans =
            match read::read(log, &Naming { given: Some(&self.name), fallback: &self.name }, &|_| self.filters.clone())
            {
                Content::Plans(plans) => plans,
                Content::Report(_) => Vec::new(),
            };
        // The plan that the engine saved comes first. A hook may print another, and Terragrunt a dependency's error.
        let mut plan = plans.into_iter().min_by_key(|plan| plan.status != Status::Failed).unwrap_or_default();
        plan.name.clone_from(&self.name);
        plan.diagnostics.retain(|diagnostic| diagnostic.summary != ABOUT_LOCK_FILE);
        plan
    }
}

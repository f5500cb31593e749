//! What one stack takes from those whose outputs it reads: their planned outputs, and their secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result};
use serde_json::Value;

use super::stack_run::StackRun;
use crate::basics::file::Boundary;
use crate::basics::redact::Secrets;
use crate::modules::module::Files;
use crate::plans::diff::MarkedValue;
use crate::plans::read::parts::SecretFinder;
use crate::run::copy::{PlannedOutputs, copy_root, copy_unit};
use crate::stacks::{StateRead, declared_outputs};

/// What a plan is given of the stacks before it.
#[derive(Clone, Default)]
pub struct Reading<'a> {
    /// The reads of a root module that are to give planned outputs.
    pub reads: Vec<(&'a StateRead, &'a PlannedOutputs)>,
    /// The same for a unit, by the label of each `dependency` block.
    pub dependencies: BTreeMap<&'a str, &'a PlannedOutputs>,
    /// The values of their sensitive outputs, which lose their mark as they are read.
    pub secrets: Secrets,
}

/// An error in making the copy, which is not the fault of the code.
#[derive(Debug, thiserror::Error)]
#[error("{COPY_FAILED}: {0:#}")]
pub struct CopyFault(anyhow::Error);

/// How the text of that error starts.
pub const COPY_FAILED: &str = "its code cannot be copied for a preview";

impl StackRun<'_> {
    /// Moves a unit's run to a copy, if it is to read planned outputs. Terragrunt reads them even for `init`.
    pub(super) fn enter_unit_copy(&mut self, reading: &Reading) -> Result<(), CopyFault> {
        let Some(run) = self.unit.as_ref().filter(|_| !reading.dependencies.is_empty()) else { return Ok(()) };
        let unit = run.own().context("it has no Terragrunt file").map_err(CopyFault)?;
        let copy = copy_unit((&self.stack.dir, unit), &self.file(""), &reading.dependencies, &run.cached_states());
        self.copy = Some(copy.map_err(CopyFault)?);
        Ok(())
    }

    /// The same for a root module. Its `init` runs in the checkout, so that each module keeps its path.
    pub(super) fn enter_root_copy(&mut self, reading: &Reading) -> Result<(), CopyFault> {
        if !reading.reads.is_empty() {
            self.copy = Some(copy_root(&self.stack.dir, &self.file(""), &reading.reads).map_err(CopyFault)?);
        }
        Ok(())
    }

    /// Hides the sensitive outputs that the stack reads, in its plan and in its apply. `json` is its plan.
    pub(super) fn hide_read_secrets(&mut self, json: Option<&[u8]>) -> Result<()> {
        let (estate, files) = (self.driver.estate, Files::head(&Boundary::Anywhere));
        let mut values = Vec::new();
        let mut names = BTreeSet::new();
        for source in estate.sources_of(self.stack).into_iter().map(|name| &estate.stacks[name]) {
            let declared = declared_outputs(files, &estate.root_folders(source)).unwrap_or_default();
            let may_have_some = declared.is_empty() || declared.values().any(|is_sensitive| *is_sensitive);
            names.extend(declared.into_iter().filter_map(|(name, is_sensitive)| is_sensitive.then_some(name)));
            if self.unit.is_some() && may_have_some && self.stack.reads.is_empty() {
                let outputs = parsed(
                    self.answer(self.engine(&["output", "-json", "--working-dir"]).arg(&source.dir))?.as_deref(),
                );
                let all = outputs.as_object().into_iter().flat_map(|all| all.values());
                values.extend(all.filter(|it| it["sensitive"] == true).map(|it| it["value"].clone()));
            }
        }
        if !names.is_empty() && !self.stack.reads.is_empty() {
            read_values(&parsed(json)["prior_state"]["values"]["root_module"], &names, &mut values);
            // The state holds what was read the last time, which the plan shows as the old value.
            let state = parsed(self.answer(&mut self.engine(&["show", "-json"]))?.as_deref());
            read_values(&state["values"]["root_module"], &names, &mut values);
        }
        self.hide(self.secrets_among(&values))
    }

    /// Keeps some secrets of other stacks out of all that is read from now on.
    pub(super) fn hide(&mut self, secrets: Secrets) -> Result<()> {
        let mask = self.filters.mask.clone().knowing(&secrets);
        self.filters.mask = mask.context("there are too many secrets to search for")?;
        self.read_secrets = std::mem::take(&mut self.read_secrets).merged(secrets);
        Ok(())
    }

    /// The secrets that the stack's readers may meet: its own sensitive outputs, and those that it may pass on.
    pub(super) fn secrets_for_readers(&self, json: Option<&[u8]>) -> Secrets {
        #[derive(serde::Deserialize)]
        struct JsonPlan {
            output_changes: BTreeMap<String, Value>,
        }
        let plan = json.and_then(|json| serde_json::from_slice::<JsonPlan>(json).ok());
        let changes = plan.into_iter().flat_map(|plan| plan.output_changes.into_values());
        let sensitive = changes.filter(|it| it["before_sensitive"] == true || it["after_sensitive"] == true);
        let values: Vec<Value> = sensitive.flat_map(|it| [it["before"].clone(), it["after"].clone()]).collect();
        self.read_secrets.clone().merged(self.secrets_among(&values))
    }

    /// The outputs that the saved plan gives the stack.
    pub(super) fn planned_outputs(&self, json: &[u8], plan_file: &str) -> Option<PlannedOutputs> {
        let saved = fs::read(self.file(plan_file)).unwrap_or_default();
        PlannedOutputs::read(json, crate::plans::read::parts::output_types(&saved))
    }

    fn secrets_among(&self, values: &[Value]) -> Secrets {
        let mut finder = SecretFinder::new(self.filters.mask.detector());
        for raw in values.iter().filter_map(|value| serde_json::value::to_raw_value(value).ok()) {
            finder.marked_whole(&MarkedValue::parse(&raw).unwrap_or_default());
        }
        finder.secrets
    }
}

fn parsed(json: Option<&[u8]>) -> Value {
    json.and_then(|json| serde_json::from_slice(json).ok()).unwrap_or_default()
}

/// Adds the outputs with these `names` that the reads in a module of a JSON state hold.
fn read_values(module: &Value, names: &BTreeSet<String>, values: &mut Vec<Value>) {
    let items = |key: &str| module[key].as_array().into_iter().flatten();
    for read in items("resources").filter(|resource| resource["type"] == "terraform_remote_state") {
        values.extend(names.iter().filter_map(|name| read["values"]["outputs"].get(name)).cloned());
    }
    for child in items("child_modules") {
        read_values(child, names, values);
    }
}

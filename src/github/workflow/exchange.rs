//! The files that the jobs of one call pass each other as artifacts. None holds a secret.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::schedule::Schedule;
use crate::github::environment::Environment;

const SCHEDULE: &str = "schedule.json";

/// A job's folder in the runner's temporary one. The workflows download into its `in`, and upload its `out`.
pub struct Exchange(PathBuf);

impl Exchange {
    pub fn open(environment: &Environment) -> Result<Self> {
        let folder = PathBuf::from(environment.runner_temp.as_ref().context("RUNNER_TEMP is not set")?).join("tfcheck");
        fs::create_dir_all(folder.join("out")).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(Self(folder))
    }

    /// Passes on the schedule, or why there is none.
    pub fn put_schedule(&self, schedule: Result<&Schedule, String>) -> Result<()> {
        Ok(fs::write(self.0.join("out").join(SCHEDULE), serde_json::to_vec(&schedule)?)?)
    }

    pub fn schedule(&self) -> Result<Schedule, String> {
        let read = fs::read(self.0.join("in").join(SCHEDULE)).ok().and_then(|it| serde_json::from_slice(&it).ok());
        read.unwrap_or_else(|| Err("the job `list` left no list of stacks. See its log, and run it again".to_owned()))
    }

    /// Where the report of a batch goes.
    pub fn report_path(&self, batch: usize) -> PathBuf {
        self.0.join(format!("out/report-{batch}.json"))
    }

    /// A glob for the reports of earlier jobs.
    pub fn reports(&self) -> String {
        self.0.join("in/report-*.json").display().to_string()
    }

    /// Passes on which stacks a batch has applied. Its report cannot, since a mask may change their names.
    pub fn put_applied(&self, batch: usize, names: &[&str]) -> Result<()> {
        Ok(fs::write(self.0.join(format!("out/applied-{batch}.json")), serde_json::to_vec(names)?)?)
    }

    /// The stacks that earlier jobs have applied.
    pub fn applied(&self, schedule: &Schedule) -> BTreeSet<String> {
        let read = |batch| fs::read(self.0.join(format!("in/applied-{batch}.json"))).ok();
        let lists = (0..schedule.batches.len()).filter_map(|it| serde_json::from_slice::<Vec<String>>(&read(it)?).ok());
        lists.flatten().collect()
    }

    /// The provider cache that the workflows save and restore.
    pub fn providers(&self) -> PathBuf {
        self.0.join("providers")
    }

    /// A folder for programs that the job lacks.
    pub fn programs(&self) -> PathBuf {
        self.0.join("bin")
    }

    /// Waits until no other process of this job runs engines. The lock lasts as long as the file is open.
    pub fn lock(&self) -> Result<File> {
        let file = File::create(self.0.join("lock"))?;
        file.lock()?;
        Ok(file)
    }
}

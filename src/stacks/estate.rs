//! All the stacks on one side of a change, with the edges between them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use foldhash::HashMap;

use super::declare::{Checkout, DeclaredStack};
use super::discover::{self, StackCode};
use super::stack::Stack;
use super::wiring;
use crate::basics::base::Baseline;
use crate::basics::file::{relative, tidy};
use crate::basics::prose::{code, count};
use crate::config::{PathPattern, Policies, Settings};
use crate::modules::module::Files;

/// How many faults an error spells out.
const MAX_FAULTS: usize = 10;

/// The stacks of the checked folder.
pub struct Estate {
    /// By name.
    pub stacks: BTreeMap<String, Stack>,
    pub(super) code: StackCode,
    /// The names of each folder's stacks.
    by_dir: HashMap<PathBuf, Vec<String>>,
    /// What keeps a stack from being run, each as a sentence without its full stop.
    faults: Vec<String>,
}

impl Estate {
    /// The stacks as they are now. The error tells all that is wrong with the key `stacks`.
    ///
    /// A change cannot hide a stack by excluding it, so an `exclude` that the base lacks does not count.
    pub fn load(settings: &Settings, baseline: &Baseline) -> Result<Self> {
        let estate = Self::of_head(&Policies::new(settings, baseline));
        if !estate.faults.is_empty() {
            let more = estate.faults.len().saturating_sub(MAX_FAULTS);
            let more = (more > 0).then(|| format!("and {}", count(more, "more fault")));
            let lines: Vec<String> = estate.faults.into_iter().take(MAX_FAULTS).chain(more).collect();
            bail!("{}: {}", relative(&settings.config_path, &settings.dir), lines.join("; "));
        }
        Ok(estate)
    }

    /// The same, with whatever faults they have.
    pub fn of_head(policies: &Policies) -> Self {
        let settings = policies.settings;
        let checkout = Checkout { settings, document: policies.head(), files: Files::head(&settings.boundary) };
        let is_excluded = |name: &str| settings.excludes(name) && was_excluded(policies, name);
        Self::read(checkout, discover::folders(&settings.dir), &is_excluded)
    }

    /// The stacks that `folders` hold.
    pub(super) fn read(checkout: Checkout, folders: BTreeSet<PathBuf>, is_excluded: &dyn Fn(&str) -> bool) -> Self {
        let code = StackCode::load(checkout, folders);
        let declared = code.dirs.iter().flat_map(|dir| checkout.declare(dir, code.tool_of(dir)));
        let (excluded, declared): (Vec<_>, Vec<_>) = declared.partition(|it| is_excluded(&it.stack.name));
        let mut estate = Self { stacks: BTreeMap::new(), code, by_dir: HashMap::default(), faults: Vec::new() };
        let written: Vec<_> = declared.into_iter().map(|declared| estate.add(declared)).collect();
        estate.add_written_edges(checkout, written, &excluded);
        estate.add_dependencies();
        wiring::wire(&mut estate.stacks, &estate.code, checkout.files);
        estate
    }

    /// The stacks of a canonical folder.
    pub fn stacks_in(&self, dir: &Path) -> impl Iterator<Item = &Stack> + use<'_> {
        self.by_dir.get(dir).into_iter().flatten().map(|name| &self.stacks[name])
    }

    /// The names of each two or more stacks that are known to have one state.
    pub fn sharing_a_state(&self) -> Vec<Vec<&str>> {
        let index = wiring::StateIndex::new(self.stacks.values());
        let groups = self.stacks.values().map(|stack| (stack, index.holders(&stack.state)));
        let shared = groups.filter(|(stack, holders)| holders.len() > 1 && holders[0].name == stack.name);
        shared.map(|(_, holders)| holders.iter().map(|stack| stack.name.as_str()).collect()).collect()
    }

    /// The patterns under the key `stacks` that match no stack. One from a file above may be for another folder.
    pub fn idle_patterns<'d>(&self, policies: &'d Policies) -> Vec<&'d str> {
        let entries =
            policies.head().stacks.iter().flatten().filter(|_| policies.settings.top == policies.settings.dir);
        let patterns = entries.flat_map(|entry| entry.paths.as_deref().unwrap_or_default()).map(PathPattern::as_str);
        patterns.filter(|pattern| self.named_by(pattern, &policies.settings.dir.join(pattern)).is_empty()).collect()
    }

    /// Gives the stack's name back, with the items of its key `after`.
    fn add(&mut self, DeclaredStack { stack, after, faults }: DeclaredStack) -> (String, Vec<String>) {
        let name = stack.name.clone();
        self.faults.extend(faults.iter().map(|fault| format!("the stack {} {fault}", code(&name))));
        self.by_dir.entry(stack.dir.clone()).or_default().push(name.clone());
        if self.stacks.insert(name.clone(), stack).is_some() {
            self.faults.push(format!("{} names both a folder's stack and an environment; rename one", code(&name)));
        }
        (name, after)
    }

    fn add_written_edges(
        &mut self,
        checkout: Checkout,
        written: Vec<(String, Vec<String>)>,
        excluded: &[DeclaredStack],
    ) {
        let settings = checkout.settings;
        let top = &settings.top;
        let excluded: BTreeSet<&String> = excluded.iter().flat_map(|it| [&it.stack.name, &it.stack.folder]).collect();
        let mut found: HashMap<PathBuf, Vec<String>> = HashMap::default();
        for (name, items) in written {
            for item in items {
                let start = if item.starts_with("../") { &self.stacks[&name].dir } else { top };
                let path = tidy(&start.join(&item));
                let target = relative(&path, &settings.dir);
                let upstream = found.entry(path.clone()).or_insert_with(|| self.named_by(&target, &path));
                // A stack that this run leaves out is no mistake.
                if upstream.is_empty() && path.starts_with(&settings.dir) && !excluded.contains(&target) {
                    self.faults.push(format!("the stack {} is `after` {}, which is no stack", code(&name), code(item)));
                }
                self.add_edges(&name, upstream.iter().cloned());
            }
        }
    }

    /// The stacks that a name, a folder or a glob over either stands for.
    fn named_by(&self, name: &str, path: &Path) -> Vec<String> {
        if self.stacks.contains_key(name) {
            return vec![name.to_owned()];
        }
        if let Some(names) = self.by_dir.get(path) {
            return names.clone();
        }
        let Ok(pattern) = name.parse::<PathPattern>() else { return Vec::new() };
        let start = pattern.fixed_folder();
        let near = self.stacks.range(start.to_owned()..).take_while(|(name, _)| name.starts_with(start));
        let matching = near.filter(|(name, stack)| pattern.matches(name) || pattern.matches(&stack.folder));
        matching.map(|(name, _)| name.clone()).collect()
    }

    /// Adds the edges of Terragrunt's `dependency` and `dependencies`.
    fn add_dependencies(&mut self) {
        let mut edges = Vec::new();
        for stack in self.stacks.values() {
            let folders = self.code.dependencies_of(&stack.dir);
            let upstream = folders.flat_map(|folder| self.counterparts(stack.environment.as_deref(), &folder));
            edges.push((stack.name.clone(), upstream.map(|it| it.name.clone()).collect::<Vec<_>>()));
        }
        for (name, upstream) in edges {
            self.add_edges(&name, upstream);
        }
    }

    /// The stack in `dir` that has this environment, or else all in `dir`.
    pub(super) fn counterparts(&self, environment: Option<&str>, dir: &Path) -> Vec<&Stack> {
        match self.stacks_in(dir).find(|other| other.environment.as_deref() == environment) {
            Some(same) => vec![same],
            None => self.stacks_in(dir).collect(),
        }
    }

    fn add_edges(&mut self, name: &str, upstream: impl IntoIterator<Item = String>) {
        if let Some(stack) = self.stacks.get_mut(name) {
            stack.after.extend(upstream.into_iter().filter(|other| other != name));
        }
    }
}

pub(super) fn was_excluded(policies: &Policies, name: &str) -> bool {
    policies.edit().map_or_else(|| policies.settings.excludes(name), |(before, _)| before.excludes(name))
}

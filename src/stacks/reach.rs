//! Which stacks a change reaches: through their code, their settings, their engine's pin, `watch`, or a doubt.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::changes::ChangedFiles;
use super::declare::Checkout;
use super::discover;
use super::doubt::{Suspects, Uncertainty};
use super::estate::{Estate, was_excluded};
use super::reason::PlanReason;
use super::stack::{Stack, Tool};
use super::trail::{Follower, Trail};
use super::variables::{self, GivenVariables};
use super::watch::WatchedFiles;
use crate::basics::base::{Base, Baseline};
use crate::basics::file::{relative, repository_root};
use crate::config::{Document, Policies, Settings};
use crate::modules::eval::Value;
use crate::modules::module::{Files, PinChanges};

impl Estate {
    /// Each stack that needs a plan, by name, with the first reason that was found. Without a known base, all do.
    pub fn affected(&self, settings: &Settings, baseline: &Baseline) -> BTreeMap<String, PlanReason> {
        match baseline.known().filter(|base| !base.is_list_cut) {
            None => self.stacks.keys().map(|name| (name.clone(), PlanReason::NoBase)).collect(),
            Some(base) if base.files.is_empty() => BTreeMap::new(),
            Some(base) => Reach::new(self, base, &Policies::new(settings, baseline)).affected(),
        }
    }
}

/// The search for the stacks that one change reaches.
struct Reach<'a> {
    estate: &'a Estate,
    base: &'a Base,
    policies: &'a Policies<'a>,
    follower: Follower<'a>,
    pins: PinChanges<'a>,
    watched: WatchedFiles<'a>,
}

/// A stack, or a unit that is none here but that a stack may depend on.
struct Reachable<'a> {
    name: String,
    dir: &'a Path,
    stack: Option<&'a Stack>,
}

impl<'a> Reach<'a> {
    fn new(estate: &'a Estate, base: &'a Base, policies: &'a Policies<'a>) -> Self {
        let settings = policies.settings;
        let mut apart: HashMap<&Path, HashSet<&Path>> = HashMap::default();
        for stack in estate.stacks.values().filter(|stack| stack.environment.is_some()) {
            let is_for_all = |path: &Path| variables::is_automatic(path) && path.parent() == Some(&stack.dir);
            let is_apart = |path: &&Path| !is_for_all(path) && !discover::is_code(path);
            apart.entry(&stack.dir).or_default().extend(stack.named_files().filter(is_apart));
        }
        let follower = Follower {
            code: &estate.code,
            changes: ChangedFiles::new(base, &settings.boundary, &estate.code.dirs),
            top: repository_root(&settings.dir).unwrap_or(&settings.dir),
            apart,
            values: Default::default(),
            modules: HashMap::default(),
            data_under: HashMap::default(),
        };
        let pins = PinChanges::new(&settings.boundary, base);
        Self { estate, base, policies, follower, pins, watched: WatchedFiles::new(base, &settings.top) }
    }

    fn affected(mut self) -> BTreeMap<String, PlanReason> {
        let (estate, settings) = (self.estate, self.policies.settings);
        let stacks =
            estate.stacks.values().map(|it| Reachable { name: it.name.clone(), dir: &it.dir, stack: Some(it) });
        let others = estate.code.units.keys().filter(|dir| estate.stacks_in(dir).next().is_none());
        let others = others.map(|dir| Reachable { name: relative(dir, &settings.dir), dir, stack: None });
        let members: Vec<Reachable> = stacks.chain(others).collect();

        let declared_before = self.declared_before();
        let (mut by_folder, mut trails) = (HashMap::default(), Vec::new());
        for member in &members {
            let policy = self.policies.of(&member.name);
            let mut trail = by_folder.entry(member.dir).or_insert_with(|| self.follower.folder(member.dir)).clone();
            if let Some(stack) = member.stack {
                self.follow_inputs(stack, &mut trail);
                trail.meet(self.is_reconfigured(stack, declared_before.as_ref()).then_some(&settings.config_path));
            }
            trail.meet(self.pins.reaching(member.dir, member.stack.is_none_or(|it| it.tool != Tool::Engine)));
            trail.meet(self.watched.first(&policy, &mut self.follower.changes.explained));
            trails.push((trail, policy.watch_only));
        }

        let suspects = Suspects::new(self.base, settings, &self.follower.changes.explained, &estate.code.dirs);
        let reason = |(member, (trail, is_watch_only)): (&Reachable, (Trail, bool))| {
            let in_doubt = trail.doubt.and_then(|(doubt, reader)| {
                Some(PlanReason::Doubt { changed: suspects.of(doubt, member.dir)?.to_owned(), reader })
            });
            let stray = suspects.stray_settings.map(|path| PlanReason::StraySettings(path.to_owned()));
            let changed = trail.changed.map(|path| PlanReason::Changed(path.to_owned()));
            changed.or(in_doubt.or(stray).filter(|_| !is_watch_only))
        };
        let mut reasons: Vec<_> = members.iter().zip(trails).map(reason).collect();
        self.add_dependents(&members, &mut reasons);
        let named = members.into_iter().zip(reasons).filter(|(member, _)| member.stack.is_some());
        named.filter_map(|(member, reason)| Some((member.name, reason?))).collect()
    }

    /// Looks at the files that the key `stacks` gives a stack, and at the paths in its variables and its command.
    fn follow_inputs(&mut self, stack: &Stack, trail: &mut Trail<'a>) {
        let (settings, code) = (self.policies.settings, &self.estate.code);
        for path in stack.named_files() {
            trail.meet(self.follower.changes.at(path));
        }
        let roots = self.estate.root_folders(stack);
        let given =
            GivenVariables::to_stack(stack, code.units.get(&stack.dir), &roots, Files::head(&settings.boundary));
        let texts: Vec<Value> = stack.inputs.variables.values().chain(&stack.inputs.setup).map(Value::text).collect();
        trail.meet(self.follower.passed(given.values.values().chain(&texts), &stack.dir));
        if stack.inputs.setup.is_some() {
            trail.suspect(Uncertainty::Command, &settings.config_path);
        }
    }

    /// The stacks of today's folders as the base's configuration gave them, if that may differ.
    fn declared_before(&mut self) -> Option<HashMap<String, Stack>> {
        let (policies, blank) = (self.policies, Document::default());
        let document = match policies.edit() {
            Some((before, _)) => before,
            None if policies.base_is_invalid => &blank,
            None if policies.head().stacks.is_some() && self.base.files.keys().any(|it| !it.exists()) => {
                policies.head()
            }
            None => return None,
        };
        let settings = policies.settings;
        let checkout = Checkout { settings, document, files: Files::before(&settings.boundary, self.base) };
        let stacks = self.estate.code.dirs.iter().flat_map(|dir| checkout.declare(dir, Tool::Engine));
        let stacks: HashMap<String, Stack> = stacks.map(|it| (it.stack.name.clone(), it.stack)).collect();
        // A file that goes with its environment is explained by that.
        for path in stacks.values().flat_map(Stack::named_files).filter(|path| !path.exists()) {
            self.follower.changes.at(path);
        }
        Some(stacks)
    }

    /// Whether the change runs a stack in another way, or for the first time.
    fn is_reconfigured(&self, stack: &Stack, before: Option<&HashMap<String, Stack>>) -> bool {
        let is_alike = |old: &Stack| {
            old.inputs == stack.inputs
                && (&old.plan_sign_in, &old.apply_sign_in) == (&stack.plan_sign_in, &stack.apply_sign_in)
        };
        was_excluded(self.policies, &stack.name)
            || before.is_some_and(|all| !all.get(&stack.name).is_some_and(is_alike))
    }

    /// Adds each unit that depends on an affected one, whose outputs may change.
    fn add_dependents(&self, members: &[Reachable], reasons: &mut [Option<PlanReason>]) {
        let mut dependents: HashMap<String, Vec<usize>> = HashMap::default();
        for (position, member) in members.iter().enumerate() {
            for dir in self.estate.code.dependencies_of(member.dir) {
                let stacks = self.estate.counterparts(member.stack.and_then(|it| it.environment.as_deref()), &dir);
                let other = stacks.is_empty().then(|| relative(&dir, &self.policies.settings.dir));
                for name in stacks.iter().map(|stack| stack.name.clone()).chain(other) {
                    dependents.entry(name).or_default().push(position);
                }
            }
        }
        let mut pending: VecDeque<usize> = (0..members.len()).filter(|position| reasons[*position].is_some()).collect();
        while let Some(name) = pending.pop_front().map(|position| &members[position].name) {
            for dependent in dependents.remove(name).unwrap_or_default() {
                reasons[dependent].get_or_insert_with(|| PlanReason::Dependency(name.clone()));
                pending.push_back(dependent);
            }
        }
    }
}

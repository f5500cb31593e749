//! The tasks for a release of a provider: code, constraints and lock files.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::target::{ProviderTarget, Target};
use super::task::{Raising, Task};
use super::work::Work;
use crate::basics::finding::{RuleId, Severity};
use crate::basics::version::Version;
use crate::modules::compat::{AnalysedModule, Link};
use crate::modules::module::{Files, Location, ModuleId};
use crate::modules::provider::rewrite::{self, Goal, Instruction};
use crate::modules::provider::{Admitted, Construct, Declared, Recording, TreeMember};
use crate::report::Readiness;
use crate::rules::module::ModuleFacts;
use crate::rules::module::provider_facts::{ProviderFacts, releases};

const ID: RuleId = RuleId::ProviderBroken;

/// The release that each module was on before any fix, by its folder and the target's label.
pub type Origins = HashMap<(PathBuf, String), Version>;

/// The tasks of each module that has to do with the provider.
pub fn tasks(
    files: Files,
    modules: &[ModuleFacts],
    target: &ProviderTarget,
    targets: &[Target],
    origins: &mut Origins,
) -> Work {
    let users: Vec<ProviderFacts> = modules.iter().filter_map(|facts| facts.provider(&target.source)).collect();
    let upgrade = Upgrade { target, targets, recording: Recording::of(&target.source) };
    upgrade.note_origins(&users, origins);
    let own_code = |user: &ProviderFacts| {
        let origin = origins.get(&upgrade.origin_key(user.module.module()));
        (user.module.id, upgrade.own_code(files, *user, origin))
    };
    let code: HashMap<ModuleId, Vec<Task>> = users.par_iter().map(own_code).collect::<Vec<_>>().into_iter().collect();
    let calls = modules.iter().map(|facts| upgrade.calls(facts)).collect();
    let work = Work::beyond_calls(calls, |call| upgrade.beyond(call, &code));
    let of_module = |(facts, floor): (&ModuleFacts, Option<Version>)| {
        let lock = facts.graph.providers.lock(facts.id);
        let is_locked = lock.providers.contains_key(&target.source);
        let may_be_used = facts.is_partly_checked() && (is_locked || lock.providers.is_empty() && target.is_asked);
        let user = facts.provider(&target.source);
        let mut tasks = user.map(|user| upgrade.own(user, floor, &code)).or(may_be_used.then(Vec::new))?;
        tasks.extend(upgrade.lock(facts));
        Some(tasks)
    };
    let own = modules.par_iter().zip(work.floors()).map(of_module).collect();
    work.with_own(own)
}

/// A call to a module that has to do with the provider.
struct Call<'a> {
    child: AnalysedModule<'a>,
    /// Whether the caller is a Terragrunt unit whose constraint replaces the child's own.
    is_overridden: bool,
    /// The releases that the constraints beyond the call must admit.
    asked: Vec<Version>,
}

/// The fields of a [`Call`], in a form that can be hashed.
type CallKey = (ModuleId, bool, Vec<String>);

/// The move of all modules to one release.
struct Upgrade<'a> {
    target: &'a ProviderTarget,
    targets: &'a [Target],
    recording: Option<&'static Recording>,
}

impl Upgrade<'_> {
    /// A called module is on the oldest release that any of its callers is.
    fn note_origins(&self, users: &[ProviderFacts], origins: &mut Origins) {
        let Some(version) = &self.target.version else { return };
        let Some(graph) = users.first().map(|user| user.module.graph) else { return };
        let mut found: HashMap<ModuleId, Version> = HashMap::default();
        for user in users.iter().filter(|user| user.module.graph.providers.stands_alone(user.module.id)) {
            // With no lock and no cap, nothing tells the release, and the major before the target is the likeliest.
            let major = user.tree.admitted.last_major().unwrap_or(version.segment(0).saturating_sub(1));
            let unlocked = Version::new(major, 0, 0).max(user.tree.admitted.floor().into());
            found.insert(user.module.id, user.locked().map_or(unlocked, |locked| locked.version.clone()));
        }
        for &id in graph.order.iter().rev() {
            let Some(origin) = found.get(&id).cloned() else { continue };
            for link in self.links(graph.module(id)) {
                let known = found.entry(link.child.id).or_insert_with(|| origin.clone());
                *known = origin.clone().min(known.clone());
            }
            origins.entry(self.origin_key(graph.module(id))).or_insert(origin);
        }
    }

    fn origin_key(&self, module: AnalysedModule) -> (PathBuf, String) {
        (module.node().dir.clone(), format!("{} {}", self.target.source, self.target.wanted.label))
    }

    /// The module's calls to those that have to do with the provider.
    fn links<'g>(&self, module: AnalysedModule<'g>) -> impl Iterator<Item = Link<'g>> {
        let providers = &module.graph.providers;
        module.children().filter(move |link| providers.of_module(link.child.id).contains_key(&self.target.source))
    }

    /// The provider's targets, and the releases of the team's matrix that the module's constraints admit today.
    fn asked(&self, user: ProviderFacts) -> Vec<Version> {
        let targets = self.targets.iter().filter_map(|target| match target {
            Target::Provider(other) if other.source == user.source => other.version.clone(),
            _ => None,
        });
        let entries = user.module.policy.providers.entries_for(user.source).filter(|_| !self.target.is_asked);
        let kept = entries.flat_map(|entry| entry.resolve(self.recording, &Admitted::default()));
        let kept = kept.filter(|wanted| user.tree.admitted.overlaps(&wanted.versions));
        targets.chain(kept.filter_map(|wanted| wanted.version(self.recording))).collect()
    }

    /// The tasks in the module's own files.
    fn own_code(&self, files: Files, user: ProviderFacts, origin: Option<&Version>) -> Vec<Task> {
        let (facts, witnesses) = (user.module, self.target.wanted.witnesses);
        let (Some(recording), Some(version), false) = (self.recording, &self.target.version, witnesses.is_empty())
        else {
            return Vec::new();
        };
        let goal = Goal {
            recording,
            version: version.clone(),
            witnesses: self.target.wanted.of_own_major(recording),
            is_called: facts.is_called,
            origin: origin.unwrap_or(version).clone(),
            oldest_kept: self.asked(user).into_iter().min().unwrap_or_else(|| version.clone()),
        };
        let top = facts.graph.providers.top(facts.id, user.source);
        self.code(top, &rewrite::for_provider(files, &facts.node().dir, &goal))
    }

    /// Joins what the schemas reject with what the table says to do. The schemas decide how grave a task is.
    fn code(&self, member: TreeMember, instructions: &[Instruction]) -> Vec<Task> {
        let key = |place: &Location, offset, name: &str| (place.source.path.clone(), offset, name.to_owned());
        let by_place: HashMap<_, _> =
            instructions.iter().map(|it| (key(&it.place, it.place.offset, &it.name), it)).collect();
        let supplied =
            instructions.iter().filter_map(|it| it.supplies.as_ref().map(|(block, name)| key(&it.place, *block, name)));
        let supplied: HashSet<_> = supplied.collect();
        let (mut tasks, mut met) = (Vec::new(), HashSet::default());
        for construct in member.constructs() {
            let key = key(&construct.location, construct.location.offset, &construct.name);
            let Some(task) = self.construct(construct).filter(|_| !supplied.contains(&key)) else { continue };
            match by_place.get(&key).map(|instruction| (instruction, Task::of_instruction(ID, instruction))) {
                Some((_, own)) if own.leaves == Readiness::Code && task.leaves != Readiness::Code => continue,
                Some((instruction, _)) => tasks.push(task.following(instruction)),
                None => tasks.push(task),
            }
            met.insert(key);
        }
        let others = instructions.iter().filter(|it| !met.contains(&key(&it.place, it.place.offset, &it.name)));
        tasks.extend(others.map(|instruction| Task::of_instruction(ID, instruction)));
        tasks
    }

    fn construct(&self, construct: &Construct) -> Option<Task> {
        let complaint = self.target.wanted.answer(construct, self.recording?)?;
        Some(Task::of_construct(ID, construct, complaint))
    }

    /// The tasks of a module's own files. `code` has those in the code of each checked module, and `floor` is what the
    /// edits need in the modules that it calls.
    fn own(&self, user: ProviderFacts, floor: Option<Version>, code: &HashMap<ModuleId, Vec<Task>>) -> Vec<Task> {
        let top = user.module.graph.providers.top(user.module.id, user.source);
        let needs = code.get(&top.id).into_iter().flatten().filter_map(|task| task.needs.as_ref());
        let tasks = self.of_member(top, &self.asked(user), needs.chain(floor.as_ref()).max(), code);
        self.unrecorded(user).into_iter().chain(tasks).collect()
    }

    fn calls<'g>(&self, facts: &ModuleFacts<'g>) -> Vec<(CallKey, Call<'g>)> {
        let Some(user) = facts.provider(&self.target.source) else { return Vec::new() };
        let has_constraint = !facts.graph.providers.top(facts.id, user.source).constraints.is_empty();
        let asked = self.asked(user);
        let call = |Link { call, child, .. }: Link<'g>| {
            let is_overridden = has_constraint && call.overlay.is_some();
            let key = (child.id, is_overridden, asked.iter().map(Version::to_string).collect());
            (key, Call { child, is_overridden, asked: asked.clone() })
        };
        self.links(facts.module()).map(call).collect()
    }

    /// The tasks in all that one call leads to.
    fn beyond(&self, call: &Call, code: &HashMap<ModuleId, Vec<Task>>) -> Vec<Task> {
        let mut tasks = Vec::new();
        for mut member in call.child.graph.providers.members(call.child.id, &self.target.source) {
            if call.is_overridden && member.distance == 0 {
                member.constraints = &[];
            }
            let found = self.of_member(member, &call.asked, None, code);
            tasks.extend(found.into_iter().map(|task| task.at_distance(member.distance + 1)));
        }
        tasks
    }

    fn of_member(
        &self,
        member: TreeMember,
        asked: &[Version],
        floor: Option<&Version>,
        code: &HashMap<ModuleId, Vec<Task>>,
    ) -> Vec<Task> {
        let constraints = member.constraints.iter().filter_map(|it| self.constraint(it, asked, floor));
        match code.get(&member.id) {
            Some(own) => own.iter().cloned().chain(constraints).collect(),
            // Nobody here can act on each line of another's module, so its gravest stands for the rest.
            None => {
                let all = self.code(member, &[]).into_iter().chain(constraints).rev();
                let gravest = all.filter(|task| task.leaves != Readiness::Ready).max_by_key(|task| task.leaves);
                gravest.map(Task::in_foreign_code).into_iter().collect()
            }
        }
    }

    fn constraint(&self, declared: &Declared, wanted: &[Version], floor: Option<&Version>) -> Option<Task> {
        let Some(admitted) = &declared.admitted else {
            let task =
                Task::new(ID, &declared.location, "has a constraint that is invalid, or names a prerelease".to_owned());
            return Some(task.leaving(Readiness::Unknown, Severity::Warning));
        };
        let is_refused = !admitted.overlaps(&self.target.wanted.versions);
        let floor = floor.filter(|floor| Version::from(admitted.floor()) < **floor);
        let raising = Raising { is_refused, wanted, floor };
        (is_refused || floor.is_some()).then(|| Task::of_constraint(ID, &declared.location, &declared.text, raising))
    }

    fn lock(&self, facts: &ModuleFacts) -> Option<Task> {
        let locked = facts.graph.providers.lock(facts.id).providers.get(&self.target.source)?;
        let is_older = locked.version < Version::from(self.target.wanted.versions.floor());
        let task = Task::new(RuleId::ProviderConflict, &locked.location, "locks an older release".to_owned());
        let advice = "Run `init -upgrade` in its folder once the constraints admit this one, and commit the file.";
        is_older.then(|| task.leaving(Readiness::Constraint, Severity::Error).advising(advice.to_owned()))
    }

    /// A task that says so, if the table has no answer for the release or answers with an older one.
    fn unrecorded(&self, user: ProviderFacts) -> Option<Task> {
        let head = user.module.node().outline.head.as_ref()?;
        let statement = match (self.target.wanted.stand_in, self.recording) {
            (Some(last), _) => {
                let statement = format!("was judged on {last}, the last recorded release");
                return Some(Task::new(ID, head, statement).leaving(Readiness::Ready, Severity::Notice));
            }
            _ if !self.target.wanted.witnesses.is_empty() => return None,
            (_, Some(recording)) => {
                format!("was not judged, since the record covers only {}", releases(recording, recording.all()))
            }
            (_, None) => "was not judged, since no release of this provider is recorded".to_owned(),
        };
        let task = Task::new(ID, head, statement).leaving(Readiness::Unknown, Severity::Warning);
        Some(task.advising("Add `--fetch`, which can get any published release.".to_owned()))
    }
}

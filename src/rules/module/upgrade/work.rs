//! The tasks of all modules for one target.
//!
//! A thousand stacks on a shared module with a thousand tasks would have a million between them. So the tasks that lie
//! beyond a call are found and held once for all the modules whose calls are alike.

use std::hash::Hash;
use std::path::Path;

use foldhash::HashSet;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::editable;
use super::task::Task;
use crate::basics::version::Version;
use crate::report::Readiness;

/// Lists of tasks, and the modules that have them.
pub struct Work {
    lists: Vec<Vec<Task>>,
    /// For each module in its order, the positions of its lists. A module that the target does not concern has none.
    of_module: Vec<Vec<usize>>,
}

impl Work {
    /// `calls` has the calls of each module, each with a key that is equal where `find` gives the same tasks.
    pub fn beyond_calls<K: Hash + Eq, C: Sync>(
        calls: Vec<Vec<(K, C)>>,
        find: impl Fn(&C) -> Vec<Task> + Send + Sync,
    ) -> Self {
        let mut distinct: IndexMap<K, C> = IndexMap::new();
        let mut position = |(key, call)| {
            let entry = distinct.entry(key);
            let position = entry.index();
            entry.or_insert(call);
            position
        };
        let of_module = calls.into_iter().map(|calls| calls.into_iter().map(&mut position).collect()).collect();
        let distinct: Vec<C> = distinct.into_values().collect();
        Self { lists: distinct.par_iter().map(find).collect(), of_module }
    }

    /// Adds the tasks in each module's own files. `None` is for a module that the target does not concern.
    pub fn with_own(mut self, own: Vec<Option<Vec<Task>>>) -> Self {
        for (positions, tasks) in self.of_module.iter_mut().zip(own) {
            if let Some(tasks) = tasks {
                positions.insert(0, self.lists.len());
                self.lists.push(tasks);
            }
        }
        self
    }

    /// For each module, the oldest release that runs its code once the edits are made.
    pub fn floors(&self) -> Vec<Option<Version>> {
        self.greatest(|tasks| tasks.iter().filter_map(|task| task.needs.clone()).max())
    }

    /// For each module that the target concerns, how ready its gravest task leaves it.
    pub fn readiness(&self) -> Vec<Option<Readiness>> {
        self.greatest(|tasks| Some(tasks.iter().map(|task| task.leaves).max().unwrap_or(Readiness::Ready)))
    }

    /// Takes away the edits that `--fix` may not make in `dir`, and those that would then break a working module.
    ///
    /// A module is stuck if a task that passes `is_decisive` is left to people. It must keep running as it does, and
    /// so must each module that shares code, a constraint or a pin with it, and so on from there.
    pub fn hold_back(&mut self, dir: &Path, is_decisive: fn(&Task) -> bool) {
        self.lists.par_iter_mut().flatten().for_each(|task| {
            if let Some(objection) = task.edits.iter().find_map(|edit| editable::objection(edit, dir)) {
                task.hold_back(objection);
            }
        });
        let is_left = |task: &Task| task.edits.is_empty() || task.edits.iter().any(editable::is_read_only);
        let mut stuck: Vec<bool> =
            self.lists.iter().map(|all| all.iter().any(|it| is_decisive(it) && is_left(it))).collect();
        let mut sites = HashSet::default();
        let mut held: HashSet<usize> = HashSet::default();
        loop {
            let of_stuck = self.of_module.iter().filter(|lists| lists.iter().any(|list| stuck[*list])).flatten();
            let newly_held: Vec<usize> = of_stuck.copied().filter(|list| held.insert(*list)).collect();
            if newly_held.is_empty() {
                break;
            }
            let tasks = newly_held.into_iter().flat_map(|list| &self.lists[list]);
            sites.extend(tasks.filter(|task| !task.edits.is_empty()).map(Task::site));
            stuck = self.lists.iter().map(|tasks| tasks.iter().any(|task| sites.contains(&task.site()))).collect();
        }
        let reason = "`--fix` does that once this module, and any that shares its pin or code, can move as a whole.";
        for list in held {
            // An edit of a read-only file is tried all the same, so that `--fix` names the file.
            self.lists[list].iter_mut().filter(|task| !is_left(task)).for_each(|task| task.hold_back(reason));
        }
    }

    /// The tasks of each module. Those that several have go to the first of them.
    pub fn into_tasks(self) -> impl Iterator<Item = Vec<Task>> {
        let Self { mut lists, of_module } = self;
        let take = move |own: Vec<usize>| own.into_iter().flat_map(|list| std::mem::take(&mut lists[list])).collect();
        of_module.into_iter().map(take)
    }

    /// For each module, the greatest value that `measure` gives for one of its lists.
    fn greatest<T: Ord + Clone>(&self, measure: impl Fn(&[Task]) -> Option<T>) -> Vec<Option<T>> {
        let values: Vec<Option<T>> = self.lists.iter().map(|tasks| measure(tasks)).collect();
        self.of_module.iter().map(|lists| lists.iter().filter_map(|list| values[*list].clone()).max()).collect()
    }
}

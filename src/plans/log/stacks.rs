//! Names the plans or applies of a log, and makes sure that none is missing and no failure is lost.

use super::{Log, RunSummary};

/// The names that the stacks of a file can take.
pub struct Naming<'a> {
    /// From `NAME=`. It beats the name of a lone unit, and goes in front of several (`NAME/unit`).
    pub given: Option<&'a str>,
    /// From the file's path.
    pub fallback: &'a str,
}

/// What a reader makes of one run of the engine: a plan or an apply.
pub trait LoggedStack {
    /// Stands for a run that the log should hold and does not.
    fn absent(absence: Absence) -> Self;
    fn name_mut(&mut self) -> &mut String;
    /// Whether the run came to its end without an error.
    fn is_whole(&self) -> bool;
    fn has_failed(&self) -> bool;
}

/// Why a run is not in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    /// The runner announced or counted the unit, and said no more about it.
    Missing,
    /// The runner did not run the unit, because another one failed.
    Skipped,
    /// Only Terragrunt's summary tells of the failure.
    Counted(RunSummary),
}

/// What a reader has found in one unit.
pub struct UnitStacks<S> {
    pub found: Vec<S>,
    /// How many runs of the engine they stand for. Runs that cannot be told apart are read as one stack.
    pub runs: usize,
    /// What to report if the unit's lines end without a result: a failure, or why they are no plan or apply.
    pub instead: Option<S>,
    /// The unit shows that a run was under way, so that `instead` matters even beside other stacks.
    pub has_started: bool,
}

impl Naming<'_> {
    /// The name of what belongs to no unit.
    pub fn base(&self) -> &str {
        self.given.unwrap_or(self.fallback)
    }

    /// The name of a unit among others.
    pub fn of_unit(&self, unit: &str) -> String {
        self.given.filter(|given| *given != ".").map_or_else(|| unit.to_owned(), |given| format!("{given}/{unit}"))
    }
}

/// The stacks of a log, each under a name of its own. `read` has one entry for each of the log's units.
pub fn assemble<S: LoggedStack>(log: &Log, naming: &Naming, read: Vec<UnitStacks<S>>) -> Vec<S> {
    let mut read = log.units.iter().zip(read);
    let Some((_, unnamed)) = read.next() else { return Vec::new() };
    let (mut named, mut silent) = (Vec::new(), Vec::new());
    for (unit, mut stacks) in read {
        let name = unit.name.unwrap_or_default();
        // Terragrunt also logs the `init` of a dependency, and other programs put their own names in brackets.
        if stacks.has_started {
            stacks.found.extend(stacks.instead);
        }
        if !stacks.found.is_empty() {
            named.push((name, stacks.found));
        } else if unit.is_skipped {
            named.push((name, vec![S::absent(Absence::Skipped)]));
        } else if unit.is_announced {
            silent.push(name);
        }
    }
    let mut lacking = log.expected().saturating_sub(unnamed.runs + named.len());
    let has_failed = unnamed.found.iter().chain(named.iter().flat_map(|(_, found)| found)).any(S::has_failed);
    // Terragrunt repeats the errors of its units at the end, but an error may also be why a unit is missing.
    let is_repeat = |stack: &S| has_failed && stack.has_failed() && (lacking == 0 || log.units[0].errors.is_empty());
    let is_only = unnamed.found.is_empty() && named.is_empty();
    let instead = unnamed.instead.filter(|stack| is_only || (unnamed.has_started && !is_repeat(stack)));
    // Where some output has no prefix, it is not known which of the silent units it belongs to.
    if unnamed.found.is_empty() && !named.is_empty() {
        silent.truncate(lacking);
        lacking -= silent.len();
        named.extend(silent.into_iter().map(|name| (name, vec![S::absent(Absence::Missing)])));
    }
    named.sort_by_key(|(name, _)| *name);

    let mut stacks = unnamed.found;
    stacks.extend(instead);
    let are_whole = stacks.iter().chain(named.iter().flat_map(|(_, found)| found)).all(S::is_whole);
    match log.summary.filter(|summary| summary.failed > 0 || summary.skipped > 0) {
        Some(summary) if are_whole || (lacking > 0 && !is_only) => stacks.push(S::absent(Absence::Counted(summary))),
        Some(summary) if is_only && !stacks.iter().any(S::has_failed) && !unnamed.has_started => {
            stacks = vec![S::absent(Absence::Counted(summary))];
        }
        None if are_whole && lacking > 0 => stacks.push(S::absent(Absence::Missing)),
        _ => {}
    }

    let is_lone = stacks.is_empty() && named.len() == 1;
    number(naming.base(), &mut stacks);
    for (unit, mut found) in named {
        let name = naming.given.filter(|_| is_lone).map_or_else(|| naming.of_unit(unit), str::to_owned);
        number(&name, &mut found);
        stacks.append(&mut found);
    }
    make_distinct(&mut stacks);
    stacks
}

/// The first stack takes the name, and later ones `name#2` and so on.
pub fn number<S: LoggedStack>(name: &str, stacks: &mut [S]) {
    for (index, stack) in stacks.iter_mut().enumerate() {
        *stack.name_mut() = if index == 0 { name.to_owned() } else { format!("{name}#{}", index + 1) };
    }
}

/// A unit can have the name that the file gives to output without a unit.
fn make_distinct<S: LoggedStack>(stacks: &mut [S]) {
    let mut taken = foldhash::HashSet::default();
    for (index, name) in stacks.iter_mut().map(S::name_mut).enumerate() {
        while !taken.insert(name.clone()) {
            *name = format!("{name}#{}", index + 1);
        }
    }
}

//! The uses of features found so far, and what the code around a use makes of it.

use foldhash::HashMap;

use crate::modules::compat::feature::{Feature, NoticedAt};
use crate::modules::compat::role::Applies;
use crate::modules::compat::{Cause, CauseKind, Compatibility, Versions};
use crate::modules::module::Location;

/// Past so many names for one feature, such as unknown functions, the rest count as repeats of the last.
const MAX_NAMES: usize = 20;

/// One use of a feature, with the releases on which it fails and those on which it may.
#[derive(Clone)]
pub struct Use {
    feature: &'static Feature,
    name: String,
    pub place: Location,
    pub applies: Applies,
    fails: Versions,
    may_fail: Versions,
}

/// A position in the list marks the uses that come after it: those inside the code that was walked since.
#[derive(Default)]
pub struct Uses(pub Vec<Use>);

impl Uses {
    pub fn add(&mut self, feature: &'static Feature, name: &str, place: Location, releases: &Versions) {
        let (mut fails, mut may_fail) = (feature.absent.and(releases), Versions::default());
        if matches!(feature.stage, NoticedAt::Suspect | NoticedAt::Unjudged) {
            std::mem::swap(&mut fails, &mut may_fail);
        }
        let name = if feature.description.contains("{}") { name.to_owned() } else { String::new() };
        self.0.push(Use { feature, name, place, applies: feature.applies, fails, may_fail });
    }

    pub fn mark(&self) -> usize {
        self.0.len()
    }

    fn since(&mut self, mark: usize) -> impl Iterator<Item = &mut Use> {
        self.0.iter_mut().skip(mark)
    }

    /// The releases that cannot work out the value of the code since `mark`.
    pub fn failing_values(&mut self, mark: usize) -> Versions {
        self.since(mark).filter(|it| it.feature.stage == NoticedAt::Value).map(|it| it.fails.clone()).collect()
    }

    /// On `releases`, the code since `mark` may not be needed.
    pub fn soften(&mut self, mark: usize, releases: &Versions) {
        for used in self.since(mark).filter(|it| it.feature.stage == NoticedAt::Value && !it.fails.is_empty()) {
            used.may_fail = used.may_fail.or(&used.fails.and(releases));
            used.fails = used.fails.without(releases);
        }
    }

    /// No value of the code since `mark` is ever needed.
    pub fn drop_values(&mut self, mark: usize) {
        self.retain(mark, |stage| stage != NoticedAt::Value);
    }

    /// The code since `mark` is read, but never used.
    pub fn drop_unless_loaded(&mut self, mark: usize) {
        self.retain(mark, |stage| stage == NoticedAt::Load);
    }

    fn retain(&mut self, mark: usize, keep: impl Fn(NoticedAt) -> bool) {
        self.0.extract_if(mark.., |it| !keep(it.feature.stage)).for_each(drop);
    }

    /// Leaves the releases that lack a block, whose uses lie between the marks, out of the uses inside it.
    pub fn excuse(&mut self, block: usize, inside: usize) {
        if self.mark() <= inside {
            return;
        }
        let own = self.since(block).take(inside - block).filter(|it| it.applies == Applies::Always);
        let lacking: Versions = own.map(|it| it.fails.clone()).collect();
        if !lacking.is_empty() {
            for used in self.since(inside) {
                used.fails = used.fails.without(&lacking);
            }
        }
    }

    /// The first few uses of each feature, which stand for the rest when the code is used many times over.
    pub fn into_distinct(mut self) -> Vec<Use> {
        let mut counts: HashMap<_, usize> = HashMap::default();
        self.0.retain(|used| {
            let count = counts.entry((used.feature.id, used.fails.is_empty())).or_default();
            *count += 1;
            *count <= MAX_NAMES
        });
        self.0
    }

    /// One cause for each feature and name, at its first use.
    pub fn into_causes(self) -> Vec<Cause> {
        let is_syntax = |feature: &Feature| feature.id == "modern-syntax";
        // What else a release lacks is of no interest if it cannot parse the module.
        let unparsed =
            self.0.iter().find(|used| is_syntax(used.feature)).map(|used| used.fails.clone()).unwrap_or_default();
        let mut groups: Vec<(Use, bool, Vec<Location>)> = Vec::new();
        let mut positions: HashMap<_, Vec<usize>> = HashMap::default();
        for used in self.0 {
            let is_certain = !used.fails.is_empty();
            let known = positions.entry((used.feature.id, used.applies, is_certain)).or_default();
            let same_name = known.iter().find(|index| groups[**index].0.name == used.name);
            match same_name.or(known.get(MAX_NAMES - 1)).and_then(|index| groups.get_mut(*index)) {
                Some((first, _, repeats)) => {
                    repeats.push(used.place.clone());
                    if (&first.fails, &first.may_fail) != (&used.fails, &used.may_fail) {
                        first.fails = first.fails.or(&used.fails);
                        first.may_fail = first.may_fail.or(&used.may_fail);
                    }
                }
                None => {
                    known.push(groups.len());
                    groups.push((used, is_certain, Vec::new()));
                }
            }
        }
        let causes = groups.into_iter().map(|(used, is_certain, repeats)| {
            let fails = if is_syntax(used.feature) { used.fails } else { used.fails.without(&unparsed) };
            let compatibility = match used.feature.stage {
                NoticedAt::Unjudged => Compatibility { unjudged: used.may_fail, ..Compatibility::default() },
                // Callers can use such a module, so no constraint is to be suggested for it.
                _ if used.applies == Applies::UnlessCalled => Compatibility {
                    unfit: Versions::default(),
                    ..Compatibility::of_code(fails, &used.feature.doubtful)
                },
                _ => Compatibility { suspect: used.may_fail, ..Compatibility::of_code(fails, &used.feature.doubtful) },
            };
            let reason = if is_certain { CauseKind::Feature } else { CauseKind::HiddenFeature };
            Cause {
                reason: reason(used.feature, used.name),
                place: used.place,
                repeats,
                applies: used.applies,
                compatibility,
            }
        });
        causes.filter(|cause| !cause.compatibility.is_clear()).collect()
    }
}

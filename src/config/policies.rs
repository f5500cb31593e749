//! The policy that really holds for each stack and module: the change's configuration, but no laxer than its base's.
//!
//! [`Settings`] gives no policy by itself. [`Policies::new`] needs a [`Baseline`], so no caller can forget the base.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::document::{Document, FailOn, Override, Values};
use super::home::Homes;
use super::{Policy, Settings, yaml};
use crate::basics::base::{Base, Baseline, Before};
use crate::basics::file;
use crate::basics::redact::PLACEHOLDER;

const DEFAULT_APPROVE_LABEL: &str = "tfcheck:allow-destroy";

/// The configuration before and after a change, ready to be resolved by name.
pub struct Policies<'a> {
    pub settings: &'a Settings,
    baseline: &'a Baseline,
    /// The configuration before the change, if the change edits or moves it. Folders that are merged give several.
    base: Vec<Document>,
    /// The change edits a file that was not valid, so that it cannot be held to it.
    pub base_is_invalid: bool,
    /// For each folder that files were moved to, the folders that they came from, relative to the checked one.
    former_folders: BTreeMap<String, BTreeSet<String>>,
    untraced: UntracedMoves,
    /// For the rest of a name after its folder, the strictest policy that it had in any folder that has vanished.
    of_vanished: Mutex<HashMap<String, Option<Policy>>>,
    homes: Homes<'a>,
}

/// The moves that git does not show. Folders are relative to the checked one.
#[derive(Default)]
pub struct UntracedMoves {
    /// Pairs of names, new and old, of which the first may hold the state of the second.
    pub by_state: Vec<(String, String)>,
    /// The folders of the stacks that are gone without a trace. Each may have become any of `touched`.
    pub vanished: BTreeSet<String>,
    /// The folders whose code the change adds or edits.
    pub touched: BTreeSet<String>,
}

impl<'a> Policies<'a> {
    pub fn new(settings: &'a Settings, baseline: &'a Baseline) -> Self {
        let homes = Homes::new(settings, baseline.known());
        let mut policies = Self {
            settings,
            baseline,
            base: Vec::new(),
            base_is_invalid: false,
            former_folders: BTreeMap::new(),
            untraced: UntracedMoves::default(),
            of_vanished: Mutex::default(),
            homes,
        };
        if let Some(base) = baseline.known() {
            policies.read_base(base);
            policies.follow_renames(base);
        }
        policies
    }

    /// Holds each stack that may have been moved to its former policy as well.
    pub fn follow_untraced(&mut self, mut moves: UntracedMoves) {
        self.follow_moves(std::mem::take(&mut moves.by_state));
        self.untraced = moves;
    }

    /// Holds the first folder of each pair to the policy of the second as well, as if it had been renamed from there.
    fn follow_moves(&mut self, moves: Vec<(String, String)>) {
        for (new, old) in moves.into_iter().filter(|(new, old)| new != old) {
            self.former_folders.entry(new).or_default().insert(old);
        }
    }

    /// Takes note of the folder that holds the file, for each name that a plan line gives.
    pub fn place_plans(&mut self, folders: HashMap<String, String>) {
        self.homes.of_files = folders;
    }

    /// Takes note of where a report says that the stack of a plan is, from the checked folder.
    pub fn place_reported(&self, name: &str, path: String) {
        self.homes.place_reported(name, path);
    }

    /// The lists of the change's overrides that hold for a name: first the certain one, then those that may.
    pub fn overrides_of(&self, name: &str) -> Vec<Vec<&Override>> {
        self.layers(self.head(), name)
    }

    /// The folder with the code of a plan, if that is known.
    pub fn folder_of(&self, name: &str) -> Option<String> {
        self.homes.of(name).folder
    }

    /// The policy for one plan name or module path.
    pub fn of(&self, name: &str) -> Policy {
        let mut policy = self.resolve(&self.settings.head, Some(name));
        for base in &self.base {
            policy = policy.stricter(self.resolve(base, Some(name)));
        }
        let renamed = self.strictest_before(self.former_names(name).into_iter());
        let touched = splits(name).filter(|(folder, _)| self.untraced.touched.contains(*folder));
        let vanished = touched.filter_map(|(_, rest)| self.strictest_of_vanished(rest));
        policy = renamed.into_iter().chain(vanished).fold(policy, Policy::stricter);
        // A report holds only the redacted name, which any override may have matched.
        if name.contains(PLACEHOLDER) || self.homes.reported(name).is_some_and(|path| path.contains(PLACEHOLDER)) {
            for document in self.base.iter().chain([&self.settings.head]) {
                policy = overrides(document).fold(policy, |all, entry| all.stricter(Policy::under(document, entry)));
            }
        }
        self.in_doubt(policy)
    }

    /// The policy where no override applies.
    pub fn default_policy(&self) -> Policy {
        let base = self.base.iter().map(|base| self.resolve(base, None));
        self.in_doubt(base.fold(self.resolve(&self.settings.head, None), Policy::stricter))
    }

    /// The policy that will hold once the change is merged.
    pub fn after_merge(&self, name: &str) -> Policy {
        self.resolve(&self.settings.head, Some(name))
    }

    /// The policy that the base's configuration alone gives, if the change edits the file.
    pub fn of_base(&self, name: &str) -> Option<Policy> {
        self.base.first().map(|base| self.resolve(base, Some(name)))
    }

    /// The configuration before and after a change that edits it.
    pub fn edit(&self) -> Option<(&Document, &Document)> {
        self.base.first().map(|base| (base, &self.settings.head))
    }

    /// The change's own configuration.
    pub fn head(&self) -> &Document {
        &self.settings.head
    }

    pub fn fail_on(&self) -> FailOn {
        let configured = self.base.iter().chain([self.head()]).map(|document| document.fail_on.unwrap_or_default());
        self.settings.fail_on.or(configured.max()).unwrap_or_default()
    }

    /// The base's, so that a change cannot approve itself by naming a label that it already has.
    pub fn approve_label(&self) -> &str {
        self.before_change()[0].approve_label.as_deref().unwrap_or(DEFAULT_APPROVE_LABEL)
    }

    /// The logins whose label counts, or `None` if anyone's does. The base's hold, so that nobody can add themselves.
    pub fn approvers(&self) -> Option<&[String]> {
        self.before_change()[0].approvers.as_deref().filter(|logins| !logins.is_empty())
    }

    /// The names that a stack or module had before the change moved its folder, or a folder above it.
    fn former_names(&self, name: &str) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for (folder, rest) in splits(name) {
            names.extend(self.former_folders.get(folder).into_iter().flatten().map(|former| format!("{former}{rest}")));
        }
        let of_checked = self.former_folders.get(".").into_iter().flatten().filter(|_| name != ".");
        // A file that is moved up into the checked folder says nothing of the stacks below it.
        names.extend(of_checked.filter(|former| former.starts_with("..")).map(|former| format!("{former}/{name}")));
        names
    }

    /// The strictest policy that any of these names had before the change.
    fn strictest_before(&self, names: impl Iterator<Item = String>) -> Option<Policy> {
        let policies = |name: String| self.before_change().iter().map(move |it| self.resolve(it, Some(&name)));
        names.flat_map(policies).reduce(Policy::stricter)
    }

    /// A change can move every stack at once, so this is worked out only for the first that asks.
    fn strictest_of_vanished(&self, rest: &str) -> Option<Policy> {
        let names = self.untraced.vanished.iter().map(|folder| format!("{folder}{rest}"));
        let mut known = self.of_vanished.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(rest.to_owned()).or_insert_with(|| self.strictest_before(names)).clone()
    }

    /// Never empty.
    fn before_change(&self) -> &[Document] {
        if self.base.is_empty() { std::slice::from_ref(self.head()) } else { &self.base }
    }

    /// Tightens a policy for what is not known about the base.
    fn in_doubt(&self, mut policy: Policy) -> Policy {
        match self.baseline {
            Baseline::Unknown(_) => policy.values = Values::Hide,
            // The stack may have been moved out from under any override.
            Baseline::Known(base) if base.is_list_cut => {
                // A file that is new here may have come from elsewhere, and have had masks that it now lacks.
                if base.files.get(&self.settings.config_path) == Some(&Before::Absent) && self.is_below_top() {
                    policy.values = Values::Hide;
                }
                for document in self.before_change() {
                    for entry in overrides(document) {
                        let other = Policy::under(document, entry);
                        let is_gate = self.fail_on() != FailOn::Never;
                        policy = if is_gate && self.lost_its_folder(entry) {
                            policy.stricter(other)
                        } else {
                            policy.no_more_revealing_than(other)
                        };
                    }
                }
            }
            Baseline::Known(_) | Baseline::None => {}
        }
        policy
    }

    /// Whether the configuration stands below the top of the repository, where a folder's rename can have put it.
    fn is_below_top(&self) -> bool {
        let folder = self.settings.config_path.parent();
        folder.and_then(file::repository_root).is_some_and(|root| Some(root) != folder)
    }

    fn lost_its_folder(&self, entry: &Override) -> bool {
        entry.paths.iter().any(|pattern| !self.settings.top.join(pattern.fixed_folder()).exists())
    }

    fn resolve(&self, document: &Document, name: Option<&str>) -> Policy {
        let layers = name.map(|name| self.layers(document, name)).unwrap_or_default();
        let policy = layers.iter().map(|overrides| Policy::layered(document, overrides)).reduce(Policy::stricter);
        policy.unwrap_or_else(|| Policy::of(document, None)).with_flags(&self.settings.matrices)
    }

    fn layers<'d>(&self, document: &'d Document, name: &str) -> Vec<Vec<&'d Override>> {
        if document.overrides.is_none() {
            return Vec::new();
        }
        let home = self.homes.of(name);
        let folder = home.folder.as_deref().unwrap_or(name);
        let mut layers = vec![document.overrides_in(folder, name)];
        layers.extend(home.guesses.iter().map(|guess| document.overrides_in(guess, name)));
        // A name that is no path, such as `prod`, means the same in a file above the checked folder.
        let as_written = document.overrides_in(folder, &document.checked_path(name));
        let is_new = |entry: &&Override| !layers[0].iter().any(|known| std::ptr::eq(*known, *entry));
        if as_written.iter().any(is_new) && !self.settings.dir.join(name).is_dir() {
            layers.push(as_written);
        }
        layers
    }

    fn read_base(&mut self, base: &Base) {
        let places = self.settings.places_with_destinations(base);
        if !places.keys().flatten().any(|path| base.files.contains_key(path)) && places.len() == 1 {
            return;
        }
        let content = |path: &Path| match base.files.get(path) {
            Some(Before::Content(bytes)) => Some(bytes.clone()),
            Some(Before::Absent | Before::Unread) => None,
            None => self.settings.boundary.read(path, yaml::MAX_BYTES).ok(),
        };
        for (paths, destination) in &places {
            let Some((path, bytes)) = paths.iter().find_map(|path| Some((path, content(path)?))) else { continue };
            let own = destination.or(path.parent()).filter(|_| !self.settings.is_config_given);
            match yaml::parse::<Document>(&bytes) {
                Ok(mut document) => {
                    document.set_folders(own.unwrap_or(&self.settings.dir), &self.settings.dir);
                    self.base.push(document);
                }
                Err(_) => self.base_is_invalid = true,
            }
        }
        if self.base.is_empty() && !self.base_is_invalid {
            self.base.push(Document::default());
        }
    }

    fn follow_renames(&mut self, base: &Base) {
        let folder = |path: &Path| file::relative(path.parent().unwrap_or(path), &self.settings.dir);
        self.follow_moves(base.renames.iter().map(|(new, old)| (folder(new), folder(old))).collect());
    }
}

/// Each folder on the way to a name, with the rest of the name. The last is the name itself.
fn splits(name: &str) -> impl Iterator<Item = (&str, &str)> {
    name.match_indices('/').map(|(slash, _)| slash).chain([name.len()]).map(|end| name.split_at(end))
}

fn overrides(document: &Document) -> impl Iterator<Item = &Override> {
    document.overrides.iter().flatten()
}

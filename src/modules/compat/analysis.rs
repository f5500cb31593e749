//! All that one folder's own files say, for every release, so that their trees can be dropped.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use indexmap::map::Entry;

use super::detect::{self, DetectionScope};
use super::feature::Feature;
use super::hosts::ProviderHosts;
use super::role::Applies;
use super::{Cause, CauseKind, Versions, constraints};
use crate::basics::prose;
use crate::basics::version::Engine;
use crate::modules::eval::Value;
use crate::modules::hcl::{Body, SyntaxFault};
use crate::modules::module::{Config, EngineView, File, FileSet, Location, Parsed, Syntax, UnitFiles};

/// Terraform 1.15 made a meta-argument of this name, which an older module may have as an input.
pub const IGNORE_DEPRECATIONS: &str = "ignore_nested_deprecations";

/// Past so many names that are declared twice, more findings tell nothing new.
const MAX_DUPLICATES: usize = 20;

/// What one folder's own files mean for each release of the engines.
#[derive(Default)]
pub struct Analysis {
    pub causes: Vec<Cause>,
    /// The addresses that only some releases see declared, with the releases that do not.
    pub undeclared: HashMap<String, Versions>,
    /// For the name of each call, the outputs that the code reads, with the releases that see it do so.
    pub outputs_read: HashMap<String, Vec<(String, Versions)>>,
    /// The releases that see none of the folder's files, since all are for OpenTofu.
    pub blind: Versions,
    /// Whether the module has a `provider` block without settings, which stands for one that its caller passes.
    pub has_empty_provider: bool,
    /// Whether the module has an input that is named like the meta-argument `ignore_nested_deprecations`.
    pub has_deprecations_input: bool,
    /// Whether any output of the module sets `ephemeral`.
    pub has_ephemeral_output: bool,
    /// For the name of a call, the first ephemeral output that only that call can make ephemeral.
    pub ephemeral_from_calls: HashMap<String, Location>,
    pub provider_hosts: ProviderHosts,
    /// The template and mock files that were read or looked for, and where symlinks lead.
    pub templates: Vec<PathBuf>,
}

/// The releases that read a set of files, or all of them for `None`.
pub fn readers(set: Option<FileSet>) -> Versions {
    match set {
        None => Versions::all(),
        Some(FileSet::Plain) => Feature::releases("tofu-file-extension").complement(),
        Some(FileSet::Tofu) => Feature::releases("tofu-file-extension"),
    }
}

impl Analysis {
    pub fn of(parsed: &Parsed) -> Self {
        let mut analysis = Self::default();
        if let Some(error) = &parsed.error {
            let why = format!("cannot be listed: {error}");
            analysis.causes.push(Cause::unseen(why, Location::unread(parsed.dir), &Versions::all()));
        }
        let undeclared = undeclared(&parsed.views);
        for view in &parsed.views {
            let releases = &readers(view.set);
            let scope = DetectionScope {
                files: parsed.files,
                dir: parsed.dir,
                config: &view.config,
                releases,
                undeclared: &undeclared,
            };
            analysis.examine_configuration(scope);
            if view.config.files.is_empty() && !parsed.unit.is_some_and(UnitFiles::has_source) {
                analysis.blind = analysis.blind.or(releases);
                analysis.causes.extend(without_files(scope, parsed.head()));
            }
            let releases = &releases.and(&Feature::releases("test-file"));
            for file in parsed.tests(view) {
                let found = detect::in_test(DetectionScope { releases, ..scope }, file);
                analysis.causes.extend(found.causes.into_iter().chain(unreadable(file, releases)).map(Cause::in_tests));
                analysis.templates.extend(found.templates);
            }
        }
        if let Some(unit) = parsed.unit {
            analysis.causes.extend(unit.constraint.iter().map(|(text, place)| constraints::of_unit(text, place)));
            analysis.causes.extend(unit.remote_state.iter().flat_map(|(state, place)| old_role_settings(state, place)));
            let unseen = |(why, place): &(String, Location)| Cause {
                applies: Applies::AsUnit,
                ..Cause::unseen(format!("cannot be read: {why}"), place.clone(), &Versions::all())
            };
            analysis.causes.extend(unit.unreadable.iter().map(unseen));
        }
        if parsed.views.len() > 1 {
            analysis.join_views();
        }
        Self { undeclared, ..analysis }
    }

    fn examine_configuration(&mut self, scope: DetectionScope) {
        let DetectionScope { config, releases, .. } = scope;
        let found = detect::in_configuration(scope);
        let mut causes = constraints::causes(config, releases);
        causes.extend(found.causes);
        causes.extend(config.files.iter().filter_map(|file| unreadable(file, releases)));
        causes.extend(duplicates(config, releases));
        // In a module that 0.11 cannot run either, its syntax is only a slip.
        let last_legacy = Feature::releases("legacy-syntax").listed().next_back();
        if causes.iter().any(|cause| last_legacy.is_some_and(|release| !cause.compatibility.supports(release)))
            || !last_legacy.is_some_and(|release| releases.contains(release))
        {
            causes.retain(|cause| cause.feature().is_none_or(|feature| feature.id != "legacy-syntax"));
            causes.extend(config.files.iter().filter_map(|file| match file.syntax {
                Syntax::Legacy(error) => Some(syntax_error(file, error, releases)),
                _ => None,
            }));
        }
        self.causes.extend(causes);
        self.provider_hosts.add(config);
        self.templates.extend(found.templates);
        self.has_ephemeral_output |= config.blocks("output").any(|(_, it)| it.body.attribute("ephemeral").is_some());
        for (call, place) in found.ephemeral_from_calls {
            self.ephemeral_from_calls.entry(call.to_owned()).or_insert(place);
        }
        let is_empty = |body: &Body| body.blocks.is_empty() && body.attributes.iter().all(|it| it.name == "alias");
        self.has_empty_provider |= config.blocks("provider").any(|(_, block)| is_empty(&block.body));
        self.has_deprecations_input |= !config.parts(("variable", IGNORE_DEPRECATIONS, "")).is_empty();
        for (call, outputs) in found.outputs_read {
            let read = outputs.into_iter().map(|output| (format!("output.{output}"), releases.clone()));
            self.outputs_read.entry(call.to_owned()).or_default().extend(read);
        }
    }

    /// Makes one cause of what both views found in a file that they share.
    fn join_views(&mut self) {
        let mut joined: IndexMap<_, Cause> = IndexMap::new();
        for cause in std::mem::take(&mut self.causes) {
            let key = (cause.place.source.path.clone(), cause.place.offset, cause.applies, cause.description());
            match joined.entry(key) {
                Entry::Occupied(mut first) => first.get_mut().compatibility.add(&cause.compatibility),
                Entry::Vacant(place) => {
                    place.insert(cause);
                }
            }
        }
        self.causes = joined.into_values().collect();
    }
}

/// Terragrunt keeps or renames some settings of `remote_state`, but hands those of the role to the engine as they are.
fn old_role_settings(state: &Value, place: &Location) -> Vec<Cause> {
    let (Some("s3"), Value::Object(settings)) = (state.get("backend").as_text(), state.get("config")) else {
        return Vec::new();
    };
    let cause = |name: &String| {
        let feature =
            Feature::of_backend_argument("s3", name).iter().find(|it| it.id.starts_with("s3-top-level-role"))?;
        let cause = Cause::certain(CauseKind::Feature(feature, name.clone()), place.clone(), &feature.absent);
        Some(Cause { applies: Applies::AsUnit, ..cause })
    };
    let is_set =
        |value: &Value| value.outcomes().all(|it| matches!(it, Value::Text(_) | Value::Partial(_) | Value::Number(_)));
    settings.iter().filter(|(_, value)| is_set(value)).filter_map(|(name, _)| cause(name)).collect()
}

/// The causes for releases that see no file in the folder. `head` is the start of the files that others see.
fn without_files(scope: DetectionScope, head: Option<Location>) -> Vec<Cause> {
    let empty = Feature::named("module-without-files").map(|feature| {
        let (reason, absent) = (CauseKind::Feature(feature, String::new()), feature.absent.and(scope.releases));
        Cause { applies: feature.applies, ..Cause::certain(reason, Location::unread(scope.dir), &absent) }
    });
    let hidden = head.map(|place| {
        let why = format!("is in a module that has only files for {} 1.8 and later", Engine::OpenTofu);
        Cause { applies: Applies::InPlace, ..Cause::certain(CauseKind::Mistake(why), place, scope.releases) }
    });
    empty.into_iter().chain(hidden).collect()
}

fn unreadable(file: &File, releases: &Versions) -> Option<Cause> {
    match file.syntax {
        Syntax::Invalid(error) => Some(syntax_error(file, error, releases)),
        Syntax::Unread(why) => Some(Cause::unseen(format!("cannot be read: {why}"), file.source.at(0), releases)),
        Syntax::EitherDialect | Syntax::Modern(_) | Syntax::Legacy(_) => None,
    }
}

fn syntax_error(file: &File, error: crate::modules::hcl::Error, releases: &Versions) -> Cause {
    let (why, place) = (format!("does not parse: {}", error.fault), file.source.at(error.offset));
    match error.fault {
        SyntaxFault::TooDeep => Cause::unseen(why, place, releases),
        _ => Cause::certain(CauseKind::Unreadable(why), place, releases),
    }
}

fn duplicates(config: &Config, releases: &Versions) -> Vec<Cause> {
    let mut seen = HashSet::default();
    let repeated = config.declarations().filter(|(address, _)| !seen.insert(*address));
    let cause = |(address, place)| {
        let why = format!("declares {} a second time", prose::code(detect::address(address)));
        Cause::certain(CauseKind::Mistake(why), place, releases)
    };
    repeated.take(MAX_DUPLICATES).map(cause).collect()
}

/// A name that no engine sees is left alone: a tool such as Terragrunt may generate the file that declares it.
fn undeclared(views: &[EngineView]) -> HashMap<String, Versions> {
    let [plain, tofu] = views else { return HashMap::default() };
    let (plain_releases, tofu_releases) = (&readers(plain.set), &readers(tofu.set));
    if views
        .iter()
        .flat_map(|view| &view.config.files)
        .any(|it| matches!(it.syntax, Syntax::Invalid(_) | Syntax::Unread(_)))
    {
        return HashMap::default();
    }
    let [plain, tofu] =
        [plain, tofu].map(|it| it.config.declarations().map(|(address, _)| address).collect::<HashSet<_>>());
    let for_plain = tofu.difference(&plain).map(|address| (address, plain_releases));
    let for_tofu = plain.difference(&tofu).map(|address| (address, tofu_releases));
    for_plain.chain(for_tofu).map(|(address, releases)| (detect::address(*address), releases.clone())).collect()
}

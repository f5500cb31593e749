//! All that one folder's own files say, for every release, so that their trees can be dropped.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::cause::Applies;
use super::detect::{self, Scope};
use super::feature::Feature;
use super::{Cause, Reason, Versions, constraints};
use crate::hcl::Fault;
use crate::module::{Call, Config, File, FileSet, Files, Folder, Location, Purpose, Syntax};
use crate::prose;
use crate::version::Engine;

/// Past so many names that are declared twice, more findings tell nothing new.
const MAX_DUPLICATES: usize = 20;

#[derive(Default)]
pub struct Analysis {
    pub causes: Vec<Cause>,
    pub calls: Vec<SeenCall>,
    /// The addresses that only some releases see declared, with the releases that do not.
    pub undeclared: HashMap<String, Versions>,
    pub looks_like_root: bool,
    /// The `terraform` block, or else the first file. `None` if the folder holds no module.
    pub head: Option<Location>,
    /// Every file that was read or looked for, and where symlinks lead.
    pub inputs: Vec<PathBuf>,
}

pub struct SeenCall {
    pub call: Call,
    /// Those that read the file with the call.
    pub releases: Versions,
    pub applies: Applies,
}

impl Analysis {
    pub fn of(files: Files, dir: &Path) -> Self {
        let mut analysis = Self::default();
        match Folder::read(files, dir) {
            Ok(folder) => {
                analysis.looks_like_root = folder.has_terragrunt;
                folder.with_files(|parsed| analysis.examine(files, dir, parsed));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => {
                let why = format!("cannot be listed: {error}");
                analysis.causes.push(Cause::unseen(why, Location::unread(dir), &Versions::all()));
                analysis.head = Some(Location::unread(dir));
            }
        }
        analysis
    }

    fn examine(&mut self, files: Files, dir: &Path, parsed: &[File]) {
        let views = if parsed.iter().any(|file| file.name.is_tofu) {
            let tofu = Feature::releases("tofu-file-extension");
            vec![(FileSet::Plain, tofu.complement()), (FileSet::Tofu, tofu)]
        } else {
            vec![(FileSet::Plain, Versions::all())]
        };
        let configs: Vec<_> =
            views.iter().map(|(set, _)| Config::new(parsed.iter().filter(|it| it.is_in(*set)))).collect();
        let releases: Vec<&Versions> = views.iter().map(|(_, releases)| releases).collect();
        self.undeclared = undeclared(&configs, &releases);
        self.inputs
            .extend(parsed.iter().flat_map(|file| [file.source.path.clone(), file.source.real_path().to_owned()]));
        let terraform = configs.iter().find_map(|config| config.blocks("terraform").next());
        let first = configs.iter().find_map(|config| config.files.first());
        self.head = terraform.map(|(file, block)| file.source.at(block.span.start)).or(first.map(|it| it.source.at(0)));
        for ((set, releases), config) in views.iter().zip(&configs) {
            let scope = Scope { files, dir, config, releases, undeclared: &self.undeclared.clone() };
            self.examine_configuration(scope);
            let releases = &releases.and(&Feature::releases("test-file"));
            for file in parsed.iter().filter(|file| file.is_in(*set) && file.name.purpose == Purpose::Test) {
                let found = detect::in_test(Scope { releases, ..scope }, file);
                self.causes.extend(found.into_iter().chain(unreadable(file, releases)).map(Cause::in_tests));
                let seen = |call| SeenCall { call, releases: releases.clone(), applies: Applies::InPlace };
                self.calls.extend(Call::in_test(file).into_iter().map(seen));
            }
        }
        if views.len() > 1 {
            self.join_views();
        }
    }

    fn examine_configuration(&mut self, scope: Scope) {
        let Scope { config, releases, .. } = scope;
        let found = detect::in_configuration(scope);
        let mut causes = constraints::causes(config, releases);
        causes.extend(found.causes);
        causes.extend(config.files.iter().filter_map(|file| unreadable(file, releases)));
        causes.extend(duplicates(config, releases));
        if config.files.is_empty() {
            causes.extend(self.without_files(scope));
        }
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
        self.inputs.extend(found.templates);
        self.looks_like_root |= config.is_root();
        for mut call in Call::all(config) {
            let outputs = found.outputs_read.get(call.name.as_str()).into_iter().flatten();
            call.needs.extend(outputs.map(|output| format!("output.{output}")));
            self.calls.push(SeenCall { call, releases: releases.clone(), applies: Applies::Always });
        }
    }

    fn without_files(&self, scope: Scope) -> Vec<Cause> {
        let empty = Feature::named("module-without-files").map(|feature| {
            let (reason, absent) = (Reason::Feature(feature, String::new()), feature.absent.and(scope.releases));
            Cause { applies: feature.applies, ..Cause::certain(reason, Location::unread(scope.dir), &absent) }
        });
        let hidden = self.head.clone().map(|place| {
            let why = format!("is in a module that has only files for {} 1.8 and later", Engine::OpenTofu);
            Cause { applies: Applies::InPlace, ..Cause::certain(Reason::Mistake(why), place, scope.releases) }
        });
        empty.into_iter().chain(hidden).collect()
    }

    /// Makes one cause of what both views found in a file that they share.
    fn join_views(&mut self) {
        let mut joined: Vec<Cause> = Vec::new();
        let mut positions = HashMap::default();
        for cause in std::mem::take(&mut self.causes) {
            let key = (cause.place.source.path.clone(), cause.place.offset, cause.applies, cause.description());
            let position = *positions.entry(key).or_insert(joined.len());
            match joined.get_mut(position) {
                Some(first) => {
                    first.compatibility = [first.compatibility.clone(), cause.compatibility].into_iter().collect()
                }
                None => joined.push(cause),
            }
        }
        self.causes = joined;
    }
}

fn unreadable(file: &File, releases: &Versions) -> Option<Cause> {
    match file.syntax {
        Syntax::Invalid(error) => Some(syntax_error(file, error, releases)),
        Syntax::Unread(why) => Some(Cause::unseen(format!("cannot be read: {why}"), file.source.at(0), releases)),
        Syntax::EitherDialect | Syntax::Modern(_) | Syntax::Legacy(_) => None,
    }
}

fn syntax_error(file: &File, error: crate::hcl::Error, releases: &Versions) -> Cause {
    let (why, place) = (format!("does not parse: {}", error.fault), file.source.at(error.offset));
    match error.fault {
        Fault::TooDeep => Cause::unseen(why, place, releases),
        _ => Cause::certain(Reason::Unreadable(why), place, releases),
    }
}

fn duplicates(config: &Config, releases: &Versions) -> Vec<Cause> {
    let mut seen = HashSet::default();
    let repeated = config.declarations().filter(|(address, _)| !seen.insert(*address));
    let cause = |(address, place)| {
        let why = format!("declares {} a second time", prose::code(detect::address(address)));
        Cause::certain(Reason::Mistake(why), place, releases)
    };
    repeated.take(MAX_DUPLICATES).map(cause).collect()
}

/// A name that no engine sees is left alone: a tool such as Terragrunt may generate the file that declares it.
fn undeclared(configs: &[Config], releases: &[&Versions]) -> HashMap<String, Versions> {
    let ([plain, tofu], [plain_releases, tofu_releases]) = (configs, releases) else { return HashMap::default() };
    if configs.iter().flat_map(|it| &it.files).any(|it| matches!(it.syntax, Syntax::Invalid(_) | Syntax::Unread(_))) {
        return HashMap::default();
    }
    let [plain, tofu] = [plain, tofu].map(|it| it.declarations().map(|(address, _)| address).collect::<HashSet<_>>());
    let for_plain = tofu.difference(&plain).map(|address| (address, plain_releases));
    let for_tofu = plain.difference(&tofu).map(|address| (address, tofu_releases));
    for_plain.chain(for_tofu).map(|(address, releases)| (detect::address(*address), (*releases).clone())).collect()
}

//! The calls that a module makes to others.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::{Config, File, FilePurpose, FileSet, Location};
use crate::basics::module_source::ModuleSource;
use crate::modules::hcl::Attribute;

/// A `module` block in the code or in a test file, or the `source` of a Terragrunt unit.
#[derive(Clone, Debug)]
pub struct Call {
    /// The block's label. It is empty for a call from a test or a unit.
    pub name: String,
    pub target: Target,
    /// Where the `source` argument stands.
    pub place: Location,
    /// The names of the block's arguments, `source` and the other meta-arguments included, or of a unit's inputs.
    pub arguments: Vec<String>,
    /// Whether the block has a `version` whose value the code does not hold.
    pub has_unknown_version: bool,
    /// Whether a test file makes the call, to run the module as a root.
    pub from_test: bool,
    /// The only set of files that holds the call, if Terraform and OpenTofu differ on it.
    pub seen_in: Option<FileSet>,
    /// It is set for the source of a Terragrunt unit, which runs as the root together with the unit's files.
    pub overlay: Option<Overlay>,
}

/// Where a call leads, as far as its `source` tells.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// A path from the caller's folder, with forward slashes.
    Local(String),
    /// A local path that holds only while variables keep their defaults.
    Default(String),
    /// A registry address or a URL, with the `version` argument.
    Remote { source: String, version: Option<String> },
    /// The source depends on a value that the code does not hold.
    Computed,
}

/// What Terragrunt lays over the module that a unit names as its source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Overlay {
    /// The names of the files that take the place of the source's files of the same name.
    pub(super) files: Vec<PathBuf>,
    /// Whether an override file sets `required_version`, which replaces the source's constraints.
    pub replaces_constraints: bool,
}

impl Overlay {
    /// Whether the unit writes over this file of its source.
    pub fn replaces(&self, path: &Path) -> bool {
        self.files.iter().any(|name| path.ends_with(name))
    }
}

impl Call {
    /// The calls in a module's code, with overrides applied.
    pub fn all<'a>(config: &Config<'a>) -> Vec<Self> {
        let declared = config.blocks("module").filter(|(file, _)| file.name.purpose == FilePurpose::Primary);
        let calls = declared.filter_map(|(_, block)| {
            let header = ("module", block.label(0), "");
            let (file, source) = config.argument(header, "source")?;
            let version = config.argument(header, "version").map(|(_, version)| version);
            let arguments = block.body.attributes.iter().map(|argument| argument.name.to_owned()).collect();
            Some(Self { arguments, ..Self::new(config, block.label(0), file, source, version) })
        });
        calls.collect()
    }

    /// The modules that the runs of a test file load in place of the tested one.
    pub fn in_test<'a>(file: &'a File<'a>) -> Vec<Self> {
        let blocks = file.body.blocks_named("run").flat_map(|run| run.body.blocks_named("module"));
        let sources =
            blocks.filter_map(|block| Some((block.body.attribute("source")?, block.body.attribute("version"))));
        sources
            .map(|(source, version)| Self {
                from_test: true,
                ..Self::new(&Config::default(), "", file, source, version)
            })
            .collect()
    }

    pub(super) fn of_unit(target: Target, place: Location, overlay: Overlay) -> Self {
        Self {
            name: String::new(),
            target,
            place,
            arguments: Vec::new(),
            has_unknown_version: false,
            from_test: false,
            seen_in: None,
            overlay: Some(overlay),
        }
    }

    /// Makes one call of each that both sets of files hold.
    pub(super) fn join_views(calls: Vec<Self>) -> Vec<Self> {
        let mut joined = IndexMap::new();
        for call in calls {
            let key = (call.place.source.path.clone(), call.place.offset, call.target.clone());
            joined.entry(key).and_modify(|first: &mut Self| first.seen_in = None).or_insert(call);
        }
        joined.into_values().collect()
    }

    fn new<'a>(
        config: &Config<'a>,
        name: &str,
        file: &File,
        source: &'a Attribute<'a>,
        version: Option<&'a Attribute<'a>>,
    ) -> Self {
        let fixed = config.fixed_text(&source.value);
        let text = |attribute: &'a Attribute<'a>| config.default_value(&attribute.value).into_text();
        let target = match fixed.clone().or_else(|| text(source)) {
            None => Target::Computed,
            Some(source) if !is_local(&source) => Target::Remote { source, version: version.and_then(text) },
            Some(path) if fixed.is_some() => Target::Local(path.replace('\\', "/")),
            Some(path) => Target::Default(path.replace('\\', "/")),
        };
        let place = file.source.spanning(source.span);
        let has_unknown_version = version.is_some_and(|version| !config.default_value(&version.value).is_primitive());
        Self {
            name: name.to_owned(),
            target,
            place,
            arguments: Vec::new(),
            has_unknown_version,
            from_test: false,
            seen_in: None,
            overlay: None,
        }
    }

    /// The source as a report shows it: without the credentials that a URL can carry.
    pub fn shown_source(&self) -> String {
        let Target::Remote { source, .. } = &self.target else {
            return if self.overlay.is_some() {
                "terraform.source".to_owned()
            } else {
                format!("module.{}", self.name)
            };
        };
        let ModuleSource { source, version, .. } = ModuleSource::new(&self.name, source, None);
        version.map_or_else(|| source.clone(), |version| format!("{source}?ref={version}"))
    }
}

fn is_local(source: &str) -> bool {
    ["./", "../", ".\\", "..\\"].iter().any(|start| source.starts_with(start)) || source == "." || source == ".."
}

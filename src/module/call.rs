//! The calls that a module makes to others.

use super::{Config, File, Location, Purpose};
use crate::hcl::{Attribute, Constant};
use crate::plan::ModuleSource;

#[derive(Clone, Debug)]
pub struct Call {
    pub name: String,
    pub target: Target,
    /// Of the `source` argument.
    pub place: Location,
    /// The addresses that the caller counts on in the child, such as `var.name` and `output.id`.
    pub needs: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Target {
    /// A path from the caller's folder, with forward slashes.
    Local(String),
    /// A local path that holds only while variables keep their defaults.
    Default(String),
    Remote {
        source: String,
        version: Option<String>,
    },
    /// The source alone does not tell.
    Computed,
}

impl Call {
    pub fn all<'a>(config: &Config<'a>) -> Vec<Self> {
        let declared = config.blocks("module").filter(|(file, _)| file.name.purpose == Purpose::Primary);
        let calls = declared.filter_map(|(_, block)| {
            let header = ("module", block.label(0), "");
            let (file, source) = config.argument(header, "source")?;
            let version = config.argument(header, "version").map(|(_, version)| version);
            let needs = block.body.attributes.iter().map(|input| format!("var.{}", input.name)).collect();
            Some(Self { needs, ..Self::new(config, block.label(0), file, source, version) })
        });
        calls.collect()
    }

    /// The modules that the runs of a test file load in place of the tested one.
    pub fn in_test<'a>(file: &'a File<'a>) -> Vec<Self> {
        let blocks = file.body.blocks_named("run").flat_map(|run| run.body.blocks_named("module"));
        let sources = blocks.filter_map(|block| block.body.attribute("source"));
        sources.map(|source| Self::new(&Config::default(), "", file, source, None)).collect()
    }

    fn new<'a>(
        config: &Config<'a>,
        name: &str,
        file: &File,
        source: &'a Attribute<'a>,
        version: Option<&'a Attribute<'a>>,
    ) -> Self {
        let fixed = config.constant(&source.value).and_then(Constant::into_text);
        let text = |attribute: &'a Attribute<'a>| config.default_value(&attribute.value)?.into_text();
        let target = match fixed.clone().or_else(|| text(source)) {
            None => Target::Computed,
            Some(source) if !is_local(&source) => Target::Remote { source, version: version.and_then(text) },
            Some(path) if fixed.is_some() => Target::Local(path.replace('\\', "/")),
            Some(path) => Target::Default(path.replace('\\', "/")),
        };
        Self { name: name.to_owned(), target, place: file.source.at(source.span.start), needs: Vec::new() }
    }

    /// The source as a report shows it: without the credentials that a URL can carry.
    pub fn shown_source(&self) -> String {
        let Target::Remote { source, .. } = &self.target else { return format!("module.{}", self.name) };
        let ModuleSource { source, version, .. } = ModuleSource::new(&self.name, source, None);
        version.map_or_else(|| source.clone(), |version| format!("{source}?ref={version}"))
    }
}

fn is_local(source: &str) -> bool {
    ["./", "../", ".\\", "..\\"].iter().any(|start| source.starts_with(start)) || source == "." || source == ".."
}

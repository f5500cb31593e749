//! The files of the version managers tfenv, tofuenv, tenv, asdf and mise.

use std::path::Path;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::{Pin, PinScope, Text};
use crate::basics::version::Engine;
use crate::modules::module::{Files, Location};

/// What one file sets one engine to.
pub struct PinnedVersion {
    pub engine: Engine,
    /// `None` for something that moves, such as `latest`. That still hides the pins in the folders above.
    pub pin: Option<Pin>,
}

/// The settings of the version managers' files in one folder.
pub fn settings(files: Files, folder: &Path) -> Vec<PinnedVersion> {
    let read = |name: &str| Text::read(files, &folder.join(name));
    let mut settings = Vec::new();
    for (name, engine) in [(".terraform-version", Engine::Terraform), (".opentofu-version", Engine::OpenTofu)] {
        if let Some(text) = read(name)
            && let Some((number, line)) = lines(&text).next()
        {
            settings.push(PinnedVersion::new(engine, line, text.at_line(number)));
        }
    }
    if let Some(text) = read(".tool-versions") {
        settings.extend(in_tool_versions(&text));
    }
    for text in ["mise.toml", ".mise.toml"].into_iter().filter_map(read) {
        settings.extend(in_mise_toml(&text));
    }
    settings
}

impl PinnedVersion {
    fn new(engine: Engine, version: &str, place: Location) -> Self {
        Self { engine, pin: Pin::new(engine, version.trim(), place, PinScope::Below) }
    }
}

fn in_tool_versions(text: &Text) -> impl Iterator<Item = PinnedVersion> {
    lines(text).filter_map(|(number, line)| {
        let mut words = line.split_whitespace();
        let (tool, version) = (words.next()?, words.next()?);
        Some(PinnedVersion::new(engine(tool)?, version, text.at_line(number)))
    })
}

/// A slip in one part of the file does not hide the tools that the parser can still read.
pub fn in_mise_toml(text: &Text) -> Vec<PinnedVersion> {
    let (document, _errors) = DeTable::parse_recoverable(&text.content);
    let tools = document.get_ref().get("tools").and_then(|tools| tools.get_ref().as_table());
    let setting = |(tool, value): (&Spanned<DeString>, &Spanned<DeValue>)| {
        let engine = engine(tool.get_ref())?;
        let version = first_version(value)?;
        let written = version.get_ref().as_str().or_else(|| text.content.get(version.span()))?;
        Some(PinnedVersion::new(engine, written, text.source.at(version.span().start)))
    };
    tools.into_iter().flatten().filter_map(setting).collect()
}

/// A tool's value is a version, a table with a `version`, or a list of either, whose first item is the one that runs.
fn first_version<'v, 't>(value: &'v Spanned<DeValue<'t>>) -> Option<&'v Spanned<DeValue<'t>>> {
    match value.get_ref() {
        DeValue::Array(items) => first_version(items.first()?),
        DeValue::Table(table) => table.get("version").or_else(|| table.get("prefix")),
        _ => Some(value),
    }
}

/// mise also names a tool by where it comes from, as in `aqua:hashicorp/terraform`.
fn engine(tool: &str) -> Option<Engine> {
    let name = tool.rsplit([':', '/']).next()?;
    Engine::ALL.into_iter().find(|engine| engine.id() == name || engine.command() == name)
}

/// The lines that hold something, each with its number and without its comment.
fn lines(text: &Text) -> impl Iterator<Item = (usize, &str)> {
    let uncommented = text.content.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    (1..).zip(uncommented).filter(|(_, line)| !line.is_empty())
}

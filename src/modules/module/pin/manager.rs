//! The files of the version managers tfenv, tofuenv, tenv, asdf and mise.

use std::path::Path;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::{Pin, PinScope, Text};
use crate::basics::version::{Engine, Version};
use crate::modules::module::{Files, Location};

/// The files that hold the version of one tool and nothing else.
const VERSION_FILES: [(&str, PinnedTool); 3] = [
    (".terraform-version", PinnedTool::Engine(Engine::Terraform)),
    (".opentofu-version", PinnedTool::Engine(Engine::OpenTofu)),
    (".terragrunt-version", PinnedTool::Terragrunt),
];
const ASDF_FILE: &str = ".tool-versions";
const MISE_FILES: [&str; 2] = ["mise.toml", ".mise.toml"];

/// A program whose version a plan depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PinnedTool {
    Engine(Engine),
    Terragrunt,
}

/// Whether a file of this name is a version manager's.
pub fn is_pin_file(path: &Path) -> bool {
    VERSION_FILES.iter().map(|(name, _)| name).chain([&ASDF_FILE]).chain(&MISE_FILES).any(|name| path.ends_with(name))
}

/// What one file sets one tool to.
pub struct PinnedVersion {
    pub tool: PinnedTool,
    /// The version as it is written.
    pub text: String,
    /// `None` for Terragrunt, and for something that moves, such as `latest`. That still hides the pins above it.
    pub pin: Option<Pin>,
}

/// The settings of the version managers' files in one folder.
pub fn settings(files: Files, folder: &Path) -> Vec<PinnedVersion> {
    let read = |name: &str| Text::read(files, &folder.join(name));
    let mut settings = Vec::new();
    for (name, tool) in VERSION_FILES {
        if let Some(text) = read(name)
            && let Some((number, line)) = lines(&text).next()
        {
            settings.push(PinnedVersion::new(tool, line, text.at_line(number)));
        }
    }
    if let Some(text) = read(ASDF_FILE) {
        settings.extend(in_tool_versions(&text));
    }
    for text in MISE_FILES.into_iter().filter_map(read) {
        settings.extend(in_mise_toml(&text));
    }
    settings
}

/// The version to install for the folder `dir`, such as `1.10.5` or `1.10`. It is `None` if the nearest file that sets
/// the tool names something that moves, or if there is none in the repository.
pub fn pinned_version(files: Files, dir: &Path, tool: PinnedTool) -> Option<String> {
    let top = crate::basics::file::repository_root(dir).unwrap_or(Path::new(""));
    let mut folders = dir.ancestors().take_while(|folder| folder.starts_with(top));
    let nearest = folders.find_map(|folder| settings(files, folder).into_iter().find(|it| it.tool == tool))?;
    let version = nearest.text.trim_start_matches("prefix:").trim_start_matches(['=', 'v']).trim_end_matches(".x");
    version.parse::<Version>().is_ok().then(|| version.to_owned())
}

impl PinnedVersion {
    fn new(tool: PinnedTool, version: &str, place: Location) -> Self {
        let pin = match tool {
            PinnedTool::Engine(engine) => Pin::new(engine, version.trim(), place, PinScope::Below),
            PinnedTool::Terragrunt => None,
        };
        Self { tool, text: version.trim().to_owned(), pin }
    }
}

fn in_tool_versions(text: &Text) -> impl Iterator<Item = PinnedVersion> {
    lines(text).filter_map(|(number, line)| {
        let mut words = line.split_whitespace();
        let (tool, version) = (words.next()?, words.next()?);
        Some(PinnedVersion::new(tool_named(tool)?, version, text.at_line(number)))
    })
}

/// A slip in one part of the file does not hide the tools that the parser can still read.
pub fn in_mise_toml(text: &Text) -> Vec<PinnedVersion> {
    let (document, _errors) = DeTable::parse_recoverable(&text.content);
    let tools = document.get_ref().get("tools").and_then(|tools| tools.get_ref().as_table());
    let setting = |(tool, value): (&Spanned<DeString>, &Spanned<DeValue>)| {
        let tool = tool_named(tool.get_ref())?;
        let version = first_version(value)?;
        let written = version.get_ref().as_str().or_else(|| text.content.get(version.span()))?;
        Some(PinnedVersion::new(tool, written, text.source.at(version.span().start)))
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
fn tool_named(tool: &str) -> Option<PinnedTool> {
    let name = tool.rsplit([':', '/']).next()?;
    let engine = Engine::ALL.into_iter().find(|engine| engine.id() == name || engine.command() == name);
    engine.map(PinnedTool::Engine).or((name == "terragrunt").then_some(PinnedTool::Terragrunt))
}

/// The lines that hold something, each with its number and without its comment.
fn lines(text: &Text) -> impl Iterator<Item = (usize, &str)> {
    let uncommented = text.content.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    (1..).zip(uncommented).filter(|(_, line)| !line.is_empty())
}

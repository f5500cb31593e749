//! The files of tfenv, tofuenv, tenv, asdf and mise.

use std::path::Path;

use super::{Line, Pin, Reach, first_value, lines};
use crate::module::Files;
use crate::version::Engine;

/// An engine without a pin is set to something that moves, which still hides the pins in folders above.
pub fn pins(files: Files, folder: &Path) -> Vec<(Engine, Option<Pin>)> {
    let mut pins = Vec::new();
    let mut add = |engine: Engine, text: &str, line: &Line| {
        pins.push((engine, Pin::new(engine, text.trim(), line.place.clone(), Reach::Below)));
    };
    for (name, engine) in [(".terraform-version", Engine::Terraform), (".opentofu-version", Engine::OpenTofu)] {
        if let Some(line) = lines(files, &folder.join(name)).first() {
            add(engine, &line.text, line);
        }
    }
    for line in lines(files, &folder.join(".tool-versions")) {
        let mut words = line.text.split_whitespace();
        if let (Some(engine), Some(version)) = (words.next().and_then(engine), words.next()) {
            add(engine, version, &line);
        }
    }
    for name in ["mise.toml", ".mise.toml"] {
        let mut table = String::new();
        for line in lines(files, &folder.join(name)) {
            if let Some(header) = line.text.trim().strip_prefix('[') {
                table = header.trim_end_matches(']').trim().to_owned();
            } else if let Some((engine, version)) = mise_tool(&table, &line.text) {
                add(engine, version, &line);
            }
        }
    }
    pins
}

fn mise_tool<'a>(table: &str, line: &'a str) -> Option<(Engine, &'a str)> {
    let (key, value) = line.split_once('=')?;
    let path = format!("{table}.{}", key.trim());
    let tool = path.trim_start_matches('.').strip_prefix("tools.")?.trim_end_matches(".version");
    let value = match value.trim_start().strip_prefix('{') {
        Some(inline) => inline.split_once("version")?.1.split_once('=')?.1,
        None => value,
    };
    Some((engine(first_value(tool))?, first_value(value)))
}

/// mise also names a tool by where it comes from, as in `aqua:hashicorp/terraform`.
fn engine(tool: &str) -> Option<Engine> {
    let name = tool.rsplit([':', '/']).next()?;
    Engine::ALL.into_iter().find(|engine| engine.id() == name || engine.command() == name)
}

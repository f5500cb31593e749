//! Rewrites a root module and its children, so that some `terraform_remote_state` blocks give planned outputs.
//!
//! An override file points each such block at a private state that holds the known outputs, so that their types and
//! the block's `defaults` work as they will in earnest. A state cannot hold an unknown value, so a local value adds
//! those, and the references to the block go to it. One block can read another stack in each of its instances. So each
//! module is told its own address, and looks the instance up in a table.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::bytes::Regex;
use serde_json::Value;

use super::edits::{Edits, for_each_expression};
use super::mirror::Mirror;
use super::outputs::{PlannedOutputs, quoted};
use crate::basics::file::{Boundary, tidy};
use crate::modules::hcl::{Expr, ExpressionKind, Step};
use crate::modules::module::{Config, File, Files, Folder};
use crate::stacks::{InstanceKey, StateRead};

/// How the name of each file that is added to a module starts. Override files are merged in the order of their names.
pub const GENERATED: &str = "zz_tfcheck";
const DATA_SOURCE: &str = "terraform_remote_state";

static REFERENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\bdata\s*\.\s*terraform_remote_state\s*\.\s*([\w-]+)").ok());

/// What one module's folder needs.
#[derive(Default)]
struct Work<'a> {
    /// The names of the blocks that read planned outputs.
    reads: BTreeSet<&'a str>,
    /// Those of them whose outputs are not all in a state.
    open_reads: BTreeSet<&'a str>,
    /// The names of the calls that lead to such a block.
    calls: BTreeSet<&'a str>,
}

/// The planned outputs as lists in HCL. The first item of the last two is for a read that stays as it is.
struct Tables {
    patterns: String,
    configs: String,
    additions: String,
}

/// Copies the stack in `dir`, which `init` has been run for in `private`, and gives the copy's folder.
pub fn copy_root(dir: &Path, private: &Path, reads: &[(&StateRead, &PlannedOutputs)]) -> Result<PathBuf> {
    let folders = module_folders(dir, private);
    let mut work: BTreeMap<&PathBuf, Work> = folders.values().map(|folder| (folder, Work::default())).collect();
    let (mut patterns, mut configs, mut additions) = (Vec::new(), Vec::new(), vec!["{}".to_owned()]);
    for (index, (read, outputs)) in reads.iter().enumerate() {
        let names: Vec<&str> = read.calls.iter().map(|(name, _)| name.as_str()).collect();
        let addition = outputs.beyond_state();
        for depth in 0..=names.len() {
            let folder =
                folders.get(&names[..depth].join(".")).context("a module that reads a state is not installed")?;
            let work = work.entry(folder).or_default();
            match names.get(depth) {
                Some(call) => drop(work.calls.insert(call)),
                None => {
                    work.reads.insert(&read.name);
                    work.open_reads.extend(addition.as_ref().map(|_| read.name.as_str()));
                }
            }
        }
        let state = private.join(format!("upstream-{index}.json"));
        fs::write(&state, outputs.state())?;
        patterns.push(quoted(&pattern_of(read)));
        configs.push(format!("{{path = {}}}", quoted(&state.to_string_lossy())));
        additions.push(addition.unwrap_or_else(|| "{}".to_owned()));
    }
    let tables = Tables { patterns: patterns.join(", "), configs: configs.join(", "), additions: additions.join(", ") };
    let mut mirror = Mirror::new(private)?;
    for (folder, work) in work {
        Folder::read(Files::head(&Boundary::Anywhere), folder)?.with_files(|files| {
            let config = Config::new(files.iter());
            let edits: Vec<Edits> =
                config.files.iter().map(|file| edits_of(file, &config, &work, dir, &mirror)).collect();
            for (file, edits) in config.files.iter().zip(&edits) {
                if let Some(text) = edits.whole() {
                    mirror.put(file.source.path.clone(), text);
                }
            }
            if !work.reads.is_empty() || !work.calls.is_empty() {
                let overrides = overrides(&config, &edits, &work, &tables);
                mirror.put(folder.join(format!("{GENERATED}_override.tf")), overrides);
                mirror
                    .put(folder.join(format!("{GENERATED}.tf")), declarations(&config, &work, &tables, folder == dir));
            }
        });
    }
    Ok(mirror.build(dir, &[])?)
}

/// The folder of each module in the checkout, by the names of the calls that lead to it.
fn module_folders(dir: &Path, private: &Path) -> BTreeMap<String, PathBuf> {
    let listed = fs::read(private.join("data/modules/modules.json")).unwrap_or_default();
    let listed: Value = serde_json::from_slice(&listed).unwrap_or_default();
    let entry = |it: &Value| Some((it["Key"].as_str()?.to_owned(), tidy(&dir.join(it["Dir"].as_str()?))));
    let all = listed["Modules"].as_array().into_iter().flatten().filter_map(entry);
    all.filter(|(_, folder)| !folder.starts_with(private)).chain([(String::new(), dir.to_owned())]).collect()
}

/// A regular expression for the address that `position_of` builds for the read.
fn pattern_of(read: &StateRead) -> String {
    let step = |(name, key): (&String, &InstanceKey)| {
        let key = match key {
            InstanceKey::Single => String::new(),
            InstanceKey::Index(index) => index.to_string(),
            InstanceKey::Key(key) => regex::escape(key),
            InstanceKey::Unknown => ".*".to_owned(),
        };
        format!(r"{}\[{key}\]", regex::escape(name))
    };
    let steps = read.calls.iter().map(|(name, key)| (name, key)).chain([(&read.name, &read.key)]);
    format!("^{}$", steps.map(step).collect::<String>())
}

/// The address of one instance of a block as HCL. `key` is an interpolation, or empty.
fn address_of(name: &str, key: &str) -> String {
    format!("\"${{local.tfcheck_module}}{name}[{key}]\"")
}

/// The position of one instance of a read in the tables, as HCL.
fn position_of(name: &str, key: &str) -> String {
    let address = address_of(name, key);
    format!("concat([for i, p in local.tfcheck_patterns : i + 1 if length(regexall(p, {address})) > 0], [0])[0]")
}

/// The interpolation that gives the key of a block's instance inside the block.
fn own_key<'a>(config: &Config<'a>, header: (&'a str, &'a str, &'a str)) -> &'static str {
    let keys = [("count", "${count.index}"), ("for_each", "${each.key}")];
    keys.into_iter().find(|(name, _)| config.argument(header, name).is_some()).map_or("", |(_, key)| key)
}

fn overrides<'a>(config: &Config<'a>, edits: &[Edits], work: &Work<'a>, tables: &Tables) -> String {
    let mut text = String::new();
    for call in &work.calls {
        let address = address_of(call, own_key(config, ("module", call, "")));
        text += &format!("module \"{call}\" {{\n  tfcheck_module = {address}\n}}\n");
    }
    for name in &work.reads {
        let header = ("data", DATA_SOURCE, *name);
        let written = |argument| {
            let (file, attribute) = config.argument(header, argument)?;
            let edits = &edits[config.files.iter().position(|other| std::ptr::eq(*other, file))?];
            Some(
                String::from_utf8_lossy(&edits.part(attribute.value.span.start..attribute.value.span.end)).into_owned(),
            )
        };
        let position = position_of(name, own_key(config, header));
        text += &format!("data \"{DATA_SOURCE}\" \"{name}\" {{\n");
        let first = format!("min({position}, 1)");
        let choices =
            [("backend", "\"local\"", &first), ("workspace", "null", &first), ("config", &tables.configs, &position)];
        for (argument, others, position) in choices {
            let own = written(argument).unwrap_or_else(|| "null".to_owned());
            text += &format!("  {argument} = [\n{own}\n, {others}][{position}]\n");
        }
        text += "}\n";
    }
    text
}

fn declarations<'a>(config: &Config<'a>, work: &Work<'a>, tables: &Tables, is_root: bool) -> String {
    let mut text = match is_root {
        true => "locals {\n  tfcheck_module = \"\"\n",
        false => {
            "variable \"tfcheck_module\" {\n  default = \"?\"\n}\nlocals {\n  tfcheck_module = var.tfcheck_module\n"
        }
    }
    .to_owned();
    text += &format!("  tfcheck_patterns = [{}]\n  tfcheck_additions = [{}]\n", tables.patterns, tables.additions);
    for name in &work.open_reads {
        let block = format!("data.{DATA_SOURCE}.{name}");
        let instance = |it: &str, key| {
            let kept = ["backend", "config", "defaults", "workspace"].map(|field| format!("{field} = {it}.{field}, "));
            let addition = format!("local.tfcheck_additions[{}]", position_of(name, key));
            format!("{{{}outputs = merge({it}.outputs, {addition})}}", kept.concat())
        };
        let value = match own_key(config, ("data", DATA_SOURCE, name)) {
            "" => instance(&block, ""),
            "${count.index}" => format!("[for key, it in {block} : {}]", instance("it", "${key}")),
            _ => format!("{{for key, it in {block} : key => {}}}", instance("it", "${key}")),
        };
        text += &format!("  tfcheck_read_{name} = {value}\n");
    }
    text + "}\n"
}

/// No edit adds a line, so the engine's errors still name the user's lines.
fn edits_of<'a>(file: &'a File<'a>, config: &Config<'a>, work: &Work, dir: &Path, mirror: &Mirror) -> Edits<'a> {
    let mut edits = Edits::of(&file.source.bytes);
    let mut starts = BTreeSet::new();
    // The offsets inside a JSON string are not exact.
    if !file.name.is_json {
        for_each_expression(&file.body, "depends_on", &mut |expr| match (&expr.kind, expr.as_reference()) {
            (_, Some(("data", _))) => drop(starts.insert(expr.span.start)),
            (_, Some(("path", [Step::Attribute("cwd")]))) => {
                edits.replace(expr.span.start..expr.span.end, format!("({})", quoted(&dir.to_string_lossy())));
            }
            (ExpressionKind::Call(call), _) if call.name == "abspath" => edits.wrap(expr.span, mirror.to_real()),
            // `lookup` gives an unknown value if any entry is unknown, and so would blur the outputs that are known.
            (ExpressionKind::Call(call), _) if call.name == "lookup" && !work.open_reads.is_empty() => {
                if let [object, _, _] = &call.arguments[..]
                    && is_all_outputs(object, config, 0)
                {
                    edits.replace(expr.span.start..object.span.start, "[for it in [[");
                    edits.replace(expr.span.end - 1..expr.span.end, "]] : merge({(it[1]) = it[2]}, it[0])[it[1]]][0]");
                }
            }
            _ => {}
        });
    }
    for found in REFERENCE.iter().flat_map(|reference| reference.captures_iter(&file.source.bytes)) {
        let (range, name) = (found.get_match().range(), String::from_utf8_lossy(&found[1]));
        if work.open_reads.contains(&*name) && (file.name.is_json || starts.contains(&range.start)) {
            edits.replace(range, format!("local.tfcheck_read_{name}"));
        }
    }
    edits
}

/// Whether an expression is the `outputs` of a read, perhaps by way of a few local values.
fn is_all_outputs(expr: &Expr, config: &Config, depth: usize) -> bool {
    match expr.unwrapped().as_reference() {
        Some(("data", [Step::Attribute(DATA_SOURCE), _, Step::Attribute("outputs")])) => true,
        Some(("data", [Step::Attribute(DATA_SOURCE), _, Step::Index(_), Step::Attribute("outputs")])) => true,
        Some(("local", [Step::Attribute(name)])) if depth < 8 => {
            config.local(name).is_some_and(|value| is_all_outputs(value, config, depth + 1))
        }
        _ => false,
    }
}

//! Gives each finding about a plan its place in the checkout, if the stack's code is there.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::basics::file;
use crate::basics::finding::Finding;
use crate::config::Settings;
use crate::modules::module::{Call, Config, FilePurpose, Files, Folder, Location, Target};
use crate::plans::Address;

/// Points each finding at its resource's block. `file_folders` has the folder of each plan's file, by the plan's name.
pub fn in_checkout(
    findings: &mut [Finding],
    settings: &Settings,
    file_folders: &std::collections::HashMap<String, PathBuf>,
) {
    let mut locator = Locator { settings, modules: HashMap::default() };
    for finding in findings.iter_mut().filter(|finding| finding.span.is_none()) {
        let Some(name) = &finding.plan else { continue };
        let named = settings.dir.join(name);
        // The plan of a workspace is named after the stack's folder and then the workspace.
        let of_workspace = named.parent().filter(|parent| name.contains('/') && parent.is_dir());
        let of_file = file_folders.get(name).map(PathBuf::as_path);
        let folder = if named.is_dir() { Some(named.as_path()) } else { of_workspace.or(of_file) };
        if let Some(folder) = folder {
            locator.locate(finding, folder);
        }
    }
}

/// Gives each finding the place that a report's finding about the same resource has. That job had the checkout.
pub fn as_reported(findings: &mut [Finding], reported: &[Finding]) {
    let placed = reported.iter().filter(|finding| finding.address.is_some() && finding.span.is_some());
    let by_resource: HashMap<_, &Finding> = placed.map(|it| ((it.plan.clone(), it.address.clone()), it)).collect();
    for finding in findings.iter_mut().filter(|finding| finding.file.is_none()) {
        if let Some(known) = by_resource.get(&(finding.plan.clone(), finding.address.clone())) {
            finding.file.clone_from(&known.file);
            finding.line = known.line;
            finding.span = known.span;
        }
    }
}

/// Finds the blocks that addresses stand for. Each folder is read once, and only if a finding leads to it.
struct Locator<'a> {
    settings: &'a Settings,
    modules: HashMap<PathBuf, Blocks>,
}

/// The blocks of one module.
#[derive(Default)]
struct Blocks {
    /// The header of each resource, data source and call, by its address without an instance key.
    headers: HashMap<String, Location>,
    /// The folder of each local child, by the name of its call.
    children: HashMap<String, PathBuf>,
}

impl Locator<'_> {
    /// `folder` is the one in which the finding's stack was planned.
    fn locate(&mut self, finding: &mut Finding, folder: &Path) {
        let Settings { dir, boundary, .. } = self.settings;
        if let Some(name) = &mut finding.file {
            // An engine names files from the folder that it ran in.
            let path = folder.join(&*name);
            if let Ok(real) = boundary.check(&path).and_then(|()| path.canonicalize()) {
                *name = file::relative(&real, dir);
            }
        } else if let Some(address) = finding.address.as_deref().map(Address::new)
            && let Some(block) = self.block_of(&address, folder)
        {
            let span = block.span();
            finding.file = Some(file::relative(&block.source.path, dir));
            finding.line = Some(span.start.line);
            finding.span = Some(span);
        }
    }

    /// The resource's own block or, if it is in a remote module, the call that leads there.
    fn block_of(&mut self, address: &Address, root: &Path) -> Option<Location> {
        let names: Vec<&str> = address.steps().map(|step| step.name).collect();
        let mut rest = &names[..];
        let mut folder = root.to_owned();
        while let ["module", call, inside @ ..] = rest {
            let blocks = self.blocks_in(&folder);
            match blocks.children.get(*call) {
                Some(child) if !inside.is_empty() => folder = child.clone(),
                _ => return blocks.headers.get(&format!("module.{call}")).cloned(),
            }
            rest = inside;
        }
        self.blocks_in(&folder).headers.get(&rest.join(".")).cloned()
    }

    fn blocks_in(&mut self, dir: &Path) -> &Blocks {
        let files = Files::head(&self.settings.boundary);
        self.modules.entry(dir.to_owned()).or_insert_with(|| Blocks::read(files, dir).unwrap_or_default())
    }
}

impl Blocks {
    fn read(files: Files, dir: &Path) -> Option<Self> {
        let dir = files.folder(dir).ok()?;
        let mut blocks = Self::default();
        Folder::read(files, &dir).ok()?.with_files(|parsed| {
            let config = Config::new(parsed.iter().filter(|file| file.name.purpose == FilePurpose::Primary));
            for (kind, prefix) in [("resource", ""), ("data", "data."), ("module", "module.")] {
                for (file, block) in config.blocks(kind) {
                    let address = format!("{prefix}{}", block.labels.join("."));
                    blocks.headers.entry(address).or_insert_with(|| file.source.at(block.span.start));
                }
            }
            for call in Call::all(&config) {
                if let Target::Local(path) | Target::Default(path) = &call.target
                    && let Ok(child) = files.folder(&dir.join(path))
                {
                    blocks.children.insert(call.name, child);
                }
            }
        });
        Some(blocks)
    }
}

//! The remote modules that `init` left in `.terraform/modules`.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::Deserialize;

use super::Files;
use crate::basics::version::{Constraint, Version};

/// The copies that `init` made, by the caller's folder and the call's name, so that every module that reaches a call finds them.
#[derive(Default)]
pub struct Installed(HashMap<(PathBuf, String), Vec<InstalledEntry>>);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<InstalledEntry>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct InstalledEntry {
    /// The names of the calls from the root, joined by dots.
    key: String,
    source: String,
    version: String,
    dir: PathBuf,
}

impl Installed {
    /// A manifest that is missing or damaged leaves its calls unchecked.
    pub fn read(files: Files, roots: &[PathBuf]) -> Self {
        let mut installed = Self::default();
        for root in roots {
            let Ok(source) = files.read(&root.join(".terraform/modules/modules.json")) else { continue };
            let Ok(manifest) = serde_json::from_slice::<Manifest>(&source.bytes) else { continue };
            let folder =
                |record: &InstalledEntry| files.folder(&root.join(record.dir.to_str()?.replace('\\', "/"))).ok();
            let mut folders: HashMap<&str, PathBuf> =
                manifest.modules.iter().filter_map(|record| Some((record.key.as_str(), folder(record)?))).collect();
            folders.insert("", root.clone());
            for record in &manifest.modules {
                let (parent, name) = record.key.rsplit_once('.').unwrap_or(("", &record.key));
                if let (Some(caller), Some(dir)) = (folders.get(parent), folders.get(record.key.as_str())) {
                    let copies = installed.0.entry((caller.clone(), name.to_owned())).or_default();
                    copies.push(InstalledEntry { dir: dir.clone(), ..record.clone() });
                }
            }
        }
        installed
    }

    /// The folder of a call's copy. There is none if the copy is left over from another source or version.
    pub fn find(&self, caller: &Path, name: &str, source: &str, version: Option<&str>) -> Option<&Path> {
        let constraint = version.and_then(|text| text.parse::<Constraint>().ok());
        let is_current = |record: &&InstalledEntry| {
            let admitted = match (&constraint, record.version.parse::<Version>()) {
                (Some(constraint), Ok(version)) => constraint.admits(&version),
                _ => true,
            };
            admitted && words(&record.source).eq(words(source))
        };
        let copies = self.0.get(&(caller.to_owned(), name.to_owned()))?;
        copies.iter().find(is_current).map(|record| record.dir.as_path())
    }
}

/// What is left of a source without the parts that `init` adds when it records one.
fn words(source: &str) -> impl Iterator<Item = String> {
    const ADDED: [&str; 6] = ["git", "https", "ssh", "file", "registry.terraform.io", "registry.opentofu.org"];
    let words = source.split([':', '/', '@', '?']).map(|word| word.trim_end_matches(".git").to_lowercase());
    words
        .flat_map(|word| word.split("%2f").map(str::to_owned).collect::<Vec<_>>())
        .filter(|word| !word.is_empty() && !ADDED.contains(&word.as_str()))
}

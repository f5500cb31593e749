//! Reads a root module's dependency lock file.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use super::lock_form;
use super::requirements::source_address;
use super::version::ProviderVersion;
use crate::basics::version::{Engine, Version};
use crate::modules::hcl::{self, Dialect};
use crate::modules::module::{Files, LOCK_FILE, Location, SourceFile};

/// What one lock file holds. It is empty if there is no such file.
#[derive(Debug, Default)]
pub struct Lock {
    /// The locked version of each provider, by its source address.
    pub providers: BTreeMap<String, Locked>,
    /// Where the file is damaged, and the words for that, such as "does not parse".
    pub fault: Option<(Location, String)>,
}

/// The release of one provider that `init` installs.
#[derive(Debug)]
pub struct Locked {
    pub version: Version,
    /// The engine whose registry the entry names. Any other registry counts for Terraform.
    pub engine: Engine,
    pub location: Location,
}

impl Lock {
    pub fn read(files: Files, dir: &Path) -> Self {
        let path = dir.join(LOCK_FILE);
        match files.read(&path) {
            Ok(source) => Self::parse(&source),
            Err(error) if error.kind() == ErrorKind::NotFound => Self::default(),
            Err(error) => Self::damaged(Location::unread(&path), format!("cannot be read: {error}")),
        }
    }

    pub fn parse(source: &Arc<SourceFile>) -> Self {
        let body = match hcl::parse(&source.bytes, Dialect::Modern) {
            Ok(body) => body,
            Err(error) => return Self::damaged(source.at(error.offset), format!("does not parse: {}", error.fault)),
        };
        let mut entries = Vec::new();
        for block in body.blocks_named("provider") {
            let is_tofu = block.label(0).starts_with("registry.opentofu.org/");
            let engine = if is_tofu { Engine::OpenTofu } else { Engine::Terraform };
            let attribute = block.body.attribute("version");
            let location = source.at(attribute.map_or(block.span, |attribute| attribute.span).start);
            match attribute.and_then(|attribute| attribute.value.as_text()?.parse().ok()) {
                Some(version) => entries.push((source_address(block.label(0)), Locked { version, engine, location })),
                None => return Self::damaged(location, "gives a provider no valid `version`".to_owned()),
            }
        }
        // A file that both engines have written can list a provider for each registry. The newer release is kept.
        entries.sort_by(|(_, a), (_, b)| a.version.cmp(&b.version));
        // What such a file locks is still plain, so the other checks go on.
        let fault = lock_form::fault(&body).map(|(offset, why)| (source.at(offset), why));
        let mut lock = Self { fault, ..Self::default() };
        lock.providers.extend(entries);
        lock
    }

    fn damaged(location: Location, why: String) -> Self {
        Self { fault: Some((location, why)), ..Self::default() }
    }
}

impl Locked {
    /// It is `None` for a prerelease, about which nothing is known.
    pub fn stable(&self) -> Option<ProviderVersion> {
        (!self.version.is_prerelease()).then(|| ProviderVersion::of(&self.version))
    }
}

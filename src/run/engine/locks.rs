//! What a stack's lock file vouches for, and what its `init` may have to download.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::{fs, io};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::digest::{Context, SHA256, digest};

use crate::modules::hcl::{self, Block, Dialect, ExpressionKind};
use crate::modules::module::{FileName, LOCK_FILE};

/// The checksums that a lock file has for each `HOST/NAMESPACE/TYPE/VERSION`.
pub type LockedChecksums = BTreeMap<PathBuf, Vec<String>>;

/// The `h1:` checksum of a lock file: a digest of the sorted list of each file's digest and name.
pub fn checksum(package: &Path) -> io::Result<String> {
    let mut lines = BTreeMap::new();
    for entry in ignore::WalkBuilder::new(package).standard_filters(false).build() {
        let path = entry.map_err(io::Error::other)?.into_path();
        if path.is_file() {
            let (mut file, mut hasher) =
                (io::BufReader::with_capacity(1 << 20, fs::File::open(&path)?), Context::new(&SHA256));
            while let chunk @ [_, ..] = file.fill_buf()? {
                hasher.update(chunk);
                let length = chunk.len();
                file.consume(length);
            }
            let sum: String = hasher.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
            let name = crate::basics::file::relative(&path, package);
            lines.insert(name.clone(), format!("{sum}  {name}\n"));
        }
    }
    Ok(format!("h1:{}", BASE64_STANDARD.encode(digest(&SHA256, lines.into_values().collect::<String>().as_bytes()))))
}

/// `None` if the folder has no lock file.
pub fn locked(dir: &Path) -> Option<LockedChecksums> {
    let bytes = fs::read(dir.join(LOCK_FILE)).ok()?;
    let body = hcl::parse(&bytes, Dialect::Modern).unwrap_or_default();
    let entry = |block: &Block| {
        let release = Path::new(block.label(0)).join(block.body.attribute("version")?.value.as_text()?);
        let hashes = match block.body.attribute("hashes").map(|hashes| &hashes.value.kind) {
            Some(ExpressionKind::Tuple(items)) => {
                items.iter().filter_map(|it| Some(it.as_text()?.to_owned())).collect()
            }
            _ => Vec::new(),
        };
        Some((release, hashes))
    };
    Some(body.blocks_named("provider").filter_map(entry).collect())
}

/// A name for each thing that may make `init` download a provider. It is only a guess where there is no lock file, and
/// a wrong one costs a download.
pub fn wants(dir: &Path) -> Vec<String> {
    if let Some(locked) = locked(dir) {
        return locked.keys().map(|release| release.display().to_string()).collect();
    }
    let files = dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut wanted = Vec::new();
    for path in files.filter(|path| FileName::of(path).is_some() || path.ends_with("terragrunt.hcl")) {
        let bytes = fs::read(&path).unwrap_or_default();
        let written =
            |span: hcl::ByteRange| String::from_utf8_lossy(bytes.get(span.start..span.end).unwrap_or_default());
        for block in hcl::parse(&bytes, Dialect::Modern).unwrap_or_default().blocks {
            let required = block.body.blocks_named("required_providers").flat_map(|it| &it.body.attributes);
            wanted.extend(required.map(|provider| written(provider.span).into_owned()));
            match block.name {
                "module" | "terraform" if block.body.attribute("source").is_some() => {
                    wanted.push("a module".to_owned())
                }
                "include" => wanted.push("a module".to_owned()),
                "resource" | "data" | "ephemeral" | "provider" => {
                    wanted.extend(
                        block.label(0).split('_').next().filter(|name| *name != "terraform").map(str::to_owned),
                    );
                }
                _ => {}
            }
        }
    }
    wanted
}

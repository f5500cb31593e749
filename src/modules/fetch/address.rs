//! Module sources in the forms that Terraform takes.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use regex::Regex;

use crate::basics::module_source::{ModuleSource, without_credentials};

const PUBLIC_REGISTRY: &str = "registry.terraform.io";

/// A remote module's source, taken apart.
#[derive(Debug, PartialEq, Eq)]
pub struct RemoteSource {
    pub origin: Origin,
    /// The module's folder inside the package, from `//dir`.
    pub folder: String,
}

/// Where a package comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Git {
        url: String,
        reference: Option<String>,
    },
    Archive {
        url: String,
        format: ArchiveFormat,
    },
    /// A plain URL, whose answer names the real source.
    Pointer {
        url: String,
    },
    /// `module` is `namespace/name/system`, and `version` may be a constraint.
    Registry {
        host: String,
        module: String,
        version: Option<String>,
    },
}

/// The kinds of archive that tfcheck unpacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArchiveFormat {
    TarGz,
    Tar,
    Zip,
}

/// The query of a source, without its `?`.
#[derive(Clone, Copy)]
struct Query<'a>(&'a str);

impl RemoteSource {
    /// A source as a user types it, where a registry address may end in `@VERSION`.
    pub fn parse(source: &str) -> Result<Self> {
        let (is_git, rest) = source.strip_prefix("git::").map_or((false, source), |rest| (true, rest));
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        let query = Query(query);
        let (location, folder) = split_folder(location);
        ensure!(!location.starts_with('-'), "a source cannot start with a dash");
        let scheme = location.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
        if let [host @ ("github.com" | "bitbucket.org"), owner, name, inside @ ..] =
            &location.split('/').collect::<Vec<_>>()[..]
        {
            let parts: Vec<&str> = inside.iter().copied().chain([folder]).filter(|part| !part.is_empty()).collect();
            let url = format!("https://{host}/{owner}/{}.git", name.trim_end_matches(".git"));
            return Ok(Self::git(url, &parts.join("/"), query));
        }
        match scheme.as_deref() {
            _ if is_git || SCP.is_match(location) => Ok(Self::git(location.to_owned(), folder, query)),
            Some("https" | "http") => Self::http(location, folder, query),
            Some("ssh" | "git" | "file" | "git+ssh") => Ok(Self::git(location.to_owned(), folder, query)),
            Some(_) => bail!("tfcheck fetches only from registries, git and HTTP"),
            None => Self::registry(location, folder, query.get("version").or_else(|| query.get("ref"))),
        }
    }

    /// The `source` and `version` of a module call.
    pub fn of_call(source: &str, version: Option<&str>) -> Result<Self> {
        let mut address = Self::parse(source)?;
        if let Origin::Git { url, .. } = &address.origin {
            ensure!(!url.starts_with('.'), "a git source must be a URL, and not a relative path");
        }
        if let (Origin::Registry { version: wanted, .. }, Some(version)) = (&mut address.origin, version) {
            *wanted = Some(version.to_owned());
        }
        Ok(address)
    }

    /// A source that a registry or a plain URL points to.
    pub fn of_pointer(source: &str) -> Result<Self> {
        match Self::parse(source) {
            Ok(address) if !matches!(address.origin, Origin::Registry { .. }) => Ok(address),
            _ => bail!("it is kept at {}, which is neither git nor an archive", without_credentials(source)),
        }
    }

    /// A plain URL, read as that of a git repository.
    pub fn of_repository(url: &str) -> Self {
        let (location, query) = url.split_once('?').unwrap_or((url, ""));
        Self::git(location.to_owned(), "", Query(query))
    }

    /// The canonical path of the module's folder. It starts from `main`, and must stay inside `package`.
    pub fn folder_in(&self, main: &Path, package: &Path) -> Result<PathBuf> {
        let mut folder = main.to_owned();
        for name in self.folder.split('/') {
            // `*` stands for the one folder that an archive wraps its files in.
            let inside = match name.strip_suffix('*') {
                Some(start) => {
                    let entries = folder.read_dir()?.flatten();
                    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(start));
                    named.map(|entry| entry.path()).filter(|path| path.is_dir()).min()
                }
                None => Some(folder.join(name)).filter(|path| path.is_dir()),
            };
            folder = inside.with_context(|| format!("the package has no folder {}", self.folder))?.canonicalize()?;
            ensure!(folder.starts_with(package), "the folder after // leads outside the package");
        }
        Ok(folder)
    }

    fn git(url: String, folder: &str, query: Query) -> Self {
        // People also write the folder after the ref.
        let reference = query.get("ref");
        let (reference, late_folder) = reference.as_deref().map(split_folder).unzip();
        let folder = [folder, late_folder.unwrap_or_default()].concat();
        Self { origin: Origin::Git { url, reference: reference.map(str::to_owned) }, folder }
    }

    fn http(location: &str, folder: &str, query: Query) -> Result<Self> {
        let name = query.get("archive").map_or_else(|| location.to_owned(), |ending| format!(".{ending}"));
        let unsupported = [".bz2", ".tbz2", ".xz", ".txz", ".zst", ".tzst"].into_iter().find(|it| name.ends_with(it));
        if let Some(ending) = unsupported {
            bail!("tfcheck unpacks zip, tar and tar.gz archives, but not {ending}");
        }
        let kept = query.without(&["archive", "checksum"]);
        let url = if kept.is_empty() { location.to_owned() } else { format!("{location}?{kept}") };
        let origin = match ArchiveFormat::of(&name) {
            Some(format) => Origin::Archive { url, format },
            None if location.ends_with(".git") => return Ok(Self::git(location.to_owned(), folder, query)),
            None => Origin::Pointer { url },
        };
        Ok(Self { origin, folder: folder.to_owned() })
    }

    fn registry(location: &str, folder: &str, version: Option<String>) -> Result<Self> {
        let (folder, late_version) =
            folder.split_once('@').map_or((folder, None), |(folder, version)| (folder, Some(version)));
        let Some(parts) = REGISTRY.captures(location) else {
            bail!(
                "it is no folder here, no git URL, and no registry address such as terraform-aws-modules/vpc/aws@5.0.0"
            );
        };
        let text = |name| parts.name(name).map(|part| part.as_str());
        let origin = Origin::Registry {
            host: text("host").unwrap_or(PUBLIC_REGISTRY).to_lowercase(),
            module: text("module").unwrap_or_default().to_owned(),
            version: text("version").or(late_version).map(str::to_owned).or(version),
        };
        Ok(Self { origin, folder: folder.to_owned() })
    }
}

impl ArchiveFormat {
    fn of(name: &str) -> Option<Self> {
        let endings = [(".tar.gz", Self::TarGz), (".tgz", Self::TarGz), (".tar", Self::Tar), (".zip", Self::Zip)];
        endings.into_iter().find_map(|(ending, format)| name.ends_with(ending).then_some(format))
    }
}

impl Origin {
    /// The package as a report names it, without credentials.
    pub fn name(&self) -> String {
        let (source, version) = match self {
            Self::Git { url, reference } => (url.clone(), reference.as_deref()),
            Self::Archive { url, .. } | Self::Pointer { url } => (url.clone(), None),
            Self::Registry { host, module, version } if host == PUBLIC_REGISTRY => (module.clone(), version.as_deref()),
            Self::Registry { host, module, version } => (format!("{host}/{module}"), version.as_deref()),
        };
        let ModuleSource { source, version, .. } = ModuleSource::new("", &source, version);
        let source = source.split_once("://").map_or(source.as_str(), |(_, rest)| rest).trim_end_matches(".git");
        version.map_or_else(|| source.to_owned(), |version| format!("{source}@{version}"))
    }
}

impl Query<'_> {
    fn get(self, name: &str) -> Option<String> {
        let value = self.0.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
        Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
    }

    fn without(self, names: &[&str]) -> String {
        let is_kept = |pair: &&str| !pair.is_empty() && !names.contains(&pair.split('=').next().unwrap_or_default());
        self.0.split('&').filter(is_kept).collect::<Vec<_>>().join("&")
    }
}

macro_rules! pattern {
    ($name:ident, $pattern:literal) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("the pattern is fixed"));
    };
}

pattern!(SCP, r"^[\w.-]+@[\w.-]+:");
pattern!(
    REGISTRY,
    r"^(?:(?<host>localhost|\w[\w-]*[.:][\w.:-]+)/)?(?<module>\w[\w-]*/\w[\w-]*/[0-9a-zA-Z]+)(?:@(?<version>.+))?$"
);

fn split_folder(location: &str) -> (&str, &str) {
    let start = location.find("://").map_or(0, |scheme| scheme + 3);
    match location[start..].find("//") {
        Some(offset) => (&location[..start + offset], &location[start + offset + 2..]),
        None => (location, ""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn git(url: &str, reference: Option<&str>) -> Origin {
        Origin::Git { url: url.into(), reference: reference.map(Into::into) }
    }

    fn registry(host: &str, version: Option<&str>) -> Origin {
        Origin::Registry { host: host.into(), module: "acme/vpc/aws".into(), version: version.map(Into::into) }
    }

    #[test]
    fn reads_terraforms_forms() {
        let archive = |url: &str, format| Origin::Archive { url: url.into(), format };
        for (source, origin, folder) in [
            ("git::https://example.com/a.git//m/x?ref=v1", git("https://example.com/a.git", Some("v1")), "m/x"),
            ("https://example.com/a.git?depth=1&ref=a%2Fb//m", git("https://example.com/a.git", Some("a/b")), "m"),
            ("git::ssh://git@example.com/a.git", git("ssh://git@example.com/a.git", None), ""),
            ("git@example.com:acme/a.git//m", git("git@example.com:acme/a.git", None), "m"),
            ("git::file:///srv/a//m", git("file:///srv/a", None), "m"),
            ("github.com/acme/a?ref=main", git("https://github.com/acme/a.git", Some("main")), ""),
            ("github.com/acme/a/modules/x", git("https://github.com/acme/a.git", None), "modules/x"),
            ("https://example.com/a.zip//m", archive("https://example.com/a.zip", ArchiveFormat::Zip), "m"),
            (
                "https://example.com/a//*?archive=tar.gz&sig=1",
                archive("https://example.com/a?sig=1", ArchiveFormat::TarGz),
                "*",
            ),
            ("https://example.com/vpc//m?a=1", Origin::Pointer { url: "https://example.com/vpc?a=1".into() }, "m"),
            ("acme/vpc/aws", registry(PUBLIC_REGISTRY, None), ""),
            ("acme/vpc/aws//modules/x@~> 5.0", registry(PUBLIC_REGISTRY, Some("~> 5.0")), "modules/x"),
            ("App.example.com/acme/vpc/aws@1.2.0", registry("app.example.com", Some("1.2.0")), ""),
            ("localhost:8080/acme/vpc/aws?version=1.2.0", registry("localhost:8080", Some("1.2.0")), ""),
        ] {
            assert_eq!(
                RemoteSource::parse(source).unwrap(),
                RemoteSource { origin, folder: folder.into() },
                "{source}"
            );
        }
        for source in [
            "./a/b",
            "modules/vpc",
            "a/b/c/d",
            "s3::https://example.com/a.zip",
            "/a/b/c",
            "oci://example.com/a",
            "git::-x",
        ] {
            assert!(RemoteSource::parse(source).is_err(), "{source}");
        }
    }

    #[test]
    fn a_package_is_never_named_with_its_credentials() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2_000 {
            let mut pick = |parts: &[&'static str]| parts[random.usize(..parts.len())];
            let source = [
                pick(&["https://", "git::https://", "git::ssh://", "http://"]),
                pick(&["", "me:s3cret@", "s3cret@", "me:a@s3cret@"]),
                pick(&["h.example/a", "h.example/a.git", "h.example:8/é.zip"]),
                pick(&["", "//m", "//*"]),
                pick(&["", "?ref=v1", "?sshkey=s3cret&ref=v1", "?archive=zip&sig=s3cret"]),
            ];
            let name = RemoteSource::of_call(&source.concat(), None).unwrap().origin.name();
            assert!(name.starts_with("h.example") && !name.contains("s3cret"), "{name}");
        }
    }

    #[test]
    fn credentials_leave_a_message() {
        assert_eq!(
            without_credentials("no 'https://me:p@ss@example.com/a?sig=x' here"),
            "no 'https://example.com/a' here"
        );
    }
}

//! Module sources in the forms that Terraform takes.

use std::sync::LazyLock;

use anyhow::{Result, bail};
use percent_encoding::percent_decode_str;
use regex::Regex;

const PUBLIC_REGISTRY: &str = "registry.terraform.io";

#[derive(Debug, PartialEq, Eq)]
pub struct Address {
    pub package: Package,
    /// The module's folder inside the package, from `//dir`.
    pub folder: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Package {
    Git {
        url: String,
        reference: Option<String>,
    },
    Archive {
        url: String,
        format: Format,
    },
    /// `module` is `namespace/name/system`; `version` may be a constraint.
    Registry {
        host: String,
        module: String,
        version: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    TarGz,
    Zip,
}

impl Address {
    pub fn parse(source: &str) -> Result<Self> {
        let (is_git, rest) = source.strip_prefix("git::").map_or((false, source), |rest| (true, rest));
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (location, folder) = split_folder(location);
        let parameter = |name: &str| {
            let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
            Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
        };
        let git = |url: String, folder: &str| {
            // People also write the folder after the ref.
            let reference = parameter("ref");
            let (reference, late_folder) = reference.as_deref().map(split_folder).unzip();
            let folder = [folder, late_folder.unwrap_or_default()].concat();
            Ok(Self { package: Package::Git { url, reference: reference.map(str::to_owned) }, folder })
        };
        let is_http = location.starts_with("https://") || location.starts_with("http://");
        let format =
            Format::of(&parameter("archive").map_or_else(|| location.to_owned(), |ending| format!(".{ending}")));
        match (location.splitn(4, '/').collect::<Vec<_>>().as_slice(), format) {
            ([host @ ("github.com" | "bitbucket.org"), owner, name, inside @ ..], _) => {
                let folder = inside
                    .iter()
                    .copied()
                    .chain([folder])
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>()
                    .join("/");
                git(format!("https://{host}/{owner}/{}.git", name.trim_end_matches(".git")), &folder)
            }
            (_, Some(format)) if is_http && !is_git => {
                let query: Vec<&str> =
                    query.split('&').filter(|pair| !pair.is_empty() && !pair.starts_with("archive=")).collect();
                let url =
                    if query.is_empty() { location.to_owned() } else { format!("{location}?{}", query.join("&")) };
                Ok(Self { package: Package::Archive { url, format }, folder: folder.to_owned() })
            }
            _ if is_git || (location.contains("://") && !location.contains("::")) || SCP.is_match(location) => {
                git(location.to_owned(), folder)
            }
            _ => Self::registry(location, folder, parameter("version").or_else(|| parameter("ref"))),
        }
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
        let package = Package::Registry {
            host: text("host").unwrap_or(PUBLIC_REGISTRY).to_lowercase(),
            module: text("module").unwrap_or_default().to_owned(),
            version: text("version").or(late_version).map(str::to_owned).or(version),
        };
        Ok(Self { package, folder: folder.to_owned() })
    }
}

impl Format {
    pub fn of(name: &str) -> Option<Self> {
        let endings = [(".tar.gz", Self::TarGz), (".tgz", Self::TarGz), (".zip", Self::Zip)];
        endings.into_iter().find_map(|(ending, format)| name.ends_with(ending).then_some(format))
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
pattern!(CREDENTIALS, r"(://)[^/\s]*@|(\?)[^\s']+");

fn split_folder(location: &str) -> (&str, &str) {
    let start = location.find("://").map_or(0, |scheme| scheme + 3);
    match location[start..].find("//") {
        Some(offset) => (&location[..start + offset], &location[start + offset + 2..]),
        None => (location, ""),
    }
}

/// `text` without the user, password and query of any URL in it, as those can hold tokens.
pub fn without_credentials(text: &str) -> String {
    CREDENTIALS.replace_all(text, "$1").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn git(url: &str, reference: Option<&str>) -> Package {
        Package::Git { url: url.into(), reference: reference.map(Into::into) }
    }

    fn registry(host: &str, version: Option<&str>) -> Package {
        Package::Registry { host: host.into(), module: "acme/vpc/aws".into(), version: version.map(Into::into) }
    }

    #[test]
    fn reads_terraforms_forms() {
        let archive = |url: &str, format| Package::Archive { url: url.into(), format };
        for (source, package, folder) in [
            ("git::https://example.com/a.git//m/x?ref=v1", git("https://example.com/a.git", Some("v1")), "m/x"),
            ("https://example.com/a.git?depth=1&ref=a%2Fb//m", git("https://example.com/a.git", Some("a/b")), "m"),
            ("git::ssh://git@example.com/a.git", git("ssh://git@example.com/a.git", None), ""),
            ("git@example.com:acme/a.git//m", git("git@example.com:acme/a.git", None), "m"),
            ("git::file:///srv/a//m", git("file:///srv/a", None), "m"),
            ("github.com/acme/a?ref=main", git("https://github.com/acme/a.git", Some("main")), ""),
            ("github.com/acme/a/modules/x", git("https://github.com/acme/a.git", None), "modules/x"),
            ("https://example.com/a.zip//m", archive("https://example.com/a.zip", Format::Zip), "m"),
            (
                "https://example.com/a//*?archive=tar.gz&sig=1",
                archive("https://example.com/a?sig=1", Format::TarGz),
                "*",
            ),
            ("acme/vpc/aws", registry(PUBLIC_REGISTRY, None), ""),
            ("acme/vpc/aws//modules/x@~> 5.0", registry(PUBLIC_REGISTRY, Some("~> 5.0")), "modules/x"),
            ("App.example.com/acme/vpc/aws@1.2.0", registry("app.example.com", Some("1.2.0")), ""),
            ("localhost:8080/acme/vpc/aws?version=1.2.0", registry("localhost:8080", Some("1.2.0")), ""),
        ] {
            assert_eq!(Address::parse(source).unwrap(), Address { package, folder: folder.into() }, "{source}");
        }
        for source in ["./a/b", "modules/vpc", "a/b/c/d", "s3::https://example.com/a.zip", "/a/b/c"] {
            assert!(Address::parse(source).is_err(), "{source}");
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

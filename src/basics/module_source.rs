//! Where a called module comes from, without credentials. Plans and code both name such sources.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A module call, and where its module came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModuleSource {
    pub name: String,
    pub source: String,
    pub version: Option<String>,
}

impl ModuleSource {
    /// Moves `ref` into the version. Leaves out the user and the other parameters, which is where credentials go.
    pub fn new(name: &str, address: &str, version: Option<&str>) -> Self {
        let address = without_user(address);
        let (location, query) = address.split_once('?').unwrap_or((&address, ""));
        let mut source = location.to_owned();
        let mut version = version;
        for (key, value) in query.split('&').filter_map(|parameter| parameter.split_once('=')) {
            if key == "ref" || key == "version" {
                // Only here is `//` a subpath: in a key it can be part of the base64.
                let (value, subpath) = value.split_at(value.find("//").unwrap_or(value.len()));
                source.push_str(subpath);
                version = Some(value);
            }
        }
        Self { name: name.to_owned(), source, version: version.map(str::to_owned) }
    }
}

fn without_user(address: &str) -> String {
    let start = address.find("://").map_or(0, |scheme| scheme + "://".len());
    let (scheme, rest) = address.split_at(start);
    // A password can hold any character, and a ref can hold an at sign.
    let end = ["?ref=", "&ref="].iter().find_map(|parameter| rest.find(parameter)).unwrap_or(rest.len());
    match rest[..end].rsplit_once('@') {
        Some(("git" | "git::git", _)) | None => address.to_owned(),
        Some((user, _)) if user.contains('/') && !user.contains(':') && !user.contains('@') => address.to_owned(),
        Some((user, _)) => format!("{scheme}{}", &rest[user.len() + 1..]),
    }
}

/// `text` without the user, password and query of any URL in it, as those can hold tokens.
pub fn without_credentials(text: &str) -> String {
    static CREDENTIALS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(://)[^/\s]*@|(\?)[^\s']+").expect("the pattern is valid"));
    CREDENTIALS.replace_all(text, "$1").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_loses_its_ref_and_its_credentials() {
        for (address, expected, version) in [
            ("git::https://h.test/m.git//sub?ref=v1", "git::https://h.test/m.git//sub", Some("v1")),
            ("git::https://h.test/m.git?ref=v1//sub", "git::https://h.test/m.git//sub", Some("v1")),
            ("git::https://bot:p@s/s?@h.test/m.git?depth=1&ref=m@1", "git::https://h.test/m.git", Some("m@1")),
            ("git::https://token@h.test/m.git", "git::https://h.test/m.git", None),
            ("git::ssh://git@h.test/m.git?sshkey=a2V5//a2V5", "git::ssh://git@h.test/m.git", None),
            ("git@h.test:org/m.git?ref=v2", "git@h.test:org/m.git", Some("v2")),
            ("s3::https://h.test/m.zip?aws_access_key_secret=x", "s3::https://h.test/m.zip", None),
            ("./modules/@team/vpc", "./modules/@team/vpc", None),
        ] {
            let found = ModuleSource::new("m", address, None);
            assert_eq!((found.source.as_str(), found.version.as_deref()), (expected, version));
        }
    }
}

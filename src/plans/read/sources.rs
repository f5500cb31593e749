//! Module sources and versions, as `init` and Terragrunt print them.

use crate::basics::module_source::ModuleSource;

/// The name of the module that Terragrunt or `init -from-module` fetches.
const ROOT: &str = "root";
const MAX_SOURCES: usize = 10_000;

/// The module sources in the lines that have been read so far.
#[derive(Default)]
pub struct PrintedSources<'a> {
    pub found: Vec<ModuleSource>,
    /// 0.11 names a module on one line, and its source on the next.
    pending: Option<&'a str>,
}

impl<'a> PrintedSources<'a> {
    /// The module sources that `lines` name.
    pub fn of(lines: &[&'a str]) -> Vec<ModuleSource> {
        let mut sources = Self::default();
        for line in lines {
            sources.read(line);
        }
        sources.found
    }

    /// Takes any line of a log.
    pub fn read(&mut self, line: &'a str) {
        let Some((name, address, version)) = self.parse(line) else { return };
        // What `init` downloads, it names again with its place in the cache.
        if self.found.len() < MAX_SOURCES && !self.found.iter().rev().take(64).any(|known| known.name == name) {
            self.found.push(ModuleSource::new(name, address, version));
        }
    }

    fn parse(&mut self, line: &'a str) -> Option<(&'a str, &'a str, Option<&'a str>)> {
        let quoted = |text: &'a str| text.split('"').nth(1);
        if let Some(rest) = line.strip_prefix("- ") {
            let Some((name, folder)) = rest.split_once(" in ") else {
                self.pending = rest.starts_with("module.").then_some(rest);
                return None;
            };
            (!name.contains(' ') && !folder.contains(".terraform/")).then_some((name, folder, None))
        } else if let Some(rest) = line.strip_prefix("  Found version ") {
            let (version, rest) = rest.split_once(" of ")?;
            Some((self.pending.take()?, rest.split(' ').next()?, Some(version)))
        } else if line.starts_with("  Getting source ") || line.starts_with("  Updating source ") {
            Some((self.pending.take()?, quoted(line)?, None))
        } else if line.starts_with("Copying configuration from ") {
            Some((ROOT, quoted(line)?, None))
        } else if let Some(rest) = line.strip_prefix("Downloading Terraform configurations from ") {
            Some((ROOT, rest.split_once(" into ")?.0, None))
        } else {
            let (what, name) = line.strip_prefix("Downloading ")?.strip_suffix("...")?.rsplit_once(" for ")?;
            let (address, version) = what.split_once(' ').map_or((what, None), |(it, version)| (it, Some(version)));
            (!name.contains(' ')).then_some((name, address, version))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_of_init_names_its_modules() {
        let log = "- module.a\n  Found version 1.2.0 of org/a/aws on registry.terraform.io\n  Getting source \"org/a/aws\"\n\
                   Downloading registry.terraform.io/org/b/aws 5.1.0 for b...\n- b in .terraform/modules/b\n\
                   - b.c in modules/c\n- Downloading plugin for provider \"aws\" (2.2.0)...";
        let mut sources = PrintedSources::default();
        log.lines().for_each(|line| sources.read(line));
        let found: Vec<_> = sources.found.iter().map(|it| (&*it.name, &*it.source, it.version.as_deref())).collect();
        let registry = ("b", "registry.terraform.io/org/b/aws", Some("5.1.0"));
        assert_eq!(found, [("module.a", "org/a/aws", Some("1.2.0")), registry, ("b.c", "modules/c", None)]);
    }
}

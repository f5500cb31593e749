//! The three kinds of pattern in the configuration: plan lines, paths and protected addresses.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

use crate::plan::{Address, PLACEHOLDER};

/// `[NAME=]GLOB`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanLine {
    pub name: Option<String>,
    pub glob: String,
}

impl PlanLine {
    pub const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
}

impl FromStr for PlanLine {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let line = line.trim();
        // A path that holds `=` can be written with a leading `./`.
        let named = line.split_once('=').filter(|(name, _)| !name.starts_with("./") && !name.starts_with('/'));
        let (name, glob) = named.map_or((None, line), |(name, glob)| (Some(name.trim()), glob.trim()));
        if glob.is_empty() || name == Some("") {
            return Err(format!("{line:?} is not a plan line: expected FILE, GLOB or NAME=FILE"));
        }
        Ok(Self { name: name.map(tidy_path), glob: glob.to_owned() })
    }
}

/// `./envs\dev/` as `envs/dev`.
pub fn tidy_path(path: &str) -> String {
    let parts: Vec<&str> = path.trim().split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// A glob over plan names and module paths. `*` stops at a slash, and `a/**` takes in `a` itself.
#[derive(Clone, Debug)]
pub struct PathPattern(GlobMatcher);

impl PathPattern {
    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path) || (self.as_str().ends_with("/**") && self.0.is_match(format!("{path}/")))
    }

    /// Matches the path or a folder above it.
    pub fn covers(&self, path: &str) -> bool {
        self.matches(path) || path.match_indices('/').any(|(end, _)| self.matches(&path[..end]))
    }

    pub fn as_str(&self) -> &str {
        self.0.glob().glob()
    }
}

impl FromStr for PathPattern {
    type Err = globset::Error;

    fn from_str(pattern: &str) -> Result<Self, globset::Error> {
        Ok(Self(GlobBuilder::new(&tidy_path(pattern)).literal_separator(true).build()?.compile_matcher()))
    }
}

/// A pattern over addresses, in which only `*` is special.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Protect(String);

impl Protect {
    /// The pattern may start at any module of the address, and covers the instances and contents of what it names.
    /// An instance key that the pattern leaves out matches any.
    ///
    /// A report holds only the masked address. Where the masked part could hide a match, it is one.
    pub fn matches(&self, address: &Address) -> bool {
        let steps: Vec<_> = address.unmasked().steps().collect();
        let modules = steps.chunks_exact(2).take_while(|pair| pair[0].name == "module").count();
        let pattern = self.0.as_bytes();
        // `reached[n]` says that the first n bytes of the pattern match the address up to here.
        let mut reached = vec![false; pattern.len() + 1];
        for (index, step) in steps.iter().enumerate() {
            advance(pattern, &mut reached, ".");
            if index % 2 == 0 && index / 2 <= modules {
                reached[0] = true;
            }
            advance(pattern, &mut reached, step.name);
            let wants_key = || pattern.iter().zip(&reached).any(|(byte, reached)| *reached && b"*[".contains(byte));
            let is_module = index < 2 * modules;
            if step.name.contains(PLACEHOLDER) || (step.key.contains(PLACEHOLDER) && (is_module || wants_key())) {
                return true;
            }
            if !step.key.is_empty() {
                let without_key = reached.clone();
                advance(pattern, &mut reached, step.key);
                reached.iter_mut().zip(without_key).for_each(|(with, without)| *with |= without);
            }
            if reached[pattern.len()] {
                return true;
            }
        }
        false
    }
}

fn advance(pattern: &[u8], reached: &mut [bool], text: &str) {
    let skip_stars = |reached: &mut [bool]| {
        for (index, byte) in pattern.iter().enumerate() {
            reached[index + 1] |= *byte == b'*' && reached[index];
        }
    };
    skip_stars(reached);
    for byte in text.bytes() {
        if !reached.contains(&true) {
            return;
        }
        for (index, wanted) in pattern.iter().enumerate().rev() {
            reached[index + 1] = if *wanted == b'*' { reached[index + 1] } else { *wanted == byte && reached[index] };
        }
        reached[0] = false;
        skip_stars(reached);
    }
}

impl FromStr for Protect {
    type Err = Infallible;

    fn from_str(pattern: &str) -> Result<Self, Infallible> {
        Ok(Self(pattern.to_owned()))
    }
}

impl fmt::Display for Protect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn protect_covers_depths_instances_and_contents() {
        for (pattern, address, expected) in [
            ("aws_db_instance.*", "aws_db_instance.main", true),
            ("aws_db_instance.*", r#"module.a["x.y"].module.b[0].aws_db_instance.main[1]"#, true),
            ("aws_db_instance.*", "my_aws_db_instance.main", false),
            ("aws_db_instance.*", "module.aws_db_instance.null_resource.x", false),
            ("aws_db_instance.*", r#"null_resource.x["a.aws_db_instance.b"]"#, false),
            ("aws_db_instance.main", r#"aws_db_instance.main["eu"]"#, true),
            ("aws_db_instance.main", "aws_db_instance.main_replica", false),
            ("aws_db_instance.main[0]", "aws_db_instance.main[0]", true),
            ("aws_db_instance.main[0]", "aws_db_instance.main[1]", false),
            ("aws_db_instance.main[*]", "aws_db_instance.main[1]", true),
            ("aws_db_instance", "aws_db_instance.main", true),
            ("module.vpc", "module.net.module.vpc[2].aws_vpc.this", true),
            ("module.vpc", "module.vpc_endpoints.aws_vpc.this", false),
            ("module.vpc.aws_vpc.this", r#"module.vpc["a"].aws_vpc.this[0]"#, true),
            (r#"module.vpc["prod"]"#, r#"module.vpc["dev"].aws_vpc.this"#, false),
            ("*.prod_*", "aws_s3_bucket.prod_logs", true),
            ("*", "null_resource.a", true),
            (r#"a.b["logs"]"#, r#"a.b["(sensitive)"]"#, true),
            (r#"*["prod*"]"#, r#"a.b["(sensitive)-1"]"#, true),
            (r#"a.c["logs"]"#, r#"a.b["(sensitive)"]"#, false),
            ("aws_?3_bucket.a", "aws_s3_bucket.a", false),
        ] {
            assert_eq!(Protect(pattern.into()).matches(&Address::new(address)), expected, "{pattern} on {address}");
        }
    }

    #[test]
    fn a_path_pattern_takes_in_its_own_folder() {
        let pattern = |text: &str| text.parse::<PathPattern>().unwrap();
        assert!(pattern("./sandbox/**").matches("sandbox") && pattern("sandbox/**").matches("sandbox/a/b"));
        assert!(!pattern("envs/*").matches("envs") && !pattern("envs/*").matches("envs/a/b"));
        assert!(pattern("envs\\dev/").covers("envs/dev/db") && !pattern("envs/dev").covers("envs/dev2"));
    }
}

//! The patterns of `protect`, `review`, `routine` and `volatile`.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use super::Address;
use crate::basics::redact::PLACEHOLDER;

/// A pattern over addresses, in which only `*` is special.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AddressPattern(String);

impl AddressPattern {
    /// For a key that makes the check laxer: an address that a report holds only in part never matches.
    pub fn surely_matches(&self, address: &Address) -> bool {
        !address.is_partly_unknown() && self.may_match(address)
    }

    /// The resource type that the pattern spells out in full, if it has one.
    pub fn type_name(&self) -> Option<&str> {
        let address = Address::new(&*self.0);
        let names: Vec<&str> = address.steps().map(|step| step.name).collect();
        let mut rest = &names[..];
        // A star at the start stands for modules, if a type and a name follow it.
        while let ["module", _, inner @ ..] | ["*", inner @ ..] = rest {
            rest = if rest[0] == "*" && inner.len() < 2 { &[] } else { inner };
        }
        let name = *rest.first().filter(|name| !name.contains('*') && **name != "data")?;
        self.0.split(['.', '[']).find(|word| *word == name)
    }

    /// The pieces between dots and stars. An address that matches holds each of them.
    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.0.split(['.', '*']).filter(|word| !word.is_empty())
    }

    /// The pattern may start at any module of the address, and covers the instances and contents of what it names.
    /// An instance key that the pattern leaves out matches any.
    ///
    /// A report holds only the masked address. Where the masked part could hide a match, it is one.
    pub fn may_match(&self, address: &Address) -> bool {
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
            // A mask may have swallowed whole steps, and with them the place where the pattern starts.
            let may_hide_modules = step.name.contains(PLACEHOLDER) && self.0.starts_with("module");
            let is_cut_short = index + 1 == steps.len() && index < 2 * modules;
            let is_masked = step.name.contains(PLACEHOLDER) || step.key.contains(PLACEHOLDER);
            if index < 2 * modules && (may_hide_modules || (is_masked && is_cut_short)) {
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

/// Moves `reached` past `text`, in which a placeholder stands for any characters.
fn advance(pattern: &[u8], reached: &mut [bool], text: &str) {
    for (index, shown) in text.split(PLACEHOLDER).enumerate() {
        if index > 0
            && let Some(first) = reached.iter().position(|is_reached| *is_reached)
        {
            reached[first..].fill(true);
        }
        advance_plainly(pattern, reached, shown);
    }
}

fn advance_plainly(pattern: &[u8], reached: &mut [bool], text: &str) {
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

impl FromStr for AddressPattern {
    type Err = Infallible;

    fn from_str(pattern: &str) -> Result<Self, Infallible> {
        Ok(Self(pattern.to_owned()))
    }
}

impl fmt::Display for AddressPattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_depths_instances_and_contents() {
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
            ("aws_db_instance.*", r#"module.a["(sensitive)"].terraform_data.b"#, false),
            ("aws_db_instance.*", r#"module.a["(sensitive)"].aws_db_instance.b"#, true),
            ("aws_db_instance.*", r#"module.a["(sensitive)"#, true),
            (r#"module.a["prod"]"#, r#"module.a["(sensitive)"].terraform_data.b"#, true),
            ("aws_db_instance.*", "aws_s3_bucket.(sensitive)_logs", false),
            ("aws_db_instance.main", "aws_db_instance.(sensitive)", true),
            ("aws_db_instance.main", "(sensitive)", true),
            ("aws_?3_bucket.a", "aws_s3_bucket.a", false),
        ] {
            assert_eq!(
                AddressPattern(pattern.into()).may_match(&Address::new(address)),
                expected,
                "{pattern} on {address}"
            );
        }
    }
}

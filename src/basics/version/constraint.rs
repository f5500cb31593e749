//! Version constraints with the meaning that Terraform gives them, which is not semver's.

use std::fmt;
use std::str::FromStr;

use super::number::{Version, VersionError, excerpt};

const MAX_TERMS: usize = 1_000;

/// A version constraint: terms joined by commas, of which a version must meet all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    terms: Vec<(Comparator, Version)>,
    text: String,
}

/// How a term of a constraint compares a version with its bound. `Pessimistic` is `~>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparator {
    Equal,
    NotEqual,
    Greater,
    GreaterOrEqual,
    Less,
    LessOrEqual,
    Pessimistic,
}

/// Why a text is not a constraint.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConstraintError {
    #[error("the constraint is empty, or has a comma with nothing beside it")]
    EmptyTerm,
    #[error("{0:?} is not one of =, !=, >, >=, <, <= or ~> followed by a version; join several with commas")]
    Malformed(String),
    #[error("{0:?} holds a number that is too large")]
    TooLarge(String),
    #[error("the constraint has more than {MAX_TERMS} terms")]
    TooLong,
}

impl Constraint {
    pub fn admits(&self, version: &Version) -> bool {
        self.terms.iter().all(|(operator, bound)| operator.admits(version, bound))
    }

    /// The constraint whose bounds compare by their numbers alone.
    pub fn ignoring_suffixes(&self) -> Self {
        let terms = self.terms.iter().map(|(operator, bound)| (*operator, bound.ignoring_suffix())).collect();
        Self { terms, text: self.text.clone() }
    }

    pub fn terms(&self) -> &[(Comparator, Version)] {
        &self.terms
    }
}

impl Comparator {
    const SYMBOLS: [(&str, Self); 7] = [
        (">=", Self::GreaterOrEqual),
        ("<=", Self::LessOrEqual),
        ("!=", Self::NotEqual),
        ("~>", Self::Pessimistic),
        (">", Self::Greater),
        ("<", Self::Less),
        ("=", Self::Equal),
    ];

    pub fn admits(self, version: &Version, bound: &Version) -> bool {
        // A range takes in a prerelease only if its bound is a prerelease of the same version.
        let in_range = !version.is_prerelease() || (bound.is_prerelease() && version.cmp_segments(bound).is_eq());
        match self {
            Self::Equal => version == bound,
            Self::NotEqual => version != bound,
            Self::Greater => in_range && version > bound,
            Self::GreaterOrEqual => in_range && version >= bound,
            Self::Less => in_range && version < bound,
            Self::LessOrEqual => in_range && version <= bound,
            Self::Pessimistic => {
                let written = bound.written_segments();
                in_range
                    && version.is_prerelease() == bound.is_prerelease()
                    && version >= bound
                    && written <= version.written_segments().max(3)
                    && (0..written - 1).all(|index| version.segment(index) == bound.segment(index))
            }
        }
    }
}

impl FromStr for Constraint {
    type Err = ConstraintError;

    fn from_str(text: &str) -> Result<Self, ConstraintError> {
        if text.split(',').nth(MAX_TERMS).is_some() {
            return Err(ConstraintError::TooLong);
        }
        let terms = text.split(',').map(term).collect::<Result<_, _>>()?;
        Ok(Self { terms, text: text.trim().to_owned() })
    }
}

fn term(text: &str) -> Result<(Comparator, Version), ConstraintError> {
    // Only ASCII blanks count: a no-break space makes Terraform refuse the constraint.
    let text = text.trim_ascii();
    if text.is_empty() {
        return Err(ConstraintError::EmptyTerm);
    }
    let (operator, rest) = Comparator::SYMBOLS
        .into_iter()
        .find_map(|(symbol, operator)| Some((operator, text.strip_prefix(symbol)?)))
        .unwrap_or((Comparator::Equal, text));
    match rest.trim_ascii().parse() {
        Ok(version) => Ok((operator, version)),
        Err(VersionError::Malformed(_)) => Err(ConstraintError::Malformed(excerpt(text))),
        Err(VersionError::TooLarge(_)) => Err(ConstraintError::TooLarge(excerpt(text))),
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(constraint: &str, version: &str) -> bool {
        constraint.parse::<Constraint>().unwrap().admits(&version.parse().unwrap())
    }

    #[test]
    fn means_what_terraform_means() {
        for (constraint, admitted, refused) in [
            ("1.5", "1.5.0", "1.5.7"),
            ("> 1.5", "1.5.7", "1.5.0"),
            ("<= 1.5", "1.5.0", "1.5.7"),
            ("!= 1.5.7+build", "1.5.6", "1.5.7"),
            (" >=\tv1.05 ,\n< 2", "1.15.5", "2.0.0"),
            ("~> 1.5", "1.15.5", "2.0.0"),
            ("~> 1.5.0", "1.5.7", "1.6.0"),
            ("~> 1", "2.0.0", "0.15.5"),
            ("= 1.5.7.0", "1.5.7", "1.5.7.1"),
            ("~> 1.5.7.0", "1.5.7.3", "1.5.7"),
            (">= 1.5", "1.6.0", "1.6.0-beta1"),
            (">= 1.6.0-alpha", "1.6.0-beta1", "1.7.0-beta1"),
            ("~> 0.12.0-beta1", "0.12.0-rc1", "0.12.0"),
        ] {
            assert!(admits(constraint, admitted), "{constraint} admits {admitted}");
            assert!(!admits(constraint, refused), "{constraint} refuses {refused}");
        }
    }

    #[test]
    fn refuses_the_syntax_of_other_tools() {
        for text in ["", ">= 1.5,", "^1.5", "~1.5", "1.*", "== 1.5", "=> 1.5", ">= 1 < 2", "1 || 2", ">=\u{a0}1.5"] {
            assert!(text.parse::<Constraint>().is_err(), "{text}");
        }
        assert_eq!(vec![">= 1"; 100_000].join(",").parse::<Constraint>(), Err(ConstraintError::TooLong));
    }

    #[test]
    fn pessimistic_equals_its_two_bounds() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let [a, b, c, x, y, z] = std::array::from_fn(|_| random.u8(0..4));
            let version = format!("{x}.{y}.{z}");
            let range = format!(">= {a}.{b}.{c}, < {a}.{}", b + 1);
            assert_eq!(admits(&format!("~> {a}.{b}.{c}"), &version), admits(&range, &version), "{range} {version}");
        }
    }
}

//! The statements of an AWS policy document, with their many spellings evened out.

use std::collections::{BTreeMap, BTreeSet};

use crate::plans::risk::Setting;
use crate::plans::risk::glob::glob;

/// Stands for names that a printed plan leaves out. They are the same on both sides, so it matches only itself.
pub const UNSHOWN: &str = "\0unshown";

const MAX_STATEMENTS: usize = 300;
const MAX_NAME_BYTES: usize = 64 << 10;

/// One statement of a policy.
#[derive(PartialEq, Eq)]
pub struct Statement<'s> {
    pub effect: StatementEffect,
    pub actions: Names<'s>,
    pub resources: Names<'s>,
    /// Empty in a policy that is attached to its principal.
    pub principals: Names<'s>,
    /// The values of each test, by its operator and key in lower case. `None` if a printed plan leaves them out.
    pub conditions: Option<BTreeMap<(String, String), BTreeSet<&'s str>>>,
}

/// Whether a statement allows or denies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StatementEffect {
    Allow,
    Deny,
    /// A printed plan leaves it out, as it does not change.
    Unshown,
}

/// The content of `Action`, `Resource` or `Principal`, or of its `Not…` twin.
#[derive(PartialEq, Eq)]
pub struct Names<'s> {
    pub patterns: BTreeSet<&'s str>,
    /// The statement is about everything but the patterns.
    pub is_negated: bool,
}

/// The statements of some documents.
pub struct Statements<'s> {
    pub known: Vec<Statement<'s>>,
    /// No document, statement or part of one is unknown, sensitive or malformed.
    pub is_whole: bool,
}

impl<'s> Statements<'s> {
    pub fn of(documents: &[&'s Setting]) -> Self {
        let mut statements = Self { known: Vec::new(), is_whole: true };
        for document in documents {
            statements.is_whole &= !matches!(document, Setting::Text(_));
            for statement in document.at("Statement").into_iter().filter(|it| **it != Setting::Unshown) {
                match Statement::read(statement) {
                    Some(statement) => statements.known.push(statement),
                    None => statements.is_whole = false,
                }
            }
        }
        statements
    }

    /// Comparing takes quadratic time, so it is not done for documents far larger than AWS accepts.
    pub fn is_too_large(&self) -> bool {
        let lists = self.known.iter().flat_map(|it| [&it.actions, &it.resources, &it.principals]);
        let bytes: usize = lists.flat_map(|names| &names.patterns).map(|name| name.len()).sum();
        self.known.len() > MAX_STATEMENTS || bytes > MAX_NAME_BYTES
    }
}

impl<'s> Statement<'s> {
    fn read(statement: &'s Setting) -> Option<Self> {
        let effect = match statement.get("Effect") {
            Setting::Text(effect) if effect.eq_ignore_ascii_case("allow") => StatementEffect::Allow,
            Setting::Text(effect) if effect.eq_ignore_ascii_case("deny") => StatementEffect::Deny,
            Setting::Unshown => StatementEffect::Unshown,
            _ => return None,
        };
        let conditions = statement.get("Condition");
        let mut tests = BTreeMap::new();
        for (operator, keys) in conditions.entries() {
            for (key, values) in keys.entries() {
                tests.insert((operator.to_ascii_lowercase(), key.to_ascii_lowercase()), texts(values)?);
            }
        }
        Some(Self {
            effect,
            actions: Names::read(statement, "Action")?,
            resources: Names::read(statement, "Resource")?,
            principals: Names::read(statement, "Principal")?,
            conditions: match conditions {
                Setting::Unknown => return None,
                Setting::Unshown => None,
                Setting::Object { is_abridged: true, .. } if tests.is_empty() => None,
                _ => Some(tests),
            },
        })
    }

    /// Whether the statement is seen to have a condition.
    pub fn has_condition(&self) -> bool {
        self.conditions.as_ref().is_some_and(|tests| !tests.is_empty())
    }

    /// Whether the statement is about every principal, or all but a few.
    pub fn is_for_everyone(&self) -> bool {
        self.principals.is_negated || self.principals.patterns.contains("*")
    }
}

impl<'s> Names<'s> {
    fn read(statement: &'s Setting, key: &str) -> Option<Self> {
        let negated = statement.get(&format!("Not{key}"));
        let is_negated = !matches!(negated, Setting::Absent | Setting::Unshown);
        let patterns = texts(if is_negated { negated } else { statement.get(key) })?;
        Some(Self { patterns, is_negated })
    }

    /// Whether all that the pattern `name` stands for is among these names.
    pub fn cover(&self, name: &str) -> bool {
        if self.is_negated {
            !self.patterns.iter().any(|pattern| glob(pattern, name) || glob(name, pattern))
        } else {
            self.patterns.contains(name) || self.patterns.iter().any(|pattern| glob(pattern, name))
        }
    }

    /// Whether these names cover all but what `negated` leaves out.
    pub fn cover_negated(&self, negated: &Self) -> bool {
        if self.is_negated {
            self.patterns.iter().all(|pattern| negated.patterns.iter().any(|other| glob(other, pattern)))
        } else {
            self.patterns.contains("*")
        }
    }
}

/// A string, a list of strings, or an object of those as `Principal` has it. `None` if a part is unknown.
fn texts(setting: &Setting) -> Option<BTreeSet<&str>> {
    let mut found = BTreeSet::new();
    for item in setting.items() {
        match item {
            Setting::Text(text) if ["*:*", "arn:aws:iam::*:root"].contains(&text.as_str()) => found.extend(["*"]),
            Setting::Text(text) => found.extend([principal_account(text).unwrap_or(text)]),
            Setting::Unshown => found.extend([UNSHOWN]),
            Setting::Object { entries, .. } => {
                for (_, entry) in entries {
                    found.extend(texts(entry)?);
                }
            }
            Setting::Absent => {}
            Setting::Unknown | Setting::List(_) => return None,
        }
    }
    Some(found)
}

/// AWS stores the principal `111122223333` as `arn:aws:iam::111122223333:root`.
fn principal_account(arn: &str) -> Option<&str> {
    arn.strip_suffix(":root")?.rsplit(':').next()
}

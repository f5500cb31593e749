//! Finds what an engine refuses in a lock file that parses. Engines take only the form that they write themselves.

use foldhash::HashSet;

use crate::basics::prose::{code, shortened};
use crate::basics::version::{Comparator, Constraint, Version};
use crate::modules::hcl::{Attribute, Block, Body, ExpressionKind};

/// The order of terms that have the same bound, each with the way that it is written.
const OPERATORS: [(Comparator, &str); 7] = [
    (Comparator::Greater, "> "),
    (Comparator::GreaterOrEqual, ">= "),
    (Comparator::Equal, ""),
    (Comparator::Pessimistic, "~> "),
    (Comparator::LessOrEqual, "<= "),
    (Comparator::Less, "< "),
    (Comparator::NotEqual, "!= "),
];

/// The offset of the first fault, and the words for it.
pub(super) fn fault(body: &Body) -> Option<(usize, String)> {
    let mut addresses = HashSet::default();
    for block in &body.blocks {
        let why = match block.name {
            "module" => continue,
            "provider" if addresses.insert(block.label(0)) => address_fault(block),
            "provider" => Some(format!("locks {} a second time", shown(block.label(0)))),
            other => Some(format!("has the unknown block {}", shown(other))),
        };
        let in_arguments = || block.body.attributes.iter().find_map(|it| Some((it.span.start, argument_fault(it)?)));
        if let Some(fault) = why.map(|why| (block.span.start, why)).or_else(in_arguments) {
            return Some(fault);
        }
    }
    None
}

fn address_fault(block: &Block) -> Option<String> {
    let address = block.label(0);
    let is_normal = address.split('/').count() == 3 && !address.contains(char::is_uppercase);
    (!is_normal).then(|| format!("names {}, where the engine wants a host and lower case", shown(address)))
}

fn argument_fault(argument: &Attribute) -> Option<String> {
    let (name, text) = (argument.name, argument.value.as_text());
    let normal = match name {
        "version" => text.and_then(|text| text.parse().ok()).map(|version| normal_version(&version)),
        "constraints" if text == Some("") => return None,
        "constraints" => text.and_then(|text| text.parse().ok()).map(|constraint| normal_constraint(&constraint)),
        "hashes" => {
            let has_scheme = |hash: Option<&str>| hash.and_then(|hash| hash.find(':')) > Some(0);
            let is_valid = matches!(&argument.value.kind, ExpressionKind::Tuple(hashes) if !hashes.is_empty() && hashes.iter().all(|hash| has_scheme(hash.as_text())));
            return (!is_valid).then(|| "gives a provider no valid `hashes`".to_owned());
        }
        _ => return Some(format!("has the unknown argument {}", shown(name))),
    };
    match text.zip(normal) {
        Some((text, normal)) if text == normal => None,
        Some((text, normal)) => {
            Some(format!("has {} for `{name}`, which the engine takes only as {}", shown(text), shown(&normal)))
        }
        None => Some(format!("gives a provider no valid `{name}`")),
    }
}

/// Three numbers, and the suffix as it was written.
fn normal_version(version: &Version) -> String {
    format!("{}.{}.{}{}", version.segment(0), version.segment(1), version.segment(2), version.suffix())
}

/// The terms in the order of their bounds, each once.
fn normal_constraint(constraint: &Constraint) -> String {
    let mut terms = Vec::new();
    for (comparator, bound) in constraint.terms() {
        let is_short = *comparator == Comparator::Pessimistic && bound.written_segments() < 3;
        let number = if is_short {
            format!("{}.{}{}", bound.segment(0), bound.segment(1), bound.suffix())
        } else {
            normal_version(bound)
        };
        let rank = OPERATORS.iter().position(|(other, _)| other == comparator).unwrap_or_default();
        terms.push((bound, rank, is_short, format!("{}{number}", OPERATORS[rank].1)));
    }
    terms.sort();
    terms.dedup();
    terms.into_iter().map(|(.., text)| text).collect::<Vec<_>>().join(", ")
}

fn shown(text: &str) -> String {
    code(shortened(text, 100))
}

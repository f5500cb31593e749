//! What a rule says about one module, and how the claims with one cause become one finding.

use std::cmp::Reverse;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use super::{ModuleFacts, wording};
use crate::compat::Trace;
use crate::finding::{Finding, Fix, RuleId, Severity};
use crate::module::Location;
use crate::prose;

const MAX_NAMED: usize = 5;

pub struct ModuleFinding {
    finding: Finding,
    /// The file, the offset, and what is wrong there.
    cause: (PathBuf, usize, String),
    /// How many calls lie between the module and the cause.
    distance: usize,
    /// The module as another's finding names it.
    route: String,
    pub in_scope: bool,
}

#[derive(Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    pub out_of_scope: Vec<Finding>,
}

impl ModuleFinding {
    /// Only claims of the same rule share its cause.
    pub fn at(facts: &ModuleFacts, rule: RuleId, place: &Location, message: String) -> Self {
        let finding = Finding::new(rule, message).in_module(&facts.path);
        Self {
            finding: finding.at(&facts.relative(&place.source.path), Some(place.line())),
            cause: (place.source.real_path().to_owned(), place.offset, rule.id().to_owned()),
            distance: 0,
            route: prose::continued(&wording::subject(facts)),
            in_scope: facts.in_scope,
        }
    }

    /// It shares its cause with every claim, of any rule, that is traced to the same code.
    pub fn traced(facts: &ModuleFacts, rule: RuleId, trace: &Trace, message: String) -> Self {
        let mut claim = Self::at(facts, rule, &trace.cause.place, message).from(trace.distance);
        claim.cause.2 = trace.cause.description();
        if trace.distance > 1 {
            claim.route = format!("{} (through {})", claim.route, wording::chain(facts, trace));
        }
        claim
    }

    pub fn from(self, distance: usize) -> Self {
        Self { distance, ..self }
    }

    pub fn with_fixes(mut self, fixes: impl IntoIterator<Item = Fix>) -> Self {
        self.finding.fixes.extend(fixes);
        self
    }

    pub fn softened(self, severity: Severity) -> Self {
        Self { finding: self.finding.softened(severity), ..self }
    }
}

/// Of each cause, the claim that weighs most stands, and names the other modules.
pub fn merge(claims: Vec<ModuleFinding>) -> Judgement {
    let mut groups: Vec<Vec<ModuleFinding>> = Vec::new();
    let mut positions = HashMap::default();
    for mut claim in claims {
        let position = *positions.entry(std::mem::take(&mut claim.cause)).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(claim),
            None => groups.push(vec![claim]),
        }
    }
    let mut judgement = Judgement::default();
    for mut group in groups {
        group.sort_by_key(|it| (!it.in_scope, Reverse(it.finding.severity), it.finding.rule, it.distance));
        let mut named = HashSet::default();
        let mut claims = group.into_iter().filter(|claim| named.insert(claim.finding.module.clone()));
        let Some(ModuleFinding { mut finding, in_scope, .. }) = claims.next() else { continue };
        let others = prose::list(claims.map(|claim| claim.route), MAX_NAMED);
        if !others.is_empty() {
            finding.message.push_str(&format!(" This also affects {others}."));
        }
        if in_scope { &mut judgement.findings } else { &mut judgement.out_of_scope }.push(finding);
    }
    judgement
}

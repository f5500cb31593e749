//! Reads the tables in `data/risks/`, whose README describes each column.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::glob::glob;
use super::matching::{Condition, Holds, Wanted};
use super::{Risk, RiskKind, Setting};

pub const TABLES: [&str; 4] = [
    include_str!("../../../data/risks/aws.tsv"),
    include_str!("../../../data/risks/azure.tsv"),
    include_str!("../../../data/risks/google.tsv"),
    include_str!("../../../data/risks/kubernetes.tsv"),
];
const GUARD_TABLE: &str = include_str!("../../../data/risks/guards.tsv");

pub static ROWS: LazyLock<Vec<RiskRow>> =
    LazyLock::new(|| TABLES.iter().flat_map(|table| table.lines().skip(1)).filter_map(RiskRow::parse).collect());
pub static GUARDS: LazyLock<Vec<Guard>> =
    LazyLock::new(|| GUARD_TABLE.lines().skip(1).filter_map(Guard::parse).collect());
static INDEX: LazyLock<Index> = LazyLock::new(Index::new);

/// One way in which a change can make a resource worse.
pub struct RiskRow {
    pub kind: RiskKind,
    pub types: Vec<&'static str>,
    pub shape: RiskShape,
    pub paths: Vec<&'static str>,
    pub says: &'static str,
    pub arguments: Arguments,
}

/// How a row compares the old value with the new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RiskShape {
    Switch,
    Duration,
    Grant,
    Addition,
    Removal,
    Range,
    Ingress,
    Policy,
    Denials,
    Takeover,
}

/// The column `arguments`. Each shape reads some of them, and the rest stay empty.
#[derive(Default)]
pub struct Arguments {
    pub from: Wanted,
    pub to: Wanted,
    pub forever: Wanted,
    pub off: Wanted,
    pub unit: &'static str,
    pub each: &'static str,
    pub with: Vec<&'static str>,
    pub services: &'static str,
    pub protocol: &'static str,
    pub ports: Vec<&'static str>,
    pub first: &'static str,
    pub last: &'static str,
    pub default: &'static str,
    conditions: Vec<Condition>,
}

/// A type of resource that exists to guard something, so that destroying it can be a risk.
pub struct Guard {
    pub type_name: &'static str,
    /// The attribute that holds the guarded object's id, and a pattern for that object's type.
    pub guarded: Option<(&'static str, &'static str)>,
}

#[derive(Default)]
struct Index {
    by_type: HashMap<&'static str, Vec<&'static RiskRow>>,
    by_pattern: Vec<(&'static str, &'static RiskRow)>,
}

/// The rows for a type of resource.
pub fn rows_of(type_name: &str) -> Vec<&'static RiskRow> {
    let named = INDEX.by_type.get(type_name).into_iter().flatten();
    let matched = INDEX.by_pattern.iter().filter(|(pattern, _)| glob(pattern, type_name)).map(|(_, row)| row);
    named.chain(matched).copied().collect()
}

/// Whether a row reads this top-level attribute of a type as a policy document.
pub fn holds_policy(type_name: &str, attribute: &str) -> bool {
    let reads_it = |row: &&RiskRow| match row.shape {
        RiskShape::Policy | RiskShape::Denials => row.paths.contains(&attribute),
        _ => row.arguments.each.strip_suffix(".bindings") == Some(attribute),
    };
    (attribute.contains("polic") || attribute == "content") && rows_of(type_name).iter().any(reads_it)
}

impl Index {
    fn new() -> Self {
        let mut index = Self::default();
        for row in ROWS.iter() {
            for type_name in &row.types {
                if type_name.contains('*') {
                    index.by_pattern.push((type_name, row));
                } else {
                    index.by_type.entry(type_name).or_default().push(row);
                }
            }
        }
        index
    }
}

impl RiskRow {
    /// `None` for a malformed line. A test makes sure that there is none.
    fn parse(line: &'static str) -> Option<Self> {
        let [rule, types, shape, paths, arguments, says] = line.split('\t').collect::<Vec<_>>().try_into().ok()?;
        let kind = match rule {
            "access" => RiskKind::AccessWidened,
            "safeguard" => RiskKind::SafeguardRemoved,
            _ => return None,
        };
        let shape = match shape {
            "switch" => RiskShape::Switch,
            "duration" => RiskShape::Duration,
            "grant" => RiskShape::Grant,
            "addition" => RiskShape::Addition,
            "removal" => RiskShape::Removal,
            "range" => RiskShape::Range,
            "ingress" => RiskShape::Ingress,
            "policy" => RiskShape::Policy,
            "denials" => RiskShape::Denials,
            "takeover" => RiskShape::Takeover,
            _ => return None,
        };
        let (types, paths) = (types.split(',').collect(), paths.split(',').collect());
        Some(Self { kind, types, shape, paths, says, arguments: Arguments::parse(arguments)? })
    }

    /// The risk in the row's own words.
    pub fn risk(&self) -> Risk {
        Risk::new(self.kind, self.says)
    }

    /// Whether the row's `if` and `unless` hold in a resource, or in one of the blocks that `each` names.
    pub fn applies_to(&self, block: &Setting) -> Holds {
        self.arguments.conditions.iter().map(|condition| condition.holds(block)).min().unwrap_or(Holds::Yes)
    }

    /// Whether a path of the row may start at this top-level attribute.
    pub fn reads(&self, attribute: &str) -> bool {
        let Arguments { each, with, services, protocol, ports, first, last, conditions, .. } = &self.arguments;
        let listed = self.paths.iter().chain(with).chain(ports).chain([each, services, protocol, first, last]);
        let mut paths = listed.chain(conditions.iter().map(|condition| &condition.path));
        paths.any(|path| path.strip_prefix(attribute).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
    }
}

impl Arguments {
    fn parse(cell: &'static str) -> Option<Self> {
        let mut arguments = Self::default();
        for argument in cell.split(' ').filter(|argument| *argument != "-") {
            let (name, value) = argument.split_once('=')?;
            match name {
                "from" => arguments.from = Wanted::new(value),
                "to" => arguments.to = Wanted::new(value),
                "forever" => arguments.forever = Wanted::new(value),
                "off" => arguments.off = Wanted::new(value),
                "unit" => arguments.unit = value,
                "each" => arguments.each = value,
                "with" => arguments.with = value.split(',').collect(),
                "services" => arguments.services = value,
                "protocol" => arguments.protocol = value,
                "ports" => arguments.ports = value.split(',').collect(),
                "first" => arguments.first = value,
                "last" => arguments.last = value,
                "default" => arguments.default = value,
                "if" | "unless" => {
                    let (path, wanted) = value.split_once(':')?;
                    let is_unless = name == "unless";
                    arguments.conditions.push(Condition { path, wanted: Wanted::new(wanted), is_unless });
                }
                _ => return None,
            }
        }
        Some(arguments)
    }
}

impl Guard {
    fn parse(line: &'static str) -> Option<Self> {
        let [type_name, attribute, guarded_type] = line.split('\t').collect::<Vec<_>>().try_into().ok()?;
        Some(Self { type_name, guarded: (attribute != "-").then_some((attribute, guarded_type)) })
    }
}

//! The rows of `data/rewrites/`. The README there explains their columns.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::basics::prose::{self, code};
use crate::basics::version::Version;

/// The owner of the rows that are about backends.
pub const BACKENDS: &str = "backends";

/// Each file, with the source addresses that it serves.
pub(super) const FILES: [(&[&str], &str); 6] = [
    (&["hashicorp/aws"], include_str!("../../../../data/rewrites/aws.tsv")),
    (&["hashicorp/azurerm"], include_str!("../../../../data/rewrites/azurerm.tsv")),
    (&["hashicorp/google", "hashicorp/google-beta"], include_str!("../../../../data/rewrites/google.tsv")),
    (&["hashicorp/helm"], include_str!("../../../../data/rewrites/helm.tsv")),
    (&["hashicorp/kubernetes"], include_str!("../../../../data/rewrites/kubernetes.tsv")),
    (&[BACKENDS], include_str!("../../../../data/rewrites/backends.tsv")),
];

/// How many pairs of values a sentence spells out.
const MAX_PAIRS: usize = 4;

/// The rows by their owner, kind and type.
static ROWS: LazyLock<HashMap<String, Vec<Row>>> = LazyLock::new(|| {
    let mut all: HashMap<_, Vec<Row>> = HashMap::default();
    for (owners, file) in FILES {
        for row in file.lines().skip(1).filter_map(Row::parse) {
            for (owner, name) in owners.iter().flat_map(|owner| row.types.split(' ').map(move |name| (*owner, name))) {
                all.entry(key(owner, row.kind, name)).or_default().push(row.clone());
            }
        }
    }
    // General advice is for what no other row covers.
    for rows in all.values_mut() {
        rows.sort_by_key(|row| row.how == How::Advise && row.values.is_empty());
    }
    all
});

/// One change that a release makes.
#[derive(Clone, Debug)]
pub struct Row {
    /// The release that rejects or deprecates the old form, or changes what it does.
    pub since: Version,
    pub kind: &'static str,
    pub types: &'static str,
    /// The old path inside the type. It is empty for the type itself.
    pub path: &'static str,
    pub how: How,
    /// The new path or type, or for `Require` a path that does as well. It is the old path if the row names no other.
    pub to: &'static str,
    values: &'static str,
    pub note: &'static str,
}

/// The kinds of change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    Rename,
    /// A bool has a new name and the opposite meaning.
    Invert,
    /// The values are others.
    Map,
    /// One value has become a list.
    Wrap,
    /// An object is named by its id, where it was by its name.
    ById,
    Drop,
    /// A block is gone, and its arguments have moved out.
    Dissolve,
    /// Blocks have become a list of objects.
    List,
    /// A block has become an object.
    Object,
    Type,
    /// There is no safe rewrite.
    Advise,
    /// The default has changed.
    Default,
    /// The argument has become required.
    Require,
}

/// The rows for one type, in the order in which they are tried. `owner` is a provider's source address, or `BACKENDS`.
pub fn rows(owner: &str, kind: &str, name: &str) -> &'static [Row] {
    ROWS.get(&key(owner, kind, name)).map_or(&[], Vec::as_slice)
}

/// A provider block is named after its own provider, whichever file holds its rows.
fn key(owner: &str, kind: &str, name: &str) -> String {
    format!("{owner} {kind} {}", if kind == "provider" { "" } else { name })
}

impl Row {
    pub fn parse(line: &'static str) -> Option<Self> {
        let cells: Vec<&str> = line.split('\t').map(|cell| if cell == "-" { "" } else { cell }).collect();
        let [since, kind, types, path, how, to, values, note] = cells.try_into().ok()?;
        let how = match how {
            "rename" => How::Rename,
            "invert" => How::Invert,
            "map" => How::Map,
            "wrap" => How::Wrap,
            "by-id" => How::ById,
            "drop" => How::Drop,
            "dissolve" => How::Dissolve,
            "list" => How::List,
            "object" => How::Object,
            "type" => How::Type,
            "advise" => How::Advise,
            "default" => How::Default,
            "require" => How::Require,
            _ => return None,
        };
        let to = if to.is_empty() { path } else { to };
        Some(Self { since: since.parse().ok()?, kind, types, path, how, to, values, note })
    }

    /// Whether the row is about an argument that the code leaves out.
    pub fn is_about_omission(&self) -> bool {
        matches!(self.how, How::Default | How::Require)
    }

    /// The new path, if the row writes one in place of the old.
    pub fn written(&self) -> Option<&'static str> {
        let writes_none =
            matches!(self.how, How::Drop | How::Dissolve | How::Advise | How::Type) || self.is_about_omission();
        (!writes_none).then_some(self.to)
    }

    /// The items of `values` that have the form `OLD=NEW`.
    pub fn pairs(&self) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        self.values.split("; ").filter_map(|item| item.split_once('='))
    }

    /// The other items of `values`.
    pub fn singles(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.values.split("; ").filter(|item| !item.is_empty() && !item.contains('='))
    }

    /// What people are told to do, with the row's note.
    pub fn advice(&self) -> String {
        let is_sibling = parent(self.to).matches('.').count() == parent(self.path).matches('.').count()
            && parent(self.to).is_empty() == parent(self.path).is_empty();
        let to = code(if is_sibling { last_name(self.to) } else { self.to });
        let lead = match self.how {
            How::Rename if is_sibling => format!("Rename it to {to}."),
            How::Rename => format!("Move it to {to}."),
            How::Invert => format!("Write {to}, with the opposite value."),
            How::Map if self.note.contains(&code(last_name(self.to))) => String::new(),
            How::Map if self.pairs().count() > MAX_PAIRS => format!("Write {to}, which has other values."),
            How::Map => {
                let pair = |(old, new): (&str, &str)| match new {
                    "" => format!("nothing for {}", code(old)),
                    _ => format!("{} for {}", code(new), code(old)),
                };
                format!("Write {to}, with {}.", prose::list(self.pairs().map(pair), MAX_PAIRS))
            }
            How::Wrap => format!("Write {to} as a list."),
            How::ById => match prose::list(self.singles().map(code), MAX_PAIRS) {
                siblings if siblings.is_empty() => format!("Write {to}, with the id."),
                siblings => format!("Write {to}, with the id, and remove {siblings}."),
            },
            How::Drop if self.note.is_empty() || self.singles().next().is_none() => "Remove it.".to_owned(),
            How::Dissolve => "Move its arguments out of the block.".to_owned(),
            How::List => {
                format!("Write the blocks as one list: {}.", code(format!("{} = [{{ … }}]", last_name(self.to))))
            }
            How::Object => format!("Write it as an object: {}.", code(format!("{} = {{ … }}", last_name(self.to)))),
            How::Type => format!("Use {}.", code(self.to)),
            How::Default => match self.pairs().next().filter(|(old, new)| !old.is_empty() && !new.is_empty()) {
                Some((old, new)) => format!("The default goes from {} to {}.", code(old), code(new)),
                None => String::new(),
            },
            How::Require => self.singles().next().map(|it| format!("Set it to {}.", code(it))).unwrap_or_default(),
            How::Drop | How::Advise => String::new(),
        };
        format!("{lead} {}", self.note).trim().to_owned()
    }
}

/// The path of the block that holds this one. It is empty at the top.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(parent, _)| parent)
}

pub fn last_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

pub fn joined(parent: &str, name: &str) -> String {
    if parent.is_empty() || name.is_empty() { format!("{parent}{name}") } else { format!("{parent}.{name}") }
}

/// The rest of `path` inside the block at `parent`.
pub fn inside<'p>(path: &'p str, parent: &str) -> Option<&'p str> {
    if parent.is_empty() { Some(path) } else { path.strip_prefix(parent)?.strip_prefix('.') }
}

//! The paths to the parts of a resource that force its replacement, as a JSON plan lists them.

use super::MarkedValue;

/// The steps from a resource down to a part that forces its replacement.
pub type Path<'a> = &'a [MarkedValue<'a>];

/// One step of a path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PathPart<'a> {
    Index(usize),
    Key(&'a str),
    /// An element of a set, which is named by its whole value and never followed.
    Element,
}

/// The paths that lead through one node of a tree.
#[derive(Clone, Copy, Default)]
pub struct ReplacePaths<'a> {
    /// Sorted, so that the paths through any child stand together and a search finds them.
    paths: &'a [Path<'a>],
    /// How many steps lead to the node.
    depth: usize,
}

impl<'a> ReplacePaths<'a> {
    pub fn new(paths: &'a mut [Path<'a>]) -> Self {
        paths.sort_by(|a, b| a.iter().map(PathPart::of).cmp(b.iter().map(PathPart::of)));
        Self { paths, depth: 0 }
    }

    pub fn is_empty(self) -> bool {
        self.paths.is_empty()
    }

    /// Whether a path ends at this node. Such a path is the shortest, and so the first.
    pub fn end_here(self) -> bool {
        self.paths.first().is_some_and(|path| path.len() == self.depth)
    }

    /// The paths that go on to the child at `step`.
    pub fn through(self, step: PathPart) -> Self {
        let next = |path: &Path<'a>| path.get(self.depth).map(PathPart::of);
        let start = self.paths.partition_point(|path| next(path) < Some(step));
        let end = self.paths.partition_point(|path| next(path) <= Some(step));
        Self { paths: &self.paths[start..end], depth: self.depth + 1 }
    }
}

impl<'a> PathPart<'a> {
    fn of(step: &'a MarkedValue) -> Self {
        match step {
            MarkedValue::String(key) => Self::Key(key),
            MarkedValue::Number(index) => index.parse().map_or(Self::Element, Self::Index),
            _ => Self::Element,
        }
    }
}

//! A YAML document whose scalars know their lines.
//!
//! An alias shares the node of its anchor, so the tree is never larger than the text. Reading through aliases can
//! still repeat work, so a document allows a fixed number of steps and looks empty after them.

use std::borrow::Cow;
use std::cell::Cell;

use foldhash::HashMap;
use serde_saphyr::granit_parser::{Event, Parser};

const MAX_DEPTH: usize = 64;
/// How many entries, items and bytes of text may be looked at, counting each again for each alias that leads to it.
const MAX_STEPS: usize = 4_000_000;
/// How many `<<` keys may lie between a mapping and an entry that it takes over.
const MAX_MERGES: usize = 8;

/// The first document of a YAML file.
pub struct YamlDocument<'t> {
    /// A node comes after the nodes that it holds, so the last is the root.
    nodes: Vec<Content<'t>>,
    steps_left: Cell<usize>,
}

enum Content<'t> {
    Scalar {
        text: Cow<'t, str>,
        line: usize,
    },
    Sequence(Vec<usize>),
    /// Keys and values in turn.
    Mapping(Vec<usize>),
}

/// A sequence or mapping whose end has not been read yet.
struct Open {
    anchor: usize,
    children: Vec<usize>,
}

/// One value in a document.
#[derive(Clone, Copy)]
pub struct YamlNode<'d> {
    document: &'d YamlDocument<'d>,
    index: usize,
}

impl<'t> YamlDocument<'t> {
    /// `None` if the text is not YAML, nests too deeply, or has an alias inside its own anchor.
    pub fn parse(text: &'t str) -> Option<Self> {
        let mut nodes = Vec::new();
        let mut anchors: HashMap<usize, usize> = HashMap::default();
        let mut open: Vec<Open> = Vec::new();
        for event in Parser::new_from_str(text) {
            let (event, span) = event.ok()?;
            let (content, anchor) = match event {
                Event::SequenceStart { .. } | Event::MappingStart { .. } if open.len() >= MAX_DEPTH => return None,
                Event::SequenceStart { anchor_id: anchor, .. } | Event::MappingStart { anchor_id: anchor, .. } => {
                    open.push(Open { anchor, children: Vec::new() });
                    continue;
                }
                Event::Alias { anchor_id: anchor, .. } => {
                    open.last_mut()?.children.push(*anchors.get(&anchor)?);
                    continue;
                }
                Event::Scalar { value: text, anchor_id: anchor, .. } => {
                    (Content::Scalar { text, line: span.start.line() }, anchor)
                }
                Event::SequenceEnd { .. } => {
                    open.pop().map(|ended| (Content::Sequence(ended.children), ended.anchor))?
                }
                Event::MappingEnd { .. } => open.pop().map(|ended| (Content::Mapping(ended.children), ended.anchor))?,
                Event::DocumentEnd { .. } | Event::StreamEnd { .. } => break,
                _ => continue,
            };
            anchors.insert(anchor, nodes.len());
            if let Some(parent) = open.last_mut() {
                parent.children.push(nodes.len());
            }
            nodes.push(content);
        }
        Some(Self { nodes, steps_left: Cell::new(MAX_STEPS) })
    }

    pub fn root(&self) -> Option<YamlNode<'_>> {
        Some(YamlNode { document: self, index: self.nodes.len().checked_sub(1)? })
    }
}

impl<'d> YamlNode<'d> {
    pub fn text(self) -> Option<&'d str> {
        match self.content()? {
            Content::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    /// The line of a scalar, counted from 1. For an alias it is the line of the anchor.
    pub fn line(self) -> Option<usize> {
        match self.content()? {
            Content::Scalar { line, .. } => Some(*line),
            _ => None,
        }
    }

    /// The items of a sequence, or the values of a mapping.
    pub fn children(self) -> Vec<Self> {
        match self.content() {
            Some(Content::Sequence(items)) => items.iter().map(|index| self.node(*index)).collect(),
            Some(Content::Mapping(entries)) => entries.chunks_exact(2).map(|entry| self.node(entry[1])).collect(),
            _ => Vec::new(),
        }
    }

    /// The value that these keys lead to, one mapping after another.
    pub fn get(self, keys: &[&str]) -> Option<Self> {
        keys.iter().try_fold(self, |node, key| node.find(key, MAX_MERGES))
    }

    fn find(self, key: &str, merges_left: usize) -> Option<Self> {
        let Content::Mapping(entries) = self.content()? else { return None };
        let own = |key: &str| {
            let entry = entries.chunks_exact(2).find(|entry| self.node(entry[0]).text() == Some(key))?;
            Some(self.node(entry[1]))
        };
        if let Some(value) = own(key) {
            return Some(value);
        }
        let merges_left = merges_left.checked_sub(1)?;
        let merged = own("<<")?;
        let mappings = if matches!(merged.content()?, Content::Sequence(_)) { merged.children() } else { vec![merged] };
        mappings.into_iter().find_map(|mapping| mapping.find(key, merges_left))
    }

    fn node(self, index: usize) -> Self {
        Self { index, ..self }
    }

    /// `None` once the document's steps are used up.
    fn content(self) -> Option<&'d Content<'d>> {
        let content = self.document.nodes.get(self.index)?;
        let size = match content {
            Content::Scalar { text, .. } => text.len(),
            Content::Sequence(children) | Content::Mapping(children) => children.len(),
        };
        let steps_left = self.document.steps_left.get().saturating_sub(1 + size);
        self.document.steps_left.set(steps_left);
        (steps_left > 0).then_some(content)
    }
}

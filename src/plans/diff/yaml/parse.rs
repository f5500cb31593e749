//! Reads the YAML that a string holds, and tells it from prose and scripts that only happen to parse.
//!
//! It takes the parser's events and not a deserialized value, since a diff needs each scalar as it is written, the
//! comments, and the place of each scalar among the secrets of the text.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use crate::basics::redact::Redactor;
use crate::plans::diff::MarkedValue;

const MAX_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 32;
/// Anchors and aliases may copy so many times the size of the text.
const MAX_GROWTH: usize = 8;
/// Without quotes, some readers of YAML take these for a truth value or null, in any letter case.
const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

/// The documents of a text, and what their values leave out.
#[derive(Default)]
pub struct YamlText<'t> {
    /// Without the empty ones.
    pub documents: Vec<MarkedValue<'t>>,
    /// One on each line.
    pub comments: String,
    /// The strings such as `on` and `0644`, whose meaning depends on quotes, each with whether it has them.
    pub ambiguous: HashSet<(Cow<'t, str>, bool)>,
}

/// A value with what it costs to copy.
#[derive(Clone, Default)]
struct Node<'t> {
    value: MarkedValue<'t>,
    size: usize,
    height: usize,
}

/// A sequence or a mapping whose end is still to come. A mapping's children are its keys and values in turn.
struct Open<'t> {
    is_mapping: bool,
    anchor: usize,
    tag: Option<String>,
    children: Vec<Node<'t>>,
}

struct Reader<'t, 'r> {
    text: &'t str,
    redactor: &'r Redactor<'r>,
    /// Where the text as a whole holds secrets, in order.
    secrets: Vec<Range<usize>>,
    open: Vec<Open<'t>>,
    anchors: HashMap<usize, Node<'t>>,
    copies_left: usize,
    /// Where the last scalar ends.
    position: usize,
    read: YamlText<'t>,
}

impl<'t> YamlText<'t> {
    /// `None` if the text is not data in YAML, is past a limit, or has a secret anywhere but in a value.
    pub fn parse(text: &'t str, redactor: &Redactor) -> Option<Self> {
        if text.len() > MAX_BYTES || text.starts_with("#!") || !text.contains(':') {
            return None;
        }
        let mut reader = Reader {
            text,
            redactor,
            secrets: redactor.find(text),
            open: Vec::new(),
            anchors: HashMap::default(),
            copies_left: MAX_GROWTH * text.len(),
            position: 0,
            read: Self::default(),
        };
        for event in Parser::new_from_str(text) {
            let (event, span) = event.ok()?;
            reader.take(event, span.byte_range())?;
        }
        reader.pass_to(text.len())?;
        let documents = &reader.read.documents;
        (!documents.is_empty() && documents.iter().all(is_data)).then_some(reader.read)
    }
}

impl<'t> Reader<'t, '_> {
    fn take(&mut self, event: Event<'t>, range: Option<Range<usize>>) -> Option<()> {
        let is_mapping = matches!(event, Event::MappingStart { .. });
        match event {
            Event::SequenceStart { anchor_id: anchor, tag, .. }
            | Event::MappingStart { anchor_id: anchor, tag, .. } => {
                self.open.push(Open { is_mapping, anchor, tag: tag.map(|it| it.to_string()), children: Vec::new() });
                (self.open.len() <= MAX_DEPTH).then_some(())
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Open { is_mapping, anchor, tag, children } = self.open.pop()?;
                self.add(collection(is_mapping, children)?, anchor, tag)
            }
            Event::Alias { anchor_id, .. } => {
                let node = self.anchors.get(&anchor_id)?;
                self.copies_left = self.copies_left.checked_sub(node.size)?;
                self.add(node.clone(), 0, None)
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let size = 1 + value.len();
                let value = self.scalar(value, matches!(style, ScalarStyle::Plain { .. }), anchor_id != 0, range?)?;
                self.add(Node { value, size, height: 0 }, anchor_id, tag.map(|it| it.to_string()))
            }
            _ => Some(()),
        }
    }

    /// A tagged value, such as CloudFormation's `!Ref name`, becomes an object with the tag as its key.
    fn add(&mut self, mut node: Node<'t>, anchor: usize, tag: Option<String>) -> Option<()> {
        if let Some(tag) = tag {
            node.size += tag.len();
            node.value = MarkedValue::Object(vec![(tag.into(), node.value)]);
        }
        if anchor != 0 {
            self.copies_left = self.copies_left.checked_sub(node.size)?;
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None if node.value == MarkedValue::Null => {}
            None => self.read.documents.push(node.value),
        }
        Some(())
    }

    fn scalar(
        &mut self,
        text: Cow<'t, str>,
        is_plain: bool,
        has_anchor: bool,
        range: Range<usize>,
    ) -> Option<MarkedValue<'t>> {
        let is_key = self.open.last().is_some_and(|parent| parent.is_mapping && parent.children.len() % 2 == 0);
        // The parser gives a value that is left out the place of a neighbour.
        if is_plain && !is_key && ["", "~"].contains(&&*text) {
            return Some(MarkedValue::Null);
        }
        let lead = self.text.get(self.position.min(range.start)..range.start)?;
        let leaves_its_line = lead.contains('\n') || self.text.get(range.clone())?.contains('\n');
        // This is how a paragraph, a recipe of `make` or a block of Python follows a colon.
        if is_plain && !is_key && leaves_its_line && matches!(&self.open[..], [root] if root.is_mapping) {
            return None;
        }
        self.pass_to(range.start)?;
        self.position = self.position.max(range.end);
        let secrets = self.secrets_in(range);
        if is_key {
            return secrets.is_empty().then_some(MarkedValue::String(text));
        }
        // Later steps see the scalar alone. They would miss a secret that only the text around it gives away.
        let is_hidden = (!secrets.is_empty() && secrets != joined(&text, self.redactor.find(&text)))
            || (has_anchor && self.is_hidden_by_key(&text));
        let value = match &*text {
            "null" if is_plain => MarkedValue::Null,
            "true" | "false" if is_plain => MarkedValue::Bool(text == "true"),
            digits if is_plain && digits.parse::<serde_json::Number>().is_ok() => MarkedValue::Number(text),
            _ => {
                if is_ambiguous(&text) {
                    self.read.ambiguous.insert((text.clone(), !is_plain));
                }
                MarkedValue::String(text)
            }
        };
        Some(if is_hidden { MarkedValue::Sensitive(Box::new(value)) } else { value })
    }

    /// Takes the comments before `end`. Between two scalars, `#` starts one.
    ///
    /// `None` if a secret reaches in there. It would be read as a tag, an anchor, a comment or a sign, and what is
    /// left of it could not be found again.
    fn pass_to(&mut self, end: usize) -> Option<()> {
        for line in self.text.get(self.position..end).unwrap_or_default().lines() {
            if let Some(sign) = line.find('#') {
                self.read.comments.extend([line[sign..].trim_end(), "\n"]);
            }
        }
        self.secrets_in(self.position..end).is_empty().then_some(())
    }

    /// Whether the key of the value that comes next hides it. An alias can copy the value to where no key does.
    fn is_hidden_by_key(&self, text: &str) -> bool {
        let key = self.open.last().filter(|parent| parent.is_mapping).and_then(|parent| parent.children.last());
        matches!(key, Some(Node { value: MarkedValue::String(key), .. }) if self.redactor.under(key).hides_entry(key, text))
    }

    /// What is secret in this part of the text.
    fn secrets_in(&self, part: Range<usize>) -> String {
        let first = self.secrets.partition_point(|secret| secret.end <= part.start);
        let inside = self.secrets[first..].iter().take_while(|secret| secret.start < part.end);
        joined(self.text, inside.map(|secret| secret.start.max(part.start)..secret.end.min(part.end)))
    }
}

/// These parts of `text` without their white space, which YAML folds and indents.
fn joined(text: &str, parts: impl IntoIterator<Item = Range<usize>>) -> String {
    parts.into_iter().filter_map(|part| text.get(part)).flat_map(str::split_whitespace).collect()
}

/// `None` if a key stands twice or is no string, as where a template has `{{ name }}`.
fn collection(is_mapping: bool, children: Vec<Node>) -> Option<Node> {
    let size = 1 + children.iter().map(|child| child.size).sum::<usize>();
    let height = 1 + children.iter().map(|child| child.height).max().unwrap_or(0);
    if height > MAX_DEPTH {
        return None;
    }
    let mut values = children.into_iter().map(|child| child.value);
    if !is_mapping {
        return Some(Node { value: MarkedValue::List(values.collect()), size, height });
    }
    let mut entries = Vec::new();
    while let Some(key) = values.next() {
        let MarkedValue::String(key) = key else { return None };
        entries.push((key, values.next()?));
    }
    let value = MarkedValue::object(entries);
    value.entries().windows(2).all(|pair| pair[0].0 != pair[1].0).then_some(Node { value, size, height })
}

/// Whether a document is data. `Note: …` and a list of bullets are prose.
fn is_data(document: &MarkedValue) -> bool {
    let is_mapping = |value: &MarkedValue| !value.entries().is_empty();
    let nests = |(_, value): &(_, MarkedValue)| is_mapping(value) || value.items().iter().any(is_mapping);
    let is_capitalized = |key: &str| key.starts_with(char::is_uppercase) && key.contains(char::is_lowercase);
    match document {
        MarkedValue::Object(entries) => {
            let keys = || entries.iter().map(|(key, _)| &**key);
            !keys().any(|key| key.contains(' ')) && (entries.iter().any(nests) || !keys().any(is_capitalized))
        }
        MarkedValue::List(items) => items.iter().all(|item| is_mapping(item) && is_data(item)),
        _ => false,
    }
}

/// Whether a string without quotes may be read as a truth value, a number or a date.
fn is_ambiguous(text: &str) -> bool {
    let is_numeric = text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
        && text.chars().all(|c| c.is_ascii_hexdigit() || "+-._:xoTZ".contains(c))
        && text.matches('.').count() < 2;
    is_numeric || KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

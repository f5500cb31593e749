//! The values of expressions, of which any part can be unknown.

use std::collections::BTreeMap;
use std::sync::Arc;

/// More alternatives than this make a value unknown.
const MAX_ALTERNATIVES: usize = 16;
/// The longest text that an evaluation may put together or decode.
pub const MAX_TEXT_BYTES: usize = 1 << 20;

/// The result of an expression. It is cheap to clone, and it may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// Only a run can tell.
    Unknown,
    /// A run would give an error, which `try` and `can` catch.
    Failed,
    Null,
    Bool(bool),
    /// In its shortest decimal form.
    Number(Arc<str>),
    Text(Arc<str>),
    /// The known pieces of a text, with an unknown gap between each two. The first and the last may be empty.
    Partial(Arc<[String]>),
    List(Arc<[Value]>),
    /// Texts, sorted and without repeats.
    Set(Arc<[Value]>),
    Object(Arc<BTreeMap<String, Value>>),
    /// A run gives one of these. None of them is `Unknown` or itself a `OneOf`.
    OneOf(Arc<[Value]>),
}

impl Value {
    pub fn text(text: impl AsRef<str>) -> Self {
        Self::Text(text.as_ref().into())
    }

    /// It is unknown from the size at which a float rounds whole numbers.
    pub fn number(number: f64) -> Self {
        // Adding zero takes the sign off a negative zero.
        if number.abs() < 2f64.powi(53) { Self::Number((number + 0.0).to_string().into()) } else { Self::Unknown }
    }

    /// A number as it is written. A long whole one, such as an id, keeps all its digits.
    pub(super) fn digits(digits: &str) -> Self {
        if digits.bytes().all(|byte| byte.is_ascii_digit()) && !digits.starts_with('0') {
            return Self::Number(digits.into());
        }
        digits.parse::<f64>().map_or(Self::Unknown, |number| Self::Number(number.to_string().into()))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect())
    }

    pub fn object(entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        Self::Object(Arc::new(entries.into_iter().collect()))
    }

    /// The value that is any of these. With none to choose from, it fails.
    pub fn one_of(values: impl IntoIterator<Item = Self>) -> Self {
        let mut all: Vec<Self> = Vec::new();
        for value in values {
            for next in value.alternatives() {
                // Collections can share their parts, which makes them too costly to compare.
                if next.is_collection() || !all.contains(next) {
                    all.push(next.clone());
                }
            }
            if value == Self::Unknown || all.len() > MAX_ALTERNATIVES {
                return Self::Unknown;
            }
        }
        if all.len() > 1 { Self::OneOf(all.into()) } else { all.pop().unwrap_or(Self::Failed) }
    }

    /// Applies `apply` to each way of choosing among the alternatives of `values`. If there are too many ways, the
    /// values with alternatives count as unknown.
    pub(super) fn combine(values: &[Self], mut apply: impl FnMut(&[Self]) -> Self) -> Self {
        let ways = values.iter().fold(1, |ways: usize, value| ways.saturating_mul(value.alternatives().len()));
        if ways == 1 {
            return apply(values);
        }
        if ways > MAX_ALTERNATIVES {
            let blur = |value: &Self| if matches!(value, Self::OneOf(_)) { Self::Unknown } else { value.clone() };
            return apply(&values.iter().map(blur).collect::<Vec<_>>());
        }
        let mut results = Vec::new();
        for mut way in 0..ways {
            let mut chosen = Vec::new();
            for alternatives in values.iter().map(Self::alternatives) {
                chosen.push(alternatives[way % alternatives.len()].clone());
                way /= alternatives.len();
            }
            results.push(apply(&chosen));
        }
        Self::one_of(results)
    }

    pub(super) fn alternatives(&self) -> &[Self] {
        if let Self::OneOf(all) = self { all } else { std::slice::from_ref(self) }
    }

    /// The value itself, or those of its alternatives with which a run goes on.
    pub fn outcomes(&self) -> impl Iterator<Item = &Self> {
        self.alternatives().iter().filter(move |value| **value != Self::Failed || *self == Self::Failed)
    }

    /// Whether it is a known null, bool, number or text.
    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::Null | Self::Bool(_) | Self::Number(_) | Self::Text(_))
    }

    pub(super) fn is_collection(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_) | Self::Object(_))
    }

    /// The value as HCL converts it to a string, if it is wholly known.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Number(text) => Some(text),
            Self::Bool(true) => Some("true"),
            Self::Bool(false) => Some("false"),
            _ => None,
        }
    }

    pub fn into_text(self) -> Option<String> {
        self.as_text().map(str::to_owned)
    }

    /// The value as HCL converts it to a number, a whole number or a bool.
    pub fn parsed<T: std::str::FromStr>(&self) -> Option<T> {
        self.as_text()?.parse().ok()
    }

    /// The text up to its first gap.
    pub fn start(&self) -> Option<&str> {
        match self {
            Self::Partial(pieces) => pieces.first().map(String::as_str).filter(|start| !start.is_empty()),
            _ => self.as_text(),
        }
    }

    /// The same for a path. One that climbs with `..` after a gap need not stay where it starts, so it has none.
    pub fn path_start(&self) -> Option<&str> {
        let climbs = matches!(self, Self::Partial(pieces) if pieces.iter().skip(1).any(|piece| piece.contains("..")));
        self.start().filter(|_| !climbs)
    }

    /// How the last name in a path with gaps ends. It is empty if that is not known.
    pub fn path_ending(&self) -> &str {
        let last = if let Self::Partial(pieces) = self { pieces.last() } else { None };
        last.and_then(|piece| piece.rsplit(['/', '\\']).next()).filter(|name| *name != ".").unwrap_or_default()
    }

    /// What is known of every path that this glob matches.
    pub fn before_wildcard(&self) -> Self {
        Self::one_of(self.outcomes().map(
            |glob| match glob.start().and_then(|it| it.split_once(['*', '?', '[', '{'])) {
                Some((fixed, _)) => Self::join(&[Self::text(fixed), Self::Unknown]),
                None => glob.clone(),
            },
        ))
    }

    /// The attribute of an object, or the item of a list.
    pub fn get(&self, key: &str) -> Self {
        let found = match self {
            Self::Object(entries) => entries.get(key),
            Self::List(items) => key.parse().ok().and_then(|index: usize| items.get(index)),
            Self::OneOf(all) => return Self::one_of(all.iter().map(|value| value.get(key))),
            Self::Unknown => return Self::Unknown,
            _ => None,
        };
        found.cloned().unwrap_or(Self::Failed)
    }

    /// The same for a key that need not be known. An unknown key may find any item, or none.
    pub(super) fn index(&self, key: &Self) -> Self {
        match (key.as_text(), self) {
            (Some(key), _) => self.get(key),
            _ if *key == Self::Failed => Self::Failed,
            (None, Self::Object(entries)) if entries.len() < MAX_ALTERNATIVES => {
                Self::one_of(entries.values().cloned().chain([Self::Failed]))
            }
            (None, Self::List(items)) if items.len() < MAX_ALTERNATIVES => {
                Self::one_of(items.iter().cloned().chain([Self::Failed]))
            }
            _ => Self::Unknown,
        }
    }

    /// The items of a list or set. Any other value stands as one item, so that a caller meets it.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) | Self::Set(items) => items,
            Self::Null => &[],
            other => std::slice::from_ref(other),
        }
    }

    /// How much it costs to go through the value once, without the collections that are nested in it.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Text(text) | Self::Number(text) => text.len() / 64,
            Self::Partial(pieces) => pieces.iter().map(|piece| 1 + piece.len() / 64).sum(),
            Self::List(items) | Self::Set(items) => items.len(),
            Self::Object(entries) => entries.len(),
            Self::OneOf(all) => all.iter().map(|value| 1 + value.size()).sum(),
            Self::Unknown | Self::Failed | Self::Null | Self::Bool(_) => 0,
        }
    }

    /// The parts of a template as one text, with a gap for each part that is not known.
    pub fn join(parts: &[Self]) -> Self {
        Self::combine(parts, |parts| {
            let (mut pieces, mut last, mut length) = (Vec::new(), String::new(), 0);
            for part in parts {
                let more: Vec<&str> = match part {
                    Self::Failed => return Self::Failed,
                    Self::Partial(more) => more.iter().map(String::as_str).collect(),
                    _ => part.as_text().map_or(vec!["", ""], |text| vec![text]),
                };
                for (index, piece) in more.into_iter().enumerate() {
                    // Two gaps in a row are one.
                    if index > 0 && (pieces.is_empty() || !last.is_empty()) {
                        pieces.push(std::mem::take(&mut last));
                    }
                    last.push_str(piece);
                    length += piece.len();
                }
                if length > MAX_TEXT_BYTES {
                    return Self::Unknown;
                }
            }
            match length {
                _ if pieces.is_empty() => Self::text(last),
                0 => Self::Unknown,
                _ => Self::Partial(pieces.into_iter().chain([last]).collect()),
            }
        })
    }
}

//! The parts in which two long strings differ, each with a few words around it.

use std::ops::Range;

use foldhash::HashMap;

use super::literal::{cut, escaped, is_long, literal};
use crate::basics::prose::{count, printable};
use crate::plans::diff::{MAX_PAIRS, hunks};
use crate::plans::{Edit, Scalar, ValueChange};

/// How much unchanged text stands on each side of a difference, at most.
const CONTEXT_BYTES: usize = 30;
/// Further differing parts are counted.
const MAX_PARTS: usize = 12;
/// Longer strings are not compared word by word, and all between their first and last difference is one part.
const MAX_COMPARED_BYTES: usize = 1 << 20;

/// Two strings up to this long can be compared at a glance, unless only the case of their letters differs.
const GLANCE_BYTES: usize = 72;
const GLANCE_BYTES_FOR_CASE: usize = 24;
/// Carets point at no more places than this.
const MAX_POINTED: usize = 4;
/// An excerpt starts and ends at one of these where it can.
const BREAKS: [char; 2] = [' ', '/'];

/// A stretch of the old string and the stretch of the new one that takes its place.
type Part = [Range<usize>; 2];

/// A long line or item that comes or goes, with the one that it replaces or is replaced by.
pub struct Partnered<'a> {
    old: &'a str,
    new: &'a str,
    edit: Edit,
}

/// Two strings that look alike, to be printed one under the other, each in quotes.
pub struct Pointed {
    pub old: String,
    pub new: String,
    /// The line under the new string.
    pub carets: String,
}

impl Pointed {
    /// `None` unless the two are strings whose difference is easily missed.
    pub fn of(before: &Scalar, after: &Scalar) -> Option<Self> {
        let (Scalar::String(old), Scalar::String(new)) = (before, after) else { return None };
        let is_case = old.eq_ignore_ascii_case(new);
        let glance = if is_case { GLANCE_BYTES_FOR_CASE } else { GLANCE_BYTES };
        if old == new || old.len().max(new.len()) <= glance || is_long(old) || is_long(new) {
            return None;
        }
        let differences = differences(old, new);
        let differing: usize = differences.iter().map(|[old, new]| old.len().max(new.len())).sum();
        if !is_case && (differences.len() > MAX_POINTED || differing > new.len() / 4) {
            return None;
        }
        let parts = if new.len() > GLANCE_BYTES && differences.len() <= MAX_PARTS {
            differing_parts(old, new)
        } else {
            vec![[0..old.len(), 0..new.len()]]
        };
        let note = if is_case { " only the case of letters differs" } else { "" };
        Some(Self {
            old: escaped(&side(old, &parts, 0)),
            new: escaped(&side(new, &parts, 1)),
            carets: carets(new, &parts, &differences) + note,
        })
    }

    /// The same for an item of a list that goes, and the next one, which comes.
    pub fn of_items(gone: &ValueChange, added: &ValueChange) -> Option<Self> {
        let is_exchange = (gone.edit, added.edit) == (Edit::Delete, Edit::Create) && !gone.forces() && !added.forces();
        Self::of(gone.as_scalar().filter(|_| is_exchange)?, added.as_scalar()?)
    }
}

/// A caret under each character of the quoted excerpt that is new, or that follows one which is gone.
fn carets(new: &str, parts: &[Part], differences: &[Part]) -> String {
    let differs = |at: usize| differences.iter().any(|[_, range]| range.contains(&at) || range.start == at);
    let (mut line, mut end) = (" ".to_owned(), 0);
    for [_, range] in parts {
        if range.start > end {
            line.push(' ');
        }
        for (offset, character) in new[range.clone()].char_indices() {
            let width = textwrap::core::display_width(&printable(&escaped(&character.to_string()))) - "\"\"".len();
            line += &if differs(range.start + offset) { "^" } else { " " }.repeat(width);
        }
        end = range.end;
    }
    if differs(new.len()) {
        line.push('^');
    }
    line.trim_end().to_owned()
}

/// `old -> new`. Of long strings it shows the parts that differ.
pub fn update(before: &Scalar, after: &Scalar) -> String {
    match (before, after) {
        (Scalar::String(old), Scalar::String(new)) if is_long(old) || is_long(new) => {
            let [old, new] = of(old, new);
            format!("{} -> {}", escaped(&old), escaped(&new))
        }
        _ => format!("{} -> {}", literal(before), literal(after)),
    }
}

/// The excerpts of the old and the new string. `…` stands for text that is the same in both.
pub fn of(old: &str, new: &str) -> [String; 2] {
    let parts = differing_parts(old, new);
    if parts.is_empty() {
        // What differs has been redacted.
        return [cut(old).into_owned(), cut(new).into_owned()];
    }
    [side(old, &parts, 0), side(new, &parts, 1)]
}

fn side(text: &str, parts: &[Part], side: usize) -> String {
    let (mut shown, mut end) = (String::new(), 0);
    for range in parts.iter().take(MAX_PARTS).map(|part| part[side].clone()) {
        if range.start > end {
            shown.push('…');
        }
        shown += &cut(&text[range.clone()]);
        end = range.end;
    }
    if parts.len() > MAX_PARTS {
        shown += &format!("… ({})", count(parts.len() - MAX_PARTS, "more difference"));
    } else if end < text.len() {
        shown.push('…');
    }
    shown
}

/// The differences with their context. Those that stand close together are one part, as long as that is shown whole.
fn differing_parts(old: &str, new: &str) -> Vec<Part> {
    let differences = differences(old, new);
    let mut parts: Vec<Part> = Vec::new();
    for (index, [in_old, in_new]) in differences.iter().enumerate() {
        let shown_until = parts.last().map_or(0, |last| last[0].end);
        let next = differences.get(index + 1).map_or(old.len(), |next| next[0].start);
        let lead = lead_length(&old[shown_until..in_old.start]);
        let trail = trail_length(&old[in_old.end..next]);
        let part = [in_old.start - lead..in_old.end + trail, in_new.start - lead..in_new.end + trail];
        let joined = parts.last().filter(|last| last[0].end == part[0].start);
        let joined = joined.map(|last| [last[0].start..part[0].end, last[1].start..part[1].end]);
        match joined.filter(|joined| !is_long(&old[joined[0].clone()]) && !is_long(&new[joined[1].clone()])) {
            Some(joined) => {
                parts.pop();
                parts.push(joined);
            }
            None => parts.push(part),
        }
    }
    parts
}

/// How many of the last bytes of `unchanged` to show before a difference. It starts at a break where it can.
fn lead_length(unchanged: &str) -> usize {
    if unchanged.len() <= CONTEXT_BYTES {
        return unchanged.len();
    }
    let near = &unchanged[unchanged.ceil_char_boundary(unchanged.len() - CONTEXT_BYTES)..];
    near.len() - near.find(BREAKS).filter(|at| *at < near.len() * 3 / 4).unwrap_or(0)
}

/// How many of the first bytes of `unchanged` to show after a difference. It ends with a break where it can.
fn trail_length(unchanged: &str) -> usize {
    if unchanged.len() <= CONTEXT_BYTES {
        return unchanged.len();
    }
    let near = &unchanged[..unchanged.floor_char_boundary(CONTEXT_BYTES / 2)];
    let further = || unchanged[..unchanged.floor_char_boundary(CONTEXT_BYTES)].find(BREAKS);
    near.rfind(BREAKS).or_else(further).map_or(near.len(), |at| at + 1)
}

/// The stretches that differ, in order, without what both sides of each start and end with.
fn differences(old: &str, new: &str) -> Vec<Part> {
    let mut found = vec![[0..old.len(), 0..new.len()]];
    if old.len() + new.len() <= MAX_COMPARED_BYTES {
        let (old_words, new_words) = (words(old), words(new));
        let (old_starts, new_starts) = (starts(&old_words), starts(&new_words));
        let in_bytes = |starts: &[usize], words: Range<usize>| starts[words.start]..starts[words.end];
        let hunks = hunks(&old_words, &new_words).into_iter();
        found = hunks.map(|hunk| [in_bytes(&old_starts, hunk.old), in_bytes(&new_starts, hunk.new)]).collect();
    }
    for [in_old, in_new] in &mut found {
        let (start, end) = shared_ends(&old[in_old.clone()], &new[in_new.clone()]);
        *in_old = in_old.start + start..in_old.end - end;
        *in_new = in_new.start + start..in_new.end - end;
    }
    found.retain(|[in_old, in_new]| !in_old.is_empty() || !in_new.is_empty());
    found
}

/// Each word with the character that ends it. A run without any break, as base64 is, is split into its characters.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for word in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
        if is_long(word) {
            words.extend(word.split_inclusive(|_| true));
        } else {
            words.push(word);
        }
    }
    words
}

/// Where each word starts, and where the last one ends.
fn starts(words: &[&str]) -> Vec<usize> {
    let mut starts = vec![0];
    let mut at = 0;
    for word in words {
        at += word.len();
        starts.push(at);
    }
    starts
}

/// How many bytes two strings share at their start, and how many of the rest at their end.
fn shared_ends(old: &str, new: &str) -> (usize, usize) {
    let start = old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count());
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
    (start, old.len() - old.ceil_char_boundary(old.len() - end))
}

/// Finds for each long string that comes or goes among `items` the one in its place, by the item's index.
pub fn partners(items: &[ValueChange]) -> HashMap<usize, Partnered<'_>> {
    let mut partners = HashMap::default();
    let mut start = 0;
    for run in items.chunk_by(|a, b| a.edit != Edit::NoOp && b.edit != Edit::NoOp) {
        let (gone, mut added) = (long_strings(run, start, Edit::Delete), long_strings(run, start, Edit::Create));
        let is_searched = gone.len().saturating_mul(added.len()) <= MAX_PAIRS;
        // The last comes first, so that a partner is taken from the end of `added`.
        for (old_index, old) in gone.into_iter().rev() {
            let shared = |at: &usize| {
                let (start, end) = shared_ends(old, added[*at].1);
                start + end
            };
            let best = if is_searched { (0..added.len()).max_by_key(shared) } else { added.len().checked_sub(1) };
            let Some(best) = best else { break };
            let (new_index, new) = added.remove(best);
            partners.insert(old_index, Partnered { old, new, edit: Edit::Delete });
            partners.insert(new_index, Partnered { old, new, edit: Edit::Create });
        }
        start += run.len();
    }
    partners
}

fn long_strings(run: &[ValueChange], start: usize, edit: Edit) -> Vec<(usize, &str)> {
    let strings = (start..).zip(run).filter_map(|(index, item)| match item.as_scalar() {
        Some(Scalar::String(text)) if item.edit == edit && is_long(text) => Some((index, &**text)),
        _ => None,
    });
    strings.collect()
}

impl Partnered<'_> {
    /// The parts of this string that differ from its partner.
    pub fn excerpt(&self) -> String {
        let [old, new] = of(self.old, self.new);
        if self.edit == Edit::Delete { old } else { new }
    }
}

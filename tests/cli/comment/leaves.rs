//! Whatever the values, every leaf that changes is visible or counted.
//!
//! Each leaf is a word that occurs once, so the words that only one side has are exactly what changes.

use std::collections::BTreeSet;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use fastrand::Rng;
use serde_json::{Value, json};

use super::printed;
use crate::planned::change;

/// A value as the generator sees it.
#[derive(Clone)]
enum Tree {
    Word(u32),
    /// Words on one line, far apart.
    LongLine(Vec<Tree>),
    Lines(Vec<Tree>),
    List(Vec<Tree>),
    Object(Vec<(&'static str, Tree)>),
    Json(Box<Tree>),
    Base64(Vec<Tree>),
}

struct Generator {
    random: Rng,
    words: u32,
}

impl Generator {
    fn word(&mut self) -> Tree {
        self.words += 1;
        Tree::Word(self.words)
    }

    fn tree(&mut self, depth: usize) -> Tree {
        let length = self.random.usize(1..5);
        match self.random.u8(..if depth < 3 { 9 } else { 4 }) {
            0 => self.word(),
            1 => Tree::LongLine((0..length + 3).map(|_| self.word()).collect()),
            2 => Tree::Lines((0..length * 2).map(|_| self.word()).collect()),
            3 => Tree::Base64((0..length * 2).map(|_| self.word()).collect()),
            4 | 5 => Tree::List((0..length).map(|_| self.object(depth + 1)).collect()),
            6 => Tree::List((0..length).map(|_| self.tree(depth + 1)).collect()),
            7 => Tree::Json(Box::new(self.object(depth + 1))),
            _ => self.object(depth + 1),
        }
    }

    fn object(&mut self, depth: usize) -> Tree {
        let mut entries = Vec::new();
        for key in ["name", "from_port", "Effect", "tags", "tags_all", "value"] {
            if self.random.bool() {
                entries.push((key, if key.starts_with(['t', 'v']) { self.tree(depth) } else { self.word() }));
            }
        }
        Tree::Object(entries)
    }

    fn edit(&mut self, tree: &mut Tree) {
        match tree {
            _ if self.random.u8(..25) == 0 => *tree = self.tree(3),
            Tree::Word(_) if self.random.u8(..4) == 0 => *tree = self.word(),
            Tree::Word(_) => {}
            Tree::Json(inner) => self.edit(inner),
            Tree::Object(entries) => {
                entries.retain(|_| self.random.u8(..12) > 0);
                entries.iter_mut().for_each(|(_, entry)| self.edit(entry));
            }
            Tree::List(items) => {
                items.retain(|_| self.random.u8(..8) > 0);
                items.iter_mut().for_each(|item| self.edit(item));
                if self.random.u8(..4) == 0 {
                    items.push(self.object(3));
                    self.random.shuffle(items);
                }
            }
            Tree::LongLine(words) | Tree::Lines(words) | Tree::Base64(words) => {
                let index = self.random.usize(..words.len());
                words[index] = self.word();
                words.insert(self.random.usize(..=words.len()), self.word());
            }
        }
    }
}

impl Tree {
    /// Also adds its words to `words`, each with whether it is in a line that is too long to show whole.
    fn value(&self, words: &mut BTreeSet<(String, bool)>) -> Value {
        let mut text = |parts: &[Self], gap: &str, is_long: bool| {
            let parts =
                parts.iter().filter_map(|part| if let Self::Word(n) = part { Some(format!("w{n}w")) } else { None });
            let parts: Vec<String> = parts.collect();
            words.extend(parts.iter().map(|word| (word.clone(), is_long)));
            parts.join(gap)
        };
        match self {
            Self::Word(_) => json!(text(std::slice::from_ref(self), "", false)),
            Self::LongLine(parts) => json!(text(parts, &" filler ".repeat(15), true)),
            Self::Lines(parts) => json!(text(parts, "\n", false)),
            Self::Base64(parts) => json!(STANDARD.encode(format!("#!/bin/sh\n{}", text(parts, "\n", false)))),
            Self::List(items) => items.iter().map(|item| item.value(words)).collect(),
            Self::Object(entries) => entries.iter().map(|(key, entry)| (*key, entry.value(words))).collect(),
            Self::Json(inner) => json!(inner.value(words).to_string()),
        }
    }
}

#[test]
fn every_changed_leaf_is_visible_or_counted() {
    let mut generator = Generator { random: Rng::with_seed(11), words: 0 };
    let (mut changes, mut expected) = (Vec::new(), Vec::new());
    for index in 0..600 {
        let old =
            Tree::Object(vec![("tags", generator.tree(1)), ("tags_all", generator.tree(1)), ("v", generator.tree(0))]);
        let mut new = old.clone();
        generator.edit(&mut new);
        let (mut old_words, mut new_words) = (BTreeSet::new(), BTreeSet::new());
        let (before, after) = (old.value(&mut old_words), new.value(&mut new_words));
        let changed: Vec<_> = old_words.symmetric_difference(&new_words).cloned().collect();
        if !after.is_object() || changed.is_empty() {
            continue;
        }
        // Every third change is made twice, and so is printed as a shared one.
        let actions: &[&str] = if index % 2 == 0 { &["update"] } else { &["delete", "create"] };
        for copy in 0..if index % 3 == 0 { 2 } else { 1 } {
            changes.push(change(&format!("x.r{index}[{copy}]"), actions, before.clone(), after.clone()));
        }
        expected.push((format!("x.r{index}[0]"), changed));
    }

    let text = printed(changes);
    let (mut visible, mut counted) = (0, 0);
    for (address, changed) in expected {
        let diff = text.split("\n\n").find(|diff| diff.contains(&address)).unwrap();
        let marked: Vec<&str> =
            diff.lines().filter(|line| line.starts_with("  ") && line[2..].starts_with(['+', '-', '!'])).collect();
        for (word, is_in_long_line) in changed {
            if marked.iter().any(|line| line.contains(&word)) {
                visible += 1;
            } else {
                // JSON that turns into other text is printed as the string that it is.
                let has_raw_json = diff.contains("{\"") || diff.contains("{\\\"");
                assert!(
                    has_raw_json || (is_in_long_line && diff.contains(" more characters)")),
                    "{word} is not in\n{diff}"
                );
                counted += 1;
            }
        }
    }
    assert!(visible > 5_000 && counted > 0 && counted < visible / 5, "{visible} visible, {counted} counted");
}

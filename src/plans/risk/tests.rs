//! Tests of the tables, and properties that hold for every row. `tests/fixtures/risks/cases.yaml` has the examples.

use super::glob::glob;
use super::table::{GUARDS, ROWS, TABLES, rows_of};
use super::{Assessor, ResourceEvent, Risk, RiskKind, Setting};

fn text(text: impl ToString) -> Setting {
    Setting::Text(text.to_string())
}

fn object<const N: usize>(entries: [(&str, Setting); N]) -> Setting {
    Setting::Object { entries: entries.map(|(key, entry)| (key.to_owned(), entry)).into(), is_abridged: false }
}

/// A resource that has `leaf` at a dotted path.
fn holding(path: &str, leaf: Setting) -> Setting {
    path.rsplit('.').fold(leaf, |inner, key| object([(key, inner)]))
}

fn risks(type_name: &str, event: ResourceEvent, before: &Setting, after: &Setting) -> Vec<Risk> {
    Assessor::of(type_name, event).unwrap().assess(before, after).risks
}

/// The cells of each row of a shape.
fn lines_of(shape: &str) -> impl Iterator<Item = Vec<&'static str>> {
    let lines = TABLES.iter().flat_map(|table| table.lines()).map(|line| line.split('\t').collect::<Vec<_>>());
    lines.filter(move |cells| cells[2] == shape)
}

/// A value that the first word of an argument matches.
fn sample(arguments: &str, name: &str) -> Setting {
    let words = arguments.split(' ').find_map(|argument| argument.strip_prefix(name)).unwrap();
    match words.split(',').next().unwrap() {
        "<null>" => Setting::Absent,
        "<star>" => text("*"),
        "<internet>" => text("0.0.0.0/0"),
        word => text(word.replace(['*', '?'], "x")),
    }
}

#[test]
fn every_line_is_a_row_and_every_guard_has_one() {
    assert_eq!(ROWS.len(), TABLES.iter().map(|table| table.lines().count() - 1).sum::<usize>());
    assert_eq!(GUARDS.len(), include_str!("../../../data/risks/guards.tsv").lines().count() - 1);
    for guard in GUARDS.iter() {
        assert!(!rows_of(guard.type_name).is_empty(), "{}", guard.type_name);
    }
}

#[test]
fn every_switch_fires_one_way_and_only_on_values_that_are_seen() {
    for cells in lines_of("switch") {
        let type_name = &cells[1].split(',').next().unwrap().replace('*', "x");
        for path in cells[3].split(',') {
            let [safe, risky] = ["from=", "to="].map(|name| holding(path, sample(cells[4], name)));
            let fires = |event, before: &Setting, after: &Setting| {
                risks(type_name, event, before, after).iter().any(|risk| risk.summary == cells[5])
            };
            assert!(fires(ResourceEvent::Update, &safe, &risky), "{cells:?}");
            assert!(
                !fires(ResourceEvent::Update, &risky, &safe) && !fires(ResourceEvent::Update, &risky, &risky),
                "{cells:?}"
            );
            assert!(!fires(ResourceEvent::Create, &Setting::Absent, &risky), "{cells:?}");
            for unseen in [Setting::Unknown, Setting::Unshown].map(|unseen| holding(path, unseen)) {
                assert!(
                    !fires(ResourceEvent::Update, &safe, &unseen) && !fires(ResourceEvent::Update, &unseen, &risky),
                    "{cells:?}"
                );
            }
        }
    }
}

#[test]
fn every_duration_fires_only_when_it_gets_shorter() {
    for cells in lines_of("duration") {
        let type_name = cells[1].split(',').next().unwrap();
        for path in cells[3].split(',') {
            let [long, short] = [30, 7].map(|days| holding(path, text(days)));
            let kinds: Vec<_> =
                risks(type_name, ResourceEvent::Update, &long, &short).iter().map(|risk| risk.kind).collect();
            assert_eq!(kinds, [RiskKind::SafeguardRemoved], "{cells:?}");
            assert_eq!(risks(type_name, ResourceEvent::Update, &short, &long), [], "{cells:?}");
        }
    }
}

#[test]
fn ingress_fires_exactly_when_some_port_is_newly_open() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut ranges = || -> Vec<(u32, u32)> {
        (0..random.usize(..4))
            .map(|_| (random.u32(76..84), random.u32(..3)))
            .map(|(at, more)| (at, at + more))
            .collect()
    };
    let group = |ranges: &[(u32, u32)]| {
        let rule = |(first, last): &(u32, u32)| {
            let source = ("cidr_blocks", text("0.0.0.0/0"));
            object([source, ("protocol", text("tcp")), ("from_port", text(first)), ("to_port", text(last))])
        };
        object([("ingress", Setting::List(ranges.iter().map(rule).collect()))])
    };
    let is_open = |ranges: &[(u32, u32)], port| ranges.iter().any(|(first, last)| (*first..=*last).contains(&port));
    for _ in 0..500 {
        let (before, after) = (ranges(), ranges());
        let is_wider = (70..90).any(|port| port != 80 && is_open(&after, port) && !is_open(&before, port));
        let found = risks("aws_security_group", ResourceEvent::Update, &group(&before), &group(&after));
        assert_eq!(!found.is_empty(), is_wider, "{before:?} to {after:?}");
    }
}

#[test]
fn a_glob_matches_as_its_regular_expression_does() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut word = |letters: &str| -> String {
        (0..random.usize(..5)).filter_map(|_| random.choice(letters.chars().collect::<Vec<_>>())).collect()
    };
    for _ in 0..200 {
        let pattern = word("ab*?");
        let expression =
            regex::Regex::new(&format!("(?i-u)^{}$", pattern.replace('?', r"\w").replace('*', r"\w*"))).unwrap();
        for _ in 0..10 {
            let text = word("aAb");
            assert_eq!(glob(&pattern, &text), expression.is_match(&text), "{pattern} on {text}");
        }
    }
}

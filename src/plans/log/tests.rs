//! Tests of taking prefixes off. The readers' tests cover what is made of the units.

use super::*;

fn units(text: &str) -> Vec<(Option<&'static str>, Vec<&'static str>)> {
    let lines = |unit: LoggedUnit<'static>| unit.lines.into_iter().filter(|line| *line != BREAK).collect::<Vec<_>>();
    let log = Log::read(plain(text).trim_end_matches('\n').to_owned().leak()).unwrap();
    log.units.into_iter().map(|unit| (unit.name, lines(unit))).filter(|(_, lines)| !lines.is_empty()).collect()
}

#[test]
fn each_kind_of_prefix_comes_off() {
    for (prefix, unit) in [
        ("2025-03-04T10:15:30.1234567Z ", None),
        ("plan (dev)\tRun plan\t\u{feff}2025-03-04T10:15:30.1234567Z ", None),
        ("[2025-03-04T10:15:30.123Z] ", None),
        ("2025-03-04T10:15:30.123456Z 01O ", None),
        ("10:15:30  ", None),
        ("[CI/plan]   | ", None),
        ("    ", None),
        ("10:15:30.123 STDOUT tofu: ", None),
        ("2025-03-04T10:15:30.1234567Z 10:15:30.123 STDOUT [my app] terraform: ", Some("my app")),
        ("time=2025-03-04T10:15:30Z level=stdout prefix=app tf-path=tofu msg=", Some("app")),
        ("[/work/app] ", Some("/work/app")),
    ] {
        assert_eq!(units(&format!("{prefix}Plan:\r\n{prefix}  + a")), [(unit, vec!["Plan:", "  + a"])], "{prefix}");
    }
}

#[test]
fn what_the_actions_runner_echoes_is_dropped() {
    let log = "##[group]Run echo\nenv:\n  PLAN: x\nNo changes.\n##[endgroup]\n2026/01/02 03:04:05 [TRACE] x\nreal";
    assert_eq!(units(log), [(None, vec!["real"])]);
}

#[test]
fn an_escape_that_is_no_colour_swallows_nothing() {
    assert_eq!(plain("\u{1b}[1;31ma\u{1b}]0;b\nc\u{1b}[0m"), "a\u{1b}]0;b\nc");
}

#[test]
fn json_records_give_the_same_lines_wherever_the_output_was_split() {
    let output = "\u{1b}[1mPlan:\u{1b}[0m 1\n  + a\n";
    for split in 0..output.len() {
        let record = |unit: &str, piece: &str| {
            let message = serde_json::Value::from(format!("{piece}\u{1b}[0m"));
            format!("{{\"time\":\"\", \"level\":\"stdout\", \"working-dir\":\"{unit}\", \"msg\":{message}}}\n")
        };
        let log = [record("a", &output[..split]), record("b", "other\n"), record("a", &output[split..])].concat();
        let mut found = units(&log);
        found.sort();
        assert_eq!(found, [(Some("a"), vec!["Plan: 1", "  + a"]), (Some("b"), vec!["other"])]);
    }
}

#[test]
fn an_absolute_path_means_the_longest_announced_unit_that_fits() {
    let log = "10:00:00.000 INFO   - Unit ./db\n- Unit ./eu/db\n\n10:00:00.000 STDOUT [/work/eu/db] tofu: one";
    assert_eq!(units(log), [(Some("eu/db"), vec!["one"])]);
}

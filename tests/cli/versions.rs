//! `tfcheck versions`.

use std::fs::File;

use serde_json::{Value, json};

use crate::repo::{Repo, Run};

fn piped(args: &[&str], input: impl AsRef<[u8]>) -> Run {
    let repo = Repo::new();
    let input = File::open(repo.write("input", input).path().join("input")).unwrap();
    repo.command(&[&["versions"], args].concat()).stdin(input).output().unwrap().into()
}

#[test]
fn sort_is_stable_and_prints_versions_as_typed() {
    let versions = ["v1.10", "1.2.0+b", "1.2.0-rc1", "1.2+a", "14.7.1", "14.6"];
    let sort = |flags: &[&str]| piped(&[&["sort"], flags, &versions].concat(), "").stdout.replace('\n', " ");
    assert_eq!(sort(&[]), "1.2.0-rc1 1.2.0+b 1.2+a v1.10 14.6 14.7.1 ");
    assert_eq!(sort(&["--reverse", "--constraint", "~> 1.0"]), "v1.10 1.2.0+b 1.2+a ");
}

#[test]
fn sort_reads_standard_input_however_it_was_saved() {
    let utf16: Vec<u8> = "\u{feff}1.10\r\n\r\n 1.9 \r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(piped(&["sort"], utf16).stdout, "1.9\n1.10\n");
    let run = piped(&["sort"], "1.9\nlatest\n");
    assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains("\"latest\" is not a version"));
}

#[test]
fn match_and_compare() {
    for (constraint, version, code) in
        [("~> 1.5", "1.9.8", 0), ("1.5", "1.5.7", 1), ("", "1.0.0-rc1", 0), (">= 1", "2.0.0-rc1", 1), ("^1", "1", 2)]
    {
        assert_eq!(piped(&["match", constraint, version], "").code, code, "{constraint} {version}");
    }
    for (a, b, expected) in [("14.6", "14.7.1", "-1\n"), ("v1.0", "1.0.0+x", "0\n"), ("1.0.0", "1.0.0-rc1", "1\n")] {
        assert_eq!(piped(&["compare", a, b], "").stdout, expected);
    }
}

#[test]
fn list_resolves_the_file_and_flags_beat_it() {
    let repo = Repo::new();
    repo.write(".tfcheck.yml", "terraform: [1.10, '1.5']\nopentofu: 1.9.1");
    assert_eq!(repo.run(&["versions", "list"]).stdout, "terraform 1.5.7\nterraform 1.10.5\nopentofu 1.9.1\n");
    assert_eq!(
        repo.report(&["versions", "list", "--terraform", "1.9"]),
        json!([{"engine": "terraform", "version": "1.9.8"}, {"engine": "opentofu", "version": "1.9.1"}])
    );
}

#[test]
fn external_answers_in_strings() {
    let ask = |query: Value| serde_json::from_str::<Value>(&piped(&["external"], query.to_string()).stdout).unwrap();
    let answer =
        |sorted, min, max, all_match| json!({"sorted": sorted, "min": min, "max": max, "all_match": all_match});
    assert_eq!(ask(json!({"versions": "1.30.2, v1.9"})), answer("v1.9,1.30.2", "v1.9", "1.30.2", "true"));
    assert_eq!(ask(json!({"versions": "1.30.2,1.9", "constraint": "< 1.10"})), answer("1.9", "1.9", "1.9", "false"));
    assert_eq!(ask(json!({"versions": "", "constraint": ">= 1"})), answer("", "", "", "false"));
}

#[test]
fn a_suffix_that_spoils_a_match_is_named_and_can_be_ignored() {
    let gke = "1.29.4-gke.1043002";
    let run = piped(&["match", ">= 1.29", gke], "");
    assert!(run.code == 1 && run.stdout.is_empty());
    assert!(
        ["`-gke.1043002`", "prerelease", "--ignore-suffix"].iter().all(|it| run.stderr.contains(it)),
        "{}",
        run.stderr
    );
    assert_eq!(piped(&["match", ">= 1.30", gke], "").stderr, "");
    for (constraint, code) in [("~> 1.29.0", 0), ("1.29.4-gke.1", 0), (">= 1.30", 1), ("!= 1.29.4", 1)] {
        assert_eq!(piped(&["match", "--ignore-suffix", constraint, gke], "").code, code, "{constraint}");
    }
    assert_eq!(piped(&["compare", "--ignore-suffix", gke, "1.29.4"], "").stdout, "0\n");
    assert_eq!(piped(&["sort", "--ignore-suffix", "--constraint", "> 1.29", gke, "1.28"], "").stdout.trim(), gke);
    let query = json!({"versions": gke, "constraint": ">= 1.29", "ignore_suffix": "true"});
    assert!(piped(&["external"], query.to_string()).stdout.contains(r#""all_match":"true""#));
}

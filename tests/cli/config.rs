//! `.tfcheck.yml` as people write it, rightly and wrongly.

use crate::repo::Repo;

fn refusal(config: impl AsRef<[u8]>) -> String {
    let run = Repo::new().write("main.tf", "").write(".tfcheck.yml", config).run(&["check"]);
    assert_eq!(run.code, 2, "{}", run.stdout);
    run.stderr
}

#[test]
fn an_unknown_name_gives_its_line_and_the_nearest_known_one() {
    for (config, expected) in [
        ("terraform: [latest]\nmax_destroy: 3\n", "line 2: unknown key `max_destroy`; did you mean `max-destroy`?"),
        (
            "rules:\n  drift: off\n  floor-rised: error\n",
            "line 3: unknown rule `floor-rised`; did you mean `floor-raised`?",
        ),
        ("overrides:\n  - paths: [a]\n    protects: []\n", "line 3: unknown key `protects`; did you mean `protect`?"),
        ("\nfail-on: errors\n", "line 2: unknown value `errors`; choose from never, error and warning"),
    ] {
        let message = refusal(config);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn what_yaml_would_silently_misread_is_refused() {
    for (config, expected) in [
        ("terraform: 1.10", "YAML reads a lone 1.10 as 1.1"),
        ("terraform:\n  - != 1.6", "line 2: put quotes around a value that starts with !"),
        ("exclude: [! sandbox]", "put quotes around a value that starts with !"),
        ("- latest", "expected keys with values"),
        ("protect: [a]\nprotect: []", "the key `protect` appears twice"),
        ("protect:\n  - *.db", "put single quotes around"),
        ("terraform:\n\t- latest", "Indent with spaces"),
        ("protect: ['']", "an item is empty"),
        ("max-destroy: -1", "not a whole number"),
        ("mask: ['hunter2(']", "not a valid regular expression: unclosed group"),
        ("terraform: ['>= 1.5, 1.9']", "mixes a constraint with bare versions"),
    ] {
        let message = refusal(config);
        assert!(message.contains(expected) && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let aliases = format!("approvers: [&a {}, {}]", "a".repeat(1_000), ["*a"; 3_000].join(","));
    assert!(refusal(aliases).contains("aliases expand past the limit of 1 MiB"));
    assert!(refusal("[".repeat(100) + &"]".repeat(100)).contains("nested deeper than the limit of 64"));
    assert!(refusal("[".repeat(100_000)).contains("limit"));
    assert!(refusal("- ".repeat(60_000)).contains("limit"));
    assert!(refusal("#".repeat(200_000)).contains("larger than the limit of 128 KiB"));
}

#[test]
fn the_file_reads_the_same_however_it_was_saved() {
    let clean = "terraform:\n  - 1.10\n  - latest\nfail-on: warning\n";
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    let typed = "---\n# ours\nterraform: ' v1.10 , LATEST '  \nprotect:\n\nfail-on: \"Warning\"".into();
    let list = |config: Vec<u8>| Repo::new().write(".tfcheck.yml", config).run(&["versions", "list"]).stdout;
    assert!(list(clean.into()).starts_with("terraform 1.10.5\n"));
    for variant in [format!("\u{feff}{clean}").into(), clean.replace('\n', "\r\n").into(), utf16, typed] {
        assert_eq!(list(variant), list(clean.into()));
    }
    assert_eq!(list("# nothing yet\n".into()), list(Vec::new()));
    assert!(list(Vec::new()).starts_with("terraform 0.11.15\n"));
}

/// Stored configurations must open in every later release. Never edit the sample.
#[test]
fn a_configuration_of_the_first_release_opens() {
    let path = crate::repo::fixture("formats/tfcheck-v1.yml");
    let run = Repo::new().run(&["versions", "list", "--config", path.to_str().unwrap()]);
    assert!(run.stdout.starts_with("terraform 1.5.7\nterraform 1.9.8\n"), "{}", run.stderr);
}

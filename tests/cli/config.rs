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
            "line 3: rules: unknown rule `floor-rised`; did you mean `floor-raised`?",
        ),
        ("overrides:\n  - paths: [a]\n    protects: []\n", "line 3: unknown key `protects`; did you mean `protect`?"),
        ("\nfail-on: errors\n", "line 2: fail-on: unknown value `errors`; choose from never, error and warning"),
    ] {
        let message = refusal(config);
        assert!(message.contains(expected), "{message}");
    }
}

//! Small modules with their answers. A case is a line `## NAME: ANSWER`, then files that each start with `-- PATH`.

use std::collections::BTreeSet;
use std::fs;

use super::feature::{FEATURES, NoticedAt};
use super::*;
use crate::basics::file::Boundary;
use crate::basics::version::{Engine, Release};
use crate::modules::module::Files;

/// Each is named after a row of the table, and answers with the supported releases in the table's notation.
const ROWS: &str = include_str!("../../../tests/fixtures/compat/rows.txt");
/// Each answers with what `init` and `validate` said on `ENGINES`: supported, refused, broken or `?`.
const VERDICTS: &str = include_str!("../../../tests/fixtures/compat/verdicts.txt");
const ENGINES: [(Engine, &str); 2] = [
    (Engine::Terraform, "0.11.14 0.12.31 0.13.7 1.3.9 1.5.7 1.7.5 1.8.5 1.9.8 1.10.3 1.11.2 1.13.5 1.14.9 1.15.5"),
    (Engine::OpenTofu, "1.9.1 1.11.5"),
];

fn cases(text: &str) -> impl Iterator<Item = (&str, &str, AnalysedGraph)> {
    text.trim_start_matches("## ").split("\n## ").map(|case| {
        let mut parts = case.split("\n-- ");
        let (name, answer) = parts.next().unwrap().split_once(": ").unwrap();
        let folder = tempfile::tempdir().unwrap();
        let dir = folder.path().canonicalize().unwrap();
        for file in parts {
            let (path, content) = file.split_once('\n').unwrap_or((file, ""));
            fs::create_dir_all(dir.join(path).parent().unwrap()).unwrap();
            fs::write(dir.join(path), format!("{content}\n")).unwrap();
        }
        (name, answer, AnalysedGraph::load(Files::head(&Boundary::Anywhere), None, &[dir], &|_| None))
    })
}

fn notation(set: &Versions) -> String {
    let of_engine = |engine| {
        let end = |range: &std::ops::Range<Release>| (!is_open(range)).then(|| range.end.version().to_string());
        let ranges = set.ranges(engine).map(|it| format!("{}..{}", it.start.version(), end(&it).unwrap_or_default()));
        Some(ranges.collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty()).unwrap_or("never".to_owned())
    };
    Engine::ALL.map(of_engine).join(" | ")
}

#[test]
fn every_row_decides_the_releases_of_its_case() {
    let mut tested = BTreeSet::new();
    let mut wrong = Vec::new();
    for (name, answer, graph) in cases(ROWS) {
        let compatibility = graph.compatibility(0, Role::Root);
        let mut found = notation(&compatibility.supported());
        let suspect = compatibility.suspect.and(&compatibility.supported());
        if !suspect.is_empty() {
            found = format!("{found}; suspect {}", notation(&suspect));
        }
        if found != answer {
            wrong.push(format!("{name}: {found}, not {answer}"));
        }
        let row = Feature::named(name.split('/').next().unwrap()).unwrap_or_else(|| panic!("{name} has no row"));
        let mut causes = (0..graph.nodes.len()).flat_map(|id| graph.causes(id));
        let is_cause = causes.any(|cause| cause.feature().is_some_and(|feature| feature.id == row.id));
        if is_cause || row.stage == NoticedAt::Engine || row.absent.is_empty() {
            tested.insert(row.id);
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    let untested: Vec<&str> = FEATURES.iter().map(|row| row.id).filter(|id| !tested.contains(id)).collect();
    assert!(untested.is_empty(), "no case depends on {untested:?}");
}

#[test]
fn agrees_with_real_engines() {
    let releases = |(engine, versions): (Engine, &'static str)| {
        versions.split(' ').map(move |version| Release::new(engine, &version.parse().unwrap()))
    };
    for (name, answer, graph) in cases(VERDICTS) {
        let compatibility = graph.compatibility(0, Role::Root);
        for (release, verdict) in ENGINES.into_iter().flat_map(releases).zip(answer.replace(' ', "").chars()) {
            assert!(verdict == '?' || compatibility.supports(release) == (verdict == 's'), "{name} on {release}");
        }
    }
}

#[cfg(unix)]
#[test]
fn nothing_is_read_from_outside_the_boundary() {
    let folder = tempfile::tempdir().unwrap();
    let [inside, outside] = ["inside", "outside"].map(|name| folder.path().canonicalize().unwrap().join(name));
    fs::create_dir_all(inside.join(".terraform/modules")).unwrap();
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("main.tf"), "locals { a = \"${secret()}\" }").unwrap();
    std::os::unix::fs::symlink(outside.join("main.tf"), inside.join("link.tf")).unwrap();
    let manifest = r#"{"Modules": [{"Key": "remote", "Source": "a/b/c", "Dir": "../outside"}]}"#;
    fs::write(inside.join(".terraform/modules/modules.json"), manifest).unwrap();
    let code = r#"
        module "local" { source = "../outside" }
        module "remote" { source = "a/b/c" }
        output "a" { value = templatefile("${path.module}/../outside/main.tf", {}) }
    "#;
    fs::write(inside.join("main.tf"), code).unwrap();
    let causes = |boundary: Boundary, part: &str| {
        let graph = AnalysedGraph::load(Files::head(&boundary), None, std::slice::from_ref(&inside), &|_| None);
        (0..graph.nodes.len())
            .flat_map(|id| graph.causes(id))
            .filter(|cause| cause.description().contains(part))
            .count()
    };
    assert_eq!(causes(Boundary::Anywhere, "secret"), 2);
    assert_eq!(causes(Boundary::Within(vec![inside.clone()]), "secret"), 0);
    assert_eq!(causes(Boundary::Within(vec![inside.clone()]), "outside the workspace"), 2);
}

//! Test files, and the mock files that they name. `init` reads both, and fails on what it does not understand.

use foldhash::HashSet;

use super::{FeatureFinder, Origin};
use crate::basics::file::tidy;
use crate::basics::prose;
use crate::modules::compat::{Cause, CauseKind, Feature};
use crate::modules::hcl::{self, Block, Body, ByteRange, Dialect, Step};

/// Past so many mistakes in one file, more findings tell nothing new.
const MAX_MISTAKES: usize = 20;

impl<'a> FeatureFinder<'a> {
    /// What the table's shapes cannot find in a test file.
    pub(super) fn test_file(&mut self, body: &'a Body<'a>) {
        let mut names = HashSet::default();
        for run in body.blocks_named("run") {
            if !names.insert(run.label(0)) {
                self.note("test-file-duplicate-run", run.label(0), run.span);
            }
            self.run(run);
        }
        if let Some(second) = body.blocks_named("variables").nth(1) {
            self.mistake("has a second `variables` block".to_owned(), second.span);
        }
        let nested = body.blocks.iter().flat_map(|block| &block.body.blocks);
        for block in body.blocks.iter().chain(nested).filter(|block| block.name.starts_with("override_")) {
            let target = block.body.attribute("target").and_then(|target| target.value.as_reference());
            if target.is_some_and(|(_, steps)| steps.iter().any(|step| matches!(step, Step::Index(_)))) {
                self.note("test-file-override-instance", "", block.span);
            }
        }
        for mock in body.blocks_named("mock_provider") {
            if let Some(folder) = mock.body.attribute("source").and_then(|source| source.value.as_text()) {
                self.mock_files(folder);
            }
        }
    }

    fn run(&mut self, run: &'a Block<'a>) {
        let name = run.label(0);
        if name.starts_with(|c: char| c.is_ascii_digit())
            || name.contains(|c: char| c.is_ascii_punctuation() && !"-_".contains(c) || c == ' ')
        {
            self.mistake(format!("names a run {}, which is not an identifier", prose::code(name)), run.span);
        }
        // In JSON, keywords and references are strings.
        if self.origin == Origin::Json {
            return;
        }
        if let Some(command) = run.body.attribute("command").filter(|command| command.value.as_text().is_some()) {
            self.mistake("puts a run's `command` in quotes".to_owned(), command.span);
        }
        for condition in run.body.blocks_named("assert").filter_map(|assert| assert.body.attribute("condition")) {
            let mut refers = false;
            condition.value.for_each_reference(&mut |_, _| refers = true);
            if !refers {
                self.mistake("asserts a condition that refers to nothing".to_owned(), condition.span);
            }
        }
    }

    fn mistake(&mut self, why: String, span: ByteRange) {
        if self.found.causes.len() < MAX_MISTAKES {
            self.found.causes.push(Cause::certain(
                CauseKind::Mistake(why),
                self.source.spanning(span),
                self.scope.releases,
            ));
        }
    }

    fn mock_files(&mut self, folder: &str) {
        let releases = &self.scope.releases.and(&Feature::releases("test-file-mock-data-files"));
        let paths = self.scope.files.list(&tidy(&self.scope.dir.join(folder))).unwrap_or_default();
        for path in paths.into_iter().filter(|path| path.to_string_lossy().ends_with(".tfmock.hcl")) {
            if self.found.templates.contains(&path) {
                continue;
            }
            let source = self.scope.files.read(&path);
            self.found.templates.push(path);
            let Ok(source) = source else { continue };
            match hcl::parse(&source.bytes, Dialect::Modern) {
                Ok(body) => {
                    let config = crate::modules::module::Config::default();
                    let scope = super::DetectionScope { config: &config, releases, ..self.scope };
                    let mut detector = FeatureFinder::new(scope, &source, Origin::Native);
                    detector.nested_file(&body, "tests.mock_provider");
                    self.uses.0.extend(detector.uses.into_distinct());
                }
                Err(error) => {
                    let why = CauseKind::Unreadable(format!("does not parse: {}", error.fault));
                    self.found.causes.push(Cause::certain(why, source.at(error.offset), releases));
                }
            }
        }
    }
}

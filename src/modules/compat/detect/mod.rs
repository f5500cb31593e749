//! Finds the features that a module uses. The table's shapes find most; those that need scope have code here.
//!
//! A `FeatureFinder` walks one view of a module. `bodies.rs` goes through blocks and arguments, `expressions.rs` through their
//! values, and the other files each judge one kind of construct. Every use of a feature is added to `Uses`. The code
//! around a use can weaken it afterwards, as `try` or a branch that may not be taken does, so the walk marks the length
//! of the list before it enters such code. At the end, the uses of each feature become one `Cause`.

mod bodies;
mod calls;
mod expressions;
mod guards;
mod providers;
mod refactoring;
mod test_files;
mod uses;
mod variables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::feature::Feature;
use super::{Cause, Versions};
use crate::modules::hcl::{ByteRange, Expr};
use crate::modules::module::{Config, File, Files, Location, SourceFile, Syntax};
use uses::{Use, Uses};

/// One engine's view of a module.
#[derive(Clone, Copy)]
pub struct DetectionScope<'a> {
    pub files: Files<'a>,
    pub dir: &'a Path,
    pub config: &'a Config<'a>,
    /// The releases that have this view.
    pub releases: &'a Versions,
    /// The addresses that some releases do not see declared.
    pub undeclared: &'a HashMap<String, Versions>,
}

/// What was found in one view of a module, or in one test file.
#[derive(Default)]
pub struct Detections<'a> {
    pub causes: Vec<Cause>,
    /// The template files that were looked for.
    pub templates: Vec<PathBuf>,
    /// The ephemeral outputs that only a call can make ephemeral, each with the name of that call.
    pub ephemeral_from_calls: Vec<(&'a str, Location)>,
    /// The outputs that the code reads, by the name of the call.
    pub outputs_read: HashMap<&'a str, BTreeSet<&'a str>>,
}

struct FeatureFinder<'a> {
    scope: DetectionScope<'a>,
    source: Arc<SourceFile>,
    origin: Origin,
    /// Whether 0.11 can parse the file, so that more of it needs a look.
    is_legacy: bool,
    /// The variables of the loops and `dynamic` blocks around the current expression.
    bound: Vec<&'a str>,
    experiments: Vec<&'a str>,
    uses: Uses,
    templates: HashMap<PathBuf, Vec<Use>>,
    found: Detections<'a>,
}

/// Where the current expression stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Native,
    Json,
    Template,
}

pub fn in_configuration(scope: DetectionScope) -> Detections {
    let Some(first) = scope.config.files.first() else { return Detections::default() };
    let mut detector = FeatureFinder::new(scope, first.source, Origin::Native);
    let settings = scope.config.blocks("terraform").filter_map(|(_, block)| block.body.attribute("experiments"));
    for list in settings {
        list.value.for_each_reference(&mut |name, _| detector.experiments.push(name));
    }
    for file in &scope.config.files {
        detector.enter(file);
        match file.syntax {
            Syntax::Modern(error) => detector.note("modern-syntax", "", at(error.offset)),
            Syntax::Legacy(error) => detector.note("legacy-syntax", "", at(error.offset)),
            _ => {}
        }
        detector.file(file, "");
    }
    detector.terraform_blocks();
    let FeatureFinder { uses, templates, mut found, .. } = detector;
    found.causes.extend(uses.into_causes());
    found.templates.extend(templates.into_keys());
    found
}

/// `init` reads a test file, but works out none of its values.
pub fn in_test<'a>(scope: DetectionScope<'a>, file: &'a File<'a>) -> Detections<'a> {
    let mut detector = FeatureFinder::new(scope, file.source, Origin::Native);
    detector.enter(file);
    detector.file(file, "tests");
    detector.test_file(&file.body);
    detector.uses.drop_unless_loaded(0);
    detector.found.causes.extend(detector.uses.into_causes());
    detector.found
}

/// The parts of an address, joined by dots.
pub fn address((first, second, third): (&str, &str, &str)) -> String {
    if third.is_empty() { format!("{first}.{second}") } else { format!("{first}.{second}.{third}") }
}

fn at(offset: usize) -> ByteRange {
    ByteRange { start: offset, end: offset }
}

/// Whether the expression has a reference or a call, which engines allow in only some places.
fn is_computed(expr: &Expr) -> bool {
    let mut refers = false;
    expr.for_each_reference(&mut |_, _| refers = true);
    refers || expr.contains(&|inner| matches!(inner.kind, crate::modules::hcl::ExpressionKind::Call(_)))
}

impl<'a> FeatureFinder<'a> {
    fn new(scope: DetectionScope<'a>, source: &Arc<SourceFile>, origin: Origin) -> Self {
        Self {
            scope,
            source: Arc::clone(source),
            origin,
            is_legacy: false,
            bound: Vec::new(),
            experiments: Vec::new(),
            uses: Uses::default(),
            templates: HashMap::default(),
            found: Detections::default(),
        }
    }

    fn enter(&mut self, file: &File) {
        self.source = Arc::clone(file.source);
        self.origin = if file.name.is_json { Origin::Json } else { Origin::Native };
        self.is_legacy = matches!(file.syntax, Syntax::EitherDialect | Syntax::Legacy(_));
    }

    /// Records a use of the feature with this id.
    fn note(&mut self, id: &str, name: &str, span: ByteRange) {
        if let Some(feature) = Feature::named(id) {
            self.record(feature, name, span);
        }
    }

    fn record(&mut self, feature: &'static Feature, name: &str, span: ByteRange) {
        /// A feature that came as an experiment is there wherever the experiment is, which has a row of its own.
        const EXPERIMENTS: [(&str, &str); 2] =
            [("variable-validation", "variable_validation"), ("optional-attribute", "module_variable_optional_attrs")];
        let is_experiment = |(id, name): &(&str, &str)| *id == feature.id && self.experiments.contains(name);
        if !feature.absent.is_empty() && !EXPERIMENTS.iter().any(is_experiment) {
            let place = if span.end > span.start { self.source.spanning(span) } else { self.source.at(span.start) };
            self.uses.add(feature, name, place, self.scope.releases);
        }
    }
}

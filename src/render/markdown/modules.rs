//! The compatibility table: modules that need a look get a row, and the others are counted.

use std::collections::BTreeSet;

use super::budget::{Slot, Tier};
use super::inline;
use super::writer::{Piece, Writer};
use crate::basics::finding::Severity;
use crate::basics::prose::{self, code, count};
use crate::basics::version::{Engine, Release, Version};
use crate::render::summary;
use crate::report::{Module, Report, Support};

const LEAD_ROWS: usize = 10;
const MAX_UNCHECKED: usize = 5;
/// With more versions than this, a row gives ranges instead of a cell for each.
const MAX_VERSION_COLUMNS: usize = 8;

/// The modules of a report, sorted into those that need a look and the others.
pub struct ModuleTable<'a> {
    in_scope: Vec<&'a Module>,
    flagged: Vec<&'a Module>,
    others: Vec<&'a Module>,
    /// Every release that some module's matrix holds.
    matrix: Vec<Release>,
}

impl<'a> ModuleTable<'a> {
    pub fn new(report: &'a Report) -> Self {
        // Beside plans, a warning has said enough about its module.
        let least = if report.plans.is_empty() { Severity::Warning } else { Severity::Error };
        let serious = report.findings.iter().filter(|it| it.severity >= least && !summary::is_aside(it, report));
        let named: BTreeSet<&str> = serious.filter_map(|finding| finding.module.as_deref()).collect();
        let in_scope: Vec<&Module> = report.modules.iter().filter(|module| !module.out_of_scope).collect();
        let (mut flagged, others): (Vec<&Module>, Vec<&Module>) = in_scope.iter().partition(|module| {
            module.meets_matrix == Some(false)
                || module.has_error
                || !module.base_minimum.is_empty()
                || named.contains(module.path.as_str())
        });
        flagged.sort_by_key(|module| module.meets_matrix != Some(false));
        let with_matrix = in_scope.iter().filter(|module| module.meets_matrix.is_some());
        let matrix: BTreeSet<Release> = with_matrix.flat_map(|module| module.engines.keys().copied()).collect();
        Self { in_scope, flagged, others, matrix: matrix.into_iter().collect() }
    }

    /// What the comment's summary line says of the modules.
    pub fn summary(&self) -> Option<String> {
        let unmet: Vec<&&Module> = self.flagged.iter().filter(|module| module.meets_matrix == Some(false)).collect();
        let holds = |release: &&Release| {
            unmet.iter().all(|module| module.engines.get(release).is_none_or(|status| *status == Support::Supported))
        };
        match (self.in_scope.len(), self.matrix.len(), unmet.len()) {
            (0, _, _) => None,
            (modules, 0, _) => Some(format!("{} checked", count(modules, "module"))),
            (_, _, 0) => Some(self.sentence(&self.in_scope, "module")),
            (_, versions, _) => {
                let noun = if versions == 1 { "version" } else { "versions" };
                Some(format!("**{} of {versions}** {noun} supported", self.matrix.iter().filter(holds).count()))
            }
        }
    }

    /// Without a module that needs a look, all of this is one folded line.
    pub fn write(&self, writer: &mut Writer) {
        let slot = |rank| Slot::split(rank, 1, Tier::Rows, Tier::Asides);
        if self.flagged.is_empty() {
            writer.details(&self.sentence(&self.others, "module"), false, |writer| {
                self.write_table(writer, &self.others, slot);
                self.write_unchecked(writer);
            });
            return;
        }
        writer.section("#### Compatibility\n\n", "", |writer| {
            self.write_table(writer, &self.flagged, |rank| Slot::split(rank, LEAD_ROWS, Tier::Lead, Tier::Rows));
            let summary = self.sentence(&self.others, "other module");
            writer.details(&summary, false, |writer| self.write_table(writer, &self.others, slot));
            self.write_unchecked(writer);
        });
    }

    fn write_unchecked(&self, writer: &mut Writer) {
        let (absent, with_reasons) = Module::unchecked(&self.in_scope);
        if !absent.is_empty() && writer.wants(Slot(Tier::Rows, 0)) {
            writer.block(&format!(
                "Not checked, as `init` had not downloaded them: {}. The input `fetch` follows remote calls.",
                prose::list(absent.iter().map(code), MAX_UNCHECKED)
            ));
        }
        if !with_reasons.is_empty() && writer.wants(Slot(Tier::Rows, 0)) {
            let explained = |(call, why)| format!("{} ({})", code(call), code(prose::shortened(why, 300)));
            let calls = with_reasons.into_iter().map(|(call, why)| explained((call, why.as_str())));
            writer.block(&format!("Not checked: {}.", prose::list(calls, MAX_UNCHECKED)));
        }
    }

    fn sentence(&self, modules: &[&Module], noun: &str) -> String {
        let (subject, s) = (count(modules.len(), noun), if modules.len() == 1 { "s" } else { "" });
        let supports_all = |module: &&Module| {
            self.matrix.iter().all(|release| module.engines.get(release) == Some(&Support::Supported))
        };
        let partly_checked = modules.iter().filter(|module| module.is_partly_checked()).count();
        match self.matrix[..] {
            [] if partly_checked > 0 => {
                format!("{subject}, with no version matrix to meet, and with calls unchecked in {partly_checked}")
            }
            [] => format!("{subject}, with no version matrix to meet"),
            _ if partly_checked > 0 => {
                let which =
                    if partly_checked == modules.len() { String::new() } else { format!(" in {partly_checked}") };
                format!("{subject} meet{s} the version matrix as far as checked, with calls unchecked{which}")
            }
            _ if !modules.iter().all(supports_all) => format!("{subject} meet{s} the version matrix"),
            [only] => format!("{subject} support{s} {only}"),
            [_, _] => format!("{subject} support{s} both versions"),
            _ => format!("{subject} support{s} all {} versions", self.matrix.len()),
        }
    }

    fn write_table(&self, writer: &mut Writer, modules: &[&Module], slot: impl Fn(usize) -> Slot) {
        let columns = if self.matrix.len() <= MAX_VERSION_COLUMNS { &self.matrix[..] } else { &[] };
        let mut titles = ["Module", "Declares", "Needs"].map(str::to_owned).to_vec();
        titles.extend(columns.iter().enumerate().map(|(index, release)| {
            let repeats_engine = index > 0 && columns[index - 1].engine == release.engine;
            if repeats_engine { release.version().to_string() } else { release.to_string() }
        }));
        let alignment = if columns.is_empty() {
            titles.extend(Engine::ALL.map(|engine| engine.to_string()));
            ":--|:--|".to_owned()
        } else {
            ":-:|".repeat(columns.len())
        };
        writer.section(&format!("{}\n|:--|:--|:--|{alignment}\n", inline::row(titles)), "\n", |writer| {
            for (rank, module) in modules.iter().enumerate() {
                if writer.takes(slot(rank), Piece::Module) {
                    let mut cells = vec![code(&module.path), codes(&module.required_version, "nothing"), needs(module)];
                    match columns {
                        [] => cells.extend(Engine::ALL.map(|engine| ranges(module, engine))),
                        _ => cells.extend(columns.iter().map(|release| status(module, release).to_owned())),
                    }
                    writer.line(&inline::row(cells));
                }
            }
        });
    }
}

fn codes(texts: &[String], none: &str) -> String {
    if texts.is_empty() {
        none.to_owned()
    } else {
        prose::list(texts.iter().map(|text| code(prose::shortened(text, 100))), 4)
    }
}

/// The oldest Terraform that runs the code, or the oldest OpenTofu if no Terraform does.
fn needs(module: &Module) -> String {
    let short = |version: &String| {
        let version: Version = version.parse().ok()?;
        let patch = Some(version.segment(2)).filter(|patch| *patch > 0).map(|patch| format!(".{patch}"));
        Some(format!("{}.{}{}", version.segment(0), version.segment(1), patch.unwrap_or_default()))
    };
    let minimum = |engine| Some((engine, short(module.minimum.get(&engine)?.as_ref()?)?));
    let Some((engine, now)) = Engine::ALL.into_iter().find_map(minimum) else { return String::new() };
    let prefix = if engine == Engine::Terraform { String::new() } else { format!("{engine} ") };
    let prefix = if module.is_partly_checked() { format!("at least {prefix}") } else { prefix };
    match module.base_minimum.get(&engine).and_then(short) {
        Some(before) => format!("{prefix}{before} → **{now}**"),
        None => format!("{prefix}{now}"),
    }
}

fn ranges(module: &Module, engine: Engine) -> String {
    let misses =
        module.engines.iter().any(|(release, status)| release.engine == engine && *status != Support::Supported);
    let mark = if misses && module.meets_matrix == Some(false) { "❌ " } else { "" };
    format!("{mark}{}", codes(module.supported.get(&engine).map_or(&[], Vec::as_slice), "none"))
}

/// A version that a pinned root module does not need is no failure.
fn status(module: &Module, release: &Release) -> &'static str {
    match (module.engines.get(release), module.meets_matrix == Some(false)) {
        (None, _) => "",
        (Some(Support::Supported), _) if module.is_partly_checked() => "❔ partly checked",
        // A tick would read as a pass.
        (Some(Support::Supported), false) if module.has_error => "supported",
        (Some(Support::Supported), _) => "✅",
        (Some(Support::Unknown), _) => "❔ unknown",
        (Some(Support::Refused), true) => "❌ refused",
        (Some(Support::Broken), true) => "❌ breaks",
        (Some(Support::Refused), false) => "refused",
        (Some(Support::Broken), false) => "breaks",
    }
}

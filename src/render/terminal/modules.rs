//! Modules in a terminal: a line each for `check`, and for `compat` a strip of versions and the code behind it.

use std::cmp::Reverse;
use std::io;

use anstyle::Style;
use indexmap::IndexMap;

use super::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Screen, YELLOW};
use crate::basics::prose::{self, count};
use crate::basics::version::{Engine, Release};
use crate::render::Listing;
use crate::report::{Floor, Limit, Module, Outcome, Report, Support, Verification};

/// A longer list of modules is grouped.
const MAX_LINES: usize = 20;
const MAX_GROUPS: usize = 12;
const MAX_UNCHECKED: usize = 5;

pub fn write(report: &Report, screen: &mut Screen) -> io::Result<()> {
    let subject = report.modules.iter().find(|module| module.path == "." && !module.by_release.is_empty());
    if let Some(module) = subject {
        write_subject(module, screen)?;
        super::providers::write_ranges(module, screen)?;
    }
    let listed: Vec<&Module> =
        report.modules.iter().filter(|module| !module.out_of_scope && Some(*module) != subject).collect();
    if !listed.is_empty() {
        screen.line(&[(BOLD, if subject.is_some() { "Called modules" } else { "Modules" })])?;
        write_list(&listed, screen)?;
        screen.blank()?;
    }
    let in_scope: Vec<&Module> = report.modules.iter().filter(|module| !module.out_of_scope).collect();
    write_unchecked(&in_scope, screen)?;
    write_verifications(&report.verified, screen)
}

/// A line for each module. Where those are too many or too wide, the modules with the same result stand together.
fn write_list(modules: &[&Module], screen: &mut Screen) -> io::Result<()> {
    let is_any_marked = modules.iter().any(|module| passes(module).is_some());
    let mark = |module: &Module| mark(module, is_any_marked);
    let names_each = modules.len() <= MAX_LINES || screen.layout.listing == Listing::Each;
    let width = modules.iter().map(|module| module.path.chars().count()).max().unwrap_or(0).min(60);
    let row = |module: &Module| (mark(module), format!("{:width$}  ", module.path), result(module));
    let fits =
        |((_, mark), path, result): ((Style, &str), String, String)| screen.fits(&[mark, &path, &result].concat());
    if names_each && modules.iter().map(|module| row(module)).all(fits) {
        for (mark, path, result) in modules.iter().map(|module| row(module)) {
            screen.line(&[mark, (PLAIN, &path), (DIM, &result)])?;
        }
        return Ok(());
    }
    let mut groups: IndexMap<_, Vec<&Module>> = IndexMap::new();
    for module in modules {
        groups.entry((passes(module), result(module))).or_default().push(module);
    }
    groups.sort_by_cached_key(|(passes, _), group| (*passes != Some(false), Reverse(group.len())));
    let (most_groups, most_names) = if names_each { (usize::MAX, usize::MAX) } else { (MAX_GROUPS, 3) };
    for ((_, result), group) in groups.iter().take(most_groups) {
        let names = prose::list(group.iter().map(|module| &module.path), most_names);
        let size = count(group.len(), "module");
        if screen.layout.width.is_some() {
            screen.paragraph(&[mark(group[0]), (PLAIN, &format!("{size}  ")), (DIM, result)], 6)?;
            screen.paragraph(&[(PLAIN, &format!("      {names}"))], 6)?;
        } else {
            let (size, result) = (format!("{size:>11}  "), format!("{result}: "));
            screen.line(&[mark(group[0]), (PLAIN, &size), (DIM, &result), (PLAIN, &names)])?;
        }
    }
    let rest: usize = groups.values().skip(most_groups).map(Vec::len).sum();
    if rest > 0 {
        screen.line(&[(DIM, &format!("  and {}; --all-findings lists each", count(rest, "more module")))])?;
    }
    Ok(())
}

/// It is `None` for a module with no error and no matrix to meet.
fn passes(module: &Module) -> Option<bool> {
    if module.has_error { Some(false) } else { module.meets_matrix }
}

fn mark(module: &Module, is_any_marked: bool) -> (Style, &'static str) {
    match passes(module) {
        Some(true) if module.is_partly_checked() => (YELLOW, "  ? "),
        Some(true) => (GREEN, "  ✓ "),
        Some(false) => (RED, "  ✗ "),
        None if is_any_marked => (PLAIN, "    "),
        None => (PLAIN, "  "),
    }
}

fn result(module: &Module) -> String {
    let ranges = Engine::ALL.map(|engine| format!("{engine} {}", ranges(module, engine))).join("  ·  ");
    format!("{}{ranges}", caveat(module))
}

fn caveat(module: &Module) -> &'static str {
    if module.is_partly_checked() { "needs at least " } else { "" }
}

fn write_unchecked(modules: &[&Module], screen: &mut Screen) -> io::Result<()> {
    let (absent, with_reasons) = Module::unchecked(modules);
    let most = if screen.layout.listing == Listing::Each { usize::MAX } else { MAX_UNCHECKED };
    if !absent.is_empty() {
        let calls = prose::list(&absent, most);
        screen.paragraph(&[(DIM, &format!("Not checked, as init has not downloaded them: {calls}"))], 4)?;
        screen.line(&[(DIM, "--fetch follows remote calls.")])?;
    }
    for (call, why) in with_reasons.iter().take(most) {
        screen.paragraph(&[(YELLOW, &format!("Not checked: {call}: {why}"))], 4)?;
    }
    if with_reasons.len() > most {
        screen.line(&[(
            YELLOW,
            &format!("Not checked: {} more; --all-findings lists each", with_reasons.len() - most),
        )])?;
    }
    if absent.is_empty() && with_reasons.is_empty() { Ok(()) } else { screen.blank() }
}

fn ranges(module: &Module, engine: Engine) -> String {
    module
        .supported
        .get(&engine)
        .filter(|ranges| !ranges.is_empty())
        .map_or_else(|| "none".to_owned(), |ranges| ranges.join(" or "))
}

fn write_subject(module: &Module, screen: &mut Screen) -> io::Result<()> {
    let declared =
        if module.required_version.is_empty() { "nothing".to_owned() } else { module.required_version.join(" and ") };
    screen.paragraph(&[(BOLD, "Declares   "), (PLAIN, &declared)], 11)?;
    screen.blank()?;
    for engine in Engine::ALL {
        screen.paragraph(
            &[(BOLD, &format!("{engine:11}")), (YELLOW, caveat(module)), (PLAIN, &ranges(module, engine))],
            11,
        )?;
        write_strip(module, engine, screen)?;
        screen.blank()?;
    }
    let (first, last) = if module.is_partly_checked() {
        ("  ? nothing found in the code that was checked   ~ some patch releases", "")
    } else {
        ("  ✓ supported   ~ some patch releases", "   ? unknown")
    };
    let second = format!("  - refused by a constraint   ✗ broken{last}");
    let legend = format!("{first} {second}");
    if screen.fits(&legend) {
        screen.line(&[(DIM, &legend)])?;
    } else {
        screen.line(&[(DIM, first)])?;
        screen.line(&[(DIM, &second)])?;
    }
    screen.blank()?;
    // A line that limits both engines is shown once.
    let mut floors: Vec<&Floor> = module.floors.iter().collect();
    floors.sort_by_key(|floor| (&floor.file, floor.line, &floor.description));
    floors
        .chunk_by(|a, b| (&a.file, a.line, &a.description) == (&b.file, b.line, &b.description))
        .try_for_each(|floors| write_floor(floors, screen))
}

fn write_strip(module: &Module, engine: Engine, screen: &mut Screen) -> io::Result<()> {
    let releases: Vec<(&Release, &Support)> =
        module.by_release.iter().filter(|(release, _)| release.engine == engine).collect();
    let empty = || (" ".to_owned(), vec![(PLAIN, " ".to_owned())]);
    let (mut rows, mut row) = (Vec::new(), empty());
    for minor in releases.chunk_by(|(a, _), (b, _)| a.same_minor(**b)) {
        let Some((release, newest)) = minor.last() else { continue };
        let supported = minor.iter().filter(|(_, status)| **status == Support::Supported).count();
        let (style, mark) = match newest {
            _ if supported == minor.len() && module.is_partly_checked() => (YELLOW, '?'),
            _ if supported == minor.len() => (GREEN, '✓'),
            _ if supported > 0 => (YELLOW, '~'),
            Support::Refused => (DIM, '-'),
            Support::Broken => (RED, '✗'),
            Support::Supported | Support::Unknown => (YELLOW, '?'),
        };
        let label = format!("{}.{}", release.major, release.minor);
        if !screen.fits(&format!("{} {label}", row.0)) {
            rows.push(std::mem::replace(&mut row, empty()));
        }
        let (labels, marks) = &mut row;
        marks.push((style, format!(" {mark:^0$}", label.len())));
        *labels += &format!(" {label}");
    }
    for (labels, marks) in rows.iter().chain([&row]) {
        screen.line(&[(DIM, labels)])?;
        screen.line(&marks.iter().map(|(style, text)| (*style, text.as_str())).collect::<Vec<_>>())?;
    }
    Ok(())
}

fn write_floor(floors: &[&Floor], screen: &mut Screen) -> io::Result<()> {
    let Some(Floor { file, line, description, excerpt, .. }) = floors.first() else { return Ok(()) };
    let limit = |floor: &&Floor| match (floor.limit, &floor.version) {
        (Limit::Needs, Some(version)) => format!("needs {} {version}", floor.engine),
        (Limit::Removed, Some(version)) => format!("stops working at {} {version}", floor.engine),
        _ => format!("works on no {}", floor.engine),
    };
    let limits = floors.iter().map(limit).collect::<Vec<_>>().join(", ");
    screen.paragraph(&[(BOLD, &format!("{file}:{line}")), (PLAIN, &format!(" {description}: {limits}"))], 4)?;
    if let Some(excerpt) = excerpt {
        super::excerpt::write(excerpt, CYAN, screen)?;
    }
    screen.blank()
}

fn write_verifications(verifications: &[Verification], screen: &mut Screen) -> io::Result<()> {
    if verifications.is_empty() {
        return Ok(());
    }
    let tried = verifications.iter().filter(|verification| verification.outcome.support().is_some()).count();
    screen.line(&[(BOLD, &format!("Verified with {}", count(tried, "real engine")))])?;
    for verification in verifications.iter().filter(|verification| verification.outcome != Outcome::NotInstalled) {
        let style = match verification.outcome.support() {
            Some(_) if verification.disagrees() => RED,
            Some(_) => PLAIN,
            None => YELLOW,
        };
        screen.paragraph(
            &[(style, &format!("  {:19}{}", verification.release.to_string(), verification.sentence()))],
            21,
        )?;
    }
    let absent: Vec<Release> = verifications
        .iter()
        .filter(|verification| verification.outcome == Outcome::NotInstalled)
        .map(|verification| verification.release)
        .collect();
    if !absent.is_empty() {
        screen.paragraph(
            &[(YELLOW, &format!("  Not installed, so not tried: {}", prose::list(absent, usize::MAX)))],
            4,
        )?;
    }
    screen.blank()
}

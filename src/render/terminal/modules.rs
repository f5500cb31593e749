//! Modules in a terminal: a line each for `check`, and for `compat` a strip of versions and the code behind it.

use std::io;

use anstyle::Style;

use super::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Screen, YELLOW};
use crate::prose::{self, count, shortened};
use crate::report::{Floor, Limit, Module, Outcome, Report, Support, Verification};
use crate::version::{Engine, Release};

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
        let width = listed.iter().map(|module| module.path.chars().count()).max().unwrap_or(0).min(60);
        listed.into_iter().try_for_each(|module| write_line(module, width, screen))?;
        screen.blank()?;
    }
    let mut calls: Vec<&String> = report
        .modules
        .iter()
        .filter(|module| !module.out_of_scope)
        .flat_map(|module| &module.unchecked_calls)
        .collect();
    calls.sort();
    calls.dedup();
    if !calls.is_empty() {
        screen.line(&[(DIM, &format!("Not checked, as init has not downloaded them: {}", prose::list(calls, 10)))])?;
        screen.blank()?;
    }
    write_verifications(&report.verified, screen)
}

fn write_line(module: &Module, width: usize, screen: &mut Screen) -> io::Result<()> {
    let mark = match module.meets_matrix {
        Some(true) => (GREEN, "  ✓ "),
        Some(false) => (RED, "  ✗ "),
        None => (PLAIN, "  "),
    };
    let ranges = Engine::ALL.map(|engine| format!("{engine} {}", ranges(module, engine))).join("  ·  ");
    screen.line(&[mark, (PLAIN, &format!("{:width$}  ", module.path)), (DIM, &ranges)])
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
    screen.line(&[(BOLD, "Declares   "), (PLAIN, &declared)])?;
    screen.blank()?;
    for engine in Engine::ALL {
        screen.line(&[(BOLD, &format!("{engine:11}")), (PLAIN, &ranges(module, engine))])?;
        write_strip(module, engine, screen)?;
        screen.blank()?;
    }
    screen
        .line(&[(DIM, "  ✓ supported   ~ some patch releases   - refused by a constraint   ✗ broken   ? unknown")])?;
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
    let (mut labels, mut marks): (String, Vec<(Style, String)>) = (" ".to_owned(), vec![(PLAIN, " ".to_owned())]);
    for minor in releases.chunk_by(|(a, _), (b, _)| a.same_minor(**b)) {
        let Some((release, newest)) = minor.last() else { continue };
        let supported = minor.iter().filter(|(_, status)| **status == Support::Supported).count();
        let (style, mark) = match newest {
            _ if supported == minor.len() => (GREEN, '✓'),
            _ if supported > 0 => (YELLOW, '~'),
            Support::Refused => (DIM, '-'),
            Support::Broken => (RED, '✗'),
            Support::Supported | Support::Unknown => (YELLOW, '?'),
        };
        let label = format!("{}.{}", release.major, release.minor);
        marks.push((style, format!(" {mark:^0$}", label.len())));
        labels += &format!(" {label}");
    }
    screen.line(&[(DIM, &labels)])?;
    screen.line(&marks.iter().map(|(style, text)| (*style, text.as_str())).collect::<Vec<_>>())
}

fn write_floor(floors: &[&Floor], screen: &mut Screen) -> io::Result<()> {
    let Some(Floor { file, line, description, excerpt, .. }) = floors.first() else { return Ok(()) };
    let limit = |floor: &&Floor| match (floor.limit, &floor.version) {
        (Limit::Needs, Some(version)) => format!("needs {} {version}", floor.engine),
        (Limit::Removed, Some(version)) => format!("stops working at {} {version}", floor.engine),
        _ => format!("works on no {}", floor.engine),
    };
    let limits = floors.iter().map(limit).collect::<Vec<_>>().join(", ");
    screen.line(&[(BOLD, &format!("{file}:{line}")), (PLAIN, &format!(" {description}: {limits}"))])?;
    if !excerpt.trim().is_empty() {
        screen.line(&[(CYAN, &format!("  {line} | ")), (PLAIN, &shortened(excerpt.trim(), 200))])?;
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
        screen.line(&[(style, &format!("  {:19}{}", verification.release.to_string(), verification.sentence()))])?;
    }
    let absent: Vec<Release> = verifications
        .iter()
        .filter(|verification| verification.outcome == Outcome::NotInstalled)
        .map(|verification| verification.release)
        .collect();
    if !absent.is_empty() {
        screen.line(&[(YELLOW, &format!("  Not installed, so not tried: {}", prose::list(absent, usize::MAX)))])?;
    }
    screen.blank()
}

//! Providers in a terminal: for `compat` each one's range and the code behind it, and the versions that a change moves.

use std::io;

use super::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Screen, YELLOW};
use crate::basics::prose;
use crate::report::{Module, Report};

/// Writes what `compat` found out about the module's providers.
pub fn write_ranges(module: &Module, screen: &mut Screen) -> io::Result<()> {
    for (source, range) in &module.providers {
        let declared = if range.declared.is_empty() { "nothing".to_owned() } else { range.declared.join(" and ") };
        let locked = range.locked.as_ref().map(|version| format!(", locked at {version}")).unwrap_or_default();
        screen.paragraph(&[(BOLD, source), (PLAIN, &format!("  declares {declared}{locked}"))], 4)?;
        for (style, mark, runs) in [(GREEN, "  ✓ ", &range.accepting), (RED, "  ✗ ", &range.rejecting)] {
            if !runs.is_empty() {
                screen.paragraph(&[(style, mark), (PLAIN, &prose::list(runs, 8))], 4)?;
            }
        }
        for floor in &range.floors {
            let fails = format!(" {}: fails on {}", floor.description, prose::list(&floor.failing, 4));
            screen.paragraph(&[(BOLD, &format!("  {}:{}", floor.file, floor.line)), (PLAIN, &fails)], 4)?;
            if let Some(excerpt) = &floor.excerpt {
                super::excerpt::write(excerpt, CYAN, screen)?;
            }
        }
        screen.blank()?;
    }
    if !module.providers.is_empty() {
        screen.line(&[(DIM, "  A provider's ranges speak of its recorded releases only.")])?;
        screen.blank()?;
    }
    Ok(())
}

pub fn write_upgrades(report: &Report, screen: &mut Screen) -> io::Result<()> {
    if report.upgrades.is_empty() {
        return Ok(());
    }
    screen.line(&[(BOLD, "Upgrades")])?;
    for upgrade in &report.upgrades {
        let moved = format!("  {}  {} {} → {}", upgrade.module, upgrade.name, upgrade.from, upgrade.to);
        screen.paragraph(&[(PLAIN, &moved), (YELLOW, if upgrade.major { "  new major" } else { "" })], 4)?;
    }
    screen.blank()
}

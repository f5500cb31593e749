//! The bump of each changed reusable module, with its reasons.

use std::io;

use anstyle::Style;

use super::{BOLD, DIM, GREEN, PLAIN, RED, Screen};
use crate::basics::prose::count;
use crate::modules::interface::Bump;
use crate::report::{Module, Report};

/// `check` lists every break, but only so many other changes of a module. `compat` lists all.
const MAX_OTHER_CHANGES: usize = 10;

pub fn write(report: &Report, screen: &mut Screen) -> io::Result<()> {
    for module in report.modules_to_release() {
        write_module(module, screen)?;
    }
    Ok(())
}

fn write_module(module: &Module, screen: &mut Screen) -> io::Result<()> {
    let Some(bump) = module.bump else { return Ok(()) };
    let title = if module.path == "." { "Interface".to_owned() } else { format!("Interface of {}", module.path) };
    screen.line(&[(BOLD, &format!("{title}: ")), (colour(bump).bold(), bump.id())])?;
    let changes = &module.interface_changes;
    let breaks = changes.iter().filter(|change| change.bump == Bump::Major).count();
    let shown = if module.by_release.is_empty() { breaks + MAX_OTHER_CHANGES } else { changes.len() };
    for change in changes.iter().take(shown) {
        let was = if change.in_base { "was at " } else { "" };
        screen.paragraph(
            &[
                (colour(change.bump), &format!("  {}  ", change.bump.id())),
                (PLAIN, &change.description),
                (DIM, &format!(" ({was}{}:{})", change.file, change.line)),
            ],
            9,
        )?;
    }
    if changes.len() > shown {
        screen
            .line(&[(DIM, &format!("  … {}; --format json has them", count(changes.len() - shown, "more change")))])?;
    }
    screen.blank()
}

fn colour(bump: Bump) -> Style {
    match bump {
        Bump::Major => RED,
        Bump::Minor => GREEN,
        Bump::Patch => DIM,
    }
}

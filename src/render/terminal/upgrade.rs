//! The report of `upgrade` in a terminal: its table, then the work list.

use std::io;

use anstyle::Style;

use super::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Screen, YELLOW, severity_colour, verdict_colour};
use crate::render::work_list::{self, Item};
use crate::report::{Readiness, Report};

/// A longer path pushes its own row to the right, and not the whole table.
const MAX_PATH_WIDTH: usize = 50;

pub fn write(report: &Report, screen: &mut Screen) -> io::Result<()> {
    write_table(report, screen)?;
    for (heading, items) in work_list::sections(report) {
        screen.line(&[(BOLD, heading)])?;
        items.iter().try_for_each(|item| write_item(item, screen))?;
    }
    if let Some(share) = work_list::automatic_share(report) {
        screen.paragraph(&[(CYAN, &share)], 0)?;
    }
    let colour = verdict_colour(report.verdict);
    screen.line(&[(colour.bold(), report.verdict.id()), (BOLD, &format!(": {}", work_list::headline(report).text))])
}

/// Each target's name stands above its version, to keep the columns narrow.
fn write_table(report: &Report, screen: &mut Screen) -> io::Result<()> {
    let modules = work_list::rows(report);
    let titles: Vec<(&str, &str)> = report.targets.iter().map(|it| it.split_once(' ').unwrap_or((it, ""))).collect();
    let mut rows: Vec<Vec<(Style, &str)>> = vec![
        [(BOLD, "")].into_iter().chain(titles.iter().map(|(name, _)| (BOLD, *name))).collect(),
        [(BOLD, "")].into_iter().chain(titles.iter().map(|(_, version)| (BOLD, *version))).collect(),
    ];
    for module in modules {
        let cells = report.targets.iter().map(|target| cell(module.targets.get(target).copied()));
        rows.push([(PLAIN, module.path.as_str())].into_iter().chain(cells).collect());
    }
    let width =
        |column: usize| rows.iter().map(|row| row[column].1.chars().count()).max().unwrap_or(0).min(MAX_PATH_WIDTH);
    let widths: Vec<usize> = (0..report.targets.len()).map(width).chain([0]).collect();
    for row in &rows {
        let padded = |((_, text), width): (&(Style, &str), &usize)| {
            if *width == 0 { (*text).to_owned() } else { format!("{text:width$}  ") }
        };
        let texts: Vec<String> = row.iter().zip(&widths).map(padded).collect();
        screen.line(&row.iter().zip(&texts).map(|((style, _), text)| (*style, text.as_str())).collect::<Vec<_>>())?;
    }
    screen.blank()?;
    let legend = work_list::legend(report);
    legend.iter().try_for_each(|line| screen.line(&[(DIM, line)]))?;
    if legend.is_empty() { Ok(()) } else { screen.blank() }
}

fn cell(readiness: Option<Readiness>) -> (Style, &'static str) {
    let style = match readiness {
        None => DIM,
        Some(Readiness::Ready) => GREEN,
        Some(Readiness::Constraint | Readiness::Unknown) => YELLOW,
        Some(Readiness::Code) => RED,
    };
    (style, readiness.map_or("-", work_list::word))
}

fn write_item(item: &Item, screen: &mut Screen) -> io::Result<()> {
    let colour = severity_colour(item.severity);
    screen.paragraph(
        &[(PLAIN, "  "), (colour.bold(), item.severity.id()), (PLAIN, &format!(": {}.", item.statement))],
        4,
    )?;
    for (file, lines) in item.files() {
        let lines: Vec<String> = lines.iter().map(u32::to_string).collect();
        screen.paragraph(&[(CYAN, "    --> "), (PLAIN, &format!("{file}:{}", lines.join(", ")))], 8)?;
    }
    if let Some(fix) = item.fix {
        let by = if item.is_automatic() { "    --fix: " } else { "    by hand: " };
        screen.paragraph(&[(CYAN, by), (PLAIN, &fix.description)], 6)?;
    }
    screen.blank()
}

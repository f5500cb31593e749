//! The table of stacks, riskiest first, and the line of those that do not change.

use super::budget::{Slot, Tier};
use super::inline;
use super::writer::{Piece, Writer};
use crate::basics::prose::{self, code, count};
use crate::plans::{Action, Plan, Status};
use crate::render::summary;
use crate::report::Report;

const LEAD_ROWS: usize = 10;
const ROWS_IN_VIEW: usize = 30;
const COLUMNS: [&str; 10] =
    ["Create", "Update", "Replace", "Delete", "Forget", "Unknown", "Import", "Move", "Invoke", "Outputs"];
/// The columns from `Replace` to `Unknown` are bold.
const RISKY: std::ops::Range<usize> = 2..6;
const ALWAYS_SHOWN: usize = 4;

/// The counts of each stack, and the columns that any of them needs.
pub struct StackTable<'a> {
    rows: Vec<(&'a Plan, [usize; COLUMNS.len()])>,
    columns: Vec<usize>,
    unchanged: Vec<&'a str>,
}

impl<'a> StackTable<'a> {
    pub fn new(report: &'a Report, order: &[usize]) -> Self {
        // The summary line says all there is to say of a single stack.
        let plans = order.iter().filter(|_| order.len() > 1).map(|index| &report.plans[*index]);
        let (unchanged, changed): (Vec<&Plan>, Vec<&Plan>) =
            plans.partition(|plan| plan.effective_status() == Status::NoChanges);
        let rows: Vec<_> = changed.into_iter().map(|plan| (plan, counts(plan))).collect();
        // Outputs get a column only where a row would otherwise be blank.
        let fills = |column: usize, counts: &[usize]| {
            counts[column] > 0 && (COLUMNS[column] != "Outputs" || counts[..column].iter().all(|n| *n == 0))
        };
        let is_shown = |column: &usize| *column < ALWAYS_SHOWN || rows.iter().any(|(_, counts)| fills(*column, counts));
        let columns = (0..COLUMNS.len()).filter(is_shown).collect();
        Self { rows, columns, unchanged: unchanged.into_iter().map(|plan| plan.name.as_str()).collect() }
    }

    pub fn write(&self, writer: &mut Writer) {
        let in_view = self.rows.len().min(ROWS_IN_VIEW);
        self.write_table(writer, 0..in_view);
        writer.details(&count(self.rows.len() - in_view, "more stack"), false, |writer| {
            self.write_table(writer, in_view..self.rows.len())
        });

        let slot = |rank| Slot::split(rank, LEAD_ROWS, Tier::Rows, Tier::Members);
        let named = (0..self.unchanged.len()).take_while(|rank| writer.wants(slot(*rank))).count();
        let names = || prose::list(self.unchanged.iter().map(code), named);
        match self.unchanged.len() {
            0 => {}
            all if named == 0 => writer.block(&format!("No changes: {}", count(all, "stack"))),
            all if all > ROWS_IN_VIEW && named > LEAD_ROWS => {
                writer.details(&format!("No changes: {all} stacks"), false, |writer| writer.block(&names()));
            }
            all if all == named => {
                writer.block(&format!("No changes: {}", self.unchanged.iter().map(code).collect::<Vec<_>>().join(", ")))
            }
            _ => writer.block(&format!("No changes: {}", names())),
        }
    }

    fn write_table(&self, writer: &mut Writer, ranks: std::ops::Range<usize>) {
        let titles =
            std::iter::once("Stack").chain(self.columns.iter().map(|column| COLUMNS[*column])).map(str::to_owned);
        let head = format!("{}\n|:--|{}\n", inline::row(titles), "--:|".repeat(self.columns.len()));
        writer.section(&head, "\n", |writer| {
            for (rank, (plan, counts)) in ranks.clone().zip(&self.rows[ranks]) {
                if !writer.takes(Slot::split(rank, LEAD_ROWS, Tier::Lead, Tier::Rows), Piece::Stack) {
                    continue;
                }
                let status = match plan.status {
                    Status::Failed => " ❌ failed",
                    Status::Unreadable => " ❌ incomplete",
                    _ if !plan.stale_reads.is_empty() => " ⚠️ not previewed",
                    Status::Changes | Status::NoChanges => "",
                };
                let routine = summary::routine_replacements(plan).min(plan.count(Action::Replace));
                let cell = |column: &usize| match counts[*column] {
                    0 => String::new(),
                    number if COLUMNS[*column] == "Replace" && routine > 0 => match number - routine {
                        0 => format!("{routine} routine"),
                        others => format!("**{others}**, and {routine} routine"),
                    },
                    number if RISKY.contains(column) => format!("**{number}**"),
                    number => number.to_string(),
                };
                writer.line(&inline::row(
                    std::iter::once(code(&plan.name) + status).chain(self.columns.iter().map(cell)),
                ));
            }
        });
    }
}

fn counts(plan: &Plan) -> [usize; COLUMNS.len()] {
    let totals = plan.totals();
    [
        plan.count(Action::Create),
        totals.change,
        totals.replace,
        plan.count(Action::Delete),
        totals.forget,
        plan.count(Action::Unknown),
        totals.import,
        totals.moves,
        plan.invocations.len(),
        plan.outputs.len(),
    ]
}

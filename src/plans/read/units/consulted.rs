//! Finds in Terragrunt's log a unit that was planned against outputs which the same log alters.
//!
//! The log names no dependencies. But to fetch a dependency's outputs, Terragrunt runs `init` in it once more, after
//! its plan and before the unit that wants them starts.

use crate::plans::log::{Log, LoggedUnit, Naming, UnitStacks};
use crate::plans::read::text::Marker;
use crate::plans::{Partial, Plan, StaleRead};

/// Adds a stale read to each such unit's plan. `units` has the plans of each unit of the log.
pub fn mark(log: &Log, naming: &Naming, units: &mut [UnitStacks<Plan>]) {
    // The lines that the engine printed lie in one text, so their addresses tell their order.
    let start_of = |(index, unit): (usize, &LoggedUnit)| {
        Some((unit.lines.iter().find(|line| Marker::parse(line).is_some())?.as_ptr().addr(), index))
    };
    let mut starts: Vec<(usize, usize)> = log.units.iter().enumerate().skip(1).filter_map(start_of).collect();
    starts.sort_unstable();
    for (index, unit) in log.units.iter().enumerate() {
        let outputs: Vec<String> = units[index].found.iter().flat_map(|plan| plan.outputs.keys().cloned()).collect();
        let Some(name) = unit.name.filter(|_| !outputs.is_empty()) else { continue };
        let markers = unit.lines.iter().rev().filter_map(|line| Some((Marker::parse(line)?.0, line.as_ptr().addr())));
        let Some((_, fetched)) = markers.take_while(|(marker, _)| matches!(marker, Marker::Init)).last() else {
            continue;
        };
        // Units run at once, so where several start later, any of them may be the reader.
        let [(_, reader)] = starts[starts.partition_point(|(start, _)| *start <= fetched)..] else { continue };
        let plan = units[reader].found.last_mut();
        // A plan that is known to rest on mocks has its own finding.
        if let Some(plan) = plan.filter(|plan| !plan.partial.contains(&Partial::MockOutputs)) {
            plan.stale_reads.push(StaleRead { stack: naming.of_unit(name), outputs, ..StaleRead::default() });
        }
    }
}

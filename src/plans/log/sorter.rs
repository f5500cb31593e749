//! Goes through a log line by line, and gives each line to its unit.

use super::failures::{self, ListedError};
use super::places::{Places, UNNAMED};
use super::prefix::{is_chatter, without_timestamps};
use super::record::PrefixedLine;
use super::summary::{self, RunSummary, SummaryRow};
use super::terramate::{self, StackHeadings};
use super::{BREAK, Log, MAX_LINES, MAX_STACKS, Refusal};

const ANNOUNCEMENTS: [&str; 3] =
    ["will be processed in the following order", "queue will be processed", "units will be run"];
const RETRIES: [&str; 2] = ["Encountered retryable error", "Encountered an error eligible for retrying"];

/// A part of a log that takes several lines, of which only the first has a prefix.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Block {
    /// The Actions runner echoes a step's script and environment.
    StepHeader,
    /// The list or tree of the units that Terragrunt will run.
    Queue,
    /// Terragrunt's counts, with the last row that was read.
    Summary(Option<SummaryRow>),
    /// A list of errors, with the position of the unit that it was printed for.
    Errors(usize),
    /// Older releases of Terragrunt repeat the engine's error below their own.
    Repeat,
    TerramateErrors,
}

/// A log while it is being read.
pub struct Sorter<'a> {
    pub terramate: terramate::ParallelSigns<'a>,
    terramate_stacks: StackHeadings,
    places: Places<'a>,
    /// The position of the unit that takes the lines that name none.
    current: usize,
    block: Option<Block>,
    items: Vec<ListedError<'a>>,
    summary: Option<RunSummary>,
    /// With `-detailed-exitcode`, some runners report changes as an error.
    saw_exit_for_changes: bool,
    saw_exit_for_error: bool,
}

impl<'a> Sorter<'a> {
    /// Takes every line of `text`.
    pub fn run(text: &'a str, terramate_stacks: StackHeadings) -> Result<Self, Refusal> {
        let ending = if text.contains('\n') { b'\n' } else { b'\r' };
        if memchr::memchr_iter(ending, text.as_bytes()).count() > MAX_LINES {
            return Err(Refusal::OverLimit(MAX_LINES, "lines"));
        }
        let mut sorter = Self {
            terramate: terramate::ParallelSigns::default(),
            terramate_stacks,
            places: Places::new(),
            current: UNNAMED,
            block: None,
            items: Vec::new(),
            summary: None,
            saw_exit_for_changes: false,
            saw_exit_for_error: false,
        };
        for line in text.split(char::from(ending)) {
            sorter.take(line.trim_end_matches('\r'));
            if sorter.places.units.len() > MAX_STACKS || sorter.places.announced.len() > MAX_STACKS {
                return Err(Refusal::OverLimit(MAX_STACKS, "stacks"));
            }
        }
        Ok(sorter)
    }

    pub fn finish(self) -> Log<'a> {
        let Self { mut places, items, summary, .. } = self;
        // A unit in Terragrunt's own folder has no prefix.
        for folder in places.announced.clone().into_iter().filter(|folder| *folder != ".") {
            let position = places.find_or_add(folder);
            places.units[position].is_announced = true;
        }
        failures::distribute(items, &mut places);
        let mut units = places.units;
        // A unit without lines of its own printed its plan among those that have no prefix.
        let in_unnamed = units.iter().filter(|unit| unit.is_announced && !unit.has_output).chain(&units[..1]);
        units[UNNAMED].mocks_from = in_unnamed.filter_map(|unit| unit.mocks_from).min();
        for unit in &mut units {
            unit.dedent();
            unit.failure_notice.take_if(|_| unit.is_skipped);
            if self.saw_exit_for_changes && !self.saw_exit_for_error {
                unit.errors.retain(|lines| lines.first().is_some_and(|title| title.starts_with("Error: ")));
                unit.failure_notice = None;
            }
        }
        Log { units, announced: places.announced.len(), summary }
    }

    fn take(&mut self, line: &'a str) {
        // Values are always indented, so nothing in one can pass for a prefix.
        if line.starts_with("   ") && self.block.is_none() {
            self.push(line);
            return;
        }
        let line = if line.starts_with("   ") { line } else { without_timestamps(line) };
        if let Some(block) = self.block {
            if self.continues(block, line) {
                return;
            }
            self.block = None;
        }
        if line.starts_with("##[group]Run ") {
            self.block = Some(Block::StepHeader);
            self.push(BREAK);
        } else if let Some(record) = PrefixedLine::parse(line) {
            self.terramate.see(line);
            self.take_record(record);
        } else if let Some(total) = RunSummary::heading(line) {
            // A log can hold the runs of several commands. A failure in any of them counts.
            let RunSummary { failed, skipped, .. } = self.summary.unwrap_or_default();
            self.summary = Some(RunSummary { total, failed, skipped, ..RunSummary::default() });
            self.block = Some(Block::Summary(None));
            self.push(BREAK);
        } else if !self.take_terramate_line(line) {
            self.take_plain_line(line);
        }
    }

    fn push(&mut self, line: &'a str) {
        self.terramate.see(line);
        self.places.units[self.current].lines.push(line);
    }

    fn take_plain_line(&mut self, line: &'a str) {
        self.note_exit(line);
        if let Some(message) = line.strip_prefix("::error::").or(line.strip_prefix("##[error]"))
            && ["Terraform", "OpenTofu"].iter().any(|name| message.strip_prefix(name) == Some(" exited with code 1."))
        {
            self.saw_exit_for_error = true;
            self.places.units[self.current].failure_notice.get_or_insert(message);
        }
        self.push(if is_chatter(line) { BREAK } else { line });
    }

    /// Takes the line if it is part of `block`, and returns whether it is.
    fn continues(&mut self, block: Block, line: &'a str) -> bool {
        match block {
            Block::StepHeader => !line.starts_with("##[endgroup]"),
            Block::Queue => self.take_queued(line),
            Block::Summary(row) => self.take_summary_line(row, line),
            Block::Errors(unit) => self.take_listed_error(unit, line),
            Block::Repeat => {
                self.note_exit(line);
                line.is_empty() || line.starts_with([' ', '╷', '│', '╵']) || line.starts_with("exit status ")
            }
            Block::TerramateErrors if line.starts_with("> ") => {
                self.note_exit(line);
                if let Some(position) = terramate::failed_stack(line).and_then(|stack| self.places.find(stack)) {
                    self.places.units[position].failure_notice.get_or_insert("Terramate's command failed");
                }
                true
            }
            Block::TerramateErrors => false,
        }
    }

    fn take_record(&mut self, record: PrefixedLine<'a>) {
        let position = record.unit.map_or(self.current, |name| self.places.find_or_add(name));
        let unit = &mut self.places.units[position];
        let has_same_level = std::mem::replace(&mut unit.level, record.level) == record.level;
        // In JSON, older releases pass on the box around an engine's error as errors of their own.
        let is_from_engine = record.is_forwarded || record.text.starts_with(['╷', '│', '╵']);
        // Terragrunt drops the blank lines that set the engine's messages apart.
        if !has_same_level || !is_from_engine {
            unit.lines.push(BREAK);
        }
        unit.has_output |= record.has_level("stdout");
        if is_from_engine || record.text.starts_with("Downloading Terraform configurations") {
            unit.lines.push(if is_chatter(without_timestamps(record.text)) { BREAK } else { record.text });
        } else {
            self.take_message(&record, position, has_same_level);
        }
    }

    /// Takes a message of Terragrunt's own.
    fn take_message(&mut self, record: &PrefixedLine<'a>, position: usize, has_same_level: bool) {
        let text = record.text;
        self.note_exit(text);
        let unnamed_lines = self.places.units[UNNAMED].lines.len();
        let unit = &mut self.places.units[position];
        if record.has_level("error") {
            // An error in a configuration takes one record for each line, and for each part of a value.
            let is_open = |lines: &&mut Vec<&str>| lines.first().is_some_and(|title| title.starts_with("Error: "));
            let starts_anew = !has_same_level || text.starts_with("Error: ") || failures::opens_list(text);
            match unit.errors.last_mut().filter(is_open) {
                Some(lines) if !starts_anew => lines.push(text),
                _ => unit.fail(vec![text]),
            }
        }
        if RETRIES.iter().any(|start| text.starts_with(start)) {
            unit.retries.push(unit.lines.len());
            (unit.errors, unit.failure_notice) = (Vec::new(), None);
        }
        if text.contains("that has no outputs, but mock outputs provided") {
            unit.mocks_from.get_or_insert(unnamed_lines);
        }
        if failures::opens_list(text) && record.has_level("error") {
            self.block = Some(Block::Errors(position));
            self.items.push(ListedError { unit: position, lines: Vec::new() });
        } else if record.unit.is_some() && (text.starts_with("Failed to execute ") || text.ends_with("stderr=")) {
            self.block = Some(Block::Repeat);
        } else if ANNOUNCEMENTS.iter().any(|words| text.contains(words))
            || (text.starts_with("- Unit ") && self.take_queued(text))
        {
            self.block = Some(Block::Queue);
        }
    }

    /// Returns whether the line is part of the list of units, or of the tree that Terragrunt prints from 1.1 on.
    fn take_queued(&mut self, line: &'a str) -> bool {
        let branch =
            line.trim_start_matches([' ', '│']).strip_prefix(['├', '╰', '└']).and_then(|it| it.strip_prefix("──"));
        match line.strip_prefix("- Unit ").or(line.strip_prefix("- Module ")).or(branch) {
            Some(folder) => {
                self.places.announce(folder);
                true
            }
            None => matches!(line.trim(), "" | ".") || line.starts_with("Group "),
        }
    }

    fn take_summary_line(&mut self, row: Option<SummaryRow>, line: &'a str) -> bool {
        if let Some(name) = summary::unit_below_row(line).filter(|_| row.is_some_and(|row| row != SummaryRow::Excluded))
        {
            let position = self.places.find_or_add(name);
            let unit = &mut self.places.units[position];
            unit.is_announced = true;
            unit.is_skipped |= row == Some(SummaryRow::Skipped);
            if row == Some(SummaryRow::Failed) {
                unit.failure_notice.get_or_insert("Terragrunt counts the unit as failed");
            }
        } else if line.starts_with("   ")
            && let Some(row) = self.summary.get_or_insert_default().read_row(line)
        {
            self.block = Some(Block::Summary(Some(row)));
        }
        line.starts_with("   ")
    }

    fn take_listed_error(&mut self, unit: usize, line: &'a str) -> bool {
        self.note_exit(line);
        if let Some(first) = line.trim_start_matches('\t').strip_prefix("* ") {
            self.items.push(ListedError { unit, lines: vec![first] });
            return true;
        }
        let is_inside = line.is_empty() || line.starts_with([' ', '\t']);
        if let Some(item) = self.items.last_mut().filter(|item| is_inside && !item.lines.is_empty()) {
            item.lines.push(line.strip_prefix("  ").unwrap_or(line));
        }
        is_inside
    }

    /// Returns whether the line is Terramate's.
    fn take_terramate_line(&mut self, line: &'a str) -> bool {
        match terramate::TerramateLine::parse(line) {
            Some(terramate::TerramateLine::Entering(stack)) => self.enter(stack),
            Some(terramate::TerramateLine::Command { stack, prints_result }) => {
                if let Some(stack) = stack {
                    self.enter(stack);
                }
                self.terramate.start_command(prints_result);
                match (self.terramate.stack, self.terramate_stacks) {
                    (Some(stack), StackHeadings::Mixed) if prints_result => self.places.announce(stack),
                    _ => self.places.units[self.current].has_output |= prints_result,
                }
            }
            Some(terramate::TerramateLine::Failed) if self.terramate.stack.is_some() => {
                (self.current, self.block) = (UNNAMED, Some(Block::TerramateErrors));
                self.places.units[UNNAMED].failure_notice.get_or_insert("Terramate says that a command failed");
            }
            Some(terramate::TerramateLine::Failed) | None => return false,
        }
        self.places.units[self.current].lines.push(BREAK);
        true
    }

    fn enter(&mut self, stack: &'a str) {
        self.terramate.enter(stack);
        if self.terramate_stacks == StackHeadings::Apart {
            self.current = self.places.find_or_add(stack);
        }
    }

    fn note_exit(&mut self, line: &str) {
        self.saw_exit_for_changes |= line.trim_end().ends_with("exit status 2");
        self.saw_exit_for_error |= line.trim_end().ends_with("exit status 1");
    }
}

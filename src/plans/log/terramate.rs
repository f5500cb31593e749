//! The lines by which Terramate says which stack it is in. The engine's output follows them without a prefix.

use indexmap::IndexMap;

/// The commands whose output is a plan or an apply.
const COMMANDS: [&str; 4] = ["plan", "show", "apply", "destroy"];

/// A line of Terramate's own.
pub enum TerramateLine<'a> {
    Entering(&'a str),
    /// A command starts. Only a script names its stack again.
    Command {
        stack: Option<&'a str>,
        prints_result: bool,
    },
    /// The heading of the list of commands that failed.
    Failed,
}

/// Whether each stack's output follows its own heading.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StackHeadings {
    Apart,
    Mixed,
}

/// Watches for the signs of `--parallel`, under which the headings do not tell whose output follows.
#[derive(Default)]
pub struct ParallelSigns<'a> {
    /// The stack that was last entered.
    pub stack: Option<&'a str>,
    /// For each stack that runs one of `COMMANDS`, whether any output followed such a command.
    has_output: IndexMap<&'a str, bool>,
    awaits_command: bool,
    awaits_output: bool,
    has_entered_twice: bool,
}

impl<'a> TerramateLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let prints_result = |command: &str| command.split([' ', '"']).any(|word| COMMANDS.contains(&word));
        if let Some(path) = line.strip_prefix("terramate: Entering stack in ") {
            Some(Self::Entering(name(path)))
        } else if let Some(command) = line.strip_prefix("terramate: Executing command ") {
            Some(Self::Command { stack: None, prints_result: prints_result(command) })
        } else if line.starts_with('/') {
            // As in `/stacks/app (script:0 job:0.1)> terraform plan`.
            let (path, rest) = line.split_once(" (script:")?;
            Some(Self::Command { stack: Some(name(path)), prints_result: prints_result(rest.split_once(")> ")?.1) })
        } else {
            line.starts_with("Error: one or more commands failed").then_some(Self::Failed)
        }
    }
}

/// The stack in a line of the list of failures, such as `> execution failed: running … (in /app): exit status 1`.
pub fn failed_stack(line: &str) -> Option<&str> {
    Some(name(line.rsplit_once(" (in ")?.1.split_once("):")?.0))
}

/// Terramate writes a stack's path from the project's root.
fn name(path: &str) -> &str {
    Some(path.trim().trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or(".")
}

impl<'a> ParallelSigns<'a> {
    pub fn enter(&mut self, stack: &'a str) {
        self.has_entered_twice |= self.awaits_command;
        (self.stack, self.awaits_command, self.awaits_output) = (Some(stack), true, false);
    }

    pub fn start_command(&mut self, prints_result: bool) {
        (self.awaits_command, self.awaits_output) = (false, prints_result);
        if let Some(stack) = self.stack.filter(|_| prints_result) {
            self.has_output.entry(stack).or_insert(false);
        }
    }

    /// Takes note of a line that is not Terramate's.
    pub fn see(&mut self, line: &str) {
        if (self.awaits_command || self.awaits_output) && !line.trim().is_empty() {
            if let Some(stack) = self.stack.filter(|_| self.awaits_output) {
                self.has_output.insert(stack, true);
            }
            (self.awaits_command, self.awaits_output) = (false, false);
        }
    }

    /// Whether a stack was left before its command had printed anything.
    pub fn ran_in_parallel(&self) -> bool {
        self.has_entered_twice || self.has_output.values().rev().skip(1).any(|has_output| !has_output)
    }
}

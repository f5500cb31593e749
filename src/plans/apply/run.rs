//! Gathers what the log says about each run of the engine.

use foldhash::HashSet;
use indexmap::IndexMap;

use super::progress::{Counts, Milestone, ProgressLine, State, Verb};
use crate::basics::finding::Severity;
use crate::basics::prose::count;
use crate::plans::log::BREAK;
use crate::plans::read::parts::{self, MarginLine};
use crate::plans::{Diagnostic, Resource};

/// How the engine says that it keeps a provisioner's command or output out of the log.
const SUPPRESSIONS: [&str; 2] = ["(output suppressed due to ", "Suppressed by quiet=true"];

/// One run of `apply` or `destroy`, or several whose lines are mixed.
#[derive(Default)]
pub struct Run {
    /// The changes of the plan that the log holds, if it holds one.
    pub planned: Option<Vec<Resource>>,
    /// That plan, if it is printed as text, changes an output.
    pub changes_outputs: bool,
    /// By address, in the order in which the log first names them.
    pub objects: IndexMap<String, Operations>,
    /// How far each run of an action got, by the action's address.
    pub invocations: IndexMap<String, Vec<State>>,
    pub diagnostics: Vec<Diagnostic>,
    /// How many times the engine said that it was complete, and the sum of its counts.
    pub endings: usize,
    pub stated: Counts,
    pub is_interrupted: bool,
    pub is_cancelled: bool,
    /// The engine has begun to change objects.
    pub has_begun: bool,
    /// The engine has begun to plan.
    pub has_refreshed: bool,
    pub has_error: bool,
    /// The addresses whose provisioner may hold a secret, such as one that the engine would not print.
    pub suppressed: HashSet<String>,
}

/// The operations on one address, by verb, in the order in which they began.
#[derive(Default)]
pub struct Operations {
    pub by_verb: [Vec<Operation>; 5],
    /// For each verb, how many have ended. The line that ends an operation does not say which one it is.
    ended: [usize; 5],
    /// The object was created, and its provisioners began.
    pub was_provisioned: bool,
}

/// One create, update, delete, read or import.
pub struct Operation {
    pub state: State,
    pub deposed: Option<String>,
}

struct Reader<'a> {
    is_mixed: bool,
    finished: Vec<Run>,
    run: Run,
    /// The lines of the run that may be part of a plan.
    plan_lines: Vec<&'a str>,
    /// What the run's provisioners printed. An error quotes it again, without the address in front.
    output: HashSet<String>,
    /// A provisioner's error without a box has begun. A line of its output can have ended it too early.
    may_be_in_quote: bool,
    /// An action has failed, and the lines of its message stand at the margin until the engine's own errors begin.
    is_in_action_message: bool,
    follows_blank: bool,
    /// What an action prints stands at the margin too, until an action ends.
    is_in_action_output: bool,
}

/// The runs in the lines of one unit. Lines that are mixed from several units give one.
pub fn read(lines: &[&str], is_mixed: bool) -> Vec<Run> {
    let mut reader = Reader {
        is_mixed,
        finished: Vec::new(),
        run: Run::default(),
        plan_lines: Vec::new(),
        output: HashSet::default(),
        may_be_in_quote: false,
        is_in_action_message: false,
        follows_blank: false,
        is_in_action_output: false,
    };
    let mut rest = lines;
    while !rest.is_empty() && reader.finished.len() <= crate::plans::log::MAX_STACKS {
        rest = &rest[reader.step(rest)..];
    }
    reader.end_run();
    reader.finished
}

impl<'a> Reader<'a> {
    /// Reads what starts at the first line, and returns how many lines it takes.
    fn step(&mut self, lines: &[&'a str]) -> usize {
        if self.may_be_in_quote && self.may_be_output(lines) {
            return 1;
        }
        let follows_blank = std::mem::replace(&mut self.follows_blank, lines[0].trim().is_empty());
        if self.is_from_action(lines, follows_blank) {
            return 1;
        }
        let bare = self.bare_message(lines);
        self.may_be_in_quote |= bare.is_some() && is_of_provisioner(lines[0]) && !self.is_mixed;
        if let Some((diagnostic, length)) = bare.or_else(|| parts::boxed(lines)) {
            self.run.report(diagnostic);
            self.is_in_action_message = false;
            return length;
        }
        if self.run.endings > 0
            && let Some(length) = heredoc_length(lines)
        {
            return length;
        }
        match ProgressLine::parse(lines[0]) {
            Some(event) => self.take(event, lines[0]),
            None => self.plan_lines.push(lines[0]),
        }
        1
    }

    /// Whether the first line only reads like a message of the engine. Its own are set apart, and name their place.
    fn is_from_action(&mut self, lines: &[&str], follows_blank: bool) -> bool {
        self.is_in_action_output |=
            !self.is_mixed && lines[0].starts_with("Action ") && lines[0].trim_end().ends_with("):");
        let has_place = || lines.iter().take(4).any(|line| line.starts_with("  on ") || line.starts_with("  with "));
        ["Error: ", "Warning: "].iter().any(|title| lines[0].starts_with(title))
            && ((self.is_in_action_message && !follows_blank) || (self.is_in_action_output && !has_place()))
    }

    fn take(&mut self, event: ProgressLine, line: &'a str) {
        let is_over = self.run.endings > 0 || self.run.has_error || self.run.is_cancelled;
        let starts_run = match &event {
            // Up to 0.13, a data source that is read during the apply is said to be refreshed.
            ProgressLine::Plan(MarginLine::Refresh) => is_over,
            ProgressLine::Plan(MarginLine::Start | MarginLine::Result) => is_over || self.run.has_begun,
            // Standard output can reach the log after the error that ended its run.
            ProgressLine::Object(..) | ProgressLine::Invocation(..) | ProgressLine::Ending(..) => self.run.endings > 0,
            _ => false,
        };
        if starts_run && !self.is_mixed {
            self.end_run();
        }
        let run = &mut self.run;
        match event {
            ProgressLine::Object(address, Milestone::Output(text)) => {
                if SUPPRESSIONS.iter().any(|words| text.contains(words)) {
                    run.suppressed.insert(address);
                }
                self.output.insert(text);
            }
            ProgressLine::Object(address, step) => run.take(address, step),
            ProgressLine::Invocation(address, state) => {
                self.is_in_action_message |= state == State::Failed && !line.starts_with('{');
                self.is_in_action_output &= state == State::Running;
                run.take_invocation(address, state);
            }
            ProgressLine::Ending(Counts { add, change, destroy }, failed_actions) => {
                self.is_in_action_output = false;
                // An action that is allowed to fail gives no error, and the engine calls the apply complete.
                if failed_actions > 0 && !run.has_error {
                    let summary = format!("{} failed", count(failed_actions as usize, "action"));
                    let (detail, file, line, addresses) = (None, None, None, Vec::new());
                    run.report(Diagnostic { severity: Severity::Error, summary, detail, file, line, addresses });
                }
                run.endings += 1;
                run.stated.add += add;
                run.stated.change += change;
                run.stated.destroy += destroy;
            }
            ProgressLine::Plan(kind) => {
                run.has_refreshed |= kind == MarginLine::Refresh;
                // What was read so far was read for the plan.
                if kind == MarginLine::Result && !run.has_begun && !run.objects.is_empty() {
                    run.objects = IndexMap::new();
                }
                self.plan_lines.push(line);
            }
            ProgressLine::Diagnostic(diagnostic) => run.report(diagnostic),
            ProgressLine::Interrupt => run.is_interrupted = true,
            ProgressLine::Cancellation => run.is_cancelled = true,
        }
    }

    /// A message without a box has no end mark, and the error of a provisioner quotes whatever that printed.
    fn bare_message(&self, lines: &[&str]) -> Option<(Diagnostic, usize)> {
        let is_error = parts::parse_diagnostic(&lines[..1])?.severity == Severity::Error;
        let quotes_output = is_error && is_of_provisioner(lines[0]);
        let ends_at = |index: &usize| {
            let line = lines[*index];
            if line == BREAK || line.starts_with('╷') {
                return true;
            }
            if quotes_output && self.may_be_output(&lines[*index..]) {
                return false;
            }
            if parts::severity(line).is_some() {
                // The error of an action quotes that of its command.
                let is_quoted = lines[0].ends_with(" action") && !lines[index - 1].trim().is_empty();
                return !is_quoted && !parts::is_detail(lines, *index);
            }
            match ProgressLine::parse(line) {
                Some(ProgressLine::Plan(MarginLine::Start | MarginLine::Refresh | MarginLine::Result)) => true,
                // An error is the last thing that a run prints.
                Some(_) => !is_error || (self.is_mixed && !quotes_output),
                None => !is_error && line.starts_with("Do you "),
            }
        };
        let length = (1..lines.len()).find(ends_at).unwrap_or(lines.len());
        Some((parts::parse_diagnostic(&lines[..length])?, length))
    }

    /// Where output was suppressed, any line may be part of it, up to a message about an object of this run.
    fn may_be_output(&self, lines: &[&str]) -> bool {
        if self.run.suppressed.is_empty() {
            return self.output.contains(lines[0].trim());
        }
        let below = lines.iter().skip(1).take(2).find(|line| !line.trim().is_empty());
        let address = below.and_then(|line| line.strip_prefix("  with ")?.strip_suffix(','));
        parts::severity(lines[0]).is_none() || !address.is_some_and(|address| self.run.objects.contains_key(address))
    }

    fn end_run(&mut self) {
        let mut run = std::mem::take(&mut self.run);
        run.changes_outputs = self.plan_lines.iter().any(|line| line.trim_end() == "Changes to Outputs:");
        let mut plans = parts::planned_resources(&std::mem::take(&mut self.plan_lines));
        run.planned = if self.is_mixed && !plans.is_empty() { Some(plans.concat()) } else { plans.pop() };
        (self.output, self.may_be_in_quote) = (HashSet::default(), false);
        (self.is_in_action_message, self.is_in_action_output) = (false, false);
        // An `init`, or a plan that finds nothing to do, is no attempt to apply.
        let is_due = run.planned.as_ref().map_or(run.has_refreshed, |planned| !planned.is_empty());
        if is_due || run.has_begun || run.has_error || run.is_cancelled || run.endings > 0 || !run.objects.is_empty() {
            self.finished.push(run);
        }
    }
}

impl Run {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.has_error |= diagnostic.severity == Severity::Error;
        self.diagnostics.push(diagnostic);
    }

    /// Whether the engine said that it was complete, and nothing speaks against that.
    pub fn is_complete(&self) -> bool {
        let mut operations = self.objects.values().flat_map(|object| object.by_verb.iter().flatten());
        self.endings > 0 && !self.has_error && operations.all(|operation| operation.state == State::Done)
    }

    /// The addresses on which an operation began and did not end.
    pub fn running(&self) -> HashSet<String> {
        let is_running = |object: &Operations| object.by_verb.iter().flatten().any(|it| it.state == State::Running);
        self.objects.iter().filter(|(_, object)| is_running(object)).map(|(address, _)| address.clone()).collect()
    }

    /// The operations that the log shows as done.
    pub fn done(&self) -> Counts {
        let count = |verb: Verb| {
            let operations = self.objects.values().flat_map(|object| &object.by_verb[verb as usize]);
            operations.filter(|operation| operation.state == State::Done).count() as u64
        };
        Counts { add: count(Verb::Create), change: count(Verb::Update), destroy: count(Verb::Delete) }
    }

    /// Forgets the errors, plans and unfinished work of attempts that are known to have been retried with success.
    pub fn forget_failures(&mut self) {
        self.diagnostics.retain(|diagnostic| diagnostic.severity != Severity::Error);
        (self.has_error, self.planned) = (false, None);
        for operations in self.objects.values_mut().flat_map(|object| &mut object.by_verb) {
            operations.retain(|operation| operation.state == State::Done);
        }
        self.invocations.values_mut().for_each(|states| states.retain(|state| *state == State::Done));
    }

    fn take_invocation(&mut self, address: String, state: State) {
        self.has_begun = true;
        self.has_error |= state == State::Failed;
        let states = self.invocations.entry(address).or_default();
        // Runs that have ended stand before those that go on.
        let ended = states.partition_point(|it| *it != State::Running);
        match states.get_mut(ended).filter(|_| state != State::Running) {
            Some(running) => *running = state,
            None => states.push(state),
        }
    }

    fn take(&mut self, address: String, step: Milestone) {
        let object = self.objects.entry(address).or_default();
        let (verb, state) = match step {
            Milestone::Started(verb, deposed) => {
                self.has_begun |= verb != Verb::Read;
                object.by_verb[verb as usize].push(Operation { state: State::Running, deposed });
                return;
            }
            Milestone::Provisioning => {
                let creates = Verb::Create as usize;
                object.was_provisioned |= object.by_verb[creates].len() > object.ended[creates];
                return;
            }
            Milestone::Output(_) => return,
            Milestone::Done(verb) => (verb, State::Done),
            Milestone::Failed(verb) => (verb, State::Failed),
        };
        self.has_begun |= verb != Verb::Read;
        let (operations, ended) = (&mut object.by_verb[verb as usize], &mut object.ended[verb as usize]);
        match operations.get_mut(*ended) {
            Some(operation) => operation.state = state,
            None => operations.push(Operation { state, deposed: None }),
        }
        *ended += 1;
    }
}

/// Whether an error with this title or summary quotes a provisioner's command and output.
pub fn is_of_provisioner(title: &str) -> bool {
    ["provisioner error", "Error running command", "Error applying plan"].iter().any(|words| title.contains(words))
}

/// After the ending, the engine prints an output of several lines at the margin, from `name = <<EOT` to `EOT`.
fn heredoc_length(lines: &[&str]) -> Option<usize> {
    let (_, delimiter) = lines[0].trim_end().split_once(" = <<").filter(|(name, _)| !name.contains(' '))?;
    let delimiter = Some(delimiter).filter(|it| it.starts_with("EOT"))?;
    Some(lines.iter().position(|line| line.trim_end() == delimiter).map_or(lines.len(), |end| end + 1))
}

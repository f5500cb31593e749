//! Reads the events that `plan -json` prints. They hold addresses and actions, but no values.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::basics::finding::Severity;
use crate::basics::version::Engine;
use crate::plans::read::builder::{self, PlanBuilder, Stated};
use crate::plans::read::fault::Fault;
use crate::plans::read::reason;
use crate::plans::read::text::diagnostic::action_of;
use crate::plans::{Action, Address, Diagnostic, Edit, Partial, Resource, Shape, ValueChange};

/// One line of the stream, with the fields of every type of event that matters to a plan.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StreamLine {
    #[serde(rename = "@level")]
    level: String,
    #[serde(rename = "@message")]
    message: String,
    #[serde(rename = "@module")]
    module: String,
    #[serde(rename = "type")]
    kind: String,
    terraform: Option<String>,
    tofu: Option<String>,
    ui: Option<String>,
    message_code: String,
    change: Option<Planned>,
    changes: Option<Summary>,
    outputs: BTreeMap<String, Output>,
    diagnostic: Option<Reported>,
    policy_diagnostic: Option<Reported>,
    invocation: Option<Invocation>,
}

#[derive(Deserialize)]
struct Planned {
    resource: Named,
    previous_resource: Option<Named>,
    #[serde(default)]
    action: String,
    reason: Option<String>,
    importing: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Named {
    addr: String,
}

#[derive(Deserialize)]
struct Invocation {
    action_addr: Named,
}

#[derive(Deserialize)]
struct Summary {
    add: u32,
    change: u32,
    remove: u32,
    import: Option<u32>,
    forget: Option<u32>,
    action_invocation: Option<u32>,
    operation: Option<String>,
}

#[derive(Deserialize)]
struct Output {
    #[serde(default)]
    sensitive: bool,
    action: Option<String>,
}

#[derive(Default, Deserialize)]
struct Reported {
    address: Option<String>,
    severity: Option<String>,
    summary: Option<String>,
    detail: Option<String>,
    range: Option<Range>,
    snippet: Option<Snippet>,
}

#[derive(Deserialize)]
struct Range {
    filename: Option<String>,
    start: Option<Position>,
}

#[derive(Deserialize)]
struct Position {
    line: Option<u32>,
}

#[derive(Deserialize)]
struct Snippet {
    context: Option<String>,
    #[serde(default)]
    code: String,
    #[serde(default)]
    highlight_start_offset: usize,
    #[serde(default)]
    highlight_end_offset: usize,
}

/// One run of the engine, or several whose events are interleaved and so cannot be told apart.
#[derive(Default)]
pub struct Stream {
    builder: PlanBuilder,
    pub runs: usize,
    /// Runs that have started and not yet printed their totals.
    open: usize,
    stated: Option<Stated>,
}

impl StreamLine {
    /// `TF_LOG=json` prints lines of the same shape, without a type.
    pub fn is_noise(&self) -> bool {
        self.kind.is_empty() && !(self.level == "error" && self.module.ends_with(".ui"))
    }

    /// Takes out the error or warning, with the block that it is in. An event of any type at the level `error` is one.
    fn take_diagnostic(&mut self) -> Option<(Diagnostic, Option<String>)> {
        let is_error = self.level.eq_ignore_ascii_case("error");
        let reported = self.diagnostic.take().or(self.policy_diagnostic.take());
        let reported = reported.or_else(|| is_error.then(Reported::default))?;
        let is_warning = !is_error && reported.severity.as_deref() == Some("warning");
        let (file, start) = reported.range.map_or((None, None), |range| (range.filename, range.start));
        let action = reported.snippet.as_ref().and_then(|snippet| {
            let source = snippet.code.get(snippet.highlight_start_offset..snippet.highlight_end_offset)?;
            action_of(reported.summary.as_deref()?, snippet.context.as_deref(), source)
        });
        let diagnostic = Diagnostic {
            severity: if is_warning { Severity::Warning } else { Severity::Error },
            summary: reported.summary.unwrap_or_else(|| self.message.trim_start_matches("Error: ").to_owned()),
            detail: reported.detail.filter(|detail| !detail.is_empty()),
            file,
            line: start.and_then(|start| start.line),
            addresses: reported.address.or(action).into_iter().collect(),
        };
        Some((diagnostic, reported.snippet.and_then(|snippet| snippet.context)))
    }
}

/// The error or warning in one line of a stream, if it has one.
pub fn diagnostic_of_event(line: &str) -> Option<Diagnostic> {
    let mut event = serde_json::from_str::<StreamLine>(line).ok().filter(|event| !event.is_noise())?;
    event.take_diagnostic().map(|(diagnostic, _)| diagnostic)
}

impl Stream {
    pub fn is_ended_by(&self, event: &StreamLine) -> bool {
        event.kind == "version" && self.open == 0 && self.stated.is_some()
    }

    pub fn refuse(&mut self, fault: Fault) {
        self.builder.refuse(fault);
    }

    pub fn take(&mut self, mut event: StreamLine) {
        if let Some((diagnostic, block)) = event.take_diagnostic() {
            self.builder.report(diagnostic, block.as_deref());
        }
        let plan = &mut self.builder.plan;
        match event.kind.as_str() {
            "version" => {
                (self.runs, self.open) = (self.runs + 1, self.open + 1);
                plan.engine = Some(if event.tofu.is_some() { Engine::OpenTofu } else { Engine::Terraform });
                plan.version = event.tofu.or(event.terraform);
                if event.ui.is_some_and(|ui| !ui.starts_with("0.") && !ui.starts_with("1.")) {
                    self.builder.refuse(Fault::NewerFormat);
                }
            }
            "init_output" if event.message_code.starts_with("output_init_success") => {
                (self.runs, self.open) = (self.runs.saturating_sub(1), self.open.saturating_sub(1));
            }
            "planned_change" => match event.change {
                Some(change) => self.builder.add(change.into()),
                None => self.builder.refuse(Fault::OtherJson),
            },
            "resource_drift" => {
                let drift = event.change.map(Resource::from).filter(builder::is_listed);
                plan.drift.extend(drift.map(|resource| match resource.action {
                    Action::Unknown => Resource { action: Action::Update, ..resource },
                    _ => resource,
                }));
            }
            "deferred_change" => self.builder.mark(Partial::Deferred),
            "planned_action_invocation" => plan.invocations.extend(event.invocation.map(|it| it.action_addr.addr)),
            "change_summary" => {
                if let Some(summary) = event.changes {
                    self.total(summary);
                }
            }
            "outputs" => {
                plan.outputs.extend(event.outputs.into_iter().filter_map(|(name, it)| Some((name, it.change()?))))
            }
            _ => {}
        }
    }

    fn total(&mut self, summary: Summary) {
        if summary.operation.is_some_and(|operation| operation != "plan") {
            return;
        }
        self.open = self.open.saturating_sub(1);
        let stated = self.stated.get_or_insert_default();
        stated.add += summary.add as usize;
        stated.change += summary.change as usize;
        stated.destroy += summary.remove as usize;
        stated.invoke += summary.action_invocation.unwrap_or(0) as usize;
        for (sum, count) in [(&mut stated.import, summary.import), (&mut stated.forget, summary.forget)] {
            if let Some(count) = count {
                *sum.get_or_insert(0) += count as usize;
            }
        }
    }

    pub fn finish(mut self) -> PlanBuilder {
        match self.stated {
            Some(stated) if self.open == 0 => self.builder.verify(stated),
            _ => self.builder.refuse(Fault::CutShort),
        }
        self.builder.sort();
        self.builder
    }
}

impl From<Planned> for Resource {
    fn from(planned: Planned) -> Self {
        let action = match planned.action.as_str() {
            "noop" | "move" | "import" => Action::NoOp,
            "create" => Action::Create,
            "read" => Action::Read,
            "update" => Action::Update,
            "replace" => Action::Replace,
            "delete" => Action::Delete,
            "remove" | "forget" => Action::Forget,
            _ => Action::Unknown,
        };
        let previous = planned.previous_resource.filter(|previous| previous.addr != planned.resource.addr);
        Self {
            previous_address: previous.map(|previous| Address::new(previous.addr)),
            importing: planned.importing.is_some() || planned.action == "import",
            reason: reason::of(action, false, planned.reason.as_deref().and_then(reason::from_name)),
            ..Self::new(Address::new(planned.resource.addr), action)
        }
    }
}

impl Output {
    /// After an apply, outputs have values and no action.
    fn change(self) -> Option<ValueChange> {
        let edit = match self.action?.as_str() {
            "noop" => return None,
            "create" => Edit::Create,
            "delete" => Edit::Delete,
            _ => Edit::Update,
        };
        Some(ValueChange::new(edit, if self.sensitive { Shape::Sensitive } else { Shape::Hidden }))
    }
}

//! One printed plan: how far it has got, and whether that makes it whole.

use rayon::prelude::*;

use super::body::BodyLines;
use super::{body, condense, legacy, secrets, tree, values};
use crate::basics::redact::Redactor;
use crate::plans::diff::Differ;
use crate::plans::read::builder::{self, PlanBuilder, Stated};
use crate::plans::read::fault::Fault;
use crate::plans::read::filters::{Filters, Form};
use crate::plans::read::whole::{self, WholeValues};
use crate::plans::{Action, Edit, HashedPlan, Plan, Resource, Shape, ValueChange};

const MAX_HEADING_LINES: usize = 8;

/// The parts of a printed plan, in the order in which the engine prints them.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum PrintedPart {
    #[default]
    Idle,
    Refresh,
    Drift,
    Deferred,
    Legend,
    Actions,
    Totals,
    /// With totals in front of them, or else with a sentence still to come.
    Outputs,
    Ended,
}

/// A printed plan while its lines are being read.
#[derive(Default)]
pub struct Printed<'a> {
    pub builder: PlanBuilder,
    pub stage: PrintedPart,
    pub stated: Option<Stated>,
    /// The engine has said that the plan is over.
    pub has_ending: bool,
    /// `show` of 0.12 and 0.13 prints totals even for a plan that does nothing.
    pub is_from_older_show: bool,
    /// The engine says that it lists only the drift that the plan refers to.
    is_drift_relevant: bool,
    pub resources: Vec<(Resource, BodyLines<'a>)>,
    pub drift: Vec<(Resource, BodyLines<'a>)>,
    pub output_lines: &'a [&'a str],
    /// The arguments of each action.
    pub action_lines: Vec<&'a [&'a str]>,
}

impl Printed<'_> {
    /// `lines` start at the note on drift. Its sentence is wrapped at the width of the terminal.
    pub fn read_drift_heading(&mut self, lines: &[&str]) {
        let heading = lines.iter().take(MAX_HEADING_LINES).take_while(|line| !line.starts_with("  #"));
        self.is_drift_relevant = heading.flat_map(|line| line.split(' ')).any(|word| word == "affected");
    }

    pub fn finish(self, filters: &Filters, redactor: &Redactor) -> PlanBuilder {
        let Self { mut builder, stated, has_ending, stage, .. } = self;
        let bodies = self.resources.par_iter().chain(&self.drift).map(|(_, lines)| *lines);
        let rest = self.action_lines.par_iter().copied().chain([self.output_lines]).map(BodyLines::Nested);
        builder.secrets = secrets::gather(bodies.chain(rest), redactor.detector());
        let informed = redactor.knowing(&builder.secrets);
        let filters = &Filters { hides_values: filters.hides_values || informed.is_none(), ..filters.clone() };
        let redactor = informed.as_ref().unwrap_or(redactor);
        builder.plan.resources = parse(self.resources, filters, redactor);
        builder.plan.fingerprint_basis = Some(filters.basis(Form::Text));
        let hashing = whole::Hashing { filters, redactor };
        builder.plan.digests = Some(hash_rest(&builder.plan, self.output_lines, &self.action_lines, hashing));
        builder.plan.drift = parse(self.drift, filters, redactor);
        let mut differ = Differ::new(redactor);
        builder.plan.invocation_arguments =
            self.action_lines.iter().map(|lines| arguments(lines, &mut differ)).collect();
        for resource in &mut builder.plan.drift {
            resource.relevant = self.is_drift_relevant;
        }
        secrets::hide_former_values(&mut builder.plan);
        match stated {
            Some(stated) => builder.verify(stated),
            None if has_ending => {}
            None => builder.refuse(Fault::CutShort),
        }
        // Totals are printed only for a plan that does something. If nothing is listed, it was still to come.
        if stated.is_some() && builder.is_empty() && !self.is_from_older_show {
            builder.applyable = true;
            if stage != PrintedPart::Ended {
                builder.refuse(Fault::CutShort);
            }
        }
        builder
    }
}

/// What the block `config` of an action holds, as an object that is created.
fn arguments<'a>(lines: &'a [&'a str], differ: &mut Differ) -> ValueChange {
    let body = body::parse(lines, Edit::Create).contents;
    let printed = body.items.iter().find_map(|item| match &item.term {
        body::Term::Object(config) if item.key == "config" && !config.is_sensitive => {
            Some(tree::attributes(config, Edit::Create, differ))
        }
        _ => None,
    });
    let entries = condense::attributes(printed.unwrap_or_default(), Action::Create);
    ValueChange::new(Edit::Create, Shape::Object { entries, unchanged: 0 })
}

fn hash_rest<'a>(
    plan: &Plan,
    outputs: &'a [&'a str],
    actions: &[&'a [&'a str]],
    hashing: whole::Hashing,
) -> HashedPlan {
    let read = |lines, edit| values::nested(&body::parse(lines, edit).contents, edit, "");
    let invocations = plan.invocations.iter().zip(actions);
    let invocations: Vec<_> =
        invocations.map(|(address, lines)| (address.as_str(), read(lines, Edit::Create).after)).collect();
    hashing.rest_of_plan(&read(outputs, Edit::Update), plan.outputs.keys(), &invocations)
}

fn parse(resources: Vec<(Resource, BodyLines)>, filters: &Filters, redactor: &Redactor) -> Vec<Resource> {
    whole::read_all(resources.into_par_iter(), filters, redactor, &|_, _| Vec::new(), |(resource, lines), differ| {
        builder::is_listed(&resource).then(|| with_attributes(resource, lines, differ))
    })
}

fn with_attributes<'a>(
    mut resource: Resource,
    lines: BodyLines<'a>,
    differ: &mut Differ,
) -> (Resource, WholeValues<'a>) {
    let edit = match resource.action {
        Action::Create | Action::Read => Edit::Create,
        Action::Delete => Edit::Delete,
        Action::Update | Action::Replace | Action::Unknown | Action::NoOp | Action::Forget => Edit::Update,
    };
    let has_attributes = !matches!(resource.action, Action::NoOp | Action::Forget);
    let (values, printed) = match lines {
        BodyLines::Nested(lines) => {
            let contents = body::parse(lines, edit).contents;
            let printed = has_attributes.then(|| tree::attributes(&contents, edit, differ));
            (values::nested(&contents, edit, &resource.type_name), printed)
        }
        BodyLines::Flat(lines) => {
            (values::flat(lines), has_attributes.then(|| legacy::attributes(lines, resource.action, differ)))
        }
    };
    if let Some(printed) = printed {
        resource.attributes = condense::attributes(printed, resource.action);
    }
    (resource, values)
}

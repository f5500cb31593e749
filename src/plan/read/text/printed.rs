//! One printed plan: how far it has got, and whether that makes it whole.

use rayon::prelude::*;

use super::body::Parser;
use super::{condense, legacy, values};
use crate::plan::diff::Differ;
use crate::plan::read::builder::{self, PlanBuilder, Stated};
use crate::plan::read::fault::Fault;
use crate::plan::read::filters::{Filters, Form};
use crate::plan::read::{BATCH, whole};
use crate::plan::{Action, Edit, Resource};
use crate::redact::Redactor;

const MAX_HEADING_LINES: usize = 8;

/// The parts of a printed plan, in the order in which the engine prints them.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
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

/// The lines of a resource's attributes, which are parsed once all resources are known.
#[derive(Clone, Copy)]
pub enum Body<'a> {
    Nested(&'a [&'a str]),
    Flat(&'a [&'a str]),
}

/// A printed plan while its lines are being read.
#[derive(Default)]
pub struct Printed<'a> {
    pub builder: PlanBuilder,
    pub stage: Stage,
    pub stated: Option<Stated>,
    /// The engine has said that the plan is over.
    pub has_ending: bool,
    /// `show` of 0.12 and 0.13 prints totals even for a plan that does nothing.
    pub is_from_older_show: bool,
    /// The engine says that it lists only the drift that the plan refers to.
    is_drift_relevant: bool,
    pub resources: Vec<(Resource, Body<'a>)>,
    pub drift: Vec<(Resource, Body<'a>)>,
}

impl Printed<'_> {
    /// `lines` start at the note on drift. Its sentence is wrapped at the width of the terminal.
    pub fn read_drift_heading(&mut self, lines: &[&str]) {
        let heading = lines.iter().take(MAX_HEADING_LINES).take_while(|line| !line.starts_with("  #"));
        self.is_drift_relevant = heading.flat_map(|line| line.split(' ')).any(|word| word == "affected");
    }

    pub fn finish(self, filters: &Filters, redactor: &Redactor) -> PlanBuilder {
        let Self { mut builder, stated, has_ending, stage, .. } = self;
        builder.plan.resources = parse(self.resources, filters, redactor);
        builder.plan.resources.retain(builder::is_listed);
        builder.plan.fingerprint_basis = Some(filters.basis(Form::Text));
        builder.plan.drift = parse(self.drift, filters, redactor);
        builder.plan.drift.retain(builder::is_listed);
        for resource in &mut builder.plan.drift {
            resource.relevant = self.is_drift_relevant;
        }
        match stated {
            Some(stated) => builder.verify(stated),
            None if has_ending => {}
            None => builder.refuse(Fault::CutShort),
        }
        // Totals are printed only for a plan that does something. If nothing is listed, it was still to come.
        if stated.is_some() && builder.is_empty() && !self.is_from_older_show {
            builder.applyable = true;
            if stage != Stage::Ended {
                builder.refuse(Fault::CutShort);
            }
        }
        builder
    }
}

fn parse(resources: Vec<(Resource, Body)>, filters: &Filters, redactor: &Redactor) -> Vec<Resource> {
    let read = |differ: &mut Differ, (resource, body): (Resource, Body)| {
        let edit = match resource.action {
            Action::Create | Action::Read => Edit::Create,
            Action::Delete => Edit::Delete,
            Action::Update | Action::Replace | Action::Unknown | Action::NoOp | Action::Forget => Edit::Update,
        };
        let values = match body {
            Body::Nested(lines) => values::nested(lines, edit, &resource.type_name),
            Body::Flat(lines) => values::flat(lines),
        };
        let mut examined = values.examine(resource, filters, redactor);
        let resource = &mut examined.resource;
        if matches!(resource.action, Action::NoOp | Action::Forget) {
            return examined;
        }
        let printed = match body {
            Body::Nested(lines) => Parser::new(lines, differ).attributes(edit),
            Body::Flat(lines) => legacy::attributes(lines, resource.action, differ),
        };
        resource.attributes = condense::attributes(printed, resource);
        examined
    };
    // An update takes far longer than a create, so a thread that was given half the list could be left to work alone.
    let batches = resources.into_par_iter().with_min_len(BATCH).with_max_len(BATCH);
    let examined = batches.map_init(|| Differ::new(redactor), read);
    whole::finish(examined.collect(), redactor)
}

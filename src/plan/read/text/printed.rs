//! One printed plan: how far it has got, and whether that makes it whole.

use rayon::prelude::*;

use super::body::Parser;
use super::{condense, legacy};
use crate::plan::diff::Differ;
use crate::plan::read::BATCH;
use crate::plan::read::builder::{self, PlanBuilder, Stated};
use crate::plan::read::fault::Fault;
use crate::plan::{Action, Edit, Resource};
use crate::redact::Redactor;

/// In the order in which the engine prints them.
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

#[derive(Default)]
pub struct Printed<'a> {
    pub builder: PlanBuilder,
    pub stage: Stage,
    pub stated: Option<Stated>,
    /// The engine has said that the plan is over.
    pub has_ending: bool,
    /// `show` of 0.12 and 0.13 prints totals even for a plan that does nothing.
    pub is_from_older_show: bool,
    pub resources: Vec<(Resource, Body<'a>)>,
    pub drift: Vec<(Resource, Body<'a>)>,
}

impl Printed<'_> {
    pub fn finish(self, redactor: &Redactor) -> PlanBuilder {
        let Self { mut builder, stated, has_ending, stage, .. } = self;
        parse(self.resources, redactor).into_iter().for_each(|resource| builder.add(resource));
        builder.plan.drift = parse(self.drift, redactor);
        builder.plan.drift.retain(builder::is_listed);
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

fn parse(resources: Vec<(Resource, Body)>, redactor: &Redactor) -> Vec<Resource> {
    let read = |differ: &mut Differ, (resource, body): (Resource, Body)| {
        let edit = match resource.action {
            Action::NoOp | Action::Forget => return resource,
            Action::Create | Action::Read => Edit::Create,
            Action::Delete => Edit::Delete,
            Action::Update | Action::Replace | Action::Unknown => Edit::Update,
        };
        let printed = match body {
            Body::Nested(lines) => Parser::new(lines, differ).attributes(edit),
            Body::Flat(lines) => legacy::attributes(lines, resource.action, differ),
        };
        Resource { attributes: condense::attributes(printed, &resource), ..resource }
    };
    resources.into_par_iter().with_min_len(BATCH).map_init(|| Differ::new(redactor), read).collect()
}

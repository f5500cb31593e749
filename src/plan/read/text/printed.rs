//! One printed plan: how far it has got, and whether that makes it whole.

use rayon::prelude::*;

use super::body::Parser;
use super::{condense, legacy};
use crate::plan::diff::Differ;
use crate::plan::mask::Scrubber;
use crate::plan::read::BATCH;
use crate::plan::read::draft::{self, Draft, Stated};
use crate::plan::read::fault::Fault;
use crate::plan::{Action, Edit, Resource};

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
    pub draft: Draft,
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
    pub fn finish(self, scrubber: &Scrubber) -> Draft {
        let Self { mut draft, stated, has_ending, stage, .. } = self;
        parse(self.resources, scrubber).into_iter().for_each(|resource| draft.add(resource));
        draft.plan.drift = parse(self.drift, scrubber);
        draft.plan.drift.retain(draft::is_listed);
        match stated {
            Some(stated) => draft.verify(stated),
            None if has_ending => {}
            None => draft.refuse(Fault::CutShort),
        }
        // Totals are printed only for a plan that does something. If nothing is listed, it was still to come.
        if stated.is_some() && draft.is_empty() && !self.is_from_older_show {
            draft.applyable = true;
            if stage != Stage::Ended {
                draft.refuse(Fault::CutShort);
            }
        }
        draft
    }
}

fn parse(resources: Vec<(Resource, Body)>, scrubber: &Scrubber) -> Vec<Resource> {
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
    resources.into_par_iter().with_min_len(BATCH).map_init(|| Differ::new(scrubber), read).collect()
}

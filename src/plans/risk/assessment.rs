//! Runs the rows of a resource's type over its change.

use indexmap::IndexSet;

use super::glob::glob;
use super::shape::{self, ResourceEvent, ResourceSides};
use super::table::{self, GUARDS, Guard, RiskRow, RiskShape};
use super::{Risk, RiskKind, Setting};

/// The attributes that say which object a resource is, or whom and what it applies to.
const IDENTIFYING_ATTRIBUTES: [&str; 24] = [
    "name",
    "identifier",
    "bucket",
    "key",
    "role",
    "user",
    "group",
    "member",
    "principal_id",
    "principal_arn",
    "project",
    "folder",
    "org_id",
    "scope",
    "security_group_id",
    "network_security_group_name",
    "server_id",
    "function_name",
    "queue_url",
    "arn",
    "secret_id",
    "file_system_id",
    "storage_account_id",
    "permission_set_arn",
];

/// What the tables know about one type of resource.
pub struct Assessor<'a> {
    type_name: &'a str,
    event: ResourceEvent,
    rows: Vec<&'static RiskRow>,
    guard: Option<&'static Guard>,
}

/// The risks of one change, and what is needed to weigh them against the other changes of its plan.
pub struct Assessment {
    pub risks: Vec<Risk>,
    pub(super) type_name: String,
    pub(super) is_update: bool,
    /// The risks that the opposite change would have: creating what this one destroys, or the other way round.
    pub(super) opposite_risks: Vec<Risk>,
    /// The identifying attributes that are known, of an object that is created or destroyed.
    pub(super) identity: Vec<(&'static str, String)>,
    /// The id of an object that is destroyed.
    pub(super) destroyed_id: Option<String>,
    /// For a guard that is destroyed: the id of what it guarded, and a pattern for that object's type.
    pub(super) guarded: Option<(String, &'static str)>,
    /// For a resource that replaces another object's whole policy: that risk, and the names it gives the object.
    pub(super) takeover: Option<(Risk, Vec<String>)>,
}

impl Assessment {
    /// Takes out the risk of replacing the policy of an object that the same plan creates. `is_created` is asked about
    /// the name that the resource gives that object.
    pub fn spare_new_target(&mut self, is_created: impl Fn(&str) -> bool) {
        let Some((takeover, targets)) = &self.takeover else { return };
        // A target can be written as a path, such as `b/assets` or `projects/p/topics/jobs`.
        if targets.iter().any(|target| is_created(target.rsplit('/').next().unwrap_or(target))) {
            self.risks.retain(|risk| risk != takeover);
        }
    }

    pub fn is_takeover(&self) -> bool {
        self.takeover.is_some()
    }
}

impl<'a> Assessor<'a> {
    /// `None` if the tables have nothing to say about such an event, so that the values need not be looked at.
    pub fn of(type_name: &'a str, event: ResourceEvent) -> Option<Self> {
        let rows = table::rows_of(type_name);
        let may_be_guarded = || GUARDS.iter().filter_map(|it| it.guarded).any(|(_, pattern)| glob(pattern, type_name));
        if rows.is_empty() && !(event == ResourceEvent::Destroy && may_be_guarded()) {
            return None;
        }
        Some(Self { type_name, event, rows, guard: GUARDS.iter().find(|guard| guard.type_name == type_name) })
    }

    /// Whether `assess` may look at this top-level attribute.
    pub fn reads(&self, attribute: &str) -> bool {
        attribute == "id"
            || IDENTIFYING_ATTRIBUTES.contains(&attribute)
            || self.guard.and_then(|guard| guard.guarded).is_some_and(|(guarded, _)| guarded == attribute)
            || self.rows.iter().any(|row| row.reads(attribute))
    }

    pub fn assess(&self, before: &Setting, after: &Setting) -> Assessment {
        let (opposite_risks, object) = match self.event {
            ResourceEvent::Create => (self.risks(ResourceEvent::Destroy, after, before), after),
            ResourceEvent::Destroy => (self.risks(ResourceEvent::Create, after, before), before),
            ResourceEvent::Update => (Vec::new(), &Setting::Absent),
        };
        let known = |attribute: &'static str| Some((attribute, object.get(attribute).text()?.to_owned()));
        let of_destroyed =
            |attribute| known(attribute).filter(|_| self.event == ResourceEvent::Destroy).map(|(_, text)| text);
        let guarded = self.guard.and_then(|guard| guard.guarded);
        Assessment {
            risks: self.risks(self.event, before, after),
            type_name: self.type_name.to_owned(),
            is_update: self.event == ResourceEvent::Update,
            opposite_risks,
            identity: IDENTIFYING_ATTRIBUTES.into_iter().filter_map(known).collect(),
            destroyed_id: of_destroyed("id"),
            takeover: self.rows.iter().find(|row| row.shape == RiskShape::Takeover).map(|row| {
                let targets = after.at_any(&row.paths).into_iter().filter_map(Setting::text);
                (row.risk(), targets.map(str::to_owned).collect())
            }),
            guarded: guarded.and_then(|(attribute, pattern)| Some((of_destroyed(attribute)?, pattern))),
        }
    }

    fn risks(&self, event: ResourceEvent, before: &Setting, after: &Setting) -> Vec<Risk> {
        if event == ResourceEvent::Destroy && self.guard.is_none() {
            return Vec::new();
        }
        let change = ResourceSides { type_name: self.type_name, event, before, after };
        let rows = self.rows.iter().filter(|row| event != ResourceEvent::Create || row.kind == RiskKind::AccessWidened);
        let risks: IndexSet<Risk> = rows.flat_map(|row| shape::risks(row, &change)).collect();
        risks.into_iter().collect()
    }
}

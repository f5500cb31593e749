//! One type on the way to one release: its rows, and what the schemas say about them.

use super::instruction::{Instruction, SourceEdit, Weight};
use super::table::{self, How, Row};
use crate::basics::prose::code;
use crate::basics::version::Version;
use crate::modules::module::Location;
use crate::modules::provider::schema::Schema;
use crate::modules::provider::version::ProviderVersion;
use crate::modules::provider::{Recording, ReleaseSet};

/// The release of a provider that a module is to move to.
pub struct Goal {
    pub recording: &'static Recording,
    pub version: Version,
    /// The recorded releases that speak for `version`. There is at least one.
    pub witnesses: ReleaseSet,
    /// The release that the module is on. What changed up to it is no news.
    pub origin: Version,
    /// The oldest of all the releases that are asked for. No rewrite may need a newer one.
    pub oldest_kept: Version,
    /// Whether another module calls this one, and so may give null to any variable that allows it.
    pub is_called: bool,
}

/// A type of resource or data source, a provider's own block, or a backend.
pub struct Subject<'g> {
    /// How a message spells the type, such as `data.aws_region`.
    pub spelling: String,
    rows: &'static [Row],
    version: &'g Version,
    /// It is `None` for a backend, which has no recorded schema.
    known: Option<(&'g Goal, Schema)>,
}

impl<'g> Subject<'g> {
    pub fn of_provider(goal: &'g Goal, kind: &str, name: &str) -> Self {
        Self {
            spelling: if kind == "resource" { name.to_owned() } else { format!("{kind}.{name}") },
            rows: table::rows(goal.recording.source, kind, name),
            version: &goal.version,
            known: Some((goal, Schema::of(goal.recording, kind, name).unwrap_or_default())),
        }
    }

    pub fn of_backend(name: &str, terraform: &'g Version) -> Self {
        let rows = table::rows(table::BACKENDS, "backend", name);
        Self { spelling: format!("backend.{name}"), rows, version: terraform, known: None }
    }

    /// The rows that have come into force by the goal's release, and those of the next major that it has announced.
    pub fn rows(&self) -> impl Iterator<Item = &'static Row> {
        self.rows.iter().filter(|row| row.since <= *self.version || self.is_announced(row))
    }

    /// The rows about code that has this path. A name that went and has come back needs none.
    pub fn rows_for(&self, path: &str) -> impl Iterator<Item = &'static Row> {
        self.rows().filter(move |row| row.path == path && !row.is_about_omission() && !self.has_returned(row))
    }

    /// See `Goal::is_called`. A module with a backend is a root.
    pub fn is_called(&self) -> bool {
        self.known.is_some_and(|(goal, _)| goal.is_called)
    }

    /// Whether the module has yet to meet the row's change.
    pub fn is_news(&self, row: &Row) -> bool {
        self.known.is_none_or(|(goal, _)| goal.origin < row.since)
    }

    /// Whether the row is worth an instruction. A change of behaviour that the module has met already is not.
    pub fn is_telling(&self, row: &Row) -> bool {
        self.weight(row) != Weight::Changed || self.is_news(row)
    }

    /// Whether the goal's release has the path in any form.
    pub fn has(&self, path: &str) -> bool {
        self.holds(path, |schema| schema.present)
    }

    /// Whether the release that the module is on has the path, and the goal's does not.
    pub fn has_just_lost(&self, path: &str) -> bool {
        let Some((goal, _)) = self.known else { return false };
        let (present, origin) =
            (self.schema(path).present, goal.recording.witnesses(ProviderVersion::of(&goal.origin)));
        present.overlaps(origin) && !present.overlaps(goal.witnesses)
    }

    /// Whether the goal's release lets code set the path, or a later row takes it further.
    pub fn takes(&self, path: &str) -> bool {
        let goes_on = || self.rows_for(path).any(|row| row.how != How::Advise && row.to != path);
        self.holds(path, |schema| schema.argument | schema.block) || self.is_unlisted(path) || goes_on()
    }

    /// Whether the path is a nested block. A backend has objects instead.
    pub fn is_block(&self, path: &str) -> bool {
        self.known.is_some() && self.holds(path, |schema| schema.block)
    }

    pub fn is_deprecated(&self, path: &str) -> bool {
        self.holds(path, |schema| schema.deprecated)
    }

    /// The older paths that rows of any release turn into this one.
    pub fn former(&self, path: &str) -> impl Iterator<Item = &'static str> {
        self.rows.iter().filter(move |row| row.path != path && row.written() == Some(path)).map(|row| row.path)
    }

    /// The names that the block at `path` must hold. For a backend, rows say that.
    pub fn required(&self, path: &str) -> Vec<&'static str> {
        let Some((goal, _)) = self.known else {
            let rows = self.rows.iter().filter(|row| row.how == How::Require && table::parent(row.path) == path);
            return rows.map(|row| table::last_name(row.path)).collect();
        };
        let children = self.schema(path).required_children().into_iter();
        children.filter(|(_, releases)| releases.overlaps(goal.witnesses)).map(|(name, _)| name).collect()
    }

    /// The weight of code that has the row's old path.
    pub fn weight(&self, row: &Row) -> Weight {
        match row.how {
            How::List | How::Object if !self.is_block(row.path) => Weight::Doubtful,
            _ if self.is_unlisted(row.path) => Weight::Refused,
            _ if !self.has(row.path) => Weight::Doubtful,
            How::Advise if !self.is_deprecated(row.path) => Weight::Changed,
            _ => Weight::Deprecated,
        }
    }

    /// An instruction in words alone. `verb` says what the code does with the row's path.
    pub fn instruction(&self, row: &Row, place: Location, verb: &str, weight: Weight) -> Instruction {
        let name = table::joined(&self.spelling, row.path);
        Instruction {
            place,
            description: format!("{verb} {}", code(&name)),
            name,
            weight,
            is_omission: row.is_about_omission(),
            instead: row.advice(),
            edits: Vec::new(),
            written: row.written(),
            supplies: None,
            needs: None,
        }
    }

    /// Gives the instruction its edits, unless a release that is asked for would reject the result.
    pub fn rewrite(&self, instruction: &mut Instruction, row: &Row, edits: Vec<SourceEdit>) {
        instruction.edits = edits;
        let Some((goal, _)) = self.known else { return };
        instruction.needs = match row.how {
            How::Rename | How::Invert | How::ById | How::Require => Some(self.first_with(goal, row)),
            How::Map | How::Wrap if row.to != row.path => Some(self.first_with(goal, row)),
            How::Drop => None,
            _ => Some(row.since.clone()),
        };
        if row.since > goal.version {
            instruction.hold_back(&format!("Before {} the two may differ, so read the plan.", row.since));
        }
        // Older releases may act on what is dropped, or require it.
        let first_safe = if row.how == How::Drop { Some(&row.since) } else { instruction.needs.as_ref() };
        if first_safe.is_some_and(|first| *first > goal.oldest_kept) {
            instruction.hold_back(&format!("`--fix` leaves this to you, since {} is asked for too.", goal.oldest_kept));
        }
    }

    /// The release from which the row's new path is there without a break.
    fn first_with(&self, goal: &Goal, row: &Row) -> Version {
        let schema = self.schema(row.to);
        let settable = schema.argument | schema.block;
        let runs = if settable.is_empty() { schema.present.runs() } else { settable.runs() };
        let run = runs.iter().find(|run| goal.witnesses.oldest().is_some_and(|witness| run.contains(&witness)));
        let first = run.map(|run| Version::from(goal.recording.version(*run.start())));
        first.filter(|first| *first < row.since).unwrap_or_else(|| row.since.clone())
    }

    /// Whether the path lies in an attribute whose keys the schema does not list, as one that is written as blocks.
    /// A row is then all that there is to go by.
    fn is_unlisted(&self, path: &str) -> bool {
        let parent = table::parent(path);
        self.known.is_some()
            && !parent.is_empty()
            && self.holds(parent, |schema| schema.present - schema.block - schema.described())
    }

    /// Whether the goal's release has the new name beside the old one, which its major deprecates.
    fn is_announced(&self, row: &Row) -> bool {
        let Some((goal, _)) = self.known else { return false };
        let major = goal.version.segment(0);
        let is_of_major = |position| goal.recording.version(position).major == major;
        row.since.segment(0) == major + 1
            && row.written().is_some_and(|to| to != row.path && self.holds(to, |it| it.argument | it.block))
            && self.schema(row.path).deprecated.positions().any(is_of_major)
    }

    /// Whether the release that dropped the path was followed by one that has it again.
    fn has_returned(&self, row: &Row) -> bool {
        let Some((goal, _)) = self.known.filter(|_| row.since <= *self.version) else { return false };
        let first = goal.recording.witnesses(ProviderVersion::of(&row.since)).newest();
        self.has(row.path) && first.is_some_and(|first| !self.schema(row.path).present.contains(first))
    }

    /// Whether `pick` gives all the goal's witnesses for the path. The rows of a backend are taken at their word.
    fn holds(&self, path: &str, pick: fn(&Schema) -> ReleaseSet) -> bool {
        self.known.is_none_or(|(goal, _)| (goal.witnesses - pick(&self.schema(path))).is_empty())
    }

    fn schema(&self, path: &str) -> Schema {
        let names = path.split('.').filter(|name| !name.is_empty());
        let top = self.known.map(|(_, schema)| schema);
        top.and_then(|top| names.into_iter().try_fold(top, |schema, name| schema.child(name))).unwrap_or_default()
    }
}

//! Which commit each kind of event is compared with, and how many requests that may take.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::client::{Client, Error, Result};
use super::event::PullLookup;
use super::session::Session;
use super::{files, workspace};
use crate::basics::base::Base;
use crate::basics::base::forge::{Answer, BaseReader, FetchedBase, FileList};
use crate::config::Settings;
use crate::modules::module;

/// Half of what a workflow's token may request in an hour.
const MAX_CONTENTS: usize = 500;
/// All the requests of a job that only makes a report, so that 150 such jobs fit into the hour.
const MAX_REPORTING_REQUESTS: usize = 4;
/// A push may start a job for each stack, and none of them needs more than the configuration.
const MAX_CONTENTS_FOR_PUSHED_PLANS: usize = 4;

/// The two ends of a change.
struct CommitRange<'a> {
    list: FileList,
    /// The base as the pull request or the event names it.
    base: &'a str,
    head: &'a str,
    /// The test merge of `head`, whose first parent is the base that the checkout really holds.
    merge: Option<String>,
}

/// The base of the session's change, or `None` where there is no change to speak of. An error says why the base's
/// configuration cannot be learnt.
pub fn fetch(session: &Session, root: &Path, settings: &Settings) -> Answer<Option<FetchedBase>> {
    if session.inputs.token.is_none() || session.event.target == PullLookup::Nothing {
        return Ok(None);
    }
    let client = session.client.as_ref().map_err(Clone::clone)?;
    let change = if session.is_plain_push() { pushed(session, client) } else { proposed(session, client, root) };
    let Some(CommitRange { list, base, head, mut merge }) = change? else { return Ok(None) };

    let is_beside_config = |path: &&PathBuf| path.parent() == settings.config_path.parent();
    let beside_config: Vec<&PathBuf> = settings.config_paths.iter().filter(is_beside_config).collect();
    let config_places = |base: &Base| {
        let mut places = settings.base_config_places(base);
        // A job that only reports has too few requests to try every folder up to the top.
        if session.inputs.only_reports() {
            places[0].retain(|path| beside_config.contains(&path) || base.files.contains_key(path));
        }
        places
    };
    let allowance = if session.inputs.only_reports() {
        // Learning that the base has no configuration takes a request for each name, which matters more than the parent.
        let must_try_each_name = list.doubt.is_some() && !beside_config[0].exists();
        if must_try_each_name && client.requests() + beside_config.len() >= MAX_REPORTING_REQUESTS {
            merge = None;
        }
        MAX_REPORTING_REQUESTS.saturating_sub(client.requests() + usize::from(merge.is_some()))
    } else if session.is_plain_push() && !settings.plans.is_empty() {
        MAX_CONTENTS_FOR_PUSHED_PLANS
    } else {
        MAX_CONTENTS
    };
    // The first parent costs a request, so it is asked for only once a file is needed.
    let parent = OnceLock::new();
    let fetch = |path: &str| -> Result<_> {
        let ask = || merge.as_ref().map_or(Ok(None), |merge| files::first_parent(client, merge, head));
        let commit = parent.get_or_init(ask).clone()?;
        files::content(client, commit.as_deref().unwrap_or(base), path)
    };
    let fetch = |path: &str| fetch(path).map_err(|error| error.to_string());
    let reader = BaseReader {
        root,
        boundary: &settings.boundary,
        config_places: &config_places,
        is_needed: &module::needs_base_content,
        fetch: &fetch,
        allowance: allowance.into(),
    };
    let flags = &session.inputs.flags;
    let matrices: Vec<&str> =
        flags.terraform.iter().chain(&flags.opentofu).chain(&flags.providers).map(String::as_str).collect();
    reader.read(list, &matrices, session.environment.workflow_path()).map(Some)
}

/// The change of a push that is not the head of a pull request.
fn pushed<'a>(session: &'a Session, client: &Client) -> Answer<Option<CommitRange<'a>>> {
    // It may be the head of one after all, whose base would then hold.
    if let Err(error @ Error::Unavailable(_)) = &session.pull {
        return Err(unread_pull(error));
    }
    let (Some(base), Some(head)) = (&session.event.base, &session.event.commit) else { return Ok(None) };
    let list = match files::between(client, base, head) {
        Ok((list, true)) if !session.event.is_forced => list,
        Ok(_) => FileList::unknown("the push dropped commits".to_owned()),
        // A forced push can leave nothing to compare with, and no later run would find more.
        Err(Error::Refused(..)) => return Ok(None),
        Err(error) => return Err(unlisted(&error)),
    };
    Ok(Some(CommitRange { list, base, head, merge: None }))
}

/// The change of a pull request, or of its commit in the merge queue.
fn proposed<'a>(session: &'a Session, client: &Client, root: &Path) -> Answer<Option<CommitRange<'a>>> {
    let event = &session.event;
    let is_queue = matches!(event.target, PullLookup::Queue(_));
    let pull = match &session.pull {
        Ok(Some(pull)) if !is_queue => pull,
        Err(error) if !is_queue && (error.is_not_found() || event.base.is_none()) => return Err(unread_pull(error)),
        // Comparing two commits needs no permission to read pull requests.
        _ => {
            let (Some(base), Some(head)) = (&event.base, &event.commit) else { return Ok(None) };
            let list = files::between(client, base, head).map_err(|error| unlisted(&error))?.0;
            let merge = test_merge(session, root, head).filter(|_| !is_queue);
            return Ok(Some(CommitRange { list, base, head, merge }));
        }
    };
    let listed = if !session.is_at_head() {
        Ok(FileList::unknown("the pull request has a newer commit".to_owned()))
    } else if session.inputs.only_reports() {
        files::of_pull_at_once(client, pull)
    } else {
        files::of_pull(client, pull)
    };
    let list = listed.unwrap_or_else(|error| FileList::unknown(unlisted(&error)));
    let head = event.commit.as_ref().unwrap_or(&pull.head.sha);
    // A push's own base is the commit before it, and not what the pull request is merged onto.
    let base = event.base.as_ref().filter(|_| event.target != PullLookup::Push).unwrap_or(&pull.base.sha);
    let newest_merge = pull.merge_commit_sha.clone().filter(|_| pull.is_open());
    Ok(Some(CommitRange { list, base, head, merge: test_merge(session, root, head).or(newest_merge) }))
}

/// The commit that is checked out, or would be by default, unless that is the head itself.
fn test_merge(session: &Session, root: &Path, head: &str) -> Option<String> {
    let (by_default, checked_out) = (session.environment.sha.clone(), workspace::checked_out(root));
    let commit = if session.event.checks_out_change { by_default.or(checked_out) } else { checked_out };
    commit.filter(|commit| commit != head)
}

fn unread_pull(error: &Error) -> String {
    format!("the pull request cannot be read ({error})")
}

fn unlisted(error: &Error) -> String {
    format!("the changed files cannot be listed ({error})")
}

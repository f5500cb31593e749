//! Where a state is kept, in a form that is equal however a backend or a reader spells it.

use std::path::{Path, PathBuf};

use crate::basics::file::tidy;
use crate::modules::eval::Value;

/// The workspace of a stack that selects none.
pub const DEFAULT_WORKSPACE: &str = "default";

/// The place of one state. Each part is a text, a text with gaps, or unknown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StateLocation {
    /// The type of the backend. A `cloud` block counts as `remote`.
    pub(super) backend: Value,
    /// What holds many states, such as a bucket, or a host and an organization.
    store: Vec<Value>,
    /// The state's key, path, address or remote workspace.
    pub(super) object: Value,
}

/// Whether two places are one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StateMatch {
    Different,
    /// Nothing that is known tells them apart.
    Possible,
    Same,
}

impl StateLocation {
    pub const UNKNOWN: Self = Self { backend: Value::Unknown, store: Vec::new(), object: Value::Unknown };

    /// The state that a backend with the object `settings` keeps for a workspace, when the engine runs in `dir`.
    pub fn new(backend: &Value, settings: &Value, workspace: &Value, dir: Option<&Path>) -> Self {
        let Some(backend) = backend.as_text() else { return Self::UNKNOWN };
        let backend = if backend == "cloud" { "remote" } else { backend };
        let required = |name: &str| text_or(settings.get(name), Value::Unknown);
        let optional = |name: &str, default: &str| text_or(settings.get(name), Value::text(default));
        let (slash, workspace) = (Value::text("/"), &text_or(workspace.clone(), Value::text(DEFAULT_WORKSPACE)));
        // Most backends have one form of name for the default workspace, and another for the rest.
        let by_workspace = |plain: Value, named: &[Value]| match workspace.as_text() {
            Some(DEFAULT_WORKSPACE) => plain,
            Some(_) => Value::join(named),
            None => Value::Unknown,
        };
        let (store, object) = match backend {
            "s3" => {
                let prefix = optional("workspace_key_prefix", "env:");
                let named = [prefix, slash.clone(), workspace.clone(), slash, required("key")];
                (vec![required("bucket")], as_key(by_workspace(required("key"), &named)))
            }
            "gcs" => {
                // Whoever gives the bucket to `init` is likely to give the prefix too.
                let prefix =
                    if required("bucket") == Value::Unknown { required("prefix") } else { optional("prefix", "") };
                let name = Value::join(&[prefix, slash, workspace.clone(), Value::text(".tfstate")]);
                (vec![required("bucket")], as_key(name))
            }
            "azurerm" => {
                let named = [required("key"), Value::text("env:"), workspace.clone()];
                (
                    vec![required("storage_account_name"), required("container_name")],
                    by_workspace(required("key"), &named),
                )
            }
            "local" => {
                let folder = optional("workspace_dir", "terraform.tfstate.d");
                let named = [folder, slash, workspace.clone(), Value::text("/terraform.tfstate")];
                (Vec::new(), as_path(&by_workspace(optional("path", "terraform.tfstate"), &named), dir))
            }
            "http" => (Vec::new(), required("address")),
            "remote" => {
                let store = vec![optional("hostname", "app.terraform.io"), required("organization")];
                let workspaces = settings.get("workspaces").items().first().cloned().unwrap_or(Value::Null);
                let chosen = [text_or(workspaces.get("prefix"), Value::text("")), workspace.clone()];
                let name = text_or(workspaces.get("name"), by_workspace(Value::Unknown, &chosen));
                // HCP Terraform ignores letter case in these names.
                (store.into_iter().map(in_lower_case).collect(), in_lower_case(name))
            }
            // Of another backend, only the workspace is known to tell states apart.
            _ => (vec![workspace.clone()], Value::Unknown),
        };
        Self { backend: Value::text(backend), store, object }
    }

    /// The state of the remote workspace that a `tfe_outputs` block names. Its host, and its organization unless it
    /// names one, are taken to be those of `own`, the state of the reader.
    pub fn of_remote_workspace(organization: Value, workspace: Value, own: &Self) -> Self {
        let (host, own_organization) = match &own.store[..] {
            [host, organization] if own.backend.as_text() == Some("remote") => (host.clone(), organization.clone()),
            _ => (Value::text("app.terraform.io"), Value::Unknown),
        };
        Self {
            backend: Value::text("remote"),
            store: vec![host, in_lower_case(text_or(organization, own_organization))],
            object: in_lower_case(text_or(workspace, Value::Unknown)),
        }
    }

    pub fn is_known(&self) -> bool {
        self.parts().all(|part| part.as_text().is_some())
    }

    pub fn likeness(&self, other: &Self) -> StateMatch {
        self.parts().zip(other.parts()).map(|(a, b)| likeness(a, b)).min().unwrap_or(StateMatch::Possible)
    }

    /// This state once its stack has gone from one folder to another. A local file in the folder goes with it.
    pub fn moved(&self, from: &Path, to: &Path) -> Self {
        let path = self.object.as_text().map(PathBuf::from).filter(|_| self.backend.as_text() == Some("local"));
        match path.as_ref().and_then(|path| path.strip_prefix(from).ok()) {
            Some(inside) => Self { object: Value::text(to.join(inside).to_string_lossy()), ..self.clone() },
            None => self.clone(),
        }
    }

    fn parts(&self) -> impl Iterator<Item = &Value> {
        [&self.backend, &self.object].into_iter().chain(&self.store)
    }
}

fn likeness(a: &Value, b: &Value) -> StateMatch {
    let ends = |value: &Value| match value {
        Value::Partial(pieces) => Some((pieces.first()?.clone(), pieces.last()?.clone())),
        _ => value.as_text().map(|text| (text.to_owned(), text.to_owned())),
    };
    if let (Some(a), Some(b)) = (a.as_text(), b.as_text()) {
        return if a == b { StateMatch::Same } else { StateMatch::Different };
    }
    let Some(((a_start, a_end), (b_start, b_end))) = ends(a).zip(ends(b)) else { return StateMatch::Possible };
    let starts_agree = a_start.starts_with(&b_start) || b_start.starts_with(&a_start);
    if starts_agree && (a_end.ends_with(&b_end) || b_end.ends_with(&a_end)) {
        StateMatch::Possible
    } else {
        StateMatch::Different
    }
}

/// A setting as a text, or `unset` if it is not there.
fn text_or(setting: Value, unset: Value) -> Value {
    match setting {
        Value::Null | Value::Failed => unset,
        Value::Partial(_) => setting,
        _ => setting.as_text().map_or(Value::Unknown, Value::text),
    }
}

/// A key in a bucket, whose backend joins its parts as those of a path.
fn as_key(key: Value) -> Value {
    let tidied = |text: &str| text.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/");
    key.as_text().map(tidied).map_or(key, Value::text)
}

fn as_path(path: &Value, dir: Option<&Path>) -> Value {
    let absolute = path.as_text().map(Path::new).and_then(|path| match dir {
        Some(dir) => Some(dir.join(path)),
        None => path.is_absolute().then(|| path.to_owned()),
    });
    absolute.map_or(Value::Unknown, |path| Value::text(tidy(&path).to_string_lossy()))
}

fn in_lower_case(name: Value) -> Value {
    name.as_text().map(str::to_lowercase).map_or(name, Value::text)
}

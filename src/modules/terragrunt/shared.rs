//! The files that units read. Many units share one, so each is read and decoded only once.

use std::hash::Hash;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use crate::modules::eval::{self, Value};

/// Gives the bytes of a file. Any error but `NotFound` means that something is there, such as a folder.
type ReadFile<'a> = Box<dyn Fn(&Path) -> io::Result<Vec<u8>> + Sync + 'a>;

/// The way to the files of one checkout, for any number of units at once.
pub struct SharedFiles<'a> {
    read_file: ReadFile<'a>,
    contents: Memo<PathBuf, Result<SharedContent, (ErrorKind, String)>>,
    /// The results of `yamldecode` and `jsondecode`, by the function and its text.
    decoded: Memo<(String, Arc<str>), Value>,
}

/// What a file holds. It is cheap to clone.
#[derive(Clone)]
pub enum SharedContent {
    Text(Arc<str>),
    /// Bytes that are not UTF-8.
    Other(Arc<[u8]>),
}

/// Values that are worked out once, by whichever thread first asks for them.
struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<'a> SharedFiles<'a> {
    pub fn new(read_file: impl Fn(&Path) -> io::Result<Vec<u8>> + Sync + 'a) -> Self {
        Self { read_file: Box::new(read_file), contents: Memo(Mutex::default()), decoded: Memo(Mutex::default()) }
    }

    pub(super) fn read(&self, path: &Path) -> io::Result<SharedContent> {
        let read = || match (self.read_file)(path).map(String::from_utf8) {
            Ok(Ok(text)) => Ok(SharedContent::Text(text.into())),
            Ok(Err(other)) => Ok(SharedContent::Other(other.into_bytes().into())),
            Err(error) => Err((error.kind(), error.to_string())),
        };
        self.contents.get(path.to_owned(), read).map_err(|(kind, message)| io::Error::new(kind, message))
    }

    pub(super) fn decode(&self, function: &str, text: &Arc<str>) -> Value {
        self.decoded.get((function.to_owned(), Arc::clone(text)), || eval::decode(function, text))
    }
}

impl SharedContent {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Other(bytes) => bytes,
        }
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        cell.get_or_init(make).clone()
    }
}

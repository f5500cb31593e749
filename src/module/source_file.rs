//! The bytes of one file, and places in it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

const MAX_EXCERPT_BYTES: usize = 400;

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    /// Where `path` leads, if it is a symlink.
    target: Option<PathBuf>,
    pub bytes: Vec<u8>,
    line_breaks: OnceLock<Vec<usize>>,
}

#[derive(Clone, Debug)]
pub struct Location {
    pub source: Arc<SourceFile>,
    pub offset: usize,
}

impl SourceFile {
    pub fn new(path: PathBuf, target: Option<PathBuf>, bytes: Vec<u8>) -> Arc<Self> {
        Arc::new(Self { path, target, bytes, line_breaks: OnceLock::new() })
    }

    /// The same for every module that shares the file through a symlink.
    pub fn real_path(&self) -> &Path {
        self.target.as_deref().unwrap_or(&self.path)
    }

    pub fn at(self: &Arc<Self>, offset: usize) -> Location {
        Location { source: Arc::clone(self), offset }
    }

    fn line_breaks(&self) -> &[usize] {
        self.line_breaks.get_or_init(|| memchr::memchr_iter(b'\n', &self.bytes).collect())
    }
}

impl Location {
    /// The start of a file or folder that was not read.
    pub fn unread(path: &Path) -> Self {
        SourceFile::new(path.to_owned(), None, Vec::new()).at(0)
    }

    pub fn line(&self) -> u32 {
        u32::try_from(self.breaks_before() + 1).unwrap_or(u32::MAX)
    }

    /// The line's text. It can hold secrets.
    pub fn excerpt(&self) -> String {
        let previous = self.breaks_before().checked_sub(1).and_then(|index| self.source.line_breaks().get(index));
        let rest = self.source.bytes.get(previous.map_or(0, |offset| offset + 1)..).unwrap_or_default();
        let text = String::from_utf8_lossy(rest.get(..MAX_EXCERPT_BYTES).unwrap_or(rest));
        text.lines().next().unwrap_or_default().trim_start_matches('\u{feff}').to_owned()
    }

    fn breaks_before(&self) -> usize {
        self.source.line_breaks().partition_point(|line_break| *line_break < self.offset)
    }
}

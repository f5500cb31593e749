//! The bytes of one file, and places in it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::basics::finding::{Position, Span};

/// One file of a module, as it was read.
#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    /// Where `path` leads, if it is a symlink.
    target: Option<PathBuf>,
    pub bytes: Vec<u8>,
    line_breaks: OnceLock<Vec<usize>>,
}

/// A place in a file. It keeps the file alive after its syntax tree is dropped.
#[derive(Clone, Debug)]
pub struct Location {
    pub source: Arc<SourceFile>,
    pub offset: usize,
    /// Where the code ends, if that is known. Otherwise it is taken to run to the end of its line.
    end: Option<usize>,
}

impl SourceFile {
    pub fn new(path: PathBuf, target: Option<PathBuf>, bytes: Vec<u8>) -> Arc<Self> {
        Arc::new(Self { path, target, bytes, line_breaks: OnceLock::new() })
    }

    /// The path behind any symlink, which is the same for every module that shares the file through a symlink.
    pub fn real_path(&self) -> &Path {
        self.target.as_deref().unwrap_or(&self.path)
    }

    pub fn at(self: &Arc<Self>, offset: usize) -> Location {
        Location { source: Arc::clone(self), offset, end: None }
    }

    pub fn spanning(self: &Arc<Self>, span: crate::modules::hcl::ByteRange) -> Location {
        Location { end: Some(span.end), ..self.at(span.start) }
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

    /// The offset at which the line starts.
    pub fn line_start(&self) -> usize {
        let previous = self.breaks_before().checked_sub(1).and_then(|index| self.source.line_breaks().get(index));
        previous.map_or(0, |line_break| line_break + 1)
    }

    /// The offset of the line break, or of the file's end.
    pub fn line_end(&self) -> usize {
        self.source.line_breaks().get(self.breaks_before()).copied().unwrap_or(self.source.bytes.len())
    }

    /// The lines and columns of the code, for a finding.
    pub fn span(&self) -> Span {
        let end = self.end.unwrap_or_else(|| {
            let rest = self.source.bytes.get(self.offset..self.line_end());
            self.offset + rest.unwrap_or_default().trim_ascii_end().len()
        });
        Span { start: self.position(), end: self.source.at(end).position() }
    }

    fn position(&self) -> Position {
        let before = self.source.bytes.get(self.line_start()..self.offset).unwrap_or_default();
        let characters = String::from_utf8_lossy(before).trim_start_matches('\u{feff}').chars().count();
        Position { line: self.line(), column: u32::try_from(characters + 1).unwrap_or(u32::MAX), byte: self.offset }
    }

    fn breaks_before(&self) -> usize {
        self.source.line_breaks().partition_point(|line_break| *line_break < self.offset)
    }
}

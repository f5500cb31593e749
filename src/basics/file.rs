//! Reads a file within a size limit and, in the action, only from inside the workspace.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The folders that files may come from, once symlinks are resolved.
#[derive(Clone, Debug, Default)]
pub enum Boundary {
    #[default]
    Anywhere,
    /// Canonical paths.
    Within(Vec<PathBuf>),
}

impl Boundary {
    pub fn check(&self, path: &Path) -> io::Result<()> {
        let Self::Within(folders) = self else { return Ok(()) };
        let real = path.canonicalize()?;
        if folders.iter().any(|folder| real.starts_with(folder)) {
            Ok(())
        } else {
            Err(io::Error::new(io::ErrorKind::PermissionDenied, "it leads outside the workspace"))
        }
    }

    pub fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        self.check(path)?;
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        if size > limit {
            return Err(too_large(limit));
        }
        read_limited(file, size, limit)
    }
}

/// `expected` only sizes the buffer.
pub fn read_limited(reader: impl Read, expected: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(usize::try_from(expected.min(limit)).unwrap_or(0));
    let size = reader.take(limit + 1).read_to_end(&mut bytes)?;
    if size as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

fn too_large(limit: u64) -> io::Error {
    let size = if limit >= 1 << 20 { format!("{} MiB", limit >> 20) } else { format!("{} KiB", limit >> 10) };
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {size}"))
}

/// The line ending that new lines in a text should have, which is that of its first line.
pub fn newline_of(bytes: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', bytes) {
        Some(index) if bytes[..index].ends_with(b"\r") => "\r\n",
        _ => "\n",
    }
}

/// An absolute path without `.` and `..`, whether or not it exists.
pub fn tidy(path: &Path) -> PathBuf {
    path_clean::clean(path)
}

/// The top of the git repository that holds `dir`.
pub fn repository_root(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|folder| folder.join(".git").exists())
}

/// `path` as a forge knows it, or `None` if it leads out of the repository at `root`. The file need not exist.
pub fn from_root(path: &Path, root: &Path) -> Option<String> {
    let plain = tidy(path);
    plain.starts_with(root).then(|| relative(&plain, root))
}

/// `path` as reports show it: relative to `dir`, with forward slashes, and `.` for `dir` itself. Both are absolute.
pub fn relative(path: &Path, dir: &Path) -> String {
    let relative = pathdiff::diff_paths(path, dir).unwrap_or_else(|| path.to_owned());
    let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

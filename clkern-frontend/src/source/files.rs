//! A program's main file, and the providers of its headers.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::options::Options;

/// The maximum size of the text in one program, with a header counted each time that it is read.
pub(crate) const MAX_SOURCE_BYTES: usize = 64 << 20;

/// A program, before preprocessing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    /// Names the main file in messages. Its `"quoted"` includes are looked for beside it first.
    pub path: PathBuf,
    /// The main file's contents.
    pub text: Cow<'static, [u8]>,
    /// The line of `path` at which `text` starts, for a source inside another file. 0 means 1.
    pub first_line: u32,
    /// Generated OpenCL C that is read before `text`.
    pub prelude: String,
    /// Macros, each a name (with its parameters, if any) and a value.
    pub defines: Vec<(String, String)>,
    /// The directories in which headers are looked for, in order.
    pub include_dirs: Vec<PathBuf>,
    /// The build options.
    pub options: Options,
}

impl Input {
    pub(crate) fn all_defines(&self) -> impl Iterator<Item = &(String, String)> {
        self.defines.iter().chain(&self.options.defines)
    }

    /// The paths at which a header may be, in order. `includer` is given for a `"quoted"` name.
    pub(crate) fn header_paths(&self, name: &str, includer: Option<&Path>) -> Vec<PathBuf> {
        let beside = includer.map(|path| path.parent().unwrap_or(path));
        let listed = self
            .include_dirs
            .iter()
            .chain(&self.options.include_dirs)
            .map(PathBuf::as_path);
        beside
            .into_iter()
            .chain(listed)
            .map(|directory| directory.join(name))
            .collect()
    }
}

/// Where headers come from.
pub trait Files: Send {
    /// The contents of a file.
    ///
    /// # Errors
    ///
    /// [`io::ErrorKind::NotFound`] continues the search in the next directory.
    fn read(&mut self, path: &Path) -> io::Result<Cow<'static, [u8]>>;
}

/// The file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn read(&mut self, path: &Path) -> io::Result<Cow<'static, [u8]>> {
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // Opening a pipe or a device can block forever.
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        if metadata.len() > MAX_SOURCE_BYTES as u64 {
            let message = format!("larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        let mut bytes = Vec::new();
        File::open(path)?.read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// Headers held in memory, by path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Headers(BTreeMap<PathBuf, Cow<'static, [u8]>>);

impl Headers {
    /// Adds a header, or replaces the one at that path.
    pub fn insert(&mut self, path: impl AsRef<Path>, text: impl Into<Cow<'static, [u8]>>) {
        self.0.insert(normalize(path.as_ref()), text.into());
    }
}

impl<P: AsRef<Path>, T: Into<Cow<'static, [u8]>>> FromIterator<(P, T)> for Headers {
    fn from_iter<I: IntoIterator<Item = (P, T)>>(files: I) -> Self {
        let mut headers = Self::default();
        for (path, text) in files {
            headers.insert(path, text);
        }
        headers
    }
}

impl Files for Headers {
    fn read(&mut self, path: &Path) -> io::Result<Cow<'static, [u8]>> {
        self.0
            .get(&normalize(path))
            .cloned()
            .ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// Removes `.` and `..` without evaluation the file system, so that embedded headers resolve as those on disk did.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}

//! OpenCL C source with its headers, defines and options.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use clkern_frontend::{Diagnostic, DiagnosticKind, Disk, Files, Headers, Input, Options};

use crate::types::{Type, typedefs};
use crate::{ClType, Result};

/// OpenCL C for a [`Program`](crate::Program), with its defines, headers and options.
///
/// ```
/// # use clkern_runtime as clkern;
/// let source = clkern::Source::new(
///     r#"#include "step.h"
///        kernel void advance(global T *x) { x[get_global_id(0)] += STEP; }"#,
/// )
/// .name("advance.cl")
/// .header("step.h", "#define STEP (2 * HALF_STEP)")
/// .define("HALF_STEP", 4)
/// .typedef::<i32>("T");
/// clkern::Program::new(clkern::Queue::new()?.context(), &source)?;
/// # Ok::<(), clkern::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Source {
    input: Input,
    headers: Vec<(PathBuf, Vec<u8>)>,
    types: Vec<(String, Type<'static>)>,
    options: String,
    reads_disk: bool,
    racy_objects: Vec<String>,
}

impl Source {
    /// A source held in memory. It reads no file unless it is given an [include
    /// directory](Self::include_dir).
    pub fn new(text: impl Into<Vec<u8>>) -> Self {
        let mut source = Self::default().name("<source>");
        source.input.text = text.into().into();
        source
    }

    /// The source in a file, whose directory is searched for headers.
    ///
    /// # Errors
    ///
    /// If the file cannot be read.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = Disk.read(path).map_err(|error| {
            let message = format!("cannot read `{}`: {error}", path.display());
            Diagnostic::new(DiagnosticKind::Input, message)
        })?;
        Ok(Self {
            reads_disk: true,
            ..Self::new(text).name(path)
        })
    }

    /// Sets the path that errors name, and whose directory is searched for headers.
    pub fn name(mut self, path: impl Into<PathBuf>) -> Self {
        self.input.path = path.into();
        self
    }

    /// Defines a macro, as `-D name=value` would. The value never becomes a build option.
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.input.defines.push((name.into(), value.to_string()));
        self
    }

    /// Declares `name` as the OpenCL C type with the layout of `T`.
    pub fn typedef<T: ClType>(mut self, name: impl Into<String>) -> Self {
        self.types.push((name.into(), T::TYPE));
        self
    }

    /// Adds a header held in memory. It is in the source's directory, and shadows a file of that name.
    pub fn header(mut self, name: impl Into<PathBuf>, text: impl Into<Vec<u8>>) -> Self {
        self.headers.push((name.into(), text.into()));
        self
    }

    /// Adds a directory that is searched for headers.
    pub fn include_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        self.input.include_dirs.push(directory.into());
        self.reads_disk = true;
        self
    }

    /// Adds build options, such as `-cl-std=CL2.0 -cl-mad-enable -D N=4`.
    pub fn options(mut self, options: &str) -> Self {
        self.options.extend([" ", options]);
        self
    }

    /// Lets work-items race on the parameter or `local` variable `name`, in each kernel that has one.
    ///
    /// Its values are then unpredictable, but every access still stays in bounds.
    pub fn allow_races(mut self, name: impl Into<String>) -> Self {
        self.racy_objects.push(name.into());
        self
    }

    pub(crate) fn resolve(&self) -> Result<Text> {
        let mut input = self.input.clone();
        input.options = Options::parse(&self.options)?;
        let is_word = |name: &str| name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
        if let Some((name, _)) = self
            .types
            .iter()
            .find(|(name, _)| name.is_empty() || !is_word(name))
        {
            let message = format!("`{}` cannot be the name of a type", name.escape_debug());
            return Err(Diagnostic::new(DiagnosticKind::Input, message).into());
        }
        let types: Vec<_> = self
            .types
            .iter()
            .map(|(name, ty)| (name.as_str(), *ty))
            .collect();
        input.prelude = typedefs(&types);

        let directory = self.input.path.parent().unwrap_or(Path::new(""));
        if !self.headers.is_empty() {
            // `#include <name>` finds them too.
            input.include_dirs.insert(0, directory.to_owned());
        }
        let headers = self
            .headers
            .iter()
            .map(|(name, text)| (directory.join(name), text.clone()));
        let reads_disk = self.reads_disk || input.options.has_include_dirs();
        Ok(Text {
            input,
            headers: headers.collect(),
            racy_objects: self.racy_objects.clone(),
            reads_disk,
        })
    }
}

/// A source as the front end takes it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Text {
    pub input: Input,
    pub headers: Headers,
    /// Whether a header that is not among `headers` may be a file.
    pub reads_disk: bool,
    /// The objects on which work-items may race.
    pub racy_objects: Vec<String>,
}

impl Text {
    pub(super) fn files(&self) -> impl Files {
        Lookup {
            headers: self.headers.clone(),
            reads_disk: self.reads_disk,
        }
    }
}

struct Lookup {
    headers: Headers,
    reads_disk: bool,
}

impl Files for Lookup {
    fn read(&mut self, path: &Path) -> io::Result<Cow<'static, [u8]>> {
        match self.headers.read(path) {
            Err(_) if self.reads_disk => Disk.read(path),
            result => result,
        }
    }
}

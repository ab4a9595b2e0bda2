//! Parses each source once, however many kernels are declared from it.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use clkern_frontend::{Diagnostic, Disk, Files, Input, Target, Unit, reachable_headers};

/// An editor keeps one macro process alive for days, so the cache must not grow forever.
const CAPACITY: usize = 32;

static RECENT: Mutex<VecDeque<Arc<Parsed>>> = Mutex::new(VecDeque::new());

pub(super) struct Parsed {
    pub unit: Result<Unit, Diagnostic>,
    /// Every header that some device may include.
    pub headers: Vec<PathBuf>,
    input: Input,
    files: FileSnapshot,
}

pub(super) fn parse(input: Input) -> Arc<Parsed> {
    let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    let found = recent.iter().position(|parsed| parsed.input == input);
    let parsed = found
        .and_then(|index| recent.remove(index))
        .filter(|parsed| parsed.files.is_current())
        .unwrap_or_else(|| Arc::new(Parsed::new(input)));
    recent.truncate(CAPACITY - 1);
    recent.push_front(Arc::clone(&parsed));
    parsed
}

impl Parsed {
    fn new(input: Input) -> Self {
        let mut files = FileSnapshot::default();
        let unit = Unit::parse(&input, &Target::common(), &mut files);
        let headers = reachable_headers(&input, &mut files);
        Self {
            unit,
            headers,
            input,
            files,
        }
    }
}

/// The disk, with a record of what each path held, if anything.
#[derive(Default)]
struct FileSnapshot(BTreeMap<PathBuf, Option<Cow<'static, [u8]>>>);

impl FileSnapshot {
    fn is_current(&self) -> bool {
        self.0
            .iter()
            .all(|(path, text)| Disk.read(path).ok() == *text)
    }
}

impl Files for FileSnapshot {
    fn read(&mut self, path: &Path) -> io::Result<Cow<'static, [u8]>> {
        let text = Disk.read(path);
        self.0.insert(path.to_owned(), text.as_ref().ok().cloned());
        text
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_source_is_parsed_again_only_when_a_header_changes() {
        let directory = tempfile::tempdir().unwrap();
        let header = directory.path().join("name.h");
        let input = Input {
            path: directory.path().join("main.cl"),
            text: Cow::Borrowed(b"#include \"name.h\"\nkernel void NAME() {}"),
            ..Input::default()
        };
        let kernel_name = |parsed: &Parsed| parsed.unit.as_ref().unwrap().kernels()[0].name.clone();

        assert!(parse(input.clone()).unit.is_err());
        fs::write(&header, "#define NAME one").unwrap();
        let first = parse(input.clone());
        assert_eq!(kernel_name(&first), "one");
        assert!(Arc::ptr_eq(&first, &parse(input.clone())));
        fs::write(&header, "#define NAME two").unwrap();
        assert_eq!(kernel_name(&parse(input)), "two");
    }
}

//! From a token's location to its file, line and column.

use std::sync::Arc;

use super::Text;

use crate::interface::Position;

/// How many bytes of a very long line are shown on each side of the caret.
const EXCERPT_RADIUS: usize = 200;

/// A location in a [`SourceMap`]: an offset into the concatenation of its files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Loc(u32);

impl Loc {
    pub fn offset_by(self, bytes: usize) -> Self {
        Self(self.0 + bytes as u32)
    }
}

/// Every file of a program, once for each time that it was read.
#[derive(Debug, Default)]
pub(crate) struct SourceMap {
    files: Vec<File>,
    end: u32,
}

#[derive(Debug)]
struct File {
    start: u32,
    text: Arc<Text>,
    /// The first is the file's own; `#line` adds the others.
    numberings: Vec<Numbering>,
}

/// From the line with index `from` on, lines count from `line` in a file called `name`.
#[derive(Debug)]
struct Numbering {
    from: u32,
    line: u32,
    name: Arc<str>,
}

impl File {
    fn numbering(&self, line_index: u32) -> &Numbering {
        &self.numberings[self
            .numberings
            .partition_point(|numbering| numbering.from <= line_index)
            - 1]
    }
}

impl SourceMap {
    /// Adds a file, and returns the location of its first byte.
    pub fn add(&mut self, name: &str, text: Arc<Text>, first_line: u32) -> Loc {
        let start = self.end;
        // One more, so that the end of a file has its own location.
        self.end += text.as_str().len() as u32 + 1;
        let numberings = vec![Numbering {
            from: 0,
            line: first_line.max(1),
            name: name.into(),
        }];
        self.files.push(File {
            start,
            text,
            numberings,
        });
        Loc(start)
    }

    /// The size of all files together.
    pub fn bytes(&self) -> usize {
        self.end as usize
    }

    /// Assigns the line after the one that holds `loc` the number `line`, as `#line` does.
    pub fn renumber(&mut self, loc: Loc, line: u32, name: Option<&str>) {
        let index = self.file_index(loc);
        let file = &mut self.files[index];
        let from = file.text.line_at(loc.0 - file.start).0 + 1;
        let name = name.map_or_else(|| file.numbering(from).name.clone(), Arc::from);
        file.numberings.push(Numbering { from, line, name });
    }

    pub fn position(&self, loc: Loc) -> Position {
        let file = &self.files[self.file_index(loc)];
        let offset = loc.0 - file.start;
        let (index, bytes) = file.text.line_at(offset);
        let numbering = file.numbering(index);
        Position {
            file: numbering.name.as_ref().to_owned(),
            line: numbering.line.saturating_add(index - numbering.from),
            column: offset - bytes.start as u32 + 1,
        }
    }

    /// What its line has before `loc`, and from there on.
    pub fn line_around(&self, loc: Loc) -> (&str, &str) {
        let file = &self.files[self.file_index(loc)];
        let (text, at) = (file.text.as_str(), (loc.0 - file.start) as usize);
        let line = file.text.line_at(at as u32).1;
        let boundary = |limit: usize| {
            (0..=limit)
                .rfind(|&at| text.is_char_boundary(at))
                .unwrap_or(0)
        };
        let start = boundary(line.start.max(at.saturating_sub(EXCERPT_RADIUS)));
        let end = boundary(line.end.min(at + EXCERPT_RADIUS));
        (&text[start..at], text[at..end].trim_end_matches('\n'))
    }

    fn file_index(&self, loc: Loc) -> usize {
        self.files.partition_point(|file| file.start <= loc.0) - 1
    }
}

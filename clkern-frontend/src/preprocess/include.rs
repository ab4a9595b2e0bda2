//! Opening and closing files, and `#include`.

use std::cell::Cell;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::condition::Conditional;
use super::define::Meaning;
use super::{Preprocessor, Result, limits};
use crate::diagnostic::{Diagnostic, DiagnosticKind};
use crate::lex::{Lexer, Punct, Token, TokenKind};
use crate::source::{Input, Loc, MAX_SOURCE_BYTES, SourceMap, Symbol, Text, normalize};

/// A file that has been loaded, with what is known about reading it again.
pub(super) struct Source {
    path: PathBuf,
    text: Arc<Text>,
    pub once: Cell<bool>,
    /// The macro whose `#ifndef` encloses the whole file.
    pub guard: Cell<Option<Symbol>>,
}

/// What was found at each path that has been tried.
pub(super) type HeaderCache = FxHashMap<PathBuf, Option<Rc<Source>>>;

pub(super) struct OpenFile {
    pub source: Rc<Source>,
    pub lexer: Lexer,
    pub conditionals: Vec<Conditional>,
    /// Whether nothing has been read from it yet.
    pub is_at_start: bool,
}

impl Source {
    fn load(path: &Path, bytes: &[u8]) -> Result<Rc<Self>> {
        if bytes.len() > MAX_SOURCE_BYTES {
            return Err(Diagnostic::new(
                DiagnosticKind::Limit,
                make_size_error(path),
            ));
        }
        // Sources dumped from a C string end in a NUL.
        let length = bytes
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |last| last + 1);
        if bytes[..length].contains(&0) {
            let message = format!(
                "`{}` holds NUL bytes, as UTF-16 or binary data does; save it as UTF-8",
                path.display()
            );
            return Err(Diagnostic::new(DiagnosticKind::Input, message));
        }
        let text = Arc::new(Text::new(&bytes[..length]));
        Ok(Rc::new(Self {
            path: path.to_owned(),
            text,
            once: Cell::default(),
            guard: Cell::default(),
        }))
    }
}

fn make_size_error(path: &Path) -> String {
    format!(
        "`{}` takes the program past the limit of {} MiB of source",
        path.display(),
        MAX_SOURCE_BYTES >> 20
    )
}

impl OpenFile {
    pub fn main(input: &Input, sources: &mut SourceMap) -> Result<Self> {
        Ok(Self::new(
            Source::load(&input.path, &input.text)?,
            &input.path,
            input.first_line,
            sources,
        ))
    }

    fn new(source: Rc<Source>, name: &Path, first_line: u32, sources: &mut SourceMap) -> Self {
        let start = sources.add(&name.to_string_lossy(), source.text.clone(), first_line);
        Self {
            lexer: Lexer::new(source.text.clone(), start),
            source,
            conditionals: Vec::new(),
            is_at_start: true,
        }
    }
}

impl Preprocessor<'_> {
    /// Opens text that is in no file.
    pub(super) fn open_generated(&mut self, name: &str, text: &str) -> Result<OpenFile> {
        let name = Path::new(name);
        if self.sources.bytes() + text.len() > MAX_SOURCE_BYTES {
            return Err(Diagnostic::new(
                DiagnosticKind::Limit,
                make_size_error(name),
            ));
        }
        Ok(OpenFile::new(
            Source::load(name, text.as_bytes())?,
            name,
            1,
            &mut self.sources,
        ))
    }

    /// Pushes `file` on the include stack.
    pub(super) fn enter_file(&mut self, file: OpenFile) {
        self.includers.push(std::mem::replace(&mut self.file, file));
    }

    /// Returns to the including file, if there is one.
    pub(super) fn close_file(&mut self) -> Result<bool> {
        if let Some(loc) = self.file.lexer.open_comment() {
            return Err(self.make_error(loc, "this comment is never closed"));
        }
        if let Some(conditional) = self.file.conditionals.last() {
            return Err(self.make_error(conditional.loc, "this condition has no `#endif`"));
        }
        Ok(self
            .includers
            .pop()
            .map(|includer| self.file = includer)
            .is_some())
    }

    pub(super) fn handle_include(&mut self, site: Token) -> Result<()> {
        let written = self.file.lexer.header_name();
        let (tokens, end) = self.read_rest_of_line();
        let (name, quoted) = match written {
            Some(header) => header,
            None => self.expand_header_name(&tokens, end)?,
        };
        let Some(source) = self.find_header(&name, quoted, site.loc)? else {
            return Err(self.make_not_found_error(&name, quoted, site.loc));
        };
        if source.once.get()
            || source
                .guard
                .get()
                .is_some_and(|guard| !matches!(self.resolve_macro(guard), Meaning::Undefined))
        {
            return Ok(());
        }
        self.charge_include(&source, site.loc)?;
        let name = normalize(&source.path);
        let file = OpenFile::new(source, &name, 1, &mut self.sources);
        self.enter_file(file);
        Ok(())
    }

    pub(super) fn has_include(&mut self, site: Token) -> Result<bool> {
        let operand = self.read_operand(site)?;
        let (name, quoted) = self.expand_header_name(&operand, site)?;
        Ok(self.find_header(&name, quoted, site.loc)?.is_some())
    }

    fn charge_include(&mut self, source: &Source, loc: Loc) -> Result<()> {
        self.budget.includes += 1;
        let message = if self.includers.len() == limits::INCLUDE_DEPTH {
            format!(
                "includes are nested past the limit of {}; does a header include itself?",
                limits::INCLUDE_DEPTH
            )
        } else if self.budget.includes > limits::INCLUDES {
            format!(
                "the program exceeds the limit of {} includes",
                limits::INCLUDES
            )
        } else if self.sources.bytes() + source.text.as_str().len() > MAX_SOURCE_BYTES {
            make_size_error(&source.path)
        } else {
            return Ok(());
        };
        Err(self.make_limit_error(loc, message))
    }

    /// The name that `tokens` spell once their macros are expanded, and whether it is in quotes.
    fn expand_header_name(&mut self, tokens: &[Token], end: Token) -> Result<(String, bool)> {
        const OPEN: TokenKind = TokenKind::Punct(Punct::Lt);
        const CLOSE: TokenKind = TokenKind::Punct(Punct::Gt);
        let first = tokens.first().copied().unwrap_or(end);
        let expanded = if first.kind == OPEN {
            tokens.to_vec()
        } else {
            self.expand_line(tokens, end)?
        };
        match &expanded[..] {
            [
                name @ Token {
                    kind: TokenKind::Str,
                    ..
                },
                ..,
            ] => Ok((self.text(*name).trim_matches('"').into(), true)),
            [
                Token { kind: OPEN, .. },
                name @ ..,
                Token { kind: CLOSE, .. },
            ] => Ok((self.spell(name), false)),
            _ => Err(self.make_error(
                first.loc,
                "expected a header's name, as \"name.h\" or <name.h>",
            )),
        }
    }

    fn header_paths(&self, name: &str, quoted: bool) -> Vec<PathBuf> {
        self.input
            .header_paths(name, quoted.then_some(&self.file.source.path))
    }

    fn find_header(&mut self, name: &str, quoted: bool, loc: Loc) -> Result<Option<Rc<Source>>> {
        for path in self.header_paths(name, quoted) {
            let key = normalize(&path);
            let found = match self.headers.get(&key) {
                Some(known) => known.clone(),
                None => self
                    .read_header(&path)
                    .map_err(|error| self.sources.diagnostic(error.kind, loc, error.message()))?,
            };
            self.headers.insert(key, found.clone());
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn read_header(&mut self, path: &Path) -> Result<Option<Rc<Source>>> {
        let error = match self.files.read(path) {
            Ok(bytes) => return Source::load(path, &bytes).map(Some),
            Err(error) => error,
        };
        let kind = match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => {
                return Ok(None);
            }
            ErrorKind::FileTooLarge => DiagnosticKind::Limit,
            _ => DiagnosticKind::Input,
        };
        Err(Diagnostic::new(
            kind,
            format!("cannot read `{}`: {error}", path.display()),
        ))
    }

    fn make_not_found_error(&self, name: &str, quoted: bool, loc: Loc) -> Diagnostic {
        let tried: Vec<_> = self
            .header_paths(name, quoted)
            .iter()
            .map(|path| format!("`{}`", path.display()))
            .collect();
        let detail = match &tried[..] {
            [] => "no include directory is given".to_owned(),
            _ => format!("tried {}", tried.join(", ")),
        };
        self.sources.diagnostic(
            DiagnosticKind::Input,
            loc,
            format!("cannot find the header `{name}`; {detail}"),
        )
    }
}

//! The headers that a source could include on any device.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::preprocess;
use crate::lex::{Lexer, Token, TokenKind};
use crate::source::{Files, Input, Loc, Names, Text, normalize};
use crate::target::Target;

/// The path of every header that `input` could include, whichever way its conditions go.
///
/// [`Headers`](crate::Headers) that hold these serve the source as `files` does. Where a macro names the header, the
/// list has what the common device includes, and every file that a string in a `#define` names.
pub fn reachable_headers(input: &Input, files: &mut dyn Files) -> Vec<PathBuf> {
    let mut search = Search {
        input,
        files,
        seen: FxHashSet::default(),
        found: Vec::new(),
        unscanned: Vec::new(),
    };
    let mut mentions = Mentions::default();
    for (_, value) in input.all_defines() {
        mentions.scan(&input.path, format!("#define _ {value}").as_bytes());
    }
    mentions.scan(&input.path, &input.text);
    let mut has_preprocessed = false;
    loop {
        for (name, includer) in mentions.take_headers() {
            search.find(&name, includer.as_deref());
        }
        if !mentions.computing_files.is_empty() && !std::mem::replace(&mut has_preprocessed, true) {
            // Only the files that it reads matter here.
            _ = preprocess(input, &Target::common(), &mut search);
        }
        match search.unscanned.pop() {
            Some((path, text)) => mentions.scan(&path, &text),
            None => return search.found,
        }
    }
}

/// Records each file that is read.
struct Search<'a> {
    input: &'a Input,
    files: &'a mut dyn Files,
    seen: FxHashSet<PathBuf>,
    found: Vec<PathBuf>,
    unscanned: Vec<(PathBuf, Cow<'static, [u8]>)>,
}

impl Search<'_> {
    fn find(&mut self, name: &str, includer: Option<&Path>) {
        for path in self.input.header_paths(name, includer) {
            if self.seen.contains(&normalize(&path)) || self.read(&path).is_ok() {
                return;
            }
        }
    }
}

impl Files for Search<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Cow<'static, [u8]>> {
        let text = self.files.read(path)?;
        if self.seen.insert(normalize(path)) {
            self.found.push(path.to_owned());
            self.unscanned.push((path.to_owned(), text.clone()));
        }
        Ok(text)
    }
}

/// The header names in the directives scanned so far.
#[derive(Default)]
struct Mentions {
    /// Names yet to be looked for, each with its includer if it is in quotes.
    headers: Vec<(String, Option<PathBuf>)>,
    /// The strings in macros.
    strings: Vec<String>,
    /// The files with an `#include MACRO`, each with the number of `strings` tried beside it.
    computing_files: Vec<(PathBuf, usize)>,
}

impl Mentions {
    fn scan(&mut self, path: &Path, bytes: &[u8]) {
        if !bytes.contains(&b'#') && !bytes.contains(&b'%') {
            return;
        }
        let names = &mut Names::default();
        let mut lexer = Lexer::new(Arc::new(Text::new(bytes)), Loc::default());
        let mut computes = false;
        while lexer.skip_to_directive() {
            let mut token = lexer.next_in_line(names);
            let is_define = names.text(token.text) == "define";
            let mut is_first = true;
            while let Token { kind, text, .. } = token
                && kind != TokenKind::End
            {
                let is_operator = names.text(text) == "__has_include"
                    && lexer.next_in_line(names).kind != TokenKind::End;
                if is_operator || is_first && names.text(text) == "include" {
                    match lexer.header_name() {
                        Some((name, quoted)) => {
                            self.headers.push((name, quoted.then(|| path.to_owned())))
                        }
                        None => computes = true,
                    }
                } else if is_define && kind == TokenKind::Str {
                    self.strings
                        .push(names.text(text).trim_matches('"').to_owned());
                }
                is_first = false;
                token = lexer.next_in_line(names);
            }
        }
        if computes {
            self.computing_files.push((path.to_owned(), 0));
        }
    }

    fn take_headers(&mut self) -> Vec<(String, Option<PathBuf>)> {
        for (path, tried) in &mut self.computing_files {
            self.headers.extend(
                self.strings[*tried..]
                    .iter()
                    .map(|name| (name.clone(), Some(path.clone()))),
            );
            *tried = self.strings.len();
        }
        std::mem::take(&mut self.headers)
    }
}

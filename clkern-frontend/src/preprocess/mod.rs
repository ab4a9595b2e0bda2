//! The C preprocessor: a program's files to the tokens that the parser reads.

mod condition;
mod define;
mod directive;
mod expand;
mod expression;
mod include;
mod limits;
mod pragma;
mod predefined;
mod probe;
mod reachable;
mod substitute;
#[cfg(test)]
mod tests;

pub use probe::MacroProbe;
pub use reachable::reachable_headers;

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, DiagnosticKind};
use crate::lex::{Lexer, Token, TokenKind};
use crate::source::{Files, Input, Loc, Names, SourceMap, Symbol, Text};
use crate::stack;
use crate::target::Target;

type Result<T> = std::result::Result<T, Diagnostic>;

/// A program with its directives executed and its macros expanded.
#[derive(Debug)]
pub(crate) struct Preprocessed {
    /// The last is `End`, and none is `Stray`.
    pub tokens: Vec<Token>,
    pub names: Names,
    pub sources: SourceMap,
}

pub(crate) fn preprocess(
    input: &Input,
    target: &Target,
    files: &mut dyn Files,
) -> Result<Preprocessed> {
    stack::run(0, || {
        let mut preprocessor = Preprocessor::new(input, target, files)?;
        let tokens = preprocessor.run()?;
        Ok(Preprocessed {
            tokens,
            names: preprocessor.names,
            sources: preprocessor.sources,
        })
    })
}

struct Preprocessor<'a> {
    input: &'a Input,
    target: &'a Target,
    files: &'a mut dyn Files,
    names: Names,
    sources: SourceMap,
    /// The current file, and the stack of its includers.
    file: include::OpenFile,
    includers: Vec<include::OpenFile>,
    headers: include::HeaderCache,
    macros: define::Macros,
    pending: expand::Pending,
    budget: limits::Budget,
    /// The next value of `__COUNTER__`.
    counter: u32,
    /// The names that a condition found undefined.
    tested: Vec<Symbol>,
}

impl<'a> Preprocessor<'a> {
    fn new(input: &'a Input, target: &'a Target, files: &'a mut dyn Files) -> Result<Self> {
        let mut sources = SourceMap::default();
        let file = include::OpenFile::main(input, &mut sources)?;
        Ok(Self {
            input,
            target,
            files,
            names: Names::default(),
            sources,
            file,
            includers: Vec::new(),
            headers: include::HeaderCache::default(),
            macros: define::Macros::default(),
            pending: expand::Pending::default(),
            budget: limits::Budget::default(),
            counter: 0,
            tested: Vec::new(),
        })
    }

    fn run(&mut self) -> Result<Vec<Token>> {
        for (name, value) in self.input.all_defines() {
            self.define_external(name, value)?;
        }
        if !self.input.prelude.is_empty() {
            let prelude = self.open_generated("<generics>", &self.input.prelude)?;
            self.enter_file(prelude);
        }
        let mut tokens: Vec<Token> = Vec::with_capacity(self.input.text.len() / 4);
        loop {
            let token = self.next_expanded()?.token;
            match token.kind {
                TokenKind::Stray => return Err(self.make_stray_error(token)),
                TokenKind::End if self.close_file()? => {}
                TokenKind::End => {
                    // An error about a missing token reads best beside the last one there is.
                    let loc = tokens.last().map_or(token.loc, |last| last.loc);
                    tokens.push(Token { loc, ..token });
                    return Ok(tokens);
                }
                _ if tokens.len() == limits::OUTPUT_TOKENS => {
                    let message = format!(
                        "the program exceeds the limit of {} tokens",
                        limits::OUTPUT_TOKENS
                    );
                    return Err(self.make_limit_error(token.loc, message));
                }
                _ => tokens.push(token),
            }
        }
    }

    /// The tokens of one line that is in no file, all placed at `loc`.
    fn lex_at(&mut self, line: &str, loc: Loc) -> Vec<Token> {
        let mut lexer = Lexer::new(Arc::new(Text::new(line.as_bytes())), Loc::default());
        let (tokens, _) = lexer.rest_of_line(&mut self.names);
        tokens
            .into_iter()
            .map(|token| Token { loc, ..token })
            .collect()
    }

    fn text(&self, token: Token) -> &str {
        self.names.text(token.text)
    }

    /// A token with the location of `site`.
    fn make_token(&mut self, kind: TokenKind, text: &str, site: Token) -> Token {
        Token {
            kind,
            text: self.names.intern(text),
            ..site
        }
    }

    /// The tokens as text, with a space wherever they had any.
    fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for &token in tokens {
            if token.space_before && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(self.text(token));
        }
        text
    }

    fn make_error(&self, loc: Loc, message: impl Into<String>) -> Diagnostic {
        self.sources
            .diagnostic(DiagnosticKind::Syntax, loc, message)
    }

    fn make_stray_error(&self, token: Token) -> Diagnostic {
        let text = self.text(token);
        let message = match text.chars().next().unwrap_or_default() {
            _ if text.contains(char::REPLACEMENT_CHARACTER) => {
                "outside comments, text must be UTF-8; save the file as UTF-8".to_owned()
            }
            quote @ ('"' | '\'') => format!("this {quote} is never closed"),
            c => format!(
                "the character `{}` (U+{:04X}) has no meaning in OpenCL C",
                c.escape_debug(),
                u32::from(c)
            ),
        };
        self.make_error(token.loc, message)
    }
}

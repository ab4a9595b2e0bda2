//! Macro definitions.

use std::rc::Rc;

use super::predefined::{self, Builtin};
use super::{Preprocessor, Result, limits};
use crate::diagnostic::{Diagnostic, DiagnosticKind};
use crate::lex::{Punct, Token, TokenKind, single_token};
use crate::source::{Loc, Symbol};

#[derive(Clone, Default)]
pub(super) enum Meaning {
    /// Not yet looked for among the predefined macros.
    #[default]
    Unknown,
    Undefined,
    Macro(Rc<Macro>),
    Builtin(Builtin),
}

pub(super) struct Macro {
    /// `None` for a macro without parentheses.
    pub params: Option<Params>,
    pub body: Vec<Part>,
}

#[derive(Default)]
pub(super) struct Params {
    pub names: Vec<Symbol>,
    /// Whether the last takes all remaining arguments.
    pub variadic: bool,
}

/// One element of a macro's body.
pub(super) struct Part {
    pub kind: PartKind,
    pub token: Token,
    /// Whether `##` follows.
    pub pastes: bool,
}

pub(super) enum PartKind {
    Literal,
    Param(usize),
    Stringified(usize),
    /// `__VA_OPT__(…)`.
    Optional(Vec<Part>),
}

/// What each name means to the preprocessor.
#[derive(Default)]
pub(super) struct Macros {
    entries: Vec<Entry>,
}

#[derive(Clone, Default)]
pub(super) struct Entry {
    pub meaning: Meaning,
    /// Whether the macro's own expansion is being read, in which it does not expand again.
    pub active: bool,
    /// Whether the source has defined or undefined it.
    pub set_by_source: bool,
    /// What `#pragma push_macro` has saved.
    pub saved: Vec<Meaning>,
}

impl Macros {
    pub fn entry(&mut self, name: Symbol) -> &mut Entry {
        if name.index() >= self.entries.len() {
            self.entries.resize_with(name.index() + 32, Entry::default);
        }
        &mut self.entries.as_mut_slice()[name.index()]
    }

    pub fn set(&mut self, name: Symbol, meaning: Meaning) {
        let entry = self.entry(name);
        (entry.meaning, entry.set_by_source) = (meaning, true);
    }
}

impl Preprocessor<'_> {
    /// What `name` means here. Predefined macros are made on first use, since a program uses few of them.
    pub(super) fn resolve_macro(&mut self, name: Symbol) -> Meaning {
        match &self.macros.entry(name).meaning {
            Meaning::Unknown => {}
            Meaning::Undefined => return Meaning::Undefined,
            known => return known.clone(),
        }
        let text = self.names.text(name);
        let meaning = if let Some(builtin) = Builtin::named(text) {
            Meaning::Builtin(builtin)
        } else if let Some(definition) =
            predefined::find_definition(text, self.target, &self.input.options)
        {
            let tokens = self.lex_at(&definition, Loc::default());
            self.parse_macro(&tokens[1..], tokens[0])
                .unwrap_or(Meaning::Undefined)
        } else {
            Meaning::Undefined
        };
        self.macros.entry(name).meaning = meaning.clone();
        meaning
    }

    pub(super) fn is_defined(&mut self, name: Symbol) -> bool {
        let defined = !matches!(self.resolve_macro(name), Meaning::Undefined);
        if !defined {
            self.tested.push(name);
        }
        defined
    }

    /// Defines a macro given outside the source. Each is lexed alone, so that no value can reach past its macro.
    pub(super) fn define_external(&mut self, name: &str, value: &str) -> Result<()> {
        let reject = |problem| {
            Diagnostic::new(
                DiagnosticKind::Input,
                format!("the define `{}` {problem}", name.escape_debug()),
            )
        };
        let (bare_name, params) = name.split_once('(').unwrap_or((name, ")"));
        if single_token(bare_name) != Some(TokenKind::Ident)
            || params.split_inclusive(')').count() != 1
            || !params.ends_with(')')
        {
            return Err(reject("is not a name"));
        }
        let line = format!("{name} {value}");
        if line.contains(['\n', '\r']) {
            return Err(reject("holds a line break"));
        }
        let mut lexer = self.open_generated("<define>", &line)?.lexer;
        let (tokens, end) = lexer.rest_of_line(&mut self.names);
        if lexer.open_comment().is_some() {
            return Err(reject("holds a comment that is never closed"));
        }
        self.handle_define(&tokens, end)
    }

    /// Executes a `#define` with these tokens. As in the drivers, a later definition replaces an earlier one.
    pub(super) fn handle_define(&mut self, tokens: &[Token], end: Token) -> Result<()> {
        let name = self.parse_macro_name(tokens, end)?;
        let meaning = self.parse_macro(&tokens[1..], end)?;
        self.macros.set(name, meaning);
        Ok(())
    }

    pub(super) fn parse_macro_name(&self, tokens: &[Token], end: Token) -> Result<Symbol> {
        let name = tokens.first().copied().unwrap_or(end);
        if name.kind != TokenKind::Ident || self.text(name) == "defined" {
            return Err(self.make_error(name.loc, "expected the name of a macro"));
        }
        Ok(name.text)
    }

    fn parse_macro(&mut self, tokens: &[Token], end: Token) -> Result<Meaning> {
        let (params, body) = match tokens {
            [
                Token {
                    kind: TokenKind::Punct(Punct::LParen),
                    space_before: false,
                    ..
                },
                rest @ ..,
            ] => {
                let (params, length) = self.parse_params(rest, end)?;
                (Some(params), &rest[length..])
            }
            _ => (None, tokens),
        };
        let body = self.parse_body(body, params.as_ref(), true)?;
        Ok(Meaning::Macro(Rc::new(Macro { params, body })))
    }

    /// Returns the parameters and the number of tokens that they take, with the `)`.
    fn parse_params(&mut self, tokens: &[Token], end: Token) -> Result<(Params, usize)> {
        let token = |at: usize| tokens.get(at).copied().unwrap_or(end);
        let is = |at: usize, punct| token(at).kind == TokenKind::Punct(punct);
        let mut params = Params::default();
        let mut at = 0;
        while !(at == 0 && is(at, Punct::RParen)) {
            let name = token(at);
            if is(at, Punct::Ellipsis) {
                params.names.push(self.names.intern("__VA_ARGS__"));
            } else if name.kind != TokenKind::Ident {
                return Err(self.make_error(name.loc, "expected the name of a parameter"));
            } else if params.names.contains(&name.text) {
                return Err(self.make_error(
                    name.loc,
                    format!("there are two parameters named `{}`", self.text(name)),
                ));
            } else if params.names.len() == limits::MACRO_PARAMETERS {
                let message = format!(
                    "this macro exceeds the limit of {} parameters",
                    limits::MACRO_PARAMETERS
                );
                return Err(self.make_limit_error(name.loc, message));
            } else {
                params.names.push(name.text);
                at += 1;
            }
            params.variadic = is(at, Punct::Ellipsis);
            at += usize::from(params.variadic);
            if is(at, Punct::RParen) {
                break;
            }
            if params.variadic || !is(at, Punct::Comma) {
                return Err(
                    self.make_error(token(at).loc, "expected `)` after the macro's parameters")
                );
            }
            at += 1;
        }
        Ok((params, at + 1))
    }

    fn parse_body(
        &self,
        mut tokens: &[Token],
        params: Option<&Params>,
        outermost: bool,
    ) -> Result<Vec<Part>> {
        let param = |token: &Token| params?.names.iter().position(|&name| name == token.text);
        let variadic = params.is_some_and(|params| params.variadic);
        let mut parts: Vec<Part> = Vec::with_capacity(tokens.len());
        while let [token, rest @ ..] = tokens {
            tokens = rest;
            let kind = match token.kind {
                TokenKind::Punct(Punct::HashHash) => match parts.last_mut() {
                    Some(left) if !rest.is_empty() => {
                        left.pastes = true;
                        continue;
                    }
                    _ => return Err(self.make_error(token.loc, "`##` needs a token on each side")),
                },
                TokenKind::Punct(Punct::Hash) if params.is_some() => {
                    let index = rest.first().and_then(param);
                    let index = index.ok_or_else(|| {
                        self.make_error(token.loc, "`#` must be followed by a parameter")
                    })?;
                    tokens = &rest[1..];
                    PartKind::Stringified(index)
                }
                TokenKind::Ident if variadic && outermost && self.text(*token) == "__VA_OPT__" => {
                    let close = find_closing_paren(rest);
                    let close = close.ok_or_else(|| {
                        self.make_error(token.loc, "`__VA_OPT__` needs `(` and `)`")
                    })?;
                    tokens = &rest[close + 1..];
                    PartKind::Optional(self.parse_body(&rest[1..close], params, false)?)
                }
                TokenKind::Ident => param(token).map_or(PartKind::Literal, PartKind::Param),
                _ => PartKind::Literal,
            };
            parts.push(Part {
                kind,
                token: *token,
                pastes: false,
            });
        }
        Ok(parts)
    }
}

/// The index of the `)` that matches the `(` which `tokens` starts with.
fn find_closing_paren(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        match token.kind {
            TokenKind::Punct(Punct::LParen) => depth += 1,
            TokenKind::Punct(Punct::RParen) => depth -= 1,
            _ => {}
        }
        depth <= 0
    });
    close.filter(|&close| close > 0)
}

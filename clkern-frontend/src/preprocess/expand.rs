//! Finding macro calls in the stream of tokens, and reading their expansions again.

use super::define::{Macro, Meaning, Params};
use super::predefined::Builtin;
use super::substitute::{Call, quote};
use super::{Preprocessor, Result};
use crate::lex::{Punct, Token, TokenKind};
use crate::source::Symbol;

/// A token on its way through expansion.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub token: Token,
    /// Whether it named a macro within that macro's own expansion, so that it never expands.
    pub is_unexpandable: bool,
}

impl From<Token> for Item {
    fn from(token: Token) -> Self {
        Self {
            token,
            is_unexpandable: false,
        }
    }
}

/// Tokens that are read before the rest of the file.
#[derive(Default)]
pub(super) struct Pending {
    /// The next token is the last.
    items: Vec<Item>,
    /// The macros being read, each with the length of `items` at which its expansion is used up.
    active: Vec<(Symbol, usize)>,
    /// Whether a macro that expanded to nothing has left its space to the next token.
    space: bool,
}

impl Preprocessor<'_> {
    /// The next token, unexpanded. It is `End` at the end of a file, or of the tokens given to [`Self::push_closed`].
    pub(super) fn next_raw(&mut self) -> Result<Item> {
        if !self.pending.active.is_empty() {
            self.pop_finished_expansions();
        }
        let Some(mut item) = self.pending.items.pop() else {
            return self.next_from_file();
        };
        if matches!(item.token.kind, TokenKind::Ident) {
            item.is_unexpandable |= self.macros.entry(item.token.text).active;
        }
        Ok(item)
    }

    fn pop_finished_expansions(&mut self) {
        while let Some(&(name, floor)) = self.pending.active.last()
            && floor >= self.pending.items.len()
        {
            self.macros.entry(name).active = false;
            self.pending.active.pop();
        }
    }

    pub(super) fn next_expanded(&mut self) -> Result<Item> {
        loop {
            let mut item = self.next_raw()?;
            item.token.space_before |= self.pending.space;
            self.pending.space = false;
            if item.is_unexpandable || !matches!(item.token.kind, TokenKind::Ident) {
                return Ok(item);
            }
            match self.resolve_macro(item.token.text) {
                Meaning::Macro(called) if called.params.is_none() || self.next_is_open_paren() => {
                    self.expand(item.token, &called)?;
                }
                Meaning::Builtin(builtin) => {
                    if let Some(token) = self.expand_builtin(builtin, item.token)? {
                        return Ok(token.into());
                    }
                }
                _ => return Ok(item),
            }
        }
    }

    /// Makes `items` the next to be read, closed by an `End` at `site` so that no call reaches past them.
    pub(super) fn push_closed(
        &mut self,
        items: impl DoubleEndedIterator<Item = Item>,
        site: Token,
    ) {
        self.pending.items.push(
            Token {
                kind: TokenKind::End,
                ..site
            }
            .into(),
        );
        self.pending.items.extend(items.rev());
    }

    /// Expands `items` as if they were the whole file.
    pub(super) fn expand_all(&mut self, items: &[Item], site: Token) -> Result<Vec<Item>> {
        self.push_closed(items.iter().copied(), site);
        self.run_nested(site.loc, |this| {
            let mut expanded = Vec::with_capacity(items.len());
            loop {
                match this.next_expanded()? {
                    Item {
                        token:
                            Token {
                                kind: TokenKind::End,
                                ..
                            },
                        ..
                    } => return Ok(expanded),
                    item => expanded.push(item),
                }
            }
        })
    }

    /// Expands the tokens of a directive.
    pub(super) fn expand_line(&mut self, tokens: &[Token], end: Token) -> Result<Vec<Token>> {
        let items: Vec<Item> = tokens.iter().map(|&token| token.into()).collect();
        Ok(self
            .expand_all(&items, end)?
            .iter()
            .map(|item| item.token)
            .collect())
    }

    fn next_is_open_paren(&mut self) -> bool {
        match self.pending.items.last() {
            Some(next) => next.token.kind == TokenKind::Punct(Punct::LParen),
            None => self.file.lexer.next_is_open_paren(),
        }
    }

    fn expand(&mut self, name: Token, called: &Macro) -> Result<()> {
        let args = match &called.params {
            Some(params) => self.read_arguments(name, params)?,
            None => Vec::new(),
        };
        let mut expansion = self.substitute(&called.body, &mut Call::new(name, called, args))?;
        match expansion.first_mut() {
            Some(first) => first.token.space_before = name.space_before,
            None => self.pending.space = name.space_before,
        }
        self.macros.entry(name.text).active = true;
        self.pending
            .active
            .push((name.text, self.pending.items.len()));
        expansion.reverse();
        self.pending.items.append(&mut expansion);
        Ok(())
    }

    /// Reads `(a, b, …)`. Variadic arguments that are left out, comma and all, have no entry.
    pub(super) fn read_arguments(
        &mut self,
        name: Token,
        params: &Params,
    ) -> Result<Vec<Vec<Item>>> {
        if self.next_raw()?.token.kind != TokenKind::Punct(Punct::LParen) {
            return Err(self.make_error(
                name.loc,
                format!("expected `(` after `{}`", self.text(name)),
            ));
        }
        let expected = params.names.len();
        let mut args = Vec::with_capacity(expected);
        let mut arg = Vec::new();
        let mut depth = 0_usize;
        let mut length = 0;
        loop {
            let item = self.next_raw()?;
            length += 1;
            match item.token.kind {
                TokenKind::Punct(Punct::LParen) => depth += 1,
                TokenKind::Punct(Punct::RParen) if depth == 0 => break,
                TokenKind::Punct(Punct::RParen) => depth -= 1,
                TokenKind::Punct(Punct::Comma)
                    if depth == 0 && !(params.variadic && args.len() + 1 == expected) =>
                {
                    args.push(std::mem::take(&mut arg));
                    continue;
                }
                TokenKind::End => {
                    let message = format!(
                        "the arguments of the macro `{}` have no closing `)`",
                        self.text(name)
                    );
                    return Err(self.make_error(name.loc, message));
                }
                _ => {}
            }
            arg.push(item);
        }
        self.charge_expansion(length, name.loc)?;
        let required = expected - usize::from(params.variadic);
        if length > 1 || required > 0 {
            args.push(arg);
        }
        if args.len() < required || args.len() > expected {
            let at_least = if params.variadic { "at least " } else { "" };
            let plural = if required == 1 { "" } else { "s" };
            let (name_text, given) = (self.text(name), args.len());
            let message = format!(
                "the macro `{name_text}` takes {at_least}{required} argument{plural}, not {given}"
            );
            return Err(self.make_error(name.loc, message));
        }
        Ok(args)
    }

    /// Reads the `(…)` after a built-in operator.
    pub(super) fn read_operand(&mut self, operator: Token) -> Result<Vec<Token>> {
        let params = Params {
            names: vec![operator.text],
            variadic: false,
        };
        // An `#if` among the arguments may hold another operator.
        let args = self.run_nested(operator.loc, |this| this.read_arguments(operator, &params))?;
        Ok(args.iter().flatten().map(|item| item.token).collect())
    }

    fn expand_builtin(&mut self, builtin: Builtin, site: Token) -> Result<Option<Token>> {
        let number = match builtin {
            Builtin::Pragma => return self.handle_pragma_operator(site),
            Builtin::File => {
                let name = quote(&self.sources.position(site.loc).file);
                return Ok(Some(self.make_token(TokenKind::Str, &name, site)));
            }
            Builtin::Line => self.sources.position(site.loc).line,
            Builtin::IncludeLevel => self.includers.len() as u32,
            Builtin::Counter => {
                self.counter += 1;
                self.counter - 1
            }
            Builtin::HasInclude => self.has_include(site)?.into(),
            Builtin::Has(supported) => {
                let operand = self.read_operand(site)?;
                supported
                    .contains(&self.spell(&operand).trim_matches('_'))
                    .into()
            }
        };
        Ok(Some(self.make_token(
            TokenKind::Number,
            &number.to_string(),
            site,
        )))
    }
}

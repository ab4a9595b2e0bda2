//! The parser. C's grammar depends on what names mean, so it types each node as it builds it.

mod attribute;
mod declaration;
mod declarator;
mod expr;
mod initializer;
mod keyword;
mod literal;
mod pragma;
mod record;
mod scope;
mod specifier;
mod stmt;

pub use keyword::is_reserved;

use std::ops::Range;

use rustc_hash::FxHashMap;

use keyword::Word;
use pragma::Pragmas;
use scope::Scopes;

use crate::DiagnosticKind;
use crate::lex::{Punct, Token, TokenKind};
use crate::source::{Loc, Names, Symbol};
use crate::stack;
use crate::tree::{FunctionId, Problem, Result, Tree, VarId, invalid};
use crate::typing::{Builder, Dialect, MAX_DEPTH};

pub(crate) struct Parsed {
    pub tree: Tree,
    pub definitions: Vec<Definition>,
    /// Whether `#pragma OPENCL FP_CONTRACT OFF` appears.
    pub forbids_contraction: bool,
}

/// Where the parts of a function's definition lie among the tokens.
#[derive(Debug)]
pub(crate) struct Definition {
    pub function: FunctionId,
    pub whole: Range<usize>,
    pub params: Vec<Range<usize>>,
    /// The parenthesis that closes the parameters.
    pub params_end: usize,
    /// The brace that opens the body.
    pub body: usize,
}

pub(crate) fn parse(tokens: &[Token], names: &Names, dialect: Dialect) -> Result<Parsed> {
    let mut parser = Parser {
        tokens,
        at: 0,
        names,
        words: vec![None; names.len()],
        build: Builder::new(names, dialect),
        scopes: Scopes::new(names.len()),
        linked: FxHashMap::default(),
        flow: stmt::Flow::default(),
        definitions: Vec::new(),
        pragmas: Pragmas::read(tokens, names)?,
        nesting: 0,
    };
    parser.skip_pragmas();
    while parser.peek().kind != TokenKind::End {
        parser.parse_external_declaration()?;
    }
    Ok(Parsed {
        tree: parser.build.into_tree()?,
        definitions: parser.definitions,
        forbids_contraction: parser.pragmas.forbids_contraction,
    })
}

struct Parser<'a> {
    tokens: &'a [Token],
    at: usize,
    names: &'a Names,
    /// What each symbol is in the language, found on first use.
    words: Vec<Option<Word>>,
    build: Builder<'a>,
    scopes: Scopes,
    /// The variables that one name means throughout the program, also where it is out of scope.
    linked: FxHashMap<Symbol, VarId>,
    flow: stmt::Flow,
    definitions: Vec<Definition>,
    pragmas: Pragmas,
    nesting: u16,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token {
        self.tokens[self.at]
    }

    fn peek_second(&self) -> Token {
        self.tokens[(self.at + 1).min(self.tokens.len() - 1)]
    }

    fn loc(&self) -> Loc {
        self.peek().loc
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        self.names.text(symbol)
    }

    fn advance(&mut self) -> Token {
        let token = self.peek();
        if token.kind != TokenKind::End {
            self.at += 1;
            self.skip_pragmas();
        }
        token
    }

    fn skip_pragmas(&mut self) {
        while self.peek().kind == TokenKind::Pragma {
            self.at += 1;
        }
    }

    fn is_at(&self, punct: Punct) -> bool {
        matches!(self.tokens[self.at].kind, TokenKind::Punct(found) if found as u8 == punct as u8)
    }

    fn eat(&mut self, punct: Punct) -> bool {
        let found = self.is_at(punct);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, punct: Punct) -> Result<()> {
        if self.eat(punct) {
            return Ok(());
        }
        let expected = match punct {
            Punct::LParen => "`(`",
            Punct::RParen => "`)`",
            Punct::RBracket => "`]`",
            Punct::LBrace => "`{`",
            Punct::RBrace => "`}`",
            Punct::Comma => "`,`",
            Punct::Colon => "`:`",
            Punct::Assign => "`=`",
            _ => "`;`",
        };
        if punct == Punct::Semi && self.at > 0 {
            // The next token is often on a later line, which is not where the error is.
            let last = self.tokens[self.at - 1];
            return Problem::at(
                DiagnosticKind::Syntax,
                last.loc,
                format!("expected `;` after `{}`", self.text(last.text)),
            );
        }
        self.fail_expecting(expected)
    }

    fn fail_expecting<T>(&self, expected: &str) -> Result<T> {
        let token = self.peek();
        let found = match token.kind {
            TokenKind::End => "the end of the source".into(),
            _ => format!("`{}`", self.text(token.text)),
        };
        Problem::at(
            DiagnosticKind::Syntax,
            token.loc,
            format!("expected {expected}, found {found}"),
        )
    }

    /// What `token` is in the language; `None` unless it is a name or keyword.
    fn classify_word(&mut self, token: Token) -> Option<Word> {
        if !matches!(token.kind, TokenKind::Ident) {
            return None;
        }
        let (names, dialect) = (self.names, &self.build.dialect);
        Some(
            *self.words[token.text.index()]
                .get_or_insert_with(|| Word::of(names.text(token.text), dialect)),
        )
    }

    fn peek_word(&mut self) -> Option<Word> {
        self.classify_word(self.peek())
    }

    fn eat_word(&mut self, word: Word) -> bool {
        let found = self.peek_word() == Some(word);
        if found {
            self.advance();
        }
        found
    }

    fn eat_name(&mut self) -> Option<Symbol> {
        matches!(self.peek_word()?, Word::Name | Word::Predefined(_)).then(|| self.advance().text)
    }

    fn expect_name(&mut self) -> Result<Symbol> {
        self.eat_name()
            .map_or_else(|| self.fail_expecting("a name"), Ok)
    }

    /// Skips from an opening bracket to just past the matching one.
    fn skip_group(&mut self, open: Punct, close: Punct) -> Result<()> {
        self.expect(open)?;
        let mut depth = 1;
        while depth > 0 {
            if self.peek().kind == TokenKind::End {
                return self.expect(close);
            }
            depth += i32::from(self.is_at(open)) - i32::from(self.is_at(close));
            self.advance();
        }
        Ok(())
    }

    /// Parses one level of a recursive construct, within the nesting limit.
    fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting >= MAX_DEPTH || !stack::has_room(1) {
            return crate::typing::fail_too_deep(self.loc());
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    /// Parses an integer constant expression.
    fn parse_constant(&mut self, what: &str) -> Result<i128> {
        let loc = self.loc();
        let value = self.parse_conditional()?;
        self.build.tree.declared_constant(value).map_or_else(
            || invalid(loc, format!("{what} must be an integer constant")),
            Ok,
        )
    }
}

//! Tokens, as the lexer makes them and the parser reads them.

use crate::source::{Loc, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    pub kind: TokenKind,
    /// The spelling, with line splices removed.
    pub text: Symbol,
    /// Where the user wrote it; for a token of a macro's body, where the macro was used.
    pub loc: Loc,
    pub space_before: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    /// A name or a keyword.
    Ident,
    /// A preprocessing number, which may not be a valid literal.
    Number,
    /// A character constant, quotes included.
    Char,
    /// A string literal, quotes included.
    Str,
    Punct(Punct),
    /// A `#pragma` or `_Pragma`; the text is the words after `pragma`, one space apart.
    Pragma,
    /// A character that begins no token, or a quote that is never closed.
    Stray,
    /// Closes every preprocessed unit.
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Punct {
    LParen,
    RParen,
    LBracket,
    RBracket,
    LBrace,
    RBrace,
    Dot,
    Arrow,
    Ellipsis,
    Comma,
    Semi,
    Colon,
    Question,
    Plus,
    Minus,
    Star,
    Slash,
    Percent,
    PlusPlus,
    MinusMinus,
    Amp,
    Pipe,
    Caret,
    Tilde,
    Bang,
    AmpAmp,
    PipePipe,
    Shl,
    Shr,
    Lt,
    Gt,
    Le,
    Ge,
    EqEq,
    Ne,
    Assign,
    PlusAssign,
    MinusAssign,
    StarAssign,
    SlashAssign,
    PercentAssign,
    AmpAssign,
    PipeAssign,
    CaretAssign,
    ShlAssign,
    ShrAssign,
    Hash,
    HashHash,
}

//! Text to preprocessing tokens.

mod lexer;
mod literal;
mod scan;
mod token;
mod underline;

pub(crate) use lexer::{Lexer, single_token};
pub(crate) use literal::{Integer, character_value, unescape};
pub(crate) use token::{Punct, Token, TokenKind};

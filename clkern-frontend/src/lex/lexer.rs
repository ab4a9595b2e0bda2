//! A cursor over one file, which tracks lines and skips comments.

use std::sync::Arc;

use super::scan::{byte_at, char_at, scan};
use super::{Punct, Token, TokenKind};
use crate::source::{Loc, Names, Text};

/// The kind of `text`, if it is exactly one token.
pub(crate) fn single_token(text: &str) -> Option<TokenKind> {
    let (kind, end) = (!text.is_empty()).then(|| scan(text, 0))?;
    (end == text.len() && kind != TokenKind::Stray).then_some(kind)
}

#[derive(Clone)]
pub(crate) struct Lexer {
    text: Arc<Text>,
    start: Loc,
    cursor: Cursor,
}

#[derive(Clone, Copy)]
struct Cursor {
    at: usize,
    /// Whether there is no token yet on this line.
    line_start: bool,
    /// Whether a blank or a comment has been passed since the last token.
    spaced: bool,
    /// Where a comment starts that runs to the end of the file.
    open_comment: Option<usize>,
}

impl Lexer {
    /// A lexer for `text`, whose first byte is at `start`.
    pub fn new(text: Arc<Text>, start: Loc) -> Self {
        Self {
            text,
            start,
            cursor: Cursor {
                at: 0,
                line_start: true,
                spaced: true,
                open_comment: None,
            },
        }
    }

    /// The next token, and whether it is the `#` of a directive. At the end of the file it is `End`.
    pub fn next(&mut self, names: &mut Names) -> (Token, bool) {
        let text = self.text.as_str();
        self.cursor.skip_space(text, true);
        let line_start = self.cursor.line_start;
        let token = self.cursor.make_token(text, self.start, names);
        (
            token,
            line_start && matches!(token.kind, TokenKind::Punct(Punct::Hash)),
        )
    }

    /// The next token of this line, or `End`.
    pub fn next_in_line(&mut self, names: &mut Names) -> Token {
        let text = self.text.as_str();
        self.cursor.skip_space(text, false);
        self.cursor.make_token(text, self.start, names)
    }

    /// The remaining tokens of this line, and its `End`.
    pub fn rest_of_line(&mut self, names: &mut Names) -> (Vec<Token>, Token) {
        let mut tokens = Vec::new();
        loop {
            match self.next_in_line(names) {
                end @ Token {
                    kind: TokenKind::End,
                    ..
                } => return (tokens, end),
                token => tokens.push(token),
            }
        }
    }

    /// Takes a `"name"` or `<name>`, in which neither escapes nor comments exist. The flag is set for quotes.
    pub fn header_name(&mut self) -> Option<(String, bool)> {
        let text = self.text.as_str();
        self.cursor.skip_space(text, false);
        let close = match byte_at(text.as_bytes(), self.cursor.at) {
            b'"' => '"',
            b'<' => '>',
            _ => return None,
        };
        let rest = &text[self.cursor.at + 1..];
        let length = rest
            .find([close, '\n'])
            .filter(|&end| rest[end..].starts_with(close))?;
        self.cursor.at += length + 2;
        Some((rest[..length].to_owned(), close == '"'))
    }

    pub fn next_is_open_paren(&mut self) -> bool {
        self.peek_byte() == b'('
    }

    pub fn is_at_end(&mut self) -> bool {
        self.peek_byte() == 0
    }

    fn peek_byte(&mut self) -> u8 {
        let text = self.text.as_str();
        self.cursor.skip_space(text, true);
        byte_at(text.as_bytes(), self.cursor.at)
    }

    /// Skips tokens up to and including the `#` of the next directive. False at the end of the file.
    pub fn skip_to_directive(&mut self) -> bool {
        let text = self.text.as_str();
        loop {
            self.cursor.skip_space(text, true);
            if self.cursor.at == text.len() {
                return false;
            }
            let kind;
            (kind, self.cursor.at) = scan(text, self.cursor.at);
            if std::mem::take(&mut self.cursor.line_start)
                && matches!(kind, TokenKind::Punct(Punct::Hash))
            {
                return true;
            }
        }
    }

    /// The start of a comment that is unterminated at the end of the file.
    pub fn open_comment(&self) -> Option<Loc> {
        self.cursor.open_comment.map(|at| self.start.offset_by(at))
    }
}

impl Cursor {
    fn make_token(&mut self, text: &str, file: Loc, names: &mut Names) -> Token {
        let start = self.at;
        let mut kind = TokenKind::End;
        let bytes = text.as_bytes();
        if start < bytes.len() && bytes[start] != b'\n' {
            (kind, self.at) = scan(text, start);
        }
        let space_before = self.spaced;
        (self.line_start, self.spaced) = (false, false);
        Token {
            kind,
            text: names.intern_part(text, start, self.at),
            loc: file.offset_by(start),
            space_before,
        }
    }

    fn skip_space(&mut self, text: &str, across_lines: bool) {
        let bytes = text.as_bytes();
        while self.at < bytes.len() {
            match bytes[self.at] {
                // 0x1a is the end-of-file mark of DOS editors.
                b' ' | b'\t' | 0x0b | 0x0c | 0x1a => self.at += 1,
                b'\n' if across_lines => {
                    self.line_start = true;
                    self.at += 1;
                }
                b'/' if byte_at(bytes, self.at + 1) == b'/' => {
                    self.at = text[self.at..]
                        .find('\n')
                        .map_or(bytes.len(), |length| self.at + length);
                }
                b'/' if byte_at(bytes, self.at + 1) == b'*' => self.skip_block_comment(bytes),
                // No-break spaces come from web pages, and byte-order marks from files joined together.
                0x80.. => match char_at(text, self.at) {
                    c if c.is_whitespace() || c == '\u{feff}' => self.at += c.len_utf8(),
                    _ => return,
                },
                _ => return,
            }
            self.spaced = true;
        }
    }

    fn skip_block_comment(&mut self, bytes: &[u8]) {
        let mut at = self.at + 3;
        while at < bytes.len() {
            if bytes[at] == b'/' && bytes[at - 1] == b'*' {
                self.at = at + 1;
                return;
            }
            at += 1;
        }
        self.open_comment = Some(self.at);
        self.at = bytes.len();
    }
}

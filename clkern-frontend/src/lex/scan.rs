//! Where one token ends, and what kind it is.
//!
//! These loops index bytes where iterators would read better, because procedural macros run them unoptimized.

use super::{Punct, TokenKind};

/// The length of the token that `text` starts with.
pub(super) fn token_length(text: &str) -> usize {
    if text.is_empty() { 0 } else { scan(text, 0).1 }
}

/// The kind and the end of the token at `start`, which is inside `text`.
pub(super) fn scan(text: &str, start: usize) -> (TokenKind, usize) {
    let bytes = text.as_bytes();
    match bytes[start] {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => (TokenKind::Ident, find_name_end(text, start)),
        b'0'..=b'9' => (TokenKind::Number, find_number_end(bytes, start)),
        b'.' if byte_at(bytes, start + 1).is_ascii_digit() => {
            (TokenKind::Number, find_number_end(bytes, start))
        }
        b'"' => scan_quoted(text, start, TokenKind::Str),
        b'\'' => scan_quoted(text, start, TokenKind::Char),
        0x80.. => match char_at(text, start) {
            c if c.is_alphabetic() => (TokenKind::Ident, find_name_end(text, start)),
            c => (TokenKind::Stray, start + c.len_utf8()),
        },
        first => match scan_punctuator(first, bytes, start) {
            Some((punct, length)) => (TokenKind::Punct(punct), start + length),
            None => (TokenKind::Stray, start + 1),
        },
    }
}

/// The byte at `at`, or 0 past the end.
pub(super) fn byte_at(bytes: &[u8], at: usize) -> u8 {
    if at < bytes.len() { bytes[at] } else { 0 }
}

pub(super) fn char_at(text: &str, at: usize) -> char {
    text[at..].chars().next().unwrap_or_default()
}

fn find_name_end(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    while at < bytes.len() {
        match bytes[at] {
            b'a'..=b'z' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'$' => at += 1,
            0x80.. if char_at(text, at).is_alphanumeric() => at += char_at(text, at).len_utf8(),
            _ => break,
        }
    }
    at
}

fn find_number_end(bytes: &[u8], mut at: usize) -> usize {
    while at < bytes.len() {
        match bytes[at] {
            b'0'..=b'9' | b'.' | b'a'..=b'z' | b'A'..=b'Z' | b'_' => at += 1,
            b'+' | b'-' if matches!(bytes[at - 1], b'e' | b'E' | b'p' | b'P') => at += 1,
            _ => break,
        }
    }
    at
}

/// A literal is stray if it is never closed, or if decoding replaced some of its bytes.
fn scan_quoted(text: &str, start: usize, kind: TokenKind) -> (TokenKind, usize) {
    let bytes = text.as_bytes();
    let mut at = start + 1;
    while at < bytes.len() && bytes[at] != b'\n' {
        if bytes[at] == bytes[start] {
            let is_valid_utf8 = !text[start..at].contains(char::REPLACEMENT_CHARACTER);
            return (
                if is_valid_utf8 {
                    kind
                } else {
                    TokenKind::Stray
                },
                at + 1,
            );
        }
        let escapes = bytes[at] == b'\\' && matches!(byte_at(bytes, at + 1), b'\\' | b'"' | b'\'');
        at += 1 + usize::from(escapes);
    }
    (TokenKind::Stray, at)
}

fn scan_punctuator(first: u8, bytes: &[u8], at: usize) -> Option<(Punct, usize)> {
    use Punct::*;
    let third = || byte_at(bytes, at + 2);
    Some(match (first, byte_at(bytes, at + 1)) {
        (b'(', _) => (LParen, 1),
        (b')', _) => (RParen, 1),
        (b',', _) => (Comma, 1),
        (b';', _) => (Semi, 1),
        (b'[', _) => (LBracket, 1),
        (b']', _) => (RBracket, 1),
        (b'{', _) => (LBrace, 1),
        (b'}', _) => (RBrace, 1),
        (b'?', _) => (Question, 1),
        (b'~', _) => (Tilde, 1),
        (b'.', b'.') if third() == b'.' => (Ellipsis, 3),
        (b'.', _) => (Dot, 1),
        (b':', b'>') => (RBracket, 2),
        (b':', _) => (Colon, 1),
        (b'+', b'+') => (PlusPlus, 2),
        (b'+', b'=') => (PlusAssign, 2),
        (b'+', _) => (Plus, 1),
        (b'-', b'-') => (MinusMinus, 2),
        (b'-', b'=') => (MinusAssign, 2),
        (b'-', b'>') => (Arrow, 2),
        (b'-', _) => (Minus, 1),
        (b'*', b'=') => (StarAssign, 2),
        (b'*', _) => (Star, 1),
        (b'/', b'=') => (SlashAssign, 2),
        (b'/', _) => (Slash, 1),
        (b'%', b'=') => (PercentAssign, 2),
        (b'%', b'>') => (RBrace, 2),
        (b'%', b':') if bytes[at..].starts_with(b"%:%:") => (HashHash, 4),
        (b'%', b':') => (Hash, 2),
        (b'%', _) => (Percent, 1),
        (b'&', b'&') => (AmpAmp, 2),
        (b'&', b'=') => (AmpAssign, 2),
        (b'&', _) => (Amp, 1),
        (b'|', b'|') => (PipePipe, 2),
        (b'|', b'=') => (PipeAssign, 2),
        (b'|', _) => (Pipe, 1),
        (b'^', b'=') => (CaretAssign, 2),
        (b'^', _) => (Caret, 1),
        (b'!', b'=') => (Ne, 2),
        (b'!', _) => (Bang, 1),
        (b'=', b'=') => (EqEq, 2),
        (b'=', _) => (Assign, 1),
        (b'<', b'<') if third() == b'=' => (ShlAssign, 3),
        (b'<', b'<') => (Shl, 2),
        (b'<', b'=') => (Le, 2),
        (b'<', b':') => (LBracket, 2),
        (b'<', b'%') => (LBrace, 2),
        (b'<', _) => (Lt, 1),
        (b'>', b'>') if third() == b'=' => (ShrAssign, 3),
        (b'>', b'>') => (Shr, 2),
        (b'>', b'=') => (Ge, 2),
        (b'>', _) => (Gt, 1),
        (b'#', b'#') => (HashHash, 2),
        (b'#', _) => (Hash, 1),
        _ => return None,
    })
}

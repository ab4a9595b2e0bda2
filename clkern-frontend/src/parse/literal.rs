//! Numbers, characters and strings.

use super::Parser;

use crate::lex::{Integer, Token, TokenKind, character_value, unescape};
use crate::source::Loc;
use crate::tree::{ExprId, ExprKind, Problem, Result, Ty, TypeKind, holding};
use crate::{DiagnosticKind, Scalar};

impl Parser<'_> {
    pub(super) fn parse_number(&mut self, token: Token) -> Result<ExprId> {
        let text = self.text(token.text);
        if let Some((value, scalar)) = parse_integer(text) {
            return Ok(self.build.build_int(value, Ty::of(scalar), token.loc));
        }
        let Some((digits, suffix)) = parse_float(text) else {
            return Problem::at(
                DiagnosticKind::Syntax,
                token.loc,
                format!("`{text}` is not a valid number"),
            );
        };
        let scalar = suffix.unwrap_or(self.build.dialect.float_literal);
        self.build
            .add_expr(ExprKind::Float(digits.into()), Ty::of(scalar), token.loc)
    }

    pub(super) fn parse_character(&mut self, token: Token) -> Result<ExprId> {
        match character_value(self.text(token.text)) {
            Some(value) => Ok(self.build.build_int(value.into(), Ty::INT, token.loc)),
            None => Problem::at(
                DiagnosticKind::Syntax,
                token.loc,
                "a character constant cannot be empty",
            ),
        }
    }

    /// Parses adjacent string literals.
    pub(super) fn parse_string(&mut self) -> Result<ExprId> {
        let loc = self.loc();
        let mut bytes = Vec::new();
        while self.peek().kind == TokenKind::Str {
            let text = self.advance().text;
            bytes.extend(unescape(self.text(text)));
        }
        self.build_string(bytes, loc)
    }

    pub(super) fn build_string(&mut self, bytes: Vec<u8>, loc: Loc) -> Result<ExprId> {
        let ty = self.build.tree.types.intern(TypeKind::Array(
            Ty::of(Scalar::Char),
            bytes.len() as u64 + 1,
        ));
        self.build.add_expr(ExprKind::Str(bytes.into()), ty, loc)
    }
}

fn parse_integer(text: &str) -> Option<(i128, Scalar)> {
    let Integer {
        value,
        is_decimal,
        is_unsigned,
        is_long,
    } = Integer::parse(text)?;
    let allowed = |scalar: &Scalar| {
        let is_wide = scalar.size() == 8;
        (is_wide || !is_long)
            && if scalar.is_signed() {
                !is_unsigned
            } else {
                is_unsigned || !is_decimal || is_wide
            }
    };
    let candidates = [Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong];
    let value = i128::from(value);
    Some((
        value,
        holding(candidates.into_iter().filter(allowed), value, value)?,
    ))
}

/// The digits of a floating literal, and the type that its suffix names.
fn parse_float(text: &str) -> Option<(&str, Option<Scalar>)> {
    let suffix = match text.as_bytes().last()? {
        b'f' | b'F' => Some(Scalar::Float),
        b'h' | b'H' => Some(Scalar::Half),
        b'l' | b'L' => Some(Scalar::Double),
        _ => None,
    };
    let digits = &text[..text.len() - usize::from(suffix.is_some())];
    let valid = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => {
            let (mantissa, exponent) = digits[2..].split_once(['p', 'P'])?;
            let hex_digits = mantissa.replacen('.', "", 1);
            !hex_digits.is_empty()
                && hex_digits.bytes().all(|byte| byte.is_ascii_hexdigit())
                && exponent.parse::<i32>().is_ok()
        }
        _ => digits.contains(['.', 'e', 'E']) && digits.parse::<f64>().is_ok(),
    };
    valid.then_some((digits, suffix))
}

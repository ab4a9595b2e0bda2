//! The integer expressions of `#if`.

use std::cmp::Ordering;

use super::{Preprocessor, Result};
use crate::lex::{Integer, Punct, Token, TokenKind, character_value};

/// A `long` or a `ulong`.
#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    unsigned: bool,
}

impl Value {
    fn signed(bits: impl Into<i64>) -> Self {
        Self {
            bits: bits.into(),
            unsigned: false,
        }
    }

    fn is_true(self) -> bool {
        self.bits != 0
    }
}

/// The tokens still to be read; the last is `End`. Errors of value, such as a division by zero, count only in an
/// operand that is `live`.
type Rest<'a, 'b> = &'a mut &'b [Token];

fn take_token(rest: Rest) -> Token {
    let token = rest[0];
    if token.kind != TokenKind::End {
        *rest = &rest[1..];
    }
    token
}

fn eat(rest: Rest, punct: Punct) -> bool {
    let found = rest[0].kind == TokenKind::Punct(punct);
    if found {
        take_token(rest);
    }
    found
}

impl Preprocessor<'_> {
    pub(super) fn evaluate(&mut self, tokens: &[Token], end: Token) -> Result<bool> {
        let expanded = self.expand_condition(tokens, end)?;
        let rest = &mut expanded.as_slice();
        let value = self.evaluate_comma(rest, true)?;
        match take_token(rest) {
            Token {
                kind: TokenKind::End,
                ..
            } => Ok(value.is_true()),
            extra => Err(self.make_error(
                extra.loc,
                format!("expected an operator, found `{}`", self.text(extra)),
            )),
        }
    }

    /// Expands macros and executes `defined`, which a macro may also have produced.
    fn expand_condition(&mut self, tokens: &[Token], end: Token) -> Result<Vec<Token>> {
        self.push_closed(tokens.iter().map(|&token| token.into()), end);
        let mut expanded = Vec::new();
        loop {
            let mut token = self.next_expanded()?.token;
            if token.kind == TokenKind::Ident && self.text(token) == "defined" {
                let value = if self.evaluate_defined()? { "1" } else { "0" };
                token = self.make_token(TokenKind::Number, value, token);
            }
            expanded.push(token);
            if token.kind == TokenKind::End {
                return Ok(expanded);
            }
        }
    }

    fn evaluate_defined(&mut self) -> Result<bool> {
        let mut name = self.next_raw()?.token;
        let parenthesized = name.kind == TokenKind::Punct(Punct::LParen);
        if parenthesized {
            name = self.next_raw()?.token;
        }
        let symbol = self.parse_macro_name(&[], name)?;
        if parenthesized && self.next_raw()?.token.kind != TokenKind::Punct(Punct::RParen) {
            return Err(self.make_error(name.loc, "expected `)` after this name"));
        }
        Ok(self.is_defined(symbol))
    }

    fn expect(&self, rest: Rest, punct: Punct, spelling: char) -> Result<()> {
        if eat(rest, punct) {
            Ok(())
        } else {
            Err(self.make_error(rest[0].loc, format!("expected `{spelling}`")))
        }
    }

    fn evaluate_comma(&mut self, rest: Rest, live: bool) -> Result<Value> {
        loop {
            let value = self.evaluate_conditional(rest, live)?;
            if !eat(rest, Punct::Comma) {
                return Ok(value);
            }
        }
    }

    fn evaluate_conditional(&mut self, rest: Rest, live: bool) -> Result<Value> {
        let condition = self.evaluate_binary(rest, 0, live)?;
        if !eat(rest, Punct::Question) {
            return Ok(condition);
        }
        self.run_nested(rest[0].loc, |this| {
            let then = this.evaluate_comma(rest, live && condition.is_true())?;
            this.expect(rest, Punct::Colon, ':')?;
            let otherwise = this.evaluate_conditional(rest, live && !condition.is_true())?;
            let bits = if condition.is_true() {
                then.bits
            } else {
                otherwise.bits
            };
            Ok(Value {
                bits,
                unsigned: then.unsigned || otherwise.unsigned,
            })
        })
    }

    /// Reads operators that bind more tightly than `above`.
    fn evaluate_binary(&mut self, rest: Rest, above: u8, live: bool) -> Result<Value> {
        let mut left = self.run_nested(rest[0].loc, |this| this.evaluate_unary(rest, live))?;
        while let TokenKind::Punct(operator) = rest[0].kind
            && precedence(operator) > above
        {
            let loc = take_token(rest).loc;
            let decided = operator
                == if left.is_true() {
                    Punct::PipePipe
                } else {
                    Punct::AmpAmp
                };
            let right = self.evaluate_binary(rest, precedence(operator), live && !decided)?;
            if live && matches!(operator, Punct::Slash | Punct::Percent) && !right.is_true() {
                return Err(self.make_error(loc, "this divides by zero"));
            }
            left = apply_operator(operator, left, right);
        }
        Ok(left)
    }

    fn evaluate_unary(&mut self, rest: Rest, live: bool) -> Result<Value> {
        let token = take_token(rest);
        let text = self.text(token);
        match token.kind {
            TokenKind::Punct(
                operator @ (Punct::Plus | Punct::Minus | Punct::Tilde | Punct::Bang),
            ) => {
                let value = self.evaluate_binary(rest, u8::MAX, live)?;
                Ok(match operator {
                    Punct::Minus => Value {
                        bits: value.bits.wrapping_neg(),
                        ..value
                    },
                    Punct::Tilde => Value {
                        bits: !value.bits,
                        ..value
                    },
                    Punct::Bang => Value::signed(!value.is_true()),
                    _ => value,
                })
            }
            TokenKind::Punct(Punct::LParen) => {
                let value = self.evaluate_comma(rest, live)?;
                self.expect(rest, Punct::RParen, ')').map(|()| value)
            }
            TokenKind::Ident if rest[0].kind == TokenKind::Punct(Punct::LParen) => {
                let error = self.make_error(
                    token.loc,
                    format!("`{text}` is not defined as a macro with parameters"),
                );
                self.tested.push(token.text);
                Err(error)
            }
            // `true` is a keyword in OpenCL C, and the drivers give it its value here.
            TokenKind::Ident if text == "true" => Ok(Value::signed(1)),
            TokenKind::Ident => {
                self.tested.push(token.text);
                Ok(Value::signed(0))
            }
            TokenKind::Number | TokenKind::Char => {
                let value = if token.kind == TokenKind::Char {
                    character_value(text).map(Value::signed)
                } else {
                    parse_integer(text)
                };
                value.ok_or_else(|| {
                    self.make_error(
                        token.loc,
                        format!("`#if` needs 64-bit integers, and `{text}` is none"),
                    )
                })
            }
            TokenKind::End => {
                Err(self.make_error(token.loc, "expected a value before the end of the line"))
            }
            _ => Err(self.make_error(token.loc, format!("expected a value, found `{text}`"))),
        }
    }
}

/// 0 for a token that is no binary operator.
fn precedence(operator: Punct) -> u8 {
    use Punct::*;
    match operator {
        PipePipe => 1,
        AmpAmp => 2,
        Pipe => 3,
        Caret => 4,
        Amp => 5,
        EqEq | Ne => 6,
        Lt | Gt | Le | Ge => 7,
        Shl | Shr => 8,
        Plus | Minus => 9,
        Star | Slash | Percent => 10,
        _ => 0,
    }
}

fn apply_operator(operator: Punct, left: Value, right: Value) -> Value {
    use Punct::*;
    let unsigned = left.unsigned || right.unsigned;
    let widen = |value: Value, unsigned| {
        if unsigned {
            i128::from(value.bits as u64)
        } else {
            value.bits.into()
        }
    };
    let (a, b) = (widen(left, unsigned), widen(right, unsigned));
    let compare = |holds: fn(Ordering) -> bool| Value::signed(holds(a.cmp(&b)));
    let wrap = |wide: i128| Value {
        bits: wide as i64,
        unsigned,
    };
    match operator {
        PipePipe => Value::signed(left.is_true() || right.is_true()),
        AmpAmp => Value::signed(left.is_true() && right.is_true()),
        EqEq => compare(Ordering::is_eq),
        Ne => compare(Ordering::is_ne),
        Lt => compare(Ordering::is_lt),
        Gt => compare(Ordering::is_gt),
        Le => compare(Ordering::is_le),
        Ge => compare(Ordering::is_ge),
        Shl | Shr => {
            let (value, count) = (widen(left, left.unsigned), widen(right, right.unsigned));
            let distance = count.unsigned_abs().min(64);
            let shifted = if (operator == Shl) == (count >= 0) {
                value << distance
            } else {
                value >> distance
            };
            Value {
                bits: shifted as i64,
                ..left
            }
        }
        Pipe => wrap(a | b),
        Caret => wrap(a ^ b),
        Amp => wrap(a & b),
        Plus => wrap(a + b),
        Minus => wrap(a - b),
        Star => wrap(a.wrapping_mul(b)),
        Slash => wrap(a.checked_div(b).unwrap_or(0)),
        _ => wrap(a.checked_rem(b).unwrap_or(0)),
    }
}

fn parse_integer(text: &str) -> Option<Value> {
    let literal = Integer::parse(text)?;
    let bits = literal.value as i64;
    Some(Value {
        bits,
        unsigned: bits < 0 || literal.is_unsigned,
    })
}

//! Expression text, with parentheses only where C or a compiler's warnings need them.

use std::fmt::{self, Write};

use crate::Scalar;
use crate::tree::BinaryOp;

/// How tightly an expression's outermost operator binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Conditional,
    Or,
    And,
    /// The levels of [`BinaryOp::syntax`].
    Binary(u8),
    Prefix,
    Postfix,
}

pub(super) struct ExprText {
    text: String,
    precedence: Precedence,
}

impl fmt::Display for ExprText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl ExprText {
    pub fn new(precedence: Precedence, text: String) -> Self {
        Self { text, precedence }
    }

    pub fn from_atom(text: impl Into<String>) -> Self {
        Self::new(Precedence::Postfix, text.into())
    }

    pub fn from_int(number: i128, scalar: Scalar) -> Self {
        let suffix = match scalar {
            Scalar::Int => "",
            Scalar::UInt => "u",
            Scalar::Long => "l",
            Scalar::ULong => "ul",
            _ => return Self::from_int(number, Scalar::Int).cast(scalar.name()),
        };
        match number {
            0.. => Self::from_atom(format!("{number}{suffix}")),
            // The least integer has no positive counterpart to negate.
            _ if number == scalar.range().0 => {
                Self::from_atom(format!("({}{suffix} - 1)", number + 1))
            }
            _ => Self::new(Precedence::Prefix, format!("{number}{suffix}")),
        }
    }

    /// The text, in parentheses unless it binds at least as tightly as `required`.
    pub fn parenthesize(self, required: Precedence) -> String {
        if self.precedence < required {
            format!("({})", self.text)
        } else {
            self.text
        }
    }

    pub fn add_prefix(self, prefix: &str) -> Self {
        let operand = self.parenthesize(Precedence::Prefix);
        let gap = if prefix == "-" && operand.starts_with('-') {
            " "
        } else {
            ""
        };
        Self::new(Precedence::Prefix, format!("{prefix}{gap}{operand}"))
    }

    pub fn cast(self, ty: &str) -> Self {
        self.add_prefix(&format!("({ty})"))
    }

    pub fn add_suffix(self, suffix: &str) -> Self {
        Self::from_atom(self.parenthesize(Precedence::Postfix) + suffix)
    }

    pub fn apply(self, op: BinaryOp, right: Self) -> Self {
        let ((symbol, level), (_, additive)) = (op.syntax(), BinaryOp::Add.syntax());
        let own = Precedence::Binary(level);
        let (left_required, right_required) = match op {
            _ if level >= additive => (own, Precedence::Binary(level + 1)),
            _ if op.is_comparison() => (Precedence::Binary(additive), Precedence::Binary(additive)),
            // Compilers warn about the operands of shifts and bitwise operators, other than a chain of one.
            _ if self.precedence == own => (own, Precedence::Prefix),
            _ => (Precedence::Prefix, Precedence::Prefix),
        };
        let (left, right) = (
            self.parenthesize(left_required),
            right.parenthesize(right_required),
        );
        Self::new(own, format!("{left} {symbol} {right}"))
    }

    /// `own` is [`Precedence::And`] or [`Precedence::Or`].
    pub fn apply_logical(self, own: Precedence, right: Self) -> Self {
        let symbol = if own == Precedence::And { "&&" } else { "||" };
        let [left, right] = [self, right].map(|side| match side.precedence == own {
            true => side.text,
            false => side.parenthesize(Precedence::Binary(0)),
        });
        Self::new(own, format!("{left} {symbol} {right}"))
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        // Compilers also warn about arithmetic or a bitwise operator as the condition.
        let is_comparison = [BinaryOp::Lt, BinaryOp::Eq]
            .iter()
            .any(|op| self.precedence == Precedence::Binary(op.syntax().1));
        let condition = if is_comparison {
            self.text
        } else {
            self.parenthesize(Precedence::Prefix)
        };
        Self::new(
            Precedence::Conditional,
            format!("{condition} ? {then} : {otherwise}"),
        )
    }
}

pub(super) fn join(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let mut text = String::new();
    for (index, item) in items.into_iter().enumerate() {
        let _ = write!(text, "{}{item}", if index == 0 { "" } else { ", " });
    }
    text
}

/// A string literal in which no byte can mean anything but itself.
pub(super) fn quote(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' if !b"\"\\?".contains(&byte) => text.push(byte.into()),
            _ => _ = write!(text, "\\{byte:03o}"),
        }
    }
    text + "\""
}

//! OpenCL C's integer types and operators.

use std::fmt;

use super::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    pub bytes: i128,
    pub signed: bool,
}

impl Int {
    pub const CHAR: Self = Self::new(1, true);
    pub const UCHAR: Self = Self::new(1, false);
    pub const SHORT: Self = Self::new(2, true);
    pub const USHORT: Self = Self::new(2, false);
    pub const INT: Self = Self::new(4, true);
    pub const UINT: Self = Self::new(4, false);
    pub const LONG: Self = Self::new(8, true);
    pub const ULONG: Self = Self::new(8, false);

    pub const fn new(bytes: i128, signed: bool) -> Self {
        Self { bytes, signed }
    }

    pub fn bits(self) -> i128 {
        8 * self.bytes
    }

    pub fn min(self) -> i128 {
        -(i128::from(self.signed) << (self.bits() - 1))
    }

    pub fn max(self) -> i128 {
        self.min() + (1 << self.bits()) - 1
    }

    pub fn wrap(self, value: i128) -> i128 {
        (value.wrapping_sub(self.min()) & ((1 << self.bits()) - 1)) + self.min()
    }

    pub fn saturate(self, value: i128) -> i128 {
        value.clamp(self.min(), self.max())
    }

    pub fn promoted(self) -> Self {
        if self.bytes < 4 { Self::INT } else { self }
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: Self) -> Self {
        std::cmp::max_by_key(self.promoted(), other.promoted(), |ty| {
            (ty.bytes, !ty.signed)
        })
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = ["char", "short", "int", "long"][self.bytes.ilog2() as usize];
        write!(f, "{}{name}", if self.signed { "" } else { "u" })
    }
}

/// The type in which a binary operator works, and the type of its result.
pub fn operator_types(op: &str, left: Int, right: Int) -> (Int, Int) {
    match op {
        "<<" | ">>" => (left.promoted(), left.promoted()),
        "<" | "<=" | ">" | ">=" | "==" | "!=" => (left.common(right), Int::INT),
        _ => (left.common(right), left.common(right)),
    }
}

/// As in a safe kernel, a signed overflow wraps, and a division without a result divides by one.
pub fn operate(machine: &mut Machine, op: &str, ty: Int, left: i128, right: i128) -> i128 {
    let (left, right) = (ty.wrap(left), ty.wrap(right));
    let exact = match op {
        "/" | "%" if right == 0 || left / right > ty.max() => {
            machine.outcome.relies_on_clkern = true;
            if op == "/" { left } else { 0 }
        }
        "/" => left / right,
        "%" => left % right,
        "+" => left + right,
        "-" => left - right,
        "*" => left.wrapping_mul(right),
        "<<" => ty.wrap(left << (right & (ty.bits() - 1))),
        ">>" => left >> (right & (ty.bits() - 1)),
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        "<" => (left < right).into(),
        "<=" => (left <= right).into(),
        ">" => (left > right).into(),
        ">=" => (left >= right).into(),
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        _ => unreachable!("`{op}` is not an operator"),
    };
    machine.outcome.relies_on_clkern |= ty.signed && ty.wrap(exact) != exact;
    ty.wrap(exact)
}

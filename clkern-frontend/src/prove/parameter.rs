//! Launch parameters: the values that are constant in one launch.

use super::poly::{Atom, Poly, Range};
use crate::tree::{BinaryOp, fold, wrap};
use crate::{ArgFact, Geometry, Scalar};

/// An upper bound on the size of any grid or buffer.
const MAX_SIZE: i128 = u64::MAX as i128;

#[derive(Clone, Copy)]
pub(crate) struct Launch<'a> {
    pub geometry: &'a Geometry,
    pub args: &'a [ArgFact<'a>],
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum LaunchParameter {
    /// The grid along an axis, in units of `unit` work-items.
    Grid {
        axis: usize,
        unit: u64,
    },
    /// A parameter's length, in elements of `unit` bytes.
    Length {
        param: usize,
        unit: u64,
    },
    Alignment {
        param: usize,
    },
    /// An integer at byte `offset` of an argument.
    Number {
        param: usize,
        offset: usize,
        scalar: Scalar,
    },
    Extent {
        param: usize,
        axis: usize,
    },
    /// A function of two polynomials in older launch parameters.
    Derived(Function, Poly, Poly),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Function {
    /// Division by a positive number, rounding down.
    Floor,
    Min,
    Max,
    /// The smallest power of two that is not less than the first operand.
    PowerOfTwo,
    /// The first operand, converted to a type.
    Wrap(Scalar),
    Operator(BinaryOp, Scalar),
}

impl LaunchParameter {
    pub fn is_derived(&self) -> bool {
        matches!(self, Self::Derived(..))
    }

    /// `None` if the launch does not define it.
    #[inline(always)]
    pub fn value(&self, launch: Launch<'_>, older: impl Fn(Atom) -> i128) -> Option<i128> {
        let param = |param: usize| launch.args.get(param).copied();
        Some(match *self {
            Self::Grid { axis, unit } => divide(launch.geometry.global[axis], unit).into(),
            Self::Length { param: at, unit } => match param(at)? {
                ArgFact::Memory { bytes, .. } => divide(bytes, unit).into(),
                _ => return None,
            },
            Self::Alignment { param: at } => match param(at)? {
                ArgFact::Memory { align, .. } => align.into(),
                _ => return None,
            },
            Self::Number {
                param: at,
                offset,
                scalar,
            } => match param(at)? {
                ArgFact::Value(bytes) => read_integer(bytes.get(offset..)?, scalar)?,
                _ => return None,
            },
            Self::Extent { param: at, axis } => match param(at)? {
                ArgFact::Image(extent) => i32::try_from(extent[axis])
                    .ok()
                    .filter(|&extent| extent > 0)?
                    .into(),
                _ => return None,
            },
            Self::Derived(function, ref a, ref b) => {
                function.apply(a.evaluate(&older)?, b.evaluate(&older)?)?
            }
        })
    }

    /// The range of its value in any launch that defines it.
    pub fn range(&self, get_range: impl Fn(&Poly) -> Option<Range>) -> Option<Range> {
        Some(match self {
            Self::Grid { .. } | Self::Alignment { .. } => (1, MAX_SIZE),
            Self::Length { unit, .. } => (0, MAX_SIZE / i128::from(*unit)),
            Self::Extent { .. } => (1, i32::MAX.into()),
            Self::Number { scalar, .. }
            | Self::Derived(Function::Wrap(scalar) | Function::Operator(_, scalar), ..) => {
                scalar.range()
            }
            Self::Derived(Function::PowerOfTwo, ..) => (1, MAX_SIZE),
            Self::Derived(function, a, b) => function.range(get_range(a)?, get_range(b)?),
        })
    }
}

impl Function {
    #[inline(always)]
    pub fn apply(self, a: i128, b: i128) -> Option<i128> {
        match self {
            Self::Floor => match (u64::try_from(a), u64::try_from(b)) {
                _ if b <= 0 => None,
                (Ok(a), Ok(b)) => Some(divide(a, b).into()),
                _ => Some(a.div_euclid(b)),
            },
            Self::Min => Some(a.min(b)),
            Self::Max => Some(a.max(b)),
            Self::PowerOfTwo => u64::try_from(a)
                .ok()?
                .checked_next_power_of_two()
                .map(i128::from),
            Self::Wrap(scalar) => Some(wrap(a, scalar)),
            // As on the device, a division by zero divides by one.
            Self::Operator(op, scalar) => {
                let (a, b) = (wrap(a, scalar), wrap(b, scalar));
                fold(op, a, b, scalar).or_else(|| fold(op, a, 1, scalar))
            }
        }
    }

    /// The range of a quotient, a minimum or a maximum.
    pub fn range(self, a: Range, b: Range) -> Range {
        match self {
            Self::Min => (a.0.min(b.0), a.1.min(b.1)),
            Self::Max => (a.0.max(b.0), a.1.max(b.1)),
            _ => {
                let divisors = [b.0.max(1), b.1.max(1)];
                let [min, max] =
                    [a.0, a.1].map(|end| divisors.map(|divisor| end.div_euclid(divisor)));
                (min[0].min(min[1]), max[0].max(max[1]))
            }
        }
    }
}

fn divide(a: u64, b: u64) -> u64 {
    if b.is_power_of_two() {
        a >> b.trailing_zeros()
    } else {
        a / b
    }
}

pub(super) fn read_integer(bytes: &[u8], scalar: Scalar) -> Option<i128> {
    let (bits, unused) = match scalar.size() {
        1 => (u64::from(*bytes.first()?), 56),
        2 => (u16::from_ne_bytes(*bytes.first_chunk()?).into(), 48),
        4 => (u32::from_ne_bytes(*bytes.first_chunk()?).into(), 32),
        _ => (u64::from_ne_bytes(*bytes.first_chunk()?), 0),
    };
    // This is `wrap` in 64 bits, which a launch does for each of its integers.
    Some(if scalar.is_signed() {
        ((bits << unused) as i64 >> unused).into()
    } else {
        bits.into()
    })
}

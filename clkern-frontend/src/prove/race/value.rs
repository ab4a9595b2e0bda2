//! The interpreter's values. Each is either unknown or the same on every device.

use std::rc::Rc;

use crate::Scalar;
use crate::prove::parameter::read_integer;
use crate::prove::state::get_tracked_parts;
use crate::tree::{BinaryOp, Tree, Ty, UnaryOp, VarId, fold, wrap};

#[derive(Clone, Debug)]
pub(super) enum Value {
    Unknown,
    Int(i128),
    /// A `float` or a `double` that no rounding mode or contraction can change.
    Float(f32),
    /// An object and a byte offset.
    Pointer(VarId, i128),
    /// The lanes of an integer vector, or the members of a struct.
    Parts(Rc<[Value]>),
}

impl Value {
    /// The integers in the bytes of an argument of type `ty`.
    pub fn decode(tree: &Tree, bytes: &[u8], ty: Ty) -> Self {
        match (get_tracked_parts(tree, ty), tree.types.integer(ty)) {
            (Some(parts), _) => {
                let decode_part = |(ty, offset)| {
                    Self::decode(tree, bytes.get(offset as usize..).unwrap_or(&[]), ty)
                };
                Self::Parts(parts.into_iter().map(decode_part).collect())
            }
            (_, Some(scalar)) => read_integer(bytes, scalar).map_or(Self::Unknown, Self::Int),
            _ => Self::Unknown,
        }
    }

    pub fn parse_float(tree: &Tree, digits: &str, ty: Ty) -> Self {
        let value = match tree.types.scalar(ty) {
            Some(Scalar::Float) => digits.parse::<f32>().ok().map(f64::from),
            Some(Scalar::Double) => digits.parse().ok(),
            _ => None,
        };
        value.map_or(Self::Unknown, Self::from_exact_float)
    }

    /// Known only if `value` is a normal `f32` or positive zero; build options may flush or change the others.
    fn from_exact_float(value: f64) -> Self {
        let narrow = value as f32;
        if f64::from(narrow) == value && (narrow.is_normal() || narrow.to_bits() == 0) {
            Self::Float(narrow)
        } else {
            Self::Unknown
        }
    }

    pub fn from_boolean(value: Option<bool>) -> Self {
        value.map_or(Self::Unknown, |value| Self::Int(value.into()))
    }

    pub fn from_address(address: Option<(VarId, i128)>) -> Self {
        address.map_or(Self::Unknown, |(object, offset)| {
            Self::Pointer(object, offset)
        })
    }

    /// The vector of type `ty` that has the lanes of `parts`.
    pub fn concatenate(tree: &Tree, parts: Vec<Self>, ty: Ty) -> Self {
        let lanes: Rc<[_]> = (parts.into_iter())
            .flat_map(|part| match part {
                Self::Parts(lanes) => lanes.to_vec(),
                lane => vec![lane],
            })
            .collect();
        // An unknown part may stand for several lanes.
        match get_tracked_parts(tree, ty) {
            Some(expected) if expected.len() == lanes.len() => Self::Parts(lanes),
            _ => Self::Unknown,
        }
    }

    pub fn to_boolean(&self) -> Option<bool> {
        match *self {
            Self::Int(value) => Some(value != 0),
            _ => None,
        }
    }

    pub fn as_address(&self) -> Option<(VarId, i128)> {
        match *self {
            Self::Pointer(object, offset) => Some((object, offset)),
            _ => None,
        }
    }

    /// The representation of a scalar of type `ty`.
    pub fn to_bits(&self, tree: &Tree, ty: Ty) -> Option<u64> {
        match (self, tree.types.scalar(ty)?) {
            (&Self::Int(value), _) => Some(value as u64),
            (&Self::Float(value), Scalar::Float) => Some(value.to_bits().into()),
            (&Self::Float(value), Scalar::Double) => Some(f64::from(value).to_bits()),
            _ => None,
        }
    }

    pub fn get_part(&self, index: usize) -> Self {
        match self {
            Self::Parts(parts) => parts.get(index).cloned().unwrap_or(Self::Unknown),
            _ => Self::Unknown,
        }
    }

    pub fn select_lanes(&self, lanes: &[u8]) -> Self {
        match lanes {
            [lane] => self.get_part((*lane).into()),
            _ => Self::Parts(
                lanes
                    .iter()
                    .map(|&lane| self.get_part(lane.into()))
                    .collect(),
            ),
        }
    }

    pub fn convert(&self, tree: &Tree, ty: Ty) -> Self {
        match (self, tree.types.shape(ty)) {
            _ if ty == Ty::BOOL => Self::from_boolean(self.to_boolean()),
            (Self::Pointer(..), None) if tree.types.pointer(ty).is_some() => self.clone(),
            (&Self::Int(value), Some((Scalar::Float | Scalar::Double, 1)))
                if value.abs() < 1 << 53 =>
            {
                Self::from_exact_float(value as f64)
            }
            (Self::Float(_), Some((Scalar::Float | Scalar::Double, 1))) => self.clone(),
            (_, Some((lane, _))) if lane.is_float() => Self::Unknown,
            (&Self::Int(value), Some((scalar, 1))) => Self::Int(wrap(value, scalar)),
            (Self::Int(_), Some((lane, count))) => {
                Self::Parts(vec![self.convert(tree, Ty::of(lane)); count.into()].into())
            }
            (Self::Parts(lanes), Some((lane, 2..))) => Self::Parts(
                lanes
                    .iter()
                    .map(|value| value.convert(tree, Ty::of(lane)))
                    .collect(),
            ),
            _ => Self::Unknown,
        }
    }
}

pub(super) fn apply_unary(tree: &Tree, op: UnaryOp, operand: &Value, ty: Ty) -> Value {
    match (op, operand) {
        (UnaryOp::Negate, Value::Int(value)) => Value::Int(-value).convert(tree, ty),
        (UnaryOp::Complement, Value::Int(value)) => Value::Int(!value).convert(tree, ty),
        (UnaryOp::Negate, &Value::Float(value)) => Value::from_exact_float((-value).into()),
        _ => Value::Unknown,
    }
}

/// `a op b`, where `ty` is the type of `a`.
pub(super) fn apply_binary(tree: &Tree, op: BinaryOp, a: &Value, b: &Value, ty: Ty) -> Value {
    let result = match (a, b, tree.types.shape(ty)) {
        (&Value::Int(a), &Value::Int(b), Some((scalar, 1))) => fold(op, a, b, scalar),
        (&Value::Pointer(first, a), &Value::Pointer(second, b), _)
            if first == second && op.is_comparison() =>
        {
            fold(op, a, b, Scalar::Long)
        }
        (&Value::Float(a), &Value::Float(b), _) => {
            let (a, b) = (f64::from(a), f64::from(b));
            let result = match op {
                BinaryOp::Add => a + b,
                BinaryOp::Sub => a - b,
                BinaryOp::Mul => a * b,
                _ => return Value::Unknown,
            };
            return Value::from_exact_float(result);
        }
        (Value::Parts(a), Value::Parts(b), Some((lane, _))) if !op.is_comparison() => {
            let lanes = a.iter().zip(b.iter());
            return Value::Parts(
                lanes
                    .map(|(a, b)| apply_binary(tree, op, a, b, Ty::of(lane)))
                    .collect(),
            );
        }
        _ => None,
    };
    result.map_or(Value::Unknown, Value::Int)
}

//! Candidate invariants of a loop header.

use super::poly::{Atom, Poly};
use super::state::{Int, Pointer, Value};
use crate::tree::VarId;

/// One integer or pointer that the loop changes.
pub(super) struct LoopCarriedValue {
    pub first: Value,
    /// Stands for its value, or its offset, at the loop header.
    pub atom: Atom,
    pub recurrence: Recurrence,
}

#[derive(Clone, PartialEq)]
pub(super) enum Recurrence {
    /// Each iteration adds the same step. If it is not exact, it may wrap.
    Affine {
        step: Poly,
        is_exact: bool,
    },
    /// An integer, or a pointer within the same bounds.
    Arbitrary,
    Top,
}

pub(super) struct CandidateInvariants {
    /// The variables that the loop changes, with their values before it.
    pub vars: Vec<(VarId, Value)>,
    pub carried_values: Vec<LoopCarriedValue>,
    /// The number of completed iterations.
    pub iteration: Atom,
    /// Polynomials in the atoms of `carried_values` that are non-negative at the loop header.
    pub invariants: Vec<Poly>,
}

/// A value shaped like `model`, whose leaves come from `leaves`.
pub(super) fn rebuild(model: &Value, leaves: &mut impl Iterator<Item = Value>) -> Value {
    match model {
        Value::Parts(parts) => {
            Value::Parts(parts.iter().map(|part| rebuild(part, leaves)).collect())
        }
        _ => leaves.next().unwrap_or(Value::Unknown),
    }
}

/// The leaves of `value` that match those of `model`.
pub(super) fn flatten_like(model: &Value, value: &Value, into: &mut Vec<Value>) {
    match model {
        Value::Parts(parts) => parts
            .iter()
            .enumerate()
            .for_each(|(at, part)| flatten_like(part, value.part(at), into)),
        _ => into.push(value.clone()),
    }
}

impl LoopCarriedValue {
    /// The polynomial of `value`, if that is an integer, or a pointer with the same bounds as `first`.
    pub fn position<'a>(&self, value: &'a Value) -> Option<&'a Poly> {
        match (&self.first, value) {
            (Value::Int(_), Value::Int(int)) => Some(&int.poly),
            (Value::Pointer(first), Value::Pointer(now)) => (Pointer {
                offset: first.offset.clone(),
                ..Pointer::clone(now)
            } == **first)
                .then_some(&now.offset),
            _ => None,
        }
    }

    pub fn at(&self, iteration: &Poly) -> Value {
        let (position, is_exact) = match (&self.recurrence, self.position(&self.first)) {
            (Recurrence::Affine { step, is_exact }, Some(first)) => {
                (first + &(step * iteration), *is_exact)
            }
            (Recurrence::Arbitrary, _) => (self.atom.into(), true),
            _ => return Value::Unknown,
        };
        match &self.first {
            Value::Int(first) if !position.is_top() => Value::Int(Int {
                poly: position,
                scalar: first.scalar,
                is_exact,
            }),
            Value::Pointer(first) => Pointer {
                offset: position,
                ..Pointer::clone(first)
            }
            .into(),
            _ => Value::Unknown,
        }
    }
}

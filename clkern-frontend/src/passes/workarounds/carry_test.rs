//! Rewrites the carry test `a + b < a` as `b > ~a`. NVIDIA gives a loop that the first form ends a single iteration.

use rustc_hash::FxHashMap;

use crate::Scalar;
use crate::ir::{BinaryOp, Initializer, Module, Op, UnaryOp, Value, VariableId};
use crate::passes::Context;

/// How many terms at the end of a sum are compared with the other operand.
const MAX_TERMS: usize = 4;

pub(in crate::passes) fn run(module: &mut Module, context: &Context<'_>) {
    if !context.flags.miscompiles_carry_tests {
        return;
    }
    let mut stored_values = FxHashMap::<VariableId, Value>::default();
    module.rewrite(|builder, value| {
        let (sum, start, op) = match builder[value].op {
            Op::Binary(BinaryOp::Lt, sum, start) | Op::Binary(BinaryOp::Gt, start, sum) => {
                (sum, start, BinaryOp::Gt)
            }
            Op::Binary(BinaryOp::Ge, sum, start) | Op::Binary(BinaryOp::Le, start, sum) => {
                (sum, start, BinaryOp::Le)
            }
            ref op @ (Op::Store(_, stored) | Op::Declare(_, Some(Initializer::Value(stored)))) => {
                stored_values.insert(op.get_written_variable()?, stored);
                return None;
            }
            _ => return None,
        };
        let (Scalar::UInt | Scalar::ULong) = builder.get_integer(sum)? else {
            return None;
        };
        let variable = builder.get_loaded_variable(builder.strip_conversions(sum));
        let stored = variable.and_then(|variable| stored_values.get(&variable).copied());
        if !std::iter::once(sum)
            .chain(stored)
            .any(|sum| has_term(builder, sum, start))
        {
            return None;
        }
        // The identity holds for any two unsigned numbers, so a wrong match only costs an instruction.
        let ty = builder[start].ty;
        let (rest, complement) = (
            builder.subtract(sum, start),
            builder.emit(Op::Unary(UnaryOp::Complement, start), ty),
        );
        Some(builder.binary(op, rest, complement))
    });
}

fn has_term(module: &Module, sum: Value, term: Value) -> bool {
    let term = module.strip_conversions(term);
    let is_term = |candidate| {
        let candidate = module.strip_conversions(candidate);
        let variable = module.get_loaded_variable(candidate);
        candidate == term || (variable.is_some() && variable == module.get_loaded_variable(term))
    };
    let split = |sum| match module.get_binary(module.strip_conversions(sum))? {
        (BinaryOp::Add, rest, last) => Some((rest, last)),
        _ => None,
    };
    module.get_int(term).is_none()
        && std::iter::successors(Some((sum, sum)), |&(rest, _)| split(rest))
            .take(MAX_TERMS)
            .any(|(rest, last)| is_term(rest) || is_term(last))
}

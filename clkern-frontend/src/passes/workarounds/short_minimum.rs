//! Keeps minimums and maximums of 8-bit and 16-bit integers in 32 bits. On an H100, the 16-bit instruction followed by
//! a comparison with one of its operands can take the wrong branch.
//!
//! The compiler forms that instruction from `min` and `max`, and also from any comparison of two small integers that
//! selects one of them. So the operands of such a comparison pass through assembly, which hides their range.

use crate::Scalar;
use crate::ir::{Asm, BinaryOp, Builder, Builtin, Module, Op, TypeId, Value};
use crate::passes::Context;

pub(in crate::passes) fn run(module: &mut Module, context: &Context<'_>) {
    if !context.flags.miscompiles_short_minimum {
        return;
    }
    module.rewrite(|builder, value| {
        let ty = builder[value].ty;
        match builder[value].op {
            Op::Builtin(Builtin { ref name, ref args }, _)
                if matches!(&**name, "min" | "max") && is_small(builder, value) =>
            {
                let (name, args) = (name.clone(), args.clone());
                let args: Vec<_> = args
                    .into_iter()
                    .map(|arg| builder.convert_lanes(arg, Scalar::Int))
                    .collect();
                let wide_type = builder[args[0]].ty;
                let extreme = builder.call_pure(name, args, wide_type);
                Some(builder.convert(extreme, ty))
            }
            Op::Binary(
                op @ (BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge),
                left,
                right,
            ) if context.flags.has_ptx
                && [left, right]
                    .into_iter()
                    .any(|side| is_from_small(builder, side)) =>
            {
                let [left, right] = [left, right].map(|side| hide_range(builder, side));
                let comparison = builder.binary(op, left, right);
                Some(builder.convert(comparison, ty))
            }
            _ => None,
        }
    });
}

fn is_small(module: &Module, value: Value) -> bool {
    (module.get_shape(value)).is_some_and(|(scalar, _)| scalar.size() <= 2 && !scalar.is_float())
}

/// Whether `value` is a small integer, or one promoted to 32 bits.
fn is_from_small(module: &Module, value: Value) -> bool {
    is_small(module, value)
        || matches!(module[value].op, Op::Convert(operand)
            if is_small(module, operand) && module.get_integer(value).is_some_and(|scalar| scalar.size() == 4))
}

fn hide_range(builder: &mut Builder<'_>, value: Value) -> Value {
    let (scalar, lane_count) = builder.get_shape(value).expect("the operand is an integer");
    let wide = scalar.max(Scalar::Int);
    if builder.get_int(value).is_some() {
        return value;
    }
    let lanes: Vec<_> = (0..lane_count)
        .map(|lane| {
            let lane = builder.extract_lane(value, lane);
            let asm = Asm {
                template: "",
                input: Some(builder.convert(lane, TypeId::of(wide))),
                is_volatile: false,
                clobbers_memory: false,
            };
            builder.emit(Op::Asm(asm), TypeId::of(wide))
        })
        .collect();
    let ty = builder.types.intern_number(wide, lane_count);
    match lanes[..] {
        [only] => only,
        _ => builder.emit(Op::Construct(lanes), ty),
    }
}

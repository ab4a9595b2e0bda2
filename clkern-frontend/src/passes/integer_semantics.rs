//! Gives every integer operation a defined result. Otherwise the driver could assume the undefined cases away, and a
//! check with them.
//!
//! Signed overflow wraps, a division by zero divides by one, and a float is clamped before it becomes an integer.

use super::Context;
use crate::Scalar;
use crate::ir::{BinaryOp, Builder, Builtin, Module, Op, TypeId, Value};

pub(super) fn run(module: &mut Module, context: &Context<'_>) {
    let saturates_in_hardware = |builder: &Builder<'_>, operand| {
        // NVIDIA's compiler cannot fold its saturating instruction, so constants do without it.
        context.flags.has_ptx && !is_constant_expression(builder, operand, 8)
    };
    module.rewrite(|builder, value| {
        let ty = builder[value].ty;
        let (scalar, _) = builder
            .types
            .get_shape(ty)
            .filter(|(scalar, _)| !scalar.is_float())?;
        let is_float = |operand| {
            builder
                .get_shape(operand)
                .is_some_and(|(scalar, _)| scalar.is_float())
        };
        Some(match builder[value].op {
            Op::Wrapping(op @ (BinaryOp::Div | BinaryOp::Rem), left, right) => {
                divide(builder, op, left, right, scalar)
            }
            Op::Wrapping(op, left, right) => {
                let [left, right] = [left, right]
                    .map(|operand| builder.convert_lanes(operand, scalar.with_sign(false)));
                let result = builder.binary(op, left, right);
                builder.convert(result, ty)
            }
            Op::Convert(operand) if is_float(operand) => {
                // Hardware converts to a small type by way of `int`.
                let wide = scalar.max(Scalar::Int);
                let whole = if saturates_in_hardware(builder, operand) {
                    builder.call_pure(
                        format!("convert_{}_sat", wide.name()),
                        [operand],
                        TypeId::of(wide),
                    )
                } else {
                    let clamped = builder.clamp_float(operand, wide.range());
                    builder.convert(clamped, TypeId::of(wide))
                };
                builder.convert(whole, ty)
            }
            Op::Builtin(Builtin { ref name, ref args }, _)
                if name.starts_with("convert_") && is_float(args[0]) =>
            {
                let (name, operand) = (name.clone(), args[0]);
                match (
                    saturates_in_hardware(builder, operand),
                    name.contains("_sat"),
                ) {
                    (true, true) => return None,
                    (true, false) => {
                        let (target, rounding) =
                            name.split_at(name.find("_rt").unwrap_or(name.len()));
                        builder.call_pure(format!("{target}_sat{rounding}"), [operand], ty)
                    }
                    (false, true) => {
                        let float_type = builder[operand].ty;
                        let (is_number, zero) = (
                            builder.is_equal(operand, operand),
                            builder.make_zero(float_type),
                        );
                        let number = builder.select(is_number, operand, zero);
                        builder.call_pure(name, [number], ty)
                    }
                    (false, false) => {
                        let clamped = builder.clamp_float(operand, scalar.range());
                        builder.call_pure(name, [clamped], ty)
                    }
                }
            }
            Op::Builtin(Builtin { ref name, ref args }, _) if name == "abs" => {
                let operand = args[0];
                builder
                    .get_shape(operand)
                    .filter(|(scalar, _)| scalar.is_signed())?;
                // A driver's own `abs` may negate the least integer as a signed number.
                let (bits, zero) = (builder.convert(operand, ty), builder.make_int(0, ty));
                let (is_negative, negated) =
                    (builder.is_less(operand, 0), builder.subtract(zero, bits));
                builder.select(is_negative, negated, bits)
            }
            _ => return None,
        })
    });
}

fn is_constant_expression(module: &Module, value: Value, max_depth: u32) -> bool {
    match &module[value].op {
        op @ (Op::Unary(..)
        | Op::Binary(..)
        | Op::Convert(_)
        | Op::Construct(_)
        | Op::Builtin(..)) => {
            let operands = op.list_operands();
            max_depth > 0
                && operands
                    .into_iter()
                    .all(|operand| is_constant_expression(module, operand, max_depth - 1))
        }
        op => op.is_constant(),
    }
}

fn divide(
    builder: &mut Builder<'_>,
    op: BinaryOp,
    left: Value,
    right: Value,
    scalar: Scalar,
) -> Value {
    let lanes = match &builder[right].op {
        Op::Construct(lanes) => lanes.clone(),
        _ => vec![right],
    };
    if (lanes.into_iter()).all(|lane| {
        builder
            .get_int(lane)
            .is_some_and(|divisor| !matches!(divisor, 0 | -1))
    }) {
        return builder.binary(op, left, right);
    }
    let mut is_undefined = builder.is_equal(right, 0);
    if scalar.is_signed() {
        let (is_least, is_minus_one) = (
            builder.is_equal(left, scalar.range().0),
            builder.is_equal(right, -1),
        );
        let overflows = builder.and(is_least, is_minus_one);
        is_undefined = builder.or(is_undefined, overflows);
    }
    let ty = builder[right].ty;
    let one = builder.make_int(1, ty);
    let divisor = builder.select(is_undefined, one, right);
    builder.binary(op, left, divisor)
}

impl Builder<'_> {
    /// Moves each lane of the float `value` into a range of integers. NaN becomes the least.
    pub(super) fn clamp_float(&mut self, value: Value, (least, greatest): (i128, i128)) -> Value {
        let (ty, (scalar, _)) = (
            self[value].ty,
            self.get_shape(value).expect("a float has a shape"),
        );
        let (precision, largest) = match scalar {
            Scalar::Half => (11, 65504),
            Scalar::Float => (24, i128::MAX),
            _ => (53, i128::MAX),
        };
        let lost_bits = (greatest.ilog2() + 1).saturating_sub(precision);
        let [least, greatest] = [
            least.max(-largest),
            (greatest >> lost_bits << lost_bits).min(largest),
        ]
        .map(|bound| {
            let lane =
                self.make_constant(Op::Float(format!("{bound}.0").into()), TypeId::of(scalar));
            self.convert(lane, ty)
        });
        let is_above = self.binary(BinaryOp::Gt, value, least);
        let raised = self.select(is_above, value, least);
        let is_below = self.is_less(raised, greatest);
        self.select(is_below, raised, greatest)
    }
}

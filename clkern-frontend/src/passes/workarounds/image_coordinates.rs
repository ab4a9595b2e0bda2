//! Clamps floating-point image coordinates. A CPU driver converts them to integers in software, where a huge value or
//! NaN is undefined.

use crate::ir::{Module, Op};
use crate::passes::Context;

const COORDINATE_RANGE: (i128, i128) = (-(1 << 24), 1 << 24);

pub(in crate::passes) fn run(module: &mut Module, context: &Context<'_>) {
    if !context.flags.samples_images_in_software {
        return;
    }
    module.rewrite(|builder, value| {
        let Op::Builtin(call, _) = &builder[value].op else {
            return None;
        };
        let coordinates = *call
            .args
            .last()
            .filter(|_| call.name.starts_with("read_image"))?;
        builder
            .get_shape(coordinates)
            .filter(|(scalar, _)| scalar.is_float())?;
        let clamped = builder.clamp_float(coordinates, COORDINATE_RANGE);
        builder[value].op.for_each_operand_mut(|operand| {
            if *operand == coordinates {
                *operand = clamped;
            }
        });
        None
    });
}

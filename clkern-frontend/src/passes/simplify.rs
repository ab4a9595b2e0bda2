//! Folds the instructions whose operands an earlier pass has made constant.

use super::Context;
use crate::ir::{Module, Op};

pub(super) fn run(module: &mut Module, _: &Context<'_>) {
    module.rewrite(|builder, value| {
        let op = std::mem::replace(&mut builder[value].op, Op::Zero);
        let ty = builder[value].ty;
        let folded = builder.fold(&op, ty);
        builder[value].op = op;
        folded
    });
}

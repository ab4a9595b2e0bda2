//! Gives each operand of a loop's `&&` chain an exit of its own, if the chain cannot be printed as one expression.
//!
//! Otherwise its value would pass through a variable, and LLVM would merge the tests into one that it cannot analyze.

use std::mem;

use super::Context;
use crate::ir::{Block, Builder, Effect, Label, Module, Op, Value};

pub(super) fn run(module: &mut Module, _: &Context<'_>) {
    module.rewrite(|builder, value| {
        let repeated = builder.get_loop(value)?;
        let has_effect = |(part, _)| builder.get_effect(part) == Effect::Write;
        if !builder.walk(&repeated.header.instructions).any(has_effect) {
            return None;
        }
        let exit = repeated.exit;
        let header = mem::take(&mut builder.get_loop_mut(value).header);
        builder.get_loop_mut(value).header =
            builder.build_block(|builder| split_conjunction(builder, header, exit));
        None
    });
}

/// Emits `block` with a jump to `exit` for each conjunct of its result but the last, and returns that one.
fn split_conjunction(builder: &mut Builder<'_>, mut block: Block, exit: Label) -> Value {
    let conjunction =
        (block.instructions.last().copied()).filter(|&last| block.result == Some(last));
    let Some(Op::If(branch)) = conjunction.map(|value| &builder[value].op) else {
        return builder.splice(block);
    };
    let is_zero = |arm: &Block| {
        arm.instructions.is_empty()
            && arm.result.and_then(|result| builder.get_int(result)) == Some(0)
    };
    // A named value may have other uses.
    if !is_zero(&branch.otherwise) || conjunction.is_some_and(|value| builder[value].name.is_some())
    {
        return builder.splice(block);
    }
    let right = branch.then.clone();
    block.result = Some(branch.condition);
    block.instructions.pop();
    let left = split_conjunction(builder, block, exit);
    let is_finished = builder.is_false(left);
    builder.jump_if(is_finished, exit);
    split_conjunction(builder, right, exit)
}

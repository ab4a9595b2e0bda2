//! Keeps the load of a stored value ahead of the store's check.
//!
//! A GPU compiler sinks a load into the only branch that uses it, where it waits for memory a second time, after the
//! load of the index. So the other branch uses the value too.

use std::mem;

use rustc_hash::FxHashSet;

use crate::ir::{Builder, CheckForm, Effect, Module, Op, TypeId, Value};
use crate::passes::Context;
use crate::passes::fault_state::FaultField;

pub(in crate::passes) fn run(module: &mut Module, context: &Context<'_>) {
    if !context.may_fault || context.flags.prefers_branches {
        return;
    }
    // The values that are computed from memory in the same statement.
    let mut loaded = FxHashSet::default();
    module.rewrite(|builder, value| {
        let op = &builder[value].op;
        let is_load = matches!(op, Op::Load { place, .. } if place.get_variable().is_none());
        let mut inputs = op.list_operands();
        inputs.extend(op.blocks().filter_map(|block| block.result));
        if is_load
            || inputs
                .iter()
                .any(|&input| builder[input].name.is_none() && loaded.contains(&input))
        {
            loaded.insert(value);
        }
        let Op::If(branch) = op else { return None };
        if !is_rejoining_check(builder, branch.condition) {
            return None;
        }
        let arm = &branch.then.instructions;
        let stored: Vec<_> = (arm.iter())
            .filter(|&&write| builder.get_effect(write) == Effect::Write)
            .flat_map(|&write| match &builder[write].op {
                Op::Store(_, stored) => vec![*stored],
                Op::Builtin(call, _) => call.args.clone(),
                _ => Vec::new(),
            })
            .filter(|stored| {
                loaded.contains(stored) && builder[*stored].name.is_none() && !arm.contains(stored)
            })
            .collect();
        let mut op = mem::replace(&mut builder[value].op, Op::Zero);
        let otherwise = op.blocks_mut().last().expect("a branch has two arms");
        *otherwise = builder.build_block(|builder| {
            stored
                .into_iter()
                .for_each(|value| _ = keep_alive(builder, value));
            builder.splice(mem::take(otherwise))
        });
        builder[value].op = op;
        None
    });
}

/// Whether `condition` is the outcome of a check after whose failure the work-item continues.
fn is_rejoining_check(module: &Module, condition: Value) -> bool {
    // The guards of nested indexes are combined from left to right.
    let last = module
        .get_binary(condition)
        .map_or(condition, |(_, _, last)| last);
    let Op::Extract(checked, _) = module[last].op else {
        return false;
    };
    matches!(&module[checked].op, Op::Check(check) if check.form != CheckForm::Exit)
}

fn keep_alive(builder: &mut Builder<'_>, value: Value) -> Option<Value> {
    let (scalar, _) = builder
        .get_shape(value)
        .filter(|(scalar, _)| *scalar != crate::Scalar::Half)?;
    let lane = builder.extract_lane(value, 0);
    let bits = builder.emit(Op::Bitcast(lane), TypeId::of(scalar.with_sign(false)));
    Some(builder.store_fault_fields(&[(FaultField::Dropped, bits)]))
}

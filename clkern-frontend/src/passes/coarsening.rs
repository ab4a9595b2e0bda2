//! Thread coarsening: each work-item on the device runs several logical work-items.
//!
//! The kernel's body becomes a function. Where all logical work-items pass its leading guards, their calls stand in one
//! block, so that the driver can drop the guards and start all their loads at once. Every call keeps its checks.

use std::mem;

use super::Context;
use crate::Padding;
use crate::ir::{
    Block, Builder, Effect, FunctionId, Label, Module, Op, Query, TypeId, Value, VariableId,
};

pub(super) fn run(module: &mut Module, context: &Context<'_>) {
    let Some(axis) = context.padding.coarse_axis else {
        return;
    };
    let (axis, kernel) = (axis as u8, module.kernel);
    let logical_id = module.get_state("logical_id", TypeId::UINT);
    module.rewrite(|builder, value| match builder[value].op {
        Op::Query(Query::GlobalId, own) if own == axis => {
            let (id, ty) = (builder.load(logical_id), builder[value].ty);
            Some(builder.convert(id, ty))
        }
        _ => None,
    });

    // What follows the kernel's exit runs once, after all logical work-items.
    let (mut body, exit) = (mem::take(&mut module[kernel].body), module[kernel].exit);
    let is_exit = |&value: &Value| matches!(module[value].op, Op::Label(label) if label == exit);
    let exit_index = body
        .instructions
        .iter()
        .position(is_exit)
        .expect("a function has an exit");
    let epilogue = body.instructions.split_off(exit_index + 1);
    let guard = define_guard(module, &body.instructions[..exit_index], exit);
    let work_item = declare_like_kernel(module, "run_work_item", TypeId::VOID);
    module[work_item].body = body;
    module[kernel].exit = mem::replace(&mut module[work_item].exit, exit);

    module.rebuild_function(kernel, |builder, _| {
        let args: Vec<_> = (builder[kernel].params.clone().into_iter())
            .map(|param| builder.load(param))
            .collect();
        let (first, stride) = locate_logical_ids(builder, axis);
        let call = |builder: &mut Builder<'_>, function, index: Value| {
            let distance = builder.multiply(index, stride);
            let id = builder.add(first, distance);
            builder.store(logical_id, id);
            builder.call(function, args.clone())
        };
        let indexes: Vec<_> = (0..=Padding::COARSENING_FACTOR)
            .map(|index| builder.make_int(index.into(), TypeId::UINT))
            .collect();
        let (&count, indexes) = indexes.split_last().expect("the count is last");
        let mut all_pass = builder.make_int(1, TypeId::INT);
        for &index in indexes {
            all_pass = builder.and_then(all_pass, |builder| call(builder, guard, index));
        }
        let run_unrolled = |builder: &mut Builder<'_>| {
            indexes
                .iter()
                .for_each(|&index| _ = call(builder, work_item, index));
            Value::VOID
        };
        builder.emit_if_else(all_pass, run_unrolled, |builder| {
            let repeated = builder
                .emit_counted_loop([indexes[0], count, indexes[1]], |builder, index| {
                    call(builder, work_item, index)
                });
            builder.get_loop_mut(repeated).unroll = Some(1);
            Value::VOID
        });
        builder.emit_exit();
        builder.splice(Block {
            instructions: epilogue,
            result: None,
        })
    });
}

/// A function with the kernel's parameters. Sharing the variables lets the kernel's instructions move into it.
fn declare_like_kernel(module: &mut Module, name: &str, return_type: TypeId) -> FunctionId {
    let params: Vec<VariableId> = module[module.kernel].params.clone();
    let function = module.declare_function(name, params, return_type);
    module[function].is_generated = true;
    function
}

/// The first logical id of this work-item, and the distance to the next.
///
/// Along axis 0, neighboring work-items should access neighboring memory. Along another axis, the logical work-items of
/// one work-item should be neighbors, since they may share loads.
fn locate_logical_ids(builder: &mut Builder<'_>, axis: u8) -> (Value, Value) {
    let factor = i128::from(Padding::COARSENING_FACTOR);
    let [global_id, group_id, local_id, local_size] = [
        Query::GlobalId,
        Query::GroupId,
        Query::LocalId,
        Query::LocalSize,
    ]
    .map(|query| {
        let value = builder.query(query, axis);
        builder.convert(value, TypeId::UINT)
    });
    if axis != 0 {
        return (
            builder.multiply(global_id, factor),
            builder.make_int(1, TypeId::UINT),
        );
    }
    let group_start = builder.multiply(group_id, local_size);
    let group_start = builder.multiply(group_start, factor);
    (builder.add(group_start, local_id), local_size)
}

/// A function that tells whether a logical work-item passes the guards at the start of `body`.
fn define_guard(module: &mut Module, body: &[Value], exit: Label) -> FunctionId {
    let only_computes = |module: &Module, value: Value| {
        module.walk(&[value]).all(|(value, op)| match op {
            Op::Load { place, .. } => {
                place.get_variable().is_some() && module.get_effect(value) == Effect::Read
            }
            Op::Store(..) | Op::Declare(..) => op.get_written_variable().is_some_and(|variable| {
                module[variable].is_register()
                    && !matches!(
                        module.types[module[variable].ty],
                        crate::ir::Type::Array(..)
                    )
            }),
            _ => module.get_effect(value) == Effect::None,
        })
    };
    let guard = declare_like_kernel(module, "passes_guards", TypeId::INT);
    module.rebuild_function(guard, |builder, _| {
        let mut prefix = Vec::new();
        for (index, &value) in body.iter().enumerate() {
            if only_computes(builder, value) {
                prefix.push(value);
                continue;
            }
            let Op::If(branch) = &builder[value].op else {
                break;
            };
            let returns =
                |&first: &Value| matches!(builder[first].op, Op::Jump(label) if label == exit);
            let returns = branch.then.instructions.first().is_some_and(returns);
            if !branch.otherwise.instructions.is_empty() || !(returns || index + 1 == body.len()) {
                break;
            }
            let condition = branch.condition;
            let fails = builder.build_block(|builder| {
                let fails = if returns {
                    condition
                } else {
                    builder.is_false(condition)
                };
                builder.return_zero_if(fails)
            });
            prefix.extend(fails.instructions);
        }
        builder.emit_copy(&prefix);
        let one = builder.make_int(1, TypeId::INT);
        builder.emit_return(one);
        builder.emit_exit()
    });
    guard
}

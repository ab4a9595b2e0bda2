//! Adds and removes the qualifiers of variables that steer a driver's compiler.

use crate::Space;
use crate::ir::{Module, Op, Type};
use crate::passes::Context;

/// A `local` array up to this size is at risk like a scalar.
const MAX_PRIVATIZED_BYTES: u64 = 16;
/// A GPU zeroes an array in stores as wide as its alignment.
const ZEROED_ARRAY_ALIGN: u64 = 16;

pub(in crate::passes) fn run(module: &mut Module, context: &Context<'_>) {
    let (flags, usage) = (context.flags, &context.plan.usage);
    let initialized: Vec<_> = (module.walk_all())
        .filter_map(|(_, op)| match op {
            Op::Declare(variable, Some(_)) => Some(*variable),
            _ => None,
        })
        .collect();
    for id in module.list_variables() {
        let ty = module[id].ty;
        let is_array = matches!(module.types[ty], Type::Array(..));
        let is_small = !is_array || module.types.get_size(ty) <= Some(MAX_PRIVATIZED_BYTES);
        let variable = &mut module[id];
        // LLVM makes a small `local` variable private if a store precedes each load, whatever barriers lie between.
        variable.is_volatile |= flags.privatizes_local_variables
            && variable.space == Space::Local
            && is_small
            && variable.object != 0;
        if !flags.runs_group_on_one_core
            && is_array
            && variable.space == Space::Private
            && variable.is_zeroed
            && !initialized.contains(&id)
        {
            variable.align = variable.align.max(Some(ZEROED_ARRAY_ALIGN));
        }
    }
    if flags.vectorizes_work_items {
        // `restrict` can stop the vectorizer, so it pays only where a loop accumulates in memory.
        for (param, access) in module[module.kernel]
            .params
            .clone()
            .into_iter()
            .zip(&usage.params)
        {
            module[param].is_restrict &= access.read && access.written && usage.loops;
        }
    }
}

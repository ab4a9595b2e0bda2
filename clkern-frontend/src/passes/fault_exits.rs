//! Ends loops after a fault, so that the values that failed checks substitute cannot keep them running.

use rustc_hash::FxHashSet;

use super::Context;
use crate::ir::{Builder, Module, Op, Value};

pub(super) fn run(module: &mut Module, context: &Context<'_>) {
    if !context.may_fault {
        return;
    }
    let mut earlier_labels = FxHashSet::default();
    module.rewrite(|builder, value| match builder[value].op {
        Op::Label(label) => {
            earlier_labels.insert(label);
            None
        }
        Op::Jump(label) if earlier_labels.contains(&label) => {
            return_if_faulted(builder);
            None
        }
        Op::Loop(ref repeated) if repeated.may_spin => {
            end_loop_on_fault(builder, value, context);
            Some(Value::VOID)
        }
        _ => None,
    });
}

fn end_loop_on_fault(builder: &mut Builder<'_>, value: Value, context: &Context<'_>) {
    let has_not_faulted = |builder: &mut Builder<'_>| {
        let has_faulted = builder.has_faulted();
        builder.is_false(has_faulted)
    };
    builder.add_loop_condition(value, has_not_faulted);
    // Proofs rely on a helper's result, and other work-items wait at a collective operation.
    if builder.function != builder.kernel || context.plan.has_collectives {
        builder.push(value);
        return;
    }
    if context.flags.has_ptx {
        // A check in the loop would end the work-item, and report its own fault instead of an earlier one.
        return_if_faulted(builder);
    }
    builder.push(value);
    return_if_faulted(builder);
}

fn return_if_faulted(builder: &mut Builder<'_>) {
    let has_faulted = builder.has_faulted();
    builder.return_zero_if(has_faulted);
}

//! Gives a loop without a constant step a condition that is always true, but not uniform.
//!
//! PoCL adds barriers to a loop that it takes to be uniform, even where only some work-items run it, and then hangs or
//! aborts. A counter that starts at the work-item's id makes the loop divergent, and finite where its own condition
//! never changes.

use crate::ir::{Counter, Module, Query, TypeId};
use crate::passes::Context;

pub(in crate::passes) fn run(module: &mut Module, context: &Context<'_>) {
    if !context.driver_splits_loops() {
        return;
    }
    let collectives = module.find_collective_instructions();
    module.rewrite(|builder, value| {
        builder.get_loop(value)?;
        let step =
            Counter::find(builder, value).and_then(|counter| builder.get_int(counter.amount));
        if collectives.contains(&value) || step.is_some_and(|step| step != 0) {
            return None;
        }
        let id = builder.query(Query::LocalId, 0);
        let id = builder.convert(id, TypeId::UINT);
        let id = builder.convert(id, TypeId::ULONG);
        let counter = builder.store_in_new_variable("divergent_counter", id);
        builder.add_loop_condition(value, |builder| {
            let count = builder.increment(counter, 1);
            builder.is_true(count)
        });
        None
    });
}

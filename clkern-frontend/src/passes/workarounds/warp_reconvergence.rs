//! Reconverges the warp after an outermost loop in which a check may end a work-item.
//!
//! NVIDIA may take the path to that exit for the usual one. The other work-items, which leave the loop in different
//! iterations, would then run all the rest of the kernel apart.

use rustc_hash::FxHashSet;

use crate::ir::{CheckForm, Module, Op, TypeId, Value};
use crate::passes::Context;
use crate::passes::fault_state::FaultField;

const SYNC_WARP: &str = "{ .reg .b32 m; activemask.b32 m; bar.warp.sync m; }";

pub(in crate::passes) fn run(module: &mut Module, _: &Context<'_>) {
    let is_exit = |op: &Op| matches!(op, Op::Check(check) if check.form == CheckForm::Exit);
    let exiting = module.find_functions_with(is_exit);
    if exiting.is_empty() {
        return;
    }
    let (mut nested, mut called_in_loops) = (FxHashSet::default(), FxHashSet::default());
    for function in module.list_functions().into_iter().rev() {
        let mut outermost = FxHashSet::default();
        for (value, op) in module.walk_function(function) {
            let is_in_loop = called_in_loops.contains(&function) || nested.contains(&value);
            match op {
                Op::Call(callee, _) if is_in_loop => _ = called_in_loops.insert(*callee),
                Op::Loop(_) if !is_in_loop => {
                    nested.extend(module.walk(&[value]).skip(1).map(|(inner, _)| inner));
                    let may_exit = |(_, op): (Value, &Op)| {
                        is_exit(op) || matches!(op, Op::Call(callee, _) if exiting.contains(callee))
                    };
                    outermost.extend(module.walk(&[value]).any(may_exit).then_some(value));
                }
                _ => {}
            }
        }
        module.rewrite_function(function, |builder, value| {
            outermost.contains(&value).then(|| {
                builder.push(value);
                // The operand keeps the instruction before the test for a fault that follows.
                let site = builder.load_fault_field(FaultField::Site);
                let site = builder.emit_asm(SYNC_WARP, Some(site), TypeId::UINT);
                builder.store_fault_fields(&[(FaultField::Site, site)])
            })
        });
    }
}
